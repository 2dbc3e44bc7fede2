//! ITU-R BT.2100's ICtCp, and the conversion to it that HDR models ask for.
//!
//! The models were trained on zimg's output, so every step rounds as that does with AVX2 and approximate gamma.

mod recipe;
mod resize;
mod target;

pub use recipe::{Mixing, Recipe};
pub use resize::{LevelChange, Resize};
pub use target::{HdrSource, Target};

use super::matrix::Matrix;

/// From linear BT.2020.
pub(crate) const RGB_TO_LMS: Matrix =
    in_4096ths([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]);
pub(crate) const PQ_LMS_TO_ICTCP: Matrix =
    in_4096ths([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]);
const HLG_LMS_TO_ICTCP: Matrix =
    in_4096ths([[2048, 2048, 0], [3625, -7465, 3840], [9500, -9212, -288]]);

const fn in_4096ths(rows: [[i32; 3]; 3]) -> Matrix {
    const fn row([first, second, third]: [i32; 3]) -> [f64; 3] {
        [
            first as f64 / 4096.0,
            second as f64 / 4096.0,
            third as f64 / 4096.0,
        ]
    }
    [row(rows[0]), row(rows[1]), row(rows[2])]
}

/// From the cones' signals.
pub(super) fn from_lms(is_hlg: bool) -> Matrix {
    if is_hlg {
        HLG_LMS_TO_ICTCP
    } else {
        PQ_LMS_TO_ICTCP
    }
}
