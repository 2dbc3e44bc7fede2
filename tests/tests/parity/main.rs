//! Every key of every frame against libvmaf, which runs beside the element.

mod cambi;
mod content;
mod formats;
mod models;
mod options;
mod ssim;
mod ssimulacra2;

/// The debug keys expose each scale's sums, where an error could otherwise hide in a ratio.
const ALL_FEATURES: &str = "vif=debug=true|adm=debug=true|motion=debug=true|psnr=enable_mse=true";
