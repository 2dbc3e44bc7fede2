//! What is known of a track's frames, apart from their pixels.

use crate::backend::Delivery;
use crate::format::{ColourModel, DisplayInfo, FrameFormat};
use crate::framing::Shape;

/// All about a track's frames that decides how they are scored, and what the setup event says of them.
#[derive(Debug, PartialEq)]
pub struct StreamFormat {
    /// As they are stored: turned upright, and with a fixed crop taken off.
    pub frame: FrameFormat,
    /// Their width and height before that crop.
    pub uncropped: [u32; 2],
    pub model: ColourModel,
    /// It decides the colour of untagged pictures.
    pub nominal_height: u32,
    pub display: DisplayInfo,
    /// The nanoseconds from frame to frame, if the stream states them and a metric needs them.
    pub period: Option<u64>,
    pub delivery: Delivery,
}

impl StreamFormat {
    pub(super) fn shape(&self) -> Shape {
        let [across, down] = (self.display.orientation).size([self.display.pixel_aspect, 1.0]);
        Shape {
            size: self.frame.size(),
            pixel_aspect: across / down,
        }
    }
}
