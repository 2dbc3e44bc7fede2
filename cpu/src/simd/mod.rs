//! Choosing an instruction set at run time, and the vector operations that `fearless_simd` lacks.

mod dot_products;
mod in_order;
mod instruction_set;
mod intrinsic;
mod lanes;
mod loops;
mod multiply;
mod prefetch;
pub(crate) mod real;
mod split_whole;
mod transpose;
mod zip;

pub(crate) use dot_products::DotProducts;
pub(crate) use in_order::in_order;
pub use instruction_set::InstructionSet;
pub(crate) use instruction_set::{Vectors, with_vectors};
pub(crate) use lanes::{Lanes, MAX_LANES, OneLane, VectorLanes, row_total, with_lanes};
pub(crate) use loops::vectorise_loops;
pub(crate) use multiply::{
    multiply_add_high, multiply_high, multiply_high_unsigned, multiply_low_halves, multiply_q15,
};
pub(crate) use prefetch::prefetch;
pub(crate) use split_whole::split_whole;
pub(crate) use transpose::{RUN_WORDS, load_runs_transposed, transpose_floats};
pub(crate) use zip::{saturate_zipped, unzip_words, zip_words, zipped_lane};
