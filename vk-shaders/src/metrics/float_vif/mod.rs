//! The passes that build a pyramid's levels and measure them.

use bytemuck::{Pod, Zeroable, bytes_of};
use vmafcompare_core::metrics::float_vif::{FloatVif, Measurement, Pyramid, SCALES, Viewer};
use vmafcompare_core::metrics::gaussian::gaussian;
use vmafcompare_core::metrics::prescale::Method;

use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};
use crate::metrics::band::{BAND_ROWS, plan_totals};
use crate::metrics::float_float::float_float;
use crate::metrics::level::{KernelLevel, Level};
use crate::metrics::planner::Pass;
use crate::metrics::{Planner, Scope};

/// The source columns that a workgroup filters at once: `TILE_COLUMNS` in glsl/band.glsl.
const COLUMNS: u32 = 128;
/// The outputs that an invocation filters at once, down a band or along a row.
const NEIGHBOURS: usize = BAND_ROWS as usize;

/// This mirrors `Window` in window.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Window {
    steps: u64,
    radius: u32,
    tile_outputs: u32,
}

impl Window {
    fn new(planner: &mut Planner, width: u32) -> Result<Self> {
        let weights = gaussian(width, 1.0);
        let weight = |step: usize, neighbour| {
            step.checked_sub(neighbour)
                .and_then(|tap| weights.get(tap).copied())
        };
        let steps: Vec<[f32; NEIGHBOURS]> = (0..weights.len() + NEIGHBOURS - 1)
            .map(|step| std::array::from_fn(|neighbour| weight(step, neighbour).unwrap_or(0.0)))
            .collect();
        let tile_outputs = (COLUMNS + 1 - width) / BAND_ROWS * BAND_ROWS;
        Ok(Self {
            steps: planner.constants(&steps)?,
            radius: width / 2,
            tile_outputs,
        })
    }
}

/// This mirrors `Viewer` in information.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct KernelViewer {
    /// A double, as the sum of two floats.
    noise: [f32; 2],
    /// The first float that is not below the noise.
    flat_below: f32,
    flat_penalty: f32,
    gain_limit: f32,
}

impl From<Viewer> for KernelViewer {
    fn from(viewer: Viewer) -> Self {
        let [high, low] = float_float(viewer.noise);
        Self {
            noise: [high, low],
            flat_below: if low > 0.0 { high.next_up() } else { high },
            flat_penalty: viewer.flat_penalty,
            gain_limit: viewer.gain_limit,
        }
    }
}

/// It is packed because the kernel reads a level straight after it.
#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct StatisticsSettings {
    window: Window,
    viewer: KernelViewer,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PrescaleParameters {
    columns: u64,
    rows: u64,
    source: KernelLevel,
    target: KernelLevel,
    tap_count: u32,
    normalised: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct HalveParameters {
    window: Window,
    source: KernelLevel,
    target: KernelLevel,
}

pub(super) fn plan(planner: &mut Planner, vif: &FloatVif) -> Result<()> {
    let pyramids = vif
        .pyramids
        .iter()
        .map(|pyramid| Scales::plan(planner, pyramid))
        .collect::<Result<Vec<_>>>()?;
    for measurement in &vif.measurements {
        pyramids[measurement.pyramid].measure(planner, measurement)?;
    }
    Ok(())
}

/// A pyramid's levels, each with its window.
struct Scales(Vec<(Level, Window)>);

impl Scales {
    fn plan(planner: &mut Planner, pyramid: &Pyramid) -> Result<Self> {
        let mut level = Level::full_size(planner);
        if let Some((method, size)) = pyramid.prescale {
            level = prescale(planner, level, method, size)?;
        }
        let mut scales = Vec::new();
        for (scale, &width) in pyramid.filter_widths.iter().enumerate() {
            let window = Window::new(planner, width)?;
            if scale > 0 {
                level = halve(planner, format!("float_vif-halve{scale}"), level, window)?;
            }
            scales.push((level, window));
        }
        Ok(Self(scales))
    }

    /// Sums the information that the distorted picture keeps at a scale, and that the reference has.
    fn measure(&self, planner: &mut Planner, measurement: &Measurement) -> Result<()> {
        let scale = measurement.scale;
        let viewer = KernelViewer::from(measurement.viewer);
        let (level, window) = self.0[scale];
        // Small levels can't fill the device alone, so all wait for the last.
        let stage = self.0[SCALES - 1].0.ready;
        let settings = StatisticsSettings { window, viewer };
        let name = format!("float_vif-scale{scale}");
        plan_totals(
            planner,
            level,
            &name,
            spirv!("metrics/float_vif/statistics"),
            bytes_of(&settings),
            stage,
            &measurement.information,
        )
    }
}

fn prescale(planner: &mut Planner, source: Level, method: Method, size: [u32; 2]) -> Result<Level> {
    let target = source.reserve_next(planner, size)?;
    let mut table = |axis: usize| {
        let taps = (0..size[axis])
            .flat_map(|position| method.taps(position, source.size()[axis], size[axis]));
        planner.constants(&Vec::from_iter(taps))
    };
    let parameters = PrescaleParameters {
        columns: table(0)?,
        rows: table(1)?,
        source: source.layout,
        target: target.layout,
        tap_count: method.tap_count(),
        normalised: (method == Method::Lanczos).into(),
    };
    planner.pass(Pass {
        name: "float_vif-prescale".into(),
        stage: source.ready,
        scope: Scope::Pair,
        kernel: KernelSpec::new(
            spirv!("metrics/float_vif/prescale"),
            &[source.stored_depth, COLUMNS],
        ),
        groups: [size[0].div_ceil(COLUMNS), size[1]],
        parameters: bytes_of(&parameters).to_vec(),
    });
    Ok(target)
}

fn halve(planner: &mut Planner, name: String, source: Level, window: Window) -> Result<Level> {
    let size @ [width, height] = source.size().map(|side| side / 2);
    let target = source.reserve_next(planner, size)?;
    let window = Window {
        tile_outputs: window.tile_outputs / 2,
        ..window
    };
    planner.pass(Pass {
        name,
        stage: source.ready,
        scope: Scope::Pair,
        kernel: KernelSpec::new(
            spirv!("metrics/float_vif/halve"),
            &[source.stored_depth, COLUMNS],
        ),
        groups: [width.div_ceil(window.tile_outputs), height],
        parameters: bytes_of(&HalveParameters {
            window,
            source: source.layout,
            target: target.layout,
        })
        .to_vec(),
    });
    Ok(target)
}
