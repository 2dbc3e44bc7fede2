//! What returns from a Vulkan device.

use gst_video::VideoFormat::I420;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{Feed, compare};
use vmafcompare_tests::{content, parity};

/// A few KiB for each of a pair's frames, whatever their size.
const MAX_BYTES: u64 = 2 * 4096;
/// It has sums for each block. Its blocks grow with the picture, in steps, so there are about 500.
const MAX_XPSNR_BYTES: u64 = 32 << 10;

fn bytes_per_pair(feeds: &[Feed; 2], properties: &str) -> u64 {
    let profile = compare(
        feeds.each_ref(),
        &format!("backend=vulkan profile=true {properties}"),
    )
    .ok()
    .profile
    .unwrap();
    profile.get::<u64>("result-bytes").unwrap() / profile.get::<u64>("frames").unwrap()
}

#[test]
fn only_sums_are_read_back() {
    let feeds = [(216, 176), (252, 210)].map(|(width, height)| {
        content::moving(Geometry::new(width, height, I420), 1, 34)
            .sides()
            .map(Feed::plain)
    });
    let names = parity::feature_names();
    assert!(names.len() >= 19, "{names:?}");
    let models = ["vmaf_v0.6.1", "vmaf_float_v0.6.1", "vmaf_v1.0.16_3d0h"]
        .map(|model| format!("model={model}"));
    for properties in names
        .iter()
        .map(|name| format!("model=none features={name}"))
        .chain(models)
    {
        let [small, large] = feeds
            .each_ref()
            .map(|feeds| bytes_per_pair(feeds, &properties));
        if properties.ends_with("xpsnr") {
            assert!(
                large < small && small <= MAX_XPSNR_BYTES,
                "{small} and {large} bytes"
            );
            continue;
        }
        assert_eq!(
            small, large,
            "{properties}: what is read back grows with the picture"
        );
        assert!(
            (1..=MAX_BYTES).contains(&small),
            "{properties}: {small} bytes a pair"
        );
    }
}
