//! Using a hardware decoder, and doing without one that cannot take a stream.

use gst_video::VideoFormat;
use needs::needs;
use serde_json::Value;
use vmafcompare_tests::content;
use vmafcompare_tests::picture::Geometry;

use crate::{Desk, LOSSY, PSNR, frames, metrics};

/// Holds `ref.mp4` and `dis.mp4`.
fn encodes(geometry: Geometry, frames: usize) -> Desk {
    let desk = Desk::with(&content::moving(geometry, frames, 1));
    for name in ["ref", "dis"] {
        desk.encode(
            &format!("{name}.y4m"),
            &format!("{LOSSY} ! mp4mux"),
            &format!("{name}.mp4"),
        );
    }
    desk
}

fn routes(log: &Value) -> [&str; 2] {
    ["ref_import", "dist_import"].map(|side| log["vmafcompare"][side].as_str().unwrap())
}

#[needs("cuda")]
#[test]
fn nvdecs_frames_stay_on_the_gpu_and_score_as_softwares() {
    // There are more frames than NVDEC has surfaces, and the height is not a whole number of blocks.
    let desk = encodes(Geometry::new(320, 180, VideoFormat::I420), 120);
    assert!(desk.run("devices").ok().stdout.contains("h264_nvdec"));
    for flags in [
        "",
        "--pairing content",
        "--ref-crop 200x100+50+30 --dist-crop 200x100+50+30",
    ] {
        let line = format!("ref.mp4 dis.mp4 --feature psnr {flags}");
        let (hardware, software) = (
            desk.log(&format!("{line} --decoder hardware")),
            desk.log(&format!("{line} --decoder software")),
        );
        assert!(routes(&hardware) == ["cuda"; 2] && hardware["vmafcompare"]["host_copies"] == 0);
        assert_eq!(routes(&software), ["upload"; 2]);
        assert_eq!(metrics(&hardware), metrics(&software), "{flags}");
    }
    let expected = desk.log("ref.mp4 dis.mp4");
    assert_eq!(frames(&expected).len(), 120);
    for (flags, route) in [
        ("--import readback", "readback"),
        ("--backend cpu", "upload"),
        ("--import zero-copy", "cuda"),
        ("--decoder hardware --split 1", "cuda"),
        ("--decoder hardware --split 2", "cuda"),
        // Software is done with this before NVDEC has started.
        ("--backend vulkan", "upload"),
    ] {
        let log = desk.log(&format!("ref.mp4 dis.mp4 {flags}"));
        assert_eq!(routes(&log), [route; 2], "{flags}");
        assert!(metrics(&log) == metrics(&expected), "{flags}");
    }
}

#[needs("cuda")]
#[test]
fn software_takes_over_with_no_frame_lost_even_from_a_pipe() {
    // This is narrower than NVDEC decodes.
    let desk = encodes(Geometry::new(32, 32, VideoFormat::I420), 10);
    desk.encode("dis.y4m", &format!("{LOSSY} ! matroskamux"), "dis.mkv");
    desk.shell(&format!(
        "cat dis.mkv | $VMAFCOMPARE ref.mp4 - {PSNR} --decoder hardware -o log.json"
    ))
    .ok();
    let log = desk.json("log.json");
    assert!(routes(&log) == ["upload"; 2] && frames(&log).len() == 10);
    assert_eq!(
        metrics(&log),
        metrics(&desk.log(&format!("ref.mp4 dis.mp4 {PSNR} --decoder software")))
    );
}

#[needs("cuda")]
#[test]
fn encodes_that_share_nvdecs_reference_score_as_on_the_cpu() {
    let desk = encodes(Geometry::new(1280, 720, VideoFormat::I420), 120);
    let names = ["a", "b", "c"];
    for name in names {
        desk.write(format!("{name}.mp4"), desk.bytes("dis.mp4"));
    }
    desk.run("ref.mp4 a.mp4 b.mp4 c.mp4 --decoder hardware -o {name}.json")
        .ok();
    let expected = desk.log("ref.mp4 dis.mp4 --backend cpu");
    for name in names {
        let log = desk.json(&format!("{name}.json"));
        assert!(routes(&log) == ["cuda"; 2] && metrics(&log) == metrics(&expected));
    }
}
