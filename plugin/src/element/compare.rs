//! `vmafcompare`, which has a reference.

use vmafcompare_core::PadNames;

super::subclass::define_element! {
    /// The `vmafcompare` element.
    VmafCompare,
    type_name: "GstVmafCompare",
    pads: PadNames::Compare,
    long_name: "VMAF compare",
    description: "Scores a distorted video against its reference, on the GPU or the CPU",
}
