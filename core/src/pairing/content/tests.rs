//! The aligner alone, on made-up fingerprints, frame by frame as in a live run.

use std::ops::Range;
use std::sync::Arc;

use crate::PerSide;
use crate::Side::{self, Distorted, Reference};
use crate::format::Fingerprint;

use super::{Advice, Alignment, Lock};
use crate::pairing::{Pairer, PairingDecision, Rule, Signature, Timing};

const MS: i64 = 1_000_000;
const MAX_DELAY: u64 = 3_000 * MS as u64;

/// From -0.5 to 0.5.
fn noise(seed: u64, cell: usize) -> f64 {
    let mixed = (seed << 16 | cell as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as f64 / f64::from(1 << 24)
        - 0.5
}

/// A moment of a scene whose cells all swing at their own pace, with noises that each have a seed and so many levels.
fn picture(scene: u64, moment: i64, noises: [(u64, f64); 2]) -> Arc<Signature> {
    let level = |cell| {
        128.0
            + 60.0 * (9.0 * noise(scene, cell) + moment as f64 * 0.4 * noise(scene + 1, cell)).sin()
    };
    let noisy = |cell| {
        let errors = noises.map(|(seed, levels)| levels * noise(seed, cell));
        level(cell) + errors.iter().sum::<f64>()
    };
    let cells = std::array::from_fn(|cell| (noisy(cell) * 256.0) as u16);
    Arc::new(Signature::from(&Fingerprint(cells)))
}

/// A side's frames: the millisecond at which each arrives, and the moment that it shows.
struct Stream {
    scene: u64,
    period: i64,
    frames: Vec<(i64, i64)>,
    /// The moments that there was no room to read.
    unread: Range<i64>,
    /// The milliseconds between keyframes, each of which brings coding errors of its own.
    keyframe_period: Option<i64>,
}

fn stream(start: i64, period: i64, moments: impl IntoIterator<Item = i64>) -> Stream {
    Stream {
        scene: 10,
        period,
        unread: 0..0,
        keyframe_period: None,
        frames: (0..)
            .map(|index| start + period * index)
            .zip(moments)
            .collect(),
    }
}

#[derive(Default)]
struct Trace {
    /// The moments that each pair's frames show.
    pairs: Vec<[i64; 2]>,
    /// Each with the millisecond at which it was reported.
    alignments: Vec<(i64, Alignment)>,
    advice: Vec<Advice>,
    most_waiting: u64,
}

impl Trace {
    fn states(&self) -> Vec<Lock> {
        let mut states: Vec<_> = self
            .alignments
            .iter()
            .map(|(_, alignment)| alignment.lock)
            .collect();
        states.dedup();
        states
    }

    fn last(&self) -> Alignment {
        self.alignments.last().unwrap().1
    }

    #[track_caller]
    fn assert_right(&self, count: usize) {
        assert_eq!(
            Vec::from_iter(self.pairs.iter().filter(|pair| pair[0] != pair[1])),
            [] as [&[i64; 2]; 0]
        );
        assert_eq!(
            self.pairs.len(),
            count,
            "{:?}",
            Vec::from_iter(self.pairs.iter().map(|pair| pair[0]))
        );
    }
}

fn align([reference, distorted]: [&Stream; 2]) -> Trace {
    let streams = PerSide {
        reference,
        distorted,
    };
    let rule = Rule::Content {
        max_delay: MAX_DELAY,
    };
    let mut pairer = Pairer::new(rule, 0..u64::MAX);
    let mut trace = Trace::default();
    let frames = |side: Side| {
        streams[side]
            .frames
            .iter()
            .map(move |&(time, moment)| (time, side, moment))
    };
    let mut arrivals: Vec<_> = Side::BOTH.into_iter().flat_map(frames).collect();
    arrivals.sort_by_key(|&(time, ..)| time);
    for side in Side::BOTH {
        pairer.set_live(side, true);
    }
    for (count, &(time, side, moment)) in (1..).zip(&arrivals) {
        let Stream {
            scene,
            period,
            ref unread,
            keyframe_period,
            ..
        } = *streams[side];
        let timing = Timing {
            time: time * MS,
            duration: Some((period * MS) as u64),
        };
        // The reference has fresh grain in every frame, and the encode has the same noise whenever it shows a moment.
        let noise = if side == Reference {
            (1000 + count as u64, 0.5)
        } else {
            (moment as u64 + 500_000, 4.0)
        };
        let coding_errors =
            keyframe_period.map_or((0, 0.0), |period| (900_000 + (time / period) as u64, 1.0));
        pairer.push(
            side,
            timing,
            (!unread.contains(&moment)).then(|| picture(scene, moment, [noise, coding_errors])),
        );
        if count == arrivals.len() {
            for side in Side::BOTH {
                pairer.end(side);
            }
        }
        trace.most_waiting = trace
            .most_waiting
            .max(pairer.counts(side).received - pairer.first_undecided(side));
        for (decision, _) in pairer.decisions.drain(..) {
            let shown = |side: Side, index: u64| streams[side].frames[index as usize].1;
            match decision {
                PairingDecision::Pair {
                    reference,
                    distorted,
                    ..
                } => trace
                    .pairs
                    .push([shown(Reference, reference), shown(Distorted, distorted)]),
                PairingDecision::Aligned(alignment) => trace.alignments.push((time, alignment)),
                PairingDecision::Advice(advice) => trace.advice.push(advice),
                PairingDecision::Unmatched { .. } | PairingDecision::Overlays(_) => {}
            }
        }
    }
    assert!(pairer.is_complete());
    trace
}

#[test]
fn it_locks_within_a_second_of_the_overlap_early_or_late() {
    for delay in [0, 17, 1234, 3000, -500, -3000] {
        let trace = align([&stream(3000, 40, 0..150), &stream(3000 + delay, 40, 0..150)]);
        trace.assert_right(150);
        let [(_, searching), (when, locked)] = trace.alignments[..] else {
            panic!("{delay}: {:?}", trace.alignments)
        };
        assert_eq!(
            (searching.lock, locked.lock, locked.delay),
            (Lock::Searching, Lock::Locked, delay * MS)
        );
        assert!(
            when - (3000 + delay.max(0)) <= 1000,
            "{delay}: locked at {when}"
        );
    }
}

#[test]
fn it_never_locks_on_other_content_or_beyond_the_greatest_delay() {
    let reference = stream(4000, 40, 0..400);
    let others = [
        Stream {
            scene: 20,
            ..stream(4000, 40, 0..400)
        },
        stream(4000, 40, 1000..1400),
        stream(4000 + 3080, 40, 0..400),
        stream(4000 - 3080, 40, 0..400),
        stream(4000, 40, [7; 400]),
    ];
    for distorted in others {
        let trace = align([&reference, &distorted]);
        assert_eq!(
            (trace.states(), trace.pairs.len()),
            (vec![Lock::Searching], 0)
        );
        assert!(
            trace.most_waiting <= 200,
            "{} frames waited",
            trace.most_waiting
        );
    }
}

#[test]
fn a_delay_beyond_the_search_is_named_once_early_or_late() {
    for delay in [5000, 60_000, -8000] {
        let frames = 100 + i64::abs(delay) / 40;
        let trace = align([
            &stream(9000, 40, 0..frames),
            &stream(9000 + delay, 40, 0..frames),
        ]);
        assert_eq!(
            (trace.pairs.len(), &trace.advice[..]),
            (0, &[Advice::DelayBeyondSearch(delay * MS)][..])
        );
    }
}

#[test]
fn drops_and_repeats_are_followed_and_counted() {
    let moments = (0..30)
        .chain(32..60)
        .chain([59; 3])
        .chain(60..90)
        .chain(140..200);
    let trace = align([&stream(0, 40, 0..200), &stream(1000, 40, moments)]);
    trace.assert_right(148);
    assert_eq!(
        trace.last(),
        Alignment {
            lock: Lock::Locked,
            delay: -960 * MS,
            dropped: 52,
            repeated: 3
        }
    );
}

#[test]
fn it_relocks_within_half_a_second_of_the_pictures_return() {
    let moments = (0..50).chain(5000..5100).chain(140..200);
    let trace = align([&stream(0, 40, 0..250), &stream(1000, 40, moments)]);
    trace.assert_right(110);
    assert_eq!(
        trace.states(),
        [Lock::Searching, Lock::Locked, Lock::Lost, Lock::Locked]
    );
    let relocked = trace.alignments.last().unwrap().0;
    let returned = 1000 + 150 * 40;
    assert!(relocked - returned <= 500, "relocked at {relocked}");
}

#[test]
fn the_lock_holds_through_a_grainy_still() {
    let moments = || (0..40).chain([40; 300]).chain(41..80);
    let trace = align([&stream(0, 40, moments()), &stream(2000, 40, moments())]);
    trace.assert_right(379);
    assert_eq!(trace.alignments.len(), 2, "{:?}", trace.alignments);
}

#[test]
fn a_still_that_the_references_keyframes_disturb_loses_no_frame() {
    let moments = || (0..40).chain([40; 300]).chain(41..80);
    for period in [240, 560, 840, 1000] {
        let reference = Stream {
            keyframe_period: Some(period),
            ..stream(0, 40, moments())
        };
        align([&reference, &stream(2000, 40, moments())]).assert_right(379);
    }
}

#[test]
fn frame_rates_that_differ_are_no_drops_or_repeats() {
    let halved = align([
        &stream(0, 20, 0..200),
        &stream(700, 40, (0..200).step_by(2)),
    ]);
    let doubled = align([
        &stream(0, 40, 0..100),
        &stream(700, 20, (0..200).map(|index| index / 2)),
    ]);
    let converted = align([
        &stream(0, 50, 0..120),
        &stream(700, 60, (0..100).map(|index| (index * 6 + 2) / 5)),
    ]);
    for trace in [halved, doubled, converted] {
        trace.assert_right(100);
        assert_eq!(
            (
                trace.last().dropped,
                trace.last().repeated,
                trace.states().len()
            ),
            (0, 0, 2)
        );
    }
}

#[test]
fn a_freeze_pairs_nothing_twice() {
    for length in [20, 200] {
        let moments = (0..50)
            .chain(std::iter::repeat_n(49, length))
            .chain(50 + length as i64..300);
        align([&stream(0, 40, 0..300), &stream(500, 40, moments)]).assert_right(300 - length);
    }
}

#[test]
fn the_lock_holds_through_frames_that_were_not_read() {
    for unread in [[40..90, 0..0], [0..0, 40..90], [40..90, 60..110]] {
        let [reference, distorted] = [(0, 0), (1, 300)].map(|(side, start)| Stream {
            unread: unread[side].clone(),
            ..stream(start, 40, 0..150)
        });
        let trace = align([&reference, &distorted]);
        trace.assert_right(150);
        assert_eq!(trace.alignments.len(), 2, "{:?}", trace.alignments);
    }
}
