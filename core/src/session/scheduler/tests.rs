//! The scheduler with a made-up clock, and a device that does nothing.

use std::collections::VecDeque;

use super::*;
use crate::backend::{BackendKind, Delivery, Route, Source, StoredFrame};
use crate::event::Event;
use crate::format::{Chroma, ColourModel, DisplayInfo, FrameFormat};
use crate::model::MetricSet;
use crate::session::backpressure::STALL;
use crate::session::pair_queue::PairStatus::{self, Late, NoRoom, Scored, Unwanted};
use crate::session::{Notice, Pixels, StreamFormat, TrackReporter};
use crate::stats::{LossCause, parse_alarms};

const REFERENCE: Track = Track::Reference;
const FIRST: Track = Track::Distorted(0);
const SECOND: Track = Track::Distorted(1);
const PERIOD: Duration = Duration::from_millis(40);
const FORMAT: FrameFormat = FrameFormat {
    width: 256,
    height: 256,
    depth: 8,
    chroma: Chroma::None,
};
const CAPACITY: usize = 30;

struct Bench {
    scheduler: Scheduler,
    metrics: Arc<MetricSet>,
    now: Instant,
    in_flight: VecDeque<Work>,
    /// For each distorted track, what became of its frames. An unmatched one has no status.
    statuses: Vec<Vec<Option<PairStatus>>>,
    ingested: Vec<Track>,
    costs: BatchCosts,
}

impl Bench {
    fn new(features: &str, settings: Settings, has_reference: bool, distorted: usize) -> Self {
        let tracks = Tracks {
            has_reference,
            distorted,
        };
        let now = Instant::now();
        let mut scheduler = Scheduler::new(&settings, tracks);
        scheduler.set_playing(true, now);
        Self {
            scheduler,
            metrics: Arc::new(MetricSet::new("none", features).unwrap()),
            now,
            in_flight: VecDeque::new(),
            statuses: vec![Vec::new(); distorted],
            ingested: Vec::new(),
            costs: BatchCosts {
                min_efficient_batch_size: 4,
                memory_budget: 224 << 20,
                best_batch_size: 2,
                scratch_bytes: 0,
                time_limit: None,
            },
        }
    }

    /// Motion makes a pair wait for the next reference frame.
    fn of_files(distorted: usize) -> Self {
        Self::new("motion", Settings::default(), true, distorted)
    }

    fn live() -> Self {
        let mut bench = Self::of_files(1);
        for track in [REFERENCE, FIRST] {
            bench
                .scheduler
                .set_latency(track, Latency::new(true, Duration::ZERO));
        }
        bench
    }

    /// Offers a track's next frame once, and queues it if it is admitted. Returns whether it was.
    fn offer(&mut self, track: Track) -> Result<bool, Error> {
        let index = self.scheduler.inputs.each[track].received as u32;
        let times = FrameTimes::new(index * PERIOD, PERIOD);
        let request = FrameRequest {
            format: FORMAT,
            times,
            capacity: CAPACITY,
            max_capacity: CAPACITY,
            importer_is_full: false,
        };
        self.scheduler.offer(track);
        let arrival =
            match self
                .scheduler
                .admit(track, &request, |_| Activity::default(), self.now)?
            {
                Admission::Store(ticket) => {
                    Some(arrival(StoredFrame::new(FORMAT, Box::new(()), ticket)))
                }
                Admission::Unread => None,
                Admission::Ignored | Admission::Ended | Admission::Wait(_) => return Ok(false),
            };
        self.scheduler.queue(track, times, arrival, self.now);
        Ok(true)
    }

    /// Sends a frame on each of `tracks` in turn, `rounds` times, with a device that keeps up.
    fn feed(&mut self, tracks: &[Track], rounds: usize) {
        for _ in 0..rounds {
            for &track in tracks {
                assert!(self.offer(track).unwrap(), "{track:?} is not admitted");
                self.work();
            }
        }
    }

    /// Starts all that the scheduler asks for, and returns the action that came after that.
    fn submit(&mut self) -> Action {
        loop {
            match self.scheduler.next_action(self.now).unwrap() {
                Action::Prepare(preparation) => {
                    let settings = &self.scheduler.settings;
                    let config = ScoringConfig::new(
                        &preparation,
                        None,
                        settings,
                        &self.metrics,
                        BackendKind::Cpu,
                        "test",
                    )
                    .unwrap();
                    self.scheduler.fit_batches(&config, self.costs);
                    self.scheduler.prepared(Arc::new(config), self.now);
                    self.scheduler.batch_done(self.now);
                }
                Action::Submit(work) => self.in_flight.push_back(work),
                other => return other,
            }
        }
    }

    /// Submits and finishes batches until there are no more.
    fn work(&mut self) -> Action {
        loop {
            let action = self.submit();
            let Some(work) = self.in_flight.pop_front() else {
                return action;
            };
            for (track, frame) in &work.ingested {
                frame.set_signature(None);
                self.ingested.push(*track);
            }
            for notice in &work.notices {
                if let Notice::Frame(outcome) = notice {
                    self.statuses[work.batch.track].push(outcome.status());
                }
            }
            drop(work);
            self.scheduler.batch_done(self.now);
        }
    }

    fn end(&mut self, tracks: &[Track]) -> Action {
        for &track in tracks {
            self.scheduler.end_of_stream(track, self.now);
        }
        self.work()
    }

    /// Offers frames until one has to wait, and returns how many did not.
    fn run_ahead(&mut self, track: Track) -> usize {
        let mut admitted = 0;
        while self.offer(track).unwrap() {
            admitted += 1;
            self.work();
        }
        admitted
    }

    fn held(&self, track: Track) -> usize {
        self.scheduler.inputs.each[track].stored.count()
    }
}

fn arrival(frame: StoredFrame) -> Arrival {
    let stream = StreamFormat {
        period: None,
        frame: FORMAT,
        uncropped: FORMAT.size(),
        model: ColourModel::Grey,
        nominal_height: FORMAT.height,
        display: DisplayInfo::default(),
        delivery: Delivery {
            route: Route::Upload,
            reason: None,
        },
    };
    Arrival {
        source: Source::new((), true),
        pixels: Pixels {
            frame,
            stream: Arc::new(stream),
        },
        host_copy: true,
    }
}

fn lost() -> Error {
    Error::Device("it is gone".into())
}

#[test]
fn a_pair_waits_for_its_look_ahead_and_the_phases_follow_in_order() {
    let mut bench = Bench::of_files(1);
    bench.feed(&[REFERENCE, FIRST], 3);
    assert_eq!(bench.statuses[0], [Some(Scored); 2]);
    assert!(matches!(bench.end(&[FIRST]), Action::Wait(_)));
    assert_eq!(bench.scheduler.phase(), Phase::Running);

    assert!(matches!(bench.end(&[REFERENCE]), Action::Stop));
    assert_eq!(bench.statuses[0], [Some(Scored); 3]);
    assert_eq!(bench.scheduler.phase(), Phase::Draining(EndReason::Eos));
    drop(bench.scheduler.release_frames());
    assert_eq!(bench.scheduler.phase(), Phase::Abandoned(EndReason::Eos));
    assert_eq!(bench.held(REFERENCE) + bench.held(FIRST), 0);
    assert_eq!(bench.scheduler.finish(), EndReason::Eos);
    bench.scheduler.fail(lost(), bench.now);
    assert_eq!(bench.scheduler.phase(), Phase::Finished(EndReason::Eos));
    assert!(bench.scheduler.error().is_none());
}

#[test]
fn a_stop_admits_nothing_more_but_scores_what_is_queued() {
    let mut bench = Bench::of_files(1);
    bench.feed(&[REFERENCE, FIRST], 2);
    bench.scheduler.end(EndReason::Stop, bench.now);
    bench.scheduler.end(EndReason::Flush, bench.now);
    assert!(!bench.offer(REFERENCE).unwrap());
    assert!(matches!(bench.work(), Action::Stop));
    assert_eq!(bench.statuses[0], [Some(Scored); 2]);
    assert_eq!(bench.scheduler.outcome(), EndReason::Stop);
}

#[test]
fn the_first_error_stands_and_an_abandoned_session_submits_nothing() {
    let mut bench = Bench::of_files(1);
    assert!(bench.offer(REFERENCE).unwrap());
    bench.scheduler.end(EndReason::Stop, bench.now);
    bench.scheduler.fail(Error::NotLinked(FIRST), bench.now);
    bench.scheduler.fail(lost(), bench.now);
    bench.scheduler.abandon();
    assert!(matches!(bench.work(), Action::Stop) && bench.ingested.is_empty());
    assert!(matches!(
        bench.scheduler.error(),
        Some(Error::NotLinked(FIRST))
    ));
    assert_eq!(bench.scheduler.finish(), EndReason::Error);
}

#[test]
fn no_more_than_two_batches_are_in_flight() {
    let mut bench = Bench::live();
    for _ in 0..5 {
        assert!(bench.offer(REFERENCE).unwrap());
        bench.submit();
    }
    assert_eq!(bench.in_flight.len(), MAX_BATCHES_IN_FLIGHT);
    bench.work();
    assert_eq!(bench.ingested, [REFERENCE; 5]);
}

#[test]
fn distorted_tracks_share_one_ingest_of_the_reference_and_end_by_themselves() {
    let mut bench = Bench::of_files(2);
    bench.feed(&[REFERENCE, FIRST, SECOND], 3);
    bench.end(&[SECOND]);
    bench.feed(&[REFERENCE, FIRST], 2 * CAPACITY);
    assert_eq!(bench.scheduler.phase(), Phase::Running);
    assert!(matches!(bench.end(&[REFERENCE, FIRST]), Action::Stop));
    assert_eq!(bench.statuses[0], [Some(Scored); 3 + 2 * CAPACITY]);
    assert_eq!(bench.statuses[1], [Some(Scored); 3]);
    let references = bench.ingested.iter().filter(|&&track| track == REFERENCE);
    assert_eq!(references.count(), 3 + 2 * CAPACITY);
}

#[test]
fn the_reference_is_held_for_the_track_that_lags_and_a_stall_names_that_one() {
    let mut bench = Bench::of_files(2);
    let stall = loop {
        match bench.offer(REFERENCE) {
            Ok(true) => {
                bench.work();
                bench.feed(&[FIRST], 1);
            }
            Ok(false) => bench.now += STALL,
            Err(error) => break error,
        }
    };
    let Error::Stalled {
        ahead: REFERENCE,
        behind: SECOND,
        frames,
        ..
    } = stall
    else {
        panic!("{stall}")
    };
    // Each distorted track keeps room for four frames.
    assert_eq!(frames, CAPACITY - 8);
    bench.feed(&[SECOND], frames);
    assert_eq!(bench.statuses[1], bench.statuses[0]);
    assert_eq!(bench.statuses[1], vec![Some(Scored); frames - 1]);
}

#[test]
fn a_track_that_is_past_its_range_holds_none_of_the_reference() {
    let settings = Settings {
        range: 1..3,
        ..Settings::default()
    };
    let mut bench = Bench::new("motion", settings, true, 2);
    bench.feed(&[REFERENCE, FIRST], 3);
    bench.feed(&[REFERENCE], 1);
    assert!(!bench.offer(FIRST).unwrap() && !bench.scheduler.is_past_range());
    bench.feed(&[SECOND], 3);
    assert!(bench.scheduler.is_past_range());
    for statuses in &bench.statuses {
        assert_eq!(*statuses, [Unwanted, Scored, Scored].map(Some));
    }
    assert_eq!(bench.held(REFERENCE), 0);
}

#[test]
fn tracks_that_have_ended_keep_no_last_pair() {
    let mut bench = Bench::new("speed_temporal", Settings::default(), true, 3);
    for last in [2, 1] {
        let tracks = (0..=last).map(Track::Distorted).chain([REFERENCE]);
        bench.feed(&Vec::from_iter(tracks), 3);
        bench.end(&[Track::Distorted(last)]);
    }
    bench.feed(&[FIRST, REFERENCE], 3);
    assert_eq!(bench.statuses[0], [Some(Scored); 9]);
    assert_eq!(bench.held(REFERENCE), 1);
}

#[test]
fn frames_that_wait_when_the_range_ends_are_reported_without_a_partner() {
    let settings = Settings {
        range: 0..1,
        ..Settings::default()
    };
    let mut bench = Bench::new("psnr", settings, true, 1);
    bench.feed(&[FIRST, FIRST, FIRST, REFERENCE], 1);
    assert_eq!(bench.statuses[0], [Some(Scored), None, None]);
    assert_eq!(bench.scheduler.track_state(0).counts.dist_unmatched, 0);
    assert_eq!(bench.scheduler.phase(), Phase::Running);
}

#[test]
fn a_search_by_content_needs_room_for_every_distorted_track() {
    let settings = Settings {
        pairing: Pairing::Content,
        max_delay: Duration::ZERO,
        ..Settings::default()
    };
    let offer = |tracks| Bench::new("psnr", settings.clone(), true, tracks).offer(FIRST);
    assert!(offer(1).unwrap());
    assert!(matches!(
        offer(2),
        Err(Error::SearchTooLong { frames: 50, .. })
    ));
}

#[test]
fn only_a_live_track_that_has_not_ended_is_missed() {
    let settings = Settings {
        pairing: Pairing::Index,
        ..Settings::default()
    };
    let mut bench = Bench::new("cambi", settings.clone(), false, 2);
    for track in [FIRST, SECOND] {
        bench
            .scheduler
            .set_latency(track, Latency::new(true, Duration::ZERO));
    }
    bench.feed(&[FIRST, SECOND], 1);
    bench.end(&[FIRST]);
    let mut events = Vec::new();
    for track in 0..2 {
        let tracks = bench.scheduler.inputs.tracks;
        let mut reporter =
            TrackReporter::new(tracks, track, &settings, &parse_alarms("loss").unwrap());
        reporter.tick(
            &bench.scheduler.track_state(track),
            bench.now + STALL,
            None,
            &mut events,
        );
    }
    let [Event::Alarm { track: 1, change }] = &events[..] else {
        panic!("{events:?}")
    };
    assert_eq!(change.cause, Some(LossCause::Silence(SECOND)));
}

#[test]
fn without_a_reference_each_frame_is_stored_once_and_scored_alone() {
    let settings = Settings {
        pairing: Pairing::Index,
        ..Settings::default()
    };
    let mut bench = Bench::new("cambi", settings, false, 2);
    bench.feed(&[FIRST], 2 * CAPACITY);
    bench.feed(&[SECOND], 1);
    assert!(matches!(bench.end(&[FIRST, SECOND]), Action::Stop));
    assert_eq!(bench.statuses[0], [Some(Scored); 2 * CAPACITY]);
    assert_eq!(bench.statuses[1], [Some(Scored)]);
    assert_eq!(bench.ingested.len(), 2 * CAPACITY + 1);
    assert_eq!(bench.scheduler.track_state(1).counts.host_copies, 1);
}

#[test]
fn a_paused_session_does_not_take_a_prerolled_track_for_silent() {
    let mut bench = Bench::of_files(1);
    bench.scheduler.set_playing(false, bench.now);
    bench.feed(&[FIRST], 1);
    assert!(bench.run_ahead(REFERENCE) < CAPACITY / 2);
    bench.now += 2 * STALL;
    assert_eq!(bench.run_ahead(REFERENCE), 0);

    bench.scheduler.set_playing(true, bench.now);
    assert_eq!(bench.run_ahead(REFERENCE), 0);
    bench.now += STALL;
    assert!(bench.run_ahead(REFERENCE) > 0);
}

#[test]
fn a_live_track_never_waits_and_its_oldest_pixels_make_room() {
    let mut bench = Bench::live();
    bench.feed(&[REFERENCE], CAPACITY + 1);
    assert_eq!(bench.held(REFERENCE), CAPACITY - 4);
    bench.feed(&[FIRST], CAPACITY);
    // Five frames were given up, and motion reads two frames back.
    let (skipped, scored) = bench.statuses[0].split_at(7);
    assert_eq!(skipped, [Some(NoRoom); 7]);
    assert_eq!(scored, [Some(Scored); CAPACITY - 7]);
}

#[test]
fn a_live_frame_waits_for_its_partner_only_until_the_timeout() {
    let mut bench = Bench::live();
    bench.feed(&[REFERENCE, FIRST, FIRST], 1);
    bench.now += Settings::DEFAULT_MAX_DELAY;
    bench.work();
    assert_eq!(bench.statuses[0], []);
    bench.now += TICK;
    bench.work();
    assert_eq!(bench.statuses[0], [Some(Late), None]);
    assert_eq!(bench.scheduler.track_state(0).counts.skipped, 1);
}

#[test]
fn a_live_session_outlasts_its_device_and_warns_once_of_each_trouble() {
    let mut bench = Bench::live();
    bench.feed(&[REFERENCE, FIRST], 2);
    bench.scheduler.lose_device(lost(), bench.now);
    let Action::Recover {
        warning: Some(Warning::DeviceLost(_)),
        reopen: false,
    } = bench.work()
    else {
        panic!("a device that has only just been prepared is not reopened at once");
    };
    bench.feed(&[REFERENCE, FIRST], 1);
    assert_eq!(bench.held(REFERENCE) + bench.held(FIRST), 0);
    for is_first in [true, false] {
        bench.now += outage::RETRY_INTERVAL;
        assert!(matches!(
            bench.work(),
            Action::Recover {
                warning: None,
                reopen: true
            }
        ));
        let warning = bench.scheduler.reopening_failed(lost(), bench.now).unwrap();
        assert_eq!(warning.is_some(), is_first);
    }
    bench.scheduler.device_reopened(bench.now);
    bench.feed(&[REFERENCE, FIRST], 4);
    assert_eq!(
        bench.statuses[0],
        [Scored, NoRoom, NoRoom, NoRoom, NoRoom, Scored].map(Some)
    );
}

#[test]
fn a_session_of_files_outlasts_a_loss_only_before_its_first_frame() {
    let mut bench = Bench::of_files(1);
    bench.scheduler.lose_device(lost(), bench.now);
    assert!(!bench.offer(REFERENCE).unwrap());
    assert!(matches!(
        bench.work(),
        Action::Recover {
            warning: None,
            reopen: true
        }
    ));
    assert!(bench.scheduler.reopening_failed(lost(), bench.now).is_err());

    bench.scheduler.device_reopened(bench.now);
    bench.feed(&[REFERENCE], 1);
    bench.scheduler.lose_device(lost(), bench.now);
    assert!(!bench.scheduler.has_outage());
}

#[test]
fn a_track_is_overdue_only_a_while_after_another_has_ended() {
    let mut bench = Bench::of_files(2);
    assert_eq!(bench.scheduler.overdue_tracks(bench.now + STALL), []);
    bench.end(&[FIRST]);
    let due = bench.now + LINK_TIMEOUT;
    assert_eq!(bench.scheduler.overdue_tracks(due), []);
    assert_eq!(
        bench.scheduler.overdue_tracks(due + TICK),
        [REFERENCE, SECOND]
    );
}

#[test]
fn batches_are_as_large_as_the_device_has_time_for() {
    const LIMIT: Duration = Duration::from_millis(400);
    let batch_sizes = |pair_time: Duration| {
        let mut bench = Bench::new("psnr", Settings::default(), true, 1);
        bench.costs.best_batch_size = 4;
        bench.costs.time_limit = Some(LIMIT);
        let mut sizes = Vec::new();
        while sizes.len() < 12 {
            while bench.offer(REFERENCE).unwrap() | bench.offer(FIRST).unwrap() {}
            bench.submit();
            let work = bench.in_flight.pop_front().unwrap();
            let pairs = work.batch.pairs.len();
            sizes.extend((pairs > 0).then_some(pairs));
            bench.now += pair_time * pairs as u32;
            for (_, frame) in &work.ingested {
                frame.set_signature(None);
            }
            drop(work);
            bench.scheduler.batch_done(bench.now);
        }
        assert_eq!(sizes[0], 1, "nothing has been timed yet");
        sizes.into_iter().max().unwrap()
    };
    assert_eq!(batch_sizes(Duration::from_millis(1)), 4);
    assert!((2..=3).contains(&batch_sizes(LIMIT / 3)));
    assert_eq!(batch_sizes(2 * LIMIT), 1);
}
