//! What caps and tags say about how pictures are shown.

use gst_video::{
    VideoColorMatrix, VideoColorPrimaries, VideoColorRange, VideoColorimetry, VideoTransferFunction,
};
use vmafcompare::{
    ColourMatrix, ColourPrimaries, ColourRange, DisplayInfo, Orientation, Siting, TransferFunction,
};

pub fn display_info(fields: &gst::StructureRef) -> DisplayInfo {
    let text = |name: &str| fields.get::<&str>(name).ok();
    let mut display = DisplayInfo::default();
    if let Ok(aspect) = fields.get::<gst::Fraction>("pixel-aspect-ratio")
        && aspect.numer() > 0
    {
        display.pixel_aspect = f64::from(aspect.numer()) / f64::from(aspect.denom());
    }
    display.siting = text("chroma-site").and_then(siting);
    display.is_interlaced = text("interlace-mode").is_some_and(|mode| mode != "progressive");
    if let Some(Ok(tags)) = text("colorimetry").map(str::parse::<VideoColorimetry>) {
        display.range = range(tags.range());
        display.matrix = matrix(tags.matrix());
        display.transfer = transfer(tags.transfer());
        display.primaries = primaries(tags.primaries());
    }
    display
}

pub fn orientation_in(tags: &gst::TagListRef) -> Option<Orientation> {
    Some(match tags.get::<gst::tags::ImageOrientation>()?.get() {
        "rotate-0" => Orientation::Upright,
        "rotate-90" => Orientation::Clockwise,
        "rotate-180" => Orientation::HalfTurn,
        "rotate-270" => Orientation::Anticlockwise,
        "flip-rotate-0" => Orientation::Mirrored,
        "flip-rotate-90" => Orientation::Transposed,
        "flip-rotate-180" => Orientation::Flipped,
        "flip-rotate-270" => Orientation::Antitransposed,
        _ => return None,
    })
}

fn range(tag: VideoColorRange) -> Option<ColourRange> {
    match tag {
        VideoColorRange::Range0_255 => Some(ColourRange::Full),
        VideoColorRange::Range16_235 => Some(ColourRange::Limited),
        _ => None,
    }
}

fn matrix(tag: VideoColorMatrix) -> Option<ColourMatrix> {
    Some(match tag {
        VideoColorMatrix::Unknown => return None,
        VideoColorMatrix::Rgb => ColourMatrix::Rgb,
        VideoColorMatrix::Fcc => ColourMatrix::Fcc,
        VideoColorMatrix::Bt709 => ColourMatrix::Bt709,
        VideoColorMatrix::Bt601 => ColourMatrix::Bt601,
        VideoColorMatrix::Smpte240m => ColourMatrix::Smpte240m,
        VideoColorMatrix::Bt2020 => ColourMatrix::Bt2020,
        _ => ColourMatrix::Other,
    })
}

fn transfer(tag: VideoTransferFunction) -> Option<TransferFunction> {
    Some(match tag {
        VideoTransferFunction::Unknown => return None,
        VideoTransferFunction::Gamma10 => TransferFunction::Gamma10,
        VideoTransferFunction::Gamma18 => TransferFunction::Gamma18,
        VideoTransferFunction::Gamma20 => TransferFunction::Gamma20,
        VideoTransferFunction::Gamma22 => TransferFunction::Gamma22,
        VideoTransferFunction::Gamma28 => TransferFunction::Gamma28,
        VideoTransferFunction::Bt601 => TransferFunction::Bt601,
        VideoTransferFunction::Bt709 => TransferFunction::Bt709,
        VideoTransferFunction::Bt202010 => TransferFunction::Bt202010,
        VideoTransferFunction::Bt202012 => TransferFunction::Bt202012,
        VideoTransferFunction::Smpte240m => TransferFunction::Smpte240m,
        VideoTransferFunction::Srgb => TransferFunction::Srgb,
        VideoTransferFunction::Log100 => TransferFunction::Log100,
        VideoTransferFunction::Log316 => TransferFunction::Log316,
        VideoTransferFunction::Adobergb => TransferFunction::Adobergb,
        VideoTransferFunction::Smpte2084 => TransferFunction::Smpte2084,
        VideoTransferFunction::AribStdB67 => TransferFunction::AribStdB67,
        _ => TransferFunction::Other,
    })
}

fn primaries(tag: VideoColorPrimaries) -> Option<ColourPrimaries> {
    Some(match tag {
        VideoColorPrimaries::Unknown => return None,
        VideoColorPrimaries::Bt709 => ColourPrimaries::Bt709,
        VideoColorPrimaries::Bt470m => ColourPrimaries::Bt470m,
        VideoColorPrimaries::Bt470bg => ColourPrimaries::Bt470bg,
        VideoColorPrimaries::Smpte170m => ColourPrimaries::Smpte170m,
        VideoColorPrimaries::Smpte240m => ColourPrimaries::Smpte240m,
        VideoColorPrimaries::Film => ColourPrimaries::Film,
        VideoColorPrimaries::Bt2020 => ColourPrimaries::Bt2020,
        VideoColorPrimaries::Adobergb => ColourPrimaries::Adobergb,
        VideoColorPrimaries::Smptest428 => ColourPrimaries::Smptest428,
        VideoColorPrimaries::Smpterp431 => ColourPrimaries::Smpterp431,
        VideoColorPrimaries::Smpteeg432 => ColourPrimaries::Smpteeg432,
        VideoColorPrimaries::Ebu3213 => ColourPrimaries::Ebu3213,
        _ => ColourPrimaries::Other,
    })
}

/// GStreamer has names for the common sitings, and joins flags with `+` for the rest.
fn siting(text: &str) -> Option<Siting> {
    let has = |names: &[&str]| text.split('+').any(|flag| names.contains(&flag));
    let left = has(&["mpeg2", "h-cosited", "cosited", "dv"]);
    let top = has(&["v-cosited", "cosited", "dv"]);
    (left || top || has(&["jpeg", "none"])).then_some(Siting { left, top })
}
