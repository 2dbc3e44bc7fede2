//! Codecs, containers and tracks.

use needs::needs;

use super::{AV1, POOR, case};
use crate::{Desk, metrics};

#[needs("ffmpeg")]
#[test]
fn masters_of_any_codec_give_ffmpegs_frames() {
    let desk = Desk::generated();
    for (options, name) in [
        ("-c:v prores_ks -profile:v 5 -pix_fmt yuv444p10le", "xq.mov"),
        (
            "-c:v prores_ks -profile:v 4 -pix_fmt yuva444p10le -frames:v 24",
            "alpha.mov",
        ),
        ("-c:v ffv1 -level 3 -pix_fmt yuv422p16le", "ffv1-16.mkv"),
        ("-c:v rawvideo", "raw.nut"),
        ("-c:v rawvideo -pix_fmt yuv420p10be", "big-endian.nut"),
        (
            "-c:v dnxhd -profile:v dnxhr_hq -pix_fmt yuv422p",
            "dnxhr.mov",
        ),
        ("-c:v utvideo", "utvideo.avi"),
        ("-c:v ffvhuff", "ffvhuff.mkv"),
        ("-c:v v210", "v210.mov"),
        ("-pix_fmt yuv411p", "411.y4m"),
        ("-c:v ffv1 -pix_fmt yuv440p", "440.mkv"),
        ("-pix_fmt yuv422p16le -strict -1", "16.y4m"),
    ] {
        desk.ffmpeg(&format!("-i src.y4m {options} {name}"));
        let swapped = if name.starts_with("big") {
            "format=yuv420p10le"
        } else {
            "null"
        };
        desk.check(case(name, "enc.mp4").reference(swapped));
    }
    desk.check(case("411.y4m", "enc.mp4").says("converted from yuv411p to yuv422p"));
    desk.ffmpeg("-i enc.mp4 -c copy enc.nut");
    desk.check(case("ref.mp4", "enc.nut"));
    assert!(desk.log("16.y4m ffv1-16.mkv --feature psnr")["pooled_metrics"]["psnr_cb"].is_object());
}

#[needs("ffmpeg")]
#[test]
fn jpeg_is_decoded_as_ffmpeg_does_it() {
    let desk = Desk::generated().with_rgb();
    desk.ffmpeg("-i a.png -q:v 2 -pix_fmt yuvj444p a444.jpg");
    desk.check(case("a444.jpg", "a.jpg"));
    desk.ffmpeg("-i src.y4m -c:v mjpeg -q:v 2 -pix_fmt yuvj422p 2.avi -c:v mjpeg -q:v 10 -pix_fmt yuvj422p 10.avi");
    desk.check(case("2.avi", "10.avi"));
}

#[needs("ffmpeg")]
#[test]
fn the_default_track_is_scored_and_named() {
    let desk = Desk::generated().with_rgb();
    desk.ffmpeg(&format!("-i enc.mp4 -vf scale=160:90 {POOR} proxy.mp4"));
    desk.ffmpeg("-i ref.mp4 -c:v mjpeg -q:v 6 -pix_fmt yuvj420p mjpeg.mkv");
    desk.ffmpeg("-i proxy.mp4 -i enc.mp4 -map 0 -map 1 -c copy -disposition:0 0 -disposition:1 default two.mkv");
    desk.ffmpeg("-i mjpeg.mkv -i proxy.mp4 -map 0 -map 1 -c copy -disposition:0 default -disposition:1 0 two.mov");
    desk.ffmpeg("-i ref.mp4 -i proxy.mp4 -map 0 -map 1 -c copy -disposition:0 0 -disposition:1 default small.mkv");
    desk.ffmpeg("-i enc.mp4 -i a.jpg -map 0 -map 1 -c copy -disposition:1 attached_pic cover.mp4");
    for (line, same, remark) in [
        (
            "ref.mp4 two.mkv",
            "ref.mp4 enc.mp4",
            "distorted video has 2 video tracks, and track 1 (h264, 320x180)",
        ),
        (
            "two.mov mjpeg.mkv",
            "mjpeg.mkv mjpeg.mkv",
            "reference has 2 video tracks, and track 0 (mjpeg",
        ),
        (
            "ref.mp4 small.mkv",
            "ref.mp4 proxy.mp4",
            "track 1 (h264, 160x90)",
        ),
        (
            "ref.mp4 two.mkv --dist-track 0",
            "ref.mp4 proxy.mp4",
            "track 0",
        ),
        (
            "small.mkv enc.mp4 --ref-track 0",
            "ref.mp4 enc.mp4",
            "track 0",
        ),
    ] {
        let summary = desk.run(&format!("{line} -o log.json")).ok().stdout;
        assert!(
            summary.contains(remark) && desk.text("log.json").contains(remark),
            "{line}: {summary}"
        );
        assert_eq!(
            metrics(&desk.json("log.json")),
            metrics(&desk.log(same)),
            "{line}"
        );
    }
    assert!(desk.check(case("ref.mp4", "cover.mp4"))["vmafcompare"]["adjustments"].is_null());
    desk.run("ref.mp4 two.mkv --dist-track 2")
        .fails(1, &["two.mkv", "no video track 2"]);
    desk.run("src.y4m enc.mp4 --ref-track 1")
        .fails(1, &["src.y4m", "no video track 1"]);
}

#[needs("ffmpeg")]
#[test]
fn film_grain_is_added_unless_it_is_turned_off() {
    let desk = Desk::generated();
    desk.ffmpeg(&format!("-i ref.mp4 -vf noise=alls=12:allf=t -frames:v 24 {AV1} -svtav1-params film-grain=30 grain.mkv"));
    let with = desk.check(case("ref.mp4", "grain.mkv"));
    let without = case("ref.mp4", "grain.mkv").flags("--film-grain off");
    let without = desk.check(
        without
            .options(["", "-export_side_data film_grain"])
            .says("without any film grain"),
    );
    assert_ne!(metrics(&with), metrics(&without));
}
