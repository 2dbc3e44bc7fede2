//! libvmaf's table of 32,768 logarithms, compressed to stay in the cache. Read by log2.glsl.

const INPUTS: u32 = 1 << 15;
/// Of an input whose leading one has been shifted out of the word.
const IGNORED_BITS: u32 = 17;
const BLOCK: u32 = 8;
pub(super) const LOG2_ONE: f64 = 2048.0;

/// The fractional part of log2(1 + mantissa / 2^15), rounded as libvmaf rounds it.
fn logarithm(mantissa: u32) -> u32 {
    let fixed = |value: u32| ((value as f32).log2() * LOG2_ONE as f32).round() as u32;
    fixed(INPUTS + mantissa) - fixed(INPUTS)
}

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
