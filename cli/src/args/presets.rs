//! The common test conditions of AOM and of Netflix, as libvmaf defines them.

#[derive(Clone, Default)]
pub struct Preset {
    pub models: &'static [&'static str],
    pub features: Vec<&'static str>,
}

const SSIM: &str = "float_ssim=enable_db=true:clip_db=true";

pub fn aom(version: &str) -> Result<Preset, &'static str> {
    let number = (1..=7)
        .find(|number| version == format!("v{number}.0"))
        .ok_or("the versions are v1.0 to v7.0")?;
    let mut features = vec![
        "psnr=reduced_hbd_peak=true:enable_apsnr=true:min_sse=0.5",
        "ciede",
        if number >= 7 {
            "float_ssim=scale=1:enable_db=true:clip_db=true"
        } else {
            SSIM
        },
        "float_ms_ssim=enable_db=true:clip_db=true",
        "psnr_hvs",
    ];
    if number >= 3 {
        features.push("cambi");
    }
    Ok(Preset {
        models: &["vmaf_v0.6.1:name=vmaf", "vmaf_v0.6.1neg:name=vmaf_neg"],
        features,
    })
}

pub fn netflix(version: &str) -> Result<Preset, &'static str> {
    let preset = Preset {
        models: &[
            "vmaf_4k_v0.6.1:name=vmaf",
            "vmaf_4k_v0.6.1neg:name=vmaf_neg",
        ],
        features: vec!["psnr=enable_chroma=true:enable_apsnr=true", SSIM, "cambi"],
    };
    (version == "v1.0")
        .then_some(preset)
        .ok_or("the only version is v1.0")
}
