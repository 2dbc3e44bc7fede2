//! Ways around other projects' bugs, each with its cause and the versions that need it.

pub mod enum_names;
pub mod late_preroll;
pub mod stale_orientation;
