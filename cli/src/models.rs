//! Listing and installing the files that models/manifest.txt lists.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gstvmafcompare::internal::{Origin, locate};
use sha2::{Digest, Sha256};

use crate::terminal;

const MANIFEST: &str = include_str!("../../models/manifest.txt");
const NETFLIX: &str =
    "https://raw.githubusercontent.com/Netflix/vmaf/f85a853692a8c730d0270cd733c8bb30b5b93b7c";
/// A folder or a mirror to take the place of Netflix's repository.
const SOURCE_VARIABLE: &str = "VMAFCOMPARE_MODEL_SOURCE";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(120);
const READABLE_BY_ALL: u32 = 0o644;

struct Entry {
    sha256: &'static str,
    /// In Netflix's repository.
    path: &'static str,
}

impl Entry {
    fn all() -> impl Iterator<Item = Self> {
        let lines = MANIFEST.lines().filter(|line| !line.starts_with('#'));
        lines
            .filter_map(|line| line.split_once("  "))
            .map(|(sha256, path)| Self { sha256, path })
    }

    fn file_name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    /// None for the licence.
    fn model_name(&self) -> Option<&'static str> {
        self.file_name().strip_suffix(".json")
    }

    fn matches(&self, contents: &[u8]) -> bool {
        format!("{:x}", Sha256::digest(contents)) == self.sha256
    }
}

enum Source {
    Url(String, ureq::Agent),
    Folder(PathBuf),
}

impl Source {
    fn new(from: PathBuf) -> Self {
        let Some(url) = from
            .to_str()
            .filter(|text| text.starts_with("https://") || text.starts_with("http://"))
        else {
            return Self::Folder(from);
        };
        let settings = ureq::Agent::config_builder()
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(DOWNLOAD_TIMEOUT));
        Self::Url(
            url.trim_end_matches('/').to_owned(),
            settings.build().into(),
        )
    }

    /// The file's contents, and where they came from.
    fn read(&self, entry: &Entry) -> Result<(Vec<u8>, String)> {
        match self {
            Self::Url(base, agent) => {
                let url = format!("{base}/{}", entry.path);
                let contents = agent
                    .get(&url)
                    .call()
                    .and_then(|mut response| response.body_mut().read_to_vec());
                Ok((
                    contents.with_context(|| {
                        format!("cannot download {url} (`vmafcompare models install --from DIR` takes a folder)")
                    })?,
                    url,
                ))
            }
            Self::Folder(folder) => {
                // The folder may be the repository, an installation, or the repository's `model`.
                let candidates = [
                    folder.join(entry.path),
                    folder.join(entry.file_name()),
                    folder.join("..").join(entry.path),
                ];
                let path = candidates.iter().find(|path| path.is_file());
                let path =
                    path.with_context(|| format!("{} has no {}", folder.display(), entry.path))?;
                Ok((
                    fs::read(path).with_context(|| path.display().to_string())?,
                    path.display().to_string(),
                ))
            }
        }
    }
}

pub fn list() -> Result<()> {
    let mut is_complete = true;
    for (name, entry) in Entry::all().filter_map(|entry| Some((entry.model_name()?, entry))) {
        let state = match locate(name) {
            Ok(path) if fs::read(&path).is_ok_and(|contents| entry.matches(&contents)) => {
                terminal::name_of(&path)
            }
            Ok(path) => format!("{} (differs from Netflix's file)", path.display()),
            Err(_) => {
                is_complete = false;
                "not installed".into()
            }
        };
        writeln!(io::stdout(), "{name:28} {}", terminal::printable(&state))?;
    }
    if !is_complete {
        terminal::say(
            "`vmafcompare models install` installs them; so does the first run that needs one.",
        );
    }
    Ok(())
}

/// Installs Netflix's models if one of them is wanted and missing.
pub fn install_if_needed(wanted: &[Origin]) -> Result<()> {
    let is_missing =
        |&name: &&str| wanted.contains(&Origin::Version(name.into())) && locate(name).is_err();
    if let Some(name) = Entry::all()
        .filter_map(|entry| entry.model_name())
        .find(is_missing)
    {
        let folder =
            install(None, None).with_context(|| format!("the model {name} is not installed"))?;
        terminal::say(&format!(
            "Installed Netflix's models in {}",
            folder.display()
        ));
    }
    Ok(())
}

/// Returns the folder. Files that are already right are left alone, so no network is needed then.
pub fn install(from: Option<PathBuf>, to: Option<PathBuf>) -> Result<PathBuf> {
    let folder = to
        .or_else(|| Some(dirs::data_dir()?.join("vmaf/model")))
        .context("there is no home folder; give --to")?;
    let from = from.or_else(|| {
        std::env::var_os(SOURCE_VARIABLE)
            .filter(|source| !source.is_empty())
            .map(PathBuf::from)
    });
    let source = Source::new(from.unwrap_or_else(|| NETFLIX.into()));
    for entry in Entry::all() {
        let target = folder.join(entry.file_name());
        if fs::read(&target).is_ok_and(|contents| entry.matches(&contents)) {
            continue;
        }
        let (contents, place) = source.read(&entry)?;
        ensure!(
            entry.matches(&contents),
            "{place} is not Netflix's file: its SHA-256 should be {}",
            entry.sha256
        );
        replace(&folder, &target, &contents)
            .with_context(|| format!("cannot write {}", target.display()))?;
    }
    Ok(folder)
}

/// A running element sees the old file or the new one, never part of one.
fn replace(folder: &Path, target: &Path, contents: &[u8]) -> Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.as_file()
        .set_permissions(Permissions::from_mode(READABLE_BY_ALL))?;
    file.persist(target)?;
    Ok(())
}
