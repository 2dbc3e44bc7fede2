//! Bad input gets one line that names the file, and loses nothing that was scored.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use vmafcompare_tests::content;
use vmafcompare_tests::process::TIMEOUT;

use crate::{Desk, LOSSLESS, PSNR, Ran, SMALL, frames, metrics, raw};

#[test]
fn a_file_without_video_is_named() {
    let desk = Desk::small(4);
    desk.write("empty.mp4", "");
    desk.write("notes.mp4", "Not a video at all.\n".repeat(99));
    desk.write(
        "noise.mkv",
        raw(&content::everything(SMALL, 1).reference[3..4]),
    );
    desk.write("header.y4m", "YUV4MPEG2 W64 H48 F25:1\n");
    desk.write("huge.y4m", "YUV4MPEG2 W99999 H48\nFRAME\n");
    desk.write("bare.yuv", [16; 4608]);
    desk.launch("audiotestsrc num-buffers=9 ! wavenc ! filesink location=audio.wav");
    desk.launch(
        "audiotestsrc num-buffers=9 ! vorbisenc ! matroskamux ! filesink location=audio.mkv",
    );
    desk.encode("dis.y4m", &format!("{LOSSLESS} ! mp4mux"), "whole.mp4");
    let whole = desk.bytes("whole.mp4");
    // Its index is at its end.
    desk.write("cut.mp4", &whole[..whole.len() / 2]);
    let find = |name: &[u8]| whole.windows(4).rposition(|bytes| bytes == name).unwrap();
    let mut wiped = whole.clone();
    let mut alien = whole.clone();
    wiped[find(b"mdat") + 4..find(b"moov") - 4].fill(0xff);
    alien[find(b"avc1")..][..4].copy_from_slice(b"zzzz");
    desk.write("wiped.mp4", wiped);
    desk.write("alien.mp4", alien);
    for (name, cause) in [
        ("missing.mp4", "No such file"),
        ("/tmp", "folder"),
        ("empty.mp4", "empty"),
        ("notes.mp4", "no video"),
        ("noise.mkv", "no video format"),
        ("header.y4m", "no frames"),
        ("huge.y4m", "99999x48"),
        ("bare.yuv", "-w WIDTH"),
        ("audio.wav", "no video track"),
        ("audio.mkv", "no video track"),
        ("cut.mp4", "truncated"),
        ("wiped.mp4", "cannot be decoded"),
        ("alien.mp4", "does not know its codec"),
    ] {
        for pair in [format!("ref.y4m {name}"), format!("{name} whole.mp4")] {
            assert!(
                desk.run(&format!("{pair} {PSNR}"))
                    .fails(1, &[name, cause])
                    .stdout
                    .is_empty()
            );
        }
    }
}

#[test]
fn what_comes_before_a_cut_is_scored_and_marked_incomplete() {
    let clip = content::moving(SMALL, 20, 1);
    let desk = Desk::with(&clip);
    let whole = desk.log(&format!("ref.y4m dis.y4m {PSNR}"));
    desk.write("dis.yuv", raw(&clip.distorted));
    for (muxer, name) in [
        ("mp4mux faststart=true", "dis.mp4"),
        ("matroskamux", "dis.mkv"),
        ("matroskamux streamable=true", "dis.open.mkv"),
    ] {
        desk.encode("dis.y4m", &format!("{LOSSLESS} ! {muxer}"), name);
    }
    desk.encode("dis.y4m", "avimux", "dis.avi");
    let cases = ["y4m", "yuv", "mp4", "mkv", "open.mkv", "avi"].map(|extension| (extension, false));
    for (extension, is_piped) in cases.into_iter().chain([("y4m", true), ("yuv", true)]) {
        let bytes = desk.bytes(&format!("dis.{extension}"));
        let name = format!("cut.{extension}");
        desk.write(&name, &bytes[..bytes.len() * 2 / 3]);
        let flags = format!("{PSNR} -w 64 -h 48 -p 420 -b 8 -o log.json");
        let ran = if is_piped {
            desk.shell(&format!("cat {name} | $VMAFCOMPARE ref.y4m - {flags}"))
                .fails(1, &["standard input", "truncated"])
        } else {
            desk.run(&format!("ref.y4m {name} {flags}"))
                .fails(1, &[&name, "truncated"])
        };
        let log = desk.json("log.json");
        let count = frames(&log).len();
        assert!(
            if extension.starts_with('y') {
                count == 13
            } else {
                (8..16).contains(&count)
            },
            "{name}: {count}"
        );
        // A demuxer may hand on the part of a frame that it has.
        assert_eq!(
            metrics(&log)[..count - 1],
            metrics(&whole)[..count - 1],
            "{name}"
        );
        assert!(
            log["vmafcompare"]["complete"] == false && ran.stdout.contains("Incomplete"),
            "{name}"
        );
        assert!(
            log["vmafcompare"]["command"]["problem"]
                .as_str()
                .unwrap()
                .contains("truncated")
        );
    }
    desk.run(&format!("dis.yuv dis.yuv {PSNR} -w 64 -h 46 -p 420 -b 8"))
        .fails(1, &["dis.yuv", "does not fit 64x46"]);

    desk.encode("dis.y4m", &format!("{LOSSLESS} ! mpegtsmux"), "dis.ts");
    desk.write("cut.ts", &desk.bytes("dis.ts")[..30_000]);
    desk.run(&format!("ref.y4m cut.ts {PSNR} -o log.csv"))
        .fails(1, &["cut.ts", "truncated"]);
    assert!(desk.text("log.csv").ends_with(",incomplete\n"));
}

fn start_of_frame(y4m: &[u8], frame: usize) -> usize {
    let mut lines = (0..y4m.len()).filter(|&at| y4m[at..].starts_with(b"FRAME\n"));
    lines.nth(frame).unwrap()
}

/// So many frames, and a bad.y4m in which frame `fault` does not begin as it should.
fn with_lost_framing(frames: usize, fault: usize) -> Desk {
    let desk = Desk::small(frames);
    let mut bytes = desk.bytes("dis.y4m");
    let line = start_of_frame(&bytes, fault);
    bytes[line] = b'?';
    desk.write("bad.y4m", bytes);
    desk
}

#[test]
fn a_y4m_file_that_loses_its_framing_is_named() {
    let desk = with_lost_framing(6, 5);
    desk.run(&format!("ref.y4m bad.y4m {PSNR} -o log.json"))
        .fails(1, &["bad.y4m", "frame 5"]);
    assert_eq!(frames(&desk.json("log.json")).len(), 5);
}

#[test]
fn lost_framing_counts_only_for_a_chunk_that_gets_to_it() {
    let desk = with_lost_framing(14, 12);
    // The reference stalls after its first frame, so that the other file is read far ahead of the scores.
    let reference = desk.bytes("ref.y4m");
    let (first, rest) = reference.split_at(start_of_frame(&reference, 1));
    desk.write("first", first);
    desk.write("rest", rest);
    let chunk = |pairs: &str| {
        desk.shell(&format!(
            "(cat first; sleep 0.5; cat rest) | $VMAFCOMPARE - bad.y4m {PSNR} {pairs} -o log.json"
        ))
    };
    chunk("--frames 2").ok();
    assert_eq!(desk.json("log.json")["vmafcompare"]["complete"], true);
    chunk("--start 10 --frames 3").fails(1, &["bad.y4m", "frame 12"]);
    assert_eq!(frames(&desk.json("log.json")).len(), 2);
    chunk("--start 12 --frames 1").fails(1, &["bad.y4m", "frame 12"]);
}

#[test]
fn a_bad_input_is_named_without_waiting_for_the_others_pipe() {
    let desk = Desk::new();
    desk.write("empty.y4m", "");
    desk.shell("mkfifo silent").ok();
    for pair in [
        "empty.y4m silent",
        "silent empty.y4m",
        "silent - < empty.y4m",
    ] {
        desk.shell(&format!("$VMAFCOMPARE {pair}"))
            .fails(1, &["it is empty"]);
    }
}

#[test]
fn no_output_lands_on_an_input() {
    let desk = Desk::small(2);
    desk.write(
        "model.json",
        std::fs::read(vmafcompare_tests::environment::model_path("vmaf_v0.6.1")).unwrap(),
    );
    std::os::unix::fs::symlink("ref.y4m", desk.path("soft.json")).unwrap();
    std::fs::hard_link(desk.path("dis.y4m"), desk.path("hard.json")).unwrap();
    let contents = || ["ref.y4m", "dis.y4m", "model.json"].map(|name| desk.bytes(name));
    let before = contents();
    for output in [
        "-o ./dis.y4m",
        "-o soft.json",
        "-o hard.json",
        "--report ref.y4m",
        "-o model.json",
    ] {
        let name = output.split(' ').next_back().unwrap();
        desk.run(&format!("ref.y4m dis.y4m -m path=model.json {output}"))
            .fails(1, &[name, "one of the inputs"]);
    }
    desk.shell("VMAF_MODEL_PATH=. $VMAFCOMPARE ref.y4m dis.y4m -m model -o model.json")
        .fails(1, &["one of the inputs"]);
    desk.shell("$VMAFCOMPARE ref.y4m - -o dis.y4m < dis.y4m")
        .fails(1, &["one of the inputs"]);
    desk.run("ref.y4m dis.y4m -o same --report ./same")
        .fails(1, &["same file"]);
    assert!(contents() == before);
}

#[test]
fn a_bad_setting_is_named_and_leaves_the_last_log_alone() {
    let desk = Desk::small(2);
    desk.write("log.json", "kept");
    for (flags, cause) in [
        ("-m vmaf_v9", "vmaf_v9"),
        ("--feature pnsr", "pnsr"),
        ("--device abacus", "--device=abacus"),
        ("--size big", "big"),
        ("--report /nowhere/a.html", "/nowhere/a.html"),
    ] {
        desk.run(&format!("ref.y4m dis.y4m -o log.json {flags}"))
            .fails(1, &[cause]);
    }
    assert_eq!(desk.text("log.json"), "kept");
    desk.run("ref.y4m dis.y4m -o /dev/full")
        .fails(1, &["/dev/full", "No space"]);
    desk.run("ref.y4m dis.y4m --feature float_ms_ssim")
        .fails(1, &["float_ms_ssim"]);
    desk.run(&format!("ref.y4m dis.y4m {PSNR} --start 50"))
        .fails(1, &["no frames"]);
    for line in [
        "ref.y4m",
        "ref.y4m dis.y4m -r ref.y4m",
        "ref.y4m dis.y4m --offset 5",
        "ref.y4m dis.y4m --aom_ctc v9",
    ] {
        assert_eq!(desk.run(line).code, Some(2), "{line}");
    }
}

/// The distorted video comes through a pipe that falls silent and stays open.
#[test]
fn a_signal_leaves_a_summary_and_a_valid_log() {
    let desk = Desk::small(6);
    for (signal, code, log) in [
        ("INT", 130, "log.json"),
        ("TERM", 143, "log.xml"),
        ("HUP", 129, "hangup.json"),
    ] {
        // Under `nohup` the tests pass on an ignored SIGHUP, which the command respects.
        let mut command = desk.program("env");
        command.args(["--default-signal=HUP", env!("CARGO_BIN_EXE_vmafcompare")]);
        command.args(format!("ref.y4m - {PSNR} -o {log}").split(' '));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let bytes = desk.bytes("dis.y4m");
        pipe.write_all(&bytes[..bytes.len() * 3 / 4]).unwrap();
        let started = Instant::now();
        while std::fs::read_to_string(desk.path(log))
            .unwrap_or_default()
            .matches("frameNum")
            .count()
            < 4
        {
            assert!(
                started.elapsed() < TIMEOUT,
                "the log is not written as the scores come"
            );
            std::thread::sleep(Duration::from_millis(20));
        }
        desk.shell(&format!("kill -{signal} {}", child.id())).ok();
        let ran = Ran::from(child.wait_with_output().unwrap()).fails(code, &["interrupted"]);
        assert!(
            ran.stdout.starts_with("4 frames") && ran.stdout.contains("Incomplete"),
            "{}",
            ran.stdout
        );
    }
    let log = desk.json("log.json");
    assert!(
        frames(&log).len() == 4
            && log["vmafcompare"]["reason"] == "stop"
            && log["vmafcompare"]["complete"] == false
    );
    assert_eq!(desk.json("hangup.json")["frames"], log["frames"]);
    assert!(desk.xml_is_marked_incomplete("log.xml"));
}
