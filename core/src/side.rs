//! The two roles in a comparison.

use std::ops::{Index, IndexMut};

/// The role of a frame in a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Reference,
    Distorted,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Reference, Self::Distorted];

    pub fn other(self) -> Self {
        match self {
            Self::Reference => Self::Distorted,
            Self::Distorted => Self::Reference,
        }
    }
}

/// A value for each side of a comparison, indexed by [`Side`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerSide<T> {
    pub reference: T,
    pub distorted: T,
}

impl<T> PerSide<T> {
    pub fn from_fn(mut make: impl FnMut(Side) -> T) -> Self {
        Self {
            reference: make(Side::Reference),
            distorted: make(Side::Distorted),
        }
    }

    pub fn as_ref(&self) -> PerSide<&T> {
        PerSide::from_fn(|side| &self[side])
    }

    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> PerSide<U> {
        PerSide {
            reference: convert(self.reference),
            distorted: convert(self.distorted),
        }
    }
}

impl<T> Index<Side> for PerSide<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Reference => &self.reference,
            Side::Distorted => &self.distorted,
        }
    }
}

impl<T> IndexMut<Side> for PerSide<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Reference => &mut self.reference,
            Side::Distorted => &mut self.distorted,
        }
    }
}

impl<T> IntoIterator for PerSide<T> {
    type Item = T;
    type IntoIter = std::array::IntoIter<T, 2>;

    fn into_iter(self) -> Self::IntoIter {
        [self.reference, self.distorted].into_iter()
    }
}
