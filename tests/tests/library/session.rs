//! Timed streams, with a reference or none, and several distorted tracks.

use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use gst_video::VideoFormat;
use vmafcompare::{
    Config, ConfigBuilder, EndReason, Error, Event, FrameScores, FrameTimes, Latency, LogFormat,
    Pushed, Session, SessionBuilder, Track,
};
use vmafcompare_tests::oracle::Scores;
use vmafcompare_tests::picture::{Geometry, Picture};
use vmafcompare_tests::{content, oracle, parity};

use crate::{Raw, SMALL, by_key};

const PERIOD: Duration = Duration::from_millis(40);
const FIRST: Track = Track::Distorted(0);

/// Each frame with its number of periods from the start.
type Stream = Vec<(u32, Raw)>;

fn stream(pictures: &[Picture]) -> Stream {
    (0..).zip(Raw::all(pictures)).collect()
}

fn features(features: &str) -> ConfigBuilder {
    Config::builder().model("none").feature(features)
}

fn start(builder: SessionBuilder) -> Result<(Session, Receiver<Event>), Error> {
    let (sender, events) = mpsc::channel();
    let session = builder.start(move |event: Event| drop(sender.send(event)))?;
    Ok((session, events))
}

fn push(session: &Session, track: Track, (position, raw): &(u32, Raw)) -> Result<Pushed, Error> {
    session.push(
        track,
        &raw.frame(),
        FrameTimes::new(*position * PERIOD, PERIOD),
    )
}

/// Feeds each track from a thread of its own.
fn run(builder: SessionBuilder, streams: &[(Track, &Stream)]) -> Result<Vec<Event>, Error> {
    let (session, events) = start(builder)?;
    thread::scope(|scope| {
        for &(track, stream) in streams {
            let session = &session;
            scope.spawn(move || {
                for frame in stream {
                    push(session, track, frame).unwrap();
                }
                session.end_track(track);
            });
        }
    });
    session.wait()?;
    Ok(events.try_iter().collect())
}

fn scores(events: &[Event], track: usize) -> Vec<Scores> {
    let frames = events.iter().filter_map(|event| match event {
        Event::Frame(frame @ FrameScores { track: found, .. }) if *found == track => Some(frame),
        _ => None,
    });
    by_key(frames)
}

#[test]
fn each_of_several_tracks_gets_the_bits_that_it_gets_alone() -> Result<(), Error> {
    let clip = content::moving(SMALL, 30, 1);
    let reference = stream(&clip.reference);
    let half_size = content::moving(Geometry::new(48, 32, VideoFormat::I420), 30, 2);
    let mut with_gaps = stream(&clip.distorted);
    with_gaps.retain(|(position, _)| position % 7 != 3);
    let renditions = [
        stream(&clip.distorted),
        stream(&half_size.distorted),
        with_gaps,
        stream(&clip.reference[..5]),
    ];
    let config = features("motion|psnr|adm").build()?;

    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("third.json");
    let mut streams = vec![(Track::Reference, &reference)];
    streams.extend((0..).map(Track::Distorted).zip(&renditions));
    let builder = Session::builder(config.clone()).distorted_tracks(4);
    let together = run(builder.log(2, &log, LogFormat::Auto), &streams)?;

    for (track, rendition) in renditions.iter().enumerate() {
        let alone = run(
            Session::builder(config.clone()),
            &[(Track::Reference, &reference), (FIRST, rendition)],
        )?;
        assert_eq!(scores(&alone, 0).len(), rendition.len());
        assert_eq!(scores(&together, track), scores(&alone, 0), "track {track}");
    }
    let log = serde_json::from_slice(&std::fs::read(log).unwrap()).unwrap();
    assert_eq!(oracle::logged_scores(&log), scores(&together, 2));
    assert_eq!(log["vmafcompare"]["ref_unmatched"], 4);
    Ok(())
}

#[test]
fn a_track_without_a_reference_gets_libvmafs_cambi() -> Result<(), Error> {
    let clip = content::moving(Geometry::new(256, 192, VideoFormat::I420), 2, 3);
    let builder = Session::builder(features("cambi").build()?).without_reference();
    let events = run(builder, &[(FIRST, &stream(&clip.distorted))])?;
    let theirs = oracle::score(&clip, "none", "cambi").frames;
    parity::assert_matches(&scores(&events, 0), &theirs, "no reference");
    Ok(())
}

#[test]
fn what_needs_a_reference_or_a_missing_track_is_refused() -> Result<(), Error> {
    for (config, culprit) in [
        (features("cambi|psnr"), "psnr"),
        (features("cambi=full_ref=true"), "cambi"),
        (features("cambi").alarms("freeze|ref-freeze"), "ref-freeze"),
    ] {
        let started = start(Session::builder(config.build()?).without_reference());
        assert!(matches!(started, Err(Error::NeedsReference(what)) if what == culprit));
    }
    let builder = || Ok::<_, Error>(Session::builder(features("psnr").build()?));
    assert!(matches!(
        start(builder()?.distorted_tracks(0)),
        Err(Error::NoSuchTrack(FIRST))
    ));
    let (session, _events) = start(builder()?)?;
    let frames = stream(&content::moving(SMALL, 1, 4).reference);
    assert!(matches!(
        push(&session, Track::Distorted(1), &frames[0]),
        Err(Error::NoSuchTrack(_))
    ));
    assert!(matches!(session.wait(), Err(Error::NoSuchTrack(_))));
    Ok(())
}

#[test]
fn every_distorted_frame_has_one_event_and_the_end_comes_in_order() -> Result<(), Error> {
    let clip = content::moving(SMALL, 4, 5);
    let config = features("psnr").subsample(2).alarms("psnr_y<100").build()?;
    let (session, events) = start(Session::builder(config))?;
    for (reference, distorted) in stream(&clip.reference).iter().zip(stream(&clip.distorted)) {
        assert_eq!(push(&session, Track::Reference, reference)?, Pushed::Queued);
        assert_eq!(push(&session, FIRST, &distorted)?, Pushed::Queued);
    }
    drop(session);
    let told = events.try_iter().filter_map(|event| match event {
        Event::Setup(_) => Some("setup".into()),
        Event::Frame(frame) => Some(format!("scored {}", frame.pair.dist_index)),
        Event::Unscored { dist_index, .. } => Some(format!("unscored {dist_index}")),
        Event::Alarm { change, .. } => Some(change.name),
        Event::Summary(summary) => Some(format!("summary of {}", summary.frames)),
        Event::Finished(reason) => Some(reason.name().into()),
        _ => None,
    });
    let expected = [
        "setup",
        "scored 0",
        "psnr_y<100",
        "unscored 1",
        "scored 2",
        "unscored 3",
        "summary of 2",
        "stop",
    ];
    assert_eq!(Vec::from_iter(told), expected);
    Ok(())
}

#[test]
fn unneeded_frames_may_be_passed_over_and_no_others() -> Result<(), Error> {
    let clip = content::moving(SMALL, 30, 1);
    let (reference, distorted) = (stream(&clip.reference), stream(&clip.distorted));
    let streams = [(Track::Reference, &reference), (FIRST, &distorted)];
    let config = features("motion|psnr").pairs(20..).build()?;
    let builder = || Session::builder(config.clone());
    let times = |position: u32| FrameTimes::new(position * PERIOD, PERIOD);

    let (session, events) = start(builder())?;
    let mut passed_over = 0;
    for position in 0..30 {
        for (track, stream) in streams {
            if session.unneeded_frames(track) > 0 {
                session.pass_over(track, times(position))?;
                passed_over += 1;
            } else {
                push(&session, track, &stream[position as usize])?;
            }
        }
    }
    for (track, _) in streams {
        session.end_track(track);
    }
    session.wait()?;
    assert!(passed_over >= 30, "only {passed_over} were unneeded");
    let found = scores(&Vec::from_iter(events.try_iter()), 0);
    assert_eq!(found.len(), 10);
    assert_eq!(found, scores(&run(builder(), &streams)?, 0));

    let (session, _) = start(builder())?;
    let refusal = session.pass_over(FIRST, times(0)).unwrap_err();
    assert!(refusal.to_string().contains("passed over"), "{refusal}");
    Ok(())
}

#[test]
fn a_live_track_is_not_held_up_by_a_silent_reference() -> Result<(), Error> {
    let config = features("psnr")
        .max_delay(PERIOD)
        .max_memory(200_000)
        .build()?;
    let builder = Session::builder(config).latency(FIRST, Latency::new(true, Duration::ZERO));
    let (session, events) = start(builder)?;
    // These are more than the store holds.
    for frame in &stream(&content::moving(SMALL, 40, 6).distorted) {
        assert_eq!(push(&session, FIRST, frame)?, Pushed::Queued);
    }
    let unscored = events
        .iter()
        .filter(|event| matches!(event, Event::Unscored { .. }));
    assert_eq!(unscored.take(40).count(), 40);
    session.stop();
    assert_eq!(session.wait()?, EndReason::Stop);
    assert_eq!(session.summaries()[0].counts.dist_unmatched, 40);
    Ok(())
}

#[test]
fn a_duration_of_zero_is_unknown_so_rounded_times_still_pair() -> Result<(), Error> {
    let (session, _events) = start(Session::builder(features("psnr").build()?))?;
    let raw = &Raw::all(&content::moving(SMALL, 1, 8).reference)[0];
    for index in 1..4 {
        let exact = Duration::from_secs(index) / 30;
        let rounded = Duration::from_millis(exact.as_millis() as u64);
        for (track, time) in [(Track::Reference, exact), (FIRST, rounded)] {
            session.push(track, &raw.frame(), FrameTimes::new(time, Duration::ZERO))?;
        }
    }
    assert_eq!(session.finish()?[0].frames, 3);
    Ok(())
}

#[test]
fn a_handler_that_panics_ends_the_session_with_an_error() -> Result<(), Error> {
    let builder = Session::builder(features("psnr").build()?);
    let session = builder.start(|event: Event| assert!(!matches!(event, Event::Frame(_))))?;
    let frames = stream(&content::moving(SMALL, 1, 7).reference);
    push(&session, Track::Reference, &frames[0])?;
    push(&session, FIRST, &frames[0])?;
    assert!(matches!(session.finish(), Err(Error::Internal(_))));
    Ok(())
}
