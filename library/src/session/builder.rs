//! A session's tracks, device and logs.

use std::path::Path;
use std::sync::Arc;

use vmafcompare_core::Tracks;
use vmafcompare_core::log::LogFile;

use super::log_writer::LogWriter;
use super::shared::Shared;
use super::{Environment, EventHandler, Session};
use crate::{Config, Device, Error, Event, Latency, LogFormat, Pairing, Track};

/// Builds a [`Session`]. Unless it is told otherwise, that has a reference and one distorted track,
/// neither of them live, on the best device.
#[must_use]
pub struct SessionBuilder {
    config: Config,
    tracks: Tracks,
    latencies: Vec<(Track, Latency)>,
    environment: Option<Box<dyn Environment>>,
    logs: Vec<(usize, LogFile)>,
    keeps_earlier_logs: bool,
    is_playing: bool,
    last: Option<Arc<Shared>>,
}

impl SessionBuilder {
    pub(super) fn new(config: Config) -> Self {
        Self {
            config,
            tracks: Tracks {
                has_reference: true,
                distorted: 1,
            },
            latencies: Vec::new(),
            environment: None,
            logs: Vec::new(),
            keeps_earlier_logs: false,
            is_playing: true,
            last: None,
        }
    }

    /// Sets the number of distorted tracks. Each is paired with the reference and scored by itself,
    /// and the reference is imported once for all.
    pub fn distorted_tracks(mut self, count: usize) -> Self {
        self.tracks.distorted = count;
        self
    }

    /// Leaves the reference out, for metrics that need none, such as `cambi`. Every frame is then scored.
    pub fn without_reference(mut self) -> Self {
        self.tracks.has_reference = false;
        self
    }

    /// Says how a track's source runs. A live track never waits for room: its pairs are skipped instead.
    pub fn latency(mut self, track: Track, latency: Latency) -> Self {
        self.latencies.push((track, latency));
        self
    }

    /// Scores on this device.
    pub fn device(self, device: Device) -> Self {
        self.environment(device)
    }

    /// Has a media framework say which device to use and how the sources run. It replaces [`Self::device`].
    pub fn environment(mut self, environment: impl Environment) -> Self {
        self.environment = Some(Box::new(environment));
        self
    }

    /// Writes the scores of the distorted track with this number to a file.
    pub fn log(mut self, track: usize, path: impl AsRef<Path>, format: LogFormat) -> Self {
        self.logs.push((track, LogFile::new(path.as_ref(), format)));
        self
    }

    /// Sets whether a file in a log's place moves to the first free `NAME.N.EXT`. Otherwise it is overwritten.
    pub fn keep_earlier_logs(mut self, keep: bool) -> Self {
        self.keeps_earlier_logs = keep;
        self
    }

    /// Sets whether the session [is playing](Session::set_playing) from its start.
    pub fn playing(mut self, is_playing: bool) -> Self {
        self.is_playing = is_playing;
        self
    }

    /// Goes on from a live session that has ended, such as after a source's restart. Its raised alarms stay raised
    /// until they are cleared.
    pub fn following(mut self, last: &Session) -> Self {
        self.last = Some(last.shared.clone());
        self
    }

    /// Opens the device and the logs, and starts the session's threads.
    pub fn start(mut self, handler: impl EventHandler) -> Result<Session, Error> {
        self.check_tracks()?;
        let mut first_events = Vec::new();
        let environment = match self.environment {
            Some(environment) => environment,
            None => {
                let device = Device::builder()
                    .import(self.config.settings.import)
                    .open()?;
                first_events.extend(device.warnings().iter().cloned().map(Event::Warning));
                Box::new(device)
            }
        };
        let mut logs = Vec::new();
        for (track, file) in self.logs {
            let log = file.open(self.keeps_earlier_logs)?;
            logs.push(LogWriter::new(track, log, self.tracks.pad_names()));
        }
        let shared = Shared::new(self.config, self.tracks, environment);
        if let Some(last) = &self.last {
            shared.follow(last);
        }
        shared.update(|scheduler, now| {
            scheduler.set_playing(self.is_playing, now);
            for (track, latency) in self.latencies {
                scheduler.set_latency(track, latency);
            }
        });
        Session::start(shared, Box::new(handler), logs, first_events)
    }

    fn check_tracks(&mut self) -> Result<(), Error> {
        let logged = self.logs.iter().map(|(track, _)| Track::Distorted(*track));
        let mut named = (self.latencies.iter().map(|(track, _)| *track))
            .chain(logged)
            .chain([Track::Distorted(0)]);
        if let Some(track) = named.find(|&track| !self.tracks.contains(track)) {
            return Err(Error::NoSuchTrack(track));
        }
        self.tracks.check_alarms(&self.config.alarms)?;
        if !self.tracks.has_reference {
            let mut features = self.config.metrics.features.iter();
            if let Some(feature) = features.find(|feature| feature.needs().reference) {
                return Err(Error::NeedsReference(feature.name().into()));
            }
            self.config.settings.has_reference = false;
            self.config.settings.pairing = Pairing::Index;
            self.config.settings.offset = 0;
            self.config.settings.crops.reference = self.config.settings.crops.distorted;
        }
        Ok(())
    }
}
