//! A model's `conversion_target`: the pictures that it was trained on.

use serde_json::{Value, json};

use crate::format::ictcp::Target;
use crate::refusal::{Checked, require};

const DISPLAYS: [u32; 2] = [1080, 2160];

pub(super) fn read(stated: &Value) -> Checked<Target> {
    let mut known = json!({
        "colorspace": {"range": "limited", "primaries": "bt2020", "trc": "smpte2084", "matrix": "ictcp"},
        "pixel_format": "420",
        "bit_depth": 16,
    });
    let display = DISPLAYS
        .into_iter()
        .find(|&lines| stated["resolution"]["display"] == lines);
    if let Some(lines) = display {
        known["resolution"] = json!({"display": lines});
    }
    require!(
        *stated == known,
        "its conversion_target is not implemented. The one that is has 16-bit 420 ictcp in smpte2084, bt2020 and \
         limited range, with a display of 1080 or 2160, or no resolution"
    );
    Ok(Target { display })
}
