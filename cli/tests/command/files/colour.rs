//! Range, matrix and RGB.

use needs::needs;

use super::{AV1, GOOD, POOR, case};
use crate::{Desk, metrics};

const EXACTLY: &str = "flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp";
const BT709: &str = "-colorspace bt709 -color_primaries bt709 -color_trc bt709";

fn range(from: &str, to: &str) -> String {
    format!("scale=in_range={from}:out_range={to}:{EXACTLY},format=yuv420p")
}

fn from_rgb(matrix: &str, range: &str, format: &str) -> String {
    format!("scale=out_color_matrix={matrix}:out_range={range}:{EXACTLY},format={format}")
}

fn ranges_are_matched(desk: &Desk) {
    let to_limited = &range("pc", "tv");
    let full = "-i ref.mp4 -vf scale=out_range=pc -color_range pc";
    desk.ffmpeg(&format!("{full} {AV1} av1.ivf"));
    desk.ffmpeg("-i av1.ivf -c copy av1.mp4");
    desk.ffmpeg(&format!(
        "{full} -c:v libvpx-vp9 -deadline realtime -cpu-used 8 -crf 45 -b:v 0 vp9.ivf"
    ));
    desk.ffmpeg(&format!("{full} -c:v mjpeg -q:v 6 mjpeg.avi"));
    for name in ["av1.ivf", "av1.mp4", "vp9.ivf", "mjpeg.avi"] {
        desk.check(
            case("ref.mp4", name)
                .distorted(to_limited)
                .converted()
                .says("distorted video was converted from"),
        );
    }

    desk.ffmpeg(&format!(
        "-i src.y4m -vf scale=out_range=pc -pix_fmt yuvj420p {GOOD} full.mp4"
    ));
    let limited = format!("-i full.mp4 -vf scale=out_range=tv,format=yuv420p {POOR}");
    // An encode that states nothing is not touched.
    desk.ffmpeg(&format!(
        "{limited} -color_range unknown -colorspace unknown untagged.mp4"
    ));
    desk.check(
        case("full.mp4", "untagged.mp4")
            .reference(to_limited)
            .converted()
            .says("reference was converted"),
    );
    desk.ffmpeg(&format!("{limited} -color_range tv {BT709} tagged.mp4"));
    let to_full = "scale=in_range=tv:out_range=pc:flags=accurate_rnd,format=yuvj420p";
    desk.check(
        case("full.mp4", "tagged.mp4")
            .distorted(to_full)
            .converted()
            .says("distorted video was converted"),
    );
    // Nor is one that has lost its tag, but not its range.
    desk.ffmpeg(&format!(
        "-i src.y4m -vf scale=out_range=pc,format=yuv420p,setparams=range=unknown {POOR} stripped.h264"
    ));
    desk.check(case("full.mp4", "stripped.h264").says("its pictures show full range"));
}

#[needs("ffmpeg")]
#[test]
fn ranges_are_matched_in_generated_footage() {
    ranges_are_matched(&Desk::generated());
}

#[needs("ffmpeg", "clips")]
#[test]
fn ranges_are_matched_in_a_cameras_footage() {
    ranges_are_matched(&Desk::filmed());
}

#[needs("ffmpeg")]
#[test]
fn libvmafs_flags_and_as_is_convert_nothing() {
    let desk = Desk::generated();
    desk.ffmpeg("-i enc.mp4 -vf scale=out_range=pc -color_range pc full.y4m");
    let right = desk.right_scores(case("src.y4m", "full.y4m"));
    for line in ["-r src.y4m -d full.y4m", "src.y4m full.y4m --colour as-is"] {
        desk.run(&format!("{line} --json -o log.json"))
            .fails(0, &["full range", "--colour=match"]);
        assert_eq!(metrics(&desk.json("log.json"))[3]["vmaf"], right[3]["vmaf"]);
    }
    let matched = desk.log("-r src.y4m -d full.y4m --colour match");
    assert_eq!(metrics(&matched), metrics(&desk.log("src.y4m full.y4m")));
}

#[needs("ffmpeg")]
#[test]
fn a_matrix_is_matched_only_where_both_state_one() {
    let desk = Desk::generated();
    let change = |from, to| format!("colorspace=iall={from}:all={to}:fast=1:format=yuv444p");
    desk.ffmpeg(&format!(
        "-i src.y4m -pix_fmt yuv444p {GOOD} {BT709} hd.mp4"
    ));
    desk.ffmpeg(&format!(
        "-i hd.mp4 -vf {} {POOR} -colorspace smpte170m sd.mp4",
        change("bt709", "smpte170m")
    ));
    let back = change("smpte170m", "bt709");
    desk.check(
        case("hd.mp4", "sd.mp4")
            .distorted(&back)
            .converted()
            .says("BT.601"),
    );
    let untagged = desk.check(case("ref.mp4", "sd.mp4"));
    assert!(untagged["vmafcompare"]["adjustments"].is_null());
}

#[needs("ffmpeg")]
#[test]
fn rgb_becomes_what_the_other_side_is() {
    let desk = Desk::generated().with_rgb();
    let usual = &from_rgb("bt601", "tv", "yuv444p");
    let deep = &from_rgb("bt601", "tv", "yuv444p16le");
    desk.check(
        case("rgb.mov", "rgb-enc.mp4")
            .reference(usual)
            .converted()
            .says("FFmpeg's default matrix"),
    );
    desk.check(
        case("rgb-enc.mp4", "rgb.mov")
            .distorted(usual)
            .converted()
            .says("distorted video was converted from RGB"),
    );
    desk.check(
        case("a.png", "a.jpg")
            .reference(&from_rgb("bt601", "pc", "yuvj444p"))
            .converted()
            .says("full-range"),
    );
    desk.ffmpeg(&format!("-i rgb.mov -vf scale=out_color_matrix=bt709:out_range=tv,format=yuv420p {BT709} {POOR} 709.mp4"));
    desk.check(
        case("rgb.mov", "709.mp4")
            .reference(&from_rgb("bt709", "tv", "yuv444p"))
            .converted()
            .says("BT.709"),
    );

    for (options, name, filter) in [
        ("-c:v qtrle -pix_fmt argb", "anim.mov", usual),
        ("-c:v flashsv", "screen.flv", usual),
        ("-c:v rawvideo -pix_fmt bgr24", "bottom-up.avi", usual),
        ("-c:v utvideo -pix_fmt gbrp", "planar.avi", usual),
        ("-c:v png -pix_fmt rgb48be", "png48.mov", deep),
        ("-c:v tiff -pix_fmt rgb48le", "tiff48.mov", deep),
        ("-c:v tiff -pix_fmt rgba64le", "tiff64.mov", deep),
    ] {
        desk.ffmpeg(&format!("-i rgb.mov {options} {name}"));
        desk.check(case(name, "rgb-enc.mp4").reference(filter).converted());
    }
    let ten_bits = &from_rgb("bt601", "tv", "yuv444p10le");
    for (format, name, filter) in [
        ("rgb48be", "a48.png", deep),
        ("gbrp10le", "a.dpx", ten_bits),
        ("pal8", "palette.png", usual),
    ] {
        desk.ffmpeg(&format!("-i a.png -pix_fmt {format} {name}"));
        let through_rgb = format!(
            "{}{filter}",
            if format == "pal8" {
                "format=rgb24,"
            } else {
                ""
            }
        );
        desk.check(
            case(name, "b.png")
                .reference(&through_rgb)
                .distorted(filter)
                .converted(),
        );
    }
}
