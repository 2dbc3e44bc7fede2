//! SI, TI, blockiness and blur against FFmpeg's filters, to the precision that those print.

use gst_video::VideoFormat::{I420, I42010le};
use needs::needs;
use vmafcompare_tests::oracle::Scores;
use vmafcompare_tests::picture::{Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, compare};
use vmafcompare_tests::{clips, content, parity, process};

/// Each key, with FFmpeg's name for it and the last digit that it prints.
const SITI: [(&str, &str, f64); 2] = [("si", "lavfi.siti.si", 0.01), ("ti", "lavfi.siti.ti", 0.01)];
const BLUR: (&str, &str, f64) = ("blur", "lavfi.blur", 1e-6);
const BLOCKINESS: (&str, &str, f64) = ("blockiness", "lavfi.block", 1e-6);

/// What `filters` print for the pictures.
fn ffmpeg(pictures: &[Picture], filters: &str) -> String {
    let Geometry {
        width,
        height,
        format,
    } = pictures[0].geometry;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, clips::raw(pictures)).unwrap();
    let format = if format == I420 {
        "yuv420p"
    } else {
        "yuv420p10le"
    };
    let input = format!("-v error -f rawvideo -pix_fmt {format} -s {width}x{height} -i");
    let mut command = process::command("ffmpeg");
    command.args(input.split(' ')).arg(file.path());
    process::run(command.args([
        "-vf",
        &format!("{filters},metadata=print:file=-"),
        "-f",
        "null",
        "-",
    ]))
    .unwrap()
}

/// `blockdetect` never clears its totals, so each frame goes to a filter of its own.
fn blockdetect_for_each(frames: usize) -> String {
    let pads =
        |letter: char| String::from_iter((0..frames).map(|frame| format!("[{letter}{frame}]")));
    let branches =
        (0..frames).map(|frame| format!("[a{frame}]select=eq(n\\,{frame}),blockdetect[b{frame}];"));
    format!(
        "split={frames}{};{}{}interleave={frames}",
        pads('a'),
        String::from_iter(branches),
        pads('b')
    )
}

fn ours(feed: &Feed, features: &str) -> Vec<Scores> {
    let outcome = compare([feed, feed], &format!("model=none features={features}"));
    outcome.ok().scores()
}

#[track_caller]
fn assert_printed(ours: &[Scores], printed: &str, (key, name, last_digit): (&str, &str, f64)) {
    let values = printed
        .lines()
        .filter_map(|line| line.strip_prefix(name)?.strip_prefix('='));
    let theirs: Vec<f64> = values.map(|text| text.parse().unwrap()).collect();
    assert_eq!(ours.len(), theirs.len());
    let mut largest = 0.0f64;
    for (frame, (ours, theirs)) in ours
        .iter()
        .map(|scores| scores[key])
        .zip(theirs)
        .enumerate()
    {
        let is_same = ours == theirs || ours.is_nan() && theirs.is_nan();
        let difference = if is_same { 0.0 } else { (ours - theirs).abs() };
        assert!(
            difference < last_digit,
            "frame {frame}: {key} is {ours}, but FFmpeg gives {theirs}"
        );
        largest = largest.max(difference);
    }
    parity::report(largest, &format!("in {key}"));
}

fn check(pictures: &[Picture]) {
    let scores = ours(&Feed::plain(pictures), "siti|blockiness|blur");
    let printed = ffmpeg(
        pictures,
        &format!("siti,blurdetect,{}", blockdetect_for_each(pictures.len())),
    );
    for key in SITI.into_iter().chain([BLUR, BLOCKINESS]) {
        assert_printed(&scores, &printed, key);
    }
}

#[needs("ffmpeg")]
#[test]
fn texture_at_odd_and_small_sizes() {
    for (width, height) in [(175, 99), (130, 67), (12, 12)] {
        check(&content::moving(Geometry::new(width, height, I420), 3, 5).distorted);
    }
}

#[needs("ffmpeg")]
#[test]
fn every_pattern_has_its_si_ti_and_blur() {
    let pictures = content::everything(Geometry::new(96, 64, I420), 3).distorted;
    let scores = ours(&Feed::plain(&pictures), "siti|blur");
    let printed = ffmpeg(&pictures, "siti,blurdetect");
    for key in SITI.into_iter().chain([BLUR]) {
        assert_printed(&scores, &printed, key);
    }
}

fn a_real_encode(geometry: Geometry) {
    check(&clips::encoded_mosaic(geometry, 2).distorted);
}
at_full_size!(a_real_encode, "ffmpeg", "clips");

#[needs("ffmpeg")]
#[test]
fn si_and_ti_follow_the_range_and_the_depth() {
    for format in [I420, I42010le] {
        let pictures = content::moving(Geometry::new(70, 50, format), 3, 8).distorted;
        let [limited, full] = [("bt709", "tv"), ("1:3:5:1", "pc")].map(|(colorimetry, range)| {
            let feed = Feed::plain(&pictures).tagged(&format!("colorimetry=(string){colorimetry}"));
            let scores = ours(&feed, "siti");
            let printed = ffmpeg(&pictures, &format!("setparams=range={range},siti"));
            for key in SITI {
                assert_printed(&scores, &printed, key);
            }
            scores
        });
        assert_ne!(limited, full);
    }
}

#[test]
fn blockiness_and_blur_read_the_top_8_bits_of_the_distorted_side() {
    let clip = content::moving(Geometry::new(70, 50, I42010le), 2, 8);
    let narrow = |picture: &Picture| {
        Picture::from_fn(Geometry::new(70, 50, I420), |plane, x, y| {
            picture.planes[plane].at(x, y) >> 2
        })
    };
    let narrowed = Vec::from_iter(clip.distorted.iter().map(narrow));
    assert_eq!(
        parity::run(&clip, "blockiness|blur").ok().scores(),
        ours(&Feed::plain(&narrowed), "blockiness|blur")
    );
}

#[test]
fn a_flat_picture_has_no_detail_no_blocks_and_no_edges() {
    let clip = content::flat_pairs(Geometry::new(32, 32, I420), [[[90, 128, 128]; 2]]);
    let scores = parity::run(&clip, "siti|blockiness|blur").ok().scores();
    assert_eq!(
        ["si", "ti", "blockiness"].map(|key| scores[0][key]),
        [0.0; 3]
    );
    assert!(scores[0]["blur"].is_nan());
}
