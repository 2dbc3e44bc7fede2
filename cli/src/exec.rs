//! `vmafcompare exec`: another program, with our libvmaf in the place of its own.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use memchr::memmem;

use crate::terminal;

const LIBRARY_VARIABLE: &str = "VMAFCOMPARE_LIBVMAF";
const BACKEND_VARIABLE: &str = "VMAFCOMPARE_BACKEND";
const DEVICE_VARIABLE: &str = "VMAFCOMPARE_DEVICE";
const COLOUR_VARIABLE: &str = "VMAFCOMPARE_COLOUR";
/// What cargo calls the library.
const BUILT_NAME: &str = "libvmaf_dropin.so";
/// Where it is installed, under a folder of libraries.
const INSTALLED_NAME: &str = "vmafcompare/libvmaf.so.3";
/// The library writes this when a context opens.
const GREETING: &[u8] = b"vmafcompare: scoring on ";
/// libvmaf formats its XML log with this, so it shows the library even in a program without symbols.
const STATIC_MARK: &[u8] = b"<VMAF version=\"%s\">";

pub fn run(
    backend: Option<String>,
    device: Option<String>,
    colour: Option<String>,
    words: &[OsString],
) -> Result<Infallible> {
    let library = find_library()?;
    let (program, arguments) = words.split_first().context("name a program to run")?;
    let name = Path::new(program).file_name().unwrap_or_default();
    if name.as_bytes().starts_with(b"ffmpeg") {
        check_ffmpeg(program, &library)?;
    } else if let Some(obstacle) = obstacle(program, &library) {
        terminal::warn(&format!("{} {obstacle}", name.display()));
    }
    let mut command = with_library(program, &library);
    command.envs(backend.map(|name| (BACKEND_VARIABLE, name)));
    command.envs(device.map(|name| (DEVICE_VARIABLE, name)));
    command.envs(colour.map(|name| (COLOUR_VARIABLE, name)));
    Err(command.args(arguments).exec()).with_context(|| format!("cannot run {}", program.display()))
}

fn find_library() -> Result<PathBuf> {
    if let Some(path) = env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty()) {
        let path = std::path::absolute(path)?;
        ensure!(
            path.is_file(),
            "{LIBRARY_VARIABLE} names {}, which is no file",
            path.display()
        );
        return Ok(path);
    }
    let command = env::current_exe().context("cannot tell where vmafcompare is installed")?;
    let prefix = command.ancestors().nth(2).unwrap_or(Path::new("/"));
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    let installed =
        [&multiarch, "lib64", "lib"].map(|folder| prefix.join(folder).join(INSTALLED_NAME));
    let mut candidates = [command.with_file_name(BUILT_NAME)]
        .into_iter()
        .chain(installed);
    candidates.find(|path| path.is_file()).with_context(|| {
        format!(
            "our libvmaf is not installed under {}. The Debian package and Meson install it, and cargo install does not; \
             {LIBRARY_VARIABLE} may name the file",
            prefix.display()
        )
    })
}

/// Its children get the library too.
fn with_library(program: &OsStr, library: &Path) -> Command {
    let mut command = Command::new(program);
    // Preloading wins over a program's own RPATH, but that variable has no way to write a space.
    let (variable, mut list) = match library.parent() {
        Some(folder) if library.as_os_str().as_bytes().contains(&b' ') => {
            ("LD_LIBRARY_PATH", OsString::from(folder))
        }
        _ => ("LD_PRELOAD", library.into()),
    };
    if let Some(others) = env::var_os(variable).filter(|others| !others.is_empty()) {
        list.extend([OsStr::new(":"), &others]);
    }
    command.env(variable, list);
    command
}

/// Why a program other than FFmpeg may not get our library.
fn obstacle(program: &OsStr, library: &Path) -> Option<String> {
    let bytes = read_program(program).unwrap_or_default();
    let holds = |text: &[u8]| memmem::find(&bytes, text).is_some();
    if holds(b"libvmaf.so") {
        return None;
    }
    if holds(STATIC_MARK) {
        let remedy = "Link it to a shared libvmaf, or run `vmafcompare`, which takes the flags of libvmaf's `vmaf`";
        return Some(format!(
            "has libvmaf linked statically, so ours cannot take its place. {remedy}"
        ));
    }
    let problem = check_ffmpeg("ffmpeg".as_ref(), library).err()?;
    Some(format!("gains nothing if it runs ffmpeg: {problem:#}"))
}

fn read_program(program: &OsStr) -> Option<Vec<u8>> {
    let folders = env::var_os("PATH").unwrap_or_default();
    let mut paths = Vec::from_iter(env::split_paths(&folders).map(|folder| folder.join(program)));
    if program.as_bytes().contains(&b'/') {
        paths = vec![program.into()];
    }
    paths
        .iter()
        .filter(|path| path.is_file())
        .find_map(|path| fs::read(path).ok())
}

/// It goes by what the program does, since that may be a script, or have its filters in a library.
fn check_ffmpeg(ffmpeg: &OsStr, library: &Path) -> Result<()> {
    let name = ffmpeg.display();
    let ask = |arguments: &[&str]| {
        let mut command = with_library(ffmpeg, library);
        // Opening a GPU would take longer.
        command
            .env(BACKEND_VARIABLE, "cpu")
            .env_remove(DEVICE_VARIABLE)
            .env_remove("FFREPORT");
        let output = command.args(arguments).stdin(Stdio::null()).output();
        output.with_context(|| format!("cannot run {name}"))
    };
    // The filter opens its context before FFmpeg misses the inputs.
    let tried = ask(&[
        "-hide_banner",
        "-filter_complex",
        "libvmaf",
        "-f",
        "null",
        "-",
    ])?;
    if memmem::find(&tried.stderr, GREETING).is_some() {
        return Ok(());
    }
    let listed = ask(&["-hide_banner", "-filters"])?;
    let complaint = String::from_utf8_lossy(&listed.stderr);
    ensure!(
        listed.status.success(),
        "{name} does not start: {}",
        complaint.trim()
    );
    let remedy = "Use one that was built with --enable-libvmaf against a shared libvmaf, or run `vmafcompare REFERENCE DISTORTED`";
    if memmem::find(&listed.stdout, b" libvmaf ").is_some() {
        bail!(
            "{name} has libvmaf linked statically, or runs in a sandbox, so ours cannot take its place. {remedy}"
        );
    }
    bail!("{name} was built without libvmaf. {remedy}")
}
