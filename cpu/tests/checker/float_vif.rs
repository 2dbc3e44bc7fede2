//! Float VIF and ANSNR, whose loops are compiled for each instruction set.

use crate::check::{check, check_widest};

#[test]
fn float_vif() {
    check(
        "float_vif|float_vif=vif_sigma_nsq=0:vif_enhn_gain_limit=1",
        &[8, 10],
        16,
    );
}

#[test]
fn float_vif_with_other_scales() {
    let request = "float_vif=vif_kernelscale=2:vif_prescale=0.5:vif_prescale_method=bilinear";
    check(request, &[16], 64);
}

#[test]
fn float_ansnr() {
    check("float_ansnr", &[8, 10, 16], 3);
}

#[test]
fn float_ansnr_of_the_widest_rows() {
    check_widest("float_ansnr", &[16], 3);
}
