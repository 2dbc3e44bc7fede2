//! Lets `allow_name_conflict` of `glib::Enum` compile, which it does not in glib-macros 0.22.11.
//!
//! The derive chooses between a `&str` and a `format!` in one `if`. A module that imports this `format!` gives it
//! whichever type the other branch has, so a mended derive compiles too.

pub trait TypeName {
    fn from_string(name: String) -> Self;
}

impl TypeName for String {
    fn from_string(name: String) -> Self {
        name
    }
}

/// A type is registered once, so little is leaked.
impl TypeName for &'static str {
    fn from_string(name: String) -> Self {
        name.leak()
    }
}

macro_rules! format_type_name {
    ($($arguments:tt)*) => {
        $crate::workarounds::enum_names::TypeName::from_string(std::format!($($arguments)*))
    };
}

pub(crate) use format_type_name as format;
