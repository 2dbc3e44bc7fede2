//! Finding a model's file by its name.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

const MANIFEST: &str = include_str!("../../../models/manifest.txt");

fn netflix_models() -> impl Iterator<Item = &'static str> {
    MANIFEST
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.rsplit('/').next()?.strip_suffix(".json"))
}

fn search_path() -> Vec<PathBuf> {
    let setting = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let paths = |list: Option<std::ffi::OsString>| {
        list.iter()
            .flat_map(std::env::split_paths)
            .collect::<Vec<_>>()
    };
    let user = setting("XDG_DATA_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    let system =
        paths(setting("XDG_DATA_DIRS").or_else(|| Some("/usr/local/share:/usr/share".into())));
    // Meson passes the data folder of its install prefix.
    let prefix = option_env!("VMAFCOMPARE_DATADIR").map(PathBuf::from);
    let data_folders = user.into_iter().chain(system).chain(prefix);
    paths(setting("VMAF_MODEL_PATH"))
        .into_iter()
        .chain(data_folders.map(|folder| folder.join("vmaf/model")))
        .collect()
}

pub fn locate(name: &str) -> Result<PathBuf> {
    locate_in(&search_path(), name)
}

fn locate_in(folders: &[PathBuf], name: &str) -> Result<PathBuf> {
    if let Some(path) = folders
        .iter()
        .map(|folder| folder.join(format!("{name}.json")))
        .find(|path| path.is_file())
    {
        return Ok(path);
    }
    let searched = folders
        .iter()
        .map(PathBuf::as_path)
        .map(Path::to_string_lossy)
        .collect::<Vec<_>>()
        .join(", ");
    if netflix_models().any(|known| known == name) {
        bail!("it is not installed; run `vmafcompare models install` (looked in {searched})");
    }
    let known = netflix_models().collect::<Vec<_>>().join(", ");
    bail!("there is no such model in {searched}; `vmafcompare models install` provides {known}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_folder_that_has_the_model_wins() {
        let folders = [(); 3].map(|_| tempfile::tempdir().unwrap());
        let paths = folders.each_ref().map(|folder| folder.path().to_owned());
        assert!(
            locate_in(&paths, "vmaf_v0.6.1")
                .unwrap_err()
                .to_string()
                .contains("not installed; run `vmafcompare models install`")
        );
        for folder in &paths[1..] {
            std::fs::write(folder.join("vmaf_v0.6.1.json"), "").unwrap();
        }
        assert_eq!(
            locate_in(&paths, "vmaf_v0.6.1").unwrap(),
            paths[1].join("vmaf_v0.6.1.json")
        );
    }
}
