//! The names of the library's settings, as flags and logs spell them.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use vmafcompare::{BackendKind, ImportPolicy, Matching, Pairing, Scaler};

/// A setting that has a few values.
pub trait Choice: Copy + PartialEq + Send + Sync + 'static {
    const NAMES: &[(&str, Self)];

    fn name(self) -> &'static str {
        let known = Self::NAMES.iter().find(|(_, value)| *value == self);
        known.map_or("", |(name, _)| name)
    }

    fn parser() -> impl TypedValueParser<Value = Self> {
        let names = Self::NAMES.iter().map(|(name, _)| *name);
        PossibleValuesParser::new(names).try_map(|given| {
            let known = Self::NAMES.iter().find(|(name, _)| *name == given);
            known
                .map(|(_, value)| *value)
                .ok_or("it is none of the possible values")
        })
    }
}

impl Choice for Pairing {
    const NAMES: &[(&str, Self)] = &[
        ("elapsed", Self::Elapsed),
        ("timestamp", Self::Timestamp),
        ("index", Self::Index),
        ("content", Self::Content),
    ];
}

impl Choice for Scaler {
    const NAMES: &[(&str, Self)] = &[
        ("bicubic", Self::Bicubic),
        ("lanczos", Self::Lanczos),
        ("bilinear", Self::Bilinear),
    ];
}

impl Choice for Matching {
    const NAMES: &[(&str, Self)] = &[("match", Self::Match), ("as-is", Self::AsIs)];
}

impl Choice for ImportPolicy {
    const NAMES: &[(&str, Self)] = &[
        ("auto", Self::Auto),
        ("zero-copy", Self::ZeroCopy),
        ("readback", Self::Readback),
    ];
}

/// A back end, unless the machine is to decide.
#[derive(Clone, Copy, PartialEq)]
pub struct Backend(pub Option<BackendKind>);

impl Choice for Backend {
    const NAMES: &[(&str, Self)] = &[
        ("auto", Self(None)),
        ("vulkan", Self(Some(BackendKind::Vulkan))),
        ("cpu", Self(Some(BackendKind::Cpu))),
    ];
}
