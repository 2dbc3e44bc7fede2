//! The HTML report, as text and in a browser.

use gst::glib::base64_decode;
use needs::needs;
use serde_json::{Value, json};

use crate::people::desk_with_dips;
use crate::{Desk, LOSSLESS, LOSSY, PSNR, Ran, SMALL, frames, metrics};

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
        desk.run(&format!(
            "{inputs} {PSNR}=enable_chroma=false --report report.html"
        ))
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

/// What `script` returns once the page has loaded in a frame of this width.
fn in_browser(desk: &Desk, width: u32, script: &str) -> Value {
    // The page may not be reached from outside, so it reports itself.
    let probe = format!(
        "<script>onload = () => parent.postMessage(JSON.stringify((() => {{ {script} }})()), '*')</script>"
    );
    desk.write("probed.html", desk.text("report.html") + &probe);
    let listener = "<script>onmessage = ({ data }) => (document.title = data)</script>";
    desk.write(
        "frame.html",
        format!("{listener}<iframe src=probed.html width={width} height=900></iframe>"),
    );
    let mut browser = desk.bounded("chromium");
    browser.args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--user-data-dir=browser",
        "--virtual-time-budget=5000",
        "--dump-dom",
        "frame.html",
    ]);
    let page = Ran::from(browser.output().unwrap()).ok().stdout;
    let title = page
        .split_once("<title>")
        .and_then(|(_, rest)| rest.split_once("</title>"));
    serde_json::from_str(title.expect(&page).0).unwrap()
}

#[needs("chromium")]
#[test]
fn a_browser_plots_200_000_frames() {
    let script = "return Number(document.querySelector('.timeline').dataset.columns)";
    let columns = in_browser(&report_of_200_000_frames(), 1200, script);
    assert!(matches!(columns.as_u64(), Some(300..600)), "{columns}");
}

#[test]
fn it_opens_with_the_verdict_and_what_was_compared() {
    let desk = Desk::small(10);
    desk.encode("dis.y4m", &format!("{LOSSY} ! mp4mux"), "<b>.mp4");
    desk.run("ref.y4m <b>.mp4 --fail-below vmaf=101 --report report.html")
        .fails(3, &["vmaf is"]);
    let page = desk.text("report.html");
    let (opening, _) = page.split_once("</section>").unwrap();
    for part in [
        "It did not pass its thresholds. On VMAF",
        "Missed: vmaf is",
        "&lt;b&gt;.mp4</td><td>h264</td><td>64x48",
    ] {
        assert!(opening.contains(part), "{part}: {opening}");
    }
    assert!(page.contains("\"keyFrames\":[0,8]") && page.contains("vif map"));
}

#[needs("chromium")]
#[test]
fn on_a_phone_the_viewer_wipes_zooms_and_shows_the_difference_and_the_map() {
    let desk = desk_with_dips();
    desk.run(&format!("ref.y4m dis.y4m {PSNR} --report report.html"))
        .ok();
    let script = "
        const moment = document.querySelector('.moment'), find = (name) => moment.querySelector(name);
        const shown = () => [...moment.querySelectorAll('canvas:not([hidden])')];
        const pixel = (canvas) => [canvas.dataset.layer, ...canvas.getContext('2d').getImageData(0, 0, 1, 1).data];
        find('input').value = 1;
        find('input').dispatchEvent(new Event('input'));
        const isWiped = find('.sheet').style.getPropertyValue('--edge') === find('.stage').clientWidth + 'px';
        const layers = ['difference', 'psnr'].map((view) => (find(`[data-view=${view}]`).click(), shown().map(pixel)));
        find('.zoom').click();
        const zoom = Math.round(find('.sheet').clientWidth / find('.stage').clientWidth);
        const { scrollWidth, clientWidth } = document.documentElement;
        return { isWiped, layers, zoom, overflow: scrollWidth - clientWidth };";
    let mut seen = in_browser(&desk, 360, script);
    // 40 levels of limited range, five times over.
    let difference = seen["layers"][0][0].take();
    assert!(
        difference[0] == "difference" && matches!(difference[1].as_u64(), Some(220..245)),
        "{difference}"
    );
    let layers = json!([[null], [["psnr", 255, 255, 90, 230]]]);
    assert_eq!(
        seen,
        json!({"isWiped": true, "layers": layers, "zoom": 2, "overflow": 0})
    );
}
