//! Refuses a driver that computes wrongly, by scoring some pictures with it and with a back end that is trusted.

mod pictures;

use std::sync::Arc;

use pictures::{DEPTHS, FRAMES, HEIGHT, PAIR, WIDTH};

use crate::backend::{
    Backend, BackendError, Batch, Counter, ImportPolicy, Mapping, Pair, Picture, Profile,
    SideMapping, StoredFrame,
};
use crate::format::ictcp::{HdrSource, Target};
use crate::format::{
    Chroma, Colorimetry, Component, Crop, DisplayInfo, Filter, FrameFormat, FrameLayout,
    Orientation, Packing, PixelFormat,
};
use crate::metrics::{Feature, FeatureCollector, Plan};
use crate::{Error, PerSide, Side};

/// This is checked whatever is asked for, since it covers the upload, ingest and the sums that all metrics use.
const ALWAYS: &str = "psnr";
/// This case is no extractor, but `psnr` with a distorted picture of half the size that is scaled up bicubically.
const SCALER: &str = "scaler";
/// Nor is this one, whose pictures are taken for HDR10 and converted as for an HDR model.
const ICTCP: &str = "ictcp";

/// What frames go through before metrics read them.
#[derive(Clone, Copy, Default)]
pub struct Converters {
    pub scaler: bool,
    pub ictcp: bool,
}

/// Checks the kernels that score at `format`, and the run's `converters`, as they are for 8-bit
/// samples or else for 10. A back end remembers each pass, and `open_trusted` is called only for a case that it
/// has yet to pass.
pub fn check<B: Backend>(
    backend: &dyn Backend,
    open_trusted: impl Fn() -> Result<B, BackendError>,
    features: &[Feature],
    format: FrameFormat,
    converters: Converters,
) -> Result<(), Error> {
    let depth = DEPTHS[usize::from(format.depth > DEPTHS[0])];
    let cases = [ALWAYS]
        .into_iter()
        .chain(converters.scaler.then_some(SCALER))
        .chain(converters.ictcp.then_some(ICTCP))
        .chain(features.iter().map(Feature::name));
    for name in cases {
        if !backend.has_passed(name, depth) {
            log::info!("self-test of {name} at {depth} bits, on pictures from system memory");
            run_case(backend, &open_trusted()?, name, depth)?;
            backend.record_pass(name, depth);
        }
    }
    Ok(())
}

/// How far a value may be from the trusted one. These are the limits of docs/accuracy.md.
fn tolerance(case: &str) -> f64 {
    match case {
        "adm" | "blockiness" | "blur" | "cambi" | "motion" | "psnr" | "siti" | "vif" | "xpsnr" => {
            1e-9
        }
        // Devices may round a sample that lies next to a half either way.
        SCALER | ICTCP => 1e-3,
        "delta_e_itp" | "pu21_psnr" => 1e-3,
        "butteraugli" | "cvvdp" => 1e-2,
        "psnr_hvs" | "ssimulacra2" => 5e-3,
        _ => 5e-5,
    }
}

fn run_case(
    backend: &dyn Backend,
    trusted: &dyn Backend,
    name: &'static str,
    depth: u32,
) -> Result<(), Error> {
    let is_converter = [SCALER, ICTCP].contains(&name);
    let feature = Feature::new(if is_converter { ALWAYS } else { name })?;
    let chroma = if feature.needs().chroma {
        Chroma::Yuv444
    } else {
        Chroma::None
    };
    let layouts = PerSide {
        reference: layout(depth, chroma, 1),
        distorted: layout(depth, chroma, if is_converter { 2 } else { 1 }),
    };
    let mut format = layouts.reference.frame_format();
    let mut mapping = SideMapping {
        colour: Colorimetry::BT709.colour(depth),
        ..SideMapping::default()
    };
    if name == ICTCP {
        format = Target { display: None }.format(format.size())?;
        mapping.hdr = Some(HdrSource::HDR10);
    }
    let plan = Plan::new(format, &[feature])?;
    let values = score(backend, &plan, layouts, mapping)?;
    let expected = score(trusted, &plan, layouts, mapping)?;
    for ((key, found), known) in plan.keys.iter().zip(values).zip(expected) {
        if found.is_nan() || (found - known).abs() > tolerance(name) {
            return Err(Error::SelfTest {
                device: backend.name().into(),
                metric: name,
                // The error is rare, and its field is static.
                key: key.name.clone().leak(),
                found,
                known,
            });
        }
    }
    Ok(())
}

fn layout(depth: u32, chroma: Chroma, shrinking: usize) -> FrameLayout {
    let width = (WIDTH / shrinking) as u32;
    let height = (HEIGHT / shrinking) as u32;
    let components = [0, 1, 2].map(|plane| Component {
        plane,
        first: 0,
        step: 1,
    });
    FrameLayout {
        format: PixelFormat {
            depth,
            chroma,
            packing: Packing::Plain { low_padding: 0 },
            components,
        },
        width,
        height,
        crop: Crop::whole([width, height]),
        orientation: Orientation::Upright,
        strides: [(width * depth.div_ceil(8)) as i32; 3],
    }
}

/// A smaller picture leaves samples out.
fn plane(side: Side, frame: usize, component: usize, layout: &FrameLayout) -> Vec<u8> {
    let step = WIDTH / layout.width as usize;
    let depth = layout.format.depth;
    let mut bytes = Vec::new();
    for y in (0..HEIGHT).step_by(step) {
        for x in (0..WIDTH).step_by(step) {
            let sample = pictures::sample(side, frame, component, (x, y), depth);
            bytes.extend(&sample.to_le_bytes()[..depth.div_ceil(8) as usize]);
        }
    }
    bytes
}

/// Returns the values of pair number [`PAIR`].
fn score(
    backend: &dyn Backend,
    plan: &Arc<Plan>,
    layouts: PerSide<FrameLayout>,
    mapping: SideMapping,
) -> Result<Vec<f64>, Error> {
    let store = backend.store(u64::MAX);
    let mut importer = backend.importer(ImportPolicy::Auto, false)?;
    let mut batch = Batch::default();
    let mut ingest = |side: Side, index: usize| -> Result<StoredFrame, Error> {
        let layout = layouts[side];
        let format = layout.frame_format();
        let planes: Vec<_> = (0..format.chroma.components())
            .map(|component| plane(side, index, component, &layout))
            .collect();
        let planes: Vec<_> = planes.iter().map(Vec::as_slice).collect();
        let picture = Picture::planar(layout, DisplayInfo::default(), &planes);
        let ticket = Counter::default().ticket();
        let frame = StoredFrame::new(format, store.allocate(format)?, ticket);
        let source = importer.import(&picture, false)?.source;
        batch.ingests.push((source, frame.clone()));
        Ok(frame)
    };
    let needed = plan.window.references_needed(PAIR as u64);
    let mut pair = Pair {
        reference_index: PAIR as u64,
        references: (needed.start as usize..FRAMES.min(needed.end as usize))
            .map(|index| ingest(Side::Reference, index))
            .collect::<Result<_, _>>()?,
        distorted: ingest(Side::Distorted, PAIR)?,
        earlier: Default::default(),
        mapping: Arc::new(Mapping {
            sides: PerSide::from_fn(|_| mapping),
            ..Mapping::default()
        }),
    };
    if plan.window.earlier_pairs() > 0 {
        pair.earlier.push(PerSide {
            reference: ingest(Side::Reference, PAIR - 1)?,
            distorted: ingest(Side::Distorted, PAIR - 1)?,
        });
    }
    batch.pairs.push(pair);
    let mut executor = backend.executor(Filter::Bicubic, false)?;
    executor.load(batch.track, plan)?;
    executor.reserve(batch.track, 1)?;
    let output = executor.submit(batch)?.wait(&mut Profile::default())?;
    let sums = output.sums.ok_or(Error::Internal("a pair gave no sums"))?;
    Ok(FeatureCollector::default().collect(&sums)?)
}
