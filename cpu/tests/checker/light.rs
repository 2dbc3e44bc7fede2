//! The metrics of light, whose kernels are written once for every width of vector.

use crate::check::check;

#[cfg_attr(target_arch = "aarch64", needs::needs("slow"))]
#[test]
fn butteraugli_cvvdp_delta_e_itp_and_pu21() {
    check("butteraugli|cvvdp|delta_e_itp|pu21_psnr", &[8, 10], 8);
}
