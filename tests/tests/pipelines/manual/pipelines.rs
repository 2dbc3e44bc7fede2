//! The manual's `gst-launch-1.0` lines.

use serde_json::Value;
use vmafcompare_tests::process::{Running, free_udp_ports, printed};

use super::desk::Desk;
use super::{Recipe, pages, with};

pub const RECIPES: &[Recipe] = &[
    Recipe {
        page: "README.md",
        marks: &["videotestsrc"],
        check: first_pipeline,
    },
    Recipe {
        page: "docs/zero-copy.md",
        marks: &["vah264dec"],
        check: |lines| needs_hardware(&lines[0], "vah264dec"),
    },
    Recipe {
        page: "docs/zero-copy.md",
        marks: &["cudaupload"],
        check: |lines| textures(&lines[0]),
    },
    Recipe {
        page: "docs/element.md",
        marks: &["x264enc"],
        check: transcoder,
    },
    Recipe {
        page: "docs/element.md",
        marks: &["vmafanalyze"],
        check: |lines| _ = Desk::empty().run(&lines[0], 0, &["frames=(guint64)60", " blur-min="]),
    },
    Recipe {
        page: "docs/matching.md",
        marks: &["videobox"],
        check: |lines| {
            let expected = ["cropped", "converted", "frames=(guint64)10"];
            Desk::empty().run(&lines[0], 0, &expected);
        },
    },
    Recipe {
        page: "docs/alignment.md",
        marks: &["pairing=index"],
        check: shifted,
    },
    Recipe {
        page: "docs/alignment.md",
        marks: &["pairing=content"],
        check: by_content,
    },
    Recipe {
        page: "docs/live.md",
        marks: &["freeze|black"],
        check: watched_encoder,
    },
    Recipe {
        page: "docs/live.md",
        marks: &["port=5000", "uridecodebin"],
        check: network,
    },
    Recipe {
        page: "docs/live.md",
        marks: &["attach-meta"],
        check: attached_meta,
    },
];

pub const WITH_VULKAN_IMAGES: Recipe = Recipe {
    page: "docs/zero-copy.md",
    marks: &["vulkanupload"],
    check: |lines| {
        _ = Desk::empty().run(
            &lines[0],
            0,
            &["frames=(guint64)30,", "psnr_y-min=(double)60,"],
        )
    },
};

#[needs::needs("vulkan-images")]
#[test]
fn vulkan_images_are_scored() {
    WITH_VULKAN_IMAGES.follow();
}

#[test]
fn they_do_what_the_pages_say() {
    // They mostly wait, so they run side by side.
    std::thread::scope(|scope| {
        RECIPES
            .iter()
            .for_each(|recipe| _ = scope.spawn(|| recipe.follow()))
    });
}

/// The README shows the line that `scripts/run` runs, and the start of the message that it prints.
fn first_pipeline(lines: &[String]) {
    let script = pages::read("scripts/run").replace("\\\n", "");
    assert!(script.contains(&lines[0]), "{}", lines[0]);

    // The scores are left out, because they depend on GStreamer's scaler. So is the
    // number of host copies: it depends on the back end.
    let readme = pages::read("README.md");
    let (_, shown) = readme.split_once("\nvmafcompare-summary,").unwrap();
    let (shown, _) = shown.split_once(", ...").unwrap();
    let fields: Vec<_> = shown
        .split(',')
        .map(|field| field.split("(double)").next().unwrap().trim())
        .filter(|field| !field.starts_with("host-copies="))
        .collect();
    assert!(fields.contains(&"vmaf="), "{fields:?}");
    Desk::empty().run(&lines[0], 0, &fields);
}

/// With a software decoder in its place, all goes well until the element meets system memory.
fn needs_hardware(line: &str, decoder: &str) {
    let desk = Desk::with("ref.mp4", "dis.mp4", 2);
    desk.run(
        &with(line, decoder, "avdec_h264"),
        1,
        &["import=zero-copy", "system memory"],
    );
}

/// The GPU's tests have the real elements.
fn textures(line: &str) {
    let stand_ins = [
        ("gltestsrc", "videotestsrc"),
        ("gleffects effect=blur", "identity"),
        ("cudaupload", "identity"),
    ];
    let line = stand_ins
        .iter()
        .fold(line.to_owned(), |line, (part, stand_in)| {
            with(&line, part, stand_in)
        });
    Desk::empty().run(&line, 1, &["import=zero-copy", "system memory"]);
}

fn transcoder(lines: &[String]) {
    let summary = "reason=(string)eos, frames=(guint64)100, ref-unmatched=(guint64)0, dist-unmatched=(guint64)0,";
    Desk::empty().run(&lines[0], 0, &[summary, " vmaf-min=", " psnr_y-min="]);
}

fn shifted(lines: &[String]) {
    Desk::empty().run(&lines[0], 0, &["set ref-skip=5"]);
}

fn by_content(lines: &[String]) {
    let printed = Desk::empty().run(&lines[0], 0, &["state=(string)locked, delay=(gint64)0,"]);
    assert!(!printed.contains("(string)lost"), "{printed}");
}

pub fn stop(launch: Running) {
    launch.interrupt();
    let output = launch.finish();
    assert!(output.status.success(), "{}", printed(&output));
}

fn watched_encoder(lines: &[String]) {
    let desk = Desk::empty();
    let mut launch = desk.start(&lines[0]);
    assert!(launch.wait_for(" vmaf-min=").contains("vmafcompare-window"));
    stop(launch);
}

/// On free ports in place of the page's.
fn network(lines: &[String]) {
    let ports = free_udp_ports::<2>();
    let on_free_ports = |line: &str, prefix: &str| {
        ["5000", "5002"]
            .iter()
            .zip(ports)
            .fold(format!("{line} "), |line, (port, free)| {
                with(
                    &line,
                    &format!("{prefix}{port} "),
                    &format!("{prefix}{free} "),
                )
            })
    };
    let desk = Desk::empty();
    let mut receiver = desk.start(&on_free_ports(&lines[1], "udp://127.0.0.1:"));
    receiver.wait_for("Setting pipeline to PLAYING");
    let sender = desk.start(&on_free_ports(&lines[0], "host=127.0.0.1 port="));
    receiver.wait_for("state=(string)locked");
    receiver.wait_for(" vmaf-min=");
    stop(sender);
    stop(receiver);

    let log = std::fs::read_to_string(desk.path("live.jsonl")).unwrap();
    let summary: Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    assert!(
        summary["fields"]["reason"] == "stop" && summary["fields"]["vmaf"].is_f64(),
        "{summary}"
    );
}

fn attached_meta(lines: &[String]) {
    let desk = Desk::empty();
    let mut launch = desk.start(&lines[0]);
    launch.wait_for("VmafCompareMeta");
    stop(launch);
}
