//! A real live chain: another process encodes with x264 and sends over UDP. Packets are lost, and the sender is killed.

mod programme;

use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use gst::prelude::*;
use gst::{ClockTime, PadProbeReturn, PadProbeType, Structure};
use gst_video::VideoInfo;
use programme::{GEOMETRY, Programme, RATE};
use vmafcompare_tests::process::{Running, TIMEOUT, command};
use vmafcompare_tests::{environment, packing};

const QUALITY: &str = "psnr_y<38";
/// Healthy frames score over 41 dB, and a key frame ends any damage within `clear`.
const QUALITY_ALARM: &str = "psnr_y<38:hold=200ms:clear=2s";
/// No busy machine holds up a thread for so long.
const LOSS_ALARM: &str = "loss:hold=3s:clear=1s";
const LOSS_RATE: f32 = 0.1;
/// Of healthy pairs that each phase must have.
const PAIRS: usize = RATE as usize;
/// A demuxer and a parser each keep a killed sender's frame until more data comes, and the last is torn.
const HELD_BACK: u64 = 2;

struct Transport {
    /// For the first sender, and for the one that follows it.
    pack: [&'static str; 2],
    unpack: &'static str,
}

/// Where the studio's frames go while a sender lives.
type Uplink = Arc<Mutex<Option<mpsc::Sender<Vec<u8>>>>>;

struct Chain {
    pipeline: gst::Pipeline,
    uplink: Uplink,
    is_lossy: Arc<AtomicBool>,
    /// The number in each decoded picture.
    received: Arc<Mutex<Vec<u64>>>,
    alarms: Vec<Structure>,
    pairs: Vec<Structure>,
    windows: Vec<Structure>,
    /// Everything but the pairs, for a failure's report.
    story: String,
}

impl Chain {
    fn start(transport: &Transport) -> Self {
        environment::init();
        let width = GEOMETRY.width;
        let height = GEOMETRY.height;
        let unpack = transport.unpack;
        let pipeline = gst::parse::launch(&format!(
            "appsrc name=studio is-live=true format=time
                 caps=video/x-raw,format=I420,width={width},height={height},framerate={RATE}/1 ! c.ref_sink
             udpsrc name=network address=127.0.0.1 port=0 reuse=false buffer-size=1000000 ! {unpack}
                 ! h264parse ! avdec_h264 max-threads=1 ! c.dist_sink
             vmafcompare name=c model=none features=psnr pairing=content window=500000000"
        ));
        let pipeline: gst::Pipeline = pipeline.unwrap().downcast().unwrap();
        let (uplink, is_lossy, received, (alarms, pairs, windows, story)) = Default::default();
        let chain = Self {
            pipeline,
            uplink,
            is_lossy,
            received,
            alarms,
            pairs,
            windows,
            story,
        };

        let is_lossy = chain.is_lossy.clone();
        let rng = Mutex::new(Rng::with_seed(5));
        chain
            .pad("network", "src")
            .add_probe(PadProbeType::BUFFER, move |_, _| {
                let is_lost = is_lossy.load(SeqCst) && rng.lock().unwrap().f32() < LOSS_RATE;
                if is_lost {
                    PadProbeReturn::Drop
                } else {
                    PadProbeReturn::Ok
                }
            });
        let received = chain.received.clone();
        chain
            .pad("c", "dist_sink")
            .add_probe(PadProbeType::BUFFER, move |pad, probed| {
                let info = VideoInfo::from_caps(&pad.current_caps().unwrap()).unwrap();
                received
                    .lock()
                    .unwrap()
                    .push(programme::number_of(&packing::unpack(
                        probed.buffer().unwrap(),
                        &info,
                    )));
                PadProbeReturn::Ok
            });
        chain
    }

    fn pad(&self, element: &str, pad: &str) -> gst::Pad {
        self.pipeline
            .by_name(element)
            .unwrap()
            .static_pad(pad)
            .unwrap()
    }

    /// Plays the programme in real time, until the pipeline stops.
    fn go_on_air(&self, programme: Programme) {
        self.pipeline.set_state(gst::State::Playing).unwrap();
        let studio = self
            .pipeline
            .by_name("studio")
            .and_downcast::<gst_app::AppSrc>()
            .unwrap();
        let uplink = self.uplink.clone();
        let start = Instant::now();
        thread::spawn(move || {
            for number in 0.. {
                let time = ClockTime::SECOND * number / RATE;
                thread::sleep(Duration::from(time).saturating_sub(start.elapsed()));
                let frame = programme.frame(number);
                uplink
                    .lock()
                    .unwrap()
                    .iter()
                    .for_each(|sender| _ = sender.send(frame.clone()));
                let mut buffer = gst::Buffer::from_mut_slice(frame);
                buffer.make_mut().set_pts(time);
                buffer.make_mut().set_duration(ClockTime::SECOND / RATE);
                if studio.push_buffer(buffer).is_err() {
                    break;
                }
            }
        });
    }

    /// The sender gets the programme from when it is ready.
    fn start_sender(&self, pack: &str) -> Running {
        let port = self
            .pipeline
            .by_name("network")
            .unwrap()
            .property::<i32>("port");
        let width = GEOMETRY.width;
        let height = GEOMETRY.height;
        let line = format!(
            "fdsrc blocksize=65536 ! rawvideoparse format=i420 width={width} height={height} framerate={RATE}/1
             ! x264enc tune=zerolatency speed-preset=veryfast threads=1 pass=quant quantizer=20 key-int-max={RATE}
                 option-string=slice-max-size=300
             ! {pack} ! udpsink host=127.0.0.1 port={port} sync=false async=false"
        );
        let mut sender = Running::start(
            command("gst-launch-1.0")
                .args(line.split_whitespace())
                .stdin(Stdio::piped()),
        );
        sender.wait_for("New clock");
        let mut input = sender.child.stdin.take().unwrap();
        let (uplink, frames) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || frames.iter().try_for_each(|frame| input.write_all(&frame)));
        *self.uplink.lock().unwrap() = Some(uplink);
        sender
    }

    fn wait_until(&mut self, what: &str, done: impl Fn(&Self) -> bool) {
        let bus = self.pipeline.bus().unwrap();
        let start = Instant::now();
        self.story += &format!("WAITING FOR {what}\n");
        while !done(self) {
            assert!(start.elapsed() < TIMEOUT, "waited in vain for {what}");
            let Some(message) = bus.timed_pop(ClockTime::SECOND) else {
                continue;
            };
            match (message.view(), message.structure()) {
                (gst::MessageView::Error(error), _) => panic!("{error}"),
                (gst::MessageView::Element(_), Some(fields)) => self.note(fields.to_owned()),
                _ => {}
            }
        }
    }

    fn note(&mut self, fields: Structure) {
        match fields.name().as_str() {
            "vmafcompare-frame" => self.pairs.push(fields),
            "vmafcompare-window" => {
                let counts = [
                    "end",
                    "frames",
                    "skipped",
                    "ref-unmatched",
                    "dist-unmatched",
                ]
                .map(|field| (field, count(&fields, field)));
                self.story += &format!(
                    "{counts:?}, lowest {:?}\n",
                    fields.get::<f64>("psnr_y-min").ok()
                );
                self.windows.push(fields);
            }
            name => {
                self.story += &format!("{fields}\n");
                self.alarms
                    .extend((name == "vmafcompare-alarm").then_some(fields));
            }
        }
    }

    fn changes(&self) -> Vec<(&str, bool)> {
        self.alarms
            .iter()
            .map(|alarm| (alarm.get("alarm").unwrap(), alarm.get("raised").unwrap()))
            .collect()
    }

    fn wait_for_alarm(&mut self, name: &str, raised: bool) {
        let seen = self.alarms.len();
        self.wait_until(&format!("{name} to be {raised}"), |chain| {
            chain.changes()[seen..].contains(&(name, raised))
        });
    }

    fn frames_received(&self) -> u64 {
        self.received.lock().unwrap().len() as u64
    }

    /// Waits for pairs from the distorted frame `first` on, and checks that each shows one frame twice.
    fn check_pairs_from(&mut self, first: u64) {
        let is_checked = |pair: &&Structure| count(pair, "dist-index") >= first;
        self.wait_until("pairs", |chain| {
            chain.pairs.iter().filter(is_checked).count() >= PAIRS
        });
        // A failure that poisoned the lock would abort the process in the probe, and lose the report.
        let received = self.received.lock().unwrap().clone();
        for pair in self.pairs.iter().filter(is_checked) {
            assert_eq!(
                received[count(pair, "dist-index") as usize],
                count(pair, "ref-index"),
                "{pair}"
            );
        }
    }
}

impl Drop for Chain {
    fn drop(&mut self) {
        let _ = self.pipeline.set_state(gst::State::Null);
        println!("{}", self.story);
    }
}

fn count(fields: &Structure, field: &str) -> u64 {
    fields.get(field).unwrap()
}

fn survives_loss_and_a_restart(transport: &Transport) {
    let mut chain = Chain::start(transport);
    let compare = chain.pipeline.by_name("c").unwrap();
    chain.go_on_air(Programme::new());
    let sender = chain.start_sender(transport.pack[0]);
    chain.check_pairs_from(0);
    compare.set_property("alarms", QUALITY_ALARM);

    // A damaged picture's number cannot be trusted, so these pairs go unchecked.
    chain.is_lossy.store(true, SeqCst);
    chain.wait_for_alarm(QUALITY, true);
    chain.is_lossy.store(false, SeqCst);
    chain.wait_for_alarm(QUALITY, false);
    chain.check_pairs_from(chain.frames_received());

    // Only now, because a slow start or heavy damage may rightly raise it too.
    compare.set_property("alarms", format!("{QUALITY_ALARM}|{LOSS_ALARM}"));
    drop(sender);
    chain.wait_for_alarm("loss", true);
    assert_eq!(chain.alarms.last().unwrap().get("cause"), Ok("dist_sink"));
    let seen = chain.windows.len();
    chain.wait_until("an empty window", |chain| {
        chain.windows[seen..]
            .iter()
            .any(|it| count(it, "frames") == 0)
    });

    let first_whole = chain.frames_received() + HELD_BACK;
    let _sender = chain.start_sender(transport.pack[1]);
    chain.wait_for_alarm("loss", false);
    chain.check_pairs_from(first_whole);
    assert_eq!(
        chain.changes(),
        [
            (QUALITY, true),
            (QUALITY, false),
            ("loss", true),
            ("loss", false)
        ]
    );
    for [window, next] in chain.windows.windows(2).map(|two| [&two[0], &two[1]]) {
        assert_eq!(count(window, "end"), count(next, "start"));
    }
}

#[test]
fn rtp() {
    survives_loss_and_a_restart(&Transport {
        // A random start may fall just behind the last sender's numbers. The jitter buffer then
        // drops packets until they catch up, and the pictures are damaged until a key frame.
        pack: [
            "rtph264pay config-interval=-1 seqnum-offset=0",
            "rtph264pay config-interval=-1 seqnum-offset=30000",
        ],
        unpack: "application/x-rtp,media=video,clock-rate=90000,encoding-name=H264 ! rtpjitterbuffer ! rtph264depay",
    });
}

#[test]
fn mpeg_ts() {
    survives_loss_and_a_restart(&Transport {
        pack: ["mpegtsmux alignment=7"; 2],
        unpack: "video/mpegts,systemstream=true ! tsdemux",
    });
}
