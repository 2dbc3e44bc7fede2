//! Sides that differ in size, depth or chroma.

use std::process::Command;

use fastrand::Rng;
use gst_video::VideoFormat::{self, Gray8, I420, I42010le, I42210le, Nv12, Y42b, Y444, Y44416le};
use needs::needs;
use vmafcompare_tests::content::{self, Pattern};
use vmafcompare_tests::parity::{self, DEFAULT_MODEL, assert_matches};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, Outcome, Pipeline, compare};
use vmafcompare_tests::{clips, oracle};

use crate::plain_scaler::scale;
use crate::{SMALL, rendition};

const ERRORS: &str = "model=none features=psnr=enable_mse=true";
const LEFT: [bool; 2] = [true, false];

fn size(width: usize, height: usize, format: VideoFormat) -> Geometry {
    Geometry::new(width, height, format)
}

fn feed(geometry: Geometry) -> Feed {
    Feed::plain(&content::moving(geometry, 2, 1).reference)
}

fn scored_at(outcome: &Outcome) -> Vec<[u64; 3]> {
    outcome
        .setups
        .iter()
        .map(|setup| ["width", "height", "depth"].map(|field| setup.get(field).unwrap()))
        .collect()
}

/// The kernel works in fp32, so a sample that the doubles put next to a half may round the other way.
#[track_caller]
fn assert_same_but_for_rounding(outcome: &Outcome, what: &str) {
    const SHARE_OF_SAMPLES: f64 = 1.0 / 64.0;
    for (key, error) in outcome
        .scores()
        .iter()
        .flatten()
        .filter(|(key, _)| key.starts_with("mse"))
    {
        assert!(*error <= SHARE_OF_SAMPLES, "{what}: {key} is {error}");
    }
}

#[test]
fn every_scaler_matches_a_plain_one() {
    check_every_scaler(&[
        (size(48, 36, I420), size(96, 72, I420)),
        (size(301, 203, Nv12), size(75, 51, I420)),
        (size(50, 40, Nv12), size(333, 35, I42210le)),
        (size(64, 48, Y444), size(64, 48, I420)),
        (size(1400, 8, I42010le), size(46, 20, Y44416le)),
        (size(2, 2, Y42b), size(40, 30, Y444)),
    ]);
}

#[test]
fn every_scaler_matches_a_plain_one_at_1080p() {
    check_every_scaler(&[
        (size(960, 540, Nv12), size(1920, 1080, I420)),
        (size(3840, 2160, I420), size(1280, 720, I42010le)),
    ]);
}

/// Each case is a source and a target.
fn check_every_scaler(cases: &[(Geometry, Geometry)]) {
    let rng = &mut Rng::with_seed(1);
    for ((source, target), scaler) in cases
        .iter()
        .flat_map(|&case| ["bicubic", "lanczos", "bilinear"].map(|scaler| (case, scaler)))
    {
        let pictures = [Pattern::Texture, Pattern::Extremes]
            .map(|pattern| content::draw(source, pattern, 0, rng));
        let expected = pictures
            .each_ref()
            .map(|picture| scale(picture, target, scaler, [LEFT; 2]));
        let properties = format!(
            "{ERRORS} scaler={scaler} size={}x{}",
            target.width, target.height
        );
        let outcome = compare(
            [&expected, &pictures]
                .map(|side| Feed::plain(side).tagged("chroma-site=mpeg2"))
                .each_ref(),
            &properties,
        )
        .ok();
        assert_same_but_for_rounding(&outcome, &format!("{source:?} to {target:?}, {scaler}"));
    }
}

#[test]
fn chroma_siting_is_respected() {
    let picture = content::draw(
        size(32, 24, I420),
        Pattern::Edges,
        0,
        &mut Rng::with_seed(1),
    );
    let target = size(96, 72, I420);
    let sitings = [
        ("mpeg2", LEFT),
        ("jpeg", [false; 2]),
        ("cosited", [true; 2]),
    ];
    for ((source_name, source), (target_name, siting)) in sitings
        .into_iter()
        .flat_map(|one| sitings.map(|other| (one, other)))
    {
        let tagged =
            |picture: Picture, name| Feed::plain(&[picture]).tagged(&format!("chroma-site={name}"));
        let feeds = [
            tagged(
                scale(&picture, target, "bicubic", [source, siting]),
                target_name,
            ),
            tagged(picture.clone(), source_name),
        ];
        assert_same_but_for_rounding(
            &compare(feeds.each_ref(), ERRORS).ok(),
            &format!("{source_name} to {target_name}"),
        );
    }
}

#[test]
fn size_chooses_what_is_scored_and_setup_reports_it() {
    let large = feed(size(128, 96, I420));
    let small = feed(SMALL);
    for (setting, expected) in [
        ("reference", [128, 96, 8]),
        ("distorted", [64, 48, 8]),
        ("80x50", [80, 50, 8]),
    ] {
        let outcome = compare([&large, &small], &format!("size={setting}")).ok();
        assert_eq!(
            (scored_at(&outcome), outcome.count("frames")),
            (vec![expected], 2)
        );
        assert_eq!(
            ["ref-width", "dist-width"].map(|field| outcome.setups[0].get::<u64>(field).unwrap()),
            [128, 64]
        );
    }
    compare([&large, &small], "size=same").failed(&["128x96", "64x48", "size=same"]);
    compare([&feed(size(1100, 40, I420)), &small], "size=34x34").failed(&["1100x40", "32 times"]);
    compare([&large, &feed(size(64, 48, Gray8))], "features=psnr")
        .failed(&["4:2:0", "luma", "chroma"]);
}

#[test]
fn another_aspect_ratio_is_an_error_unless_it_is_asked_for() {
    let wide = feed(size(192, 108, I420));
    let scope = feed(size(192, 80, I420));
    compare([&wide, &scope], ERRORS).failed(&["192x108", "192x80", "size=192x108"]);
    assert_eq!(
        compare([&wide, &scope], &format!("{ERRORS} size=192x108"))
            .ok()
            .count("frames"),
        2
    );
    let narrow = feed(size(144, 108, I420));
    compare([&wide, &narrow], ERRORS).failed(&["1.778:1", "1.333:1"]);
    assert_eq!(
        scored_at(&compare([&wide, &narrow.tagged("pixel-aspect-ratio=4/3")], ERRORS).ok()),
        [[192, 108, 8]]
    );
    assert!(
        compare(
            [&wide, &wide.clone().tagged("pixel-aspect-ratio=4/3")],
            ERRORS
        )
        .ok()
        .warned("pixel by pixel")
    );
}

#[test]
fn the_shallower_side_is_shifted_and_chroma_follows_the_reference() {
    let deep = size(64, 48, I42210le);
    let reference = content::moving(deep, 4, 1).reference;
    let distorted = content::moving(size(64, 48, Nv12), 4, 1).distorted;
    let shifted = Clip {
        distorted: distorted
            .iter()
            .map(|picture| scale(picture, deep, "bicubic", [LEFT; 2]))
            .collect(),
        reference,
    };
    let feeds = [Feed::plain(&shifted.reference), Feed::plain(&distorted)];
    let outcome = compare(feeds.each_ref(), "").ok();
    assert_eq!(scored_at(&outcome), [[64, 48, 10]]);
    assert_matches(
        &outcome.scores(),
        &oracle::score(&shifted, DEFAULT_MODEL, "").frames,
        "8 bits against 10",
    );
    // The other way round, motion reads the shifted frames.
    let swapped = Clip {
        reference: shifted.distorted.clone(),
        distorted: shifted.reference.clone(),
    };
    assert_matches(
        &compare([&feeds[1], &feeds[0]], "").ok().scores(),
        &oracle::score(&swapped, DEFAULT_MODEL, "").frames,
        "10 bits against 8",
    );
}

#[test]
fn a_shifted_picture_keeps_its_colours() {
    let clip = content::moving(SMALL, 1, 1);
    let deepened = Feed::plain(&[scale(
        &clip.reference[0],
        Geometry {
            format: I42010le,
            ..SMALL
        },
        "bicubic",
        [LEFT; 2],
    )]);
    let [plain, mixed] = [Feed::plain(&clip.reference), deepened].map(|reference| {
        compare(
            [&reference, &Feed::plain(&clip.distorted)],
            "model=none features=ssimulacra2",
        )
        .ok()
        .scores()
    });
    assert!(
        (plain[0]["ssimulacra2"] - mixed[0]["ssimulacra2"]).abs() < 1e-3,
        "{plain:?} {mixed:?}"
    );
}

#[test]
fn a_v1_models_cambi_gets_the_encodes_size_and_depth() {
    const MODEL: &str = "vmaf_v1.0.16_3d0h";
    let ramp = |geometry: Geometry| {
        let level = |x: usize| (30 + 12 * x / geometry.width) << (geometry.depth() - 8);
        Feed::plain(&[Picture::from_fn(geometry, |component, x, _| {
            if component == 0 {
                level(x) as u16
            } else {
                geometry.peak() / 2
            }
        })])
    };
    let feeds = [ramp(size(480, 270, I42010le)), ramp(size(320, 180, I420))];
    let scores = |options: &str| {
        let scores = compare(feeds.each_ref(), &format!("model={MODEL}{options}"))
            .ok()
            .scores()
            .remove(0);
        let (key, cambi) = scores
            .iter()
            .find(|(key, _)| key.starts_with("cambi"))
            .unwrap();
        (key.contains("encw"), *cambi, scores["vmaf"])
    };
    let automatic = scores("");
    let stated = scores(":cambi.enc_width=320:cambi.enc_height=180:cambi.enc_bitdepth=8");
    assert_eq!((automatic, stated.0), ((false, stated.1, stated.2), true));
    assert_ne!(
        scores(":cambi.enc_width=480:cambi.enc_height=270").1,
        automatic.1
    );
    assert_ne!(scores(":cambi.enc_bitdepth=10").1, automatic.1);
}

#[test]
fn a_switch_on_either_side_loses_no_frame_and_no_statistics() {
    const SETTINGS: &str = "features=psnr=enable_apsnr=true";
    let [large, small] =
        [size(96, 72, I420), SMALL].map(|geometry| content::moving(geometry, 9, 1));
    let shifted = |picture| scale(picture, size(96, 72, I42010le), "bicubic", [LEFT; 2]);
    let deep = Clip::from_iter(
        large
            .reference
            .iter()
            .map(shifted)
            .zip(large.distorted.iter().map(shifted)),
    );
    let [large, small, deep] = [&large, &small, &deep].map(|clip| clip.sides().map(Feed::plain));
    // Sends three frames of each feed, and the other side whole.
    let switching = |side: usize, parts: [&[Feed; 2]; 3]| {
        let pipeline = Pipeline::comparing(SETTINGS);
        pipeline.send_all(["dist", "ref"][side], &large[1 - side]);
        (0..3).for_each(|part| {
            pipeline.send(
                ["ref", "dist"][side],
                &parts[part][side].clone().only(3 * part..3 * part + 3),
            )
        });
        pipeline.end(["ref", "dist"][side]);
        pipeline.finish().ok()
    };
    let ladder = switching(1, [&large, &small, &deep]);
    assert_eq!(scored_at(&ladder), [[96, 72, 8], [96, 72, 8], [96, 72, 10]]);
    for (part, feeds) in [&large, &small, &deep].into_iter().enumerate() {
        let alone = compare([&large[0], &feeds[1]], SETTINGS).ok().scores();
        assert_eq!(ladder.scores()[3 * part..][..3], alone[3 * part..][..3]);
    }
    let mean = ladder
        .scores()
        .iter()
        .map(|scores| scores["vmaf"])
        .sum::<f64>()
        / 9.0;
    assert_eq!(
        (
            ladder.count("frames"),
            ladder.summary().get::<f64>("vmaf").unwrap()
        ),
        (9, mean)
    );

    // Across a change of the reference's depth, motion reads the neighbours at each pair's own.
    let deepened = switching(0, [&large, &deep, &large]);
    let steady = switching(0, [&large; 3]);
    let motion = |outcome: &Outcome| {
        Vec::from_iter(
            outcome
                .scores()
                .iter()
                .map(|scores| scores["integer_motion2"]),
        )
    };
    assert_eq!(motion(&deepened), motion(&steady));

    let resized = switching(0, [&large, &small, &large]);
    assert_eq!(scored_at(&resized), [[96, 72, 8], [64, 48, 8], [96, 72, 8]]);
    let pixels = |index: usize| {
        if index / 3 == 1 {
            64.0 * 48.0
        } else {
            96.0 * 72.0
        }
    };
    let error: f64 = resized
        .scores()
        .iter()
        .enumerate()
        .map(|(index, scores)| pixels(index) / 10f64.powf(scores["psnr_y"] / 10.0))
        .sum();
    let apsnr = 10.0 * ((0..9).map(pixels).sum::<f64>() / error).log10();
    assert!((resized.summary().get::<f64>("apsnr_y").unwrap() - apsnr).abs() < 1e-9);
}

fn scale_with_ffmpeg(pictures: &[Picture], target: Geometry, flags: &str) -> Vec<Picture> {
    let folder = tempfile::tempdir().unwrap();
    let source = pictures[0].geometry;
    let [input, output] = ["in.yuv", "out.yuv"].map(|name| folder.path().join(name));
    std::fs::write(&input, clips::raw(pictures)).unwrap();
    let format = if source.depth() == 8 {
        "yuv420p"
    } else {
        "yuv420p10le"
    };
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args([
        "-v",
        "error",
        "-f",
        "rawvideo",
        "-pix_fmt",
        format,
        "-s",
        &format!("{}x{}", source.width, source.height),
        "-i",
    ]);
    ffmpeg
        .arg(&input)
        .args([
            "-vf",
            &format!("scale={}:{}:flags={flags}", target.width, target.height),
        ])
        .arg(&output);
    assert!(ffmpeg.status().unwrap().success());
    clips::read_raw(&output, target)
}

#[needs("ffmpeg", "clips")]
#[test]
fn scaled_scores_are_those_of_libvmaf_after_ffmpegs_scaler() {
    let mut cases: Vec<(String, Clip)> = Vec::new();
    for (name, clip) in clips::netflix(usize::MAX) {
        let Geometry {
            width,
            height,
            format,
        } = clip.reference[0].geometry;
        let smaller = size(width / 4 * 2, height / 4 * 2, format);
        cases.push((
            name.into(),
            Clip {
                distorted: scale_with_ffmpeg(&clip.distorted, smaller, "bicubic"),
                ..clip
            },
        ));
    }
    let pictures = clips::footage();
    let encode = rendition(&pictures[..3], 2, 30);
    let info = gst_video::VideoInfo::from_caps(&encode.caps).unwrap();
    let distorted = encode
        .buffers
        .iter()
        .map(|buffer| vmafcompare_tests::packing::unpack(buffer, &info))
        .collect();
    cases.push((
        "an encode".into(),
        Clip {
            reference: pictures[..3].to_vec(),
            distorted,
        },
    ));
    // Unless it is told to round accurately, FFmpeg truncates on x86, and a tenth of the samples differ by one.
    let runs = [
        ("bicubic", "", "reference"),
        ("bicubic", "+accurate_rnd", "distorted"),
        ("lanczos", "+accurate_rnd", "reference"),
        ("lanczos", "+accurate_rnd", "distorted"),
        ("bilinear", "+accurate_rnd", "reference"),
        ("bilinear", "+accurate_rnd", "distorted"),
    ];
    for ((name, clip), (scaler, rounding, setting)) in
        cases.iter().flat_map(|case| runs.map(|run| (case, run)))
    {
        let [large, small] = clip.sides().map(|side| side[0].geometry);
        let flags = format!("{scaler}{rounding}");
        let scaled = match setting {
            "reference" => Clip {
                distorted: scale_with_ffmpeg(&clip.distorted, large, &flags),
                ..clip.clone()
            },
            _ => Clip {
                reference: scale_with_ffmpeg(&clip.reference, small, &flags),
                ..clip.clone()
            },
        };
        let ours = compare(
            clip.sides().map(Feed::plain).each_ref(),
            &format!("scaler={scaler} size={setting}"),
        )
        .ok();
        let theirs = oracle::score(&scaled, DEFAULT_MODEL, "").frames;
        let theirs = theirs.iter().map(|scores| scores["vmaf"]).sum::<f64>() / theirs.len() as f64;
        let difference = (ours.summary().get::<f64>("vmaf").unwrap() - theirs).abs();
        let what = format!("{name}, {flags}, size={setting}");
        parity::report(difference, &format!("scaled vmaf: {what}"));
        assert!(difference <= 0.1, "{what}: {difference}");
    }
}
