//! Whatever holds the frames, the scores are the same.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use gst_video::VideoFormat;
use serde_json::Value;
use vmafcompare_tests::content;
use vmafcompare_tests::picture::Geometry;

use crate::{Desk, LOSSLESS, LOSSY, PSNR, Ran, SMALL, frames, metrics, raw};

#[test]
fn two_files_need_no_flags() {
    let desk = Desk::small(10);
    desk.encode("ref.y4m", &format!("{LOSSLESS} ! mp4mux"), "ref.mp4");
    // A transport stream's times begin an hour in.
    desk.encode("dis.y4m", &format!("{LOSSLESS} ! mpegtsmux"), "dis.ts");
    let ran = desk.run("ref.mp4 dis.ts -o log.json").ok();
    assert!(ran.complaints().is_empty(), "{}", ran.stderr);
    assert_eq!(
        metrics(&desk.json("log.json")),
        metrics(&desk.log("-r ref.y4m -d dis.y4m"))
    );
    let run = &desk.json("log.json")["vmafcompare"];
    assert_eq!(
        (&run["model"], &run["command"]["settings"]["pairing"]),
        (&"vmaf_v0.6.1".into(), &"elapsed".into())
    );
    assert!(
        run["device"].is_string()
            && run["dist_import"].is_string()
            && run["width"] == 64
            && run["complete"] == true
    );
}

#[test]
fn containers_and_codecs() {
    let desk = Desk::small(10);
    let psnr = |name: &str| desk.log(&format!("ref.y4m {name} {PSNR}"));
    let expected = psnr("dis.y4m");
    for (chain, name) in [
        (format!("{LOSSLESS} ! matroskamux"), "a.mkv"),
        (
            format!("{LOSSLESS} ! matroskamux streamable=true"),
            "open.mkv",
        ),
        (
            format!("{LOSSLESS} ! mp4mux fragment-duration=100"),
            "fragments.mp4",
        ),
        (
            format!("{LOSSLESS} ! video/x-h264,stream-format=byte-stream"),
            "a.h264",
        ),
        ("avimux".into(), "a.avi"),
        ("avenc_ffv1 ! matroskamux".into(), "ffv1.mkv"),
    ] {
        desk.encode("dis.y4m", &chain, name);
        assert_eq!(metrics(&psnr(name)), metrics(&expected), "{name}");
    }
    desk.write(
        "tagged.mkv",
        [
            desk.bytes("a.mkv"),
            format!("TAG{:125}", "An ID3 title").into(),
        ]
        .concat(),
    );
    assert_eq!(metrics(&psnr("tagged.mkv")), metrics(&expected));
    for (chain, name) in [
        ("vp9enc deadline=1 lag-in-frames=0 ! webmmux", "a.webm"),
        ("vp8enc deadline=1 ! avmux_ivf", "a.ivf"),
        ("theoraenc ! oggmux", "a.ogv"),
        ("jpegenc ! qtmux", "a.mov"),
    ] {
        desk.encode("dis.y4m", chain, name);
        assert_eq!(frames(&psnr(name)).len(), 10, "{name}");
    }
}

#[test]
fn audio_and_subtitles_are_ignored() {
    let desk = Desk::small(10);
    desk.write("a.srt", "1\n00:00:00,000 --> 00:00:00,200\nHello\n\n");
    desk.launch(&format!(
        "matroskamux name=mux ! filesink location=a.mkv audiotestsrc num-buffers=90 ! vorbisenc ! queue ! mux. \
         filesrc location=a.srt ! subparse ! text/x-raw,format=utf8 ! queue ! mux. \
         filesrc location=dis.y4m ! y4mdec ! {LOSSLESS} ! queue ! mux."
    ));
    assert!(
        desk.run(&format!("ref.y4m a.mkv {PSNR} -o log.json"))
            .ok()
            .complaints()
            .is_empty()
    );
    assert_eq!(
        metrics(&desk.json("log.json")),
        metrics(&desk.log(&format!("ref.y4m dis.y4m {PSNR}")))
    );
}

#[test]
fn pipes() {
    let clip = content::moving(SMALL, 6, 1);
    let desk = Desk::with(&clip);
    desk.write("dis.yuv", raw(&clip.distorted));
    desk.encode("dis.y4m", &format!("{LOSSLESS} ! matroskamux"), "dis.mkv");
    let expected = desk.log(&format!("ref.y4m dis.y4m {PSNR}"));
    for line in [
        "cat dis.y4m | $VMAFCOMPARE ref.y4m -",
        "$VMAFCOMPARE -r <(cat ref.y4m) -d <(cat dis.y4m)",
        "cat dis.yuv | $VMAFCOMPARE ref.y4m /dev/stdin -w 64 -h 48 -p 420 -b 8",
        "cat dis.mkv | $VMAFCOMPARE ref.y4m -",
        "< dis.mkv $VMAFCOMPARE ref.y4m -",
    ] {
        let log: Value = serde_json::from_str(
            &desk
                .shell(&format!("{line} {PSNR} --json -o -"))
                .ok()
                .stdout,
        )
        .unwrap();
        assert_eq!(metrics(&log), metrics(&expected), "{line}");
    }
}

#[test]
fn raw_beside_encoded_pairs_by_index_or_by_its_rate() {
    let clip = content::moving(SMALL, 8, 1);
    let desk = Desk::with(&clip);
    desk.write("ref.yuv", raw(&clip.reference));
    desk.encode("dis.y4m", &format!("{LOSSY} ! mp4mux"), "dis.mp4");
    let line = format!("ref.yuv dis.mp4 -w 64 -h 48 -p 420 -b 8 {PSNR}");
    let expected = desk.log(&format!("ref.y4m dis.mp4 {PSNR}"));
    assert_eq!(metrics(&desk.log(&line)), metrics(&expected));
    assert_eq!(
        frames(&desk.log(&format!("{line} --fps 50 --rates as-is"))).len(),
        4
    );
    desk.run(&format!("{line} --pairing elapsed"))
        .fails(1, &["ref.yuv", "--fps"]);
}

#[test]
fn an_odd_size_keeps_its_framing_and_frames_may_have_parameters() {
    let clip = content::moving(Geometry::new(175, 99, VideoFormat::I420), 3, 5);
    let desk = Desk::with(&clip);
    let mut marked = b"YUV4MPEG2 C420jpeg H99 W175 F25:1 XYSCSS=420JPEG\n".to_vec();
    for (picture, line) in clip
        .distorted
        .chunks(1)
        .zip(["FRAME\n", "FRAME Ip Xnote\n", "FRAME\n"])
    {
        marked.extend([line.as_bytes(), &raw(picture)].concat());
    }
    desk.write("marked.y4m", marked);
    let expected = vmafcompare_tests::oracle::score(&clip, "none", "psnr").frames;
    for name in ["dis.y4m", "marked.y4m"] {
        let scores =
            vmafcompare_tests::oracle::logged_scores(&desk.log(&format!("ref.y4m {name} {PSNR}")));
        vmafcompare_tests::parity::assert_matches(&scores, &expected, name);
    }
}

#[test]
fn frames_parameters_may_add_up_to_the_length_of_a_frame() {
    let clip = content::moving(SMALL, 2, 1);
    let desk = Desk::with(&clip);
    let padding = "x".repeat(raw(&clip.distorted[..1]).len() / 2 + 1);
    let marked = clip
        .distorted
        .chunks(1)
        .map(|picture| [format!("FRAME X{padding}\n").into(), raw(picture)].concat());
    desk.write(
        "marked.y4m",
        [
            b"YUV4MPEG2 W64 H48 F25:1\n".to_vec(),
            marked.flatten().collect(),
        ]
        .concat(),
    );
    let [marked, plain] =
        ["marked", "dis"].map(|name| desk.log(&format!("ref.y4m {name}.y4m {PSNR}")));
    assert_eq!(metrics(&marked), metrics(&plain));
}

#[test]
fn a_smaller_video_is_scaled_and_the_summary_says_so() {
    let desk = Desk::with(&content::moving(
        Geometry::new(128, 96, VideoFormat::I420),
        2,
        1,
    ));
    desk.encode(
        "dis.y4m",
        &format!("videoscale ! video/x-raw,width=64,height=48 ! {LOSSY} ! mp4mux"),
        "half.mp4",
    );
    let summary = desk.run(&format!("ref.y4m half.mp4 {PSNR}")).ok().stdout;
    assert!(
        summary.contains("2 frames at 128x96")
            && summary.contains("distorted video was scaled from 64x48"),
        "{summary}"
    );
    desk.run(&format!("ref.y4m half.mp4 {PSNR} --size same"))
        .fails(1, &["128x96", "64x48"]);
}

#[test]
fn any_name_works() {
    let desk = Desk::small(2);
    desk.encode("dis.y4m", &format!("{LOSSLESS} ! mp4mux"), "dis.mp4");
    let expected = desk.log(&format!("ref.y4m dis.y4m {PSNR}"));
    for stem in [
        "a b 'c' \"d\" ! e %20 %d #?\\ 参考 видео".as_bytes(),
        b"latin \xe9\n",
    ] {
        let [reference, distorted, log] =
            [".y4m", ".mp4", ".json"].map(|end| [stem, end.as_bytes()].concat());
        let [reference, distorted, log] =
            [&reference, &distorted, &log].map(|name| OsStr::from_bytes(name));
        desk.write(reference, desk.bytes("ref.y4m"));
        desk.write(distorted, desk.bytes("dis.mp4"));
        Ran::from(
            desk.command(PSNR)
                .args([reference, distorted])
                .arg("-o")
                .arg(log)
                .output()
                .unwrap(),
        )
        .ok();
        let log: Value = serde_json::from_slice(&std::fs::read(desk.path(log)).unwrap()).unwrap();
        assert_eq!(metrics(&log), metrics(&expected));
    }
}
