//! Frames' times, and files that were cut without encoding them again.

use needs::needs;

use super::{AV1, GOOD, POOR, X265, case};
use crate::Desk;

#[needs("ffmpeg")]
#[test]
fn containers_that_muddle_times_pair_rightly() {
    let desk = Desk::generated();
    for (options, name) in [
        (&*format!("{GOOD} -pix_fmt yuv422p10le"), "master.mxf"),
        (POOR, "h264.mxf"),
        (POOR, "h264.avi"),
        (POOR, "h264.flv"),
        (POOR, "h264.m2ts"),
        ("-c:v mpeg4 -bf 2 -q:v 8", "mpeg4.avi"),
        ("-c:v mpeg2video -bf 2 -q:v 8", "mpeg2.avi"),
        ("-c:v mpeg2video -bf 2 -q:v 8", "mpeg2.mpg"),
        ("-c:v mpeg2video -bf 2 -q:v 31", "small.vob"),
        ("-c:v mpeg2video -bf 2 -q:v 8", "mpeg2.mxf"),
        ("-c:v wmv2 -q:v 8", "a.wmv"),
    ] {
        desk.ffmpeg(&format!("-i ref.mp4 {options} {name}"));
        desk.check(case("ref.mp4", name));
    }
    desk.check(case("master.mxf", "enc.mp4"));
}

impl Desk {
    /// Encodes what FFmpeg shows of `name`, and checks the two.
    #[track_caller]
    fn check_against_its_encode(&self, name: &str) {
        self.ffmpeg(&format!(
            "-v quiet -i {name} -fps_mode passthrough {POOR} its-encode.mp4"
        ));
        self.check(case(name, "its-encode.mp4"));
    }
}

#[needs("ffmpeg")]
#[test]
fn a_stream_may_start_in_an_open_gop() {
    let desk = Desk::generated();
    for encoder in [
        format!("{GOOD} -x264-params keyint=12:open-gop=1:scenecut=0:b-adapt=0:bframes=3"),
        format!("{X265}:keyint=12:min-keyint=12:scenecut=0:repeat-headers=1 -crf 12"),
        "-c:v mpeg2video -g 12 -bf 2 -q:v 2".into(),
    ] {
        println!("{encoder}");
        desk.ffmpeg(&format!("-i long.y4m {encoder} whole.ts"));
        desk.ffmpeg("-i whole.ts -c copy whole.mkv");
        desk.ffmpeg("-ss 1.5 -i whole.mkv -c copy -t 0.9 open.mkv");
        desk.check_against_its_encode("open.mkv");
        let whole = desk.bytes("whole.ts");
        desk.write("capture.ts", &whole[whole.len() / 188 / 2 * 188..]);
        desk.check_against_its_encode("capture.ts");
    }
}

#[needs("ffmpeg")]
#[test]
fn an_edit_list_hides_what_was_cut() {
    let desk = Desk::generated();
    desk.ffmpeg(&format!(
        "-i long.y4m {GOOD} -g 24 -sc_threshold 0 long.mp4"
    ));
    desk.ffmpeg(&format!(
        "-i long.y4m {X265}:keyint=24:min-keyint=24:scenecut=0 -crf 12 long265.mp4"
    ));
    for (source, start) in [
        ("long", "0.41"),
        ("long", "1.52"),
        ("long265", "1.2"),
        ("long265", "0.3"),
    ] {
        desk.ffmpeg(&format!(
            "-ss {start} -i {source}.mp4 -t 0.8 -c copy cut.mp4"
        ));
        desk.ffmpeg(&format!(
            "-i cut.mp4 -fps_mode passthrough {POOR} cut-enc.mp4"
        ));
        desk.check(case("cut.mp4", "cut-enc.mp4"));
    }
    desk.ffmpeg(&format!("-r 24000/1001 -i src.y4m {GOOD} film.mp4"));
    desk.ffmpeg("-ss 0.3 -i film.mp4 -c copy film.mov");
    desk.ffmpeg(&format!("-i film.mov {AV1} film.mkv"));
    desk.check(case("film.mov", "film.mkv"));
}

#[needs("ffmpeg")]
#[test]
fn joined_transport_streams_play_on() {
    let desk = Desk::generated();
    desk.ffmpeg(&format!(
        "-i long.y4m {GOOD} long.mp4 -frames:v 24 {POOR} one.ts -ss 0.96 {POOR} two.ts"
    ));
    desk.write(
        "joined.ts",
        [desk.bytes("one.ts"), desk.bytes("two.ts")].concat(),
    );
    desk.ffmpeg("-i joined.ts -vf setpts=N/25/TB joined.y4m");
    let [joined, plain] = ["ts", "y4m"].map(|kind| desk.log(&format!("long.mp4 joined.{kind}")));
    assert_eq!(crate::metrics(&joined), crate::metrics(&plain));
    assert_eq!(crate::frames(&joined).len(), 72);
}

#[needs("ffmpeg")]
#[test]
fn a_bitstream_without_times_pairs_by_index() {
    let desk = Desk::generated();
    desk.ffmpeg(&format!("-r 24000/1001 -i long.y4m {GOOD} film.mp4"));
    desk.ffmpeg(&format!(
        "-i film.mp4 {AV1} film.obu {POOR} film.h264 -vf fps=12 {POOR} slow.h264"
    ));
    let pairing = |case| desk.check(case)["vmafcompare"]["command"]["settings"]["pairing"].clone();
    assert_eq!(pairing(case("film.mp4", "film.obu")), "index");
    assert_eq!(
        pairing(case("film.mp4", "film.obu").flags("--fps 23.976")),
        "elapsed"
    );
    assert_eq!(pairing(case("film.mp4", "film.h264")), "elapsed");
    assert_eq!(
        pairing(case("film.mp4", "slow.h264").reference("fps=12")),
        "elapsed"
    );
}

#[needs("ffmpeg")]
#[test]
fn a_variable_rate_pairs_by_its_times_or_gets_advice_that_works() {
    const AS_TIMED: &str = "-fps_mode passthrough -enc_time_base 1/600";
    let desk = Desk::generated();
    let jitter = "settb=1/600,setpts=(N+0.3*sin(N)+floor(N/20))/30/TB";
    desk.ffmpeg(&format!(
        "-i long.y4m -vf {jitter} {AS_TIMED} {GOOD} screen.mp4"
    ));
    desk.ffmpeg(&format!("-i screen.mp4 {AS_TIMED} {POOR} same.mkv"));
    desk.ffmpeg(&format!("-r 29 -i screen.mp4 {POOR} even.mp4"));
    desk.check(case("screen.mp4", "same.mkv"));
    let warnings = desk.run("screen.mp4 even.mp4").ok().stderr;
    let advice = Vec::from_iter(
        warnings
            .split_whitespace()
            .filter(|word| word.starts_with("--")),
    );
    assert!(advice.contains(&"--pairing=content"), "{warnings}");
    for flag in advice {
        desk.check(case("screen.mp4", "even.mp4").flags(flag));
    }
}
