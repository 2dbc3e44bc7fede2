//! `pairing=content` on real encodes.

use fastrand::Rng;
use gst::prelude::*;
use gst_video::VideoFormat;
use needs::needs;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::picture::{Geometry, Picture};
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome, Pipeline, compare};
use vmafcompare_tests::{clips, environment};

use crate::{BRISK, CHEAP, SMALL, assert_all_equal, programme, rendition};

const WIDE: Geometry = Geometry::new(320, 180, VideoFormat::I420);
const RATE: usize = 25;

/// Which reference frame each distorted frame shows: all in order, but for some drops, repeats and jumps.
fn mishaps(frames: usize, rng: &mut Rng) -> Vec<usize> {
    let mut sources = Vec::new();
    let mut next = 0;
    while next < frames {
        let end = frames.min(next + rng.usize(RATE..2 * RATE));
        sources.extend(next..end);
        next = end;
        match rng.u8(0..5) {
            _ if end + RATE > frames => {}
            0 | 1 => next += rng.usize(1..=2),
            2 | 3 => sources.extend(std::iter::repeat_n(end - 1, rng.usize(1..=3))),
            _ => next += rng.usize(5..15),
        }
    }
    sources
}

#[derive(Debug, Default)]
struct Record {
    /// Distorted frames that show a reference frame for the first time.
    pairable: usize,
    scored: usize,
    wrong: usize,
    /// The most of the pairable frames in a row that went unscored.
    longest_gap: usize,
}

impl Record {
    fn add(&mut self, outcome: &Outcome, sources: &[usize]) {
        let pairs: Vec<_> = outcome
            .each("dist-index")
            .into_iter()
            .zip(outcome.each("ref-index"))
            .collect();
        let is_first = |&index: &usize| index == 0 || sources[index - 1] != sources[index];
        let mut gap = 0;
        for index in (0..sources.len()).filter(is_first) {
            self.pairable += 1;
            gap = if pairs
                .iter()
                .any(|&(_, reference)| reference as usize == sources[index])
            {
                0
            } else {
                gap + 1
            };
            self.longest_gap = self.longest_gap.max(gap);
        }
        self.scored += pairs.len();
        self.wrong += pairs
            .iter()
            .filter(|&&(distorted, reference)| sources[distorted as usize] != reference as usize)
            .count();
    }
}

/// Sends the pictures through seeded mishaps, an encoder and a delay of up to 10 s either way.
fn trial(pictures: &[Picture], divisor: usize, quantiser: u32, seed: u64, record: &mut Record) {
    let rng = &mut Rng::with_seed(seed);
    let sources = mishaps(pictures.len(), rng);
    // Frames are lost before the encoder or after the decoder, and in that case some keep their times.
    let distorted = match seed % 3 {
        0 => rendition(
            &sources
                .iter()
                .map(|&source| pictures[source].clone())
                .collect::<Vec<_>>(),
            divisor,
            quantiser,
        ),
        _ => rendition(pictures, divisor, quantiser).only(sources.iter().copied()),
    };
    let mut repeats = 0;
    let distorted = distorted.timed(|index| {
        let position = index as usize;
        repeats += u64::from(position > 0 && sources[position] == sources[position - 1]);
        (
            Some(
                FRAME
                    * if seed % 3 == 2 {
                        sources[position] as u64 + repeats
                    } else {
                        index
                    },
            ),
            Some(FRAME),
        )
    });
    let delay = gst::ClockTime::from_mseconds(rng.u64(0..=10_000));
    let mut feeds = [Feed::plain(pictures), distorted];
    let late = usize::from(seed % 4 != 3);
    feeds[late] = feeds[late].clone().delayed(delay);
    let outcome = compare(
        feeds.each_ref(),
        &format!("{CHEAP} pairing=content max-delay=15000000000"),
    )
    .ok();
    record.add(&outcome, &sources);
}

/// Half-size encodes whose VMAF is at most `worst`, through this many trials.
fn check_encodes(name: &str, pictures: &[Picture], quantiser: u32, worst: f64, trials: u64) {
    let sample = compare(
        [&Feed::plain(pictures), &rendition(pictures, 2, quantiser)],
        "subsample=25",
    )
    .ok();
    let vmaf = sample.summary().get::<f64>("vmaf").unwrap();
    let mut record = Record::default();
    (0..trials).for_each(|seed| trial(pictures, 2, quantiser, seed, &mut record));
    environment::note(&format!(
        "alignment of {name} at VMAF {vmaf:.1}: {record:?}"
    ));
    assert!(
        vmaf <= worst && 1000 * record.wrong <= record.scored && record.longest_gap <= RATE / 2
    );
    assert!(100 * record.scored >= 98 * record.pairable);
}

fn check_generated_shots(trials: u64) {
    let shots = [
        (Shot::Moving(0.008), 100),
        (Shot::Moving(0.016), 80),
        (Shot::Moving(0.004), 80),
    ];
    check_encodes("generated shots", &film(WIDE, &shots, 1), 33, 40.0, trials);
}

fn check_real_clip(trials: u64) {
    let pictures = clips::decode(&clips::path("seeking_384x288.mp4"), VideoFormat::I420);
    check_encodes("a real clip", &pictures, 40, 40.0, trials);
}

#[test]
fn poor_encodes_of_generated_shots_are_followed() {
    check_generated_shots(4);
}

#[needs("clips")]
#[test]
fn poor_encodes_of_a_real_clip_are_followed() {
    check_real_clip(4);
}

#[needs("full-size")]
#[test]
fn poor_encodes_of_generated_shots_are_followed_in_many_trials() {
    check_generated_shots(32);
}

#[needs("full-size", "clips")]
#[test]
fn poor_encodes_of_a_real_clip_are_followed_in_many_trials() {
    check_real_clip(32);
}

#[test]
fn the_lock_holds_through_still_and_black_scenes() {
    let shots = [
        (Shot::Black, 20),
        (BRISK, 30),
        (Shot::Still, 70),
        (Shot::Black, 70),
        (BRISK, 20),
    ];
    let pictures = film(
        Geometry {
            width: 192,
            height: 108,
            ..WIDE
        },
        &shots,
        2,
    );
    let distorted = rendition(&pictures, 2, 30).delayed(FRAME * 31);
    let outcome = compare(
        [&Feed::plain(&pictures), &distorted],
        &format!("{CHEAP} pairing=content"),
    )
    .ok();
    assert_eq!(
        [outcome.each("ref-index"), outcome.each("dist-index")],
        [(); 2].map(|_| Vec::from_iter(0..210))
    );
    assert_eq!(
        (outcome.lock_states(), outcome.alignments.len()),
        (vec!["searching", "locked"], 2)
    );
    assert_eq!(
        outcome.alignments[1].1.get::<i64>("delay").unwrap(),
        31 * 40_000_000
    );
}

#[test]
fn unrelated_content_is_never_scored() {
    let [ours, theirs] =
        [1, 2].map(|seed| Feed::plain(&film(SMALL, &[(Shot::Black, 10), (BRISK, 120)], seed)));
    let outcome = compare([&ours, &theirs], &format!("{CHEAP} pairing=content"))
        .failed(&["no frames were paired", "max-delay of 2 s"]);
    assert_eq!(
        (
            outcome.lock_states(),
            outcome.frames.len(),
            outcome.count("dist-unmatched")
        ),
        (vec!["searching"], 0, 130)
    );
}

#[test]
fn nothing_is_scored_while_the_lock_is_lost() {
    let ours = programme(150);
    let theirs = film(SMALL, &[(BRISK, 50)], 9);
    let distorted = Feed::plain(&[&ours[..50], &theirs, &ours[104..]].concat());
    let outcome = compare(
        [&Feed::plain(&ours), &distorted],
        &format!("{CHEAP} pairing=content alarms=loss"),
    )
    .ok();
    assert_all_equal(&outcome, 96);
    let changes: Vec<_> = outcome
        .alignments
        .iter()
        .map(|(frames, fields)| (*frames, fields.get("state").unwrap()))
        .collect();
    assert_eq!(
        changes,
        [
            (0, "searching"),
            (0, "locked"),
            (50, "lost"),
            (50, "locked")
        ]
    );
    assert_eq!(outcome.alarm_changes(), [("loss", true), ("loss", false)]);
    assert_eq!(
        [
            outcome.count("ref-unmatched"),
            outcome.count("dist-unmatched")
        ],
        [54, 50]
    );
}

#[test]
fn a_lost_frame_is_one_unmatched_frame_with_or_without_new_times() {
    let whole = Feed::plain(&programme(20));
    let holed = whole.clone().only((0..20).filter(|&index| index != 7));
    let renumbered = Feed::new(holed.caps.clone(), holed.buffers.clone());
    for (distorted, pairing) in [
        (&holed, "timestamp"),
        (&holed, "content"),
        (&renumbered, "content"),
    ] {
        let outcome = compare([&whole, distorted], &format!("{CHEAP} pairing={pairing}")).ok();
        assert_all_equal(&outcome, 19);
        assert_eq!(
            [
                outcome.count("ref-unmatched"),
                outcome.count("dist-unmatched")
            ],
            [1, 0]
        );
        let dropped = outcome
            .alignments
            .last()
            .map(|(_, fields)| fields.get::<u64>("dropped").unwrap());
        assert_eq!(dropped, (pairing == "content").then_some(1));
    }
}

#[test]
fn offset_moves_the_search_and_the_scores_are_those_of_plain_pairing() {
    let pictures = programme(40);
    let reference = Feed::plain(&pictures);
    let distorted = rendition(&pictures, 1, 30);
    let late = distorted.clone().delayed(FRAME * 2510);
    let outcome = compare([&reference, &late], "pairing=content offset=100000000000").ok();
    assert_eq!(
        outcome.scores(),
        compare([&reference, &distorted], "").ok().scores()
    );
    assert_eq!(
        outcome.alignments[1].1.get::<i64>("delay").unwrap(),
        100_400_000_000
    );
}

/// Each side's source has two buffers, and lends the next only when it has one back.
#[test]
fn waiting_frames_do_not_hold_the_producers_buffers() {
    let feed = Feed::plain(&programme(80));
    let pipeline = Pipeline::comparing(&format!("{CHEAP} pairing=content"));
    pipeline.play();
    std::thread::scope(|scope| {
        for (name, feed) in [
            ("ref", feed.clone()),
            ("dist", feed.clone().delayed(FRAME * 45)),
        ] {
            let pipeline = &pipeline;
            scope.spawn(move || {
                let pool = gst::BufferPool::new();
                let mut config = pool.config();
                config.set_params(Some(&feed.caps), feed.buffers[0].size() as u32, 2, 2);
                pool.set_config(config).unwrap();
                pool.set_active(true).unwrap();
                for original in &feed.buffers {
                    let mut buffer = pool.acquire_buffer(None).unwrap();
                    buffer
                        .make_mut()
                        .copy_from_slice(0, &original.map_readable().unwrap())
                        .unwrap();
                    buffer.make_mut().set_pts(original.pts());
                    pipeline.send(
                        name,
                        &Feed {
                            caps: feed.caps.clone(),
                            buffers: vec![buffer],
                        },
                    );
                }
                pipeline.end(name);
            });
        }
    });
    assert_all_equal(&pipeline.finish().ok(), 80);
}

#[test]
fn a_first_frame_that_a_seek_has_clipped_does_not_set_the_rate() {
    let duration = |index| {
        if index == 0 {
            gst::ClockTime::MSECOND
        } else {
            FRAME
        }
    };
    let feed =
        Feed::plain(&programme(30)).timed(|index| (Some(FRAME * index), Some(duration(index))));
    assert_all_equal(
        &compare(
            [&feed, &feed],
            &format!("{CHEAP} pairing=content max-memory=1000000"),
        )
        .ok(),
        30,
    );
}
