//! An encode of a lower frame rate.

use needs::needs;

use super::{GOOD, POOR, case};
use crate::{Desk, frames, metrics};

#[needs("ffmpeg", "clips")]
#[test]
fn kept_frames_are_found() {
    let desk = Desk::filmed();
    for (rate, filter, container) in [
        ("60", "fps=30", "mp4"),
        ("50", "fps=25", "mp4"),
        ("60", "fps=24", "mp4"),
        ("50", "fps=30", "mp4"),
        ("60", "fps=25", "mkv"),
        ("60000/1001", "fps=24000/1001", "ts"),
        ("30", "fps=24", "mkv"),
        ("60", "fps=24:round=down", "mp4"),
        ("50", "fps=30:round=up", "mp4"),
        ("60", "framestep=3", "mp4"),
        // Matroska goes on stating the old rate.
        ("48", "select=not(mod(n\\,2))", "mkv"),
        ("48", "select=mod(n\\,2)", "mkv"),
    ] {
        let name = format!("reduced.{container}");
        desk.ffmpeg(&format!(
            "-r {rate} -i long.y4m -frames:v 48 {GOOD} fast.mp4"
        ));
        desk.ffmpeg(&format!(
            "-i fast.mp4 -vf {filter} -fps_mode vfr {POOR} {name}"
        ));
        println!("{rate} through {filter}");
        desk.check(
            case("fast.mp4", &name)
                .reference(filter)
                .says("reference was reduced from"),
        );
    }
}

#[needs("ffmpeg")]
#[test]
fn lost_frames_and_chunks_change_no_score_at_a_lower_rate() {
    let desk = Desk::generated();
    desk.ffmpeg(&format!("-r 60 -i long.y4m {GOOD} fast.mp4"));
    desk.ffmpeg(&format!("-i fast.mp4 -vf fps=24 {POOR} film.mp4"));
    desk.ffmpeg(
        "-i film.mp4 -vf select=not(between(n\\,9\\,11)) -fps_mode passthrough -c:v ffv1 holed.mkv",
    );
    let whole = desk.log("fast.mp4 film.mp4");
    let mut expected = metrics(&whole);
    assert_eq!(
        metrics(&desk.log("fast.mp4 film.mp4 --start 13 --frames 6")),
        expected[13..19]
    );
    expected.drain(9..=11);
    assert_eq!(metrics(&desk.log("fast.mp4 holed.mkv")), expected);
}

/// FFmpeg's `-r` lets the pictures fall two frames behind before it drops one.
#[needs("ffmpeg")]
#[test]
fn an_encode_that_lags_is_followed() {
    let desk = Desk::generated();
    for rate in ["24000/1001", "15", "6"] {
        desk.ffmpeg(&format!(
            "-i long.y4m -r {rate} {POOR} slow.mp4 -r {rate} kept.y4m"
        ));
        let right = desk.log("kept.y4m slow.mp4");
        assert_eq!(
            metrics(&desk.log("long.y4m slow.mp4 --start 5")),
            metrics(&right)[5..],
            "{rate}"
        );
        assert_eq!(
            metrics(&desk.log("long.y4m slow.mp4")),
            metrics(&right),
            "{rate}"
        );
    }
}

#[needs("ffmpeg")]
#[test]
fn as_is_keeps_motion_at_the_references_rate() {
    let desk = Desk::generated();
    desk.ffmpeg(&format!("-i ref.mp4 -vf framestep=2 {POOR} half.mp4"));
    let (half, whole) = (
        desk.log("ref.mp4 half.mp4 --rates as-is"),
        desk.log("ref.mp4 enc.mp4"),
    );
    assert_eq!(frames(&half).len(), 12);
    assert_eq!(
        metrics(&half)[4]["integer_motion2"],
        metrics(&whole)[8]["integer_motion2"]
    );
}

#[needs("ffmpeg")]
#[test]
fn a_frame_that_is_shown_again_gets_no_wrong_partner() {
    let desk = Desk::generated();
    let slow_middle = "select=lt(n\\,20)+gt(n\\,50)+not(mod(n\\,3))";
    desk.ffmpeg(&format!(
        "-i long.y4m -vf {slow_middle} -fps_mode vfr {GOOD} varying.mp4"
    ));
    desk.ffmpeg("-i varying.mp4 -vf fps=10 -c:v ffv1 ten.mkv");
    let log = desk.log("varying.mp4 ten.mkv -n --feature psnr");
    assert!(frames(&log).len() >= 26);
    assert_eq!(log["pooled_metrics"]["psnr_y"]["min"], 60.0);
}
