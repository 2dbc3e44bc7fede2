//! The `import` property.

use gst::glib;

use crate::workarounds::enum_names::format;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafCompareImport", allow_name_conflict)]
pub enum ImportPolicy {
    #[default]
    #[enum_value(name = "Import where possible, else copy and say why", nick = "auto")]
    Auto,
    #[enum_value(name = "Any host copy is an error", nick = "zero-copy")]
    ZeroCopy,
    #[enum_value(name = "Map device memory and upload it", nick = "readback")]
    Readback,
}

impl From<ImportPolicy> for vmafcompare::ImportPolicy {
    fn from(policy: ImportPolicy) -> Self {
        match policy {
            ImportPolicy::Auto => Self::Auto,
            ImportPolicy::ZeroCopy => Self::ZeroCopy,
            ImportPolicy::Readback => Self::Readback,
        }
    }
}
