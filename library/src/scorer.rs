//! Scoring frames that the caller has paired.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver};

use vmafcompare_core::metrics::FrameWindow;

use crate::{
    Config, ConfigBuilder, Device, Error, Event, Frame, FrameScores, FrameTimes, Pairing, Session,
    Summary, Track, Warning,
};

/// Scores pairs of frames, in order, as libvmaf would.
///
/// Scores come later than their frames, because the device works on batches and motion looks ahead.
///
/// ```
/// use vmafcompare::{Frame, PixelFormat, Scorer};
///
/// let reference: Vec<u8> = (0..64 * 48 * 3 / 2).map(|at| (at * at % 251) as u8).collect();
/// let distorted: Vec<u8> = reference.iter().map(|sample| sample & 0xf0).collect();
/// let frame = |pixels| Frame::from_packed(PixelFormat::I420, 64, 48, pixels);
///
/// let mut scorer = Scorer::builder().model("vmaf_v0.6.1").feature("psnr").build()?;
/// scorer.push(&frame(&reference), &frame(&distorted))?;
/// let results = scorer.finish()?;
///
/// assert_eq!(results.frames.len(), 1);
/// assert!(results.summary.mean("vmaf").is_some_and(|vmaf| vmaf < 100.0));
/// # Ok::<(), vmafcompare::Error>(())
/// ```
pub struct Scorer {
    session: Session,
    config: Config,
    events: Receiver<Event>,
    scores: VecDeque<FrameScores>,
    warnings: Vec<Warning>,
    pairs_pushed: u64,
    /// Those that have been scored, or will not be.
    pairs_reported: u64,
    is_finished: bool,
}

/// Builds a [`Scorer`].
#[derive(Debug, Default)]
#[must_use]
pub struct ScorerBuilder {
    config: ConfigBuilder,
    device: Option<Device>,
}

/// All that a [`Scorer`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Results {
    /// The statistics of all pairs.
    pub summary: Summary,
    /// The scores of each pair that [`Scorer::ready`] has not given.
    pub frames: Vec<FrameScores>,
    /// Why the scores may mislead.
    pub warnings: Vec<Warning>,
}

impl ScorerBuilder {
    /// Adds a [model](ConfigBuilder::model). Without one, it is `vmaf_v0.6.1`.
    pub fn model(self, model: impl Into<String>) -> Self {
        self.configure(|config| config.model(model))
    }

    /// Adds a [metric](ConfigBuilder::feature).
    pub fn feature(self, feature: impl Into<String>) -> Self {
        self.configure(|config| config.feature(feature))
    }

    /// Changes any other setting, such as the size to score at. Frames are always paired by index.
    pub fn configure(mut self, change: impl FnOnce(ConfigBuilder) -> ConfigBuilder) -> Self {
        self.config = change(self.config);
        self
    }

    /// Scores on this device instead of the best one.
    pub fn device(mut self, device: Device) -> Self {
        self.device = Some(device);
        self
    }

    /// Reads the models and opens the device.
    pub fn build(self) -> Result<Scorer, Error> {
        let config: Config = self.config.pairing(Pairing::Index).build()?;
        let mut builder = Session::builder(config.clone());
        if let Some(device) = self.device {
            builder = builder.device(device);
        }
        let (sender, events) = mpsc::channel();
        // Sending fails only once the scorer has been dropped.
        let session = builder.start(move |event: Event| drop(sender.send(event)))?;
        Ok(Scorer {
            session,
            config,
            events,
            scores: VecDeque::new(),
            warnings: Vec::new(),
            pairs_pushed: 0,
            pairs_reported: 0,
            is_finished: false,
        })
    }
}

impl Scorer {
    /// Starts from VMAF alone, on the best device.
    pub fn builder() -> ScorerBuilder {
        ScorerBuilder::default()
    }

    /// Queues the next pair. It waits only while the device is behind.
    ///
    /// After an error no more pairs are taken, and [`Self::ready`] gives the scores of the earlier ones.
    /// An error may also be of an earlier pair.
    pub fn push(&mut self, reference: &Frame, distorted: &Frame) -> Result<(), Error> {
        if self.is_finished {
            return Err(Error::AlreadyFinished);
        }
        for (track, frame) in [
            (Track::Reference, reference),
            (Track::Distorted(0), distorted),
        ] {
            let pushed = self.session.push(track, frame, FrameTimes::default());
            if matches!(pushed, Ok(crate::Pushed::Ended) | Err(_)) {
                self.session.wait()?;
                pushed?;
            }
        }
        self.pairs_pushed += 1;
        Ok(())
    }

    /// Takes the scores that have come since the last call, without waiting. A long run that calls this
    /// now and then takes no more memory as it goes.
    pub fn ready(&mut self) -> impl Iterator<Item = FrameScores> {
        while let Ok(event) = self.events.try_recv() {
            self.note(event);
        }
        std::iter::from_fn(|| self.scores.pop_front())
    }

    /// Waits until [`Self::ready`] has every score that needs no further frame. With motion, which VMAF
    /// has, that leaves out the latest pair's.
    pub fn catch_up(&mut self) -> Result<(), Error> {
        let pushed = (self.config.settings.skip).map(|skip| self.pairs_pushed.saturating_sub(skip));
        let due = FrameWindow::pairs_within(self.config.metrics.needs(), pushed.reference);
        while self.pairs_reported < due.min(pushed.distorted) {
            match self.events.recv() {
                Ok(Event::Finished(_)) | Err(_) => return self.session.wait().map(drop),
                Ok(event) => self.note(event),
            }
        }
        Ok(())
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::Frame(frame) => {
                self.pairs_reported += 1;
                self.scores.push_back(frame);
            }
            Event::Unscored { .. } => self.pairs_reported += 1,
            Event::Warning(warning) => self.warnings.push(warning),
            _ => {}
        }
    }

    /// Waits for the last pair's scores. After an error, [`Self::ready`] still gives those that there are.
    pub fn finish(&mut self) -> Result<Results, Error> {
        self.is_finished = true;
        Ok(Results {
            summary: self.session.finish()?.swap_remove(0),
            frames: self.ready().collect(),
            warnings: std::mem::take(&mut self.warnings),
        })
    }
}
