//! HDR VMAF against zimg in front of libvmaf.

mod zimg;

use gst_video::VideoFormat::{self, I420, I42010le, I42012le, I42210le, Y44410le};
use needs::needs;
use vmafcompare_tests::hdr::{self, HDR10};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, Outcome, compare};
use vmafcompare_tests::{content, oracle, parity};
use zimg::Colour;

/// For the model's score, and in decibels for the PSNR of each converted plane.
const TOLERANCE: f64 = 0.01;
const SIXTEEN_BITS: VideoFormat = VideoFormat::P016Le;

/// GStreamer's colorimetry, and the same for zimg.
type Tags = (&'static str, Colour);

const fn tags(
    caps: &'static str,
    [matrix, transfer, primaries]: [u32; 3],
    is_full_range: bool,
) -> Tags {
    (
        caps,
        Colour {
            matrix,
            transfer,
            primaries,
            is_full_range,
        },
    )
}

const PQ: Tags = tags(HDR10, [9, 16, 9], false);
const HLG: Tags = tags("colorimetry=bt2100-hlg", [9, 18, 9], false);
const FULL_PQ: Tags = tags("colorimetry=(string)1:6:14:7", [9, 16, 9], true);
const P3_PQ: Tags = tags("colorimetry=(string)2:3:14:11", [1, 16, 12], false);

fn run(clip: &Clip, caps: [&str; 2], display: Option<u32>, properties: &str) -> Outcome {
    let model = hdr::file_of(&hdr::model(display));
    let feeds = [0, 1].map(|side| Feed::plain(clip.sides()[side]).tagged(caps[side]));
    compare(
        feeds.each_ref(),
        &format!("model=path={} {properties}", model.path().display()),
    )
}

#[track_caller]
fn check(clip: &Clip, tags: [Tags; 2], display: Option<u32>, [width, height]: [usize; 2]) {
    let ours = run(clip, tags.map(|of| of.0), display, "features=psnr")
        .ok()
        .scores();
    let target = Geometry::new(width, height, SIXTEEN_BITS);
    let [reference, distorted] = [0, 1].map(|side| {
        let convert = |picture: &Picture| zimg::to_ictcp(picture, tags[side].1, target);
        clip.sides()[side].iter().map(convert).collect()
    });
    let model = hdr::file_of(&hdr::unconverting_model());
    let theirs = oracle::score(
        &Clip {
            reference,
            distorted,
        },
        &format!("path={}", model.path().display()),
        "psnr",
    )
    .frames;
    assert_eq!(ours.len(), theirs.len());
    let what = format!(
        "{:?} {} as {width}x{height}",
        clip.distorted[0].geometry, tags[1].0
    );
    for key in ["vmaf", "psnr_y", "psnr_cb", "psnr_cr"] {
        let differences = ours
            .iter()
            .zip(&theirs)
            .map(|(ours, theirs)| (ours[key] - theirs[key]).abs());
        let largest = differences.max_by(f64::total_cmp).unwrap();
        assert!(largest <= TOLERANCE, "{key} is off by {largest}: {what}");
        parity::report(largest, &format!("in HDR {key}: {what}"));
    }
}

#[needs("zimg")]
#[test]
fn each_transfer_range_matrix_depth_and_chroma() {
    for (seed, (format, tags)) in (0..).zip([
        (I42010le, [PQ, PQ]),
        (I42012le, [HLG, HLG]),
        (I42210le, [FULL_PQ, FULL_PQ]),
        (Y44410le, [P3_PQ, P3_PQ]),
        (I420, [PQ, FULL_PQ]),
    ]) {
        check(
            &content::moving(Geometry::new(226, 166, format), 2, seed),
            tags,
            None,
            [226, 166],
        );
    }
}

#[needs("zimg")]
#[test]
fn flat_and_extreme_pictures() {
    let geometry = Geometry::new(216, 160, I42010le);
    let mut clip = content::flat_pairs(
        geometry,
        [
            [[64, 512, 512], [65, 512, 513]],
            [[1023, 0, 1023], [0, 1023, 0]],
        ],
    );
    let rng = &mut fastrand::Rng::with_seed(1);
    clip.reference
        .push(content::draw(geometry, content::Pattern::Extremes, 0, rng));
    clip.distorted.push(content::damage(
        &clip.reference[2],
        content::Damage::Grain,
        rng,
    ));
    check(&clip, [PQ, PQ], None, [216, 160]);
}

#[needs("zimg")]
#[test]
fn a_smaller_encode_is_converted_straight_to_the_size() {
    let clip = Clip {
        reference: content::moving(Geometry::new(288, 162, I42010le), 1, 1).reference,
        distorted: content::moving(Geometry::new(192, 108, I42010le), 1, 1).distorted,
    };
    check(&clip, [PQ, HLG], None, [288, 162]);
}

#[needs("zimg")]
#[test]
fn scaled_up_and_down_to_be_scored_at_1080p() {
    for (width, height, format, scored) in [(320, 300, I420, 1152), (1200, 1280, I42010le, 1152)] {
        let size = if width > height {
            [scored, 1080]
        } else {
            [1080, scored]
        };
        check(
            &content::moving(Geometry::new(width, height, format), 1, 1),
            [PQ, PQ],
            Some(1080),
            size,
        );
    }
}

#[needs("zimg", "full-size")]
#[test]
fn from_2160p() {
    check(
        &content::moving(Geometry::new(3840, 2160, I42010le), 2, 1),
        [PQ, PQ],
        Some(1080),
        [1920, 1080],
    );
}

#[test]
fn an_odd_size_is_scored_and_the_metrics_of_light_keep_their_own_pictures() {
    let clip = content::moving(Geometry::new(217, 163, I42010le), 1, 1);
    let with_model = run(&clip, [HDR10; 2], None, "features=delta_e_itp|psnr").ok();
    assert!(with_model.warned("also what these read: psnr."));
    let feeds = clip.sides().map(|side| Feed::plain(side).tagged(HDR10));
    let alone = compare(feeds.each_ref(), "model=none features=delta_e_itp").ok();
    assert_eq!(
        with_model.scores()[0]["delta_e_itp"],
        alone.scores()[0]["delta_e_itp"]
    );
    assert!((0.0..=100.0).contains(&with_model.scores()[0]["vmaf"]));
}

#[test]
fn what_is_ignored_is_painted_over_once_it_is_converted() {
    let clip = content::moving(Geometry::new(216, 160, I42010le), 1, 1);
    let scores = run(
        &clip,
        [HDR10; 2],
        None,
        "features=psnr=enable_mse=true ignore=216x160+0+0",
    )
    .ok()
    .scores();
    assert_eq!([scores[0]["mse_y"], scores[0]["mse_cr"]], [0.0; 2]);
}

#[test]
fn colorimetry_that_is_missing_or_sdr_is_refused() {
    let clip = content::moving(Geometry::new(216, 160, I42010le), 1, 1);
    run(&clip, [HDR10, "colorimetry=bt709"], None, "").failed(&["PQ and HLG", "Bt709"]);
    run(&clip, ["colorimetry=(string)2:0:14:0", HDR10], None, "")
        .failed(&["no primaries, no matrix"]);
}
