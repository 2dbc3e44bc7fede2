//! Motion: how much the blurred reference changes from frame to frame.

mod float;
mod integer;

pub(super) use float::plan as plan_float;
pub(super) use integer::plan as plan_integer;
