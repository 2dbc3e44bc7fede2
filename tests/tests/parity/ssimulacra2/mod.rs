//! SSIMULACRA 2 against the `ssimulacra2` crate, and against the same algorithm in doubles.

mod plain;

use gst_video::VideoFormat::{Gray8, I420, I42010le, I42212le, Y42b, Y444, Y44416le};
use needs::needs;
use ssimulacra2::{LinearRgb, compute_frame_ssimulacra2};
use vmafcompare_tests::content::{Damage, Pattern};
use vmafcompare_tests::parity::report;
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, compare};
use vmafcompare_tests::{clips, content};

use plain::{Doubles, Floats, Image};

const KEY: &str = "ssimulacra2";
const PROPERTIES: &str = "model=none features=ssimulacra2";
const CRATE_TOLERANCE: f64 = 0.05;
const DOUBLES_TOLERANCE: f64 = 0.005;
/// How closely the plain algorithm in floats must repeat the crate.
const FLOATS_TOLERANCE: f64 = 1e-4;

type Matrix = [[f64; 3]; 3];

/// A colorimetry in caps, and what it must mean.
#[derive(Clone, Copy)]
struct Tag {
    text: Option<&'static str>,
    luma_weights: (f64, f64),
    full_range: bool,
    transfer: fn(f64) -> f64,
    to_bt709: Matrix,
}

const BT709: Tag = Tag {
    text: Some("bt709"),
    luma_weights: (0.2126, 0.0722),
    full_range: false,
    transfer: |signal| signal.powf(2.4),
    to_bt709: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
};
const BT601: Tag = Tag {
    text: Some("bt601"),
    luma_weights: (0.299, 0.114),
    to_bt709: [
        [0.9395421, 0.0501814, 0.0102766],
        [0.0177722, 0.9657929, 0.0164349],
        [-0.0016216, -0.0043697, 1.0059913],
    ],
    ..BT709
};
const BT2020: Tag = Tag {
    text: Some("bt2020"),
    luma_weights: (0.2627, 0.0593),
    to_bt709: [
        [1.660491, -0.5876411, -0.0728499],
        [-0.1245505, 1.1328999, -0.0083494],
        [-0.0181508, -0.1005789, 1.1187297],
    ],
    ..BT709
};
const JPEG: Tag = Tag {
    text: Some("1:4:7:1"),
    luma_weights: BT601.luma_weights,
    full_range: true,
    transfer: |signal| {
        if signal <= 0.04045 {
            signal / 12.92
        } else {
            ((signal + 0.055) / 1.055).powf(2.4)
        }
    },
    ..BT709
};

fn apply(matrix: Matrix, column: [f64; 3]) -> [f64; 3] {
    matrix.map(|row| {
        row.iter()
            .zip(column)
            .map(|(weight, value)| weight * value)
            .sum()
    })
}

fn to_light(picture: &Picture, tag: Tag) -> Image {
    let Geometry { width, height, .. } = picture.geometry;
    let (red, blue) = tag.luma_weights;
    let step = f64::from(1 << (picture.geometry.depth() - 8));
    let peak = f64::from(picture.geometry.peak());
    let [black, luma_span, chroma_span] = if tag.full_range {
        [0.0, peak, peak]
    } else {
        [16.0, 219.0, 224.0].map(|level| level * step)
    };
    let pixel = |index: usize| {
        let x = index % width;
        let y = index / width;
        let [cb, cr] = [1, 2].map(|component| {
            let sample = (component < picture.planes.len())
                .then(|| content::nearest(picture, component, x, y));
            sample.map_or(0.0, |sample| {
                (f64::from(sample) - 128.0 * step) / chroma_span
            })
        });
        let luma = (f64::from(picture.planes[0].at(x, y)) - black) / luma_span;
        let r = luma + 2.0 * (1.0 - red) * cr;
        let b = luma + 2.0 * (1.0 - blue) * cb;
        let g = (luma - red * r - blue * b) / (1.0 - red - blue);
        apply(
            tag.to_bt709,
            [r, g, b].map(|signal| (tag.transfer)(signal.clamp(0.0, 1.0))),
        )
    };
    Image {
        width,
        height,
        pixels: (0..width * height).map(pixel).collect(),
    }
}

fn crate_score(images: &[Image; 2]) -> f64 {
    let [reference, distorted] = images.each_ref().map(|image| {
        let pixels = image
            .pixels
            .iter()
            .map(|pixel| pixel.map(|value| value as f32));
        LinearRgb::new(pixels.collect(), image.width, image.height).unwrap()
    });
    compute_frame_ssimulacra2(reference, distorted).unwrap()
}

fn feed(pictures: &[Picture], colorimetry: Option<&str>) -> Feed {
    let mut feed = Feed::plain(pictures);
    let fields = feed.caps.make_mut().structure_mut(0).unwrap();
    match colorimetry {
        Some(text) => fields.set("colorimetry", text),
        None => fields.remove_field("colorimetry"),
    }
    feed
}

/// Returns each frame's difference from the crate. Every frame must equal the algorithm in doubles. Where the
/// crate is beyond its tolerance, the same steps in floats must equal the crate: its rounding is then the cause.
#[track_caller]
fn measure(clip: &Clip, tags: [Tag; 2]) -> Vec<f64> {
    let feeds = [0, 1].map(|side| feed(clip.sides()[side], tags[side].text));
    let scores = compare(feeds.each_ref(), PROPERTIES).ok().scores();
    let what = format!(
        "{:?} {:?}",
        clip.reference[0].geometry,
        tags.map(|tag| tag.text)
    );
    assert_eq!(scores.len(), clip.reference.len());
    let measure_frame = |(index, ours): (usize, f64)| {
        let images = [0, 1].map(|side| to_light(&clip.sides()[side][index], tags[side]));
        let (doubles, theirs) = std::thread::scope(|scope| {
            let theirs = scope.spawn(|| crate_score(&images));
            (Doubles::score(&images), theirs.join().unwrap())
        });
        let what = format!("{what} frame {index}");
        let from_doubles = (ours - doubles).abs();
        let from_crate = (ours - theirs).abs();
        report(
            from_doubles,
            &format!("in ssimulacra2 from doubles: {what}"),
        );
        report(
            from_crate,
            &format!("in ssimulacra2 from the crate: {what}"),
        );
        assert!(
            from_doubles <= DOUBLES_TOLERANCE,
            "{what}: {ours}, but {doubles} in doubles"
        );
        if from_crate > CRATE_TOLERANCE {
            let floats = Floats::score(&images);
            report(
                (floats - theirs).abs(),
                &format!("between the crate and ssimulacra2 in floats: {what}"),
            );
            assert!(
                (floats - theirs).abs() <= FLOATS_TOLERANCE,
                "{what}: the crate gives {theirs}, but floats {floats}"
            );
        }
        from_crate
    };
    scores
        .iter()
        .map(|frame| frame[KEY])
        .enumerate()
        .map(measure_frame)
        .collect()
}

#[track_caller]
fn check(clip: &Clip, tags: [Tag; 2]) {
    let differences = measure(clip, tags);
    let within = differences
        .iter()
        .all(|&difference| difference <= CRATE_TOLERANCE);
    assert!(
        within,
        "{:?}: {differences:?} from the crate",
        clip.reference[0].geometry
    );
}

#[test]
fn every_pattern() {
    for geometry in [
        Geometry::new(136, 121, I420),
        Geometry::new(70, 57, I42010le),
    ] {
        let differences = measure(&content::everything(geometry, 1), [BT709; 2]);
        for (difference, (pattern, damage)) in differences.into_iter().zip(content::combinations())
        {
            // Smooth pictures have variances as small as the crate's rounding, and scores far below 0 magnify it.
            let drifts = matches!(
                (pattern, damage),
                (Pattern::Gradient | Pattern::Flat, _) | (_, Damage::Invert)
            );
            assert!(
                drifts || difference <= CRATE_TOLERANCE,
                "{geometry:?} {pattern:?} {damage:?}: {difference}"
            );
        }
    }
}

/// Transposing both pictures cannot change their true score, yet it moves the crate's by more than the tolerance.
#[test]
fn the_crate_disagrees_with_itself_on_smooth_pictures() {
    let ramp = |step: usize| {
        Picture::from_fn(Geometry::new(400, 40, Y444), |_, x, y| {
            (40 + (x + y) / 3 / step * step) as u16
        })
    };
    let clip: Clip = (2..6).map(|step| (ramp(1), ramp(step))).collect();
    let disagreement = |index: usize| {
        let images = clip.sides().map(|side| to_light(&side[index], BT709));
        let transposed = images.each_ref().map(Image::transposed);
        assert!((Doubles::score(&images) - Doubles::score(&transposed)).abs() < 1e-6);
        (crate_score(&images) - crate_score(&transposed)).abs()
    };
    let largest = (0..clip.reference.len())
        .map(disagreement)
        .fold(0.0, f64::max);
    report(
        largest,
        "between the crate and itself on transposed pictures",
    );
    assert!(largest > CRATE_TOLERANCE, "{largest}");
}

#[test]
fn formats_and_odd_sizes() {
    for format in [I420, Y42b, Y444, I42010le, I42212le, Y44416le] {
        check(
            &content::moving(Geometry::new(163, 129, format), 2, 2),
            [BT709; 2],
        );
    }
}

#[test]
fn small_pictures_have_fewer_scales() {
    for (width, height) in [
        (8, 8),
        (9, 200),
        (200, 14),
        (15, 15),
        (32, 24),
        (33, 49),
        (64, 57),
        (113, 112),
    ] {
        check(
            &content::moving(Geometry::new(width, height, I420), 2, 3),
            [BT709; 2],
        );
    }
    let small = Feed::plain(&content::moving(Geometry::new(8, 7, I420), 1, 3).reference);
    compare([&small; 2], PROPERTIES).failed(&[KEY, "8x8"]);
}

#[test]
fn each_side_has_its_own_colorimetry() {
    let clip = content::moving(Geometry::new(130, 120, I42010le), 2, 4);
    let gamma = Tag {
        text: Some("2:3:4:1"),
        transfer: |signal| signal.powf(2.2),
        ..BT709
    };
    for tags in [
        [BT601; 2],
        [BT2020; 2],
        [JPEG; 2],
        [BT709, BT601],
        [JPEG, BT2020],
        [gamma, BT709],
    ] {
        check(&clip, tags);
    }
}

#[test]
fn untagged_caps_go_by_height_and_format() {
    let untagged = |tag| [Tag { text: None, ..tag }; 2];
    for (height, tag) in [(576, BT601), (578, BT709)] {
        check(
            &content::moving(Geometry::new(40, height, I420), 1, 5),
            untagged(tag),
        );
    }
    let grey = untagged(Tag {
        full_range: true,
        ..BT709
    });
    check(&content::moving(Geometry::new(130, 120, Gray8), 2, 5), grey);
    // With fewer scales, heavy weights fall on the chroma channels, which are flat here.
    measure(&content::moving(Geometry::new(40, 64, Gray8), 2, 5), grey);
}

#[test]
fn colorimetry_that_cannot_be_served_fails_this_metric_only() {
    let pictures = content::moving(Geometry::new(32, 32, I42010le), 1, 6).reference;
    for (text, cause) in [
        ("bt2100-pq", "HDR"),
        ("bt2100-hlg", "HDR"),
        ("2:3:9:1", "Log100"),
        ("2:3:5:6", "Film"),
    ] {
        let feeds = [&feed(&pictures, BT709.text), &feed(&pictures, Some(text))];
        compare(feeds, PROPERTIES).failed(&["dist_sink", KEY, cause]);
        compare(feeds, "model=none features=psnr").ok();
    }
}

#[test]
fn identical_pictures_score_100() {
    let same = Feed::plain(&content::moving(Geometry::new(130, 120, I420), 1, 7).reference);
    assert_eq!(compare([&same; 2], PROPERTIES).ok().scores()[0][KEY], 100.0);
}

#[test]
fn a_negative_score_reaches_the_summary_and_the_log() {
    let [one, other] = [8, 9].map(|index| {
        content::moving(Geometry::new(130, 120, I420), 10, 8)
            .reference
            .remove(index)
    });
    let folder = tempfile::tempdir().unwrap();
    let feeds = [one, other].map(|picture| Feed::plain(&[picture]));
    let path = folder.path().join("log.json");
    let outcome = compare(
        feeds.each_ref(),
        &format!("{PROPERTIES} log-location={path:?}"),
    )
    .ok();
    let score = outcome.scores()[0][KEY];
    assert!(score < -1.0, "{score}");
    for field in ["", "-min", "-max"] {
        assert_eq!(
            outcome
                .summary()
                .get::<f64>(format!("{KEY}{field}"))
                .unwrap(),
            score
        );
    }
    let log: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(log["frames"][0]["metrics"][KEY], score);
    assert_eq!(log["pooled_metrics"][KEY]["mean"], score);
}

#[needs("clips")]
#[test]
fn netflix_clips() {
    clips::netflix(2).for_each(|(_, clip)| check(&clip, [BT709; 2]));
}

at_full_size!(full_size_pictures, "slow");
fn full_size_pictures(geometry: Geometry) {
    let frames = if geometry.height > 1080 { 1 } else { 2 };
    check(&content::moving(geometry, frames, 9), [BT709; 2]);
}

at_full_size!(full_size_encodes, "clips", "slow");
fn full_size_encodes(geometry: Geometry) {
    let frames = if geometry.height > 1080 { 1 } else { 2 };
    check(&clips::encoded_mosaic(geometry, frames), [BT709; 2]);
}
