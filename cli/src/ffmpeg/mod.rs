//! Reading files with FFmpeg's libraries, whose frames are the ones that encoders saw.
//!
//! `ffmpeg-next` lacks some of what is needed, so these modules also use its bare bindings.

mod clock;
mod convert;
mod damage;
mod decoder;
mod demuxer;
mod formats;
mod hardware;
mod jpeg;
mod messages;
mod picture;
mod split;
mod tags;
mod timeline;
mod video;

pub use damage::Damage;
pub use decoder::DecodeOptions;
pub use demuxer::{Demuxer, Source, Unopened, is_known_format};
pub use hardware::Accelerator;
pub use jpeg::to_jpeg;
pub use split::{PIXELS_DECODED_WHILE_HARDWARE_STARTS, SplitOptions, SplitVideo};
pub use video::Video;

use ffmpeg_next::Error;

/// Turns a function's negative status into its error.
fn check(status: std::ffi::c_int) -> Result<(), Error> {
    if status < 0 {
        Err(status.into())
    } else {
        Ok(())
    }
}
