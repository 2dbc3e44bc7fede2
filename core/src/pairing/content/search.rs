//! Finding the delay when it is not known.

use super::table::Table;
use super::viterbi::{JUMP, SURE};

/// The distorted frames that are matched together last at most this long, in seconds.
const STRETCH: f64 = 1.0;
const MIN_FRAMES: usize = 6;
/// Less than this over a stretch is a still scene, which fits any delay.
pub const MIN_MOTION: f32 = 0.1;
/// The distorted picture must change as the reference does, but for this share.
pub const MAX_DRIFT: f32 = 0.5;
/// Of the steps in the stretch, this share must keep the delay.
const MIN_STEADY_SHARE: f64 = 0.6;
const AGREEING_COST: f32 = 0.1 * JUMP;

/// The delay that holds at a row.
pub struct FoundDelay {
    pub row: usize,
    pub delay: f64,
}

/// Tries the distorted frames that end with the row `last`. `complete` says that no more references will come.
pub fn try_stretch(table: &Table, last: usize, complete: bool) -> Option<FoundDelay> {
    let rows = &table.distorted;
    // The partner of a frame that is nearest to the newest reference may be still to come.
    let is_open =
        |row: usize| !complete && rows[row].nearest() == table.references.len().checked_sub(1);
    let last = (0..=last).rev().find(|&row| !is_open(row))?;
    let belongs = |&row: &usize| {
        rows[last].frame.time - rows[row].frame.time <= STRETCH && rows[row].nearest().is_some()
    };
    let first = (0..=last)
        .rev()
        .take_while(belongs)
        .last()
        .filter(|first| last - first + 1 >= MIN_FRAMES)?;
    if rows[first].change_to(&rows[last])? < MIN_MOTION {
        return None;
    }

    let choices = table.solve(first..last + 1, None);
    let delay_at =
        |row: usize| rows[row].frame.time - table.references[choices[row - first].column].time;
    let is_steady = |row: usize| {
        let column = choices[row - first].column;
        let before = choices[row - first - 1].column;
        let period = table.references[column].period;
        // A slower reference gives no new frame for some steps.
        (delay_at(row) - delay_at(row - 1)).abs() < 0.9 * period
            && (column > before || rows[row].frame.period < period)
    };
    // What comes before the steady end of the stretch may be the tail of something else.
    let start = (first..=last + 1 - MIN_FRAMES).find(|&start| {
        let steady = (start + 1..=last).filter(|&row| is_steady(row)).count();
        is_steady(start + 1) && steady as f64 >= MIN_STEADY_SHARE * (last - start) as f64
    })?;
    let ends = [start, last].map(|row| (row, choices[row - first].column));
    let (motion, drift) = table.motion(ends)?;
    let sure = choices[start - first..]
        .iter()
        .filter(|choice| choice.margin >= SURE)
        .count();
    let found = motion >= MIN_MOTION && drift <= MAX_DRIFT * motion && 2 * sure > last - start;
    found.then(|| {
        FoundDelay {
            row: start,
            delay: delay_at(start),
        }
        .extended(table)
    })
}

impl FoundDelay {
    /// Goes back over the earlier frames that agree with the delay.
    fn extended(self, table: &Table) -> Self {
        let agrees = |&row: &usize| {
            let row = &table.distorted[row];
            let expected = row.frame.time - self.delay;
            let column = table
                .references
                .iter()
                .position(|frame| (frame.time - expected).abs() <= frame.period / 2.0);
            column.is_some_and(|column| {
                row.resembles(column)
                    && row
                        .costs(&table.references)
                        .nth(column)
                        .is_some_and(|cost| cost <= AGREEING_COST)
            })
        };
        Self {
            row: (0..self.row)
                .rev()
                .take_while(agrees)
                .last()
                .unwrap_or(self.row),
            ..self
        }
    }
}
