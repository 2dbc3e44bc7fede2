//! The same command line for libvmaf's `vmaf` and for us must give the same log.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use gst_video::VideoFormat;
use needs::needs;
use serde_json::Value;
use vmafcompare_tests::parity::tolerance;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::{clips, content, environment};

use crate::{Desk, Ran, chroma, raw};

const LAYOUTS: [&str; 4] = ["json", "xml", "csv", "sub"];
/// Both sides may round to six decimals.
const PRINTING: f64 = 1.1e-6;
const Y4M: &str = "-r ref.y4m -d dis.y4m";

/// Built from the tools in the oracle's crate, against the library that the crate has built.
static VMAF: LazyLock<PathBuf> = LazyLock::new(|| {
    let builds = Path::new(env!("CARGO_BIN_EXE_vmafcompare")).with_file_name("build");
    let mut outs = fs::read_dir(builds)
        .unwrap()
        .map(|entry| entry.unwrap().path().join("out"));
    let out = outs
        .find(|out| out.join("install/lib/libvmaf.a").exists())
        .expect("vmaf-head-sys has been built");
    let info: Value =
        serde_json::from_slice(&fs::read(out.join("build/meson-info/meson-info.json")).unwrap())
            .unwrap();
    let source = Path::new(info["directories"]["source"].as_str().unwrap());
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("vmaf");
    let mut compiler = Command::new("cc");
    compiler.current_dir(source.join("tools")).args([
        "vmaf.c",
        "cli_parse.c",
        "y4m_input.c",
        "vidinput.c",
        "yuv_input.c",
    ]);
    compiler
        .args(["-DHAVE_STRSEP", "-DHAVE_GETOPT_H", "-I../include", "-I"])
        .arg(out.join("build/src"));
    compiler
        .arg(out.join("install/lib/libvmaf.a"))
        .args(["-lstdc++", "-lm", "-lpthread", "-o"])
        .arg(&program);
    Ran::from(compiler.output().unwrap()).ok();
    program
});

fn is_close(key: &str, ours: f64, theirs: f64) -> bool {
    // docs/accuracy.md holds SSIM in decibels to its limit before the logarithm.
    let plain = |value: f64| {
        if key.ends_with("ssim") && value > 1.0 {
            1.0 - 10f64.powf(-value / 10.0)
        } else {
            value
        }
    };
    ours == theirs
        || ours.is_nan() && theirs.is_nan()
        || (plain(ours) - plain(theirs)).abs() <= tolerance(key) + PRINTING
}

/// Ours may say more, beside what libvmaf says; the keys of scores must be the same.
fn compare_json(ours: &Value, theirs: &Value, place: &[&str]) {
    match (theirs, place) {
        (Value::Object(members), _) => {
            let is_open = matches!(place, [] | ["frames"]);
            assert!(
                is_open || ours.as_object().unwrap().keys().eq(members.keys()),
                "{place:?}: {ours} {theirs}"
            );
            members.iter().for_each(|(key, value)| {
                compare_json(&ours[key], value, &[place, &[key]].concat())
            });
        }
        (Value::Array(items), _) => {
            assert_eq!(ours.as_array().unwrap().len(), items.len());
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| compare_json(&ours[index], item, place));
        }
        (_, ["fps"]) => assert!(ours.as_f64().unwrap() > 0.0),
        (_, ["version"]) => assert!(ours.is_string()),
        (Value::Null, _) => assert!(ours.is_null(), "{place:?}"),
        (_, ["pooled_metrics", key, _] | [.., key]) => {
            assert!(
                is_close(key, ours.as_f64().unwrap(), theirs.as_f64().unwrap()),
                "{place:?}: {ours}, not {theirs}"
            );
        }
        (_, []) => panic!("the log is {theirs}"),
    }
}

/// Line by line and in order: the same punctuation and words, and close numbers.
fn compare_text(ours: &str, theirs: &str) {
    let pieces = |line: &str| {
        Vec::from_iter(
            line.trim_end()
                .split_inclusive([' ', ',', '"', '|', '=', ':'])
                .map(str::to_owned),
        )
    };
    let header = theirs
        .lines()
        .next()
        .filter(|line| line.starts_with("Frame,"))
        .map(pieces);
    assert_eq!(ours.lines().count(), theirs.lines().count());
    for (our_line, their_line) in ours.lines().zip(theirs.lines()) {
        let ours = pieces(our_line);
        let theirs = pieces(their_line);
        let mut key = String::new();
        assert_eq!(ours.len(), theirs.len(), "\n{our_line}\n{their_line}");
        let word = |piece: &str| {
            piece
                .trim_end_matches([' ', ',', '"', '|', '=', ':'])
                .to_owned()
        };
        for (column, (ours, theirs)) in ours.iter().zip(&theirs).enumerate() {
            let name = header
                .as_ref()
                .map_or(key.clone(), |header| word(&header[column]));
            match (word(ours).parse(), word(theirs).parse()) {
                _ if name == "version" || name == "fps" => {}
                (Ok(ours), Ok(theirs)) => assert!(
                    is_close(&name, ours, theirs),
                    "{name}: {ours}, not {theirs}"
                ),
                _ => assert_eq!(ours, theirs, "\n{our_line}\n{their_line}"),
            }
            let is_statistic =
                ["", "min", "max", "mean", "harmonic_mean"].contains(&&*word(theirs));
            if !is_statistic && word(theirs).parse::<f64>().is_err() {
                key = word(theirs);
            }
        }
    }
}

fn assert_same_logs(desk: &Desk, flags: &str, layouts: &[&str]) {
    for layout in layouts {
        // The mask turns libvmaf's SIMD code off. XML is the default.
        let choice = if *layout == "xml" {
            String::new()
        } else {
            format!("--{layout}")
        };
        let line = |log| format!("{flags} --cpumask 0xffff {choice} -o {log}");
        println!("vmaf {}", line("log"));
        Ran::from(
            desk.program(&*VMAF)
                .args(line("theirs").split_whitespace())
                .output()
                .unwrap(),
        )
        .ok();
        desk.run(&line("ours")).ok();
        match *layout {
            "json" => compare_json(&desk.json("ours"), &desk.json("theirs"), &[]),
            _ => compare_text(&desk.text("ours"), &desk.text("theirs")),
        }
    }
}

#[test]
fn four_layouts_on_generated_frames() {
    assert_same_logs(
        &Desk::small(6),
        &format!("{Y4M} --feature psnr=enable_apsnr=true"),
        &LAYOUTS,
    );
}

#[test]
fn aom_ctc_on_generated_frames() {
    let desk = Desk::with(&content::moving(
        Geometry::new(224, 176, VideoFormat::I42010le),
        2,
        2,
    ));
    assert_same_logs(&desk, &format!("{Y4M} --aom_ctc v6.0"), &LAYOUTS);
    for preset in ["--aom_ctc v1.0", "--aom_ctc v7.0", "--nflx_ctc v1.0"] {
        assert_same_logs(&desk, &format!("{Y4M} {preset}"), &["csv"]);
    }
}

#[needs("clips")]
#[test]
fn netflixs_clips() {
    let cases = [
        (
            "src01_{}_160x90_420p8.yuv",
            "-w 160 -h 90 -p 420 -b 8",
            &LAYOUTS[..],
        ),
        (
            "src01_{}_576x324_420p10.yuv",
            "-w 576 -h 324 -p 420 -b 10 --aom_ctc v6.0",
            &LAYOUTS[..2],
        ),
        (
            "sparks_{}_480x270_420p10.yuv",
            "-w 480 -h 270 -p 420 -b 10 --aom_ctc v6.0",
            &LAYOUTS[2..],
        ),
    ];
    for (name, flags, layouts) in cases {
        let pattern = clips::path(name);
        let [reference, distorted] =
            ["ref", "dis"].map(|side| pattern.to_str().unwrap().replace("{}", side));
        assert_same_logs(
            &Desk::new(),
            &format!("-r {reference} -d {distorted} {flags}"),
            layouts,
        );
    }
}

#[test]
fn flags_that_choose_frames() {
    let desk = Desk::small(12);
    for flags in [
        "--frame_cnt 5",
        "--frame_skip_ref 2 --frame_skip_dist 3 --frame_cnt=6",
        "--frame_skip_ref 1 --frame_cnt 0 --subsample 0",
        "--subsample 3 --frame_cnt 11 --threads 2 --gpumask -1 -q",
        "--subsample 5",
    ] {
        // Motion tells the reference's frames apart, and PSNR the pairs. A model would only add compile time.
        assert_same_logs(
            &desk,
            &format!("{Y4M} {flags} -n --feature motion --feature psnr=enable_apsnr=true"),
            &["json"],
        );
    }
    assert_same_logs(
        &desk,
        &format!("{Y4M} --frame_skip_ref 1 --frame_cnt 8 --subsample 3"),
        &["json"],
    );
}

#[test]
fn flags_that_choose_scores() {
    let desk = Desk::small(4);
    let neg = environment::model_path("vmaf_v0.6.1neg");
    for flags in [
        format!(
            "-m version=vmaf_v0.6.1:enable_transform:name=phone --model path={}:name=neg",
            neg.display()
        ),
        "-m version=vmaf_v0.6.1:vif.vif_enhn_gain_limit=1.0:disable_clip".into(),
        "-n --feature psnr --feature motion".into(),
        "--no_prediction -m version=vmaf_v0.6.1".into(),
    ] {
        assert_same_logs(
            &desk,
            &format!("--reference ref.y4m --dist dis.y4m {flags}"),
            &["json", "csv"],
        );
    }
}

#[test]
fn every_raw_and_y4m_format() {
    use VideoFormat::*;
    for format in [Y42b, Y444, I42010le, I42212le, Y44410le, P016Le, Y44416le] {
        let geometry = Geometry::new(66, 38, format);
        let clip = content::moving(geometry, 2, 3);
        let desk = Desk::with(&clip);
        desk.write("ref.yuv", raw(&clip.reference));
        desk.write("dis.bin", raw(&clip.distorted));
        let described = format!(
            "-r ref.yuv -d dis.bin -w 66 -h 38 -p {} -b {}",
            chroma(geometry),
            geometry.depth()
        );
        assert_same_logs(&desk, &format!("{described} {}", crate::PSNR), &["json"]);
        let from_y4m = desk.log(&format!("{Y4M} {}", crate::PSNR));
        assert_eq!(
            crate::metrics(&from_y4m),
            crate::metrics(&desk.json("ours")),
            "{format}"
        );
    }
}

#[test]
fn with_r_and_d_a_log_is_xml_whatever_its_name() {
    let desk = Desk::small(1);
    let ran = desk
        .run(&format!("{Y4M} {} -q -o scores.json", crate::PSNR))
        .fails(0, &["the log is XML", "--json"]);
    assert!(desk.text("scores.json").starts_with("<VMAF ") && ran.stdout.is_empty());
    assert!(
        desk.run("-v")
            .ok()
            .stdout
            .contains(env!("CARGO_PKG_VERSION"))
    );
}
