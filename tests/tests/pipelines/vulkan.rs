//! Frames in Vulkan images. The pipelines run in `gst-launch-1.0`, so that the one on the path decides GStreamer's version.

use needs::needs;
use vmafcompare_tests::environment::gst_launch;
use vmafcompare_tests::process::printed;

const UPLOAD: &str = "vulkanupload ! video/x-raw(memory:VulkanImage)";
const SYSTEM: &str = "queue";
const FRAMES: usize = 12;

/// Earlier versions open devices that cannot score.
fn has_semaphores() -> bool {
    !printed(&gst_launch("--version", &[])).contains("GStreamer 1.22")
}

fn in_place() -> &'static str {
    if has_semaphores() {
        "vulkan"
    } else {
        "readback"
    }
}

struct Run {
    text: String,
    log: serde_json::Value,
}

/// `producers` come before the sinks, and `tail` after the element.
fn run(format: &str, producers: [&str; 2], properties: &str, tail: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.json");
    // GStreamer 1.22 uploads only rows without padding rightly.
    let [reference, distorted] = [3, 5].map(|speed| {
        format!("videotestsrc num-buffers={FRAMES} horizontal-speed={speed} ! video/x-raw,format={format},width=128,height=46")
    });
    let line = format!(
        "-m {reference} ! {} ! c.ref_sink {distorted} ! {} ! c.dist_sink vmafcompare name=c model=none \
         features=psnr|motion backend=vulkan log-location={} {properties} {tail}",
        producers[0],
        producers[1],
        path.display()
    );
    // GStreamer makes the instance, so only this puts the layer in it.
    let output = gst_launch(
        &line,
        &[
            ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"),
            // It opens its device with structures that an older layer does not know.
            (
                "VK_LAYER_MESSAGE_ID_FILTER",
                "VUID-VkDeviceCreateInfo-pNext-pNext",
            ),
        ],
    );
    let text = printed(&output).replace('\\', "");
    let log = std::fs::read(path).ok().filter(|_| output.status.success());
    Run {
        text,
        log: log.map_or(serde_json::Value::Null, |log| {
            serde_json::from_slice(&log).unwrap()
        }),
    }
}

impl Run {
    #[track_caller]
    fn assert_like(&self, expected: &Self, routes: [&str; 2]) {
        let Self { text, log } = self;
        assert!(
            !text.contains("Validation Error") && !text.contains("CRITICAL"),
            "{text}"
        );
        assert_eq!(
            log["frames"].as_array().map(Vec::len),
            Some(FRAMES),
            "{text}"
        );
        assert_eq!(log["frames"], expected.log["frames"]);
        let summary = &log["vmafcompare"];
        assert_eq!(
            [&summary["ref_import"], &summary["dist_import"]],
            routes,
            "{text}"
        );
        if !routes.contains(&"upload") {
            let read_back = routes.iter().filter(|&&route| route == "readback").count();
            assert_eq!(summary["host_copies"], read_back * FRAMES);
        }
    }
}

fn in_system_memory(format: &str) -> Run {
    run(format, [SYSTEM; 2], "", "")
}

#[needs("vulkan-images")]
#[test]
fn images_score_as_system_memory_does() {
    // GStreamer 1.26 cannot upload three planes to lavapipe.
    let planar = (!has_semaphores()).then_some("I420");
    for format in ["NV12", "BGRA"].into_iter().chain(planar) {
        let outcome = run(format, [UPLOAD; 2], "", "");
        outcome.assert_like(&in_system_memory(format), [in_place(); 2]);
        assert_eq!(
            outcome.text.contains("GStreamer before 1.24"),
            !has_semaphores()
        );
    }
}

#[needs("vulkan-images")]
#[test]
fn images_go_beside_system_memory_and_can_be_read_back() {
    let expected = in_system_memory("NV12");
    run("NV12", [SYSTEM, UPLOAD], "", "").assert_like(&expected, ["upload", in_place()]);
    for properties in ["import=readback", "backend=cpu"] {
        run("NV12", [UPLOAD; 2], properties, "").assert_like(&expected, ["readback"; 2]);
    }
    let strict = run("NV12", [UPLOAD; 2], "import=zero-copy device=0", "");
    if has_semaphores() {
        strict.assert_like(&expected, ["vulkan"; 2]);
    } else {
        assert!(
            strict.log.is_null() && strict.text.contains("before 1.24"),
            "{}",
            strict.text
        );
    }
}

/// The next element waits for the value that we signal, and finds the layout that it is told of.
#[needs("vulkan-images")]
#[test]
fn images_go_on_unharmed() {
    let folder = tempfile::tempdir().unwrap();
    let written = |producer: &str, download: &str| {
        let path = folder.path().join("frames");
        let tail = format!(
            "! {download} ! video/x-raw ! filesink location={}",
            path.display()
        );
        (
            run("BGRA", [producer; 2], "", &tail),
            std::fs::read(path).unwrap(),
        )
    };
    let (expected, pixels) = written(SYSTEM, "queue");
    let (outcome, found) = written(UPLOAD, "vulkandownload");
    outcome.assert_like(&expected, [in_place(); 2]);
    assert!(found == pixels);
}
