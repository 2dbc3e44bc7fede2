//! The element from `gst-launch-1.0`, in a process of its own.

use vmafcompare_tests::environment::gst_launch;
use vmafcompare_tests::parity::{DEFAULT_MODEL, assert_matches};
use vmafcompare_tests::picture::Clip;
use vmafcompare_tests::process::printed;
use vmafcompare_tests::{clips, oracle};

use crate::{SMALL, clip, feeds, read_log};

#[test]
fn two_files_are_decoded_and_scored() {
    let folder = tempfile::tempdir().unwrap();
    let [reference, distorted, log] =
        ["ref.mp4", "dis.mp4", "log.json"].map(|name| folder.path().join(name));
    let [originals, _] = feeds(&clip(12));
    clips::write_mp4(&originals, 14, &reference);
    clips::write_mp4(&originals, 38, &distorted);
    let decode =
        |path: &std::path::Path| format!("filesrc location={} ! decodebin", path.display());
    let element = format!(
        "vmafcompare name=c features=psnr log-location={}",
        log.display()
    );
    let output = gst_launch(
        &format!(
            "-m {} ! c.ref_sink {} ! c.dist_sink {element} ! fakesink",
            decode(&reference),
            decode(&distorted)
        ),
        &[],
    );

    let text = printed(&output);
    assert!(
        output.status.success()
            && !text.contains("Vulkan validation")
            && !text.contains("CRITICAL"),
        "{text}"
    );
    let position = |name| {
        text.find(name)
            .unwrap_or_else(|| panic!("no {name} in {text}"))
    };
    assert!(
        [
            position("vmafcompare-setup"),
            position("vmafcompare-frame"),
            position("vmafcompare-summary"),
            position("Got EOS")
        ]
        .is_sorted()
    );
    let [reference, distorted] =
        [reference, distorted].map(|path| clips::decode(&path, SMALL.format));
    let expected = oracle::score(
        &Clip {
            reference,
            distorted,
        },
        DEFAULT_MODEL,
        "psnr",
    )
    .frames;
    assert_matches(
        &oracle::logged_scores(&read_log(&log)),
        &expected,
        "two files",
    );
}

#[test]
fn the_default_model_needs_no_file() {
    let home = tempfile::tempdir().unwrap();
    // Vulkan looks for its drivers and layers in the data folders too.
    let data = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("/usr/share/vulkan", data.path().join("vulkan")).unwrap();
    let variables = [
        ("HOME", home.path().to_str().unwrap()),
        ("VMAF_MODEL_PATH", ""),
        ("VMAFCOMPARE_MODEL_SOURCE", ""),
        ("XDG_DATA_HOME", ""),
        ("XDG_DATA_DIRS", data.path().to_str().unwrap()),
    ];
    let source = "videotestsrc num-buffers=3 ! video/x-raw,format=I420,width=64,height=48";
    let line =
        format!("-m {source} ! c.ref_sink {source} ! c.dist_sink vmafcompare name=c ! fakesink");
    let output = gst_launch(&line, &variables);
    let text = printed(&output);
    let summary = text
        .lines()
        .find(|line| line.contains("vmafcompare-summary"));
    assert!(
        output.status.success()
            && summary
                .is_some_and(|line| line.contains("frames=(guint64)3") && line.contains(" vmaf=")),
        "{text}"
    );
}

#[test]
fn every_failure_exits_non_zero_and_says_why() {
    let no_driver = [
        ("VK_DRIVER_FILES", "/nowhere.json"),
        ("VK_ICD_FILENAMES", "/nowhere.json"),
        ("VMAFCOMPARE_VALIDATE", "0"),
    ];
    // The distorted source's properties, the pictures' height, ours, the environment, and the cause.
    type Case<'a> = (&'a str, u32, &'a str, &'a [(&'a str, &'a str)], &'a str);
    let cases: [Case; 6] = [
        ("", 48, "backend=vulkan", &no_driver, "no Vulkan device"),
        ("", 48, "model=vmaf_v9", &[], "`vmafcompare models install`"),
        ("", 48, "features=psnr=x=1", &[], "no option \"x\""),
        ("", 16, "", &[], "too small for adm"),
        ("", 20000, "", &[], "too large"),
        (
            "timestamp-offset=5000000000",
            48,
            "model=none features=psnr",
            &[],
            "no frames were paired",
        ),
    ];
    for (distorted, height, properties, variables, cause) in cases {
        let source = |extra| {
            format!(
                "videotestsrc num-buffers=3 {extra} ! video/x-raw,format=I420,width=64,height={height}"
            )
        };
        let line = format!(
            "{} ! c.ref_sink {} ! c.dist_sink vmafcompare name=c {properties} ! fakesink",
            source(""),
            source(distorted)
        );
        let output = gst_launch(&line, variables);
        assert!(
            output.status.code().is_some_and(|code| code != 0) && printed(&output).contains(cause),
            "{cause}: {}",
            printed(&output)
        );
    }
}
