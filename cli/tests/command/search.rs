//! `search`, with real encoders.

use gst_video::VideoFormat;
use needs::needs;
use vmafcompare_tests::content;
use vmafcompare_tests::picture::Geometry;

use crate::{Desk, LOSSLESS, PSNR};

const X264: &str =
    "ffmpeg -v error -i {input} -threads 1 -c:v libx264 -preset veryfast -qp {value} {output}";

#[needs("ffmpeg")]
#[test]
fn it_finds_the_value_whose_cheaper_neighbour_misses() {
    let desk = Desk::small(8);
    let score = |value: u32| {
        let line = X264
            .replace("{input}", "ref.y4m")
            .replace("{value}", &value.to_string());
        desk.shell(&line.replace("{output}", &format!("{value}.mkv")))
            .ok();
        desk.log(&format!("ref.y4m {value}.mkv {PSNR}"))["pooled_metrics"]["psnr_y"]["mean"]
            .as_f64()
            .unwrap()
    };
    let target = score(23).midpoint(score(24));
    let search = |flags: &str| {
        desk.run(&format!(
            "search ref.y4m {PSNR} --range 18..40 {flags} -- {X264}"
        ))
    };
    let printed = search(&format!("--target psnr_y={target}")).ok().stdout;
    assert!(
        printed.contains("Use 23: psnr_y ") && printed.contains("24: psnr_y "),
        "{printed}"
    );
    assert!(printed.lines().count() <= 2 + 5, "{printed}");
    search("--target psnr_y=59").fails(3, &["psnr_y=59 is out of reach: even 18 gives"]);
    assert_eq!(search("--target psnr_y=1 -q").ok().stdout, "40\n");
}

#[test]
fn the_samples_are_the_titles_own_frames() {
    let clip = content::moving(Geometry::new(64, 48, VideoFormat::I420), 100, 1);
    let desk = Desk::with(&clip);
    desk.encode("ref.y4m", &format!("{LOSSLESS} ! mp4mux"), "ref.mp4");
    desk.write(
        "wanted.y4m",
        crate::y4m(&[&clip.reference[23..28], &clip.reference[73..78]].concat()),
    );
    desk.write("keep", "cp \"$1\" \"$3\" && cp \"$1\" kept.y4m");
    for title in ["ref.y4m", "ref.mp4"] {
        let flags = "--target psnr_y=50 --range 1..1 --samples 2 --sample-length 200ms";
        desk.run(&format!(
            "search {title} {PSNR} {flags} -- sh keep {{input}} {{value}} {{output}}"
        ))
        .ok();
        let log = desk.log(&format!("wanted.y4m kept.y4m {PSNR}"));
        let lowest = ["psnr_y", "psnr_cb", "psnr_cr"].map(|key| &log["pooled_metrics"][key]["min"]);
        assert_eq!(
            (crate::frames(&log).len(), lowest),
            (10, [&60.0.into(); 3]),
            "{title}"
        );
    }
}

#[test]
fn a_failing_encoder_is_named_and_no_shell_reads_its_arguments() {
    let desk = Desk::small(2);
    let search = |encoder: &str| {
        desk.run(&format!(
            "search ref.y4m {PSNR} --target psnr_y=40 --range 1..3 -- {encoder}"
        ))
    };
    search("ls {input} no-{value};touch${IFS}x {output}")
        .fails(1, &["value 2", "\"ls\" failed", "no-2;touch"]);
    assert!(!desk.path("x").exists());
    search("true {input} {value} {output}").fails(1, &["wrote nothing"]);
    search("no-such-encoder {input} {value} {output}")
        .fails(1, &["cannot start \"no-such-encoder\""]);
    let ran = search("true {input} {output}");
    assert!(ran.code == Some(2) && ran.stderr.contains("{value}"));
}
