//! The videos of one run.

use std::ops::Index;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use vmafcompare::{PerSide, Side};
use vmafcompare_core::PadNames;

use super::open::{Input, OpenOptions};

/// Without a reference, the distorted video stands on both sides, as it does in the library.
pub struct Videos {
    reference: Option<Arc<Input>>,
    distorted: Arc<Input>,
}

impl Videos {
    pub fn open(
        reference: Option<&Path>,
        distorted: &Path,
        options: PerSide<OpenOptions>,
    ) -> Result<Self> {
        let Some(reference) = reference else {
            return Ok(Self {
                reference: None,
                distorted: Input::at(distorted, &options.distorted)?.into(),
            });
        };
        let paths = PerSide {
            reference,
            distorted,
        };
        let both = Input::open_both(paths, options)?;
        Ok(Self::of(both.reference.into(), both.distorted))
    }

    /// Several runs may have one reference.
    pub fn of(reference: Arc<Input>, distorted: Input) -> Self {
        Self {
            reference: Some(reference),
            distorted: distorted.into(),
        }
    }

    pub fn distorted(&self) -> Arc<Input> {
        self.distorted.clone()
    }

    pub fn has_reference(&self) -> bool {
        self.reference.is_some()
    }

    pub fn pad_names(&self) -> PadNames {
        if self.has_reference() {
            PadNames::Compare
        } else {
            PadNames::Analyze
        }
    }

    pub fn as_ref(&self) -> PerSide<&Input> {
        PerSide::from_fn(|side| &self[side])
    }
}

impl Index<Side> for Videos {
    type Output = Input;

    fn index(&self, side: Side) -> &Input {
        match (side, &self.reference) {
            (Side::Reference, Some(reference)) => reference,
            _ => &self.distorted,
        }
    }
}
