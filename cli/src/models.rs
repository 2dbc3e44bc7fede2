//! `vmafcompare models`: listing Netflix's models, and installing them as files.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use vmafcompare_core::model::{self, BuiltIn, Download, Location};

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

    /// Reads this source's copy of the file at `path` in the repository, and tells where that was.
    fn read(&self, path: &str) -> Result<(Vec<u8>, String)> {
        Ok(match self {
            Self::BuiltIn => match BuiltIn::files().iter().find(|file| file.path == path) {
                Some(file) => (file.contents(), path.into()),
                None => bail!("they are not built in"),
            },
            Self::Mirror { base, agent } => {
                let url = format!("{base}/{path}");
                (download(agent, &url)?, url)
            }
            Self::Folder(folder) => {
                let path = find_in(folder, path)?;
                let place = path.display().to_string();
                (fs::read(path).context(place.clone())?, place)
            }
        })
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
fn find_in(folder: &Path, path: &str) -> Result<PathBuf> {
    let candidates = [
        folder.join(path),
        folder.join(file_name(path)),
        folder.join("..").join(path),
    ];
    candidates
        .into_iter()
        .find(|path| path.is_file())
        .with_context(|| format!("{} has no {path}", folder.display()))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn has_hash(contents: &[u8], sha256: &str) -> bool {
    format!("{:x}", Sha256::digest(contents)) == sha256
}

fn is_copy(path: &Path, sha256: &str) -> bool {
    fs::read(path).is_ok_and(|contents| has_hash(&contents, sha256))
}

/// Prints where each of Netflix's models is taken from.
pub fn list() -> Result<()> {
    let built_in = BuiltIn::models().map(|(name, file)| (name, file.sha256));
    let downloads = Download::all()
        .iter()
        .map(|file| (file.name(), file.sha256));
    for (name, sha256) in built_in.chain(downloads) {
        let state = match model::locate(name) {
            Ok(Location::BuiltIn(_)) => "built in".into(),
            Ok(Location::File(path)) if is_copy(&path, sha256) => terminal::name_of(&path),
            Ok(Location::File(path)) => format!("{} (differs from Netflix's file)", path.display()),
            Err(_) => "not installed; `vmafcompare models install --hdr` gets it".into(),
        };
        writeln!(io::stdout(), "{name:29} {}", terminal::printable(&state))?;
    }
    Ok(())
}

/// Installs the models and their licence, and returns what to tell the user. Files that are already right are left alone.
/// The HDR models are installed if the source has them. Only `needs_hdr` makes it go to Netflix for those.
pub fn install(from: Option<PathBuf>, to: Option<PathBuf>, needs_hdr: bool) -> Result<String> {
    let folder = to
        .or_else(model::user_folder)
        .context("there is no home folder; give --to")?;
    let from = from.or_else(|| {
        std::env::var_os(SOURCE_VARIABLE)
            .filter(|source| !source.is_empty())
            .map(PathBuf::from)
    });
    let done = format!("The models are in {}", folder.display());
    let mut source = from.map_or(Source::BuiltIn, Source::new);
    let is_missing = |path, sha256| !is_copy(&folder.join(file_name(path)), sha256);
    for file in BuiltIn::files()
        .iter()
        .filter(|file| is_missing(file.path, file.sha256))
    {
        put(&folder, file.path, file.sha256, source.read(file.path)?)?;
    }
    if needs_hdr && matches!(source, Source::BuiltIn) {
        source = Source::new(Download::SOURCE.into());
    }
    for file in Download::all()
        .iter()
        .filter(|file| is_missing(file.path, file.sha256))
    {
        match source.read(file.path) {
            Err(cause) if !needs_hdr => {
                log::info!("no HDR models: {cause:#}");
                return Ok(format!(
                    "{done}, but for the HDR ones, which `vmafcompare models install --hdr` downloads"
                ));
            }
            found => put(&folder, file.path, file.sha256, found?)?,
        }
    }
    Ok(done)
}

/// Fails unless what was found is Netflix's file.
fn put(
    folder: &Path,
    path: &str,
    sha256: &str,
    (contents, place): (Vec<u8>, String),
) -> Result<()> {
    ensure!(
        has_hash(&contents, sha256),
        "{place} is not Netflix's file: its SHA-256 should be {sha256}"
    );
    let target = folder.join(file_name(path));
    replace(folder, &target, &contents)
        .with_context(|| format!("cannot write {}", target.display()))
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
