//! Sessions that share their reference's frames.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use vmafcompare::memory::{Lender, MemoryError, PlaneWindow};
use vmafcompare::{
    Config, Error, Event, Frame, FrameShare, FrameTimes, PixelFormat, Session, Track,
};
use vmafcompare_tests::content;

use crate::{Raw, SMALL};

/// Lends luma, and counts how often it is read.
struct Counting<'a>(&'a [u8], Arc<AtomicUsize>);

impl Lender for Counting<'_> {
    fn map(&self, _: &[PlaneWindow], read: &mut dyn FnMut(&[&[u8]])) -> Result<(), MemoryError> {
        self.1.fetch_add(1, Ordering::Relaxed);
        read(&[&self.0[..SMALL.width * SMALL.height]]);
        Ok(())
    }
}

#[test]
fn the_reference_is_read_once_even_if_the_first_session_stops() -> Result<(), Error> {
    const FRAMES: usize = 12;
    let [reference, distorted] = content::moving(SMALL, FRAMES, 1).sides().map(Raw::all);
    let run = |is_shared: bool| {
        let start = || Session::builder(Config::builder().build()?).start(|_| {});
        let sessions = [start()?, start()?, start()?];
        let reads = Arc::new(AtomicUsize::new(0));
        let period = Duration::from_millis(40);
        for index in 0..FRAMES {
            let times = FrameTimes::new(index as u32 * period, period);
            let lender = Counting(&reference[index].bytes, reads.clone());
            let mut frame = Frame::from_lender(PixelFormat::I420, 96, 64, &[96, 48, 48], lender);
            if is_shared {
                frame = frame.shared(&FrameShare::default());
            }
            for session in &sessions {
                session.push(Track::Reference, &frame, times)?;
                session.push(Track::Distorted(0), &distorted[index].frame(), times)?;
                if index == FRAMES / 2 {
                    sessions[0].stop();
                }
            }
        }
        let mean = |session: &Session| Ok::<_, Error>(session.finish()?[0].mean("vmaf").unwrap());
        Ok::<_, Error>((
            [mean(&sessions[1])?, mean(&sessions[2])?],
            reads.load(Ordering::Relaxed),
        ))
    };
    let ((shared, reads), (apart, reads_apart)) = (run(true)?, run(false)?);
    assert_eq!((shared, reads), (apart, FRAMES));
    assert!(reads_apart > 2 * FRAMES);
    Ok(())
}

#[test]
fn the_profile_has_the_work_on_shared_frames() -> Result<(), Error> {
    let (sender, profiles) = std::sync::mpsc::channel();
    let config = Config::builder()
        .model("none")
        .feature("psnr")
        .profile(true);
    let session = Session::builder(config.build()?).start(move |event| {
        if let Event::Profile { profile, .. } = event {
            sender.send(profile).unwrap();
        }
    })?;
    let [reference, distorted] = content::moving(SMALL, 1, 1).sides().map(Raw::all);
    let times = FrameTimes::new(Duration::ZERO, Duration::from_millis(40));
    for (track, side) in [
        (Track::Reference, reference),
        (Track::Distorted(0), distorted),
    ] {
        session.push(
            track,
            &side[0].frame().shared(&FrameShare::default()),
            times,
        )?;
    }
    session.finish()?;
    let passes = profiles.recv().unwrap().passes;
    assert!(
        passes.iter().any(|(name, _)| &**name == "fingerprint"),
        "{passes:?}"
    );
    Ok(())
}
