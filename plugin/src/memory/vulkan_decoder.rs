//! Ways around GStreamer's Vulkan decoders, which up to 1.28 expect to be alone on their device and their images.

use gst::prelude::*;

use super::upstream::pads_upstream_of;

fn is_vulkan_decoder(element: &gst::Element) -> bool {
    let factory = element.factory();
    factory.is_some_and(|factory| {
        factory.name().starts_with("vulkan") && factory.klass().contains("Decoder")
    })
}

/// The nearest such element before `sink`, and whether its buffers change threads on their way.
fn find(sink: &gst::Pad, is_wanted: fn(&gst::Element) -> bool) -> Option<(gst::Element, bool)> {
    let mut changes_threads = false;
    pads_upstream_of(sink).find_map(|src| {
        let found = src
            .parent_element()
            .filter(is_wanted)
            .map(|element| (element, changes_threads));
        changes_threads |= src.task_state() != gst::TaskState::Stopped;
        found
    })
}

/// Whether the sinks have a decoder each. Those must not share a device: each would submit to its decoding queue under
/// a lock of its own, and that loses the device.
pub fn has_two_vulkan_decoders<'a>(sinks: impl Iterator<Item = &'a gst::Pad>) -> bool {
    let decoders = sinks.filter_map(|sink| Some(find(sink, is_vulkan_decoder)?.0));
    matches!(&Vec::from_iter(decoders)[..], [one, other] if one != other)
}

/// Whether a decoder works on while `sink` gets its images. It counts on a reference picture's semaphore without a lock,
/// so both would take the same value, and the device would wait for ever.
pub fn decodes_on_another_thread(sink: &gst::Pad) -> bool {
    find(sink, is_vulkan_decoder).is_some_and(|(_, changes_threads)| changes_threads)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_queue_after_the_decoder_is_a_change_of_threads() {
        gst::init().unwrap();
        for (chain, expected) in [
            ("queue ! identity name=decoder ! tee", Some(false)),
            ("identity name=decoder ! queue ! identity", Some(true)),
            ("queue", None),
        ] {
            let pipeline =
                gst::parse::launch(&format!("fakesrc ! {chain} ! fakesink name=end")).unwrap();
            pipeline.set_state(gst::State::Paused).unwrap();
            let end = pipeline
                .downcast_ref::<gst::Bin>()
                .unwrap()
                .by_name("end")
                .unwrap();
            let found = find(&end.static_pad("sink").unwrap(), |element| {
                element.name() == "decoder"
            });
            pipeline.set_state(gst::State::Null).unwrap();
            assert_eq!(
                found.map(|(_, changes_threads)| changes_threads),
                expected,
                "{chain}"
            );
        }
    }
}
