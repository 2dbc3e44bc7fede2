//! The manual's lines for the command and the examples.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use gst_video::VideoFormat::{I420, I42010le};
use needs::needs;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::process::{TIMEOUT, free_udp_ports};
use vmafcompare_tests::{clips, content, environment};

use super::desk::Desk;
use super::pipelines::stop;
use super::tables::own_properties;
use super::{Recipe, pages, with};
use crate::read_log;

const CLI: &str = "docs/cli.md";

pub const RECIPES: &[Recipe] = &[
    Recipe {
        page: "README.md",
        marks: &["--report"],
        check: |lines| report(&lines[0], "reference.mkv", "distorted.mkv"),
    },
    Recipe {
        page: CLI,
        marks: &["--report"],
        check: |lines| report(&lines[0], "master.y4m", "encode-420k.mp4"),
    },
    Recipe {
        page: CLI,
        marks: &["--offset"],
        check: offset,
    },
    Recipe {
        page: CLI,
        marks: &["--pairing content"],
        check: by_content,
    },
    Recipe {
        page: CLI,
        marks: &["--scaler"],
        check: scaled,
    },
    Recipe {
        page: CLI,
        marks: &["vmaf-p1=80"],
        check: thresholds,
    },
    Recipe {
        page: CLI,
        marks: &["0.json", "1.json", "2.json", "merge"],
        check: chunks,
    },
    Recipe {
        page: "docs/matching.md",
        marks: &["phone.mov"],
        check: |lines| {
            _ = Desk::with("phone.mov", "encode.mp4", 2).run(&lines[0], 0, &["2 frames at"])
        },
    },
    Recipe {
        page: "docs/matching.md",
        marks: &["--ignore"],
        check: |lines| {
            _ = Desk::with("studio.mp4", "off-air.ts", 2).run(
                &lines[0],
                0,
                &["2 frames at", "224x7+0+57"],
            )
        },
    },
    Recipe {
        page: CLI,
        marks: &["analyze"],
        check: |lines| {
            _ = Desk::with("other.mp4", "capture.ts", 2).run(
                &lines[0],
                0,
                &["2 frames at", "\nblur "],
            )
        },
    },
    Recipe {
        page: "docs/live.md",
        marks: &["srtsink", "--name"],
        check: off_air,
    },
    Recipe {
        page: "docs/monitor.md",
        marks: &["--demo"],
        check: |lines| demo(&lines[0]),
    },
    Recipe {
        page: "docs/logs.md",
        marks: &["scores.json"],
        check: logged,
    },
    Recipe {
        page: "docs/metrics.md",
        marks: &["--feature"],
        check: with_metrics,
    },
    Recipe {
        page: "docs/hdr.md",
        marks: &["--feature"],
        check: |lines| {
            _ = Desk::with("master.mkv", "encode.mkv", 2).run(
                &lines[0],
                0,
                &["\ncvvdp ", "\ndelta_e_itp "],
            )
        },
    },
    Recipe {
        page: "docs/migrating.md",
        marks: &["vmafcompare -r"],
        check: like_libvmaf,
    },
    Recipe {
        page: "docs/migrating.md",
        marks: &["--feature psnr"],
        check: like_ffmpeg,
    },
    Recipe {
        page: "docs/live.md",
        marks: &["--bin live-monitor"],
        check: |lines| demo(&without_cargo(&lines[0])),
    },
    Recipe {
        page: "docs/live.md",
        marks: &["--bin transcode-with-score"],
        check: transcode,
    },
];
pub const WITH_FFMPEG: Recipe = Recipe {
    page: CLI,
    marks: &["ffmpeg"],
    check: pipe,
};
pub const WITH_SOFTWARE_DEVICE: Recipe = Recipe {
    page: "docs/reliability.md",
    marks: &["devices", "--backend cpu"],
    check: devices_and_the_cpu,
};
pub const CHECK: Recipe = Recipe {
    page: "docs/zero-copy.md",
    marks: &["devices --check"],
    check: |lines| _ = Desk::empty().run(&lines[0], 0, &["| Against the CPU |", "| same "]),
};
pub const WITH_PYTHON: Recipe = Recipe {
    page: "docs/live.md",
    marks: &["watch.py"],
    check: watch,
};

#[test]
fn they_do_what_the_pages_say() {
    RECIPES.iter().for_each(Recipe::follow);
}

#[needs("ffmpeg")]
#[test]
fn ffmpeg_pipes_frames_in_as_the_page_says() {
    WITH_FFMPEG.follow();
}

#[needs("software-vulkan")]
#[test]
fn the_devices_are_listed_as_the_page_says() {
    WITH_SOFTWARE_DEVICE.follow();
    CHECK.follow();
}

#[needs("python")]
#[test]
fn the_python_example_does_what_the_page_says() {
    WITH_PYTHON.follow();
}

fn report(line: &str, reference: &str, distorted: &str) {
    let desk = Desk::with(reference, distorted, 2);
    desk.run(
        line,
        0,
        &["2 frames at 224x64, 8-bit", "5% low", "Worst vmaf: "],
    );
    assert!(
        std::fs::read_to_string(desk.path("report.html"))
            .unwrap()
            .contains("data:image/jpeg")
    );
}

fn pipe(lines: &[String]) {
    Desk::with("master.y4m", "encode.mxf", 2).run(&lines[0], 0, &["2 frames at"]);
}

/// 200 ms are five frames.
fn offset(lines: &[String]) {
    Desk::with("ref.mp4", "late.mp4", 7).run(&lines[0], 0, &["2 frames at"]);
}

fn by_content(lines: &[String]) {
    Desk::with("ref.mp4", "capture.ts", 12).run(&lines[0], 0, &["12 frames at"]);
}

fn scaled(lines: &[String]) {
    let expected = [
        "2 frames at 1920x1080",
        "\nvmaf ",
        "\nvmaf_v0.6.1neg ",
        "\ncambi ",
    ];
    Desk::with("ref.mp4", "encode.mp4", 2).run(&lines[0], 0, &expected);
}

fn thresholds(lines: &[String]) {
    let printed =
        Desk::with("ref.mp4", "encode.mp4", 2).run(&lines[0], 3, &["vmaf is", "vmaf-p1 is"]);
    assert!(!printed.contains("dist-unmatched"), "{printed}");
}

/// Of 2 frames in place of 50,000.
fn chunks(lines: &[String]) {
    let desk = Desk::with("ref.y4m", "encode.mp4", 6);
    let (merge, runs) = lines.split_last().unwrap();
    for line in runs {
        desk.run(
            &line.replace("100000", "4").replace("50000", "2"),
            0,
            &["2 frames at"],
        );
    }
    desk.run(merge, 3, &["6 frames at", "vmaf is"]);
    assert_eq!(
        read_log(&desk.path("title.json"))["frames"][5]["frameNum"],
        5
    );
}

fn logged(lines: &[String]) {
    let desk = Desk::with("ref.mp4", "encode.mp4", 2);
    desk.run(&lines[0], 0, &["2 frames at"]);
    assert_logged(&desk, &["vmaf"]);
    assert!(read_log(&desk.path("scores.json"))["pooled_metrics"]["vmaf"]["mean"].is_f64());
}

fn with_metrics(lines: &[String]) {
    let expected = ["\nvmaf ", "\npsnr_y ", "\nmse_y ", "\ncambi "];
    Desk::with("ref.mp4", "encode.mp4", 2).run(&lines[0], 0, &expected);
}

fn devices_and_the_cpu(lines: &[String]) {
    let desk = Desk::with("ref.mp4", "encode.mp4", 2);
    desk.run(&lines[0], 0, &["llvmpipe"]);
    desk.run(&lines[1], 0, &["2 frames at", " on CPU ("]);
}

/// At the smallest size that the set's metrics take.
fn like_libvmaf(lines: &[String]) {
    let desk = Desk::empty();
    let clip = content::moving(Geometry::new(216, 176, I42010le), 1, 1);
    for (name, pictures) in ["ref.yuv", "dis.yuv"].into_iter().zip(clip.sides()) {
        std::fs::write(desk.path(name), clips::raw(pictures)).unwrap();
    }
    desk.run(
        &with(&lines[0], "-w 1920 -h 1080", "-w 216 -h 176"),
        0,
        &["216x176, 10-bit"],
    );
    assert_logged(
        &desk,
        &[
            "vmaf",
            "vmaf_neg",
            "psnr_hvs",
            "ciede2000",
            "float_ms_ssim",
            "cambi",
        ],
    );
}

fn like_ffmpeg(lines: &[String]) {
    let desk = Desk::with("ref.mp4", "encode.mp4", 2);
    desk.run(&lines[0], 0, &["2 frames at"]);
    assert_logged(&desk, &["vmaf", "psnr_y"]);
}

fn assert_logged(desk: &Desk, keys: &[&str]) {
    let metrics = &read_log(&desk.path("scores.json"))["frames"][0]["metrics"];
    assert!(keys.iter().all(|key| metrics[key].is_f64()), "{metrics}");
}

/// What `cargo run` would start. It would build the dependencies again for that one package.
pub fn without_cargo(line: &str) -> String {
    let manifest = pages::read("examples/Cargo.toml");
    let (package, rest) = line
        .strip_prefix("cargo run --release -p ")
        .unwrap()
        .split_once(" --bin ")
        .unwrap();
    let program = with(rest, " -- ", " ");
    assert!(
        manifest.contains(&format!("[package]\nname = {package:?}")),
        "{line}"
    );
    assert!(
        manifest.contains(&format!(
            "[[bin]]\nname = {:?}",
            program.split(' ').next().unwrap()
        )),
        "{line}"
    );
    program
}

/// The monitor's own tests watch the demo, on a free port.
fn demo(line: &str) {
    Desk::empty().run(&format!("{line} --check"), 0, &["\"Demo\""]);
}

/// On free ports in place of the page's.
fn off_air(lines: &[String]) {
    let [srt, udp] = free_udp_ports().map(|port| port.to_string());
    let on_free_ports = |line: &str| with(&with(line, "7002", &udp), ":7001?", &format!(":{srt}?"));
    let desk = Desk::empty();
    let sender = desk.start(&on_free_ports(&lines[0]));
    let mut monitor = desk.start(&format!(
        "{} --listen 127.0.0.1:0",
        on_free_ports(&lines[1])
    ));
    monitor.wait_for("\"News\": scoring on");
    let start = Instant::now();
    while !std::fs::read_to_string(desk.path("logs/News.jsonl"))
        .unwrap()
        .contains("\"vmaf-min\"")
    {
        assert!(start.elapsed() < TIMEOUT, "nothing was scored");
        std::thread::sleep(Duration::from_millis(50));
    }
    stop(monitor);
    stop(sender);
}

fn transcode(lines: &[String]) {
    let desk = Desk::with("in.mp4", "other.mp4", 2);
    desk.run(&without_cargo(&lines[0]), 0, &["\n0.00-0.08 ", "\nall "]);
    assert_eq!(clips::decode(&desk.path("out.mp4"), I420).len(), 2);
}

fn watch(lines: &[String]) {
    let python = environment::python();
    let expected = ["raised vmaf<80", "eos: 2 frames, vmaf "];
    Desk::with("in.mp4", "out.mp4", 2).run(&with(&lines[0], "python3", python), 0, &expected);
}

#[test]
fn every_flag_exists() {
    let desk = Desk::empty();
    let mut flags = BTreeSet::new();
    for page in [
        CLI,
        "docs/migrating.md",
        "docs/logs.md",
        "docs/matching.md",
        "docs/maps.md",
        "docs/hdr.md",
    ]
    .map(|name| pages::prose(&pages::read(name)))
    {
        let spans = pages::quoted(&page)
            .into_iter()
            .filter(|span| span.starts_with('-'));
        flags.extend(
            spans
                .flat_map(str::split_whitespace)
                .filter(|word| word.starts_with("--"))
                .map(String::from),
        );
    }
    let properties = own_properties()
        .into_iter()
        .filter(|spec| spec.flags().contains(gst::glib::ParamFlags::WRITABLE));
    flags.extend(properties.map(|spec| format!("--{}", spec.name())));
    for flag in flags {
        let printed = desk.run(&format!("vmafcompare {flag}"), 2, &[]);
        assert!(!printed.contains("unexpected argument"), "{printed}");
    }
    desk.run("vmafcompare --no-such-flag", 2, &["unexpected argument"]);
}
