//! What a frame and its track state about how it is shown.

use std::ffi::CStr;

use anyhow::{Result, bail};
use ffmpeg_next::chroma::Location;
use ffmpeg_next::frame::side_data::Type as FrameData;
use ffmpeg_next::packet::side_data::Type as TrackData;
use ffmpeg_next::{color, ffi, frame};
use vmafcompare::{
    ColourMatrix, ColourPrimaries, ColourRange, Crop, DisplayInfo, Orientation, Siting,
    TransferFunction,
};

use super::demuxer::Demuxer;
use super::formats;

/// The numbers of ITU-T H.273. It keeps 2 for what is not stated.
const MATRICES: &[(i32, ColourMatrix)] = &[
    (1, ColourMatrix::Bt709),
    (4, ColourMatrix::Fcc),
    (5, ColourMatrix::Bt601),
    (6, ColourMatrix::Bt601),
    (7, ColourMatrix::Smpte240m),
    (9, ColourMatrix::Bt2020),
    (14, ColourMatrix::Ictcp),
];
const TRANSFERS: &[(i32, TransferFunction)] = &[
    (1, TransferFunction::Bt709),
    (4, TransferFunction::Gamma22),
    (5, TransferFunction::Gamma28),
    (6, TransferFunction::Bt601),
    (7, TransferFunction::Smpte240m),
    (8, TransferFunction::Gamma10),
    (9, TransferFunction::Log100),
    (10, TransferFunction::Log316),
    (13, TransferFunction::Srgb),
    (14, TransferFunction::Bt202010),
    (15, TransferFunction::Bt202012),
    (16, TransferFunction::Smpte2084),
    (18, TransferFunction::AribStdB67),
];
const PRIMARIES: &[(i32, ColourPrimaries)] = &[
    (1, ColourPrimaries::Bt709),
    (4, ColourPrimaries::Bt470m),
    (5, ColourPrimaries::Bt470bg),
    (6, ColourPrimaries::Smpte170m),
    (7, ColourPrimaries::Smpte240m),
    (8, ColourPrimaries::Film),
    (9, ColourPrimaries::Bt2020),
    (10, ColourPrimaries::Smptest428),
    (11, ColourPrimaries::Smpterp431),
    (12, ColourPrimaries::Smpteeg432),
    (22, ColourPrimaries::Ebu3213),
];
/// By EXIF's numbers, from 1.
const EXIF_ORIENTATIONS: [Orientation; 8] = [
    Orientation::Upright,
    Orientation::Mirrored,
    Orientation::HalfTurn,
    Orientation::Flipped,
    Orientation::Transposed,
    Orientation::Clockwise,
    Orientation::Antitransposed,
    Orientation::Anticlockwise,
];

/// What the container states for all frames of a track.
pub struct TrackTags {
    pixel_aspect: f64,
    display_matrix: Option<Vec<u8>>,
    /// Top, bottom, left and right.
    margins: [u64; 4],
    autorotate: bool,
}

/// What probing has found.
pub(super) fn transfer_of(demuxer: &Demuxer) -> Option<TransferFunction> {
    let parameters = demuxer.stream().parameters();
    // SAFETY: the parameters belong to the stream. A bitstream can put any number there, so it is not read as an enum.
    let number = unsafe { *(&raw const (*parameters.as_ptr()).color_trc).cast::<i32>() };
    named(number, TRANSFERS, TransferFunction::Other)
}

impl TrackTags {
    pub fn new(demuxer: &Demuxer, autorotate: bool) -> Self {
        let mut tags = Self {
            pixel_aspect: demuxer.pixel_aspect().into(),
            display_matrix: None,
            margins: [0; 4],
            autorotate,
        };
        for data in demuxer.stream().side_data() {
            // SAFETY: the side data belongs to the stream, and a name is static or null.
            let name = unsafe {
                let name = ffi::av_packet_side_data_name((*data.as_ptr()).type_).as_ref();
                name.map(|name| CStr::from_ptr(name))
            };
            if data.kind() == TrackData::DisplayMatrix {
                tags.display_matrix = Some(data.data().to_vec());
            // It is known by its name, because FFmpeg has had its number only since 7.1.
            } else if name == Some(c"Frame Cropping") {
                for (margin, bytes) in tags.margins.iter_mut().zip(data.data().as_chunks().0) {
                    *margin = u32::from_le_bytes(*bytes).into();
                }
            }
        }
        tags
    }

    /// The part of the frame that is shown.
    pub fn crop(&self, frame: &frame::Video) -> Result<Crop> {
        // SAFETY: the frame is allocated.
        let raw = unsafe { &*frame.as_ptr() };
        let own = [raw.crop_top, raw.crop_bottom, raw.crop_left, raw.crop_right];
        let [top, bottom, left, right] =
            std::array::from_fn(|edge| own[edge] as u64 + self.margins[edge]);
        let rest = |size: u32, margins| u64::from(size).saturating_sub(margins) as u32;
        match [
            rest(frame.width(), left + right),
            rest(frame.height(), top + bottom),
        ] {
            [width @ (1..), height @ (1..)] => Ok(Crop {
                x: left as u32,
                y: top as u32,
                width,
                height,
            }),
            _ => bail!("it states a crop that leaves nothing of its pictures"),
        }
    }

    pub fn display(&self, frame: &frame::Video) -> Result<DisplayInfo> {
        let mut display = DisplayInfo::default();
        let aspects = [self.pixel_aspect, frame.aspect_ratio().into()];
        let aspect = aspects
            .into_iter()
            .find(|aspect| aspect.is_normal() && *aspect > 0.0);
        display.pixel_aspect = aspect.unwrap_or(1.0);
        if self.autorotate {
            display.orientation = self.orientation(frame)?;
        }
        display.is_interlaced = frame.is_interlaced();
        display.siting = siting(frame.chroma_location());
        display.range = match frame.color_range() {
            _ if formats::name(frame.format()).starts_with("yuvj") => Some(ColourRange::Full),
            color::Range::JPEG => Some(ColourRange::Full),
            color::Range::MPEG => Some(ColourRange::Limited),
            _ => None,
        };
        // SAFETY: the frame is allocated. A bitstream can put any number in these, so they are not read as enums.
        let [matrix, transfer, primaries] = unsafe {
            let raw = frame.as_ptr();
            [
                *(&raw const (*raw).colorspace).cast::<i32>(),
                *(&raw const (*raw).color_trc).cast::<i32>(),
                *(&raw const (*raw).color_primaries).cast::<i32>(),
            ]
        };
        display.matrix = named(matrix, MATRICES, ColourMatrix::Other);
        display.transfer = named(transfer, TRANSFERS, TransferFunction::Other);
        display.primaries = named(primaries, PRIMARIES, ColourPrimaries::Other);
        Ok(display)
    }

    fn orientation(&self, frame: &frame::Video) -> Result<Orientation> {
        let own = frame.side_data(FrameData::DisplayMatrix);
        let matrix = own.as_ref().map(|data| data.data());
        if let Some(matrix) = matrix.or(self.display_matrix.as_deref()) {
            return orientation_of(matrix);
        }
        // Before FFmpeg 8, only JPEG's decoder makes a matrix of this.
        let exif = frame.metadata().get("Orientation").map(str::to_owned);
        let number = exif.and_then(|text| text.trim().parse::<usize>().ok());
        let stated = number.and_then(|number| EXIF_ORIENTATIONS.get(number.checked_sub(1)?));
        Ok(stated.copied().unwrap_or_default())
    }
}

/// 0 and 3 are reserved, or stand for RGB, which the pixel format says too.
fn named<T: Copy>(number: i32, names: &[(i32, T)], other: T) -> Option<T> {
    let name = names.iter().find(|(known, _)| *known == number);
    (![0, 2, 3].contains(&number)).then(|| name.map_or(other, |&(_, name)| name))
}

pub fn matrix_number(matrix: ColourMatrix) -> Option<i32> {
    let (number, _) = MATRICES.iter().find(|(_, known)| *known == matrix)?;
    Some(*number)
}

fn siting(location: Location) -> Option<Siting> {
    let (left, top) = match location {
        Location::Left => (true, false),
        Location::Center => (false, false),
        Location::TopLeft => (true, true),
        Location::Top => (false, true),
        _ => return None,
    };
    Some(Siting { left, top })
}

/// A stored position (x, y) is shown at (ax + cy, bx + dy), for the matrix's rows (a, b, _) and (c, d, _).
fn orientation_of(matrix: &[u8]) -> Result<Orientation> {
    /// FFmpeg rounds to whole degrees.
    const MAX_SKEW: f64 = 0.009;
    let entries: Vec<_> = matrix
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f64::from(i32::from_ne_bytes(bytes)))
        .collect();
    let [a, b, _, c, d, ..] = entries[..] else {
        return Ok(Orientation::Upright);
    };
    let (straight, crossed) = (a.hypot(d), b.hypot(c));
    let transposes = crossed > straight;
    if straight.min(crossed) > MAX_SKEW * straight.max(crossed) {
        bail!(
            "it is to be shown turned by {:.0}°, and only quarter turns can be scored; \
             --autorotate false scores it as it is stored",
            b.atan2(a).to_degrees()
        );
    }
    let reverses = if transposes { [b, c] } else { [a, d] }.map(|factor| factor < 0.0);
    let fits =
        |known: &Orientation| known.transposes() == transposes && known.reverses() == reverses;
    Ok(Orientation::ALL.into_iter().find(fits).unwrap_or_default())
}
