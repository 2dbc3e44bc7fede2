//! SSIMULACRA 2 against the `ssimulacra2` crate, and against the same algorithm in doubles.

mod exact;

use gst_video::VideoFormat::{Gray8, I420, I42010le, I42212le, Y42b, Y444, Y44416le};
use ssimulacra2::{LinearRgb, compute_frame_ssimulacra2};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, Outcome, compare};
use vmafcompare_tests::{clips, content, environment};

use exact::Image;

const KEY: &str = "ssimulacra2";
const PROPERTIES: &str = "model=none features=ssimulacra2";
const CRATE_TOLERANCE: f64 = 0.05;
const EXACT_TOLERANCE: f64 = 0.005;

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
    transfer: |signal| if signal <= 0.04045 { signal / 12.92 } else { ((signal + 0.055) / 1.055).powf(2.4) },
    ..BT709
};

fn apply(matrix: Matrix, column: [f64; 3]) -> [f64; 3] {
    matrix.map(|row| row.iter().zip(column).map(|(weight, value)| weight * value).sum())
}

fn to_light(picture: &Picture, tag: Tag) -> Image {
    let (Geometry { width, height, .. }, (red, blue)) = (picture.geometry, tag.luma_weights);
    let (step, peak) = (f64::from(1 << (picture.geometry.depth() - 8)), f64::from(picture.geometry.peak()));
    let [black, luma_span, chroma_span] =
        if tag.full_range { [0.0, peak, peak] } else { [16.0, 219.0, 224.0].map(|level| level * step) };
    let pixel = |index: usize| {
        let (x, y) = (index % width, index / width);
        let [cb, cr] = [1, 2].map(|component| {
            let Some(plane) = picture.planes.get(component) else { return 0.0 };
            let nearest = |at: usize, side: usize, own: usize| if own < side { (at / 2).min(side / 2 - 1) } else { at };
            let sample = plane.at(nearest(x, width, plane.width), nearest(y, height, plane.height()));
            (f64::from(sample) - 128.0 * step) / chroma_span
        });
        let luma = (f64::from(picture.planes[0].at(x, y)) - black) / luma_span;
        let (r, b) = (luma + 2.0 * (1.0 - red) * cr, luma + 2.0 * (1.0 - blue) * cb);
        let g = (luma - red * r - blue * b) / (1.0 - red - blue);
        apply(tag.to_bt709, [r, g, b].map(|signal| (tag.transfer)(signal.clamp(0.0, 1.0))))
    };
    Image { width, height, pixels: (0..width * height).map(pixel).collect() }
}

fn crate_score(images: &[Image; 2]) -> f64 {
    let [reference, distorted] = images.each_ref().map(|image| {
        let pixels = image.pixels.iter().map(|pixel| pixel.map(|value| value as f32));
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

/// Holds every frame to the doubles, and returns the largest difference from the crate.
#[track_caller]
fn check_exact(clip: &Clip, tags: [Tag; 2]) -> (Outcome, f64) {
    let feeds = [0, 1].map(|side| feed(clip.sides()[side], tags[side].text));
    let outcome = compare(feeds.each_ref(), PROPERTIES).ok();
    let what = format!("{:?} {:?}", clip.reference[0].geometry, tags.map(|tag| tag.text));
    assert_eq!(outcome.frames.len(), clip.reference.len());
    let (mut from_exact, mut from_crate) = (0f64, 0f64);
    for (index, scores) in outcome.scores().iter().enumerate() {
        let images = [0, 1].map(|side| to_light(&clip.sides()[side][index], tags[side]));
        let (ours, theirs, exact) = (scores[KEY], crate_score(&images), exact::score(images));
        assert!(ours.is_finite(), "{what}: frame {index}");
        from_exact = from_exact.max((ours - exact).abs());
        from_crate = from_crate.max((ours - theirs).abs());
    }
    if std::env::var_os("VMAFCOMPARE_SHOW_PARITY").is_some() {
        environment::note(&format!("parity: {from_crate:e} from the crate, {from_exact:e} from doubles: {what}"));
    }
    assert!(from_exact <= EXACT_TOLERANCE, "{what}: {from_exact} from the score in doubles");
    (outcome, from_crate)
}

#[track_caller]
fn check(clip: &Clip, tags: [Tag; 2]) {
    let (_, difference) = check_exact(clip, tags);
    assert!(difference <= CRATE_TOLERANCE, "{:?}: {difference} from the crate", clip.reference[0].geometry);
}

/// Where a picture is smooth, the crate's rounding outweighs the errors that it measures.
#[test]
fn every_pattern() {
    for geometry in [Geometry::new(136, 121, I420), Geometry::new(70, 57, I42010le)] {
        check_exact(&content::everything(geometry, 1), [BT709; 2]);
    }
}

#[test]
fn formats_and_odd_sizes() {
    for format in [I420, Y42b, Y444, I42010le, I42212le, Y44416le] {
        check(&content::moving(Geometry::new(163, 129, format), 2, 2), [BT709; 2]);
    }
}

#[test]
fn small_pictures_have_fewer_scales() {
    for (width, height) in [(8, 8), (9, 200), (200, 14), (15, 15), (32, 24), (33, 49), (64, 57), (113, 112)] {
        check(&content::moving(Geometry::new(width, height, I420), 2, 3), [BT709; 2]);
    }
    let small = Feed::plain(&content::moving(Geometry::new(8, 7, I420), 1, 3).reference);
    compare([&small; 2], PROPERTIES).failed(&[KEY, "8x8"]);
}

#[test]
fn each_side_has_its_own_colorimetry() {
    let clip = content::moving(Geometry::new(130, 120, I42010le), 2, 4);
    let gamma = Tag { text: Some("2:3:4:1"), transfer: |signal| signal.powf(2.2), ..BT709 };
    for tags in [[BT601; 2], [BT2020; 2], [JPEG; 2], [BT709, BT601], [JPEG, BT2020], [gamma, BT709]] {
        check(&clip, tags);
    }
}

#[test]
fn untagged_caps_go_by_height_and_format() {
    let untagged = |tag| [Tag { text: None, ..tag }; 2];
    for (height, tag) in [(576, BT601), (578, BT709)] {
        check(&content::moving(Geometry::new(40, height, I420), 1, 5), untagged(tag));
    }

    check(&content::moving(Geometry::new(130, 120, Gray8), 2, 5), untagged(Tag { full_range: true, ..BT709 }));
}

#[test]
fn colorimetry_that_cannot_be_served_fails_this_metric_only() {
    let pictures = content::moving(Geometry::new(32, 32, I42010le), 1, 6).reference;
    for (text, cause) in [("bt2100-pq", "HDR"), ("bt2100-hlg", "HDR"), ("2:3:9:1", "Log100"), ("2:3:5:6", "Film")] {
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
    let [one, other] =
        [8, 9].map(|index| content::moving(Geometry::new(130, 120, I420), 10, 8).reference.remove(index));
    let (folder, feeds) = (tempfile::tempdir().unwrap(), [one, other].map(|picture| Feed::plain(&[picture])));
    let path = folder.path().join("log.json");
    let outcome = compare(feeds.each_ref(), &format!("{PROPERTIES} log-location={path:?}")).ok();
    let score = outcome.scores()[0][KEY];
    assert!(score < -1.0, "{score}");
    for field in ["", "-min", "-max"] {
        assert_eq!(outcome.summary().get::<f64>(format!("{KEY}{field}")).unwrap(), score);
    }
    let log: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(log["frames"][0]["metrics"][KEY], score);
    assert_eq!(log["pooled_metrics"][KEY]["mean"], score);
}

#[test]
fn netflix_clips() {
    let pairs = [
        ("src01", "dis", "576x324_420p10", Geometry::new(576, 324, I42010le)),
        ("src01", "dis", "160x90_420p8", Geometry::new(160, 90, I420)),
        ("sparks", "dis", "480x270_420p10", Geometry::new(480, 270, I42010le)),
        ("akiyo", "enhanced", "352x288_420p8", Geometry::new(352, 288, I420)),
    ];
    for (name, version, size, geometry) in pairs {
        let read = |side| Some(clips::read_raw(&clips::path(&format!("{name}_{side}_{size}.yuv"))?, geometry));
        let Some(reference) = read("ref") else { return };
        check(&reference.into_iter().zip(read(version).unwrap()).take(2).collect(), [BT709; 2]);
    }
}

#[test]
fn full_size_pictures() {
    if std::env::var_os("VMAFCOMPARE_FULL_SIZE").is_none() {
        return environment::skip("1080p and 2160p are slow without a GPU; set VMAFCOMPARE_FULL_SIZE=1");
    }
    let source = clips::path("seeking_720x480.mp4").map(|path| clips::decode(&path, I420));
    for (width, height, format) in [(1920, 1080, I420), (3840, 2160, I42010le)] {
        if let Some(source) = &source {
            let reference = clips::mosaic(source, width, height, 2);
            check(&Clip { distorted: clips::encoded(&reference, 30), reference }, [BT709; 2]);
        }
        check(&content::moving(Geometry::new(width, height, format), 2, 9), [BT709; 2]);
    }
}
