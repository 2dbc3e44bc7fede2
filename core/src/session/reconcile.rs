//! The framing, size, depth, chroma and colour at which two unlike pictures are compared.

use super::colour_match::ColourMatch;
use super::{Settings, StreamFormat, Survey};
use crate::backend::{Mapping, SideMapping, Window};
use crate::event::{Adjustment, Warning};
use crate::format::ictcp::HdrSource;
use crate::format::{
    Chroma, ColourModel, ColourRange, Crop, DisplayInfo, FormatError, FrameFormat, Orientation,
    Siting,
};
use crate::framing::Shape;
use crate::model::MetricSet;
use crate::{Cropping, Error, PerSide, ScoringSize, Side, SizeMismatch, Track};

/// What H.264 and H.265 assume.
const USUAL_SITING: Siting = Siting {
    left: true,
    top: false,
};

pub struct Reconciled {
    pub format: FrameFormat,
    /// That of the metrics that turn samples into light.
    pub colour_format: FrameFormat,
    /// Each side's pictures once they are cropped, and before they are scaled.
    pub sources: PerSide<FrameFormat>,
    pub mapping: Mapping,
    pub adjustments: Vec<Adjustment>,
    pub warnings: Vec<Warning>,
}

/// `track` is the number of the distorted track.
pub fn reconcile(
    track: usize,
    streams: PerSide<&StreamFormat>,
    survey: &Survey,
    settings: &Settings,
    metrics: &MetricSet,
) -> Result<Reconciled, Error> {
    let windows = survey.windows();
    let needs_chroma = metrics.needs().chroma;
    let sources = PerSide::from_fn(|side| {
        let frame = streams[side].frame;
        let [width, height] = windows[side].map_or(frame.size(), Crop::size);
        FrameFormat {
            width,
            height,
            chroma: if needs_chroma {
                frame.chroma
            } else {
                Chroma::None
            },
            ..frame
        }
    });
    let shapes = PerSide::from_fn(|side| Shape {
        size: sources[side].size(),
        ..streams[side].shape()
    });
    let leader = if settings.size == ScoringSize::Distorted {
        Side::Distorted
    } else {
        Side::Reference
    };
    let is_framed = windows != PerSide::default();
    let ([width, height], size_warning) = scoring_size(track, shapes, leader, is_framed, settings)?;

    let is_rgb = |side: Side| streams[side].model == ColourModel::Rgb;
    let chroma_leader = if is_rgb(leader) {
        leader.other()
    } else {
        leader
    };
    let format = FrameFormat {
        width,
        height,
        depth: sources.reference.depth.max(sources.distorted.depth),
        chroma: sources[chroma_leader].chroma,
    };
    let follower = sources[chroma_leader.other()];
    if follower.chroma.components() != format.chroma.components() {
        let mismatch = FormatError::ChromaMismatch {
            from: follower.to_string(),
            to: format.to_string(),
        };
        return Err(mismatch.into());
    }

    let scored = metrics
        .target
        .map_or(Ok(format), |target| target.format(format.size()))?;

    let colours = ColourMatch {
        streams,
        matching: settings.colour,
        found_full_range: survey.found_full_range(),
    };
    let mut sides = PerSide::<SideMapping>::default();
    let mut adjustments = Vec::new();
    for side in Side::BOTH {
        let stream = streams[side];
        let mapping = &mut sides[side];
        // A side that does not state its siting most likely has the other's.
        let siting = stream
            .display
            .siting
            .or(streams[side.other()].display.siting);
        mapping.siting = siting.unwrap_or(USUAL_SITING);
        mapping.window = windows[side].map(|part| Window {
            frame_size: stream.frame.size(),
            part,
        });
        mapping.recolouring = colours.recolouring(side, format.depth);
        mapping.is_full_range = colours.scored(side).range == ColourRange::Full;
        let blame = |cause: FormatError| Error::Input {
            track: Track::on(side, track),
            cause: cause.to_string(),
        };
        if let Some(metric) = metrics.metric_that(|needs| needs.sdr) {
            colours.check_sdr(side, metric).map_err(blame)?;
        }
        if let Some(metric) = metrics.metric_that(|needs| needs.colour) {
            let colorimetry = colours.colorimetry(side, metric).map_err(blame)?;
            let depth = stream.frame.depth;
            mapping.colour = colorimetry.colour(depth).deepened(format.depth - depth);
        }
        adjustments.extend(reframing(side, stream, windows[side], settings));
        if metrics.target.is_some() {
            let source = HdrSource::new(stream.display, stream.model).map_err(blame)?;
            (mapping.hdr, mapping.recolouring, mapping.is_full_range) = (Some(source), None, false);
            adjustments.push(Adjustment::Recoloured {
                side,
                from: source.describe(),
                to: "the model's ICtCp".into(),
                is_matrix_assumed: false,
            });
        } else {
            adjustments.extend(colours.adjustment(side));
        }
        adjustments.extend(resampling(side, sources[side], scored, is_rgb(side)));
    }

    let displays = PerSide::from_fn(|side| match metrics.target {
        // Whatever else differed is alike once it has been converted.
        Some(_) => DisplayInfo {
            is_interlaced: streams[side].display.is_interlaced,
            ..DisplayInfo::default()
        },
        None => colours.scored_display(side),
    });
    let warnings = DisplayInfo::mismatches(displays, metrics.has_sdr_models())
        .into_iter()
        .map(|difference| Warning::Display { track, difference })
        .chain(size_warning)
        .chain(conversion_warning(metrics, scored))
        .chain(survey.doubt(track, false));
    Ok(Reconciled {
        format: scored,
        colour_format: FrameFormat {
            chroma: if Side::BOTH.into_iter().any(is_rgb) {
                Chroma::Yuv444
            } else {
                format.chroma
            },
            ..format
        },
        sources,
        mapping: Mapping {
            siting: sides[chroma_leader].siting,
            sides,
            ..Mapping::default()
        },
        adjustments,
        warnings: warnings.collect(),
    })
}

fn conversion_warning(metrics: &MetricSet, format: FrameFormat) -> Option<Warning> {
    let names = metrics.on_converted_pictures().join(", ");
    (!names.is_empty()).then(|| {
        Warning::Metric(format!(
            "as in libvmaf, an HDR model's pictures ({format} ICtCp) are also what these read: {names}. With no model they read the video's own samples"
        ))
    })
}

/// `is_framed` says that the pictures have been found to show the same thing, whatever their shapes.
fn scoring_size(
    track: usize,
    shapes: PerSide<Shape>,
    leader: Side,
    is_framed: bool,
    settings: &Settings,
) -> Result<([u32; 2], Option<Warning>), Error> {
    let describe = |shape: Shape| {
        let [width, height] = shape.size;
        format!("{width}x{height} ({:.3}:1)", shape.aspect())
    };
    let sizes = SizeMismatch {
        track,
        reference: describe(shapes.reference),
        distorted: describe(shapes.distorted),
    };
    let is_alike = is_framed || shapes.reference.is_like(shapes.distorted);
    let [width, height] = shapes[leader].size;
    match settings.size {
        ScoringSize::Fixed(width, height) => Ok(([width, height], None)),
        _ if shapes.reference.size == shapes.distorted.size => Ok((
            [width, height],
            (!is_alike).then_some(Warning::AspectsDiffer(sizes)),
        )),
        ScoringSize::Same => Err(Error::SizesDiffer(sizes)),
        _ if is_alike => Ok(([width, height], None)),
        _ => Err(Error::AspectsDiffer {
            sizes,
            stretched: ScoringSize::Fixed(width, height),
        }),
    }
}

fn reframing(
    side: Side,
    stream: &StreamFormat,
    window: Option<Crop>,
    settings: &Settings,
) -> impl Iterator<Item = Adjustment> {
    let orientation = stream.display.orientation;
    let turned =
        (orientation != Orientation::Upright).then_some(Adjustment::Turned { side, orientation });
    let crop = match settings.crops[side] {
        Cropping::Fixed(crop) => Some(crop).filter(|crop| crop.size() != stream.uncropped),
        _ => window,
    };
    let cropped = crop.map(|to| Adjustment::Cropped {
        side,
        from: stream.uncropped,
        to,
    });
    turned.into_iter().chain(cropped)
}

fn resampling(
    side: Side,
    from: FrameFormat,
    to: FrameFormat,
    is_rgb: bool,
) -> impl Iterator<Item = Adjustment> {
    let scaled = (from.size() != to.size()).then_some(Adjustment::Scaled {
        side,
        from: from.size(),
    });
    let differs = from.depth != to.depth || from.chroma != to.chroma && !is_rgb;
    scaled
        .into_iter()
        .chain(differs.then_some(Adjustment::Reformatted { side, from, to }))
}
