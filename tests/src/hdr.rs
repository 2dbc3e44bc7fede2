//! A stand-in for Netflix's HDR models, which no build has: a v1 model with their options.

use serde_json::{Value, json};
use vmafcompare_core::model::BuiltIn;

/// GStreamer's caps field for HDR10.
pub const HDR10: &str = "colorimetry=bt2100-pq";

/// It converts nothing, so libvmaf can score pictures with it that have been converted already.
pub fn unconverting_model() -> Value {
    let (_, file) = BuiltIn::models()
        .find(|(name, _)| *name == "vmaf_v1.0.16_3d0h")
        .unwrap();
    let mut model: Value = serde_json::from_slice(&file.contents()).unwrap();
    let options = &mut model["model_dict"]["feature_opts_dicts"];
    options[0]["cambi_eotf"] = "pq".into();
    options[2]["adm_csf_mode"] = 3.into();
    options[2]["adm_skip_scale0"] = true.into();
    model
}

/// `display` is the short side that pictures are scaled to.
pub fn model(display: Option<u32>) -> Value {
    let mut target = json!({
        "colorspace": {"range": "limited", "primaries": "bt2020", "trc": "smpte2084", "matrix": "ictcp"},
        "pixel_format": "420",
        "bit_depth": 16,
    });
    if let Some(lines) = display {
        target["resolution"] = json!({"display": lines});
    }
    let mut model = unconverting_model();
    model["model_dict"]["conversion_target"] = target;
    model
}

pub fn file_of(model: &Value) -> tempfile::NamedTempFile {
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    std::fs::write(&file, model.to_string()).unwrap();
    file
}
