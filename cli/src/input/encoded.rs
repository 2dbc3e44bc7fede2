//! An input that FFmpeg reads.

use std::io::Read;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use vmafcompare::TransferFunction;

use crate::ffmpeg::{DecodeOptions, Demuxer, Source, Unopened, Video};

const UNKNOWN_FORMAT: &str =
    "it is in no video format that FFmpeg knows; raw YUV needs -w, -h, -p and -b";
/// A demuxer that has not opened a file by then never will. DASH's goes round in circles on byte ranges.
const OPEN_TIMEOUT: Duration = Duration::from_secs(30);

/// How to open it.
#[derive(Clone)]
pub struct Opener {
    pub track: Option<usize>,
    pub rate: Option<(i32, i32)>,
    /// What to say if it does not open, in place of FFmpeg's reason.
    pub failure: Option<&'static str>,
}

/// A file, or a sequence of them, which can be opened again.
#[derive(Clone)]
pub struct Location {
    pub path: PathBuf,
    pub is_sequence: bool,
}

#[derive(Clone)]
pub struct Reopener(Opener, Location);

pub struct Encoded {
    /// A pipe has none.
    pub reopener: Option<Reopener>,
    /// It is taken when it is read.
    start: Mutex<Option<Start>>,
    /// FFmpeg's name. A pipe has not told it yet.
    pub codec: Option<String>,
    pub states_times: bool,
    pub estimated_frames: Option<u64>,
    pub frame_pixels: Option<u64>,
    pub transfer: Option<TransferFunction>,
    /// It is one picture in a file of its own.
    pub is_still: bool,
}

pub enum Start {
    Open(Demuxer),
    /// Probing reads on for seconds of video, and one program may be writing both pipes. So a pipe is probed only
    /// once the other side is being read.
    Pipe(Box<dyn Read + Send>, Opener),
}

impl Opener {
    /// `is_known` says whether the input begins like a format of FFmpeg's.
    pub fn new(track: Option<usize>, rate: Option<(i32, i32)>, is_known: bool) -> Self {
        let failure = (!is_known).then_some(UNKNOWN_FORMAT);
        Self {
            track,
            rate,
            failure,
        }
    }

    fn open_in_time(&self, source: Source) -> Result<Demuxer> {
        let (sender, opened) = mpsc::channel();
        let opener = self.clone();
        thread::spawn(move || _ = sender.send(opener.open(source)));
        let timed_out =
            || format!("it cannot be decoded: no frame came out of it in {OPEN_TIMEOUT:?}");
        opened
            .recv_timeout(OPEN_TIMEOUT)
            .ok()
            .with_context(timed_out)?
    }

    fn open(&self, source: Source) -> Result<Demuxer> {
        Demuxer::open(source, self.track, self.rate).map_err(|error| match self.failure {
            Some(failure) if error.is::<Unopened>() => anyhow!(failure),
            _ => error,
        })
    }
}

impl Location {
    fn source(&self) -> Source {
        if self.is_sequence {
            Source::Sequence(self.path.clone())
        } else {
            Source::File(self.path.clone())
        }
    }
}

impl Reopener {
    pub fn open(&self) -> Result<Demuxer> {
        let Self(opener, location) = self;
        opener.open(location.source())
    }
}

impl Start {
    pub fn demuxer(self) -> Result<Demuxer> {
        match self {
            Self::Open(demuxer) => Ok(demuxer),
            Self::Pipe(pipe, opener) => opener.open(Source::Pipe(pipe)),
        }
    }
}

impl Encoded {
    pub fn at(location: Location, opener: Opener) -> Result<Self> {
        let open = || opener.open_in_time(location.source());
        let demuxer = open()?;
        let states_times = !demuxer.invents_times()
            || opener.rate.is_some()
            || Video::new(open()?, &DecodeOptions::default())?.has_rate_in_bitstream();
        Ok(Self {
            estimated_frames: demuxer.estimated_frames(),
            frame_pixels: Some(demuxer.frame_pixels()).filter(|&pixels| pixels > 0),
            codec: Some(demuxer.codec()),
            transfer: demuxer.transfer(),
            is_still: demuxer.reads_images() && !location.is_sequence && !states_times,
            start: Some(Start::Open(demuxer)).into(),
            reopener: Some(Reopener(opener, location)),
            states_times,
        })
    }

    pub fn pipe(pipe: Box<dyn Read + Send>, opener: Opener) -> Self {
        Self {
            start: Some(Start::Pipe(pipe, opener)).into(),
            codec: None,
            transfer: None,
            is_still: false,
            reopener: None,
            frame_pixels: None,
            states_times: true,
            estimated_frames: None,
        }
    }

    pub fn take(&self) -> Option<Start> {
        self.start.lock().take()
    }

    pub fn open_again(&self, options: &DecodeOptions) -> Result<Video> {
        let reopener = self
            .reopener
            .as_ref()
            .context("a pipe cannot be read twice")?;
        Video::new(reopener.open()?, options)
    }
}
