//! libvmaf's JSON models.

mod built_in;
mod locate;

pub use built_in::BuiltIn;
pub use locate::{Location, UnknownModel, locate, user_folder};
