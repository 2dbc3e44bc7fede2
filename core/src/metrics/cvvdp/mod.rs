//! ColorVideoVDP: how objectionable a difference is to a viewer of a given display, by a model of vision.
//!
//! Frames become the display's light, in the eye's opponent channels. Filters over time and a Laplacian pyramid part
//! that into bands, whose contrasts are weighed by sensitivity, masked, and pooled.

mod band;
mod castle_csf;
mod display;
pub mod jod;
mod temporal;

pub use band::{Band, HALVING, MASK_RADIUS};
use bytemuck::{Pod, Zeroable};
use display::{DISPLAYS, Display, NAMES};

use super::frame_rate::{FPS, MAX_RATE};
use super::sums::{LIMBS, limb_sum};
use super::{
    Average, DamageMap, Descriptor, Direction, Feature, Finalize, KeySpec, MapSums, MappedScale,
    Metric, Needs, OptionSpec, PlanBuilder, Sums, Unit, Values,
};
use crate::format::Primaries;
use crate::format::matrix::{Matrix, narrow, product};
use crate::refusal::{Checked, require};

const KEY: &str = "cvvdp";
const DISPLAY: OptionSpec = OptionSpec::choice("display", &NAMES).suffixed("on");
/// What `auto` stands for with HDR. With SDR it is the first.
const HDR_DISPLAY: &str = "standard_hdr_pq";
/// Until the rate is known, a session makes room for the frames that this one needs.
const HIGHEST_USUAL_RATE: f64 = 120.0;

/// Sustained luminance, red against green, yellow against violet, and transient luminance.
pub const CHANNELS: usize = 4;
/// In cd/m². Sensitivity is known at steps of equal ratio between these.
pub const LUMINANCES: [f64; 2] = [0.005, 10000.0];
pub const LUMINANCE_STEPS: usize = 32;
/// A band's sums count in parts of this.
pub const ONE: f64 = (1u64 << 38) as f64;
/// A map's sums count in parts of this. Its terms are rounded up, and are at most [`MAP_MAX_TERM`].
pub const MAP_ONE: f64 = (1u64 << 32) as f64;
pub const MAP_MAX_TERM: f32 = (1 << 18) as f32;
const MAX_MAP_SHIFT: u32 = 6;

const XYZ_TO_LMS: Matrix = [
    [0.187596268556126, 0.585168649077728, -0.026384263306304],
    [-0.133397430663221, 0.405505777260049, 0.034502127690364],
    [0.000244379021663, -0.000542995890619, 0.019406849066323],
];
const LMS_TO_DKL: Matrix = [
    [1.0, 1.0, 0.0],
    [1.0, -2.311130179947035, 0.0],
    [-1.0, -1.0, 50.97757132871878],
];
const CHANNEL_WEIGHTS: [f64; CHANNELS] = [1.0, 1.0, 1.0, 0.8081134557723999];
const BASE_WEIGHTS: [f64; CHANNELS] = [
    0.0036334486212581396,
    1.6627724170684814,
    4.11874532699585,
    25.25969886779785,
];
/// The power of the norm over bands and channels.
const NORM: f64 = 4.0;
/// A still's distortion counts for so much of a video's.
const STILL_WEIGHT: f64 = 0.577918291091919;

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: KEY,
    range: "up to 10 JOD",
    purpose: "What a viewer of a given display minds, flicker and colour too; video and stills, SDR and HDR",
    options: &[DISPLAY, FPS],
    min_side: 8,
    model_inputs: &[],
    keys: &[KeySpec::new(KEY, Direction::Higher, Unit::Score).averaged(Average::Jod)],
    needs: |feature| {
        let rate = feature.known(&FPS);
        Needs {
            frame_rate: rate.is_none(),
            earlier_pairs: temporal::reach(rate.unwrap_or(HIGHEST_USUAL_RATE)),
            ..Needs::LIGHT
        }
    },
    plan,
};

/// How the display turns signals into light, in cd/m². Mirrors `Screen` in channels.comp.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Screen {
    /// PQ is clipped to this.
    pub peak: f32,
    /// What SDR's and HLG's white adds to black.
    pub span: f32,
    /// With what the screen reflects.
    pub black: f32,
    pub hlg_gamma: f32,
    /// From BT.709's RGB to the first three channels.
    pub to_opponent: [[f32; 3]; 3],
}

#[derive(Clone)]
pub struct Cvvdp {
    feature: Feature,
    is_still: bool,
    pub screen: Screen,
    /// The channels' weights for a pair's own frame, and then for each one before. The first frame stands in for
    /// those before it.
    pub filters: Vec<[f32; CHANNELS]>,
    /// The last is the base band.
    pub bands: Vec<Band>,
    /// A layer for each band, with each channel's squared differences.
    pub map: MapSums,
}

/// Has `auto` stand for an HDR display.
pub(crate) fn imply_hdr(feature: &mut Feature) {
    let position = NAMES.iter().position(|&name| name == HDR_DISPLAY);
    if let Some(position) = position.filter(|_| feature.name() == KEY) {
        feature.imply(DISPLAY.name, position as u32);
    }
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let variants = features.iter().map(|feature| Cvvdp::new(builder, feature));
    Ok(Metric::Cvvdp(variants.collect::<Checked<_>>()?))
}

impl Screen {
    fn of(display: &Display) -> Self {
        let to_cones = product(XYZ_TO_LMS, Primaries::BT709.to_xyz());
        Self {
            peak: display.peak as f32,
            span: (display.peak - display.black) as f32,
            black: (display.black + display.reflection()) as f32,
            hlg_gamma: display.hlg_gamma() as f32,
            to_opponent: narrow(product(LMS_TO_DKL, to_cones)),
        }
    }
}

impl Cvvdp {
    fn new(builder: &mut PlanBuilder, feature: &Feature) -> Checked<Self> {
        let rate = feature.number(&FPS);
        require!(
            rate <= MAX_RATE,
            "it takes at most {MAX_RATE} frames a second, not {rate}"
        );
        let display = &DISPLAYS[feature.chosen(&DISPLAY).saturating_sub(1)];
        let filters = temporal::filters(rate);
        builder.keep_pairs(filters.len() - 1);
        let bands = band::bands(builder, display.pixels_per_degree());
        let mapped = bands.iter().map(|band| MappedScale {
            shifts: 0..=MAX_MAP_SHIFT,
            ..MappedScale::new(band.size, CHANNELS)
        });
        Ok(Self {
            feature: feature.clone(),
            is_still: rate == 0.0,
            screen: Screen::of(display),
            filters,
            map: MapSums::new(builder, feature, mapped),
            bands,
        })
    }

    /// A channel's weighted root mean square difference in one band.
    fn difference(&self, sums: &[u64], level: usize, channel: usize) -> f64 {
        let band = &self.bands[level];
        let sums = band.sums.of(sums);
        let (total, weight) = if level + 1 == self.bands.len() {
            (
                f32::from_bits(sums[channel] as u32).into(),
                BASE_WEIGHTS[channel],
            )
        } else {
            (limb_sum(&sums[channel * LIMBS..][..LIMBS]) / ONE, 1.0)
        };
        let pixels = f64::from(band.size[0] * band.size[1]);
        jod::power(total / pixels, 0.5) * weight * CHANNEL_WEIGHTS[channel]
    }

    /// That of a clip whose frames are all as bad as this one.
    fn jod(&self, sums: &[u64]) -> f64 {
        let of_channel = |channel| {
            let levels = 0..self.bands.len();
            jod::norm(
                levels.map(|level| self.difference(sums, level, channel)),
                NORM,
            )
        };
        let distortion = jod::norm((0..CHANNELS).map(of_channel), NORM);
        if self.is_still {
            jod::of_distortion(distortion * STILL_WEIGHT)
        } else {
            jod::of_term(jod::power(distortion, 2.0))
        }
    }
}

impl Finalize for Cvvdp {
    fn score(&self, sums: &Sums, values: &mut Values) {
        values.put(&self.feature, KEY, self.jod(sums.pair));
    }

    /// A band's channel has the same share of the loss as of the norm's sum, and a cell its share of that.
    fn map(&self, sums: &[u64]) -> Option<DamageMap> {
        if !self.map.is_wanted() {
            return None;
        }
        let terms =
            |level| std::array::from_fn(|channel| self.difference(sums, level, channel).powf(NORM));
        let terms: Vec<[f64; CHANNELS]> = (0..self.bands.len()).map(terms).collect();
        let total: f64 = terms.as_flattened().iter().sum();
        let loss_per_term = (jod::BEST - self.jod(sums)) / total.max(f64::MIN_POSITIVE);
        self.map.draw(sums, |level, layer| {
            let weights: [f64; CHANNELS] = std::array::from_fn(|channel| {
                loss_per_term * terms[level][channel] / layer.total(sums, channel).max(1.0)
            });
            move |cell: &[u64]| {
                cell.iter()
                    .zip(weights)
                    .map(|(&sum, weight)| sum as f64 * weight)
                    .sum()
            }
        })
    }
}
