//! `feature.h`

use std::ffi::c_int;

use super::{Text, given, status};
use crate::features::Options;

#[unsafe(no_mangle)]
extern "C" fn vmaf_feature_dictionary_set(
    dictionary: Option<&mut Option<Box<Options>>>,
    key: Text,
    value: Text,
) -> c_int {
    status(|| {
        let (key, value) = (key.string("key")?, value.string("val")?);
        let options = given(dictionary, "dict")?.get_or_insert_default();
        options.0.insert(key.into(), value.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_feature_dictionary_free(dictionary: Option<&mut Option<Box<Options>>>) -> c_int {
    status(|| given(dictionary, "dict").map(|options| *options = None))
}
