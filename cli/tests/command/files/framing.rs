//! Padding and bars that only one side has.

use needs::needs;

use super::{AV1, GOOD, POOR, case};
use crate::Desk;

fn padding_and_bars_come_off(desk: &Desk) {
    // The encoder's filter, and the crops that undo it.
    for (filter, reference, distorted, remark) in [
        (
            "pad=320:182",
            "null",
            "crop=320:180:0:0",
            "distorted video was cropped from 320x182 to 320x180+0+0",
        ),
        (
            "crop=320:178:0:0",
            "crop=320:178:0:0",
            "null",
            "reference was cropped from 320x180 to 320x178+0+0",
        ),
        (
            "crop=316:176:2:4",
            "crop=316:176:2:4",
            "null",
            "to 316x176+2+4",
        ),
        (
            "pad=328:192:4:6",
            "null",
            "crop=320:180:4:6",
            "to 320x180+4+6",
        ),
        (
            "pad=320:240:0:30",
            "null",
            "crop=320:180:0:30",
            "to 320x180+0+30",
        ),
        (
            "pad=400:180:20:0",
            "null",
            "crop=320:180:20:0",
            "to 320x180+20+0",
        ),
    ] {
        desk.ffmpeg(&format!("-i ref.mp4 -vf {filter} {POOR} other.mp4"));
        desk.check(
            case("ref.mp4", "other.mp4")
                .reference(reference)
                .distorted(distorted)
                .says(remark),
        );
    }
    for (boxing, crop) in [
        ("crop=320:136,pad=320:180:0:22", "crop=320:136:0:22"),
        ("crop=280:180,pad=320:180:20:0", "crop=280:180:20:0"),
        ("crop=240:136,pad=320:180:40:22", "crop=240:136:40:22"),
    ] {
        desk.ffmpeg(&format!("-i src.y4m -vf {boxing} {GOOD} box.mp4"));
        desk.ffmpeg(&format!("-i box.mp4 -vf {crop} {POOR} box-enc.mp4"));
        // With bars all round, the two have one shape, and the command must be told that this is no scaling.
        let flags = if crop.contains("240") {
            "--ref-crop auto"
        } else {
            ""
        };
        desk.check(
            case("box.mp4", "box-enc.mp4")
                .flags(flags)
                .reference(crop)
                .says("reference was cropped"),
        );
    }
}

/// Dark lines pass for bars, and some bars belong to the picture.
fn only_what_was_added_comes_off(desk: &Desk) {
    const BOXED: &str = "crop=320:136,pad=320:180:0:22";
    for (master, encode, crop) in [
        ("fade=in:0:20", "pad=320:240:0:30", "crop=320:180:0:30"),
        (
            "lutyuv=y=16+(val-16)/5",
            "pad=320:240:0:30",
            "crop=320:180:0:30",
        ),
        (BOXED, "pad=320:240:0:30", "crop=320:180:0:30"),
        (
            &format!("fade=in:3:18,{BOXED}"),
            "pad=320:192",
            "crop=320:180:0:0",
        ),
        // FFmpeg blacks out the last column and row of an odd size too.
        (
            "scale=319:179,setsar=1",
            "pad=320:180",
            "crop=319:179:0:0:exact=1",
        ),
    ] {
        println!("{master}");
        desk.ffmpeg(&format!("-i src.y4m -vf {master} -c:v ffv1 master.mkv"));
        desk.ffmpeg(&format!("-i master.mkv -vf {encode} {POOR} padded.mp4"));
        desk.check(case("master.mkv", "padded.mp4").distorted(crop));
    }
    desk.ffmpeg(&format!(
        "-i ref.mp4 -vf scale=160:90,crop=160:88:0:0 {POOR} trimmed.mp4"
    ));
    let back = "scale=320:176:flags=bicubic+accurate_rnd,format=yuv420p";
    desk.check(
        case("ref.mp4", "trimmed.mp4")
            .reference("crop=320:176:0:0")
            .distorted(back)
            .converted(),
    );
}

#[needs("ffmpeg")]
#[test]
fn only_what_was_added_comes_off_generated_footage() {
    only_what_was_added_comes_off(&Desk::generated());
}

#[needs("ffmpeg", "clips")]
#[test]
fn only_what_was_added_comes_off_a_cameras_footage() {
    only_what_was_added_comes_off(&Desk::filmed());
}

#[needs("ffmpeg")]
#[test]
fn padding_and_bars_come_off_generated_footage() {
    padding_and_bars_come_off(&Desk::generated());
}

#[needs("ffmpeg", "clips")]
#[test]
fn padding_and_bars_come_off_a_cameras_footage() {
    let desk = Desk::filmed();
    padding_and_bars_come_off(&desk);
    desk.ffmpeg(&format!(
        "-i clip.mp4 -vf scale=1920:1080 -frames:v 3 {GOOD} hd.mp4"
    ));
    desk.ffmpeg(&format!("-i hd.mp4 -vf pad=1920:1082 {AV1} hd1082.mkv"));
    desk.check(
        case("hd.mp4", "hd1082.mkv")
            .distorted("crop=1920:1080:0:0")
            .says("from 1920x1082"),
    );
}

#[needs("ffmpeg")]
#[test]
fn a_scaled_encode_is_scaled_back_with_or_without_bars() {
    const BACK: &str = "scale=320:180:flags=bicubic+accurate_rnd,format=yuv420p";
    let desk = Desk::generated();
    // A few rows fewer can be a scale after all.
    for size in ["160:90", "316:178"] {
        desk.ffmpeg(&format!(
            "-i ref.mp4 -vf scale={size},setsar=1 {POOR} small.mp4"
        ));
        let log = desk.check(
            case("ref.mp4", "small.mp4")
                .distorted(BACK)
                .converted()
                .says("scaled from"),
        );
        assert_eq!(
            log["vmafcompare"]["adjustments"].as_array().unwrap().len(),
            1
        );
    }
    desk.ffmpeg(&format!(
        "-i src.y4m -vf crop=320:136,pad=320:180:0:22 {GOOD} box.mp4"
    ));
    desk.ffmpeg(&format!(
        "-i box.mp4 -vf crop=320:136,scale=240:102 {POOR} small.mp4"
    ));
    let both = case("box.mp4", "small.mp4")
        .reference("crop=320:136")
        .converted();
    desk.check(
        both.distorted("scale=320:136:flags=bicubic+accurate_rnd,format=yuv420p")
            .says("to 320x136+0+22"),
    );
}

#[needs("ffmpeg")]
#[test]
fn crops_may_be_given_or_turned_off() {
    let desk = Desk::generated();
    let part =
        case("ref.mp4", "enc.mp4").flags("--ref-crop 200x100+50+30 --dist-crop 200:100:50:30");
    desk.check(
        part.reference("crop=200:100:50:30")
            .distorted("crop=200:100:50:30")
            .says("to 200x100+50+30"),
    );
    desk.run("ref.mp4 enc.mp4 --ref-crop 320x180+0+2")
        .fails(1, &["ref.mp4", "320x180 at 0,2"]);
    assert_eq!(desk.run("ref.mp4 enc.mp4 --ref-crop 320x180").code, Some(2));

    desk.ffmpeg(&format!("-i ref.mp4 -vf pad=320:240:0:30 {POOR} bars.mp4"));
    desk.run("ref.mp4 bars.mp4 --dist-crop none")
        .fails(1, &["320x240", "--dist-crop"]);
    desk.run("ref.mp4 bars.mp4 --size same")
        .fails(1, &["320x180", "320x240"]);
}

#[needs("ffmpeg")]
#[test]
fn pictures_that_do_not_settle_the_framing_name_the_flag() {
    let desk = Desk::generated();
    desk.ffmpeg(&format!(
        "-i ref.mp4 -vf vflip,crop=320:176 {POOR} unlike.mp4"
    ));
    let ran = desk
        .run("ref.mp4 unlike.mp4 -o log.json")
        .fails(0, &["guess", "--ref-crop"]);
    assert!(ran.stdout.contains("guess") && desk.text("log.json").contains("guess"));
}

#[needs("ffmpeg")]
#[test]
fn a_bitstreams_own_crop_is_applied() {
    let desk = Desk::generated();
    for name in ["ref", "enc"] {
        desk.ffmpeg(&format!(
            "-i {name}.mp4 -c copy -bsf:v h264_metadata=crop_top=6:crop_left=64 {name}.mkv"
        ));
    }
    assert_eq!(
        desk.check(case("ref.mkv", "enc.mkv"))["vmafcompare"]["width"],
        256
    );
}
