//! Files that several decoders share, and jumps in them. The right log is that of one decoder reading straight through.

use needs::needs;
use serde_json::Value;
use vmafcompare_tests::process::{Running, watch_peak_mebibytes};

use crate::{Desk, Ran, frames, undivided};

/// Every sample of both videos counts, and so does the order of the frames.
const METRICS: &str = "-n --feature psnr --feature motion";
pub(super) const X264: &str = "-c:v libx264 -preset veryfast -threads 1 -crf 30";
const X265: &str = "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=1:keyint=25";
const STRAIGHT: &str = "read straight through";
const PASSED_OVER: &str = "is passed over";

impl Desk {
    /// Holds 260 frames as `src.y4m`, and with a key frame every 31 as `ref.mp4`.
    pub(super) fn long() -> Self {
        let desk = Self::new();
        desk.ffmpeg("-f lavfi -i testsrc2=s=96x64:r=25 -frames:v 260 -pix_fmt yuv420p src.y4m");
        desk.ffmpeg(&format!("-i src.y4m {X264} -crf 15 -g 31 ref.mp4"));
        desk
    }

    /// Its standard error explains its decisions.
    fn explained(&self, line: &str) -> (Ran, Value) {
        let mut command = self.command(&format!("{line} -o log.json"));
        let ran = Ran::from(command.env("GST_DEBUG", "vmafcompare:5").output().unwrap());
        let mut log = self.json("log.json");
        // The time that it gives for damage depends on the decoder's threads.
        let problem = &mut log["vmafcompare"]["command"]["problem"];
        *problem = problem
            .as_str()
            .and_then(|text| text.split(" near ").next())
            .into();
        (ran, log)
    }

    /// The run must give what it gives when it is read straight through. Returns its explanations.
    #[track_caller]
    fn assert_as_straight(&self, line: &str, flags: &str) -> String {
        let line = format!("{line} {METRICS} --decoder software");
        let (straight, expected) = self.explained(&format!("{line} --split 1"));
        assert!(
            !straight.stderr.contains("is split") && frames(&expected).len() >= 20,
            "{line}: {}",
            straight.stderr
        );
        let (ran, log) = self.explained(&format!("{line} {flags}"));
        assert_eq!(ran.code, straight.code, "{line}");
        assert_eq!(
            log["vmafcompare"]["warnings"], expected["vmafcompare"]["warnings"],
            "{line}"
        );
        assert!(
            undivided(log) == undivided(expected),
            "{line} {flags}: the logs differ"
        );
        ran.stderr
    }

    /// Both files must be split to their ends, and be jumped in.
    #[track_caller]
    fn assert_splits(&self, name: &str) {
        let line = format!("ref.mp4 {name}");
        let whole = self.assert_as_straight(&line, "--split 3");
        assert_eq!(whole.matches("decoders: 3").count(), 2, "{name}: {whole}");
        let chunk = self.assert_as_straight(&format!("{line} --pairing index --start 190"), "");
        assert!(
            chunk.matches(&format!("stretch 1 {PASSED_OVER}")).count() == 2,
            "{name}: {chunk}"
        );
        for explanations in [whole, chunk] {
            let doubt = explanations.lines().find(|line| line.contains(STRAIGHT));
            assert_eq!(doubt, None, "{name}");
        }
    }

    fn assert_each_splits(&self, encodes: &[(&str, String)]) {
        for (name, options) in encodes {
            self.ffmpeg(&format!("-i src.y4m {options} {name}"));
            self.assert_splits(name);
        }
    }
}

#[needs("ffmpeg")]
#[test]
fn h264_and_h265_split_at_closed_and_open_gops() {
    let open = "-x264-params open-gop=1:keyint=25:b-adapt=0:bframes=3:scenecut=0";
    Desk::long().assert_each_splits(&[
        ("closed.mkv", format!("{X264} -g 25")),
        ("open.mp4", format!("{X264} {open}")),
        ("open.ts", format!("{X264} {open}")),
        ("mbaff.mp4", format!("{X264} -g 25 -flags +ildct")),
        ("open-265.mp4", X265.into()),
        (
            "radl.ts",
            format!("{X265}:open-gop=0:min-keyint=25:scenecut=0:radl=2"),
        ),
    ]);
}

#[needs("ffmpeg")]
#[test]
fn other_codecs_split() {
    Desk::long().assert_each_splits(&[
        ("vp8.webm", "-c:v libvpx -deadline realtime -g 25".into()),
        (
            "vp9.webm",
            "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 25".into(),
        ),
        ("av1.mp4", "-c:v libsvtav1 -preset 12 -g 32".into()),
        ("mpeg2.ts", "-c:v mpeg2video -bf 2 -g 24".into()),
        ("prores.mov", "-c:v prores".into()),
        ("ffv1.mkv", "-c:v ffv1 -g 10".into()),
    ]);
}

#[needs("ffmpeg")]
#[test]
fn edit_lists_and_variable_rates_split() {
    let desk = Desk::long();
    desk.ffmpeg("-ss 0.5 -i ref.mp4 -c copy cut.mp4");
    desk.assert_splits("cut.mp4");
    let gaps = "-vf select=gt(mod(n\\,23)\\,0)+eq(n\\,0) -fps_mode passthrough";
    desk.assert_each_splits(&[("gaps.mkv", format!("{gaps} {X264} -g 25"))]);
    // The nth frames are no longer the nth pair.
    for flags in [
        "--start 170",
        "--start 170 --offset 400ms --frames 30",
        "--ref-skip 130 --dist-skip 125 --start 70",
    ] {
        let explanations =
            desk.assert_as_straight(&format!("ref.mp4 gaps.mkv {flags}"), "--split 2");
        assert!(explanations.contains(PASSED_OVER), "{flags}");
    }
}

#[needs("ffmpeg")]
#[test]
fn nothing_is_passed_over_that_pairing_looks_at() {
    let desk = Desk::long();
    desk.ffmpeg(&format!(
        "-i src.y4m {X264} -g 25 dis.mp4 -r 12.5 {X264} -g 12 half.mp4"
    ));
    for line in [
        "dis.mp4 --pairing content --start 220",
        "half.mp4 --start 105",
    ] {
        let explanations = desk.assert_as_straight(&format!("ref.mp4 {line}"), "--split 2");
        assert!(
            explanations.contains("is split") && !explanations.contains(PASSED_OVER),
            "{line}"
        );
    }
}

/// MP4 keeps only the first part's parameter sets in its header.
#[needs("ffmpeg")]
#[test]
fn parameter_sets_reach_a_decoder_that_starts_after_them() {
    let desk = Desk::long();
    desk.ffmpeg(&format!("-i src.y4m -frames:v 30 {X264} -bf 0 first.h264"));
    desk.ffmpeg(&format!(
        "-i src.y4m -ss 1.2 {X264} -bf 0 -g 25 -coder cavlc second.h264"
    ));
    // Only the second part's first key frame keeps its parameter sets.
    let second = desk.bytes("second.h264");
    let starts = Vec::from_iter(
        (0..second.len())
            .filter(|&at| second[at..].starts_with(&[0, 0, 1]))
            .chain([second.len()]),
    );
    let units = starts
        .windows(2)
        .map(|ends| &second[ends[0]..ends[1]])
        .enumerate();
    let kept = units.filter(|(number, unit)| *number < 2 || ![7, 8].contains(&(unit[3] & 0x1f)));
    let joined = desk
        .bytes("first.h264")
        .into_iter()
        .chain(kept.flat_map(|(_, unit)| unit.to_vec()));
    desk.write("joined.h264", Vec::from_iter(joined));
    desk.ffmpeg("-r 25 -i joined.h264 -c copy joined.mp4");
    desk.assert_splits("joined.mp4");
}

#[needs("ffmpeg")]
#[test]
fn what_cannot_be_proved_is_read_straight_through() {
    let desk = Desk::long();
    desk.ffmpeg(&format!(
        "-i src.y4m {X264} -g 25 whole.ts {X264} -g 25 -movflags faststart whole.mp4"
    ));
    let transport = desk.bytes("whole.ts");
    desk.write("rough.ts", &transport[188 * 20..]);
    desk.write("twice.ts", transport.repeat(2));
    let mut mp4 = desk.bytes("whole.mp4");
    desk.write("truncated.mp4", &mp4[..mp4.len() * 9 / 10]);
    let late = mp4.len() * 4 / 5;
    mp4[late..late + 600].fill(0xff);
    desk.write("damaged.mp4", mp4);
    desk.ffmpeg(&format!("-i src.y4m {X264} -g 25 timeless.avi"));
    for name in [
        "rough.ts",
        "twice.ts",
        "truncated.mp4",
        "damaged.mp4",
        "timeless.avi",
    ] {
        let explanations = desk.assert_as_straight(&format!("{name} {name}"), "--split 2");
        assert!(explanations.contains(STRAIGHT), "{name}");
    }
}

/// Its container marks key frames, but each only begins a gradual refresh.
#[needs("ffmpeg")]
#[test]
fn a_refresh_is_no_place_to_start() {
    let desk = Desk::long();
    desk.ffmpeg(&format!(
        "-i src.y4m {X264} -g 25 -intra-refresh 1 refresh.mp4"
    ));
    let explanations = desk.assert_as_straight("refresh.mp4 refresh.mp4 --start 190", "--split 3");
    assert!(explanations.contains("decoders: 1") && !explanations.contains(PASSED_OVER));
}

#[needs("ffmpeg")]
#[test]
fn frames_that_wait_stay_within_max_memory() {
    const MAX_MEBIBYTES: u64 = 400;
    let desk = Desk::new();
    // The first GOP's frames alone would take 330 MiB.
    desk.ffmpeg("-f lavfi -i color=s=1280x720:r=25 -frames:v 750 -c:v libx264 -preset ultrafast -g 250 long.mp4");
    let peak = |flags: &str| {
        let line = format!(
            "long.mp4 long.mp4 -n --feature psnr=enable_chroma=false --backend cpu --split 3 {flags}"
        );
        let mut command = desk.program(env!("CARGO_BIN_EXE_vmafcompare"));
        let running = Running::start(command.args(line.split_whitespace()));
        let watcher = watch_peak_mebibytes(&running.child);
        Ran::from(running.finish()).ok();
        watcher.join().unwrap()
    };
    assert!(peak(&format!("--max-memory {MAX_MEBIBYTES}M")) < MAX_MEBIBYTES);
    assert!(peak("") > MAX_MEBIBYTES);
}
