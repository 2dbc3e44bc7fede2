//! An extractor with its options set.

use std::fmt::{self, Display};

use anyhow::{Context, Result, ensure};

use super::{EXTRACTORS, Extractor, OptionSpec};

/// Further names of extractors, each with the name that it stands for.
const ALIASES: &[(&str, &str)] = &[("motion_v2", "motion")];

fn own_name(name: &str) -> &str {
    ALIASES
        .iter()
        .find(|(alias, _)| *alias == name)
        .map_or(name, |(_, meant)| meant)
}

#[derive(Clone)]
pub struct Feature {
    extractor: &'static Extractor,
    /// For each of the extractor's options, the value that was given.
    given: Vec<Option<f64>>,
    /// Likewise, the value that the stream implies.
    implied: Vec<Option<f64>>,
}

impl Feature {
    /// Of all extractors.
    pub fn names() -> impl Iterator<Item = &'static str> {
        EXTRACTORS.iter().map(|extractor| extractor.name)
    }

    /// The extractor called `name`, at its defaults.
    pub fn new(name: &str) -> Result<Self> {
        let name = own_name(name);
        let extractor = EXTRACTORS
            .iter()
            .find(|extractor| extractor.name == name)
            .with_context(|| {
                format!(
                    "there is no feature {name:?}; the features are {}",
                    Vec::from_iter(Self::names()).join(", ")
                )
            })?;
        let unset = vec![None; extractor.options.len()];
        Ok(Self {
            extractor,
            given: unset.clone(),
            implied: unset,
        })
    }

    /// The extractor that computes what models call `input`, and that value's name for [`Self::key`].
    pub fn for_model_input(input: &str) -> Result<(Self, &'static str)> {
        let (extractor, (_, value)) = EXTRACTORS
            .iter()
            .find_map(|extractor| {
                Some((
                    extractor,
                    extractor
                        .model_inputs
                        .iter()
                        .find(|(name, _)| *name == input)?,
                ))
            })
            .with_context(|| format!("it needs {input:?}, which this version does not compute"))?;
        Ok((Self::new(extractor.name)?, value))
    }

    pub fn set(&mut self, option: &str, text: &str) -> Result<()> {
        let specs = self.extractor.options;
        let position = self.position(option).with_context(|| {
            let names: Vec<_> = specs.iter().map(|spec| spec.name).collect();
            let valid = if names.is_empty() {
                "it has none".to_owned()
            } else {
                format!("its options are {}", names.join(", "))
            };
            format!("{} has no option {option:?}; {valid}", self.name())
        })?;
        self.given[position] = Some(specs[position].parse(text)?);
        Ok(())
    }

    /// Gives an option the value that the stream itself implies, unless one was given. The keys stay as they are.
    /// An option that the extractor lacks is ignored.
    pub fn imply(&mut self, option: &str, value: u32) {
        if let Some(position) = self.position(option) {
            self.implied[position] = Some(value.into());
        }
    }

    /// Whether the user or the model set this option.
    pub fn is_given(&self, option: &str) -> bool {
        self.position(option)
            .is_some_and(|position| self.given[position].is_some())
    }

    fn position(&self, option: &str) -> Option<usize> {
        self.extractor
            .options
            .iter()
            .position(|spec| spec.name == option)
    }

    /// Adds this to `features` and returns its position. Features that would yield the same keys
    /// become one, with the options of both.
    pub fn join(self, features: &mut Vec<Self>) -> Result<usize> {
        let position = super::position_or_push(features, self.clone());
        for ((spec, known), new) in self
            .extractor
            .options
            .iter()
            .zip(&mut features[position].given)
            .zip(&self.given)
        {
            let agree = known.zip(*new).is_none_or(|(known, new)| known == new);
            ensure!(
                agree,
                "{} is asked for twice, with different values of {}",
                self.name(),
                spec.name
            );
            *known = known.or(*new);
        }
        Ok(position)
    }

    pub fn name(&self) -> &'static str {
        self.extractor.name
    }

    /// Whether `name` is its own name or another one for it.
    pub fn is_called(&self, name: &str) -> bool {
        self.name() == own_name(name)
    }

    pub fn needs_chroma(&self) -> bool {
        (self.extractor.needs_chroma)(self)
    }

    /// Whether it reads its frames' [`Colour`](crate::frame::Colour).
    pub fn needs_colour(&self) -> bool {
        self.name() == super::ssimulacra2::EXTRACTOR.name
    }

    /// libvmaf's key for `value`: changed options are appended in the order of their names.
    pub fn key(&self, value: impl Display) -> String {
        let value = value.to_string();
        if self
            .extractor
            .options
            .iter()
            .any(|spec| spec.bare_keys.contains(&value.as_str()))
        {
            return value;
        }
        let mut options: Vec<_> = self.extractor.options.iter().zip(&self.given).collect();
        options.sort_by_key(|(spec, _)| spec.name);
        let suffixes = options
            .into_iter()
            .filter_map(|(spec, &given)| spec.key_suffix(given?));
        std::iter::once(value).chain(suffixes).collect()
    }

    pub(crate) fn smallest_side(&self) -> u32 {
        self.extractor.smallest_side
    }

    pub(super) fn number(&self, spec: &OptionSpec) -> f64 {
        let position = self
            .position(spec.name)
            .expect("metrics ask for their own options");
        self.given[position]
            .or(self.implied[position])
            .unwrap_or(spec.default)
    }

    pub(super) fn flag(&self, spec: &OptionSpec) -> bool {
        self.number(spec) != 0.0
    }
}

/// Features are the same when their keys are.
impl PartialEq for Feature {
    fn eq(&self, other: &Self) -> bool {
        self.key(self.name()) == other.key(other.name())
    }
}

impl fmt::Debug for Feature {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.key(self.name()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_implied_value_yields_to_a_given_one_and_leaves_the_keys() -> Result<()> {
        let mut feature = Feature::new("cambi")?;
        let width = feature
            .extractor
            .options
            .iter()
            .find(|spec| spec.name == "enc_width")
            .unwrap();
        feature.imply("enc_width", 640);
        assert_eq!(
            (feature.number(width), feature.is_given("enc_width")),
            (640.0, false)
        );
        assert_eq!(feature.key("cambi"), "cambi");
        feature.set("enc_width", "320")?;
        assert_eq!(
            (feature.number(width), feature.is_given("enc_width")),
            (320.0, true)
        );
        assert_eq!(feature.key("cambi"), "cambi_encw_320");
        Ok(())
    }
}
