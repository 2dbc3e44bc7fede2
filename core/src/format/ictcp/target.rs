//! The two ends of the conversion: what a model asks for, and what a stream must state.

use crate::format::{
    Chroma, ColourMatrix, ColourModel, ColourPrimaries, ColourRange, DisplayInfo, Encoding,
    FormatError, FrameFormat, TransferFunction,
};

/// libvmaf's limit on the long side over the short one.
const MAX_ASPECT: u32 = 4;

/// A model's pictures are 16-bit 4:2:0 ICtCp, in PQ and limited range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The short side that they are scaled to, if they are.
    pub display: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HdrSource {
    pub(super) encoding: Encoding,
    pub(super) is_hlg: bool,
    pub(super) primaries: ColourPrimaries,
}

impl Target {
    /// What pictures of this width and height become.
    pub fn format(self, [width, height]: [u32; 2]) -> Result<FrameFormat, FormatError> {
        let short = width.min(height);
        let [width, height] = match self.display.filter(|&display| display != short) {
            None => [width, height],
            Some(_) if width.max(height) > MAX_ASPECT * short => {
                return Err(FormatError::TooOblong {
                    width,
                    height,
                    limit: MAX_ASPECT,
                });
            }
            // The nearest even length.
            Some(display) => [width, height].map(|side| (side * display + short) / (2 * short) * 2),
        };
        Ok(FrameFormat {
            width,
            height,
            depth: 16,
            chroma: Chroma::Yuv420,
        })
    }
}

impl HdrSource {
    pub const HDR10: Self = Self {
        encoding: Encoding {
            matrix: Some(ColourMatrix::Bt2020),
            range: ColourRange::Limited,
        },
        is_hlg: false,
        primaries: ColourPrimaries::Bt2020,
    };

    /// A wrong guess would give a wrong score, so nothing has a default.
    pub fn new(display: DisplayInfo, model: ColourModel) -> Result<Self, FormatError> {
        let (matrix, range) = match model {
            ColourModel::Rgb => (Encoding::RGB.matrix, Some(Encoding::RGB.range)),
            _ => (display.matrix, display.range),
        };
        if let Some(transfer) = display.transfer.filter(|_| !display.is_hdr()) {
            return Err(FormatError::NotHdr(format!("{transfer:?}")));
        }
        let (Some(range), Some(primaries), Some(transfer), Some(matrix)) =
            (range, display.primaries, display.transfer, matrix)
        else {
            let parts = [
                ("range", range.is_none()),
                ("primaries", display.primaries.is_none()),
                ("transfer", display.transfer.is_none()),
                ("matrix", matrix.is_none()),
            ];
            let missing = parts
                .into_iter()
                .filter_map(|(part, is_missing)| is_missing.then_some(part));
            return Err(FormatError::MissingColour(missing.collect()));
        };
        // That refuses a matrix or primaries that cannot be served.
        display.colorimetry(0, model, "an HDR model")?;
        Ok(Self {
            encoding: Encoding {
                matrix: Some(matrix),
                range,
            },
            is_hlg: transfer == TransferFunction::AribStdB67,
            primaries,
        })
    }

    pub(super) fn is_ictcp(self) -> bool {
        self.encoding.matrix == Some(ColourMatrix::Ictcp)
    }

    pub(super) fn is_rgb(self) -> bool {
        self.encoding == Encoding::RGB
    }

    /// For people.
    pub(crate) fn describe(self) -> String {
        format!(
            "{} {}",
            self.encoding,
            if self.is_hlg { "HLG" } else { "PQ" }
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_side_becomes_the_displays() {
        let scaled = |size| {
            Target {
                display: Some(1080),
            }
            .format(size)
            .map(FrameFormat::size)
        };
        assert_eq!(scaled([3840, 2160]), Ok([1920, 1080]));
        assert_eq!(scaled([720, 1280]), Ok([1080, 1920]));
        assert_eq!(scaled([854, 480]), Ok([1922, 1080]));
        assert_eq!(scaled([1921, 1080]), Ok([1921, 1080]));
        assert!(scaled([2000, 499]).is_err());
    }
}
