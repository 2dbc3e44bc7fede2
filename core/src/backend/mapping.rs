//! What is done to a pair's frames before metrics read them.

use crate::format::ictcp::HdrSource;
use crate::format::{
    Colour, Conversion, Crop, Filter, FrameFormat, Grid, Mask, Recolouring, Siting,
};
use crate::metrics::Plan;
use crate::{PerSide, Side};

#[derive(Clone, Debug, Default)]
pub struct Mapping {
    pub sides: PerSide<SideMapping>,
    /// Where chroma is scored.
    pub siting: Siting,
    /// What is ignored of both sides, at the size that is scored.
    pub mask: Mask,
    /// The same at the size of the [`Plan::colour_format`].
    pub colour_mask: Mask,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SideMapping {
    pub siting: Siting,
    pub window: Option<Window>,
    pub recolouring: Option<Recolouring>,
    /// It is converted for an HDR model, in place of any recolouring.
    pub hdr: Option<HdrSource>,
    /// Whether its samples are in full range once they have been recoloured.
    pub is_full_range: bool,
    /// How its own samples become light, once they are at the depth of the plan's colour format. It matters only if a metric needs it.
    pub colour: Colour,
}

/// The part that is scored of frames of one size. A neighbour from before a change of size is scored whole.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub frame_size: [u32; 2],
    pub part: Crop,
}

/// What a metric wants of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// Code values that compare with the other side's.
    Samples,
    /// The side's own code values, to be turned into light.
    Colour,
}

impl Mapping {
    /// What brings a frame of this `format` to what `plan` reads, unless it can be read as it is.
    pub fn conversion(
        &self,
        side: Side,
        format: FrameFormat,
        reading: Reading,
        plan: &Plan,
        filter: Filter,
    ) -> Option<Conversion> {
        let mapping = &self.sides[side];
        let (target, recolouring, hdr, mask) = match (reading, plan.colour_format) {
            (Reading::Colour, Some(target)) => (target, None, None, self.colour_mask),
            _ => (plan.format, mapping.recolouring, mapping.hdr, self.mask),
        };
        let window = mapping.window.filter(|of| of.frame_size == format.size());
        let conversion = Conversion {
            source: Grid {
                format,
                siting: mapping.siting,
            },
            window: window.map_or(Crop::whole(format.size()), |window| window.part),
            recolouring,
            hdr,
            target: Grid {
                format: target,
                siting: self.siting,
            },
            filter,
            mask,
        };
        (!conversion.is_needless()).then_some(conversion)
    }

    /// Every conversion that `plan` needs of such a frame, for either reading.
    pub(crate) fn conversions(
        &self,
        side: Side,
        format: FrameFormat,
        plan: &Plan,
        filter: Filter,
    ) -> impl Iterator<Item = Conversion> {
        [Reading::Samples, Reading::Colour]
            .map(|reading| self.conversion(side, format, reading, plan, filter))
            .into_iter()
            .flatten()
    }
}
