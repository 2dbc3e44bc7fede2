//! Extractors and their options, as libvmaf's callers name them.

use std::collections::BTreeMap;

use vmafcompare_core::metrics::{Feature, MetricError};

use crate::failure::{Failure, Result};

/// A `VmafFeatureDictionary`.
#[derive(Default)]
pub struct Options(pub BTreeMap<String, String>);

impl Options {
    /// libvmaf passes over an option that the extractor lacks, and callers count on that.
    pub fn apply_to(&self, feature: &mut Feature) -> Result<()> {
        for (option, value) in &self.0 {
            match feature.set(option, value) {
                Err(unknown @ MetricError::UnknownOption { .. }) => {
                    log::warn!("an option is ignored: {unknown}")
                }
                result => result.map_err(Failure::invalid)?,
            }
        }
        Ok(())
    }
}

pub fn extractor(name: &str, options: Option<&Options>) -> Result<Feature> {
    let name = match name {
        "adm_cuda" => "adm",
        "motion_cuda" => "motion",
        "vif_cuda" => "vif",
        other => other,
    };
    let mut feature = Feature::new(name).map_err(Failure::invalid)?;
    if let Some(options) = options {
        options.apply_to(&mut feature)?;
    }
    Ok(feature)
}

/// Callers ask for a score by the name that models have for it, and logs have a shorter one.
pub fn key_of(name: &str) -> &str {
    Feature::for_model_input(name).map_or(name, |(_, key)| key)
}
