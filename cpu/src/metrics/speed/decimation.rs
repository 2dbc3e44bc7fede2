//! What both kernels for decimation read.

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::speed::{Detail, Signal};

use crate::frame::Plane;
use crate::metrics::PairJob;
use crate::metrics::float_rows::FloatRows;
use crate::metrics::prescale::Prescaler;

/// It fills a plane of zeros.
pub(super) type Kernel = dyn Fn(&Decimation, Source, &mut FloatRows) + Send + Sync;

/// One picture's signal: a plane less mid-grey, or less another plane.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub plane: Plane<'a>,
    pub subtracted: Option<Plane<'a>>,
}

impl<'a> Source<'a> {
    pub fn of(job: &PairJob<'a>, signal: Signal, channel: usize) -> PerSide<Self> {
        PerSide::from_fn(|side| match signal {
            Signal::Chroma => Self {
                plane: job.frames[side].plane(1 + channel),
                subtracted: None,
            },
            Signal::LumaChange { ends_at_reference } => Self {
                plane: job.last[side].luma(),
                subtracted: Some(if ends_at_reference {
                    job.frames.reference.luma()
                } else {
                    job.frames[side].luma()
                }),
            },
        })
    }
}

pub(super) struct Decimation {
    pub depth: u32,
    pub source_width: usize,
    /// The width and the height of the decimated plane.
    pub size: [usize; 2],
    pub antialias_filter: Vec<f32>,
    /// For each decimated column or row, it has one for each tap of the filter, with the borders mirrored.
    pub prescaler: Prescaler,
}

impl Decimation {
    pub fn new(detail: &Detail, depth: u32) -> Self {
        let sampling = &detail.sampling;
        Self {
            depth,
            source_width: detail.sources[0].width as usize,
            size: sampling.decimated().map(|side| side as usize),
            antialias_filter: sampling.antialias_filter(),
            prescaler: Prescaler::new(sampling.method(), |axis| sampling.source_taps(axis)),
        }
    }

    /// The prescaler's columns or rows that make up a decimated one, each with its weight.
    #[inline(always)]
    pub fn covered(&self, position: usize) -> impl Iterator<Item = (usize, f32)> {
        let first = position * self.antialias_filter.len();
        (first..).zip(self.antialias_filter.iter().copied())
    }
}
