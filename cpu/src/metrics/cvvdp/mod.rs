//! ColorVideoVDP's sums, band by band.

mod band;
mod channels;
mod pyramid;

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::cvvdp::{CHANNELS, Cvvdp};

use super::Planner;
use super::padded_plane::PaddedPlane;

/// One side's level of the pyramid.
type Level<'a> = [PaddedPlane<'a>; CHANNELS];

pub(super) fn plan(planner: &mut Planner, metric: &Cvvdp) {
    let vectors = planner.vectors;
    let metric = metric.clone();
    planner.pair_pass("cvvdp", move |job, scratch, sums| {
        let mut levels =
            PerSide::from_fn(|side| channels::first_level(vectors, &metric, job, side, scratch));
        for (number, band) in metric.bands.iter().enumerate() {
            let layer = metric.map.layer(number);
            let Some(next_band) = metric.bands.get(number + 1) else {
                return band::measure_base(band, &levels, layer, sums);
            };
            let halve = |plane| pyramid::halved(vectors, plane, band, next_band.size, scratch);
            let next = levels.as_ref().map(|level| level.each_ref().map(halve));
            band::weigh_contrasts(vectors, band, &mut levels, &next, scratch);
            band::measure(vectors, band, &levels, layer, scratch, sums);
            levels = next;
        }
    });
}
