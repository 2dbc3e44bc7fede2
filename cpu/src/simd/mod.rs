//! Choosing an instruction set at run time, and the vector operations that `fearless_simd` lacks.

mod instruction_set;

pub use instruction_set::InstructionSet;
pub(crate) use instruction_set::{Vectors, with_vectors};
