//! Finding a delay that is greater than the frames are kept for, such as after an inserted advert.
//!
//! A few signatures a second are kept for minutes. They cannot give pairs, but they tell which setting would.

use std::collections::VecDeque;
use std::sync::Arc;

use super::search::{MAX_DRIFT, MIN_MOTION};
use super::table::{Frame, Table};
use crate::pairing::{NOISE_LEVELS, Signature, covered_cells};
use crate::{PerSide, Side};

/// The time between the frames that are kept, and between searches, in seconds.
const INTERVAL: f64 = 0.4;
const LENGTH: f64 = 300.0;
/// The table's newest frames that are searched for span this long, and so hold two or three of those that are kept.
const STRETCH: f64 = 1.0;

struct Kept {
    time: f64,
    picture: Arc<Signature>,
}

#[derive(Default)]
pub struct History {
    frames: PerSide<VecDeque<Kept>>,
    last_search: Option<f64>,
    /// What the last search found.
    proposal: Option<f64>,
}

impl History {
    pub fn add(&mut self, side: Side, frame: &Frame) {
        let kept = &mut self.frames[side];
        if let Some(picture) = &frame.picture
            && kept
                .back()
                .is_none_or(|last| (frame.time - last.time).abs() >= INTERVAL)
        {
            if kept.len() as f64 >= LENGTH / INTERVAL {
                kept.pop_front();
            }
            kept.push_back(Kept {
                time: frame.time,
                picture: picture.clone(),
            });
        }
    }

    /// For when there is no lock. Gives the seconds by which the distorted stream is later, once two searches agree.
    pub fn search(&mut self, table: &Table, now: f64) -> Option<f64> {
        if self
            .last_search
            .is_some_and(|last| (now - last).abs() < INTERVAL)
        {
            return None;
        }
        self.last_search = Some(now);
        let rows = table.distorted.iter().map(|row| &row.frame);
        let later = self.find(Side::Reference, rows, table);
        let earlier = || {
            self.find(Side::Distorted, table.references.iter(), table)
                .map(|lag| -lag)
        };
        let found = later.or_else(earlier);
        let last = std::mem::replace(&mut self.proposal, found)?;
        found.filter(|found| (found - last).abs() < INTERVAL / 4.0)
    }

    /// By how much the `recent` frames of one side lag behind the same pictures of the `kept` side.
    fn find<'a>(
        &self,
        kept: Side,
        recent: impl DoubleEndedIterator<Item = &'a Frame>,
        table: &Table,
    ) -> Option<f64> {
        let mut recent = recent
            .rev()
            .filter_map(|frame| Some((frame.time, &**frame.picture.as_ref()?)))
            .peekable();
        let (newest, _) = *recent.peek()?;
        let recent = Vec::from_iter(recent.take_while(|(time, _)| newest - time <= STRETCH));
        let matches = self.frames[kept].iter().filter_map(|kept| {
            let misfits = recent.iter().map(|&(time, picture)| {
                (
                    picture.misfit(&kept.picture, NOISE_LEVELS),
                    time - kept.time,
                    picture,
                    &*kept.picture,
                )
            });
            misfits.min_by(|one, other| one.0.total_cmp(&other.0))
        });
        let matches = Vec::from_iter(matches);
        let steady = matches
            .windows(2)
            .filter(|two| (two[0].1 - two[1].1).abs() < INTERVAL / 4.0);
        let misfit = |two: &&[(f32, f64, &Signature, &Signature)]| two[0].0 + two[1].0;
        let best = steady.min_by(|one, other| misfit(one).total_cmp(&misfit(other)))?;
        let [(_, _, first, first_kept), (_, lag, last, last_kept)] = *best else {
            return None;
        };
        let ignored = table.left_out();
        let left_out = covered_cells(first, first_kept, &ignored, table.view.allowance())
            | covered_cells(last, last_kept, &ignored, table.view.allowance())
            | ignored;
        let [first, first_kept, last, last_kept] =
            [first, first_kept, last, last_kept].map(|of| of.without(&left_out));
        let motion = first_kept.change(&last_kept);
        let drift = Signature::drift([&first, &last], [&first_kept, &last_kept]);
        (last.distance(&last_kept) <= last.tolerance()
            && motion >= MIN_MOTION
            && drift <= MAX_DRIFT * motion)
            .then_some(lag)
    }
}
