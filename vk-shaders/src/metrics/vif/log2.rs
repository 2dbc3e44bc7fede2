//! libvmaf's table of 32,768 logarithms, compressed to fit in shared memory. Read by log2.glsl.

const INPUTS: u32 = 1 << 15;
const BLOCK: u32 = 8;
pub(super) const LOG2_ONE: f64 = 2048.0;

/// The fractional part of log2(1 + mantissa / 2^15), rounded as libvmaf rounds it.
fn logarithm(mantissa: u32) -> u32 {
    let fixed = |value: u32| ((value as f32).log2() * LOG2_ONE as f32).round() as u32;
    fixed(INPUTS + mantissa) - fixed(INPUTS)
}

/// The logarithm rises at most once in a block of eight inputs, so one entry for each block
/// gives it exactly: `(mantissa + 8 - entry) / 8`.
pub(super) fn table() -> Vec<u16> {
    let entry = |start: u32| {
        let base = logarithm(start);
        let before_rise = (0..BLOCK).take_while(|step| logarithm(start + step) == base).count() as u32;
        (start + before_rise - base * BLOCK) as u16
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
            let entry = u32::from(table[(mantissa / BLOCK) as usize]);
            assert_eq!((mantissa + BLOCK - entry) / BLOCK, logarithm(mantissa), "at {mantissa}");
        }
    }
}
