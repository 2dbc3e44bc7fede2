//! Compiles every `.comp` under `src/` to SPIR-V, at the same relative path under `OUT_DIR`.
//! `kernels.rs` there lists them all.

use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, io, thread};

const FLAGS: [&str; 4] = ["--target-env=vulkan1.2", "-O", "-Werror", "-Isrc"];

fn main() -> io::Result<()> {
    // Cargo sees a new file only by watching a whole folder, Rust included, so the digest decides whether to compile.
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-env-changed=GLSLC");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let compiler = env::var_os("GLSLC").unwrap_or_else(|| OsString::from("glslc"));

    let mut sources = Vec::new();
    find_glsl(Path::new("src"), &mut sources)?;
    sources.sort();
    let digest = digest(&compiler, &sources)?;
    let digest_file = out_dir.join("digest");
    if fs::read_to_string(&digest_file).is_ok_and(|built| built == digest) {
        return Ok(());
    }

    // Neither a deleted kernel nor, if this build fails, the old digest may be left behind.
    fs::remove_dir_all(&out_dir)?;
    fs::create_dir(&out_dir)?;
    let kernels: Vec<PathBuf> = sources
        .iter()
        .filter(|source| source.extension() == Some(OsStr::new("comp")))
        .flat_map(|source| source.strip_prefix("src"))
        .map(|source| source.with_extension(""))
        .collect();
    compile_all(&compiler, &kernels, &out_dir);
    let list: String = kernels
        .iter()
        .map(|name| format!("spirv!({name:?}),"))
        .collect();
    fs::write(out_dir.join("kernels.rs"), format!("[{list}]"))?;
    fs::write(digest_file, digest)
}

fn find_glsl(folder: &Path, sources: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_glsl(&path, sources)?;
        } else if let Some("comp" | "glsl") = path.extension().and_then(OsStr::to_str) {
            sources.push(path);
        }
    }
    Ok(())
}

/// Sums up everything that the output depends on.
fn digest(compiler: &OsStr, sources: &[PathBuf]) -> io::Result<String> {
    let version = Command::new(compiler)
        .arg("--version")
        .output()
        .unwrap_or_else(|error| panic!("cannot run {compiler:?} (install glslc): {error}"));
    let mut hasher = DefaultHasher::new();
    include_str!("build.rs").hash(&mut hasher);
    compiler.hash(&mut hasher);
    version.stdout.hash(&mut hasher);
    for source in sources {
        source.hash(&mut hasher);
        fs::read(source)?.hash(&mut hasher);
    }
    Ok(hasher.finish().to_string())
}

/// Runs as many compilers at once as cargo has jobs.
fn compile_all(compiler: &OsStr, kernels: &[PathBuf], out_dir: &Path) {
    let jobs = env::var("NUM_JOBS").expect("cargo sets NUM_JOBS");
    let jobs: usize = jobs.parse().expect("NUM_JOBS is a number");
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        for _ in 0..jobs.min(kernels.len()) {
            scope.spawn(|| {
                while let Some(kernel) = kernels.get(next.fetch_add(1, Ordering::Relaxed)) {
                    compile(compiler, kernel, out_dir);
                }
            });
        }
    });
}

fn compile(compiler: &OsStr, kernel: &Path, out_dir: &Path) {
    let source = Path::new("src").join(kernel).with_extension("comp");
    let output = out_dir.join(kernel).with_extension("spv");
    let folder = output.parent().expect("the output is under OUT_DIR");
    fs::create_dir_all(folder).expect("OUT_DIR is writable");
    let status = Command::new(compiler)
        .args(FLAGS)
        .arg(&source)
        .arg("-o")
        .arg(output)
        .status()
        .unwrap_or_else(|error| panic!("cannot run {compiler:?}: {error}"));
    assert!(status.success(), "glslc rejected {}", source.display());
}
