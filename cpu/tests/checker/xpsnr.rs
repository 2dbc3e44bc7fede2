//! XPSNR, whose loops the compiler vectorises.

use crate::check::{check, check_widest};

#[test]
fn both_orders_of_change() {
    check("xpsnr=fps=25", &[8, 10, 16], 48);
    check("xpsnr=fps=60", &[8, 16], 48);
}

#[cfg_attr(target_arch = "aarch64", needs::needs("slow"))]
#[test]
fn squares_of_four() {
    check_widest("xpsnr=fps=60", &[16], 147);
}
