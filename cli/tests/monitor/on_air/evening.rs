//! An evening's programme, with all that can happen to it. The studio sends over SRT, and the off-air feed, which
//! has a logo and a ticker, comes over UDP.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use gst::prelude::*;
use gst_video::VideoFormat::I420;
use serde_json::Value;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::graphics::{Overlay, dissolve};
use vmafcompare_tests::picture::{Geometry, Picture};
use vmafcompare_tests::pipeline::FRAME;
use vmafcompare_tests::process::{free_udp_ports, printed};

use super::sender::Sender;
use crate::rig::{Monitor, monitor, read_log};

const GEOMETRY: Geometry = Geometry::new(256, 144, I420);
const RATE: usize = 25;
const MOVING: Shot = Shot::Moving(0.01);
/// By this many frames the off-air feed is later, until an advert is inserted.
const DELAY: usize = 8;
const PASSPHRASE: &str = "hush-hush-hush";
const ALARMS: &str = "ref-loss:hold=2s|dist-loss:hold=2s|mismatch:hold=2s|vmaf<60:hold=1s\
    |ref-freeze:hold=2s|dist-freeze:hold=2s|ref-black:hold=2s|dist-black:hold=2s";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scene {
    Programme,
    FadeThroughBlack,
    /// It replaces the programme on air.
    Advert,
    /// No packets leave for the air.
    Outage,
    /// The picture on air is blocky.
    Damage,
    /// These two are in both feeds.
    Freeze,
    Black,
    /// The studio's sender dies, and another takes its place at the end.
    StudioDown,
    /// The programme on air waits for it.
    InsertedAdvert,
}

/// Each scene with its seconds.
const SCHEDULE: [(Scene, usize); 17] = [
    (Scene::Programme, 4),
    (Scene::FadeThroughBlack, 2),
    (Scene::Programme, 1),
    // Long enough for the mismatch to be raised before the outage is, on a busy machine too.
    (Scene::Advert, 6),
    (Scene::Outage, 4),
    (Scene::Advert, 2),
    (Scene::Programme, 3),
    (Scene::Damage, 2),
    (Scene::Programme, 2),
    (Scene::Freeze, 3),
    (Scene::Programme, 2),
    (Scene::Black, 3),
    (Scene::Programme, 2),
    (Scene::InsertedAdvert, 1),
    (Scene::Programme, 3),
    (Scene::StudioDown, 3),
    (Scene::Programme, 10),
];

/// The changes that must come, in this order but for those of one group.
const EXPECTED: [&[&str]; 12] = [
    &["raised mismatch alignment"],
    &["raised dist-loss dist_sink"],
    &["cleared dist-loss"],
    &["cleared mismatch"],
    &["raised vmaf<60"],
    &["cleared vmaf<60"],
    &["raised dist-freeze dist_sink", "raised ref-freeze ref_sink"],
    &["cleared dist-freeze", "cleared ref-freeze"],
    &["raised dist-black dist_sink", "raised ref-black ref_sink"],
    &["cleared dist-black", "cleared ref-black"],
    &["raised ref-loss ref_sink"],
    &["cleared ref-loss"],
];

/// What the air has at one moment.
struct OnAir {
    scene: Scene,
    picture: Picture,
    /// The number of the studio's frame that it shows.
    source: Option<usize>,
}

fn scenes() -> Vec<Scene> {
    let frames = |(scene, seconds)| std::iter::repeat_n(scene, seconds * RATE);
    SCHEDULE.into_iter().flat_map(frames).collect()
}

fn studio() -> Vec<Picture> {
    let shots = SCHEDULE.map(|(scene, seconds)| match scene {
        Scene::Freeze => (Shot::Still, seconds * RATE),
        Scene::Black => (Shot::Black, seconds * RATE),
        _ => (MOVING, seconds * RATE),
    });
    let mut pictures = film(GEOMETRY, &shots, 1);
    let black = film(GEOMETRY, &[(Shot::Black, 1)], 1).remove(0);
    let fade = scenes()
        .iter()
        .position(|&scene| scene == Scene::FadeThroughBlack);
    for (step, picture) in pictures[fade.unwrap()..][..2 * RATE].iter_mut().enumerate() {
        *picture = dissolve(&black, picture, step.abs_diff(RATE) as f64 / RATE as f64);
    }
    pictures
}

fn air(studio: &[Picture]) -> Vec<OnAir> {
    let mut adverts = film(GEOMETRY, &[(MOVING, 13 * RATE)], 2).into_iter();
    let mut next = 0;
    let show = |(number, scene)| {
        let is_advert = matches!(scene, Scene::Advert | Scene::Outage | Scene::InsertedAdvert);
        let source = (!is_advert).then_some(next);
        next += usize::from(scene != Scene::InsertedAdvert);
        let picture = match source {
            None => adverts.next().unwrap(),
            Some(source) if scene == Scene::Damage => studio[source].map(|plane, x, y| {
                let corners = [(0, 0), (7, 0), (0, 7), (7, 7)];
                let corners =
                    corners.map(|(right, down)| plane.at(x / 8 * 8 + right, y / 8 * 8 + down));
                f64::from(corners.iter().sum::<u16>()) / 4.0
            }),
            Some(source) => studio[source].clone(),
        };
        let picture = Overlay::Ticker.over(&Overlay::Logo.over(&picture, number), number);
        OnAir {
            scene,
            picture,
            source,
        }
    };
    scenes().into_iter().enumerate().map(show).collect()
}

/// An SRT listener, and whether the monitor has called it.
fn studio_sender(port: u16) -> (Sender, Arc<AtomicBool>) {
    let sender = Sender::to(&format!(
        "srtsink uri=srt://127.0.0.1:{port}?mode=listener passphrase={PASSPHRASE}"
    ));
    let is_called = Arc::new(AtomicBool::new(false));
    let flag = is_called.clone();
    sender
        .0
        .by_name("out")
        .unwrap()
        .connect("caller-added", false, move |_| {
            flag.store(true, SeqCst);
            None
        });
    (sender, is_called)
}

fn fields<'a>(log: &'a [Value], message: &'a str) -> impl Iterator<Item = &'a Value> {
    let lines = log.iter().filter(move |line| line["message"] == message);
    lines.map(|line| &line["fields"])
}

fn check_alarms(log: &[Value]) {
    let alarms = Vec::from_iter(fields(log, "vmafcompare-alarm"));
    let describe = |alarm: &&Value| {
        let name = alarm["alarm"].as_str().unwrap();
        match (alarm["raised"] == true, alarm["cause"].as_str()) {
            (true, Some(cause)) => format!("raised {name} {cause}"),
            (true, None) => format!("raised {name}"),
            (false, _) => format!("cleared {name}"),
        }
    };
    let mut changes = Vec::from_iter(alarms.iter().map(describe));
    let mut rest = &mut changes[..];
    for group in EXPECTED {
        let (first, after) = rest.split_at_mut(group.len().min(rest.len()));
        first.sort();
        rest = after;
    }
    assert_eq!(changes, EXPECTED.concat());
    assert!(alarms.is_sorted_by_key(|alarm| alarm["running-time"].as_u64().unwrap()));
}

/// The positions in the log count the frames that arrived, so one lost frame would put every later pair out of step.
fn check_pairs(log: &[Value], sent: &[&OnAir]) {
    let position = |pair: &Value, side: &str| pair[side].as_u64().unwrap() as usize;
    let studio_down = sent
        .iter()
        .rposition(|frame| frame.scene == Scene::StudioDown)
        .unwrap();
    let mut is_scored = vec![false; sent.len()];
    // The studio's frames that were never sent.
    let mut missed = None;
    for pair in fields(log, "vmafcompare-frame") {
        let on_air = position(pair, "dist-index");
        let behind =
            sent[on_air].source.expect("no advert is scored") - position(pair, "ref-index");
        let expected = if on_air < studio_down {
            0
        } else {
            *missed.get_or_insert(behind)
        };
        assert_eq!(behind, expected, "{pair}");
        is_scored[on_air] = true;
    }
    assert!(missed.is_some(), "scoring resumes when the studio is back");
    // The lock may take a second after an advert. The studio's last frames die with it.
    let first_down = sent
        .iter()
        .position(|frame| frame.scene == Scene::StudioDown)
        .unwrap();
    for on_air in RATE..first_down - 2 * RATE {
        let is_settled = sent[on_air - RATE..=on_air]
            .iter()
            .all(|frame| frame.source.is_some());
        assert!(
            is_scored[on_air] || !is_settled,
            "frame {on_air}, of {:?}",
            sent[on_air].scene
        );
    }
}

#[test]
fn exactly_the_right_alarms_are_raised_and_no_frame_is_lost() {
    let studio = studio();
    let air = air(&studio);
    let [srt, udp] = free_udp_ports();
    let folder = tempfile::tempdir().unwrap();
    let mut uplink = Some(studio_sender(srt));
    let transmitter = Sender::to(&format!("udpsink host=127.0.0.1 port={udp}"));
    let watching = Monitor::start(
        monitor()
            .arg(format!("srt://127.0.0.1:{srt}?passphrase={PASSPHRASE}"))
            .arg(format!("udp://127.0.0.1:{udp}"))
            .args([
                "--name",
                "One",
                "--ignore",
                "auto",
                "--max-delay",
                "3s",
                "--alarms",
                ALARMS,
            ])
            .args(["--set", "frame-messages=true", "--log-dir"])
            .arg(folder.path()),
    );
    watching.scrape_until(r#"up{channel="One"}"#, |up| {
        up == 1.0 && uplink.as_ref().unwrap().1.load(SeqCst)
    });

    let start = Instant::now();
    let mut sent = Vec::new();
    for (number, scene) in scenes().into_iter().enumerate() {
        let time = FRAME * number as u64;
        std::thread::sleep(Duration::from(time).saturating_sub(start.elapsed()));
        if scene == Scene::StudioDown {
            uplink = None;
        } else {
            let (sender, is_called) = uplink.get_or_insert_with(|| studio_sender(srt));
            if is_called.load(SeqCst) {
                sender.send(&studio[number], time);
            }
        }
        let due = number.checked_sub(DELAY).map(|number| &air[number]);
        if let Some(frame) = due.filter(|frame| frame.scene != Scene::Outage) {
            transmitter.send(&frame.picture, time);
            sent.push(frame);
        }
    }
    let served = ["/metrics", "/status.json"]
        .map(|path| watching.get(path))
        .concat();
    watching.program.interrupt();
    let output = watching.program.finish();
    println!("{}", printed(&output));
    assert_eq!(output.status.code(), Some(0));

    let log = read_log(&folder.path().join("One.jsonl"));
    check_alarms(&log);
    check_pairs(&log, &sent);
    assert_eq!(log.last().unwrap()["fields"]["reason"], "stop");
    assert!(
        served
            .contains(r#"alarm_causes_total{channel="One",alarm="dist-loss",cause="dist_sink"} 1"#)
    );
    assert!(!format!("{served} {} {log:?}", printed(&output)).contains(PASSPHRASE));
}
