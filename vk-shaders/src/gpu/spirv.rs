//! The kernels' code, as the build script embeds it.

use std::io::{self, Cursor};

/// A kernel that the build script compiled.
#[derive(Clone, Copy)]
pub(crate) struct Spirv {
    pub name: &'static str,
    pub bytes: &'static [u8],
}

impl Spirv {
    pub(super) fn words(self) -> io::Result<Vec<u32>> {
        ash::util::read_spv(&mut Cursor::new(self.bytes))
    }
}

pub(super) const HEADER_WORDS: usize = 5;
pub(super) const OP_CAPABILITY: u32 = 17;
/// The capability of `SPV_NV_cooperative_matrix`.
pub(super) const NV_MATRICES: u32 = 5357;

/// The opcode and the operands of each instruction in a module.
pub(super) fn instructions(words: &[u32]) -> impl Iterator<Item = (u32, &[u32])> {
    let mut rest = &words[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let first = rest.first()?;
        let (instruction, later) = rest.split_at(*first as usize >> 16);
        rest = later;
        Some((first & 0xffff, &instruction[1..]))
    })
}

/// The capabilities that a module declares, which come first in it.
pub(super) fn capabilities(words: &[u32]) -> impl Iterator<Item = u32> {
    instructions(words)
        .map_while(|(opcode, operands)| (opcode == OP_CAPABILITY).then(|| operands[0]))
}

/// The kernel at this path under `src/`, without its extension.
macro_rules! spirv {
    ($path:literal) => {
        $crate::gpu::Spirv {
            name: $path,
            bytes: include_bytes!(concat!(env!("OUT_DIR"), "/", $path, ".spv")),
        }
    };
}
pub(crate) use spirv;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_kernel_needs_fp64() {
        const FLOAT64: u32 = 10;
        const INT64: u32 = 11;
        let kernels = include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
        assert!(kernels.len() > 10);
        for kernel in kernels {
            let declared: Vec<_> = capabilities(&kernel.words().unwrap()).collect();
            assert!(
                declared.contains(&INT64) && !declared.contains(&FLOAT64),
                "{}: {declared:?}",
                kernel.name
            );
        }
    }
}
