//! `vmafanalyze`, which has no reference.

use vmafcompare_core::PadNames;

super::subclass::define_element! {
    /// The `vmafanalyze` element.
    VmafAnalyze,
    type_name: "GstVmafAnalyze",
    pads: PadNames::Analyze,
    long_name: "VMAF analyze",
    description: "Measures a video that has no reference, on the GPU or the CPU",
}
