//! libvmaf itself, on the CPU with SIMD masked off.

use std::collections::BTreeMap;
use std::ffi::{CString, c_int};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use serde_json::Value;
use vmaf_head_sys as vmaf;

use crate::picture::{Clip, Geometry, Picture};

pub type Scores = BTreeMap<String, f64>;

pub struct Verdict {
    /// Every value of each frame at full precision, under its key in the log.
    pub frames: Vec<Scores>,
    /// libvmaf's JSON log, with its six decimals.
    pub log: Value,
}

struct Libvmaf {
    context: *mut vmaf::VmafContext,
    models: Vec<*mut vmaf::VmafModel>,
    resamples: Vec<*mut vmaf::VmafModelCollection>,
}

fn text(text: &str) -> CString {
    CString::new(text).unwrap()
}

#[track_caller]
fn check(status: c_int) {
    assert_eq!(status, 0, "libvmaf failed");
}

fn dictionary<'a>(
    options: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> *mut vmaf::VmafFeatureDictionary {
    let mut dictionary = null_mut();
    for (key, value) in options {
        // SAFETY: libvmaf copies the strings.
        check(unsafe {
            vmaf::vmaf_feature_dictionary_set(
                &mut dictionary,
                text(key).as_ptr(),
                text(value).as_ptr(),
            )
        });
    }
    dictionary
}

pub fn pixel_format(geometry: Geometry) -> vmaf::VmafPixelFormat {
    let info = geometry.info();
    match (info.w_sub().get(1), info.h_sub().get(1)) {
        (None, _) => vmaf::VmafPixelFormat_VMAF_PIX_FMT_YUV400P,
        (Some(0), _) => vmaf::VmafPixelFormat_VMAF_PIX_FMT_YUV444P,
        (_, Some(0)) => vmaf::VmafPixelFormat_VMAF_PIX_FMT_YUV422P,
        _ => vmaf::VmafPixelFormat_VMAF_PIX_FMT_YUV420P,
    }
}

fn to_libvmaf(picture: &Picture) -> vmaf::VmafPicture {
    let geometry = picture.geometry;
    let mut target = MaybeUninit::uninit();
    // SAFETY: a successful allocation fills the picture in, and each write stays inside its plane.
    unsafe {
        let width = geometry.width as u32;
        let height = geometry.height as u32;
        let depth = geometry.depth();
        check(vmaf::vmaf_picture_alloc(
            target.as_mut_ptr(),
            pixel_format(geometry),
            depth,
            width,
            height,
        ));
        let target = target.assume_init();
        for (index, plane) in picture.planes.iter().enumerate() {
            for (y, samples) in plane
                .samples
                .chunks(plane.width)
                .take(target.h[index] as usize)
                .enumerate()
            {
                let row = target.data[index].byte_offset(y as isize * target.stride[index]);
                for (x, &sample) in samples.iter().take(target.w[index] as usize).enumerate() {
                    if depth > 8 {
                        row.cast::<u16>().add(x).write(sample)
                    } else {
                        row.cast::<u8>().add(x).write(sample as u8)
                    }
                }
            }
        }
        target
    }
}

impl Libvmaf {
    fn new() -> Self {
        let log_level = vmaf::VmafLogLevel_VMAF_LOG_LEVEL_NONE;
        let configuration = vmaf::VmafConfiguration {
            log_level,
            n_threads: 0,
            n_subsample: 0,
            cpumask: u64::MAX,
            gpumask: 0,
        };
        let mut context = null_mut();
        // SAFETY: the pointer is to a local.
        check(unsafe { vmaf::vmaf_init(&mut context, configuration) });
        Self {
            context,
            models: Vec::new(),
            resamples: Vec::new(),
        }
    }

    /// `entry` is in the syntax of libvmaf's `--model`.
    fn add_model(&mut self, entry: &str) {
        let fields: Vec<_> = entry
            .split(':')
            .map(|field| field.split_once('=').unwrap_or((field, "true")))
            .collect();
        let field = |key| {
            fields
                .iter()
                .find(|(found, _)| *found == key)
                .map(|(_, value)| text(value))
        };
        let flag = |key, bit| {
            if field(key).is_some() {
                u64::from(bit)
            } else {
                0
            }
        };
        let name = field("name").unwrap_or(text("vmaf"));
        let flags = flag(
            "enable_transform",
            vmaf::VmafModelFlags_VMAF_MODEL_FLAG_ENABLE_TRANSFORM,
        ) | flag(
            "disable_clip",
            vmaf::VmafModelFlags_VMAF_MODEL_FLAG_DISABLE_CLIP,
        );
        let mut configuration = vmaf::VmafModelConfig {
            name: name.as_ptr(),
            flags,
        };
        let mut model = null_mut();
        // SAFETY: the strings outlive the calls, and libvmaf takes each dictionary over.
        unsafe {
            let mut resamples = null_mut();
            check(match (field("path"), field("version")) {
                (Some(path), _) => {
                    vmaf::vmaf_model_load_from_path(&mut model, &mut configuration, path.as_ptr())
                }
                (_, Some(version)) if entry.contains("_b_") => vmaf::vmaf_model_collection_load(
                    &mut model,
                    &mut resamples,
                    &mut configuration,
                    version.as_ptr(),
                ),
                (_, version) => {
                    vmaf::vmaf_model_load(&mut model, &mut configuration, version.unwrap().as_ptr())
                }
            });
            self.resamples
                .extend((!resamples.is_null()).then_some(resamples));
            for ((extractor, option), value) in fields
                .iter()
                .filter_map(|(key, value)| Some((key.split_once('.')?, *value)))
            {
                check(vmaf::vmaf_model_feature_overload(
                    model,
                    text(extractor).as_ptr(),
                    dictionary([(option, value)]),
                ));
            }
            check(vmaf::vmaf_use_features_from_model(self.context, model));
        }
        self.models.push(model);
    }

    /// `entry` is in the syntax of libvmaf's `--feature`.
    fn add_feature(&mut self, entry: &str) {
        let (name, options) = entry.split_once('=').unwrap_or((entry, ""));
        let options = dictionary(
            options
                .split(':')
                .filter_map(|option| option.split_once('=')),
        );
        // SAFETY: libvmaf takes the dictionary over.
        check(unsafe { vmaf::vmaf_use_feature(self.context, text(name).as_ptr(), options) });
    }

    fn read(&mut self, clip: &Clip) {
        let mut count = 0;
        // SAFETY: libvmaf takes the pictures over, and two nulls end the stream.
        unsafe {
            for (reference, distorted) in clip.reference.iter().zip(&clip.distorted) {
                check(vmaf::vmaf_read_pictures(
                    self.context,
                    &mut to_libvmaf(reference),
                    &mut to_libvmaf(distorted),
                    count,
                ));
                count += 1;
            }
            check(vmaf::vmaf_read_pictures(
                self.context,
                null_mut(),
                null_mut(),
                0,
            ));
            for index in 0..count {
                for &model in &self.models {
                    check(vmaf::vmaf_score_at_index(
                        self.context,
                        model,
                        &mut 0.0,
                        index,
                    ));
                }
                for &resamples in &self.resamples {
                    check(vmaf::vmaf_score_at_index_model_collection(
                        self.context,
                        resamples,
                        &mut std::mem::zeroed(),
                        index,
                    ));
                }
            }
        }
    }

    fn log(&self) -> Value {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = text(file.path().to_str().unwrap());
        let json = vmaf::VmafOutputFormat_VMAF_OUTPUT_FORMAT_JSON;
        // SAFETY: the context is alive.
        check(unsafe { vmaf::vmaf_write_output(self.context, path.as_ptr(), json) });
        serde_json::from_reader(std::io::BufReader::new(file)).unwrap()
    }

    /// The log shortens some names; the API knows only the long ones.
    fn value(&self, key: &str, index: u32) -> f64 {
        let family = ["VMAF", "Cambi", "Speed_chroma", "Speed_temporal"];
        let long_names = match key.strip_prefix("integer_") {
            Some(name) => vec![format!("VMAF_integer_feature_{name}_score")],
            None => family
                .map(|family| format!("{family}_feature_{key}_score"))
                .into(),
        };
        let mut value = 0.0;
        // SAFETY: the context is alive.
        let mut known = |name| unsafe { vmaf::vmaf_feature_score_at_index(self.context, text(name).as_ptr(), &mut value, index) } == 0;
        assert!(
            known(key) || long_names.iter().any(|name| known(name)),
            "libvmaf has no {key}"
        );
        value
    }
}

impl Drop for Libvmaf {
    fn drop(&mut self) {
        // SAFETY: nothing uses them afterwards.
        unsafe {
            vmaf::vmaf_close(self.context);
            self.models
                .iter()
                .for_each(|&model| vmaf::vmaf_model_destroy(model));
            self.resamples
                .iter()
                .for_each(|&resamples| vmaf::vmaf_model_collection_destroy(resamples));
        }
    }
}

/// Scores the clip by index. Several models or features are joined by `|`.
pub fn score(clip: &Clip, models: &str, features: &str) -> Verdict {
    let mut libvmaf = Libvmaf::new();
    // Features first: of two requests with the same keys, libvmaf keeps the first one's options.
    features
        .split_terminator('|')
        .for_each(|entry| libvmaf.add_feature(entry));
    models
        .split('|')
        .filter(|&entry| entry != "none")
        .for_each(|entry| libvmaf.add_model(entry));
    libvmaf.read(clip);
    let log = libvmaf.log();
    let frames = (0..)
        .zip(log["frames"].as_array().unwrap())
        .map(|(index, frame)| {
            frame["metrics"]
                .as_object()
                .unwrap()
                .keys()
                .map(|key| (key.clone(), libvmaf.value(key, index)))
                .collect()
        });
    Verdict {
        frames: frames.collect(),
        log,
    }
}

/// The frames of a JSON log, ours or libvmaf's.
pub fn logged_scores(log: &Value) -> Vec<Scores> {
    let scores = |frame: &Value| serde_json::from_value(frame["metrics"].clone()).unwrap();
    log["frames"]
        .as_array()
        .unwrap()
        .iter()
        .map(scores)
        .collect()
}
