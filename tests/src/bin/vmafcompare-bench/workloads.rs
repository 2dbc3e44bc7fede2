//! What the `metrics` case measures.

/// Its pictures are taken for HDR10, and its model is a stand-in.
pub const HDR: &str = "HDR VMAF, 10-bit";

pub struct Workload {
    pub name: &'static str,
    pub ten_bits: bool,
    pub model: &'static str,
    pub features: &'static str,
}

const fn model(name: &'static str, ten_bits: bool, model: &'static str) -> Workload {
    Workload {
        name,
        ten_bits,
        model,
        features: "",
    }
}

const fn extractor(name: &'static str) -> Workload {
    Workload {
        name,
        ten_bits: false,
        model: "none",
        features: name,
    }
}

pub const WORKLOADS: &[Workload] = &[
    model("vmaf_v0.6.1", false, "vmaf_v0.6.1"),
    model(
        "vmaf_v0.6.1 and its NEG model",
        false,
        "vmaf_v0.6.1|vmaf_v0.6.1neg",
    ),
    model("vmaf_v0.6.1, 10-bit", true, "vmaf_v0.6.1"),
    model("vmaf_v1.0.16_3d0h, 10-bit", true, "vmaf_v1.0.16_3d0h"),
    model(
        "four standard v1 models, 10-bit",
        true,
        "vmaf_v1.0.16_3d0h|vmaf_v1.0.16_5d0h|vmaf_v1.0.16_3d0h_2160|vmaf_v1.0.16_1d5h_2160",
    ),
    Workload {
        name: "libvmaf's --aom_ctc v6.0 set",
        ten_bits: false,
        model: "vmaf_v0.6.1|vmaf_v0.6.1neg:name=vmaf_neg",
        features: "psnr=reduced_hbd_peak=true:enable_apsnr=true:min_sse=0.5|ciede|psnr_hvs|cambi\
                   |float_ssim=enable_db=true:clip_db=true|float_ms_ssim=enable_db=true:clip_db=true",
    },
    model(HDR, true, ""),
    extractor("adm"),
    extractor("blockiness"),
    extractor("blur"),
    extractor("butteraugli"),
    extractor("cvvdp"),
    extractor("delta_e_itp"),
    extractor("pu21_psnr"),
    extractor("xpsnr"),
    extractor("cambi"),
    extractor("ciede"),
    extractor("float_adm"),
    extractor("float_ansnr"),
    extractor("float_moment"),
    extractor("float_motion"),
    extractor("float_ms_ssim"),
    extractor("float_psnr"),
    extractor("float_ssim"),
    extractor("float_vif"),
    extractor("motion"),
    extractor("psnr"),
    extractor("psnr_hvs"),
    extractor("siti"),
    extractor("speed_chroma"),
    extractor("speed_temporal"),
    extractor("ssim"),
    extractor("ssimulacra2"),
    extractor("vif"),
];
