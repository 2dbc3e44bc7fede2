//! Every key of every frame against libvmaf, which runs beside the element.

mod cambi;
mod ciede;
mod content;
mod float_adm;
mod float_vif;
mod formats;
mod largest;
mod models;
mod options;
mod psnr_hvs;
mod read_back;
mod simple_metrics;
mod speed;
mod ssim;
mod ssimulacra2;

/// The debug keys expose each scale's sums, where an error could otherwise hide in a ratio.
const ALL_FEATURES: &str = "vif=debug=true|adm=debug=true|motion=debug=true|psnr=enable_mse=true";
