//! `model.h`

use std::ffi::c_int;
use std::ptr::NonNull;

use vmafcompare_core::model::Origin;

use super::{Out, Text, given, status};
use crate::abi::ModelConfig;
use crate::failure::Result;
use crate::features::Options;
use crate::model::NamedModel;

type OutModel<'a> = Out<'a, Option<Box<NamedModel>>>;

fn by_version(version: Text) -> Result<Origin> {
    Ok(Origin::Version(version.string("version")?.into()))
}

fn by_path(path: Text) -> Result<Origin> {
    Ok(Origin::Path(path.path("path")?.into()))
}

fn read(config: Option<&ModelConfig>, origin: Result<Origin>) -> Result<NamedModel> {
    let config = given(config, "cfg")?;
    NamedModel::load(
        origin?,
        Text(config.name).string("name").ok().as_deref(),
        config.flags,
    )
}

fn load(model: OutModel, config: Option<&ModelConfig>, origin: Result<Origin>) -> Result<()> {
    let model = given(model, "model")?.write(None);
    *model = Some(read(config, origin)?.single()?.into());
    Ok(())
}

fn load_collection(
    model: OutModel,
    collection: OutModel,
    config: Option<&ModelConfig>,
    origin: Result<Origin>,
) -> Result<()> {
    let model = given(model, "model")?.write(None);
    let collection = given(collection, "model_collection")?.write(None);
    let (proper, all) = read(config, origin)?.collection()?;
    (*model, *collection) = (Some(proper.into()), Some(all.into()));
    Ok(())
}

/// The options are taken over unless an argument is NULL.
fn overload<const N: usize>(
    models: [&mut NamedModel; N],
    feature: Text,
    options: Option<NonNull<Options>>,
) -> Result<()> {
    let feature = feature.string("feature_name")?;
    // SAFETY: a dictionary is a box of ours, which the caller hands over.
    let options = unsafe { Box::from_raw(given(options, "opts_dict")?.as_ptr()) };
    models
        .into_iter()
        .try_for_each(|model| model.overload(&feature, &options))
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_model_load(
    model: OutModel,
    config: Option<&ModelConfig>,
    version: Text,
) -> c_int {
    status(|| load(model, config, by_version(version)))
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_model_load_from_path(
    model: OutModel,
    config: Option<&ModelConfig>,
    path: Text,
) -> c_int {
    status(|| load(model, config, by_path(path)))
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_model_feature_overload(
    model: Option<&mut NamedModel>,
    feature: Text,
    options: Option<NonNull<Options>>,
) -> c_int {
    status(|| overload([given(model, "model")?], feature, options))
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_model_destroy(model: Option<Box<NamedModel>>) {
    drop(model);
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_model_collection_load(
    model: OutModel,
    collection: OutModel,
    config: Option<&ModelConfig>,
    version: Text,
) -> c_int {
    status(|| load_collection(model, collection, config, by_version(version)))
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_model_collection_load_from_path(
    model: OutModel,
    collection: OutModel,
    config: Option<&ModelConfig>,
    path: Text,
) -> c_int {
    status(|| load_collection(model, collection, config, by_path(path)))
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_model_collection_feature_overload(
    model: Option<&mut NamedModel>,
    collection: Option<&mut Option<Box<NamedModel>>>,
    feature: Text,
    options: Option<NonNull<Options>>,
) -> c_int {
    status(|| {
        let collection = given(
            collection.and_then(Option::as_deref_mut),
            "model_collection",
        )?;
        overload([given(model, "model")?, collection], feature, options)
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_model_collection_destroy(collection: Option<Box<NamedModel>>) {
    drop(collection);
}
