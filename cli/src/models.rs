//! `vmafcompare models`: listing Netflix's models, and installing them as files.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use vmafcompare_core::model::{self, BuiltIn, Location};

use crate::terminal;

/// A folder or a mirror to install from, in place of the built-in files.
const SOURCE_VARIABLE: &str = "VMAFCOMPARE_MODEL_SOURCE";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(120);
const READABLE_BY_ALL: u32 = 0o644;

enum Source {
    BuiltIn,
    Mirror { base: String, agent: ureq::Agent },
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
        Self::Mirror {
            base: url.trim_end_matches('/').to_owned(),
            agent: settings.build().into(),
        }
    }

    /// Reads this source's copy of `file`, and fails unless it is Netflix's.
    fn read(&self, file: &BuiltIn) -> Result<Vec<u8>> {
        let (contents, place) = match self {
            Self::BuiltIn => return Ok(file.contents()),
            Self::Mirror { base, agent } => {
                let url = format!("{base}/{}", file.path);
                (download(agent, &url)?, url)
            }
            Self::Folder(folder) => {
                let path = find_in(folder, file)?;
                let place = path.display().to_string();
                (fs::read(path).context(place.clone())?, place)
            }
        };
        ensure!(
            contents == file.contents(),
            "{place} is not Netflix's file: its SHA-256 should be {}",
            file.sha256
        );
        Ok(contents)
    }
}

fn download(agent: &ureq::Agent, url: &str) -> Result<Vec<u8>> {
    agent
        .get(url)
        .call()
        .and_then(|mut response| response.body_mut().read_to_vec())
        .with_context(|| {
            format!(
                "cannot download {url} (`vmafcompare models install --from DIR` takes a folder, \
                 and with no source it writes out the built-in files)"
            )
        })
}

/// The folder may be Netflix's repository, an installation, or the repository's `model`.
fn find_in(folder: &Path, file: &BuiltIn) -> Result<PathBuf> {
    let candidates = [
        folder.join(file.path),
        folder.join(file.file_name()),
        folder.join("..").join(file.path),
    ];
    candidates
        .into_iter()
        .find(|path| path.is_file())
        .with_context(|| format!("{} has no {}", folder.display(), file.path))
}

fn is_copy_of(file: &BuiltIn, path: &Path) -> bool {
    fs::read(path).is_ok_and(|contents| contents == file.contents())
}

/// Prints where each of Netflix's models is taken from.
pub fn list() -> Result<()> {
    for (name, file) in BuiltIn::models() {
        let state = match model::locate(name)? {
            Location::BuiltIn(_) => "built in".into(),
            Location::File(path) if is_copy_of(file, &path) => terminal::name_of(&path),
            Location::File(path) => format!("{} (differs from Netflix's file)", path.display()),
        };
        writeln!(io::stdout(), "{name:28} {}", terminal::printable(&state))?;
    }
    Ok(())
}

/// Installs the models and their licence, and returns the folder. Files that are already right are left alone.
pub fn install(from: Option<PathBuf>, to: Option<PathBuf>) -> Result<PathBuf> {
    let folder = to
        .or_else(model::user_folder)
        .context("there is no home folder; give --to")?;
    let from = from.or_else(|| {
        std::env::var_os(SOURCE_VARIABLE)
            .filter(|source| !source.is_empty())
            .map(PathBuf::from)
    });
    let source = from.map_or(Source::BuiltIn, Source::new);
    for file in BuiltIn::files() {
        let target = folder.join(file.file_name());
        if !is_copy_of(file, &target) {
            replace(&folder, &target, &source.read(file)?)
                .with_context(|| format!("cannot write {}", target.display()))?;
        }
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
