//! Which value to try next. Values are positions on a grid.

use std::collections::BTreeMap;

use crate::pchip::Pchip;

#[derive(Clone, Copy)]
pub struct Try {
    /// How far it is past the target, on a scale that is roughly linear in the value.
    pub margin: f64,
    pub has_met: bool,
    pub bytes: u64,
}

pub struct Strategy {
    count: usize,
    tries: BTreeMap<usize, Try>,
}

impl Strategy {
    pub fn new(count: usize) -> Self {
        Self {
            count,
            tries: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, position: usize, outcome: Try) {
        self.tries.insert(position, outcome);
    }

    /// From a position to its rank by cheapness, and back. A higher CRF is cheaper, and a higher bitrate dearer.
    fn rank(&self, position: usize) -> usize {
        let bytes = |end: Option<(_, &Try)>| end.map(|(_, of)| of.bytes);
        if bytes(self.tries.first_key_value()) >= bytes(self.tries.last_key_value()) {
            position
        } else {
            self.count - 1 - position
        }
    }

    fn ranked(&self) -> BTreeMap<usize, Try> {
        self.tries
            .iter()
            .map(|(&position, &of)| (self.rank(position), of))
            .collect()
    }

    /// The cheapest that has met the target.
    pub fn best(&self) -> Option<usize> {
        let (&rank, _) = self.ranked().iter().rfind(|(_, of)| of.has_met)?;
        Some(self.rank(rank))
    }

    /// The one that is expected to score best.
    pub fn dearest(&self) -> usize {
        self.rank(0)
    }

    /// Nothing once the best has a cheaper neighbour that misses, or the range has ended.
    pub fn next(&self) -> Option<usize> {
        let (last, tries) = (self.count - 1, self.ranked());
        match Vec::from_iter(&tries)[..] {
            [] => return Some(last / 2),
            [(&first, only)] if last > 0 => {
                let stride = self.count.div_ceil(5);
                return Some(if only.has_met || first == 0 {
                    last.min(first + stride)
                } else {
                    first.saturating_sub(stride)
                });
            }
            _ => {}
        }
        let low = self.best().map_or(0, |best| self.rank(best) + 1);
        let end = tries
            .range(low..)
            .next()
            .map_or(self.count, |(&rank, _)| rank);
        let points = Vec::from_iter(tries.iter().map(|(&rank, of)| [rank as f64, of.margin]));
        let curve = (low < end).then(|| Pchip::new(points.clone()))?;
        let predicted = |rank: usize| {
            let x = rank as f64;
            let along = |[from, to]: [[f64; 2]; 2]| {
                from[1] + (to[1] - from[1]) * (x - from[0]) / (to[0] - from[0])
            };
            match points[..] {
                [first, second, ..] if x < first[0] => along([first, second]),
                [.., before, last] if x > last[0] => along([before, last]),
                _ => curve.at(x),
            }
        };
        // Where interpolation has not settled it by now, the curve has steps, and halving is surer.
        let guess = if tries.len() >= 5 && tries.len() % 2 == 1 {
            low.midpoint(end - 1)
        } else {
            (low..end)
                .rfind(|&rank| predicted(rank) >= 0.0)
                .unwrap_or(low)
        };
        Some(self.rank(guess))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The best position, and the number of tries.
    fn search(count: usize, margin: impl Fn(usize) -> f64) -> (Option<usize>, usize) {
        let mut strategy = Strategy::new(count);
        while let Some(position) = strategy.next() {
            assert!(!strategy.tries.contains_key(&position));
            let margin = margin(position);
            let bytes = (1e6 + 1e3 * margin) as u64;
            strategy.add(
                position,
                Try {
                    margin,
                    has_met: margin >= 0.0,
                    bytes,
                },
            );
        }
        (strategy.best(), strategy.tries.len())
    }

    #[test]
    fn a_bent_curve_takes_at_most_five_tries_whichever_way_it_runs() {
        let bent = |position: f64| -position - 0.01 * position.powi(2);
        for edge in 0..23 {
            let margin = |position: usize| bent(position as f64) - bent(edge as f64 + 0.4);
            for (found, expected) in [
                (search(23, margin), edge),
                (search(23, |at| margin(22 - at)), 22 - edge),
            ] {
                assert!(
                    found.0 == Some(expected) && found.1 <= 5,
                    "{found:?} for {expected}"
                );
            }
        }
    }

    #[test]
    fn a_cliff_and_a_target_out_of_reach_end_too() {
        let (best, tries) = search(
            100,
            |at| if at <= 83 { 0.1 } else { -50.0 } - at as f64 / 1e3,
        );
        assert!(best == Some(83) && tries < 18, "{tries}");
        assert_eq!(search(23, |at| -1.0 - at as f64), (None, 3));
        assert_eq!(search(1, |_| 1.0), (Some(0), 1));
        assert_eq!(search(2, |at| at as f64 - 0.5), (Some(1), 2));
    }
}
