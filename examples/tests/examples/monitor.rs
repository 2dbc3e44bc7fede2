//! `live-monitor` is `vmafcompare monitor`, which has tests of its own.

use vmafcompare_tests::process::{Running, command, run};

const PROGRAM: &str = env!("CARGO_BIN_EXE_live-monitor");

#[test]
fn it_takes_its_file_and_its_flags() {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/channels.toml");
    let channels = run(command(PROGRAM).args(["--check", sample])).unwrap();
    assert!(channels.starts_with("\"News HD\"\n"), "{channels}");

    let mut demo = Running::start(command(PROGRAM).args(["--demo", "--listen", "127.0.0.1:0"]));
    demo.wait_for("Serving http://127.0.0.1:");
    demo.wait_for("\"Demo\": scoring on");
}
