//! An extractor with its options set.

use std::fmt::{self, Display};
use std::path::PathBuf;

use super::{DESCRIPTORS, Descriptor, Direction, MetricError, Needs, OptionSpec};

/// Further names of extractors, each with the name that it stands for.
const ALIASES: &[(&str, &str)] = &[("motion_v2", "motion")];

fn own_name(name: &str) -> &str {
    ALIASES
        .iter()
        .find(|(alias, _)| *alias == name)
        .map_or(name, |(_, meant)| meant)
}

pub struct Overview {
    pub range: &'static str,
    pub better: Direction,
    pub purpose: &'static str,
}

#[derive(Clone)]
pub struct Feature {
    descriptor: &'static Descriptor,
    /// For each of the extractor's options, the value that was given.
    given: Vec<Option<f64>>,
    /// For each option, the value that the stream implies.
    implied: Vec<Option<f64>>,
    /// The value of its option that names a folder, if it has one.
    pub(super) folder: Option<PathBuf>,
    /// It makes a map with cells of this side.
    pub(super) map_cell: Option<u32>,
}

impl Feature {
    /// Stricter than equality, since some options are in no key.
    pub fn is_identical(&self, other: &Self) -> bool {
        (self.name(), &self.given, &self.implied) == (other.name(), &other.given, &other.implied)
            && self.map_cell == other.map_cell
    }

    /// The names of all extractors.
    pub fn names() -> impl Iterator<Item = &'static str> {
        DESCRIPTORS.iter().map(|descriptor| descriptor.name)
    }

    /// The extractor called `name`, at its defaults.
    pub fn new(name: &str) -> Result<Self, MetricError> {
        let name = own_name(name);
        let descriptor = DESCRIPTORS
            .iter()
            .find(|descriptor| descriptor.name == name)
            .ok_or_else(|| MetricError::UnknownFeature(name.into()))?;
        let unset = vec![None; descriptor.options.len()];
        Ok(Self {
            descriptor,
            given: unset.clone(),
            implied: unset,
            folder: None,
            map_cell: None,
        })
    }

    /// The extractor that computes what models call `input`, and that value's name for [`Self::key`].
    pub fn for_model_input(input: &str) -> Result<(Self, &'static str), MetricError> {
        let (descriptor, (_, value)) = DESCRIPTORS
            .iter()
            .find_map(|descriptor| {
                Some((
                    descriptor,
                    descriptor
                        .model_inputs
                        .iter()
                        .find(|(name, _)| *name == input)?,
                ))
            })
            .ok_or_else(|| MetricError::UnknownModelInput(input.into()))?;
        Ok((Self::new(descriptor.name)?, value))
    }

    pub fn set(&mut self, option: &str, text: &str) -> Result<(), MetricError> {
        let specs = self.descriptor.options;
        let position = self
            .position(option)
            .ok_or_else(|| MetricError::UnknownOption {
                feature: self.name(),
                option: option.into(),
                valid: specs.iter().map(|spec| spec.name).collect(),
            })?;
        let value = specs[position].parse(text).map_err(MetricError::BadValue)?;
        self.given[position] = Some(value);
        if specs[position].is_folder() {
            self.folder = Some(text.into());
        }
        Ok(())
    }

    /// Gives an option the value that the stream itself implies, unless one was given. The keys stay as they are.
    /// An option that the extractor lacks is ignored.
    pub fn imply(&mut self, option: &str, value: impl Into<f64>) {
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
        self.descriptor
            .options
            .iter()
            .position(|spec| spec.name == option)
    }

    /// Adds this to `features` and returns its position. Features that would yield the same keys
    /// become one, with the options of both.
    pub fn join(self, features: &mut Vec<Self>) -> Result<usize, MetricError> {
        let position = super::position_or_push(features, self.clone());
        for ((spec, known), new) in self
            .descriptor
            .options
            .iter()
            .zip(&mut features[position].given)
            .zip(&self.given)
        {
            let agree = known.zip(*new).is_none_or(|(known, new)| known == new);
            if !agree {
                return Err(MetricError::Conflict {
                    feature: self.name(),
                    option: spec.name,
                });
            }
            *known = known.or(*new);
        }
        let folder = &mut features[position].folder;
        *folder = self.folder.or(folder.take());
        Ok(position)
    }

    pub fn name(&self) -> &'static str {
        self.descriptor.name
    }

    /// Whether `name` is its own name or another one for it.
    pub fn is_called(&self, name: &str) -> bool {
        self.name() == own_name(name)
    }

    /// What helps people to choose it.
    pub fn overview(&self) -> Overview {
        Overview {
            range: self.descriptor.range,
            better: self.descriptor.keys[0].better,
            purpose: self.descriptor.purpose,
        }
    }

    pub fn needs(&self) -> Needs {
        (self.descriptor.needs)(self)
    }

    /// libvmaf's key for `value`: changed options are appended in the order of their names.
    pub fn key(&self, value: impl Display) -> String {
        let value = value.to_string();
        if self
            .descriptor
            .options
            .iter()
            .any(|spec| spec.bare_keys.contains(&value.as_str()))
        {
            return value;
        }
        let mut options: Vec<_> = self.descriptor.options.iter().zip(&self.given).collect();
        options.sort_by_key(|(spec, _)| spec.name);
        let suffixes = options
            .into_iter()
            .filter_map(|(spec, &given)| spec.key_suffix(given?));
        std::iter::once(value).chain(suffixes).collect()
    }

    pub(super) fn descriptor(&self) -> &'static Descriptor {
        self.descriptor
    }

    pub(super) fn number(&self, spec: &OptionSpec) -> f64 {
        self.known(spec).unwrap_or(spec.default)
    }

    /// An option's value, if it was given or implied.
    pub(super) fn known(&self, spec: &OptionSpec) -> Option<f64> {
        let position = self
            .position(spec.name)
            .expect("metrics ask for their own options");
        self.given[position].or(self.implied[position])
    }

    /// The position of a choice's word. Giving the default word leaves the choice to the stream.
    pub(super) fn chosen(&self, spec: &OptionSpec) -> usize {
        let implied = self
            .position(spec.name)
            .and_then(|position| self.implied[position]);
        let given = Some(self.number(spec)).filter(|&word| word != spec.default);
        given.or(implied).unwrap_or(spec.default) as usize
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
    fn an_implied_value_yields_to_a_given_one_and_leaves_the_keys() -> Result<(), MetricError> {
        let mut feature = Feature::new("cambi")?;
        let width = feature
            .descriptor
            .options
            .iter()
            .find(|spec| spec.name == "enc_width")
            .unwrap();
        feature.imply("enc_width", 640u32);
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
