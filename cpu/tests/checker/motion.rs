//! Motion, in fixed and in floating point.

use crate::check::{check, check_widest};

#[test]
fn motion() {
    check("motion", &[8, 9, 10, 12, 16], 3);
    check("motion=motion_five_frame_window=true", &[8, 16], 3);
}

#[test]
fn motion_of_the_widest_rows() {
    check_widest("motion", &[8, 16], 3);
}

#[test]
fn float_motion() {
    check("float_motion=motion_add_uv=true", &[8], 6);
    check(
        "float_motion=motion_add_scale1=true:motion_filter_size=3",
        &[10, 16],
        3,
    );
}
