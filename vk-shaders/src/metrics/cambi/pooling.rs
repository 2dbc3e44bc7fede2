//! The mean of each scale's largest values: a radix select finds the smallest of them, and one
//! more pass adds up the rest in integers.

use bytemuck::{Pod, Zeroable, bytes_of};
use vmafcompare_core::metrics::cambi::{Pool, SCALES};

use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};
use crate::metrics::planner::Pass;
use crate::metrics::{Planner, Scope};

/// These mirror keys.glsl, pooling.glsl and pool.comp.
const DIGITS: u32 = 3;
const BINS: u32 = 512;
const WORD_BYTES: u32 = 4;
const SELECTION_BYTES: u32 = (2 + BINS) * WORD_BYTES;
const KEYS_PER_GROUP: u32 = 256 * 8 * 4;

/// The stages that find the smallest pooled key.
pub(super) const SEARCH_STAGES: usize = 2 * DIGITS as usize;

/// A scale's sort keys in scratch, and the state of the search among them.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Keys {
    pub offset: u32,
    count: u32,
    pub selection_offset: u32,
}

impl Keys {
    pub fn reserve(planner: &mut Planner, count: u32) -> Result<Self> {
        Ok(Self {
            offset: planner.scratch(count * WORD_BYTES)?,
            count,
            selection_offset: planner.scratch(SELECTION_BYTES)?,
        })
    }
}

/// This mirrors `Scale` in pooling.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Scale {
    keys: Keys,
    pooled_count: u32,
    first_group: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    scales: [Scale; SCALES],
    sums_offset: u32,
    known_digits: u32,
}

/// Pools the largest of each scale's keys, in passes from `first_stage` on.
pub(super) fn plan(
    planner: &mut Planner,
    keys: &[Keys],
    pool: &Pool,
    first_stage: usize,
) -> Result<()> {
    let mut readers = 0;
    let scales = std::array::from_fn(|scale| {
        let keys = keys[scale];
        let first_group = readers;
        readers += keys.count.div_ceil(KEYS_PER_GROUP);
        Scale {
            keys,
            pooled_count: pool.pooled_counts[scale],
            first_group,
        }
    });

    let mut passes = Vec::new();
    for digit in 0..DIGITS {
        passes.push((
            format!("cambi-count-{digit}"),
            spirv!("metrics/cambi/count"),
            readers,
            digit,
        ));
        passes.push((
            format!("cambi-narrow-{digit}"),
            spirv!("metrics/cambi/narrow"),
            SCALES as u32,
            digit,
        ));
    }
    passes.push((
        "cambi-pool".into(),
        spirv!("metrics/cambi/pool"),
        readers,
        DIGITS,
    ));
    for (stage, (name, spirv, groups, known_digits)) in (first_stage..).zip(passes) {
        planner.pass(Pass {
            name,
            stage,
            scope: Scope::Pair,
            kernel: KernelSpec::new(spirv, &[]),
            groups: [groups, 1],
            parameters: bytes_of(&Parameters {
                scales,
                sums_offset: pool.sums.byte_offset(),
                known_digits,
            })
            .to_vec(),
        });
    }
    Ok(())
}
