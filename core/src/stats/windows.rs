//! Cutting running time into windows.

use std::ops::Range;

/// After a longer leap in time, one long window stands for all the empty ones.
const MAX_EMPTY_WINDOWS: u64 = 64;

/// Windows start at the multiples of their length.
pub struct Windows {
    length: u64,
    open: Option<Range<u64>>,
}

impl Windows {
    /// Returns `None` for a length of 0.
    pub fn new(length: u64) -> Option<Self> {
        (length > 0).then_some(Self { length, open: None })
    }

    /// Closes the open window if `time` lies after it. Call this until it gives nothing.
    pub fn close_before(&mut self, time: u64) -> Option<Range<u64>> {
        let start = time - time % self.length;
        let open = self
            .open
            .get_or_insert(start..start.saturating_add(self.length));
        if time < open.end || open.end == u64::MAX {
            return None;
        }
        let is_leap = (start - open.end) / self.length > MAX_EMPTY_WINDOWS;
        let next_end = if is_leap {
            start
        } else {
            open.end.saturating_add(self.length)
        };
        Some(std::mem::replace(open, open.end..next_end))
    }

    /// The last window, cut off at `end`.
    pub fn finish(self, end: u64) -> Option<Range<u64>> {
        self.open
            .map(|open| open.start..end.clamp(open.start, open.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_leave_no_gap_and_a_leap_makes_no_flood() {
        let mut windows = Windows::new(10).unwrap();
        let mut closed =
            |time| std::iter::from_fn(|| windows.close_before(time)).collect::<Vec<_>>();
        assert_eq!([closed(25), closed(29), closed(3)], [[], [], []]);
        assert_eq!(closed(51), [20..30, 30..40, 40..50]);
        assert_eq!(closed(1_000_005), [50..60, 60..1_000_000]);
        assert_eq!(closed(u64::MAX).len(), 2);
        assert_eq!(windows.finish(0), Some(u64::MAX - 5..u64::MAX - 5));
    }
}
