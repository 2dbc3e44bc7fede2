//! The status page, in a real browser.

use std::process::Command;

use needs::needs;
use vmafcompare_tests::process::{free_udp_ports, run};

use crate::rig::Monitor;

const BALL: &str = "videotestsrc is-live=true pattern=ball background-color=0xff305080 \
    ! video/x-raw,format=I420,width=128,height=96,framerate=15/1";

/// What the element of this class holds, up to the first closing tag.
fn text<'a>(tile: &'a str, class: &str) -> &'a str {
    let (_, rest) = tile
        .split_once(&format!("class=\"{class}\">"))
        .expect(class);
    rest.split("</").next().unwrap()
}

#[needs("chromium")]
#[test]
fn a_browser_shows_a_tile_for_each_channel_and_keeps_it_up_to_date() {
    let folder = tempfile::tempdir().unwrap();
    let watching = Monitor::with_config(
        folder.path(),
        &format!(
            "[[channel]]\nname = '<img src=x onerror=alert(1)> & Télé'\n\
             reference = '{BALL} ! tee name=t ! queue'\ndistorted = 't. ! queue'\n\
             [[channel]]\nname = 'Dead'\ndistorted = 'srt://127.0.0.1:{}?passphrase=hush-hush-hush'\n\
             [[channel]]\nname = 'Dark'\ndistorted = '{BALL} ! videobalance brightness=-1'\n\
             settings = {{ alarms = 'black' }}\n",
            free_udp_ports::<1>()[0]
        ),
    );
    watching.scrape_until(r#"alarm{channel="Dark",alarm="black"}"#, |raised| {
        raised == 1.0
    });
    let scored = r#"frames_total{channel="<img src=x onerror=alert(1)> & Télé",outcome="scored"}"#;
    watching.scrape_until(scored, |frames| frames >= 30.0);

    // The browser is given a relay, which counts its requests.
    let relay = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", relay.server_addr());
    let mut updates = 0;
    let page = std::thread::scope(|scope| {
        let browser = scope.spawn(|| {
            let page = run(Command::new("chromium")
                .args([
                    "--headless",
                    "--no-sandbox",
                    "--disable-gpu",
                    "--disable-background-networking",
                ])
                .args([
                    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                    "--no-proxy-server",
                ])
                .args([
                    "--user-data-dir=browser",
                    "--virtual-time-budget=3500",
                    "--dump-dom",
                    &url,
                ])
                .current_dir(&folder));
            relay.unblock();
            page.unwrap()
        });
        for request in relay.incoming_requests() {
            updates += usize::from(request.url() == "/status.json");
            let answer = watching.get(request.url());
            let (head, body) = answer.split_once("\r\n\r\n").unwrap();
            let headers = head.lines().filter(|line| line.starts_with("Content-"));
            let headers = headers.map(|line| line.parse::<tiny_http::Header>().unwrap());
            // Only an update can bring this name.
            let body = if updates > 2 {
                body.replace("Dark", "Darker")
            } else {
                body.into()
            };
            let headers = headers.filter(|header| !header.field.equiv("Content-Length"));
            let _ = request.respond(headers.fold(
                tiny_http::Response::from_data(body),
                tiny_http::Response::with_header,
            ));
        }
        browser.join().unwrap()
    });

    let (main, _) = page.split_once("<template>").unwrap();
    let tiles = Vec::from_iter(main.split("<section").skip(1));
    let [healthy, dead, dark] = tiles[..] else {
        panic!("{page}");
    };
    assert_eq!(
        ["name", "state", "key", "lock", "delay"].map(|class| text(healthy, class)),
        [
            "&lt;img src=x onerror=alert(1)&gt; &amp; Télé",
            "OK",
            "vmaf",
            "locked",
            "0 ms"
        ]
    );
    assert!(text(healthy, "score").parse::<f64>().unwrap() > 90.0);
    assert!(healthy.contains("h0L"), "no line is drawn: {healthy}");
    assert!(text(dead, "state") != "OK" && text(dead, "inputs").contains("srt://127.0.0.1:"));
    assert_eq!(
        ["name", "state"].map(|class| text(dark, class)),
        ["Darker", "Alarm"]
    );
    assert!(
        text(dark, "alarms").starts_with("<li>black (sink) for "),
        "{dark}"
    );
    assert!(!page.contains("hush") && !page.contains("<img"), "{page}");
}
