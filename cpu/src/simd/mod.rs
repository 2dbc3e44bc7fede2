//! Choosing an instruction set at run time, and the vector operations that `fearless_simd` lacks.

mod instruction_set;
mod loops;
mod prefetch;
pub(crate) mod real;

pub use instruction_set::InstructionSet;
pub(crate) use instruction_set::{Vectors, with_vectors};
pub(crate) use loops::vectorise_loops;
pub(crate) use prefetch::prefetch;
