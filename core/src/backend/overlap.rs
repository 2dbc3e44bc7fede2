//! How much of the transfer queue's work ran while the compute queue was at work too.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

/// A copy ends before its own batch begins, so it can only have met a few batches before that one.
const BATCHES_REMEMBERED: usize = 64;

/// Spans are on the device's clock, which both queues share.
#[derive(Clone, Debug, Default)]
pub struct Overlap {
    /// All the time that copies took.
    pub copying: Duration,
    /// The part of it during which a batch ran.
    pub hidden: Duration,
    batches: VecDeque<Range<Duration>>,
}

impl Overlap {
    /// Adds a batch and the copies that brought its frames. Batches come in the order of their submission.
    #[doc(hidden)]
    pub fn add(
        &mut self,
        batch: Range<Duration>,
        copies: impl IntoIterator<Item = Range<Duration>>,
    ) {
        self.batches.truncate(BATCHES_REMEMBERED - 1);
        self.batches.push_front(batch);
        for copy in copies {
            let shared = |batch: &Range<Duration>| {
                batch
                    .end
                    .min(copy.end)
                    .saturating_sub(batch.start.max(copy.start))
            };
            self.copying += copy.end.saturating_sub(copy.start);
            self.hidden += self.batches.iter().map(shared).sum();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_time_inside_a_batch_is_hidden() {
        let span = |start, end| Duration::from_micros(start)..Duration::from_micros(end);
        let mut overlap = Overlap::default();
        overlap.add(span(10, 100), [span(0, 10)]);
        assert_eq!(
            (overlap.copying.as_micros(), overlap.hidden.as_micros()),
            (10, 0)
        );
        overlap.add(span(110, 200), [span(20, 30)]);
        overlap.add(span(200, 300), [span(95, 115)]);
        assert_eq!(
            (overlap.copying.as_micros(), overlap.hidden.as_micros()),
            (40, 20)
        );
    }
}
