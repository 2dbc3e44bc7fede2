//! The routes that need real hardware: CUDA memory, its readback, and the pool of mapped memory.

use std::io::Write;
use std::os::fd::OwnedFd;
use std::path::Path;

use gst::prelude::*;
use gst_allocators::prelude::*;
use gst_video::VideoFormat::{self, I420, I42010le, Nv12, P01010le, Y444};
use needs::needs;
use serde_json::Value;
use vmafcompare_tests::cuda::{self, CUDA_CAPS};
use vmafcompare_tests::oracle::Scores;
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::parity::{DEFAULT_MODEL, assert_matches, check_feeds};
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{Feed, Outcome, Pipeline, compare, source};
use vmafcompare_tests::process::printed;
use vmafcompare_tests::{clips, content, environment, oracle};

struct Codec {
    name: &'static str,
    /// Its last property takes the quantiser.
    encoder: &'static str,
    format: VideoFormat,
}

const H264: Codec = Codec {
    name: "h264",
    encoder: "x264enc speed-preset=veryfast pass=quant quantizer=",
    format: I420,
};
const H265_10_BIT: Codec = Codec {
    name: "h265",
    encoder: "x265enc speed-preset=ultrafast qp=",
    format: I42010le,
};

/// Two files of real pictures at 1080p, and libvmaf's scores for what a software decoder makes of them.
struct Files {
    /// From `filesrc` to NVIDIA's decoder. `FILE` stands for the path.
    decoder: String,
    paths: [String; 2],
    expected: Vec<Scores>,
    folder: tempfile::TempDir,
}

impl Files {
    fn new(
        Codec {
            name,
            encoder,
            format,
        }: Codec,
    ) -> Self {
        let software = format!("avdec_{name}");
        let folder = tempfile::tempdir().unwrap();
        let original = clips::decode(&clips::path("seeking_720x480.mp4"), Nv12);
        let mosaic = Feed::plain(&clips::mosaic(&original, 1920, 1080, 40));
        let paths = [("ref", 20), ("dis", 34)].map(|(side, quantiser)| {
            let path = folder
                .path()
                .join(format!("{side}.mp4"))
                .display()
                .to_string();
            let encode = format!(
                "videoconvert ! video/x-raw,format={format} ! {encoder}{quantiser} ! {name}parse"
            );
            let pipeline = Pipeline::new(&format!(
                "{} ! {encode} ! mp4mux ! filesink location={path}",
                source("in")
            ));
            pipeline.send_all("in", &mosaic);
            assert_eq!(pipeline.finish().error, None);
            path
        });
        let parse = format!("filesrc location=FILE ! qtdemux ! {name}parse");
        let [reference, distorted] = paths.each_ref().map(|path| {
            let pipeline = Pipeline::new(&format!(
                "{} ! {software} ! appsink name=out sync=false",
                parse.replace("FILE", path)
            ));
            pipeline.play();
            clips::pictures(&pipeline.drain("out"))
        });
        assert_eq!(reference[0].geometry.format, format);
        let expected = oracle::score(
            &Clip {
                reference,
                distorted,
            },
            DEFAULT_MODEL,
            "psnr",
        )
        .frames;
        Self {
            decoder: format!("{parse} ! nv{name}dec"),
            paths,
            expected,
            folder,
        }
    }

    /// `SIDE` in `producer` stands for `ref` or `dist`.
    fn line(&self, producer: &str, properties: &str, tail: &str) -> String {
        let [reference, distorted] =
            [(&self.paths[0], "ref"), (&self.paths[1], "dist")].map(|(path, side)| {
                format!("{producer} ! c.SIDE_sink")
                    .replace("SIDE", side)
                    .replace("FILE", path)
            });
        format!("{reference} {distorted} vmafcompare name=c features=psnr {properties} ! {tail}")
    }

    /// Also returns whether CUDA memory left `src`.
    fn score(&self, producer: &str, properties: &str, tail: &str) -> (Outcome, bool) {
        let mut pipeline = Pipeline::new(&self.line(producer, properties, tail));
        pipeline.play();
        pipeline.wait_until(|_| false);
        let caps = pipeline
            .element("c")
            .static_pad("src")
            .unwrap()
            .current_caps();
        let outcome = pipeline.finish().ok();
        assert_matches(
            &outcome.scores(),
            &self.expected,
            &format!("{producer} {properties}"),
        );
        (
            outcome,
            caps.unwrap()
                .can_intersect(&CUDA_CAPS.parse::<gst::Caps>().unwrap()),
        )
    }

    fn check_every_link(&self) {
        let decoder = &self.decoder;
        let links = [
            (decoder.clone(), "fakesink"),
            // A tee loses our pool, and the decoder's own surfaces cannot be exported.
            (
                format!("{decoder} ! tee name=SIDE SIDE. ! queue ! fakesink SIDE. ! queue"),
                "fakesink",
            ),
            (format!("{decoder} num-output-surfaces=8"), "fakesink"),
            ("filesrc location=FILE ! decodebin3".to_owned(), "fakesink"),
            (
                "uridecodebin3 uri=file://FILE ! queue".to_owned(),
                "fakesink",
            ),
            // As before an encoder that takes CUDA memory, which not every GPU has.
            (
                "filesrc location=FILE ! decodebin3".to_owned(),
                "cudadownload ! videoconvert ! x264enc speed-preset=ultrafast ! fakesink",
            ),
        ];
        for (producer, tail) in links {
            let (outcome, handed_on) = self.score(&producer, "", tail);
            assert_eq!(
                (outcome.routes(), outcome.count("host-copies"), handed_on),
                (["cuda"; 2], 0, true),
                "{producer}"
            );
        }
        for properties in ["import=readback", "backend=cpu"] {
            let (outcome, _) = self.score(decoder, properties, "fakesink");
            assert_eq!(
                (outcome.routes(), outcome.count("host-copies")),
                (["readback"; 2], 2 * self.expected.len() as u64),
                "{properties}"
            );
        }
        let (outcome, _) = self.score(&format!("{decoder} ! video/x-raw"), "", "fakesink");
        assert_eq!(
            (outcome.routes(), outcome.count("host-copies")),
            (["upload"; 2], 0)
        );
    }
}

/// Otherwise every other test could pass on the CPU while the GPU's driver does not load.
#[needs("gpu")]
#[test]
fn the_default_device_is_a_gpu() {
    let clip = content::moving(Geometry::new(64, 48, I420), 1, 1);
    let feeds = clip.sides().map(Feed::plain);
    let outcome = compare(feeds.each_ref(), "model=none features=psnr").ok();
    assert_eq!(outcome.setups[0].get("backend"), Ok("vulkan"));
    assert!(outcome.warnings.is_empty(), "{:?}", outcome.warnings);
}

#[needs("cuda", "clips", "libav")]
#[test]
fn nvh264dec_is_scored_exactly_by_every_route() {
    let files = Files::new(H264);
    files.check_every_link();

    let log = files.folder.path().join("log.json");
    let properties = format!("import=zero-copy log-location={}", log.display());
    let output = environment::gst_launch(
        &format!("-m {}", files.line(&files.decoder, &properties, "fakesink")),
        &[],
    );
    assert!(
        output.status.success()
            && String::from_utf8_lossy(&output.stdout).contains("host-copies=(guint64)0")
    );
    let log: Value = serde_json::from_slice(&std::fs::read(log).unwrap()).unwrap();
    assert_matches(
        &oracle::logged_scores(&log),
        &files.expected,
        "gst-launch-1.0",
    );
}

#[needs("cuda", "clips", "libav", "x265")]
#[test]
fn nvh265dec_is_scored_exactly_by_every_route_at_10_bits() {
    Files::new(H265_10_BIT).check_every_link();
}

#[needs("cuda")]
#[test]
fn readback_copies_run_while_the_compute_queue_works() {
    let clip = content::moving(Geometry::new(1920, 1080, Nv12), 4, 4);
    let feeds = clip.sides().map(|pictures| {
        let Feed { caps, buffers } = cuda::in_private_memory(&Feed::plain(pictures));
        Feed::new(caps, buffers.into_iter().cycle().take(200))
    });
    let outcome = compare(
        feeds.each_ref(),
        "import=readback profile=true features=float_ms_ssim|cambi",
    )
    .ok();
    assert_eq!(outcome.routes(), ["readback"; 2]);
    let [copying, hidden] = ["copy-time", "copy-overlap"]
        .map(|field| outcome.profile.as_ref().unwrap().get::<u64>(field).unwrap());
    environment::note(&format!(
        "copies took {copying} ns, of which {hidden} ns overlapped compute"
    ));
    assert!(hidden > 0 && hidden <= copying);
}

/// Under the name of a DMA-BUF, but one that no driver imports.
fn refused_dma_buf(bytes: &[u8], folder: &Path) -> gst::Buffer {
    let mut file = tempfile::tempfile_in(folder).unwrap();
    let mut buffer = gst::Buffer::new();
    file.write_all(bytes).unwrap();
    // SAFETY: the file is this long, and can be mapped as a DMA-BUF can.
    let memory = unsafe {
        gst_allocators::DmaBufAllocator::new().alloc_dmabuf(OwnedFd::from(file), bytes.len())
    };
    buffer.make_mut().append_memory(memory.unwrap());
    buffer
}

#[needs("cuda")]
#[test]
fn cuda_memory_may_meet_any_other_and_change_in_mid_stream() {
    let clip = content::moving(Geometry::new(320, 180, Nv12), 4, 5);
    let folder = tempfile::tempdir().unwrap();
    let [reference, distorted] = clip.sides().map(Feed::plain);
    let layout = Layout::plain(clip.reference[0].geometry);
    let dma_bufs = clip
        .distorted
        .iter()
        .map(|picture| refused_dma_buf(&layout.bytes(picture), folder.path()));
    let kinds = [
        ("cuda", cuda::in_exportable_memory(&distorted)),
        ("upload", distorted.clone()),
        ("readback", Feed::new(distorted.caps.clone(), dma_bufs)),
        ("cuda", cuda::in_private_memory(&distorted)),
    ];
    let mut pipeline = Pipeline::comparing("features=psnr");
    pipeline.send_all("ref", &cuda::in_private_memory(&reference));
    for (frame, (_, feed)) in kinds.iter().enumerate() {
        pipeline.send("dist", &feed.clone().only([frame]));
        pipeline.wait_until(|outcome| outcome.setups.len() > frame);
    }
    pipeline.end("dist");
    let outcome = pipeline.finish().ok();
    let routes = outcome
        .setups
        .iter()
        .map(|setup| ["ref-import", "dist-import"].map(|field| setup.get::<&str>(field).unwrap()));
    assert_eq!(
        Vec::from_iter(routes),
        kinds.map(|(route, _)| ["cuda", route])
    );
    assert_matches(
        &outcome.scores(),
        &oracle::score(&clip, DEFAULT_MODEL, "psnr").frames,
        "changing memory",
    );
}

#[needs("cuda")]
#[test]
fn cuda_memory_of_any_format_is_read_in_place_or_copied_on_the_device() {
    for format in [Nv12, I420, P01010le, Y444] {
        let clip = content::moving(Geometry::new(322, 182, format), 30, 1);
        let [reference, distorted] = clip.sides().map(Feed::plain);
        let feeds = [
            cuda::in_exportable_memory(&reference),
            cuda::in_private_memory(&distorted),
        ];
        let outcome = check_feeds(&clip, feeds.each_ref(), DEFAULT_MODEL, "psnr");
        assert_eq!(
            (outcome.routes(), outcome.count("host-copies")),
            (["cuda"; 2], 0)
        );
        assert_eq!(
            compare([&feeds[0], &distorted], "features=psnr")
                .ok()
                .scores(),
            outcome.scores()
        );
    }
}

/// The upload is still queued on its CUDA stream when the buffer arrives.
#[needs("cuda")]
#[test]
fn cuda_work_in_progress_is_waited_for() {
    let feeds = content::moving(Geometry::new(1920, 1080, Nv12), 24, 2)
        .sides()
        .map(Feed::plain);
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

#[needs("cuda", "software-vulkan")]
#[test]
fn cuda_memory_is_read_back_for_another_device() {
    let feeds = content::moving(Geometry::new(96, 64, Nv12), 3, 3)
        .sides()
        .map(|pictures| cuda::in_private_memory(&Feed::plain(pictures)));
    let outcome = compare(feeds.each_ref(), "device=cpu");
    assert_eq!(outcome.routes(), ["readback"; 2]);
    assert_eq!(
        outcome.ok().scores(),
        compare(feeds.each_ref(), "").ok().scores()
    );
    compare(feeds.each_ref(), "device=cpu import=zero-copy")
        .failed(&["zero-copy", "another device"]);
}

/// The manual's way for textures. `cudaupload` names the kind of each copy that it makes.
#[needs("cuda", "opengl")]
#[test]
fn gl_textures_come_by_way_of_cuda() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log.json");
    let score = |link: &str| {
        let [reference, distorted] = [3, 5].map(|speed| {
            format!("videotestsrc num-buffers=30 horizontal-speed={speed} ! video/x-raw,format=RGBA,width=640,height=360 ! {link}")
        });
        let output = environment::gst_launch(
            &format!(
                "{reference} ! c.ref_sink {distorted} ! c.dist_sink vmafcompare name=c features=psnr log-location={}",
                log.display()
            ),
            &[("GST_DEBUG", "cuda*:7"), ("GST_GL_WINDOW", "egl-device")],
        );
        let printed = printed(&output);
        assert!(output.status.success(), "{printed}");
        let log: Value = serde_json::from_slice(&std::fs::read(&log).unwrap()).unwrap();
        (log, printed)
    };
    let (expected, _) = score("queue");
    let (found, printed) =
        score("glupload ! gleffects ! video/x-raw(memory:GLMemory) ! cudaupload");
    assert_eq!(found["frames"], expected["frames"]);
    assert_eq!(found["vmafcompare"]["dist_import"], "cuda");
    assert_eq!(found["vmafcompare"]["host_copies"], 0);
    assert_eq!(printed.matches("GL -> CUDA").count(), 60, "{printed}");
    assert!(!printed.contains("fallback"), "{printed}");
}
