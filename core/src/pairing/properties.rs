//! What holds for any two streams, however odd their times and pictures.

use std::cell::Cell;
use std::sync::Arc;

use fastrand::Rng;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::{Just, Strategy, any, prop_oneof};

use super::{Lock, Pairer, PairingDecision, Rule, Signature, Timing};
use crate::format::Fingerprint;
use crate::fuzzing::runner;
use crate::{PerSide, Side};

const PERIOD: i64 = 40_000_000;
const MAX_FRAMES: usize = 80;

type Frame = (Timing, Option<Arc<Signature>>);

/// How a frame differs from the next one of a steady stream.
#[derive(Clone, Copy, Debug)]
enum Oddity {
    None,
    TimeStep(i64),
    PictureStep(usize),
    Duration(Option<u64>),
    Unread,
}

#[derive(Clone, Debug)]
struct Stream {
    start_time: i64,
    first_picture: usize,
    frames: Vec<Oddity>,
}

#[derive(Clone, Debug)]
struct Case {
    streams: PerSide<Stream>,
    rule: Rule,
    live: bool,
    /// The seed of the pictures' samples, and of the order in which frames arrive and expire.
    seed: u64,
}

/// A mostly steady stream.
fn stream(length: usize) -> impl Strategy<Value = Stream> {
    let frames = (24..760u32).prop_flat_map(move |steadiness| {
        let duration = (any::<u64>(), 0..64u32).prop_map(|(bits, shift)| bits >> shift);
        let oddity = prop_oneof![
            steadiness => Just(Oddity::None),
            8 => (-3 * PERIOD..30 * PERIOD).prop_map(Oddity::TimeStep),
            8 => (0..9usize).prop_map(Oddity::PictureStep),
            8 => option::of(duration).prop_map(Oddity::Duration),
            8 => Just(Oddity::Unread),
            1 => any::<i64>().prop_map(Oddity::TimeStep),
        ];
        vec(oddity, length)
    });
    (0..10 * PERIOD, 0..5usize, frames).prop_map(|(start_time, first_picture, frames)| Stream {
        start_time,
        first_picture,
        frames,
    })
}

fn case() -> impl Strategy<Value = Case> {
    let streams = (1..MAX_FRAMES).prop_flat_map(|length| (stream(length), stream(length)));
    let rule = prop_oneof![
        Just(Rule::Time),
        Just(Rule::Index),
        (0..2_000_000_000u64).prop_map(|max_delay| Rule::Content { max_delay }),
    ];
    (streams, rule, any::<bool>(), any::<u64>()).prop_map(
        |((reference, distorted), rule, live, seed)| Case {
            streams: PerSide {
                reference,
                distorted,
            },
            rule,
            live,
            seed,
        },
    )
}

impl Stream {
    /// The stream's frames, which run through the shared `pictures`.
    fn frames(&self, pictures: &[Arc<Signature>]) -> Vec<Frame> {
        let mut time = self.start_time;
        let mut picture = self.first_picture;
        let frame = |&oddity: &Oddity| {
            let mut time_step = PERIOD;
            let mut picture_step = 1;
            let mut duration = Some(PERIOD as u64);
            let mut is_read = true;
            match oddity {
                Oddity::None => {}
                Oddity::TimeStep(step) => time_step = step,
                Oddity::PictureStep(step) => picture_step = step,
                Oddity::Duration(odd) => duration = odd,
                Oddity::Unread => is_read = false,
            }
            time = time.saturating_add(time_step);
            picture += picture_step;
            let signature = is_read.then(|| pictures[picture % pictures.len()].clone());
            (Timing { time, duration }, signature)
        };
        self.frames.iter().map(frame).collect()
    }
}

/// The decisions, once both streams have been sent in a random order. Live frames expire at random.
fn decide(
    rule: Rule,
    streams: &PerSide<Vec<Frame>>,
    live: bool,
    rng: &mut Rng,
) -> Vec<PairingDecision> {
    let mut pairer = Pairer::new(rule, 0..u64::MAX);
    let bias = rng.f32();
    for side in Side::BOTH {
        pairer.set_live(side, live && rng.bool());
    }
    let mut rest = PerSide::from_fn(|side| streams[side].iter());
    while !Side::BOTH.into_iter().all(|side| pairer.has_ended(side)) {
        let side = Side::BOTH[usize::from(rng.f32() < 0.1 + 0.8 * bias)];
        match rest[side].next() {
            Some((timing, signature)) => pairer.push(side, *timing, signature.clone()),
            None => pairer.end(side),
        }
        if live && rng.u8(..20) == 0 {
            pairer.expire(side, rng.u64(..=pairer.counts(side).received));
        }
    }
    assert!(pairer.is_complete());
    assert_eq!(
        pairer.pair_count() + pairer.counts(Side::Distorted).unmatched,
        streams.distorted.len() as u64
    );
    pairer
        .decisions
        .iter()
        .map(|(decision, _)| decision.clone())
        .collect()
}

/// Returns the number of pairs.
fn check(case: &Case) -> u64 {
    let mut rng = Rng::with_seed(case.seed);
    let length = case.streams.distorted.frames.len();
    let picture = |_| {
        Arc::new(Signature::from(&Fingerprint(std::array::from_fn(|_| {
            rng.u16(..)
        }))))
    };
    let pictures: Vec<_> = (0..length).map(picture).collect();
    let streams = PerSide::from_fn(|side| case.streams[side].frames(&pictures));
    let decisions = decide(case.rule, &streams, case.live, &mut rng);

    let mut next = PerSide::<u64>::default();
    let mut may_pair = !matches!(case.rule, Rule::Content { .. });
    let mut pair_count = 0;
    for decision in decisions.iter().cloned() {
        match decision {
            PairingDecision::Pair {
                reference,
                distorted,
                ..
            } => {
                assert!(
                    may_pair && reference >= next.reference && distorted == next.distorted,
                    "{decisions:?}"
                );
                next.reference = reference + 1;
                next.distorted += 1;
                pair_count += 1;
            }
            PairingDecision::Unmatched { distorted } => {
                assert_eq!(distorted, next.distorted);
                next.distorted += 1;
            }
            PairingDecision::Advice(_) | PairingDecision::Overlays(_) => {}
            PairingDecision::Aligned(alignment) => may_pair = alignment.lock == Lock::Locked,
        }
    }
    assert_eq!(next.distorted, length as u64);
    if !case.live {
        assert_eq!(decide(case.rule, &streams, false, &mut rng), decisions);
    }
    pair_count
}

#[test]
fn every_frame_is_settled_once_in_order_and_files_do_not_race() {
    let pair_count = Cell::new(0);
    let outcome = runner(600).run(&case(), |case| {
        pair_count.set(pair_count.get() + check(&case));
        Ok(())
    });
    outcome.unwrap();
    assert!(pair_count.get() > 1000);
}
