//! Each block's errors and activity.

mod activity;

use activity::Activity;
use vmafcompare_core::PerSide;
use vmafcompare_core::format::FrameFormat;
use vmafcompare_core::metrics::xpsnr::{BLOCK_SUMS, SPATIAL, TEMPORAL, Xpsnr};

use super::{PairJob, Planner};
use crate::frame::{Plane, Sample};
use crate::scratch::Scratch;
use crate::simd::vectorise_loops;

/// A row of blocks' sums.
type Blocks = [[u64; BLOCK_SUMS]];

pub(super) fn plan(planner: &mut Planner, xpsnr: &Xpsnr) {
    let vectors = planner.vectors;
    let format = planner.format;
    let xpsnr = xpsnr.clone();
    planner.pair_pass("xpsnr", move |job, scratch, sums| {
        let blocks = xpsnr.sums.of_mut(sums).as_chunks_mut().0;
        if job.luma().reference.is_deep() {
            vectorise_loops!(
                vectors,
                measure::<u16>(&xpsnr, format, job, scratch, blocks)
            );
        } else {
            vectorise_loops!(vectors, measure::<u8>(&xpsnr, format, job, scratch, blocks));
        }
    });
}

#[inline(always)]
fn measure<T: Sample>(
    xpsnr: &Xpsnr,
    format: FrameFormat,
    job: &PairJob,
    scratch: &Scratch,
    blocks: &mut Blocks,
) {
    let block = xpsnr.block as usize;
    let luma = job.luma().reference;
    // Zeros follow the picture's width.
    let work = [(); 3].map(|()| scratch.zeroed::<i32>(luma.width + 4));
    let mut activity = Activity {
        luma,
        job,
        order: xpsnr.order.into(),
        work,
    };
    let [spatial, temporal] = [(); 2].map(|()| scratch.zeroed::<u32>(luma.width + 1));
    for (row, blocks) in blocks.chunks_mut(xpsnr.grid[0] as usize).enumerate() {
        for component in 0..format.chroma.components() {
            let (right, down) = format.chroma.subsampling(component);
            let planes = job.planes(component);
            let top = row * (block >> down);
            for y in top..planes.reference.height.min(top + (block >> down)) {
                add_errors::<T>(planes, y, block >> right, component, blocks);
            }
        }
        // A column of one block fits 32 bits.
        spatial.fill(0);
        temporal.fill(0);
        for y in (row * block..luma.height.min((row + 1) * block)).step_by(xpsnr.cell as usize) {
            if xpsnr.cell == 1 {
                activity.add_fine::<T>(y, spatial, temporal);
            } else {
                activity.add_coarse::<T>(y, spatial, temporal);
            }
        }
        for (sum, columns) in [(SPATIAL, &*spatial), (TEMPORAL, &*temporal)] {
            for (sums, columns) in blocks
                .iter_mut()
                .zip(columns.chunks(block / xpsnr.cell as usize))
            {
                sums[sum] = columns.iter().copied().map(u64::from).sum();
            }
        }
    }
}

#[inline(always)]
fn add_errors<T: Sample>(
    planes: PerSide<Plane>,
    y: usize,
    block: usize,
    component: usize,
    blocks: &mut Blocks,
) {
    let runs = planes
        .reference
        .row::<T>(y)
        .chunks(block)
        .zip(planes.distorted.row::<T>(y).chunks(block));
    for (sums, (reference, distorted)) in blocks.iter_mut().zip(runs) {
        // Bytes' errors fit 32 bits, of which vectors hold more.
        let (mut narrow, mut wide) = (0u32, 0u64);
        for (&reference, &distorted) in reference.iter().zip(distorted) {
            let error = whole(reference) - whole(distorted);
            let square = error.wrapping_mul(error) as u32;
            if size_of::<T>() == 1 {
                narrow += square;
            } else {
                wide += u64::from(square);
            }
        }
        sums[component] += wide + u64::from(narrow);
    }
}

#[inline(always)]
fn whole<T: Sample>(sample: T) -> i32 {
    sample.into()
}
