//! The videos of one run.

use std::ops::Index;
use std::path::Path;

use anyhow::{Context, Result};
use vmafcompare::{PerSide, Side};
use vmafcompare_core::PadNames;

use super::open::{Input, OpenOptions, name_of};

/// Without a reference, the distorted video stands on both sides, as it does in the library.
pub struct Videos {
    reference: Option<Input>,
    distorted: Input,
}

impl Videos {
    pub fn open(
        reference: Option<&Path>,
        distorted: &Path,
        options: PerSide<OpenOptions>,
    ) -> Result<Self> {
        let Some(reference) = reference else {
            let name = name_of(distorted);
            return Ok(Self {
                reference: None,
                distorted: Input::open(distorted, name.clone(), &options.distorted)
                    .context(name)?,
            });
        };
        let paths = PerSide {
            reference,
            distorted,
        };
        let both = Input::open_both(paths, options)?;
        Ok(Self {
            reference: Some(both.reference),
            distorted: both.distorted,
        })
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

    /// Each video once.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Side, &mut Input)> {
        let reference = self.reference.iter_mut();
        reference
            .map(|input| (Side::Reference, input))
            .chain([(Side::Distorted, &mut self.distorted)])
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
