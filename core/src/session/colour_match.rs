//! The range and matrix at which two streams are compared, and how each one's samples become light.

use super::StreamFormat;
use crate::event::Adjustment;
use crate::format::{
    Colorimetry, ColourMatrix, ColourModel, ColourPrimaries, ColourRange, DisplayInfo, Encoding,
    FormatError, Recolouring, TransferFunction,
};
use crate::{Matching, PerSide, Side};

/// What FFmpeg converts RGB by, unless it is told otherwise. An encode that is made so states no matrix.
const USUAL_MATRIX: ColourMatrix = ColourMatrix::Bt601;

pub(super) struct ColourMatch<'a> {
    pub streams: PerSide<&'a StreamFormat>,
    pub matching: Matching,
    /// The side that states no range, but whose pictures have shown full range.
    pub found_full_range: Option<Side>,
}

impl ColourMatch<'_> {
    fn is_rgb(&self, side: Side) -> bool {
        self.streams[side].model == ColourModel::Rgb
    }

    /// What the side states, and what its pictures have shown.
    fn display(&self, side: Side) -> DisplayInfo {
        let mut display = self.streams[side].display;
        if self.found_full_range == Some(side) {
            display.range = Some(ColourRange::Full);
        }
        display
    }

    fn own(&self, side: Side) -> Encoding {
        let display = self.display(side);
        match self.streams[side].model {
            ColourModel::Rgb => Encoding::RGB,
            model => Encoding {
                matrix: display.known_matrix().filter(|_| model == ColourModel::Yuv),
                range: display.range.unwrap_or(ColourRange::Limited),
            },
        }
    }

    /// Only what a side states is converted. Where both state it, the distorted side gives way.
    pub fn scored(&self, side: Side) -> Encoding {
        let own = self.own(side);
        let other = self.own(side.other());
        match (self.is_rgb(side), self.is_rgb(side.other())) {
            (true, true) => Encoding {
                matrix: Some(USUAL_MATRIX),
                range: ColourRange::Limited,
            },
            (true, false) => Encoding {
                matrix: other.matrix.or(Some(USUAL_MATRIX)),
                range: other.range,
            },
            (false, false) if self.matching == Matching::Match => {
                let states_range = |side| self.display(side).range.is_some();
                let is_distorted = side == Side::Distorted;
                let gives_way = states_range(side) && (is_distorted || !states_range(side.other()));
                Encoding {
                    matrix: own
                        .matrix
                        .map(|own| other.matrix.filter(|_| is_distorted).unwrap_or(own)),
                    range: if gives_way { other.range } else { own.range },
                }
            }
            (false, _) => own,
        }
    }

    /// What a side needs to be scored at `depth`, if a shift will not do.
    pub fn recolouring(&self, side: Side, depth: u32) -> Option<Recolouring> {
        let from = self.own(side);
        let to = self.scored(side);
        // Full range ends at the greatest code, which a shift falls short of.
        let is_stretched = self.matching == Matching::Match
            && from.range == ColourRange::Full
            && self.streams[side].frame.depth != depth;
        (from != to || is_stretched).then_some(Recolouring { from, to })
    }

    pub fn adjustment(&self, side: Side) -> Option<Adjustment> {
        if self.found_full_range == Some(side) {
            return Some(Adjustment::TakenForFullRange { side });
        }
        let from = self.own(side);
        let to = self.scored(side);
        let other_matrix = self.own(side.other()).matrix;
        (from != to).then(|| Adjustment::Recoloured {
            side,
            from: from.to_string(),
            to: to.to_string(),
            is_matrix_assumed: self.is_rgb(side) && other_matrix.is_none(),
        })
    }

    /// The side's tags once it has been converted.
    pub fn scored_display(&self, side: Side) -> DisplayInfo {
        let mut display = self.display(side);
        let scored = self.scored(side);
        if scored != self.own(side) {
            display.range = Some(scored.range);
            display.matrix = scored.matrix.or(display.matrix);
        }
        display
    }

    pub fn check_sdr(&self, side: Side, metric: &str) -> Result<(), FormatError> {
        let display = self.completed(side);
        match display.transfer.filter(|_| display.is_hdr()) {
            Some(transfer) => Err(FormatError::Hdr {
                metric: metric.to_owned(),
                transfer: format!("{transfer:?}"),
            }),
            None => Ok(()),
        }
    }

    /// An error names `metric` as the one that cannot be served.
    pub fn colorimetry(&self, side: Side, metric: &str) -> Result<Colorimetry, FormatError> {
        let stream = self.streams[side];
        self.completed(side)
            .colorimetry(stream.nominal_height, stream.model, metric)
    }

    /// The side's tags, with what the other side tells of those that it lacks.
    fn completed(&self, side: Side) -> DisplayInfo {
        let mut display = self.display(side);
        // Converting RGB changes neither its transfer nor its primaries, and stills seldom state them.
        if self.is_rgb(side) || self.is_rgb(side.other()) {
            let other = self.display(side.other());
            display.transfer =
                (display.transfer.or(other.transfer)).or(Some(TransferFunction::Srgb));
            display.primaries =
                (display.primaries.or(other.primaries)).or(Some(ColourPrimaries::Bt709));
            display.matrix = display.matrix.or(Some(USUAL_MATRIX));
        }
        display
    }
}
