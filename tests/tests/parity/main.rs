//! Every key of every frame against libvmaf, which runs beside the element.

/// Makes two tests of a function: at 1080p and 8 bits, and at 2160p and 10 bits. Its needs follow its name.
macro_rules! at_full_size {
    ($test:ident $(, $need:tt)*) => {
        mod $test {
            use gst_video::VideoFormat::{I420, I42010le};
            use needs::needs;
            use vmafcompare_tests::picture::Geometry;

            #[needs($($need),*)]
            #[test]
            fn at_1080p() {
                super::$test(Geometry::new(1920, 1080, I420));
            }

            #[needs("full-size" $(, $need)*)]
            #[test]
            fn at_2160p() {
                super::$test(Geometry::new(3840, 2160, I42010le));
            }
        }
    };
}

mod cambi;
mod ciede;
mod content;
mod float_adm;
mod float_vif;
mod formats;
mod hdr;
mod largest;
mod models;
mod no_reference;
mod options;
mod psnr_hvs;
mod read_back;
mod recorded;
mod simple_metrics;
mod speed;
mod ssim;
mod ssimulacra2;

/// The debug keys expose each scale's sums, where an error could otherwise hide in a ratio.
const ALL_FEATURES: &str = "vif=debug=true|adm=debug=true|motion=debug=true|psnr=enable_mse=true";
