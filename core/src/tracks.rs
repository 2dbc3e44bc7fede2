//! All the streams of a session.

use std::ops::{Index, IndexMut};

use crate::stats::AlarmRule;
use crate::{Error, PadNames, Side, Track};

/// Which tracks a session has.
#[derive(Clone, Copy, Debug)]
pub struct Tracks {
    pub has_reference: bool,
    pub distorted: usize,
}

impl Tracks {
    pub fn iter(self) -> impl Iterator<Item = Track> {
        let reference = self.has_reference.then_some(Track::Reference);
        reference
            .into_iter()
            .chain((0..self.distorted).map(Track::Distorted))
    }

    pub fn contains(self, track: Track) -> bool {
        match track {
            Track::Reference => self.has_reference,
            Track::Distorted(number) => number < self.distorted,
        }
    }

    pub fn pad_names(self) -> PadNames {
        if self.has_reference {
            PadNames::Compare
        } else {
            PadNames::Analyze
        }
    }

    /// Fails for an alarm that could never be raised on these tracks.
    pub fn check_alarms(self, rules: &[AlarmRule]) -> Result<(), Error> {
        match rules.iter().find(|rule| rule.trigger.needs_reference()) {
            Some(rule) if !self.has_reference => Err(Error::NeedsReference(rule.name.clone())),
            _ => Ok(()),
        }
    }

    /// Every comparison that `track` feeds, by its distorted track's number, and on which side.
    /// Without a reference, a track is compared with itself.
    pub fn roles(self, track: Track) -> impl Iterator<Item = (usize, Side)> {
        let (as_reference, as_distorted) = match track {
            Track::Reference => (0..self.distorted, None),
            Track::Distorted(number) if self.has_reference => (0..0, Some(number)),
            Track::Distorted(number) => (number..number + 1, Some(number)),
        };
        let references = as_reference.map(|number| (number, Side::Reference));
        references.chain(as_distorted.map(|number| (number, Side::Distorted)))
    }
}

/// A value for each track, indexed by [`Track`].
#[derive(Clone, Debug)]
pub struct PerTrack<T> {
    reference: T,
    distorted: Vec<T>,
}

impl<T: Default> PerTrack<T> {
    pub fn new(tracks: Tracks) -> Self {
        Self {
            reference: T::default(),
            distorted: (0..tracks.distorted).map(|_| T::default()).collect(),
        }
    }
}

impl<T> Index<Track> for PerTrack<T> {
    type Output = T;

    fn index(&self, track: Track) -> &T {
        match track {
            Track::Reference => &self.reference,
            Track::Distorted(number) => &self.distorted[number],
        }
    }
}

impl<T> IndexMut<Track> for PerTrack<T> {
    fn index_mut(&mut self, track: Track) -> &mut T {
        match track {
            Track::Reference => &mut self.reference,
            Track::Distorted(number) => &mut self.distorted[number],
        }
    }
}
