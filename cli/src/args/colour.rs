//! libvmaf's flags that state each side's colorimetry.

use std::collections::BTreeMap;

use clap::Args;
use vmafcompare::{ColourMatrix, ColourPrimaries, ColourRange, PerSide, TransferFunction};
use vmafcompare_core::format::ColourTags;

use super::choices::Choice;
use super::settings::{given, text};

#[derive(Args, Clone)]
#[command(next_help_heading = "Colorimetry, in place of what the files state")]
pub struct Colorimetry {
    /// The reference's range
    #[arg(long = "color_range_ref", value_name = "RANGE", value_parser = ColourRange::parser())]
    range_ref: Option<ColourRange>,
    /// The reference's primaries
    #[arg(long = "color_primaries_ref", value_name = "PRIMARIES", value_parser = ColourPrimaries::parser())]
    primaries_ref: Option<ColourPrimaries>,
    /// The reference's transfer
    #[arg(long = "color_trc_ref", value_name = "TRANSFER", value_parser = TransferFunction::parser())]
    transfer_ref: Option<TransferFunction>,
    /// The reference's matrix
    #[arg(long = "color_matrix_ref", value_name = "MATRIX", value_parser = ColourMatrix::parser())]
    matrix_ref: Option<ColourMatrix>,
    /// The distorted video's range
    #[arg(long = "color_range_dist", value_name = "RANGE", value_parser = ColourRange::parser())]
    range_dist: Option<ColourRange>,
    /// The distorted video's primaries
    #[arg(long = "color_primaries_dist", value_name = "PRIMARIES", value_parser = ColourPrimaries::parser())]
    primaries_dist: Option<ColourPrimaries>,
    /// The distorted video's transfer
    #[arg(long = "color_trc_dist", value_name = "TRANSFER", value_parser = TransferFunction::parser())]
    transfer_dist: Option<TransferFunction>,
    /// The distorted video's matrix
    #[arg(long = "color_matrix_dist", value_name = "MATRIX", value_parser = ColourMatrix::parser())]
    matrix_dist: Option<ColourMatrix>,
}

impl Colorimetry {
    pub fn tags(&self) -> PerSide<ColourTags> {
        PerSide {
            reference: ColourTags {
                range: self.range_ref,
                matrix: self.matrix_ref,
                transfer: self.transfer_ref,
                primaries: self.primaries_ref,
            },
            distorted: ColourTags {
                range: self.range_dist,
                matrix: self.matrix_dist,
                transfer: self.transfer_dist,
                primaries: self.primaries_dist,
            },
        }
    }

    /// Those that were given.
    pub fn scoring_flags(&self) -> BTreeMap<String, String> {
        given([
            ("color_range_ref", text(self.range_ref.map(Choice::name))),
            (
                "color_primaries_ref",
                text(self.primaries_ref.map(Choice::name)),
            ),
            ("color_trc_ref", text(self.transfer_ref.map(Choice::name))),
            ("color_matrix_ref", text(self.matrix_ref.map(Choice::name))),
            ("color_range_dist", text(self.range_dist.map(Choice::name))),
            (
                "color_primaries_dist",
                text(self.primaries_dist.map(Choice::name)),
            ),
            ("color_trc_dist", text(self.transfer_dist.map(Choice::name))),
            (
                "color_matrix_dist",
                text(self.matrix_dist.map(Choice::name)),
            ),
        ])
    }
}

// The names are libvmaf's and FFmpeg's.

impl Choice for ColourRange {
    const NAMES: &[(&str, Self)] = &[
        ("limited", Self::Limited),
        ("full", Self::Full),
        ("tv", Self::Limited),
        ("pc", Self::Full),
    ];
}

impl Choice for ColourPrimaries {
    const NAMES: &[(&str, Self)] = &[
        ("bt709", Self::Bt709),
        ("bt2020", Self::Bt2020),
        ("smpte432", Self::Smpteeg432),
        ("smpte170m", Self::Smpte170m),
        ("bt470bg", Self::Bt470bg),
    ];
}

impl Choice for TransferFunction {
    const NAMES: &[(&str, Self)] = &[
        ("bt709", Self::Bt709),
        ("smpte2084", Self::Smpte2084),
        ("pq", Self::Smpte2084),
        ("arib-std-b67", Self::AribStdB67),
        ("hlg", Self::AribStdB67),
        ("iec61966-2-1", Self::Srgb),
        ("srgb", Self::Srgb),
    ];
}

impl Choice for ColourMatrix {
    const NAMES: &[(&str, Self)] = &[
        ("bt709", Self::Bt709),
        ("bt2020nc", Self::Bt2020),
        ("ictcp", Self::Ictcp),
        ("smpte170m", Self::Bt601),
        ("bt470bg", Self::Bt601),
    ];
}
