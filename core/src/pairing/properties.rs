//! What holds for any two streams, however odd their times and pictures.

use std::sync::Arc;

use crate::Side::{self, Distorted};
use crate::format::Fingerprint;
use fastrand::Rng;

use super::{Lock, Pairer, PairingDecision, Rule, Signature, Timing};
use trials::repeat;

const PERIOD: i64 = 40_000_000;

type Frame = (Timing, Option<Arc<Signature>>);

/// Mostly steady, through the shared `pictures`.
fn stream(pictures: &[Arc<Signature>], rng: &mut Rng) -> Vec<Frame> {
    let (mut time, mut moment, oddness) = (rng.i64(0..10 * PERIOD), rng.usize(..5), rng.u8(5..100));
    let frame = |_| {
        let (mut step, mut duration, mut is_read) = ((PERIOD, 1), Some(PERIOD as u64), true);
        match rng.u8(..oddness.max(8)) {
            0 => step.0 = rng.i64(-3 * PERIOD..30 * PERIOD),
            1 => step.1 = rng.usize(..9),
            2 => duration = rng.bool().then(|| rng.u64(..) >> rng.u8(..64)),
            3 => is_read = false,
            4 if rng.u8(..8) == 0 => step.0 = rng.i64(..),
            _ => {}
        }
        (time, moment) = (time.saturating_add(step.0), moment + step.1);
        (
            Timing { time, duration },
            is_read.then(|| pictures[moment % pictures.len()].clone()),
        )
    };
    (0..pictures.len()).map(frame).collect()
}

/// The decisions, once both streams have been sent in a random order. Live frames expire at random.
fn rule_on(
    rule: Rule,
    streams: &[Vec<Frame>; 2],
    live: bool,
    rng: &mut Rng,
) -> Vec<PairingDecision> {
    let (mut pairer, bias) = (Pairer::new(rule, 0..u64::MAX), rng.f32());
    Side::BOTH
        .into_iter()
        .for_each(|side| pairer.set_live(side, live && rng.bool()));
    let mut rest = streams.each_ref().map(|stream| stream.iter());
    while !Side::BOTH.into_iter().all(|side| pairer.has_ended(side)) {
        let side = Side::BOTH[usize::from(rng.f32() < 0.1 + 0.8 * bias)];
        match rest[side as usize].next() {
            Some((timing, signature)) => pairer.push(side, *timing, signature.clone()),
            None => pairer.end(side),
        }
        if live && rng.u8(..20) == 0 {
            pairer.expire(side, rng.u64(..=pairer.counts(side).received));
        }
    }
    assert!(pairer.is_complete());
    assert_eq!(
        pairer.pair_count() + pairer.counts(Distorted).unmatched,
        streams[1].len() as u64
    );
    pairer
        .decisions
        .iter()
        .map(|&(decision, _)| decision)
        .collect()
}

#[test]
fn every_frame_is_settled_once_in_order_and_files_do_not_race() {
    let mut pair_count = 0;
    repeat(600, |rng| {
        let picture = |rng: &mut Rng| {
            Arc::new(Signature::from(&Fingerprint(std::array::from_fn(|_| {
                rng.u16(..)
            }))))
        };
        let pictures: Vec<_> = (0..rng.usize(1..80)).map(|_| picture(rng)).collect();
        let streams = [(); 2].map(|_| stream(&pictures, rng));
        let rule = [
            Rule::Time,
            Rule::Index,
            Rule::Content {
                max_delay: rng.u64(..2_000_000_000),
            },
        ][rng.usize(..3)];
        let live = rng.bool();
        let decisions = rule_on(rule, &streams, live, rng);

        let (mut next, mut may_pair) = ([0; 2], !matches!(rule, Rule::Content { .. }));
        for &decision in &decisions {
            match decision {
                PairingDecision::Pair {
                    reference,
                    distorted,
                    ..
                } => {
                    assert!(
                        may_pair && reference >= next[0] && distorted == next[1],
                        "{decisions:?}"
                    );
                    (next, pair_count) = ([reference + 1, distorted + 1], pair_count + 1);
                }
                PairingDecision::Unmatched { distorted } => {
                    assert_eq!(std::mem::replace(&mut next[1], distorted + 1), distorted)
                }
                PairingDecision::Aligned(alignment) => may_pair = alignment.lock == Lock::Locked,
            }
        }
        assert_eq!(next[1], streams[1].len() as u64);
        if !live {
            assert_eq!(rule_on(rule, &streams, false, rng), decisions);
        }
    });
    assert!(pair_count > 1000);
}
