//! What both kernels know about a scale: where to work, with which options, and where its sums go.

use std::ops::Range;

use vmafcompare_core::format::FrameFormat;
use vmafcompare_core::metrics::adm::geometry::{Axis, Geometry, SCALES};
use vmafcompare_core::metrics::adm::{ADDED, Adm, ENERGY, RESTORED, VARIANT_SUMS};
use vmafcompare_core::metrics::map::Layer;
use vmafcompare_core::metrics::sums::SumRange;

use super::BANDS;
use super::masking::{Cubing, PARTS, half};
use super::wavelet::Shifts;

/// One direction of a scale.
pub(super) struct Extent {
    /// The length of the picture or approximation that is transformed.
    pub source: usize,
    /// The length of the bands.
    pub size: usize,
    pub scored: Range<usize>,
    /// The scored positions and their neighbours, which mask them.
    pub masking: Range<usize>,
    /// Those, and the positions that coarser scales read.
    pub transformed: Range<usize>,
}

impl Extent {
    fn new(axis: &Axis, source: u32) -> Self {
        let size = axis.size as usize;
        let border = axis.border as usize;
        let with_neighbours =
            |start: usize, end: usize| start.saturating_sub(1)..(end + 1).min(size);
        Self {
            source: source as usize,
            size,
            scored: border..size - border,
            masking: with_neighbours(border, size - border),
            transformed: with_neighbours(axis.needed.start as usize, axis.needed.end as usize),
        }
    }
}

/// One set of options, at one scale.
pub(super) struct Variant {
    pub gain_limit: f64,
    pub weights: [u32; BANDS],
}

pub(super) struct Scale {
    pub index: usize,
    pub x: Extent,
    pub y: Extent,
    pub shifts: Shifts,
    pub variants: Vec<Variant>,
    pub energy_cubing: Cubing,
    pub masked_cubing: [Cubing; BANDS],
    pub layer: Option<Layer>,
    geometry: Geometry,
    sums: SumRange,
}

impl Scale {
    pub fn all(adm: &Adm, format: FrameFormat) -> [Self; SCALES] {
        std::array::from_fn(|index| {
            let geometry = &adm.scales[index];
            let variants = adm.variants.iter().map(|variant| Variant {
                gain_limit: variant.gain_limit,
                weights: variant.weights[index],
            });
            Self {
                index,
                x: Extent::new(&geometry.x, format.width.div_ceil(1 << index)),
                y: Extent::new(&geometry.y, format.height.div_ceil(1 << index)),
                shifts: Shifts::at(index, format.depth),
                variants: variants.collect(),
                energy_cubing: Cubing::of_energy(geometry),
                masked_cubing: Cubing::of_masked(geometry),
                layer: adm.map.layer(index).cloned(),
                geometry: geometry.clone(),
                sums: adm.sums[index].clone(),
            }
        })
    }

    /// Scale 0 works in 16-bit values, and the coarse scales in 32-bit ones.
    pub fn is_fine(&self) -> bool {
        self.index == 0
    }

    /// Rounds one row's cubes of the reference's detail, and adds them to a job's sums.
    pub fn add_energy_row(&self, row: [i64; BANDS], sums: &mut [u64]) {
        let shift = self.geometry.energy_row_shift();
        for (sum, row) in self.sums.of_mut(sums)[ENERGY..].iter_mut().zip(row) {
            *sum = sum.wrapping_add(row.wrapping_add(half(shift)) as u64 >> shift);
        }
    }

    /// The same for a variant's masked cubes, which are signed because their squares can wrap.
    pub fn add_masked_row(&self, variant: usize, row: [[i64; BANDS]; PARTS], sums: &mut [u64]) {
        let shift = self.geometry.row_shift();
        let sums = &mut self.sums.of_mut(sums)[variant * VARIANT_SUMS..];
        for (first, row) in [RESTORED, ADDED].into_iter().zip(row) {
            for (sum, row) in sums[first..].iter_mut().zip(row) {
                *sum = sum.wrapping_add_signed(row.wrapping_add(half(shift)) >> shift);
            }
        }
    }
}
