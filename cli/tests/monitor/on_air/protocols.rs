//! One URL of each further kind, with no reference.

use std::fs::File;
use std::time::Instant;

use gst::prelude::*;
use vmafcompare_tests::process::free_udp_ports;

use super::sender::{ENCODER, Sender};
use crate::rig::{Monitor, monitor};

const PICTURES: &str = "videotestsrc pattern=ball background-color=0xff305080";
const SIZE: &str = "video/x-raw,format=I420,width=256,height=144,framerate=25/1";
const SCORED: &str = r#"frames_total{channel="One",outcome="scored"}"#;

fn watch(url: &str) -> Monitor {
    Monitor::start(monitor().args([url, "--name", "One"]))
}

#[test]
fn rtp_that_starts_late_and_stops_is_measured_and_missed() {
    let [port] = free_udp_ports();
    let mut watching = watch(&format!("rtp://127.0.0.1:{port}?encoding-name=H264"));
    watching.program.wait_for("raised dist-loss (sink)");
    let sender = Sender::launch(&format!(
        "{PICTURES} is-live=true ! {SIZE} ! {ENCODER} ! rtph264pay config-interval=-1 ! udpsink host=127.0.0.1 port={port}"
    ));
    watching.program.wait_for("cleared dist-loss");
    watching.scrape_until(SCORED, |frames| frames >= 25.0);
    // The scores are the last window's, which has none if all of its frames were skipped.
    for key in ["cambi", "si", "ti", "blockiness", "blur"] {
        let series = format!(r#"score{{channel="One",key="{key}",statistic="mean"}}"#);
        watching.scrape_until(&series, f64::is_finite);
    }
    drop(sender);
    watching.program.wait_for("raised dist-loss (sink)");
}

#[test]
fn hls_is_measured_in_real_time_and_opened_again_at_its_end() {
    const SECONDS: u64 = 4;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_owned();
    let packager = Sender::launch(&format!(
        "{PICTURES} num-buffers={} ! {SIZE} ! {ENCODER} ! h264parse
         ! hlssink2 target-duration=1 playlist-length=0 location={1}/%d.ts playlist-location={1}/live.m3u8",
        25 * SECONDS,
        path.display()
    ));
    let bus = packager.0.bus().unwrap();
    bus.timed_pop_filtered(60 * gst::ClockTime::SECOND, &[gst::MessageType::Eos])
        .unwrap();
    drop(packager);
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/live.m3u8", server.server_addr());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let file = File::open(path.join(&request.url()[1..])).unwrap();
            let _ = request.respond(tiny_http::Response::from_file(file));
        }
    });

    let start = Instant::now();
    let mut watching = watch(&url);
    watching
        .program
        .wait_for("restarting the distorted input in 1s: it has ended");
    assert!(
        start.elapsed().as_secs() >= SECONDS - 1,
        "the segments were not paced"
    );
    let samples = watching.scrape_until(SCORED, |frames| frames > (25 * SECONDS) as f64);
    assert!(
        samples
            .contains_key(r#"restart_causes_total{channel="One",input="distorted",cause="end"}"#)
    );
}
