//! Every vector kernel against its plain one, on each instruction set that this CPU has.

mod adm;
mod check;
mod float_vif;
mod pictures;
mod psnr;
mod scoring;
mod speed;
