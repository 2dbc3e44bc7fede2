//! Every vector kernel against its plain one, on each instruction set that this CPU has.

mod adm;
mod cambi;
mod check;
mod ciede;
mod float_vif;
mod instruction_sets;
mod light;
mod motion;
mod no_reference;
mod pictures;
mod psnr;
mod psnr_hvs;
mod resample;
mod scoring;
mod speed;
mod ssim;
mod ssimulacra2;
mod vif;
mod xpsnr;
