//! Sides that differ in orientation, framing, colour or rate.

use fastrand::Rng;
use gst::ClockTime;
use gst_video::VideoFormat::{self, *};
use vmafcompare_tests::footage::film;
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::parity::{DEFAULT_MODEL, assert_matches};
use vmafcompare_tests::picture::{Clip, Geometry, Picture, Plane};
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome, Pipeline, compare, source};
use vmafcompare_tests::{content, oracle};

use crate::{BRISK, CHEAP, assert_all_equal, programme, warnings_about_the_streams};

const MSE: &str = "model=none features=psnr=enable_mse=true";
/// Only a sample that lies next to a half may be rounded the other way.
const ROUNDING_MSE: f64 = 0.01;
const BT709: (f64, f64) = (0.2126, 0.0722);
const BT601: (f64, f64) = (0.299, 0.114);

/// The reference goes through `filter`.
fn through(filter: &str, feeds: [&Feed; 2], properties: &str) -> Outcome {
    let [reference, distorted] = ["ref", "dist"].map(source);
    let line = format!(
        "{reference} ! {filter} ! c.ref_sink {distorted} ! c.dist_sink vmafcompare name=c {properties}"
    );
    Pipeline::new(&line).run(feeds).ok()
}

fn adjustments(outcome: &Outcome) -> String {
    outcome.setups.last().unwrap().to_string()
}

fn quarter_turn(picture: &Picture) -> Picture {
    let Geometry {
        width,
        height,
        format,
    } = picture.geometry;
    Picture::from_fn(Geometry::new(height, width, format), |component, x, y| {
        let plane = &picture.planes[component];
        plane.at(y, plane.height() - 1 - x)
    })
}

fn mirrored(picture: &Picture) -> Picture {
    picture.map(|plane: &Plane, x, y| plane.at(plane.width - 1 - x, y).into())
}

fn window(picture: &Picture, [width, height, left, top]: [usize; 4]) -> Picture {
    let geometry = Geometry {
        width,
        height,
        ..picture.geometry
    };
    Picture::from_fn(geometry, |component, x, y| {
        let step = picture
            .geometry
            .width
            .div_ceil(picture.planes[component].width);
        picture.planes[component].at(x + left / step, y + top / step)
    })
}

#[test]
fn an_orientation_tag_turns_the_pictures() {
    let mut rng = Rng::with_seed(1);
    for (format, features) in [
        (Nv12, "psnr"),
        (I42010le, "psnr"),
        (Y444, "psnr"),
        (V210, "psnr=enable_chroma=false"),
    ] {
        let geometry = Geometry::new(70, 44, format);
        let stored = content::moving(geometry, 2, 1);
        for (prefix, turns) in ["", "flip-"]
            .into_iter()
            .flat_map(|prefix| (0..4).map(move |turns| (prefix, turns)))
        {
            let show = |picture: &Picture| {
                let turned = (0..turns).fold(picture.clone(), |picture, _| quarter_turn(&picture));
                if prefix.is_empty() {
                    turned
                } else {
                    mirrored(&turned)
                }
            };
            let [reference, distorted] = stored
                .sides()
                .map(|pictures| Vec::from_iter(pictures.iter().map(show)));
            let shown = Clip {
                reference,
                distorted,
            };
            let tag = format!(
                "taginject tags=image-orientation={prefix}rotate-{}",
                90 * turns
            );
            let feeds = [
                &Feed::laid_out(&stored.reference, &Layout::random(geometry, 1, &mut rng)),
                &Feed::plain(&shown.distorted),
            ];
            let outcome = through(&tag, feeds, &format!("model=none features={features}"));
            assert_matches(
                &outcome.scores(),
                &oracle::score(&shown, "none", features).frames,
                &tag,
            );
        }
    }
}

#[test]
fn a_tag_is_ignored_on_request_or_once_it_has_been_followed() {
    let pictures = programme(2);
    let feed = Feed::plain(&pictures);
    let tag = "taginject tags=image-orientation=rotate-180";
    assert_all_equal(
        &through(tag, [&feed, &feed], &format!("{CHEAP} autorotate=false")),
        2,
    );
    let turned = Vec::from_iter(
        pictures
            .iter()
            .map(|picture| quarter_turn(&quarter_turn(picture))),
    );
    let flipper = format!("{tag} ! videoflip video-direction=auto");
    assert_all_equal(&through(&flipper, [&feed, &Feed::plain(&turned)], CHEAP), 2);
}

#[test]
fn a_crop_is_of_the_picture_as_it_is_shown() {
    let clip = content::moving(Geometry::new(96, 80, I420), 3, 2);
    let part = [48, 40, 10, 22];
    let cropped = |picture: &Picture| window(&quarter_turn(picture), part);
    let [reference, distorted] = clip
        .sides()
        .map(|pictures| Vec::from_iter(pictures.iter().map(cropped)));
    let feeds = [&Feed::plain(&clip.reference), &Feed::plain(&distorted)];
    let tag = "taginject tags=image-orientation=rotate-90";
    let outcome = through(tag, feeds, "features=psnr ref-crop=48x40+10+22");
    let right = oracle::score(
        &Clip {
            reference,
            distorted,
        },
        DEFAULT_MODEL,
        "psnr",
    );
    assert_matches(&outcome.scores(), &right.frames, "cropped");
    compare(feeds, "ref-crop=48x40+50+0").failed(&["ref_sink", "48x40 at 50,0"]);
    compare(feeds, "dist-crop=wide").failed(&["wide", "WxH+X+Y"]);
}

#[test]
fn auto_takes_off_bars_and_padding() {
    let inner = film(Geometry::new(160, 96, I420), &[(BRISK, 4)], 3);
    for [width, height, left, top] in [
        [160, 128, 0, 16],
        [200, 96, 26, 0],
        [160, 98, 0, 0],
        [192, 120, 16, 12],
    ] {
        let boxed = |picture: &Picture| {
            Picture::from_fn(
                Geometry::new(width, height, I420),
                |component, x, y| match component {
                    0 if (left..left + 160).contains(&x) && (top..top + 96).contains(&y) => {
                        picture.planes[0].at(x - left, y - top)
                    }
                    0 => 16,
                    _ => 128,
                },
            )
        };
        let [plain, boxed] = [inner.clone(), inner.iter().map(boxed).collect()]
            .map(|pictures| Feed::plain(&pictures));
        for (feeds, setting) in [
            ([&boxed, &plain], "ref-crop=auto"),
            ([&plain, &boxed], "dist-crop=auto"),
        ] {
            let outcome = compare(feeds, &format!("{CHEAP} {setting}")).ok();
            assert_all_equal(&outcome, 4);
            assert!(
                adjustments(&outcome).contains(&format!("160x96+{left}+{top}"))
                    && warnings_about_the_streams(&outcome).is_empty()
            );
        }
    }
}

/// Red, green and blue as 4:4:4 of the format's depth. As in FFmpeg, white is 255 shifted up to their depth.
fn encoded(rgb: &Picture, format: VideoFormat, (red, blue): (f64, f64), is_full: bool) -> Picture {
    let geometry = Geometry {
        format,
        ..rgb.geometry
    };
    let (peak, step) = (
        f64::from(geometry.peak()),
        f64::from(1 << (geometry.depth() - 8)),
    );
    Picture::from_fn(geometry, |component, x, y| {
        let [r, g, b] = [0, 1, 2].map(|primary| {
            f64::from(rgb.planes[primary].at(x, y)) / f64::from(255 << (rgb.geometry.depth() - 8))
        });
        let luma = red * r + (1.0 - red - blue) * g + blue * b;
        let signal = [
            luma,
            (b - luma) / (2.0 - 2.0 * blue),
            (r - luma) / (2.0 - 2.0 * red),
        ][component];
        let sample = match (component, is_full) {
            (0, true) => signal * peak,
            (0, false) => (16.0 + 219.0 * signal) * step,
            (_, true) => 128.0 * step + signal * peak,
            (_, false) => (128.0 + 224.0 * signal) * step,
        };
        sample.round().clamp(0.0, peak) as u16
    })
}

#[track_caller]
fn assert_mse_under(outcome: &Outcome, limit: f64, what: &str) {
    for key in ["mse_y", "mse_cb", "mse_cr"] {
        let mse = outcome.scores()[0][key];
        assert!(mse < limit, "{what}: {key} is {mse}");
    }
}

#[test]
fn rgb_is_converted_to_the_other_sides_matrix_and_range() {
    let noise = |format| {
        content::draw(
            Geometry::new(67, 41, format),
            content::Pattern::Noise,
            0,
            &mut Rng::with_seed(4),
        )
    };
    for (planar, yuv, others) in [
        (
            Gbr,
            Y444,
            &[
                Gbr, Rgb, Bgr, Rgba, Bgra, Argb, Abgr, Rgbx, Bgrx, Xrgb, Xbgr,
            ][..],
        ),
        (Gbr10le, Y44410le, &[Gbr10le]),
        (Gbr12le, Y44412le, &[Gbr12le]),
    ] {
        let rgb = [noise(planar)];
        for (format, (tag, weights, is_full)) in others.iter().flat_map(|format| {
            [
                ("bt709", BT709, false),
                ("bt601", BT601, false),
                ("1:3:5:1", BT709, true),
            ]
            .map(|colour| (format, colour))
        }) {
            let other = Feed::plain(&[encoded(&rgb[0], yuv, weights, is_full)])
                .tagged(&format!("colorimetry=(string){tag}"));
            let convert = format!(
                "videoconvert dither=none ! video/x-raw,format={}",
                format.to_str()
            );
            let outcome = through(&convert, [&Feed::plain(&rgb), &other], MSE);
            assert_mse_under(&outcome, ROUNDING_MSE, &format!("{format} to {tag}"));
        }
    }
}

#[test]
fn ssimulacra2_reads_rgb_as_it_is() {
    let clip = content::moving(Geometry::new(64, 48, Gbr), 1, 5);
    let feeds = clip.sides().map(Feed::plain);
    let ours = compare(feeds.each_ref(), "model=none features=ssimulacra2|psnr")
        .ok()
        .scores()[0]["ssimulacra2"];
    let [reference, distorted] = clip.sides().map(|pictures| {
        let pixel = |index: usize| {
            [0, 1, 2].map(|primary| f32::from(pictures[0].planes[primary].samples[index]) / 255.0)
        };
        let (transfer, primaries) = (
            ssimulacra2::TransferCharacteristic::SRGB,
            ssimulacra2::ColorPrimaries::BT709,
        );
        ssimulacra2::Rgb::new(
            (0..64 * 48).map(pixel).collect(),
            64,
            48,
            transfer,
            primaries,
        )
        .unwrap()
    });
    let theirs = ssimulacra2::compute_frame_ssimulacra2(reference, distorted).unwrap();
    assert!((ours - theirs).abs() < 0.05, "{ours} against {theirs}");
}

#[test]
fn colour_is_matched_only_on_request() {
    let rgb = content::draw(
        Geometry::new(67, 41, Gbr12le),
        content::Pattern::Texture,
        0,
        &mut Rng::with_seed(6),
    );
    let feed = |format, weights, is_full, tag: &str| {
        Feed::plain(&[encoded(&rgb, format, weights, is_full)])
            .tagged(&format!("colorimetry=(string){tag}"))
    };
    let reference = feed(Y44410le, BT709, false, "bt709");
    for distorted in [
        feed(Y44410le, BT709, true, "1:3:5:1"),
        feed(Y44410le, BT601, false, "bt601"),
        feed(Y44410le, BT601, true, "1:4:5:1"),
    ] {
        let as_is = compare([&reference, &distorted], MSE).ok();
        assert!(as_is.warned("colour=match") && as_is.scores()[0]["mse_y"] > 50.0);
        let matched = compare([&reference, &distorted], &format!("{MSE} colour=match")).ok();
        // Each side was rounded when it was made, and one is again.
        assert_mse_under(&matched, 0.3, "matched");
        assert!(
            warnings_about_the_streams(&matched).is_empty()
                && adjustments(&matched).contains("converted")
        );
    }
}

#[test]
fn motion_runs_over_the_frames_that_a_lower_rate_kept() {
    let at_rate = |pictures: &[Picture], rate: u64| {
        let timed = Feed::plain(pictures).timed(|index| {
            (
                Some(ClockTime::SECOND * index / rate),
                Some(ClockTime::SECOND / rate),
            )
        });
        timed.with_rate(rate as i32, 1)
    };
    let all = programme(30);
    // 60 to 24, by two of the ways in which converters round.
    for kept in [|slot: usize| slot * 5 / 2, |slot: usize| (slot * 5 + 2) / 2] {
        let reference = Vec::from_iter((0..12).map(|slot| all[kept(slot)].clone()));
        let blur =
            |picture| content::damage(picture, content::Damage::Blur, &mut Rng::with_seed(0));
        let clip = Clip {
            distorted: reference.iter().map(blur).collect(),
            reference,
        };
        let outcome = compare([&at_rate(&all, 60), &at_rate(&clip.distorted, 24)], "").ok();
        assert_eq!(
            outcome.each("ref-index"),
            Vec::from_iter((0..12).map(|slot| kept(slot) as u64))
        );
        assert_matches(
            &outcome.scores(),
            &oracle::score(&clip, DEFAULT_MODEL, "").frames,
            "60 to 24",
        );
        assert_eq!(warnings_about_the_streams(&outcome), [""; 0]);
    }
}

#[test]
fn repeated_and_backward_timestamps_are_named() {
    let feed = Feed::plain(&programme(8));
    for (times, words) in [
        ([0, 1, 2, 2, 2, 5, 6, 7], "dist_sink repeat: frame 3"),
        ([0, 1, 2, 3, 5, 4, 6, 7], "run backwards: frame 5"),
    ] {
        let muddled = feed
            .clone()
            .timed(|index| (Some(FRAME * times[index as usize]), Some(FRAME)));
        assert!(
            compare([&feed, &muddled], CHEAP).ok().warned(words),
            "{words}"
        );
        assert!(
            !compare([&feed, &muddled], &format!("{CHEAP} pairing=index"))
                .ok()
                .warned("timestamps")
        );
    }
}
