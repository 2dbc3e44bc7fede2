//! Decodes the one kind of H.264 picture that needs no arithmetic: a single slice of I_PCM macroblocks.

use crate::surface::Format;

const SIDE: usize = 16;
/// `mb_type` 25 as an Exp-Golomb code, and its length.
const I_PCM: (u32, usize) = (26, 9);

/// `first_bit` is where the slice header ends, once the escapes are gone.
pub fn decode(unit: &[u8], first_bit: usize, format: Format) -> Vec<u8> {
    let is_escape = |index: usize| index >= 2 && unit[index - 2..=index] == [0, 0, 3];
    let bytes: Vec<u8> = (0..unit.len())
        .filter(|&index| !is_escape(index))
        .map(|index| unit[index])
        .collect();
    let mut picture = vec![0; format.bytes()];
    let mut bit = first_bit;
    let (luma, chroma) = picture.split_at_mut(format.width * format.height);
    for top in (0..format.height).step_by(SIDE) {
        for left in (0..format.width).step_by(SIDE) {
            let kind = (bit..bit + I_PCM.1).fold(0, |code, at| {
                code << 1 | u32::from(bytes[at / 8] >> (7 - at % 8) & 1)
            });
            assert_eq!(kind, I_PCM.0, "this driver decodes only I_PCM macroblocks");
            let start = (bit + I_PCM.1).div_ceil(8);
            let mut samples = bytes[start..].iter().copied();
            for (y, x) in square(SIDE) {
                luma[(top + y) * format.width + left + x] = samples.next().unwrap();
            }
            for component in 0..2 {
                for (y, x) in square(SIDE / 2) {
                    chroma[(top / 2 + y) * format.width + left + 2 * x + component] =
                        samples.next().unwrap();
                }
            }
            bit = 8 * (start + SIDE * SIDE * 3 / 2);
        }
    }
    picture
}

fn square(side: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..side * side).map(move |index| (index / side, index % side))
}
