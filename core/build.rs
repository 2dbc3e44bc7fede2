//! Embeds Netflix's models, which this repository does not hold.
//!
//! They come from the copy of Netflix's repository in a pinned crate, and must have the hashes in the manifest.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use sha2::{Digest, Sha256};

/// A link to `models/manifest.txt`, because `cargo vendor` copies nothing outside a crate's folder.
const MANIFEST: &str = include_str!("models.txt");
/// Names a checkout of Netflix's repository, for build systems that do not leave the sources to Cargo.
const CHECKOUT_VARIABLE: &str = "VMAFCOMPARE_BUILD_MODELS_FROM";
/// The files that the crate lacks, which are only listed.
const DOWNLOADS: &str = "model/hdr_";
const DEFLATE_LEVEL: u8 = 9;

/// A package whose one dependency is the crate with the models. `Cargo.toml` pins the same version.
const HELPER_PACKAGE: &str = r#"
[package]
name = "models"
edition = "2024"
[lib]
path = "unused.rs"
[dependencies]
vmaf-head-sys = "=0.2.0"
[workspace]
"#;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("the manifest's line {0:?} is not a SHA-256 and a path")]
    Manifest(&'static str),
    #[error("{} is not Netflix's file: its SHA-256 should be {sha256}", path.display())]
    Hash { path: PathBuf, sha256: &'static str },
    #[error(
        "Cargo cannot provide the crate vmaf-head-sys. Run `cargo fetch`, or set {CHECKOUT_VARIABLE} \
         to a checkout of Netflix/vmaf at the commit in models/manifest.txt.\n{0}"
    )]
    CrateMissing(String),
}

fn io_error(path: &Path) -> impl FnOnce(io::Error) -> Error {
    let path = path.to_owned();
    |source| Error::Io { path, source }
}

fn main() -> ExitCode {
    println!("cargo::rerun-if-env-changed={CHECKOUT_VARIABLE}");
    if let Err(error) = run() {
        eprintln!("Netflix's models cannot be built in: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run() -> Result<(), Error> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    if let Some(checkout) = env::var_os(CHECKOUT_VARIABLE).filter(|path| !path.is_empty()) {
        return embed(Path::new(&checkout), &out);
    }
    let scratch = out.join("helper");
    embed(&unpack_crate(&scratch)?, &out)?;
    fs::remove_dir_all(&scratch).map_err(io_error(&scratch))
}

/// Has Cargo copy the crate into `scratch`, and returns the folder of Netflix's repository there.
fn unpack_crate(scratch: &Path) -> Result<PathBuf, Error> {
    let package = scratch.join("Cargo.toml");
    let vendor = scratch.join("vendor");
    fs::create_dir_all(scratch).map_err(io_error(scratch))?;
    fs::write(&package, HELPER_PACKAGE).map_err(io_error(&package))?;

    // Cargo learns of mirrors and vendored sources from the configuration above its working folder, and does not
    // tell a build script which folder that was. It is usually the shell's, or else above this crate or its output.
    let folders = ["PWD", "CARGO_MANIFEST_DIR", "OUT_DIR"].map(env::var_os);
    let folders = folders.iter().flatten().map(Path::new);
    let cargo = PathBuf::from(env::var_os("CARGO").expect("Cargo sets CARGO"));
    let mut complaint = String::new();
    for folder in folders.filter(|folder| folder.is_dir()) {
        let output = Command::new(&cargo)
            .args(["vendor", "--offline", "--respect-source-config"])
            .arg("--manifest-path")
            .args([&package, &vendor])
            .current_dir(folder)
            .output()
            .map_err(io_error(&cargo))?;
        if output.status.success() {
            return Ok(vendor.join("vmaf-head-sys/vendored/vmaf"));
        }
        complaint = String::from_utf8_lossy(&output.stderr).into_owned();
    }
    Err(Error::CrateMissing(complaint))
}

/// Writes each file of the manifest to `out`, compressed, and the tables that `src/model` includes.
fn embed(repository: &Path, out: &Path) -> Result<(), Error> {
    let mut table = String::new();
    let mut downloads = String::new();
    for line in MANIFEST.lines().filter(|line| !line.starts_with('#')) {
        let (sha256, path) = line.split_once("  ").ok_or(Error::Manifest(line))?;
        if path.starts_with(DOWNLOADS) {
            downloads += &format!("Download {{ path: {path:?}, sha256: {sha256:?} }},\n");
            continue;
        }
        let source = repository.join(path);
        let contents = fs::read(&source).map_err(io_error(&source))?;
        if format!("{:x}", Sha256::digest(&contents)) != sha256 {
            return Err(Error::Hash {
                path: source,
                sha256,
            });
        }
        let target = out.join(sha256);
        let deflated = miniz_oxide::deflate::compress_to_vec(&contents, DEFLATE_LEVEL);
        fs::write(&target, deflated).map_err(io_error(&target))?;
        table += &format!(
            "BuiltIn {{ path: {path:?}, sha256: {sha256:?}, deflated: include_bytes!({sha256:?}) }},\n"
        );
    }
    for (name, entries) in [("built_in.rs", table), ("downloads.rs", downloads)] {
        let target = out.join(name);
        fs::write(&target, format!("&[\n{entries}]")).map_err(io_error(&target))?;
    }
    Ok(())
}
