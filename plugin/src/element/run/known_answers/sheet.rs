//! A few small pictures, and libvmaf's scores for them. The tests read this file too, and hold it to libvmaf.

pub const WIDTH: usize = 96;
pub const HEIGHT: usize = 72;
pub const FRAMES: usize = 3;
/// The answers are this pair's. It has a frame on either side, as motion needs.
pub const PAIR: usize = 1;
pub const DEPTHS: [u32; 2] = [8, 10];

/// A key, and its value at each of [`DEPTHS`].
pub type Answer = (&'static str, [f64; 2]);

/// By extractor.
pub const ANSWERS: [(&str, &[Answer]); 4] = [
    ("psnr", &[("psnr_y", [23.9790164929, 24.0069660434])]),
    ("motion", &[("integer_motion2", [26.8565261276, 26.8614914506])]),
    (
        "vif",
        &[
            ("integer_vif_scale0", [0.3944189548, 0.3947022855]),
            ("integer_vif_scale1", [0.8206865191, 0.8208419681]),
            ("integer_vif_scale2", [0.8498877883, 0.8497869372]),
            ("integer_vif_scale3", [0.8492382169, 0.8507874012]),
        ],
    ),
    (
        "adm",
        &[
            ("integer_adm2", [0.7662129144, 0.7664592955]),
            ("integer_adm_scale0", [0.8339774349, 0.8341611592]),
            ("integer_adm_scale1", [0.7737222744, 0.774389609]),
            ("integer_adm_scale2", [0.7637313513, 0.7636954038]),
            ("integer_adm_scale3", [0.7469284323, 0.747284629]),
        ],
    ),
];

/// Luma: drifting ramps and blocks under grain. The distorted picture has less contrast, and other grain.
pub fn sample(is_distorted: bool, frame: usize, x: usize, y: usize, depth: u32) -> u16 {
    const FULL_DEPTH: u32 = 10;
    let (u, v) = (x + 3 * frame, y + frame * frame);
    let scene = (5 * u + 3 * v) % 400 + (u / 11 + v / 7) % 2 * 350;
    let grain = (x * x * 7 + y * y * 13 + x * y * (3 + usize::from(is_distorted)) + frame * 29) % 97;
    let value = if is_distorted { 150 + scene * 3 / 4 } else { 60 + scene } + grain;
    (value >> (FULL_DEPTH - depth)) as u16
}
