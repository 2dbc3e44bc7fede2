//! PSNR-HVS, at the depths that its vector kernel takes and the first that it leaves.

use crate::check::{check, check_widest};

#[test]
fn psnr_hvs() {
    check("psnr_hvs", &[8, 9, 10, 11], 16);
}

#[test]
fn psnr_hvs_of_the_widest_rows() {
    check_widest("psnr_hvs", &[10], 16);
}
