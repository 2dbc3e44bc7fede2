//! What the pictures score. A test holds these values to libvmaf wherever libvmaf has the extractor.

/// The device's sums are exact, but the host's closing arithmetic may meet another libm.
const EXACT: f64 = 1e-6;
/// These two are the limits of docs/accuracy.md.
const FLOAT: f64 = 5e-5;
const LOOSE: f64 = 5e-3;
/// Devices may round a sample that lies next to a half either way.
const RESAMPLED: f64 = 1e-3;

/// This case is no extractor, but `psnr` with a distorted picture of half the size that is scaled up bicubically.
pub const SCALER: &str = "scaler";

/// A key, and its value at 8 and at 10 bits.
pub type Expected = (&'static str, [f64; 2]);

pub struct TestCase {
    /// An extractor's name, or [`SCALER`].
    pub name: &'static str,
    /// How far a value may be from the expected one.
    pub tolerance: f64,
    pub expected: &'static [Expected],
}

pub const CASES: &[TestCase] = &[
    TestCase {
        name: "psnr",
        tolerance: EXACT,
        expected: &[
            ("psnr_y", [25.5833699725, 25.6114722604]),
            ("psnr_cb", [24.6395893983, 24.6675835642]),
            ("psnr_cr", [24.6013796635, 24.6281169841]),
        ],
    },
    TestCase {
        name: SCALER,
        tolerance: RESAMPLED,
        expected: &[("psnr_y", [21.6461709317, 21.6708885896])],
    },
    TestCase {
        name: "motion",
        tolerance: EXACT,
        expected: &[("integer_motion2", [20.9354449908, 20.9370990594])],
    },
    TestCase {
        name: "vif",
        tolerance: EXACT,
        expected: &[
            ("integer_vif_scale0", [0.3729067445, 0.3731270432]),
            ("integer_vif_scale1", [0.8028386831, 0.8030480146]),
            ("integer_vif_scale2", [0.8361445665, 0.8362705112]),
            ("integer_vif_scale3", [0.849072814, 0.8491441607]),
        ],
    },
    TestCase {
        name: "adm",
        tolerance: EXACT,
        expected: &[
            ("integer_adm2", [0.7952552087, 0.7954834231]),
            ("integer_aim", [0.0129789182, 0.0129816036]),
            ("integer_adm_scale0", [0.8479029511, 0.8481641289]),
            ("integer_adm_scale1", [0.7991928636, 0.7995659279]),
            ("integer_adm_scale2", [0.7707585498, 0.7708785379]),
            ("integer_adm_scale3", [0.8002878303, 0.8005396501]),
        ],
    },
    TestCase {
        name: "cambi",
        tolerance: EXACT,
        expected: &[("cambi", [3.0705842439, 3.0772517745])],
    },
    TestCase {
        name: "speed_chroma",
        tolerance: FLOAT,
        expected: &[
            ("speed_chroma_u", [24.3990383148, 24.3649196625]),
            ("speed_chroma_v", [23.9249095917, 24.1967601776]),
        ],
    },
    TestCase {
        name: "speed_temporal",
        tolerance: FLOAT,
        expected: &[("speed_temporal", [23.8614215851, 23.8709583282])],
    },
    TestCase {
        name: "float_motion",
        tolerance: FLOAT,
        expected: &[("motion2", [20.9354724884, 20.937122345])],
    },
    TestCase {
        name: "float_vif",
        tolerance: FLOAT,
        expected: &[
            ("vif_scale0", [0.3729057495, 0.3731266726]),
            ("vif_scale1", [0.802833577, 0.8030206138]),
            ("vif_scale2", [0.8360056681, 0.836114448]),
            ("vif_scale3", [0.849115013, 0.849115204]),
        ],
    },
    TestCase {
        name: "float_adm",
        tolerance: FLOAT,
        expected: &[
            ("adm2", [0.795261992, 0.79548679]),
            ("aim", [0.0129785093, 0.0129818869]),
            ("adm_scale0", [0.8478975661, 0.8481097626]),
            ("adm_scale1", [0.7992020793, 0.7995753155]),
            ("adm_scale2", [0.7707677861, 0.7708921674]),
            ("adm_scale3", [0.8002945998, 0.8005472315]),
        ],
    },
    TestCase {
        name: "float_psnr",
        tolerance: FLOAT,
        expected: &[("float_psnr", [25.5833699725, 25.6114722604])],
    },
    TestCase {
        name: "float_moment",
        tolerance: FLOAT,
        expected: &[
            ("float_moment_ref1st", [109.9783732096, 110.2913513184]),
            ("float_moment_dis2nd", [13721.5681152344, 13798.0681966146]),
        ],
    },
    TestCase {
        name: "float_ansnr",
        tolerance: FLOAT,
        expected: &[("float_ansnr", [13.72399253, 13.7204541389])],
    },
    TestCase {
        name: "float_ssim",
        tolerance: FLOAT,
        expected: &[("float_ssim", [0.8844265342, 0.884545505])],
    },
    TestCase {
        name: "float_ms_ssim",
        tolerance: FLOAT,
        expected: &[("float_ms_ssim", [0.9559439187, 0.9559557224])],
    },
    TestCase {
        name: "ciede",
        tolerance: FLOAT,
        expected: &[("ciede2000", [26.2013884237, 26.1992272458])],
    },
    TestCase {
        name: "ssim",
        tolerance: FLOAT,
        expected: &[("ssim", [0.8828377129, 0.8830372419])],
    },
    TestCase {
        name: "psnr_hvs",
        tolerance: LOOSE,
        expected: &[("psnr_hvs", [23.5366360089, 23.5560695048])],
    },
    TestCase {
        name: "ssimulacra2",
        tolerance: LOOSE,
        expected: &[("ssimulacra2", [11.2959447696, 11.5097109595])],
    },
];
