use std::ops::Range;

use super::*;
use crate::PerSide;
use crate::Side::{self, Distorted, Reference};

const ALL: Range<u64> = 0..u64::MAX;

const MS: i64 = 1_000_000;

fn stream(times: impl IntoIterator<Item = i64>, duration: Option<i64>) -> Vec<Timing> {
    times
        .into_iter()
        .map(|time| Timing {
            time: time * MS,
            duration: duration.map(|length| (length * MS) as u64),
        })
        .collect()
}

type Outcome = (Vec<(u64, u64)>, [(u64, bool); 2]);

/// The pairs, and each side's unmatched count and whether it was longer. No order of arrival may change them.
fn pair_up(rule: Rule, [reference, distorted]: [&[Timing]; 2]) -> Outcome {
    let run = |pick: fn(usize) -> Side| {
        let mut pairer = Pairer::new(rule, ALL);
        let mut remaining = PerSide {
            reference: reference.iter(),
            distorted: distorted.iter(),
        };
        for turn in 0..reference.len() + distorted.len() + 2 {
            let side = if pairer.has_ended(pick(turn)) {
                pick(turn).other()
            } else {
                pick(turn)
            };
            match remaining[side].next() {
                Some(&timing) => pairer.push(side, timing, None),
                None => pairer.end(side),
            }
        }
        assert!(pairer.is_complete());
        let pair = |(decision, _): &(PairingDecision, _)| match *decision {
            PairingDecision::Pair {
                reference,
                distorted,
                ..
            } => Some((reference, distorted)),
            _ => None,
        };
        let pairs = pairer.decisions.iter().filter_map(pair).collect();
        (
            pairs,
            Side::BOTH.map(|side| (pairer.counts(side).unmatched, pairer.counts(side).longer)),
        )
    };
    let outcome = run(|turn| Side::BOTH[turn % 2]);
    assert_eq!(run(|_| Reference), outcome);
    assert_eq!(run(|_| Distorted), outcome);
    outcome
}

#[test]
fn a_lost_frame_leaves_one_unmatched() {
    let whole = stream([0, 40, 80, 120], Some(40));
    let holed = stream([0, 40, 120], Some(40));
    assert_eq!(
        pair_up(Rule::Time, [&whole, &holed]),
        (vec![(0, 0), (1, 1), (3, 2)], [(1, false), (0, false)])
    );
    assert_eq!(
        pair_up(Rule::Time, [&holed, &whole]),
        (vec![(0, 0), (1, 1), (2, 3)], [(0, false), (1, false)])
    );
}

#[test]
fn a_faster_side_is_not_longer_and_nothing_repeats() {
    let fast = stream([0, 20, 40, 60], Some(20));
    let slow = stream([0, 40], Some(40));
    assert_eq!(
        pair_up(Rule::Time, [&fast, &slow]),
        (vec![(0, 0), (2, 1)], [(2, false), (0, false)])
    );
    assert_eq!(
        pair_up(Rule::Time, [&slow, &fast]),
        (vec![(0, 0), (1, 2)], [(0, false), (2, false)])
    );
}

#[test]
fn the_nearest_frame_wins_when_durations_are_missing_or_wrong() {
    for duration in [None, Some(1000)] {
        let reference = stream([0, 40, 80, 120], duration);
        let distorted = stream([37, 83], duration);
        assert_eq!(
            pair_up(Rule::Time, [&reference, &distorted]).0,
            [(1, 0), (2, 1)]
        );
    }
}

#[test]
fn streams_that_do_not_overlap_give_no_pair() {
    for duration in [None, Some(40)] {
        assert_eq!(
            pair_up(
                Rule::Time,
                [&stream([0, 40], duration), &stream([500, 540], duration)]
            )
            .0,
            []
        );
    }
}

#[test]
fn index_pairing_ignores_time_and_the_surplus() {
    let long = stream([0, 40, 80], Some(40));
    let short = stream([900, 10], None);
    assert_eq!(
        pair_up(Rule::Index, [&long, &short]),
        (vec![(0, 0), (1, 1)], [(0, true), (0, false)])
    );
    assert_eq!(
        pair_up(Rule::Index, [&short, &long]),
        (vec![(0, 0), (1, 1)], [(0, false), (1, true)])
    );
}

#[test]
fn expired_frames_keep_their_index() {
    let mut pairer = Pairer::new(Rule::Index, ALL);
    for _ in 0..3 {
        pairer.push(Reference, Timing::default(), None);
    }
    pairer.expire(Reference, 2);
    for _ in 0..3 {
        pairer.push(Distorted, Timing::default(), None);
    }
    assert_eq!(
        pairer.decisions.back(),
        Some(&(
            PairingDecision::Pair {
                index: 0,
                reference: 2,
                distorted: 2
            },
            PerSide::from_fn(|_| 2)
        ))
    );
}
