//! Choosing an instruction set at run time, and the vector operations that `fearless_simd` lacks.

mod instruction_set;
mod intrinsic;
mod loops;
mod multiply;
mod prefetch;
pub(crate) mod real;
mod zip;

pub use instruction_set::InstructionSet;
pub(crate) use instruction_set::{Vectors, with_vectors};
pub(crate) use loops::vectorise_loops;
pub(crate) use multiply::{multiply_high, multiply_low_halves, multiply_q15};
pub(crate) use prefetch::prefetch;
pub(crate) use zip::{unzip_words, zip_words, zipped_lane};
