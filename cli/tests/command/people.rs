//! What people read: progress, the summary, the report and the manual.

use gst::glib::base64_decode;
use needs::needs;
use serde_json::json;
use vmafcompare_tests::picture::Picture;

use crate::{Desk, LOSSLESS, PSNR, Ran, SMALL, frames, metrics};

/// A bright column tells each frame's number. The distorted frames are a step brighter, and far more so at two dips.
fn desk_with_dips() -> Desk {
    let picture = |frame: usize, error: u16| {
        Picture::from_fn(SMALL, |component, x, _| match component {
            0 => error + if x == frame { 180 } else { 60 },
            _ => 128,
        })
    };
    let error = |frame| {
        [(7, 20), (41, 40)]
            .into_iter()
            .find(|&(at, _)| at == frame)
            .map_or(1, |(_, error)| error)
    };
    Desk::with(
        &(0..50)
            .map(|frame| (picture(frame, 0), picture(frame, error(frame))))
            .collect(),
    )
}

#[test]
fn the_summary_has_the_means_the_lows_and_the_worst_moments() {
    let desk = desk_with_dips();
    let summary = desk
        .run(&format!("ref.y4m dis.y4m {PSNR} -o log.json"))
        .ok()
        .stdout;
    let log = desk.json("log.json");
    let shown = |name: &str| {
        format!(
            "{:.3}",
            log["pooled_metrics"]["psnr_y"][name].as_f64().unwrap()
        )
    };
    let row: Vec<_> = summary
        .lines()
        .find(|line| line.starts_with("psnr_y"))
        .unwrap()
        .split_whitespace()
        .collect();
    assert_eq!(
        [row[1], row[2], row[5], row[6]],
        ["mean", "harmonic_mean", "min", "max"].map(shown)
    );
    assert!(summary.starts_with("50 frames at 64x48, 8-bit") && summary.contains("1% low"));
    assert!(
        summary.contains("16.090 at 0:01.640 (frame 41), 22.110 at 0:00.280 (frame 7)"),
        "{summary}"
    );
}

#[test]
fn progress_shows_only_on_a_terminal() {
    let desk = Desk::small(8);
    let on_terminal = |flags| {
        desk.shell(&format!(
            "TERM=xterm script -qec '$VMAFCOMPARE ref.y4m dis.y4m {PSNR} {flags}' /dev/null"
        ))
        .ok()
        .stdout
    };
    let shown = on_terminal("");
    assert!(
        ["%", " fps ", " left"]
            .iter()
            .all(|part| shown.contains(part)),
        "{shown}"
    );
    assert!(!on_terminal("-q").contains(" left"));
    assert!(
        desk.run(&format!("ref.y4m dis.y4m {PSNR}"))
            .ok()
            .complaints()
            .is_empty()
    );
}

/// For each of the page's pictures, its bright column, and whether its background is a distorted frame's.
fn pictures(desk: &Desk, page: &str) -> Vec<(usize, bool)> {
    let read = |rest: &str| {
        desk.write("still.jpg", base64_decode(&rest[..rest.find('"').unwrap()]));
        desk.launch(
            "filesrc location=still.jpg ! jpegdec ! videoconvert ! video/x-raw,format=GRAY8 ! filesink location=still",
        );
        let row = &desk.bytes("still")[..SMALL.width];
        (
            (0..row.len()).max_by_key(|&x| row[x]).unwrap(),
            row[SMALL.width - 1] > 62,
        )
    };
    page.split("data:image/jpeg;base64,")
        .skip(1)
        .map(read)
        .collect()
}

#[test]
fn the_report_shows_the_very_frames_that_scored_worst() {
    let desk = desk_with_dips();
    desk.encode("ref.y4m", &format!("{LOSSLESS} ! mp4mux"), "ref.mp4");
    desk.encode("dis.y4m", &format!("{LOSSLESS} ! mpegtsmux"), "dis.ts");
    desk.encode(
        "dis.y4m",
        &format!("{LOSSLESS} ! video/x-h264,stream-format=byte-stream"),
        "dis.h264",
    );
    for inputs in [
        "ref.y4m dis.y4m --ref-skip 2 --dist-skip 2",
        "ref.mp4 dis.ts",
        "ref.y4m dis.h264 --ref-skip 3 --dist-skip 3",
    ] {
        desk.run(&format!("{inputs} {PSNR} --report report.html"))
            .ok();
        let page = desk.text("report.html");
        assert_eq!(
            pictures(&desk, &page),
            [(41, false), (41, true), (7, false), (7, true)],
            "{inputs}"
        );
        assert!(!page.contains("http:") && !page.contains("https:") && !page.contains("href="));
    }
    desk.shell(&format!(
        "cat dis.y4m | $VMAFCOMPARE ref.y4m - {PSNR} --report report.html"
    ))
    .ok();
    assert!(
        desk.text("report.html")
            .contains("standard input is a pipe")
    );
}

/// Holds the `report.html` of a long run, whose summary has been checked.
fn report_of_200_000_frames() -> Desk {
    let desk = Desk::small(1);
    let mut log = desk.log(&format!("ref.y4m dis.y4m {PSNR}=enable_chroma=false"));
    assert!(frames(&log).len() == 1 && metrics(&log)[0]["psnr_y"].is_f64());
    let frame = |number: u64| json!({"frameNum": number, "runningTime": number * 40_000_000, "metrics": {"psnr_y": if number == 123_456 { 9 } else { 40 + number % 3 }}});
    log["frames"] = (0..200_000).map(frame).collect();
    desk.write("long.json", log.to_string());
    assert!(
        desk.run("merge long.json --report report.html")
            .ok()
            .stdout
            .contains("9.000 at 1:22:18.240 (frame 123456)")
    );
    desk
}

#[test]
fn the_worst_of_200_000_frames_is_found() {
    assert!(report_of_200_000_frames().path("report.html").is_file());
}

#[needs("chromium")]
#[test]
fn a_browser_plots_200_000_frames() {
    let desk = report_of_200_000_frames();
    let mut browser = desk.program("chromium");
    browser.args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]);
    let output = browser
        .args([
            "--user-data-dir=browser",
            "--window-size=1200,900",
            "--dump-dom",
            "report.html",
        ])
        .output()
        .expect("chromium is installed");
    // The script sets this once it has drawn the plot.
    let page = Ran::from(output).ok().stdout;
    let columns = page
        .split_once("data-columns=\"")
        .and_then(|(_, rest)| rest.split('"').next()?.parse::<u32>().ok());
    assert!(matches!(columns, Some(300..600)), "{columns:?}");
}

#[test]
fn help_completions_and_the_manual_name_the_flags() {
    let desk = Desk::new();
    for line in [
        "-h",
        "--help",
        "completions bash",
        "completions zsh",
        "completions fish",
    ] {
        let text = desk.run(line).ok().stdout;
        assert!(
            text.contains("fail-below") && text.contains("merge"),
            "{line}"
        );
    }
    let completed = desk.shell("source <($VMAFCOMPARE completions bash); COMP_WORDS=(vmafcompare --rep) COMP_CWORD=1; _vmafcompare vmafcompare --rep vmafcompare; echo $COMPREPLY");
    assert_eq!(completed.ok().stdout, "--report\n");
    let page = desk.run("man").ok().stdout;
    assert!(
        [
            ".TH vmafcompare 1",
            "fail\\-below",
            "vmafcompare models install",
            "Exit status"
        ]
        .iter()
        .all(|part| page.contains(part))
    );
}

#[test]
fn devices_say_what_they_import() {
    let desk = Desk::small(1);
    let listing = desk.run("devices").ok().stdout;
    let log = desk.log(&format!("ref.y4m dis.y4m {PSNR}"));
    assert!(
        listing.starts_with("0: ")
            && listing.contains(log["vmafcompare"]["device"].as_str().unwrap()),
        "{listing}"
    );
    for route in ["dmabuf", "va", "cuda", "upload"] {
        let line = listing
            .lines()
            .find(|line| line.trim_start().starts_with(route))
            .expect(route);
        assert!(line.contains(" yes") || line.contains(" no: "), "{line}");
    }
}
