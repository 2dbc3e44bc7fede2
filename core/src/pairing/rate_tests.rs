//! A reference beside a stream of a lower rate.

use std::sync::Arc;

use fastrand::Rng;

use super::*;
use crate::Side::{Distorted, Reference};
use crate::format::Fingerprint;

const SECOND: u64 = 1_000_000_000;
const FRAMES: u64 = 120;

/// The reference frame that a converter shows in a slot, given the two rates.
type Converter = fn(u64, [u64; 2]) -> u64;

const FPS_FILTER: Converter = |slot, [from, to]| ((2 * slot + 1) * from).div_ceil(2 * to) - 1;
const NEAREST: Converter = |slot, [from, to]| (2 * slot * from + to) / (2 * to);
const LAGGING: Converter =
    |slot, [from, to]| slot.max((slot * from / to).saturating_sub(from / to));

struct Outcome {
    /// Each pair's slot and reference frame.
    pairs: Vec<(u64, u64)>,
    /// The reference frames that motion runs over.
    motion: Vec<u64>,
}

/// The reference stands still up to frame `still`. Times are rounded to milliseconds, as in Matroska.
fn pair_up(rule: Rule, rates: [u64; 2], convert: Converter, still: u64, lost: &[u64]) -> Outcome {
    let signature = |frame: u64| {
        let mut random = Rng::with_seed(frame.max(still));
        let cells = std::array::from_fn(|_| random.u16(..));
        Some(Arc::new(Signature::from(&Fingerprint(cells))))
    };
    let timing = |index: u64, rate: u64| Timing {
        time: ((index * 1000 + rate / 2) / rate * 1_000_000) as i64,
        duration: Some(SECOND / rate),
    };
    let [from, to] = rates;
    let mut pairer = Pairer::new(rule, 0..u64::MAX);
    pairer.announce_period(Reference, Some(SECOND / from));
    pairer.announce_period(Distorted, Some(SECOND / to));
    let slots: Vec<_> = (0..FRAMES * to / from)
        .filter(|slot| !lost.contains(slot))
        .collect();
    for &slot in &slots {
        pairer.push(Distorted, timing(slot, to), signature(convert(slot, rates)));
    }
    pairer.end(Distorted);
    for frame in 0..FRAMES {
        pairer.push(Reference, timing(frame, from), signature(frame));
    }
    pairer.end(Reference);
    let pairs = pairer
        .decisions
        .iter()
        .filter_map(|(decision, _)| match *decision {
            PairingDecision::Pair {
                reference,
                distorted,
                ..
            } => Some((slots[distorted as usize], reference)),
            _ => None,
        });
    let (extent, is_final) = pairer.motion_extent();
    assert!(is_final && pairer.is_complete());
    Outcome {
        pairs: pairs.collect(),
        motion: (0..extent)
            .map(|at| pairer.motion_frame(at).unwrap())
            .collect(),
    }
}

const RATES: [[u64; 2]; 6] = [[60, 30], [60, 24], [60, 25], [50, 30], [30, 25], [60, 10]];

#[test]
fn the_frames_that_any_converter_kept_are_found() {
    for rates in RATES {
        for convert in [FPS_FILTER, NEAREST, LAGGING] {
            let outcome = pair_up(Rule::Time, rates, convert, 0, &[]);
            let slots = 0..FRAMES * rates[1] / rates[0];
            let kept: Vec<_> = slots.clone().map(|slot| convert(slot, rates)).collect();
            assert_eq!(
                outcome.pairs,
                Vec::from_iter(slots.zip(kept.clone())),
                "{rates:?}"
            );
            assert_eq!(outcome.motion[..kept.len()], kept, "{rates:?}");
        }
    }
}

#[test]
fn lost_frames_leave_motion_as_it_was() {
    let by_content = Rule::Content {
        max_delay: SECOND / 2,
    };
    for (rule, rates) in RATES
        .map(|rates| (Rule::Time, rates))
        .into_iter()
        .chain([(by_content, [60, 30])])
    {
        for convert in [FPS_FILTER, NEAREST] {
            let whole = pair_up(rule, rates, convert, 0, &[]);
            let holed = pair_up(rule, rates, convert, 0, &[9, 12, 13, 14, 15, 16, 17]);
            assert_eq!(holed.motion, whole.motion, "{rule:?} at {rates:?}");
            assert_eq!(
                holed.pairs.len() + 7,
                whole.pairs.len(),
                "{rule:?} at {rates:?}"
            );
        }
    }
}

#[test]
fn a_still_opening_leads_to_no_wrong_pair() {
    const STILL: u64 = 40;
    for rates in RATES {
        for convert in [FPS_FILTER, NEAREST, LAGGING] {
            let pairs = pair_up(Rule::Time, rates, convert, STILL, &[]).pairs;
            let slots = FRAMES * rates[1] / rates[0];
            assert!(pairs.len() as u64 + 3 >= slots, "{rates:?}");
            for (slot, frame) in pairs {
                let kept = convert(slot, rates);
                // Where the picture first moves, the cadence may be ahead.
                let is_onset = kept <= STILL && frame <= STILL + 2 * rates[0] / rates[1];
                assert!(
                    frame == kept || is_onset,
                    "{rates:?}: slot {slot} has {frame}, not {kept}"
                );
            }
        }
    }
}
