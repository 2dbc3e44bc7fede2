//! libvmaf's table of 32,768 logarithms, compressed to stay in the cache. Read by log2.glsl.

use vmafcompare_core::metrics::vif::log2::{INPUTS, logarithm};

/// The low bits of an input whose leading one has been shifted out of the word.
const IGNORED_BITS: u32 = 17;
const BLOCK: u32 = 8;

/// The logarithm rises at most once in a block of eight inputs. So one entry for each block gives
/// it exactly: added to the input, it carries into the block's number just where the rise is.
pub(super) fn table() -> Vec<u32> {
    let entry = |start: u32| {
        let base = logarithm(start);
        let before_rise = (0..BLOCK)
            .take_while(|step| logarithm(start + step) == base)
            .count() as u32;
        (base * BLOCK + BLOCK - before_rise).wrapping_sub(start) << IGNORED_BITS
    };
    (0..INPUTS).step_by(BLOCK as usize).map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_compressed_table_gives_every_logarithm() {
        let table = table();
        for mantissa in 0..INPUTS {
            let input = ((mantissa + 1) << IGNORED_BITS).wrapping_sub(1);
            let sum = input.wrapping_add(table[(mantissa / BLOCK) as usize]);
            assert_eq!(
                (sum >> IGNORED_BITS) / BLOCK,
                logarithm(mantissa),
                "at {mantissa}"
            );
        }
    }
}
