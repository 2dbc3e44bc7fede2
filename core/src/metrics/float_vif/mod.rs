//! Visual information fidelity at four scales, in floats that round as libvmaf's do.

mod pyramid;
mod viewer;

use super::prescale::Method;
use super::sums::FloatTotals;
use super::vif::debug::{self, DEBUG};
use super::vif::{GAIN_LIMIT, SKIP_SCALE0};
use super::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, OptionSpec, PlanBuilder,
    Sums, Unit, Values, position_or_push,
};
use crate::refusal::Checked;
pub use pyramid::{Pyramid, SCALES};
pub use viewer::Viewer;

const KERNEL_SCALE: OptionSpec =
    OptionSpec::number("vif_kernelscale", 1.0, 0.1, 4.0).suffixed("ks");
const PRESCALE: OptionSpec = OptionSpec::number("vif_prescale", 1.0, 0.1, 4.0).suffixed("ps");
const PRESCALE_METHOD: OptionSpec =
    OptionSpec::choice("vif_prescale_method", &Method::NAMES).suffixed("pm");
const NEURAL_NOISE: OptionSpec =
    OptionSpec::number("vif_sigma_nsq", 2.0, 0.0, 5.0).suffixed("snsq");
const FLOOR1: OptionSpec =
    OptionSpec::number("vif_scale1_min_val", 0.0, 0.0, 1.0).suffixed("s1miv");
const FLOOR2: OptionSpec =
    OptionSpec::number("vif_scale2_min_val", 0.0, 0.0, 1.0).suffixed("s2miv");
const FLOOR3: OptionSpec =
    OptionSpec::number("vif_scale3_min_val", 0.0, 0.0, 1.0).suffixed("s3miv");
const FLOORS: [Option<OptionSpec>; SCALES] = [None, Some(FLOOR1), Some(FLOOR2), Some(FLOOR3)];

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "float_vif",
    range: "0 to about 1",
    purpose: "vif in floating point, for the vmaf_float models",
    options: &[
        DEBUG,
        GAIN_LIMIT,
        KERNEL_SCALE,
        PRESCALE,
        PRESCALE_METHOD,
        NEURAL_NOISE,
        SKIP_SCALE0,
        FLOOR1,
        FLOOR2,
        FLOOR3,
    ],
    min_side: 16,
    model_inputs: &[
        ("VMAF_feature_vif_scale0_score", "vif_scale0"),
        ("VMAF_feature_vif_scale1_score", "vif_scale1"),
        ("VMAF_feature_vif_scale2_score", "vif_scale2"),
        ("VMAF_feature_vif_scale3_score", "vif_scale3"),
    ],
    keys: &[
        KeySpec::new("vif", Direction::Higher, Unit::Ratio),
        KeySpec::new("vif_num", Direction::Neither, Unit::Score),
        KeySpec::new("vif_den", Direction::Neither, Unit::Score),
    ],
    needs: |_| Needs::LUMA,
    plan,
};

struct Instance {
    feature: Feature,
    /// For each scale that is not skipped, its position in `measurements`.
    scales: [Option<usize>; SCALES],
}

pub struct FloatVif {
    pub pyramids: Vec<Pyramid>,
    pub measurements: Vec<Measurement>,
    instances: Vec<Instance>,
}

/// One scale of one pyramid, as one viewer sees it.
pub struct Measurement {
    /// A position in [`FloatVif::pyramids`].
    pub pyramid: usize,
    pub scale: usize,
    pub viewer: Viewer,
    /// The information that the distorted picture keeps, and that the reference has.
    pub information: FloatTotals,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let mut pyramids = Vec::new();
    let mut wanted = Vec::new();
    let mut instances = Vec::new();
    for feature in features {
        let pyramid = position_or_push(
            &mut pyramids,
            Pyramid::new([builder.format.width, builder.format.height], feature)?,
        );
        let viewer = Viewer::new(feature)?;
        let first = usize::from(feature.flag(&SKIP_SCALE0));
        let scales = std::array::from_fn(|scale| {
            (scale >= first).then(|| position_or_push(&mut wanted, (pyramid, scale, viewer)))
        });
        instances.push(Instance {
            feature: feature.clone(),
            scales,
        });
    }
    let measurements = wanted
        .into_iter()
        .map(|(pyramid, scale, viewer)| Measurement {
            pyramid,
            scale,
            viewer,
            information: FloatTotals(builder.sums(1)),
        });
    Ok(Metric::FloatVif(FloatVif {
        pyramids,
        measurements: measurements.collect(),
        instances,
    }))
}

impl Finalize for FloatVif {
    fn score(&self, sums: &Sums, values: &mut Values) {
        for Instance { feature, scales } in &self.instances {
            let scales = scales.map(|position| {
                Some(
                    self.measurements[position?]
                        .information
                        .of(sums.pair)
                        .map(f64::from),
                )
            });
            for (scale, (information, floor)) in scales.iter().zip(&FLOORS).enumerate() {
                let ratio = information.map_or(0.0, |[kept, all]| kept / all);
                let floored = floor
                    .as_ref()
                    .map_or(ratio, |floor| ratio.max(feature.number(floor)));
                values.put(feature, format_args!("vif_scale{scale}"), floored);
            }
            if feature.flag(&DEBUG) {
                debug::put_terms(feature, "", &scales, values);
            }
        }
    }
}
