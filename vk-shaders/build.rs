//! Compiles every `.comp` under `src/` to SPIR-V, at the same relative path under `OUT_DIR`.
//! `kernels.rs` there lists them all.

use std::{env, fs, io, path::Path, path::PathBuf, process::Command};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-env-changed=GLSLC");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut kernels = Vec::new();
    compile_folder(Path::new("src"), &out_dir, &mut kernels)?;
    let names = kernels
        .iter()
        .flat_map(|source| source.strip_prefix("src"))
        .map(|source| source.with_extension(""));
    let list: String = names.map(|name| format!("spirv!({name:?}),")).collect();
    fs::write(out_dir.join("kernels.rs"), format!("[{list}]"))
}

fn compile_folder(folder: &Path, out_dir: &Path, kernels: &mut Vec<PathBuf>) -> io::Result<()> {
    fs::create_dir_all(out_dir)?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (source, output) = (entry.path(), out_dir.join(entry.file_name()));
        if source.is_dir() {
            compile_folder(&source, &output, kernels)?;
        } else if source.extension().is_some_and(|found| found == "comp") {
            compile_kernel(&source, &output.with_extension("spv"));
            kernels.push(source);
        }
    }
    Ok(())
}

fn compile_kernel(source: &Path, output: &Path) {
    let compiler = env::var_os("GLSLC").unwrap_or_else(|| "glslc".into());
    let status = Command::new(&compiler)
        .args(["--target-env=vulkan1.2", "-O", "-Werror", "-Isrc"])
        .arg(source)
        .arg("-o")
        .arg(output)
        .status()
        .unwrap_or_else(|error| panic!("cannot run {compiler:?} (install glslc): {error}"));
    assert!(status.success(), "glslc rejected {}", source.display());
}
