//! The colorimetry that caps state or imply.

use anyhow::{Result, bail};
use gst_video::{
    VideoColorMatrix, VideoColorPrimaries, VideoColorRange, VideoColorimetry, VideoInfo,
    VideoTransferFunction,
};
use vk_shaders::frame::{Colorimetry, Primaries, Transfer};

/// Untagged pictures up to this height are BT.601, and higher ones BT.709.
const STANDARD_DEFINITION_LINES: u32 = 576;
/// The display that video's camera curves are meant for, with a perfect black.
const BT1886: Transfer = Transfer::Power(2.4);

/// Whatever `stated` leaves unknown gets its default.
pub(super) fn resolve(stated: Option<VideoColorimetry>, info: &VideoInfo) -> Result<Colorimetry> {
    let (matrix, gamut) = match info.height() {
        ..=STANDARD_DEFINITION_LINES => (VideoColorMatrix::Bt601, VideoColorPrimaries::Smpte170m),
        _ => (VideoColorMatrix::Bt709, VideoColorPrimaries::Bt709),
    };
    // Grey is the same under every matrix and all primaries.
    let coloured = stated.filter(|_| !info.is_gray());
    let stated_matrix = coloured
        .map(|tag| tag.matrix())
        .filter(|&found| found != VideoColorMatrix::Unknown);
    let stated_gamut = coloured
        .map(|tag| tag.primaries())
        .filter(|&found| found != VideoColorPrimaries::Unknown);
    Ok(Colorimetry {
        luma_weights: luma_weights(stated_matrix.unwrap_or(matrix))?,
        full_range: match stated.map(|tag| tag.range()) {
            Some(VideoColorRange::Range0_255) => true,
            Some(VideoColorRange::Range16_235) => false,
            _ => info.is_gray(),
        },
        transfer: stated.map_or(Ok(BT1886), |tag| transfer(tag.transfer()))?,
        primaries: primaries(stated_gamut.unwrap_or(gamut))?,
    })
}

fn luma_weights(matrix: VideoColorMatrix) -> Result<(f64, f64)> {
    use VideoColorMatrix::*;
    Ok(match matrix {
        Bt601 => (0.299, 0.114),
        Bt709 => (0.2126, 0.0722),
        Bt2020 => (0.2627, 0.0593),
        Fcc => (0.30, 0.11),
        Smpte240m => (0.212, 0.087),
        _ => bail!("ssimulacra2 cannot score the colorimetry's matrix, {matrix:?}"),
    })
}

fn transfer(function: VideoTransferFunction) -> Result<Transfer> {
    use VideoTransferFunction::*;
    Ok(match function {
        Unknown | Bt601 | Bt709 | Bt202010 | Bt202012 | Smpte240m => BT1886,
        Srgb => Transfer::Srgb,
        Gamma10 => Transfer::Power(1.0),
        Gamma18 => Transfer::Power(1.8),
        Gamma20 => Transfer::Power(2.0),
        Gamma22 => Transfer::Power(2.2),
        Gamma28 => Transfer::Power(2.8),
        Smpte2084 | AribStdB67 => {
            bail!(
                "ssimulacra2 is not defined for HDR, and the colorimetry's transfer is {function:?}; tone-map first"
            )
        }
        _ => bail!("ssimulacra2 cannot score the colorimetry's transfer, {function:?}"),
    })
}

/// Only those whose white is D65.
fn primaries(gamut: VideoColorPrimaries) -> Result<Primaries> {
    use VideoColorPrimaries::*;
    Ok(match gamut {
        Bt709 => Primaries::BT709,
        Bt470bg => Primaries([[0.64, 0.33], [0.29, 0.60], [0.15, 0.06]]),
        Smpte170m | Smpte240m => Primaries([[0.63, 0.34], [0.31, 0.595], [0.155, 0.07]]),
        Bt2020 => Primaries([[0.708, 0.292], [0.17, 0.797], [0.131, 0.046]]),
        Smpteeg432 => Primaries([[0.68, 0.32], [0.265, 0.69], [0.15, 0.06]]),
        _ => bail!("ssimulacra2 cannot score the colorimetry's primaries, {gamut:?}"),
    })
}
