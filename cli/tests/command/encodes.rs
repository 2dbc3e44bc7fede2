//! Several encodes of one reference.

use gst_video::VideoFormat::I420;
use serde_json::{Value, json};
use vmafcompare_tests::content;
use vmafcompare_tests::picture::Geometry;

use crate::{Desk, LOSSY, PSNR, metrics, y4m};

#[test]
fn each_log_is_that_of_a_run_of_its_own_even_from_a_pipe() {
    let desk = Desk::small(30);
    desk.encode("ref.y4m", &format!("{LOSSY} ! mp4mux"), "coded.mp4");
    desk.write(
        "small.y4m",
        y4m(&content::moving(Geometry::new(48, 36, I420), 20, 1).distorted),
    );
    for (start, flags) in [
        ("", "ref.y4m"),
        ("", "ref.y4m --start 12"),
        ("cat ref.y4m |", "-"),
    ] {
        let line =
            format!("{start} $VMAFCOMPARE {flags} dis.y4m coded.mp4 small.y4m -o '{{name}}.json'");
        let table = desk.shell(&line).ok().stdout;
        assert!(
            table.contains("3 encodes: 3 scored") && table.contains("48x36"),
            "{table}"
        );
        for file in ["dis.y4m", "coded.mp4", "small.y4m"] {
            let alone = desk.log(&format!(
                "{} {file}",
                if flags == "-" { "ref.y4m" } else { flags }
            ));
            let ours = desk.json(&format!("{}.json", file.split('.').next().unwrap()));
            assert_eq!(
                (&ours["frames"], &ours["pooled_metrics"]),
                (&alone["frames"], &alone["pooled_metrics"]),
                "{flags} {file}"
            );
        }
    }
}

#[test]
fn a_bad_encode_costs_only_its_row_and_no_input_is_overwritten() {
    let desk = Desk::small(4);
    desk.write("bad.mp4", "no video");
    let ran = desk.run(&format!("ref.y4m bad.mp4 dis.y4m {PSNR} -o table.json"));
    ran.fails(1, &["bad: bad.mp4"]);
    let rows = desk.json("table.json")["encodes"].take();
    assert_eq!(
        [&rows[0]["result"], &rows[1]["result"], &rows[1]["frames"]],
        [&json!("error"), &json!("scored"), &json!(4)]
    );
    let before = desk.bytes("dis.y4m");
    desk.write("dis.mp4", &before);
    for flags in [
        "-o dis.y4m",
        "--junit ref.y4m",
        "-o {name}",
        "--heatmap {name}",
    ] {
        let ran = desk.run(&format!("ref.y4m dis.y4m dis.mp4 {PSNR} {flags}"));
        assert!(
            ran.code == Some(1) && ran.stderr.contains("would overwrite"),
            "{flags}: {}",
            ran.stderr
        );
    }
    assert!(desk.bytes("dis.y4m") == before);
    desk.run("ref.y4m dis.y4m dis.mp4 -m nosuch")
        .fails(1, &["nosuch"]);
}

#[test]
fn series_get_their_bitrates_a_hull_and_bd_rates_or_a_reason() {
    let desk = Desk::small(10);
    let mut files = String::new();
    for (series, options, quantisers) in [
        ("cabac", "", [15, 25, 35]),
        ("cavlc", "cabac=false", [15, 25, 35]),
        ("poor", "", [42, 46, 50]),
    ] {
        for quantiser in quantisers {
            let name = format!("{series}-{quantiser}.h264");
            let encoder = format!(
                "x264enc pass=quant quantizer={quantiser} {options} ! video/x-h264,stream-format=byte-stream"
            );
            desk.encode("ref.y4m", &encoder, &name);
            files += &format!(" {name}");
        }
    }
    let flags =
        "--series cavlc --series new=cabac --series poor --table table.json --report report.html";
    let printed = desk
        .run(&format!(
            "ref.y4m {files} {PSNR}=enable_chroma=false {flags}"
        ))
        .ok()
        .stdout;
    let table = desk.json("table.json");
    let number = |value: &Value| value.as_f64().unwrap();
    // Ten frames last 0.4 s.
    let bitrate = desk.bytes("cabac-15.h264").len() as f64 * 8.0 / 400.0;
    assert!(
        (number(&table["encodes"][0]["bitrate"]) - bitrate).abs() < 1e-6,
        "{table}"
    );
    assert_eq!(
        [0, 3].map(|row| &table["encodes"][row]["on_hull"]),
        [true, false]
    );
    assert!(
        (-30.0..0.0).contains(&number(&table["bd_rates"][0]["percent"])),
        "{table}"
    );
    assert!(
        printed.contains("BD-rate of new against cavlc by psnr_y: -"),
        "{printed}"
    );
    assert!(
        printed.contains("poor against cavlc by psnr_y: none, because the curves do not overlap"),
        "{printed}"
    );
    let page = desk.text("report.html");
    // Three curves, their hull and nine timelines.
    assert_eq!(
        (
            page.matches("<polyline").count(),
            page.matches("<circle").count()
        ),
        (13, 9)
    );
}

#[test]
fn names_stay_text_in_every_output() {
    let desk = Desk::small(2);
    let name = "=1+1,\"<i>|*x*\u{1b}[31m{name}";
    desk.write(format!("{name}.y4m"), desk.bytes("dis.y4m"));
    let flags = "-o {name}.json --table t.csv --junit t.xml --markdown t.md --report t.html --fail-below psnr_y=99";
    let mut command = desk.command(&format!("ref.y4m dis.y4m {PSNR} {flags}"));
    let ran = crate::Ran::from(command.arg(format!("{name}.y4m")).output().unwrap());
    assert!(ran.code == Some(3) && !(ran.stdout + &ran.stderr).contains('\u{1b}'));
    assert_eq!(metrics(&desk.json(&format!("{name}.json"))).len(), 2);
    assert!(desk.text("t.csv").contains("\n\"'=1+1,\"\"<i>|"));
    assert!(desk.text("t.md").contains(r#"| =1+1,"\<i\>\|\*x\*"#));
    assert!(!desk.text("t.html").contains("<i>|"));
    let junit = desk.text("t.xml");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let failures = junit
        .descendants()
        .filter(|node| node.has_tag_name("failure"));
    let names =
        Vec::from_iter(failures.map(|node| node.parent().unwrap().attribute("name").unwrap()));
    assert_eq!(names, ["dis", &name.replace('\u{1b}', "\u{fffd}")]);
}
