//! Models, which a caller loads and keeps apart from any context.

use vmafcompare_core::model::{Model, ModelRequest, Origin};

use crate::abi;
use crate::failure::{Failure, Result};
use crate::features::Options;

/// A `VmafModel` or, with the resamples of a bootstrap model, a `VmafModelCollection`.
pub struct NamedModel {
    pub model: Model,
    /// The key of each score that the model gives.
    pub keys: Vec<String>,
}

impl NamedModel {
    fn new(model: Model, name: &str) -> Self {
        let keys = model.columns(name).into_iter().map(|column| column.key);
        Self {
            keys: keys.collect(),
            model,
        }
    }

    pub fn load(origin: Origin, name: Option<&str>, flags: u64) -> Result<Self> {
        let request = ModelRequest {
            origin,
            name: None,
            enable_transform: flags & abi::MODEL_ENABLE_TRANSFORM != 0,
            disable_clip: flags & abi::MODEL_DISABLE_CLIP != 0,
            overrides: Vec::new(),
        };
        let model = Model::load(&request).map_err(Failure::invalid)?;
        Ok(Self::new(model, name.unwrap_or("vmaf")))
    }

    pub fn single(self) -> Result<Self> {
        if self.model.is_bootstrap() {
            // libvmaf's command finds out in this way which kind it has.
            return Err(Failure::invalid(format!(
                "{} is a collection of models",
                self.model.title
            ))
            .quiet());
        }
        Ok(self)
    }

    /// The model proper, and the collection.
    pub fn collection(self) -> Result<(Self, Self)> {
        if !self.model.is_bootstrap() {
            return Err(Failure::invalid(format!(
                "{} is no collection of models",
                self.model.title
            )));
        }
        Ok((
            Self::new(self.model.without_resamples(), &self.keys[0]),
            self,
        ))
    }

    pub fn overload(&mut self, extractor: &str, options: &Options) -> Result<()> {
        let mut changed = self.model.clone();
        if !changed
            .features()
            .any(|feature| feature.is_called(extractor))
        {
            log::warn!(
                "options are ignored: {} uses no feature {extractor:?}",
                changed.title
            );
        }
        for feature in changed
            .features_mut()
            .filter(|feature| feature.is_called(extractor))
        {
            options.apply_to(feature)?;
        }
        self.model = changed;
        Ok(())
    }
}
