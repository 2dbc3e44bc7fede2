//! Damaged and cut files.

use needs::needs;

use super::{GOOD, X265};
use crate::{Desk, PSNR, frames, metrics};

const VP9: &str = "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -crf 20 -b:v 0 -g 12";

/// Each encode of `long.y4m`, with its name.
fn encodes(desk: &Desk) -> Vec<&'static str> {
    let h264 = format!("{GOOD} -g 12");
    let encodes = [
        (VP9, "a.webm"),
        (VP9, "a.ivf"),
        (&h264, "a.mkv"),
        (&format!("{h264} -movflags faststart"), "a.mp4"),
        (
            &format!("{h264} -movflags frag_keyframe+empty_moov"),
            "fragments.mp4",
        ),
        (&h264, "a.m2ts"),
        (&h264, "a.flv"),
        (&h264, "a.nut"),
        (&format!("{X265} -crf 10 -movflags faststart"), "hevc.mp4"),
        ("-c:v mpeg2video -q:v 2", "a.ts"),
        ("-c:v mpeg4 -q:v 2", "a.avi"),
    ];
    desk.ffmpeg(
        &encodes
            .iter()
            .fold("-i long.y4m".into(), |line: String, (options, name)| {
                format!("{line} {options} {name}")
            }),
    );
    encodes.map(|(_, name)| name).into()
}

#[needs("ffmpeg")]
#[test]
fn damage_is_named_with_its_time_and_what_came_before_is_kept() {
    let desk = Desk::generated();
    for name in encodes(&desk) {
        let whole = desk.log(&format!("long.y4m {name} {PSNR}"));
        let mut bytes = desk.bytes(name);
        let middle = bytes.len() / 2;
        desk.write(format!("cut-{name}"), &bytes[..middle + 77]);
        // A decoder need not notice zeros that stay within one frame.
        bytes[middle..][..middle / 4].fill(0);
        desk.write(format!("holed-{name}"), bytes);
        // NUT's demuxer hands on what it has of the last frame, and only the decoder objects.
        let cut = if name == "a.nut" {
            "damaged near"
        } else {
            "truncated"
        };
        for (kind, cause) in [("cut", cut), ("holed", "near 0:0")] {
            let name = format!("{kind}-{name}");
            let ran = desk.run(&format!(
                "long.y4m {name} {PSNR} --fail-below psnr_y=1 -o log.json"
            ));
            assert_eq!(ran.code, Some(1), "{name}: {}", ran.stdout);
            let summary = ran.fails(1, &[&name, cause]).stdout;
            let log = desk.json("log.json");
            assert!(
                !log["vmafcompare"]["command"]["problem"]
                    .to_string()
                    .contains("0:00.000"),
                "{name}"
            );
            let run = &log["vmafcompare"];
            assert!(
                run["complete"] == false
                    && run["command"]["passed"] == false
                    && summary.contains("Incomplete")
            );
            assert_eq!(metrics(&log)[..20], metrics(&whole)[..20], "{name}");
        }
    }
}

#[needs("ffmpeg")]
#[test]
fn an_mp4_file_that_is_cut_between_two_frames_is_noticed() {
    let desk = Desk::generated();
    desk.ffmpeg("-i src.y4m -c:v rawvideo -pix_fmt uyvy422 -movflags faststart raw.mov");
    let bytes = desk.bytes("raw.mov");
    desk.write("cut.mov", &bytes[..bytes.len() - 2 * 320 * 180 * 2]);
    desk.run(&format!("src.y4m cut.mov {PSNR} -o log.json"))
        .fails(1, &["cut.mov", "truncated"]);
    assert_eq!(frames(&desk.json("log.json")).len(), 22);
}

#[needs("ffmpeg")]
#[test]
fn damage_beyond_what_is_scored_does_not_count() {
    let desk = Desk::generated();
    desk.ffmpeg(&format!("-i long.y4m {GOOD} a.mkv"));
    let bytes = desk.bytes("a.mkv");
    desk.write("cut.mkv", &bytes[..bytes.len() * 9 / 10]);
    assert_eq!(
        desk.log(&format!("cut.mkv enc.mp4 {PSNR} --frames 20"))["vmafcompare"]["complete"],
        true
    );
}

/// No seed may crash the command or hang it, and any log must be whole.
#[needs("ffmpeg")]
#[test]
fn random_damage_ends_in_good_order() {
    let desk = Desk::generated();
    let mut rng = fastrand::Rng::with_seed(15);
    for name in encodes(&desk) {
        for reach in [300, 2000, usize::MAX] {
            let mut bytes = desk.bytes(name);
            for _ in 0..8 {
                let position = rng.usize(..bytes.len().min(reach));
                bytes[position] = rng.u8(..);
            }
            let name = format!("bad-{name}");
            desk.write(&name, bytes);
            desk.write("log.json", "{}");
            let ran = desk.run(&format!("long.y4m {name} {PSNR} -o log.json"));
            assert!(
                matches!(ran.code, Some(0 | 1)) && !ran.stderr.contains("panicked"),
                "{name}: {}",
                ran.stderr
            );
            assert_eq!(
                desk.json("log.json")["vmafcompare"]["complete"] == true,
                ran.code == Some(0),
                "{name}"
            );
        }
    }
}
