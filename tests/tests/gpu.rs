//! The routes that need real hardware: CUDA memory, its readback, and the pool of mapped memory.

use gst_video::VideoFormat::{I420, Nv12, P01010le, Y444};
use serde_json::Value;
use vmafcompare_tests::cuda::{self, CUDA_CAPS};
use vmafcompare_tests::parity::{DEFAULT_MODEL, assert_matches, check_feeds};
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{Feed, Pipeline, compare};
use vmafcompare_tests::{clips, content, environment, oracle};

/// Two H.264 files of real pictures at 1080p, and what they decode to.
fn encoded_files(folder: &std::path::Path) -> Option<([String; 2], Clip)> {
    let source = clips::decode(&clips::path("seeking_720x480.mp4")?, Nv12);
    let mosaic = Feed::plain(&clips::mosaic(&source, 1920, 1080, 40));
    let paths = [("ref", 20), ("dis", 34)].map(|(name, quantiser)| {
        let path = folder.join(format!("{name}.mp4"));
        clips::write_mp4(&mosaic, quantiser, &path);
        path
    });
    let [reference, distorted] = paths.each_ref().map(|path| clips::decode(path, Nv12));
    Some((
        paths.map(|path| format!("filesrc location={} ! qtdemux ! h264parse ! nvh264dec", path.display())),
        Clip { reference, distorted },
    ))
}

#[test]
fn nvh264dec_is_scored_exactly_by_every_route() {
    let folder = tempfile::tempdir().unwrap();
    let Some(([reference, distorted], clip)) = cuda::is_available().then(|| encoded_files(folder.path())).flatten()
    else {
        return;
    };
    let expected = oracle::score(&clip, DEFAULT_MODEL, "psnr").frames;
    let routes = [
        ("", "import=zero-copy", "cuda", 0),
        // A tee loses our pool, and the decoder's own surfaces cannot be exported.
        ("! tee ! queue", "import=zero-copy", "cuda", 0),
        ("num-output-surfaces=8", "import=zero-copy", "cuda", 0),
        ("", "import=readback", "readback", 2 * expected.len() as u64),
        ("! video/x-raw", "", "upload", 0),
    ];
    for (link, import, route, host_copies) in routes {
        let element = format!("vmafcompare name=c features=psnr {import}");
        let outcome = Pipeline::new(&format!(
            "{reference} {link} ! c.ref_sink {distorted} {link} ! c.dist_sink {element} ! fakesink"
        ))
        .finish()
        .ok();
        assert_eq!((outcome.routes(), outcome.count("host-copies")), ([route; 2], host_copies), "{link} {import}");
        assert_matches(&outcome.scores(), &expected, &format!("nvh264dec {link} {import}"));
    }

    let log = folder.path().join("log.json");
    let element = format!("vmafcompare name=c import=zero-copy features=psnr log-location={}", log.display());
    let line = format!("-m {reference} ! c.ref_sink {distorted} ! c.dist_sink {element} ! fakesink");
    let output = environment::gst_launch(&line, &[]);
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("host-copies=(guint64)0"));
    let log: Value = serde_json::from_slice(&std::fs::read(log).unwrap()).unwrap();
    assert_matches(&oracle::logged_scores(&log), &expected, "gst-launch-1.0");
}

#[test]
fn cuda_memory_of_any_format_is_read_in_place_or_copied_on_the_device() {
    for format in [Nv12, I420, P01010le, Y444].into_iter().filter(|_| cuda::is_available()) {
        let clip = content::moving(Geometry::new(322, 182, format), 30, 1);
        let [reference, distorted] = clip.sides().map(Feed::plain);
        let feeds = [cuda::in_exportable_memory(&reference), cuda::in_private_memory(&distorted)];
        let outcome = check_feeds(&clip, feeds.each_ref(), DEFAULT_MODEL, "psnr");
        assert_eq!((outcome.routes(), outcome.count("host-copies")), (["cuda"; 2], 0));
        assert_eq!(compare([&feeds[0], &distorted], "features=psnr").ok().scores(), outcome.scores());
    }
}

/// The upload is still queued on its CUDA stream when the buffer arrives.
#[test]
fn cuda_work_in_progress_is_waited_for() {
    if cuda::is_available() {
        let feeds = content::moving(Geometry::new(1920, 1080, Nv12), 24, 2).sides().map(Feed::plain);
        let expected = compare(feeds.each_ref(), "features=psnr").ok().scores();
        for link in ["identity", "tee"] {
            let pipeline = Pipeline::converting(
                &format!("cudaupload ! {CUDA_CAPS} ! {link}"),
                "features=psnr import=zero-copy",
                "! fakesink",
            );
            assert_eq!(pipeline.run(feeds.each_ref()).ok().scores(), expected);
        }
    }
}

#[test]
fn cuda_memory_is_read_back_for_another_device() {
    if cuda::is_available() {
        let feeds = content::moving(Geometry::new(96, 64, Nv12), 3, 3)
            .sides()
            .map(|pictures| cuda::in_private_memory(&Feed::plain(pictures)));
        let outcome = compare(feeds.each_ref(), "device=cpu");
        if outcome.error.as_ref().is_some_and(|error| error.contains("none matches")) {
            return environment::skip("it needs a software Vulkan device beside the GPU");
        }
        assert_eq!(outcome.routes(), ["readback"; 2]);
        assert_eq!(outcome.ok().scores(), compare(feeds.each_ref(), "").ok().scores());
        compare(feeds.each_ref(), "device=cpu import=zero-copy").failed(&["zero-copy", "another device"]);
    }
}
