//! Finding a model by its name: in the search path, or else among the built-in ones.

use std::env;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use super::BuiltIn;

/// Where models are, under each data folder.
const MODEL_FOLDER: &str = "vmaf/model";

/// Where a model's JSON is.
#[derive(Debug, PartialEq)]
pub enum Location {
    File(PathBuf),
    BuiltIn(&'static BuiltIn),
}

impl Location {
    /// The file's path, which for a built-in model is the one in Netflix's repository.
    pub fn path(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::BuiltIn(file) => Path::new(file.path),
        }
    }

    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::File(path) => Box::new(File::open(path)?),
            Self::BuiltIn(file) => Box::new(Cursor::new(file.contents())),
        })
    }
}

/// A name that is neither in the search path nor built in.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(
    "there is no such model in {}; the built-in models, which `vmafcompare models install` writes out, are {}",
    Vec::from_iter(searched.iter().map(|folder| folder.to_string_lossy())).join(", "),
    Vec::from_iter(BuiltIn::models().map(|(name, _)| name)).join(", ")
)]
pub struct UnknownModel {
    pub searched: Vec<PathBuf>,
}

/// The user's own folder in the search path, if they have a home.
pub fn user_folder() -> Option<PathBuf> {
    Some(xdg::BaseDirectories::new().data_home?.join(MODEL_FOLDER))
}

fn search_path() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if let Some(list) = env::var_os("VMAF_MODEL_PATH").filter(|list| !list.is_empty()) {
        folders.extend(env::split_paths(&list));
    }
    folders.extend(user_folder());
    let mut shared = xdg::BaseDirectories::new().data_dirs;
    // Meson passes the data folder of its install prefix.
    shared.extend(option_env!("VMAFCOMPARE_DATADIR").map(PathBuf::from));
    folders.extend(shared.iter().map(|folder| folder.join(MODEL_FOLDER)));
    folders
}

/// A file in the search path wins over the built-in model of the same name.
pub fn locate(name: &str) -> Result<Location, UnknownModel> {
    locate_in(search_path(), name)
}

fn locate_in(folders: Vec<PathBuf>, name: &str) -> Result<Location, UnknownModel> {
    let mut candidates = folders
        .iter()
        .map(|folder| folder.join(format!("{name}.json")));
    if let Some(path) = candidates.find(|path| path.is_file()) {
        log::debug!("The model {name} is the file {}", path.display());
        return Ok(Location::File(path));
    }
    if let Some((_, file)) = BuiltIn::models().find(|&(known, _)| known == name) {
        log::debug!("The model {name} is the built-in one, since it is in none of {folders:?}");
        return Ok(Location::BuiltIn(file));
    }
    Err(UnknownModel { searched: folders })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_folder_that_has_the_model_wins() {
        let folders = [(); 3].map(|_| tempfile::tempdir().unwrap());
        let paths = Vec::from_iter(folders.iter().map(|folder| folder.path().to_owned()));
        assert!(matches!(
            locate_in(paths.clone(), "vmaf_v0.6.1"),
            Ok(Location::BuiltIn(file)) if file.path == "model/vmaf_v0.6.1.json"
        ));
        for folder in &paths[1..] {
            std::fs::write(folder.join("vmaf_v0.6.1.json"), "").unwrap();
        }
        assert_eq!(
            locate_in(paths.clone(), "vmaf_v0.6.1"),
            Ok(Location::File(paths[1].join("vmaf_v0.6.1.json")))
        );
    }

    #[test]
    fn an_unknown_name_is_answered_with_the_folders_and_the_built_in_names() {
        for name in ["vmaf_v0.61", "LICENSE"] {
            let error = locate_in(vec!["/nowhere".into()], name).unwrap_err();
            let text = error.to_string();
            assert!(
                text.contains("/nowhere") && text.contains("vmaf_v0.6.1neg"),
                "{text}"
            );
        }
    }
}
