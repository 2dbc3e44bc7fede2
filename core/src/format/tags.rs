//! Colour tags that a user gives, in place of those that a stream has or lacks.

use std::str::FromStr;

use super::{ColourMatrix, ColourPrimaries, ColourRange, DisplayInfo, TransferFunction};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ColourTags {
    pub range: Option<ColourRange>,
    pub matrix: Option<ColourMatrix>,
    pub transfer: Option<TransferFunction>,
    pub primaries: Option<ColourPrimaries>,
}

impl ColourTags {
    pub fn over(self, display: DisplayInfo) -> DisplayInfo {
        DisplayInfo {
            range: self.range.or(display.range),
            matrix: self.matrix.or(display.matrix),
            transfer: self.transfer.or(display.transfer),
            primaries: self.primaries.or(display.primaries),
            ..display
        }
    }
}

/// The name of a usual set. It leaves the range open.
impl FromStr for ColourTags {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        use {ColourMatrix as Matrix, ColourPrimaries as Primaries, TransferFunction as Transfer};
        let (matrix, transfer, primaries) = match name {
            "bt601" => (Matrix::Bt601, Transfer::Bt601, Primaries::Smpte170m),
            "bt709" => (Matrix::Bt709, Transfer::Bt709, Primaries::Bt709),
            "srgb" => (Matrix::Bt709, Transfer::Srgb, Primaries::Bt709),
            "bt2020" => (Matrix::Bt2020, Transfer::Bt202010, Primaries::Bt2020),
            "pq" => (Matrix::Bt2020, Transfer::Smpte2084, Primaries::Bt2020),
            "hlg" => (Matrix::Bt2020, Transfer::AribStdB67, Primaries::Bt2020),
            other => {
                return Err(format!(
                    "colour is bt601, bt709, srgb, bt2020, pq or hlg, not {other:?}"
                ));
            }
        };
        Ok(Self {
            range: None,
            matrix: Some(matrix),
            transfer: Some(transfer),
            primaries: Some(primaries),
        })
    }
}
