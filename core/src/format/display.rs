//! How pictures are meant to be shown, and the warnings for two streams that differ in it.

use super::colour::{Colorimetry, Primaries, Transfer};
use super::encoding::{ColourModel, Encoding};
use super::error::FormatError;
use super::orientation::Orientation;
use super::resample::Siting;
use crate::PerSide;
use crate::model::HDR_MODEL;

/// Untagged pictures up to this height are BT.601, and higher ones BT.709.
const STANDARD_DEFINITION_LINES: u32 = 576;
/// The display that video's camera curves are meant for, with a perfect black.
const BT1886: Transfer = Transfer::Power(2.4);
const AS_THEY_ARE: &str = "code values are scored as they are";

/// The code values that black and white have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColourRange {
    /// 16 to 235, at 8 bits.
    Limited,
    /// 0 to 255, at 8 bits.
    Full,
}

/// The matrix coefficients, which make luma and chroma of red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColourMatrix {
    Rgb,
    Fcc,
    Bt709,
    Bt601,
    Smpte240m,
    Bt2020,
    /// One that is stated, but has no name here.
    Other,
    /// BT.2100's ICtCp.
    Ictcp,
}

/// The transfer characteristics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TransferFunction {
    /// Linear light.
    Gamma10,
    Gamma18,
    Gamma20,
    Gamma22,
    Gamma28,
    Bt601,
    Bt709,
    /// BT.2020 at 10 bits.
    Bt202010,
    /// BT.2020 at 12 bits.
    Bt202012,
    Smpte240m,
    Srgb,
    Log100,
    Log316,
    Adobergb,
    /// PQ.
    Smpte2084,
    /// HLG.
    AribStdB67,
    /// One that is stated, but has no name here.
    Other,
}

/// The colours of red, green, blue and white.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColourPrimaries {
    Bt709,
    Bt470m,
    Bt470bg,
    Smpte170m,
    Smpte240m,
    Film,
    Bt2020,
    Adobergb,
    Smptest428,
    /// DCI-P3.
    Smpterp431,
    /// Display P3.
    Smpteeg432,
    Ebu3213,
    /// A set that is stated, but has no name here.
    Other,
}

/// What a stream states about showing its pictures. `None` stands for whatever it leaves unsaid.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DisplayInfo {
    /// A stored pixel's width over its height.
    pub pixel_aspect: f64,
    pub orientation: Orientation,
    pub siting: Option<Siting>,
    pub is_interlaced: bool,
    pub range: Option<ColourRange>,
    pub matrix: Option<ColourMatrix>,
    pub transfer: Option<TransferFunction>,
    pub primaries: Option<ColourPrimaries>,
}

impl Default for DisplayInfo {
    fn default() -> Self {
        Self {
            pixel_aspect: 1.0,
            orientation: Orientation::Upright,
            siting: None,
            is_interlaced: false,
            range: None,
            matrix: None,
            transfer: None,
            primaries: None,
        }
    }
}

/// Why the scores of two streams may not mean what the user thinks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum DisplayWarning {
    /// The streams state different things, such as "full range" and "limited range".
    Differs {
        reference: String,
        distorted: String,
        consequence: &'static str,
        /// Matching the colour would mend it.
        is_matchable: bool,
    },
    /// The pictures are PQ or HLG, and the VMAF model was trained on SDR.
    HdrWithSdrModel { transfer: &'static str },
}

impl DisplayWarning {
    /// The warning as a sentence about streams with these names.
    pub fn describe(&self, names: PerSide<&str>) -> String {
        match self {
            Self::Differs {
                reference,
                distorted,
                consequence,
                ..
            } => format!(
                "{} is {reference} and {} is {distorted}; {consequence}",
                names.reference, names.distorted
            ),
            Self::HdrWithSdrModel { transfer } => format!(
                "the pictures are {transfer}, but this VMAF model was trained on SDR; {AS_THEY_ARE}. \
                 The model for HDR is {HDR_MODEL}, which `vmafcompare models install --hdr` gets"
            ),
        }
    }
}

impl DisplayInfo {
    /// What the user should be warned of when these two are compared.
    pub fn mismatches(sides: PerSide<Self>, with_models: bool) -> Vec<DisplayWarning> {
        let compare = |describe: fn(Self) -> Option<String>, consequence, is_matchable| {
            let reference = describe(sides.reference)?;
            let distorted = describe(sides.distorted)?;
            (reference != distorted).then_some(DisplayWarning::Differs {
                reference,
                distorted,
                consequence,
                is_matchable,
            })
        };
        let hdr = sides.into_iter().find_map(Self::hdr_name);
        let warnings = [
            compare(|side| Some(side.range_name().into()), AS_THEY_ARE, true),
            compare(
                |side| Some(format!("in the {:?} matrix", side.matrix?)),
                AS_THEY_ARE,
                sides.into_iter().all(|side| side.known_matrix().is_some()),
            ),
            compare(
                |side| Some(side.hdr_name().unwrap_or("SDR").into()),
                AS_THEY_ARE,
                false,
            )
            .or_else(|| compare(|side| side.gamut_name().map(Into::into), AS_THEY_ARE, false)),
            compare(
                |side| Some(side.scan_name().into()),
                "interlaced frames are scored woven, so deinterlace both alike",
                false,
            ),
            hdr.filter(|_| with_models)
                .map(|transfer| DisplayWarning::HdrWithSdrModel { transfer }),
        ];
        warnings.into_iter().flatten().collect()
    }

    /// The stated matrix, if it is one that makes luma and chroma in a known way.
    pub(crate) fn known_matrix(self) -> Option<ColourMatrix> {
        self.matrix.filter(|matrix| matrix.luma_weights().is_some())
    }

    /// The small differences between the primaries of SD and HD earn no warning.
    fn gamut_name(self) -> Option<&'static str> {
        Some(match self.primaries? {
            ColourPrimaries::Bt2020 => "in BT.2020's gamut",
            ColourPrimaries::Smpterp431 | ColourPrimaries::Smpteeg432 => "in P3's gamut",
            _ => "in a standard gamut",
        })
    }

    fn range_name(self) -> &'static str {
        match self.range {
            Some(ColourRange::Full) => "full range",
            Some(ColourRange::Limited) | None => "limited range",
        }
    }

    fn scan_name(self) -> &'static str {
        if self.is_interlaced {
            "interlaced"
        } else {
            "progressive"
        }
    }

    /// Whether the transfer is PQ or HLG.
    pub fn is_hdr(self) -> bool {
        self.hdr_name().is_some()
    }

    fn hdr_name(self) -> Option<&'static str> {
        match self.transfer? {
            TransferFunction::Smpte2084 => Some("PQ"),
            TransferFunction::AribStdB67 => Some("HLG"),
            _ => None,
        }
    }

    /// Gives whatever is not stated its default. An error names `metric` as the one that cannot be served.
    pub(crate) fn colorimetry(
        self,
        height: u32,
        model: ColourModel,
        metric: &str,
    ) -> Result<Colorimetry, FormatError> {
        let (default_matrix, default_primaries) = if self.is_hdr() {
            (ColourMatrix::Bt2020, ColourPrimaries::Bt2020)
        } else if height <= STANDARD_DEFINITION_LINES {
            (ColourMatrix::Bt601, ColourPrimaries::Smpte170m)
        } else {
            (ColourMatrix::Bt709, ColourPrimaries::Bt709)
        };
        let is_grey = model == ColourModel::Grey;
        // Grey is the same under every matrix and all primaries.
        let coloured = if is_grey { Self::default() } else { self };
        let matrix = coloured.matrix.unwrap_or(default_matrix);
        let primaries = coloured.primaries.unwrap_or(default_primaries);
        let transfer = self.transfer.unwrap_or(TransferFunction::Bt709);
        let unsupported = |part, name: &dyn std::fmt::Debug| FormatError::UnsupportedColour {
            metric: metric.to_owned(),
            part,
            name: format!("{name:?}"),
        };
        let encoding = if model == ColourModel::Rgb {
            Encoding::RGB
        } else if matrix.luma_weights().is_some() || matrix == ColourMatrix::Ictcp && self.is_hdr()
        {
            let default_range = if is_grey {
                ColourRange::Full
            } else {
                ColourRange::Limited
            };
            Encoding {
                matrix: Some(matrix),
                range: self.range.unwrap_or(default_range),
            }
        } else {
            return Err(unsupported("matrix", &matrix));
        };
        Ok(Colorimetry {
            encoding,
            transfer: transfer
                .response()
                .ok_or_else(|| unsupported("transfer", &transfer))?,
            primaries: primaries
                .chromaticities()
                .ok_or_else(|| unsupported("primaries", &primaries))?,
        })
    }
}

impl ColourMatrix {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Rgb => "RGB",
            Self::Fcc => "FCC",
            Self::Bt709 => "BT.709",
            Self::Bt601 => "BT.601",
            Self::Smpte240m => "SMPTE 240M",
            Self::Bt2020 => "BT.2020",
            Self::Ictcp => "ICtCp",
            Self::Other => "another matrix",
        }
    }

    /// The shares of red and of blue in luma.
    pub(super) fn luma_weights(self) -> Option<(f64, f64)> {
        Some(match self {
            Self::Bt601 => (0.299, 0.114),
            Self::Bt709 => (0.2126, 0.0722),
            Self::Bt2020 => (0.2627, 0.0593),
            Self::Fcc => (0.30, 0.11),
            Self::Smpte240m => (0.212, 0.087),
            Self::Rgb | Self::Ictcp | Self::Other => return None,
        })
    }
}

impl TransferFunction {
    pub(super) fn response(self) -> Option<Transfer> {
        Some(match self {
            Self::Bt601 | Self::Bt709 | Self::Bt202010 | Self::Bt202012 | Self::Smpte240m => BT1886,
            Self::Srgb => Transfer::Srgb,
            Self::Smpte2084 => Transfer::Pq,
            Self::AribStdB67 => Transfer::Hlg,
            Self::Gamma10 => Transfer::Power(1.0),
            Self::Gamma18 => Transfer::Power(1.8),
            Self::Gamma20 => Transfer::Power(2.0),
            Self::Gamma22 => Transfer::Power(2.2),
            Self::Gamma28 => Transfer::Power(2.8),
            _ => return None,
        })
    }
}

impl ColourPrimaries {
    /// Only primaries whose white is D65 are served.
    pub(super) fn chromaticities(self) -> Option<Primaries> {
        Some(match self {
            Self::Bt709 => Primaries::BT709,
            Self::Bt470bg => Primaries([[0.64, 0.33], [0.29, 0.60], [0.15, 0.06]]),
            Self::Smpte170m | Self::Smpte240m => {
                Primaries([[0.63, 0.34], [0.31, 0.595], [0.155, 0.07]])
            }
            Self::Bt2020 => Primaries::BT2020,
            Self::Smpteeg432 => Primaries([[0.68, 0.32], [0.265, 0.69], [0.15, 0.06]]),
            _ => return None,
        })
    }
}
