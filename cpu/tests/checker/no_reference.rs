//! SI, TI, blockiness and blur, whose loops the compiler vectorises.

use crate::check::check;

#[test]
fn siti_blockiness_and_blur() {
    check("siti|blockiness|blur", &[8, 10, 16], 8);
}
