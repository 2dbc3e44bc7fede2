//! `vmafcompare models install`, from the built-in files, from folders and from a mirror on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

const MANIFEST: &str = include_str!("../../models/manifest.txt");

/// An earlier installation.
fn originals() -> PathBuf {
    std::env::var_os("VMAF_MODEL_PATH")
        .expect("VMAF_MODEL_PATH names the models' folder; scripts/test sets it")
        .into()
}

fn repository_paths() -> impl Iterator<Item = &'static Path> {
    MANIFEST
        .lines()
        .filter(|line| !line.starts_with('#') && !line.contains("/hdr_"))
        .map(|line| Path::new(line.split_once("  ").unwrap().1))
}

fn original(path: &Path) -> Vec<u8> {
    fs::read(originals().join(path.file_name().unwrap())).unwrap()
}

/// Installs into `vmaf/model` under `data_home`. An error is what was printed.
fn install(from: &Path, data_home: &Path) -> Result<(), String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vmafcompare"));
    let output = command
        .args(["models", "install", "--from"])
        .arg(from)
        .env_clear()
        .env("XDG_DATA_HOME", data_home)
        .output()
        .unwrap();
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8(output.stderr).unwrap())
    }
}

fn assert_complete(data_home: &Path) {
    let folder = data_home.join("vmaf/model");
    assert_eq!(
        fs::read_dir(&folder).unwrap().count(),
        repository_paths().count()
    );
    for path in repository_paths() {
        assert!(
            fs::read(folder.join(path.file_name().unwrap())).unwrap() == original(path),
            "{path:?}"
        );
    }
}

fn repository() -> tempfile::TempDir {
    let repository = tempfile::tempdir().unwrap();
    for path in repository_paths() {
        fs::create_dir_all(repository.path().join(path).parent().unwrap()).unwrap();
        fs::write(repository.path().join(path), original(path)).unwrap();
    }
    repository
}

#[test]
fn the_built_in_files_are_installed_unless_the_variable_names_a_source() {
    let home = tempfile::tempdir().unwrap();
    let install = |source: &str| {
        Command::new(env!("CARGO_BIN_EXE_vmafcompare"))
            .args(["models", "install"])
            .env_clear()
            .env("HOME", home.path())
            .env("VMAFCOMPARE_MODEL_SOURCE", source)
            .output()
            .unwrap()
    };
    let refused = install("/nowhere");
    assert!(!refused.status.success());
    assert!(String::from_utf8_lossy(&refused.stderr).contains("/nowhere has no LICENSE"));
    assert!(install("").status.success());
    assert_complete(&home.path().join(".local/share"));
}

#[test]
fn every_kind_of_folder_installs_the_same_files() {
    let repository = repository();
    for from in [
        repository.path(),
        &repository.path().join("model"),
        &originals(),
    ] {
        let home = tempfile::tempdir().unwrap();
        install(from, home.path()).unwrap();
        assert_complete(home.path());
    }
}

#[test]
fn a_changed_file_is_refused_and_a_damaged_installation_is_mended() {
    let repository = repository();
    let home = tempfile::tempdir().unwrap();
    let installed = home.path().join("vmaf/model/vmaf_v0.6.1.json");
    fs::write(repository.path().join("model/vmaf_v0.6.1.json"), "{}").unwrap();
    let error = install(repository.path(), home.path()).unwrap_err();
    assert!(
        error.contains("vmaf_v0.6.1.json") && error.contains("SHA-256") && !installed.exists(),
        "{error}"
    );
    assert!(
        install(Path::new("/nowhere"), home.path())
            .unwrap_err()
            .contains("/nowhere has no model/")
    );

    fs::write(&installed, "{}").unwrap();
    install(&originals(), home.path()).unwrap();
    assert_complete(home.path());
}

#[test]
fn hdr_models_are_held_to_their_hashes_and_can_be_demanded() {
    let repository = repository();
    let home = tempfile::tempdir().unwrap();
    let mut demand = Command::new(env!("CARGO_BIN_EXE_vmafcompare"));
    demand
        .args(["models", "install", "--hdr", "--from"])
        .arg(repository.path());
    let output = demand.arg("--to").arg(home.path()).output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("has no model/hdr_vmaf_v1.1.8/"));
    fs::write(
        repository.path().join("hdr_vmaf_v1.1.8_1d5h_2160.json"),
        "{}",
    )
    .unwrap();
    assert!(
        install(repository.path(), home.path())
            .unwrap_err()
            .contains("SHA-256")
    );
}

#[test]
fn a_mirror_is_downloaded_from() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let home = tempfile::tempdir().unwrap();
    let url = format!("http://{}/vmaf", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        for (path, connection) in repository_paths().zip(listener.incoming()) {
            let mut connection = connection.unwrap();
            let request: Vec<_> = BufReader::new(&connection)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            assert_eq!(request[0], format!("GET /vmaf/{} HTTP/1.1", path.display()));
            let body = original(path);
            write!(
                connection,
                "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            )
            .unwrap();
            connection.write_all(&body).unwrap();
        }
    });
    install(Path::new(&url), home.path()).unwrap();
    server.join().unwrap();
    assert_complete(home.path());
    let error = install(Path::new(&url), &home.path().join("again")).unwrap_err();
    assert!(
        error.contains("cannot download") && error.contains("--from DIR"),
        "{error}"
    );
}
