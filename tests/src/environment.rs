//! Finding the plugin, the models and the optional clips.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::OnceLock;

use gst::prelude::*;

use crate::process;

const PLUGIN_FILE: &str = "libgstvmafcompare.so";

/// The plugin that was built with this program.
pub fn plugin_path() -> PathBuf {
    let program = std::env::current_exe().unwrap();
    let folder = program.parent().unwrap();
    let candidates = [
        folder.join("deps").join(PLUGIN_FILE),
        folder.join(PLUGIN_FILE),
    ];
    candidates
        .into_iter()
        .find(|path| path.is_file())
        .unwrap_or_else(|| panic!("no {PLUGIN_FILE} beside {program:?}"))
}

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Loads the plugin's shared library.
pub fn init() {
    static LOADED: OnceLock<gst::Plugin> = OnceLock::new();
    LOADED.get_or_init(|| {
        gst::init().unwrap();
        // A wrong library path would quietly test the system's GStreamer twice.
        if let Ok(expected) = std::env::var("VMAFCOMPARE_EXPECT_GSTREAMER") {
            assert_eq!(
                format!("{}.{}", gst::version().0, gst::version().1),
                expected
            );
        }
        gst::Plugin::load_file(plugin_path()).unwrap()
    });
}

/// Keeps the device open, so that its kernels are compiled once and not in every run.
pub fn keep_device_open() {
    static KEEPER: OnceLock<gst::Element> = OnceLock::new();
    init();
    KEEPER.get_or_init(|| {
        let element = gst::ElementFactory::make("vmafcompare")
            .property("model", "none")
            .property("features", "psnr");
        let element = element.build().unwrap();
        element
            .set_state(gst::State::Paused)
            .expect("a device opens");
        element
    });
}

/// One of Netflix's models, by name.
pub fn model_path(name: &str) -> PathBuf {
    let folder = std::env::var_os("VMAF_MODEL_PATH")
        .expect("VMAF_MODEL_PATH names the models' folder; scripts/test sets it");
    Path::new(&folder).join(format!("{name}.json"))
}

/// An interpreter that can use GStreamer, for a test that needs `python`.
pub fn python() -> &'static str {
    // A distribution's PyGObject belongs to its own interpreter, which need not be the first on the path.
    let check = ["-c", "import gi; gi.require_version('Gst', '1.0')"];
    let has_gst = |python: &&str| {
        process::command(python)
            .args(check)
            .output()
            .is_ok_and(|ran| ran.status.success())
    };
    ["/usr/bin/python3", "python3"]
        .into_iter()
        .find(has_gst)
        .expect("Python with PyGObject and GStreamer's typelib is installed")
}

pub fn has_element(name: &str) -> bool {
    init();
    gst::ElementFactory::find(name).is_some()
}

/// Prints past the test runner's capture.
pub fn note(text: &str) {
    std::io::stderr()
        .write_all(format!("\n{text}\n").as_bytes())
        .unwrap();
}

/// Runs `gst-launch-1.0` with our plugin. No argument in `line` may hold a space.
pub fn gst_launch(line: &str, variables: &[(&str, &str)]) -> Output {
    process::output(
        process::command("gst-launch-1.0")
            .args(line.split_whitespace())
            .envs(variables.iter().copied()),
    )
}
