//! Which Rust types each kernel is given.

use crate::field::Renaming;

/// Rust's side of a push-constant block or of a table's struct.
#[derive(Clone, Copy)]
pub struct Mirror {
    /// The file under `src/` in which the types' names are looked up.
    pub file: &'static str,
    /// The pieces in their order: each a `name: Type`, or a struct whose fields stand for themselves.
    pub parts: &'static [&'static str],
    pub renamings: &'static [Renaming],
}

fn mirror(file: &'static str, parts: &'static [&'static str]) -> Mirror {
    Mirror {
        file,
        parts,
        renamings: &[],
    }
}

impl Mirror {
    fn renaming(self, renamings: &'static [Renaming]) -> Self {
        Self { renamings, ..self }
    }
}

/// The executor puts this in front of every pass's parameters.
const JOBS: &str = "jobs: u64";
const TASKS: &str = "tasks: [Addresses; TASKS_PER_DISPATCH]";

/// The push constants of the kernel with this name in `spirv!`.
#[rustfmt::skip]
pub fn push_constants(kernel: &str) -> Option<Mirror> {
    Some(match kernel.trim_start_matches("metrics/") {
        "frame/fingerprint" => mirror("frame/fingerprint.rs", &[TASKS, "plane: Plane"]),
        "frame/ingest" => mirror("frame/ingest.rs", &[TASKS, "Parameters"]),
        "frame/profiles" => mirror("frame/profiles.rs", &["Addresses", "plane: Plane"]),
        "frame/resample/resample" => mirror("frame/resample/linear.rs", &["Addresses", "Parameters"]),
        "frame/resample/finish" => mirror("frame/resample/ictcp.rs", &["Addresses", "FinishParameters"]),
        "frame/resample/mix" => mirror("frame/resample/ictcp.rs", &["Addresses", "MixParameters"]),
        "gpu/matrix_check" => mirror("gpu/matrix_check.rs", &["verdicts: u64"]),

        "adm/adm" | "adm/compact" => mirror("metrics/adm/mod.rs", &[JOBS, "Parameters"]),
        "adm/rows" => mirror("metrics/adm/mod.rs", &[JOBS, "scales: [Rows; SCALES]"]),
        "adm/probe" | "glsl/product_probe" | "glsl/rounded_probe" | "vif/probe" => {
            mirror("metrics/probe.rs", &["Parameters"])
        }
        "blockiness/grids" => mirror("metrics/blockiness/mod.rs", &[JOBS, "GridsParameters"]),
        "blockiness/steps" => mirror("metrics/blockiness/mod.rs", &[JOBS, "StepsParameters"]),
        "blur/gradients" | "blur/smooth" | "blur/widths" => mirror("metrics/blur/mod.rs", &[JOBS, "Parameters"]),
        "butteraugli/distance" => mirror("metrics/butteraugli/mod.rs", &[JOBS, "scale: Scale"]),
        "butteraugli/greatest" | "butteraugli/norms" => mirror("metrics/butteraugli/mod.rs", &[JOBS, "PoolParameters"]),
        "butteraugli/high" | "butteraugli/low" | "butteraugli/mask" | "butteraugli/middle" => {
            mirror("metrics/butteraugli/mod.rs", &[JOBS, "BlurParameters"])
        }
        "butteraugli/opsin" => mirror("metrics/butteraugli/mod.rs", &[JOBS, "OpsinParameters"]),
        "cambi/banding" => mirror("metrics/cambi/mod.rs", &[JOBS, "BandingParameters"])
            .renaming(&[("levels.plane", "plane"), ("levels.offset", "planeOffset")]),
        "cambi/count" | "cambi/narrow" | "cambi/pool" => {
            mirror("metrics/cambi/pooling.rs", &[JOBS, "Parameters"]).renaming(&[
                ("keys.offset", "keysOffset"),
                ("keys.count", "keyCount"),
                ("keys.selection_offset", "selectionOffset"),
            ])
        }
        "cambi/map" => mirror("metrics/cambi/maps.rs", &[JOBS, "Parameters"]),
        "cambi/mode" => mirror("metrics/cambi/mod.rs", &[JOBS, "ModeParameters"])
            .renaming(&[(".plane", ""), (".offset", "Offset")]),
        "cambi/prepare" => mirror("metrics/cambi/mod.rs", &[JOBS, "PrepareParameters"])
            .renaming(&[(".plane", ""), (".offset", "Offset")]),
        "ciede/ciede" => mirror("metrics/ciede/mod.rs", &[JOBS, "Parameters"]),
        "cvvdp/base" | "cvvdp/contrast" | "cvvdp/masking" => mirror("metrics/cvvdp/mod.rs", &[JOBS, "BandParameters"]),
        "cvvdp/channels" => mirror("metrics/cvvdp/mod.rs", &[JOBS, "ChannelsParameters"]),
        "cvvdp/halve" => mirror("metrics/cvvdp/mod.rs", &[JOBS, "HalveParameters"]),
        "float_adm/approximate" => mirror("metrics/float_adm/mod.rs", &[JOBS, "ApproximateParameters"]),
        "float_adm/measure" => mirror("metrics/float_adm/mod.rs", &[JOBS, "MeasureParameters"])
            .renaming(&[("mask_shares.0", "neighbourShare"), ("mask_shares.1", "centreShare")]),
        "float_adm/total" => mirror("metrics/float_adm/mod.rs", &[JOBS, "TotalParameters"]),
        "float_ansnr/energy" => mirror("metrics/band.rs", &[JOBS, "Band"]),
        "float_vif/halve" => mirror("metrics/float_vif/mod.rs", &[JOBS, "HalveParameters"]),
        "float_vif/prescale" => mirror("metrics/float_vif/mod.rs", &[JOBS, "PrescaleParameters"]),
        "float_vif/statistics" => mirror("metrics/float_vif/mod.rs", &[JOBS, "StatisticsSettings", "Band"])
            .renaming(&[("noise.0", "noise.high"), ("noise.1", "noise.low")]),
        "glsl/band_totals" => mirror("metrics/band.rs", &[JOBS, "TotalParameters"]),
        "integer_ssim/windows" => mirror("metrics/integer_ssim/mod.rs", &[JOBS, "Parameters"]),
        "light_difference/delta_e_itp" | "light_difference/pu21" => mirror("metrics/light_difference/mod.rs", &[JOBS, "Parameters"]),
        "motion/float_full" | "motion/float_halved" => {
            mirror("metrics/motion/float.rs", &[JOBS, "RowParameters"]).renaming(&[("filter", "taps")])
        }
        "motion/float_total" => mirror("metrics/motion/float.rs", &[JOBS, "TotalParameters"]),
        "motion/compact" | "motion/motion" => mirror("metrics/motion/integer.rs", &[JOBS, "Parameters"]),
        "psnr/map" => mirror("metrics/psnr/mod.rs", &[JOBS, "MapParameters"]),
        "psnr/moment" | "psnr/psnr" | "psnr/psnr_dot" => mirror("metrics/psnr/mod.rs", &[JOBS, "Parameters"]),
        "psnr_hvs/psnr_hvs" => mirror("metrics/psnr_hvs/mod.rs", &[JOBS, "Parameters"]),
        "siti/moments" => mirror("metrics/siti/mod.rs", &[JOBS, "Parameters"]),
        "speed/blocks" | "speed/blocks_compact" => mirror("metrics/speed/mod.rs", &[JOBS, "BlocksParameters"]),
        "speed/covariance" | "speed/eigenvalues" | "speed/factors" => {
            mirror("metrics/speed/mod.rs", &[JOBS, "workspace: Workspace"])
        }
        "speed/decimate" => mirror("metrics/speed/mod.rs", &[JOBS, "DecimateParameters"])
            .renaming(&[("column_taps", "columns"), ("row_taps", "rows")]),
        "speed/detail" => mirror("metrics/speed/mod.rs", &[JOBS, "DetailParameters"]),
        "speed/score" => mirror("metrics/speed/mod.rs", &[JOBS, "ScoreParameters"]),
        "ssim/average" => mirror("metrics/ssim/mod.rs", &[JOBS, "AverageParameters"]),
        "ssim/halve" => mirror("metrics/ssim/mod.rs", &[JOBS, "HalveParameters"]),
        "ssim/statistics" => mirror("metrics/ssim/mod.rs", &[JOBS, "StatisticsParameters"]),
        "ssimulacra2/measure" => mirror("metrics/ssimulacra2/mod.rs", &[JOBS, "MeasureParameters"]),
        "ssimulacra2/total" => mirror("metrics/ssimulacra2/mod.rs", &[JOBS, "TotalParameters"]),
        "vif/compact" | "vif/matrix" | "vif/matrix_emulated" | "vif/vif" => mirror("metrics/vif/mod.rs", &[JOBS, "Parameters"]),
        "xpsnr/blocks" => mirror("metrics/xpsnr/mod.rs", &[JOBS, "Parameters"]),
        _ => return None,
    })
}

/// The entries of a table, by their struct's name in GLSL.
pub fn table(entry: &str) -> Option<Mirror> {
    Some(match entry {
        "EarlierPair" => mirror("engine/jobs.rs", &["EarlierPair"]),
        "Mixing" => mirror("format/ictcp/recipe.rs", &["Mixing"]),
        "Resize" => mirror("frame/resample/ictcp.rs", &["Resize"]),
        "Screen" => mirror("metrics/cvvdp/mod.rs", &["Screen"]),
        "Job" => mirror("engine/jobs.rs", &["Job"]),
        "Step" => mirror("metrics/cambi/visibility.rs", &["Step"]),
        "Tap" => mirror("metrics/prescale.rs", &["Tap"]),
        "Term" => mirror("frame/resample/linear.rs", &["Term"]),
        "Variant" => mirror("metrics/adm/mod.rs", &["Variant"]),
        "Weight" => mirror("metrics/psnr_hvs/mod.rs", &["Weight"]),
        _ => return None,
    })
}
