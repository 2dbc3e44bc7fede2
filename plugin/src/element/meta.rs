//! `VmafCompareMeta`, which carries a frame's message on its buffer.

use gst::meta::CustomMeta;

const NAME: &str = "VmafCompareMeta";

/// It has no tags, so encoders and converters pass it on.
pub fn register() {
    if !CustomMeta::is_registered(NAME) {
        CustomMeta::register(NAME, &[]);
    }
}

/// Replaces the scores of an earlier element.
pub fn attach(buffer: &mut gst::BufferRef, scores: &gst::StructureRef) {
    if CustomMeta::from_buffer(buffer, NAME).is_err() {
        let _ = CustomMeta::add(buffer, NAME);
    }
    if let Ok(mut meta) = CustomMeta::from_mut_buffer(buffer, NAME) {
        let fields = meta.mut_structure();
        fields.remove_all_fields();
        for (name, value) in scores.iter() {
            fields.set_value(name, value.clone());
        }
    }
}
