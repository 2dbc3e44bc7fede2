//! PSNR, and with it the fingerprints.

use crate::check::{check, check_widest};

#[test]
fn psnr() {
    check("psnr|float_psnr|float_moment", &[8, 9, 10, 12, 16], 2);
}

#[test]
fn psnr_of_the_widest_rows() {
    check_widest("psnr", &[8, 16], 2);
}
