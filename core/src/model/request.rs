//! The syntax of the `model` and `features` settings, which is libvmaf's.

use std::path::{Path, PathBuf};

use super::{Download, Location, ModelError, locate};
use crate::metrics::Feature;
use crate::refusal::{Checked, refuse, require};
use crate::syntax::{assignment, entries, parts};

#[derive(Debug, PartialEq)]
pub enum Origin {
    Version(String),
    Path(PathBuf),
}

impl Origin {
    pub fn locate(&self) -> Result<Location, ModelError> {
        match self {
            Self::Version(name) => locate(name).map_err(|cause| {
                let name = name.clone();
                if Download::all().iter().any(|model| model.name() == name) {
                    ModelError::NotInstalled(name)
                } else {
                    ModelError::NotFound { name, cause }
                }
            }),
            Self::Path(path) => Ok(Location::File(path.clone())),
        }
    }
}

/// `extractor.option=value`
#[derive(Debug, PartialEq)]
pub struct Override {
    pub extractor: String,
    pub option: String,
    pub value: String,
}

#[derive(Debug, PartialEq)]
pub struct ModelRequest {
    pub origin: Origin,
    pub name: Option<String>,
    pub enable_transform: bool,
    pub disable_clip: bool,
    pub overrides: Vec<Override>,
}

pub(super) fn parse_features(text: &str) -> Checked<Vec<Feature>> {
    let parse = |entry: &str| {
        let (name, options) = assignment(entry).unwrap_or((entry, ""));
        let mut feature = Feature::new(name).map_err(|error| error.to_string())?;
        for option in parts(options, ':') {
            let (option, value) =
                assignment(option).ok_or_else(|| format!("{name}: write {option}=VALUE"))?;
            feature
                .set(option, value)
                .map_err(|error| error.to_string())?;
        }
        Ok(feature)
    };
    entries(text, "features")
        .map_err(|error| error.to_string())?
        .map(parse)
        .collect()
}

pub fn parse_models(text: &str) -> Result<Vec<ModelRequest>, ModelError> {
    entries(text, "models")?
        .filter(|&entry| entry != "none")
        .map(|entry| {
            parse_model(entry).map_err(|reason| ModelError::Syntax {
                entry: entry.into(),
                reason,
            })
        })
        .collect()
}

fn parse_model(entry: &str) -> Checked<ModelRequest> {
    let request = |origin| ModelRequest {
        origin,
        name: None,
        enable_transform: false,
        disable_clip: false,
        overrides: Vec::new(),
    };
    // A file's name may hold the syntax's own characters.
    let whole_path = entry.strip_prefix("path=").unwrap_or(entry);
    if whole_path.contains([':', '=']) && Path::new(whole_path).is_file() {
        return Ok(request(Origin::Path(whole_path.into())));
    }
    let mut origins = Vec::new();
    let mut request = request(Origin::Version(String::new()));
    for (position, field) in parts(entry, ':').enumerate() {
        let (key, value) =
            assignment(field).map_or((field, None), |(key, value)| (key, Some(value)));
        match (key, value) {
            ("enable_transform", _) => request.enable_transform = parse_flag(key, value)?,
            ("disable_clip", _) => request.disable_clip = parse_flag(key, value)?,
            ("version", Some(version)) => origins.push(Origin::Version(version.into())),
            ("path", Some(path)) => origins.push(Origin::Path(path.into())),
            ("name", Some(name)) => request.name = Some(name.into()),
            (path, None) if position == 0 && (path.contains('/') || path.ends_with(".json")) => {
                origins.push(Origin::Path(path.into()))
            }
            (version, None) if position == 0 => origins.push(Origin::Version(version.into())),
            _ => {
                let Some(((extractor, option), value)) = key.split_once('.').zip(value) else {
                    refuse!(
                        "there is no option {key:?}; the options are version, path, name, enable_transform, disable_clip and FEATURE.OPTION=VALUE"
                    );
                };
                request.overrides.push(Override {
                    extractor: extractor.into(),
                    option: option.into(),
                    value: value.into(),
                });
            }
        }
    }
    require!(request.name.as_deref() != Some(""), "its name is empty");
    require!(
        origins.len() == 1,
        "give one version or one path, and join several models with |"
    );
    Ok(ModelRequest {
        origin: origins.remove(0),
        ..request
    })
}

fn parse_flag(key: &str, value: Option<&str>) -> Checked<bool> {
    value
        .map_or(Ok(true), str::parse)
        .ok()
        .ok_or_else(|| format!("{key} is true or false"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_and_long_forms_agree() {
        let long = parse_models(
            "version=a:enable_transform=true | path=dir/b.json:name=x:vif.vif_enhn_gain_limit=1",
        )
        .unwrap();
        assert_eq!(
            parse_models("a:enable_transform|dir/b.json:name=x:vif.vif_enhn_gain_limit=1").unwrap(),
            long
        );
        assert!(long[0].enable_transform && !long[1].enable_transform);
        assert_eq!(long[1].origin, Origin::Path("dir/b.json".into()));
        assert_eq!(long[1].overrides[0].option, "vif_enhn_gain_limit");
        assert_eq!(parse_models("none").unwrap(), []);
    }

    #[test]
    fn a_path_may_hold_colons() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("12:30=a.json");
        std::fs::write(&path, "").unwrap();
        assert_eq!(
            parse_models(path.to_str().unwrap()).unwrap()[0].origin,
            Origin::Path(path)
        );
    }

    #[test]
    fn mistakes_are_named() {
        let cases = [
            ("name=x", "one version"),
            ("a:version=b", "one version"),
            ("a:colour=red", "colour"),
            ("a:disable_clip=1", "true or false"),
        ];
        for (text, cause) in cases {
            assert!(
                parse_models(text).unwrap_err().to_string().contains(cause),
                "{text}"
            );
        }
        assert!(
            parse_features("psnr=enable_mse")
                .unwrap_err()
                .contains("enable_mse=VALUE")
        );
    }
}
