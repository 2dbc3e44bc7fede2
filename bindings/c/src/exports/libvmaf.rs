//! `libvmaf.h`

use std::ffi::{CString, c_char, c_int, c_uint};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::sync::LazyLock;

use vmafcompare::PerSide;
use vmafcompare_core::log::LIBVMAF_VERSION;
use vmafcompare_core::metrics::Average;

use super::{Out, SharedContext, Text, given, lock, status};
use crate::abi::{
    CollectionScore, Configuration, PictureConfiguration, PictureHead, SCORE_BOOTSTRAP,
};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::features::{self, Options, key_of};
use crate::model::NamedModel;
use crate::picture::{self, Layout, Picture};
use crate::scores::Pooling;
use crate::{logging, output};

/// FFmpeg prints the score even after a failure, so that gets a value which nobody can mistake for one.
fn put_score(place: Out<f64>, score: impl FnOnce() -> Result<[f64; 1]>) -> c_int {
    status(|| {
        let place = given(place, "score")?.write(f64::NAN);
        [*place] = score()?;
        Ok(())
    })
}

fn put_interval(place: Out<CollectionScore>, interval: impl FnOnce() -> Result<[f64; 4]>) -> c_int {
    status(|| {
        let place = given(place, "score")?.write(CollectionScore {
            kind: SCORE_BOOTSTRAP,
            bootstrap: [f64::NAN; 4],
        });
        place.bootstrap = interval()?;
        Ok(())
    })
}

/// A model has one score, and a collection ends with the four of its interval.
fn last_scores<const N: usize>(
    context: &mut Context,
    model: Option<&NamedModel>,
    index: u32,
) -> Result<[f64; N]> {
    let scores = context.predict(given(model, "model")?, index)?;
    scores
        .last_chunk()
        .copied()
        .ok_or_else(|| Failure::invalid("the model is no collection"))
}

fn pooled_scores<const N: usize>(
    context: Option<&SharedContext>,
    model: Option<&NamedModel>,
    method: c_uint,
    indices: RangeInclusive<u32>,
) -> Result<[f64; N]> {
    lock(context)?.pool(
        Pooling::new(method, Average::Arithmetic)?,
        indices,
        |context, index| last_scores(context, model, index),
    )
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_init(
    context: Out<Option<Box<SharedContext>>>,
    configuration: Configuration,
) -> c_int {
    status(|| {
        logging::set_level(configuration.log_level);
        let context = given(context, "vmaf")?.write(None);
        *context = Some(Box::new(Context::new(configuration)?.into()));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_close(context: Option<Box<SharedContext>>) -> c_int {
    status(|| given(context, "vmaf").map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_version() -> *const c_char {
    static VERSION: LazyLock<CString> =
        LazyLock::new(|| CString::new(LIBVMAF_VERSION).unwrap_or_default());
    VERSION.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_use_features_from_model(
    context: Option<&SharedContext>,
    model: Option<&NamedModel>,
) -> c_int {
    status(|| lock(context)?.use_model(&given(model, "model")?.model))
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_use_features_from_model_collection(
    context: Option<&SharedContext>,
    collection: Option<&NamedModel>,
) -> c_int {
    status(|| lock(context)?.use_model(&given(collection, "model_collection")?.model))
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_use_feature(
    context: Option<&SharedContext>,
    name: Text,
    options: Option<NonNull<Options>>,
) -> c_int {
    status(|| {
        // SAFETY: a dictionary is a box of ours.
        let borrowed = options.map(|options| unsafe { options.as_ref() });
        let feature = features::extractor(&name.string("feature_name")?, borrowed)?;
        lock(context)?.use_features([&feature])?;
        // SAFETY: the caller hands it over unless this fails.
        drop(options.map(|options| unsafe { Box::from_raw(options.as_ptr()) }));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_import_feature_score(
    context: Option<&SharedContext>,
    name: Text,
    value: f64,
    index: c_uint,
) -> c_int {
    status(|| lock(context)?.import(key_of(&name.string("feature_name")?), index, value))
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_preallocate_pictures(
    context: Option<&SharedContext>,
    configuration: PictureConfiguration,
) -> c_int {
    status(|| {
        if configuration.count == 0 {
            return Err(Failure::invalid("a pool cannot have 0 pictures"));
        }
        lock(context)?.preallocate(Layout::new(configuration.parameters)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_fetch_preallocated_picture(
    context: Option<&SharedContext>,
    picture: Out<PictureHead>,
) -> c_int {
    status(|| {
        given(picture, "pic")?.write(lock(context)?.fetch()?.hand_out());
        Ok(())
    })
}

/// The two pictures may be one, so they cannot be references.
#[unsafe(no_mangle)]
extern "C" fn vmaf_read_pictures(
    context: Option<&SharedContext>,
    reference: Option<NonNull<PictureHead>>,
    distorted: Option<NonNull<PictureHead>>,
    index: c_uint,
) -> c_int {
    status(|| {
        if reference.is_none() && distorted.is_none() {
            return lock(context)?.flush();
        }
        let heads = [given(reference, "ref")?, given(distorted, "dist")?];
        // SAFETY: they point to the caller's pictures.
        let [reference, distorted] = heads.map(|head| Picture::held(unsafe { head.as_ref() }));
        let pair = PerSide {
            reference: reference?,
            distorted: distorted?,
        };
        lock(context)?.read(pair, index)?;
        for mut head in heads {
            // SAFETY: likewise. This fails only for the second of two that are one.
            _ = picture::release(unsafe { head.as_mut() });
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_feature_score_at_index(
    context: Option<&SharedContext>,
    name: Text,
    score: Out<f64>,
    index: c_uint,
) -> c_int {
    put_score(score, || {
        Ok([lock(context)?.score(key_of(&name.string("feature_name")?), index)?])
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_score_at_index(
    context: Option<&SharedContext>,
    model: Option<&NamedModel>,
    score: Out<f64>,
    index: c_uint,
) -> c_int {
    put_score(score, || last_scores(&mut *lock(context)?, model, index))
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_score_at_index_model_collection(
    context: Option<&SharedContext>,
    collection: Option<&NamedModel>,
    score: Out<CollectionScore>,
    index: c_uint,
) -> c_int {
    put_interval(score, || {
        last_scores(&mut *lock(context)?, collection, index)
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_feature_score_pooled(
    context: Option<&SharedContext>,
    name: Text,
    method: c_uint,
    score: Out<f64>,
    first: c_uint,
    last: c_uint,
) -> c_int {
    put_score(score, || {
        let name = name.string("feature_name")?;
        let key = key_of(&name);
        lock(context)?.pool(
            Pooling::new(method, Average::of_key(key))?,
            first..=last,
            |context, index| Ok([context.score(key, index)?]),
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_score_pooled(
    context: Option<&SharedContext>,
    model: Option<&NamedModel>,
    method: c_uint,
    score: Out<f64>,
    first: c_uint,
    last: c_uint,
) -> c_int {
    put_score(score, || {
        pooled_scores(context, model, method, first..=last)
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_score_pooled_model_collection(
    context: Option<&SharedContext>,
    collection: Option<&NamedModel>,
    method: c_uint,
    score: Out<CollectionScore>,
    first: c_uint,
    last: c_uint,
) -> c_int {
    put_interval(score, || {
        pooled_scores(context, collection, method, first..=last)
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_write_output(
    context: Option<&SharedContext>,
    path: Text,
    format: c_uint,
) -> c_int {
    status(|| {
        let (mut context, path, write) = (
            lock(context)?,
            path.path("output_path")?,
            output::writer(format)?,
        );
        let failure = |errno, cause| Failure::new(errno, format!("cannot write {path:?}: {cause}"));
        let file = File::create(path).map_err(|cause| failure(libc::EINVAL, cause))?;
        let mut out = BufWriter::new(file);
        let written = write(&context.output(), &mut out).and_then(|()| out.flush());
        written.map_err(|cause| failure(libc::EIO, cause))
    })
}
