//! What caps say about how pictures are shown. Scores use code values as they are, so most of it only earns warnings.

use gst_video::{VideoColorMatrix, VideoColorRange, VideoColorimetry, VideoTransferFunction};
use vk_shaders::frame::Siting;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Appearance {
    /// A pixel's width over its height.
    pub pixel_aspect: f64,
    /// If the caps state it.
    pub siting: Option<Siting>,
    interlaced: bool,
    full_range: bool,
    matrix: Option<VideoColorMatrix>,
    /// The name of the transfer function, if it is one for high dynamic range.
    hdr: Option<&'static str>,
}

impl Appearance {
    pub fn new(fields: &gst::StructureRef) -> Self {
        let text = |name: &str| fields.get::<&str>(name).ok();
        let colorimetry =
            text("colorimetry").and_then(|text| text.parse::<VideoColorimetry>().ok());
        let aspect = fields
            .get::<gst::Fraction>("pixel-aspect-ratio")
            .ok()
            .filter(|aspect| aspect.numer() > 0);
        Self {
            pixel_aspect: aspect.map_or(1.0, |aspect| {
                f64::from(aspect.numer()) / f64::from(aspect.denom())
            }),
            siting: text("chroma-site").and_then(siting),
            interlaced: text("interlace-mode").is_some_and(|mode| mode != "progressive"),
            full_range: colorimetry.is_some_and(|tag| tag.range() == VideoColorRange::Range0_255),
            matrix: colorimetry
                .map(|tag| tag.matrix())
                .filter(|&matrix| matrix != VideoColorMatrix::Unknown),
            hdr: colorimetry.and_then(|tag| match tag.transfer() {
                VideoTransferFunction::Smpte2084 => Some("PQ"),
                VideoTransferFunction::AribStdB67 => Some("HLG"),
                _ => None,
            }),
        }
    }

    /// Why the scores of these two sides may not mean what the user thinks.
    pub fn doubts(sides: [Self; 2], with_models: bool) -> Vec<String> {
        const AS_THEY_ARE: &str = "code values are scored as they are";
        let differ = |consequence: &str, describe: &dyn Fn(&Self) -> Option<String>| {
            let [reference, distorted] = [describe(&sides[0])?, describe(&sides[1])?];
            (reference != distorted).then(|| {
                format!("ref_sink is {reference} and dist_sink is {distorted}; {consequence}")
            })
        };
        let either = |flag: bool, yes: &str, no: &str| Some(if flag { yes } else { no }.to_owned());
        let hdr = sides
            .iter()
            .find_map(|side| side.hdr)
            .filter(|_| with_models);
        [
            differ(AS_THEY_ARE, &|side| either(side.full_range, "full range", "limited range")),
            differ(AS_THEY_ARE, &|side| side.matrix.map(|matrix| format!("in the {matrix:?} matrix"))),
            differ(AS_THEY_ARE, &|side| Some(side.hdr.unwrap_or("SDR").to_owned())),
            differ("interlaced frames are scored woven, so deinterlace both alike", &|side| {
                either(side.interlaced, "interlaced", "progressive")
            }),
            hdr.map(|name| format!("the pictures are {name}, but the VMAF models were trained on SDR; {AS_THEY_ARE}")),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// GStreamer has names for the common sitings, and joins flags with `+` for the rest.
fn siting(text: &str) -> Option<Siting> {
    let has = |names: &[&str]| text.split('+').any(|flag| names.contains(&flag));
    let (left, top) = (
        has(&["mpeg2", "h-cosited", "cosited", "dv"]),
        has(&["v-cosited", "cosited", "dv"]),
    );
    (left || top || has(&["jpeg", "none"])).then_some(Siting { left, top })
}
