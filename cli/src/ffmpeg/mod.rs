//! Reading files with FFmpeg's libraries, whose frames are the ones that encoders saw.
//!
//! `ffmpeg-next` lacks some of what is needed, so these modules also use its bare bindings.

mod clock;
mod coding;
mod convert;
mod damage;
mod decoder;
mod demuxer;
mod formats;
mod hardware;
mod jpeg;
mod messages;
mod overlay;
mod picture;
mod shown;
mod split;
mod tags;
mod timeline;
mod video;
mod y4m;

pub use coding::Coding;
pub use damage::Damage;
pub use decoder::DecodeOptions;
pub use demuxer::{Demuxer, Source, Unopened, is_known_format};
pub use hardware::Accelerator;
pub use jpeg::to_jpeg;
pub use overlay::OverlayFile;
pub use split::{PIXELS_DECODED_WHILE_HARDWARE_STARTS, SplitOptions, SplitVideo};
pub use video::Video;
pub use y4m::Y4mWriter;

use ffmpeg_next::{Error, Rational};

/// Turns a function's negative status into its error.
fn check(status: std::ffi::c_int) -> Result<(), Error> {
    if status < 0 {
        Err(status.into())
    } else {
        Ok(())
    }
}

/// The frame rate for a period in nanoseconds, or FFmpeg's usual one.
fn rate_of(period: Option<u64>) -> Rational {
    let period = period.and_then(|period| i32::try_from(period).ok());
    let exact = period.map_or(Rational(25, 1), |period| Rational(1_000_000_000, period));
    exact
        .reduce_with_limit(u16::MAX.into())
        .unwrap_or_else(|near| near)
}
