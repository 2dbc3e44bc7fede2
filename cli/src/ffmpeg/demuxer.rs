//! From a file to the packets of one video track.

use std::ffi::{CStr, CString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr;

use anyhow::{Context, Result, bail, ensure};
use ffmpeg_next::format::context::{Input, StreamIo};
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::packet::Ref;
use ffmpeg_next::{Dictionary, Error, Packet, Rational, Stream, ffi, media};

use super::check;
use super::messages::{self, DemuxerError};

/// Film frames are numbered by their timecode, which often starts at ten hours.
const MAX_FIRST_IMAGE: &str = "1000000";
/// What a playlist may open: media, as FFmpeg allows by default, and the key to it.
const PLAYLIST_PARTS: &str = "3gp,aac,ac3,avi,cmfa,cmfv,eac3,ec3,flac,fmp4,key,m3u8,m4a,m4s,m4v,mkv,mov,mp2,mp3,mp4,\
    mpeg,mpegts,mpg,oga,ogg,ogv,ts,vob,vtt,wav,webm,webvtt";

/// Where a demuxer reads.
pub enum Source {
    File(PathBuf),
    /// Images whose names fit a pattern with `%d` or `*`.
    Sequence(PathBuf),
    Pipe(Box<dyn Read + Send>),
}

/// The error of a source that does not open, with FFmpeg's reason.
#[derive(Debug, thiserror::Error)]
#[error("FFmpeg cannot open it, so it may be truncated or damaged: {0}")]
pub struct Unopened(String);

/// A fault that the demuxer has met.
pub struct DemuxFault {
    pub cause: String,
    /// The file ends there.
    pub is_at_end: bool,
}

pub struct Demuxer {
    input: Input,
    stream: usize,
    /// Which of several tracks is read, as the end of a sentence.
    pub choice: Option<String>,
    /// Probing reads ahead, so this waits for the packets to get there.
    early_error: Option<DemuxerError>,
}

/// Whether a file that begins like this is surely in a format of FFmpeg's. Raw samples can look like many
/// a short signature.
pub fn is_known_format(path: &Path, head: &[u8]) -> bool {
    messages::listen();
    let name = CString::new(path.as_os_str().as_bytes()).unwrap_or_default();
    let mut padded = [head, &[0; ffi::AVPROBE_PADDING_SIZE as usize]].concat();
    let data = ffi::AVProbeData {
        filename: name.as_ptr(),
        buf: padded.as_mut_ptr(),
        buf_size: head.len() as i32,
        mime_type: ptr::null(),
    };
    let mut score = 0;
    // SAFETY: the name and the padded bytes outlive the call.
    unsafe { ffi::av_probe_input_format3(&data, 1, &mut score) };
    score > ffi::AVPROBE_SCORE_EXTENSION
}

impl Demuxer {
    /// `track` counts the video tracks from 0. `rate` is for a format that has no times.
    pub fn open(source: Source, track: Option<usize>, rate: Option<(i32, i32)>) -> Result<Self> {
        messages::listen();
        let (opened, log) = messages::of_demuxer(|| open_input(source, rate));
        let mut input = opened.map_err(|error| {
            let logged = log.first_error.as_ref().map(|logged| logged.text.clone());
            Unopened(logged.unwrap_or_else(|| error.to_string()))
        })?;
        let missing_segment = log.first_error.filter(|_| log.missing_segments > 0);
        // SAFETY: the context is open. If this fails, the decoder will tell why.
        let probe =
            || unsafe { ffi::avformat_find_stream_info(input.as_mut_ptr(), ptr::null_mut()) };
        let (_, log) = messages::of_demuxer(probe);
        let (stream, choice) = choose_track(&input, track)?;
        for mut other in input.streams_mut().filter(|other| other.index() != stream) {
            // SAFETY: the stream belongs to the open context.
            unsafe { (*other.as_mut_ptr()).discard = ffi::AVDiscard::AVDISCARD_ALL };
        }
        Ok(Self {
            input,
            stream,
            choice,
            early_error: missing_segment.or(log.first_error),
        })
    }

    pub(super) fn stream(&self) -> Stream<'_> {
        self.input
            .stream(self.stream)
            .expect("it was chosen among them")
    }

    /// The next packet, unless the track has ended. `report` is told of faults on the way there.
    pub(super) fn read(&mut self, mut report: impl FnMut(DemuxFault)) -> Option<Packet> {
        loop {
            let mut packet = Packet::empty();
            let (read, log) = messages::of_demuxer(|| packet.read(&mut self.input));
            let is_reached = |early: &mut DemuxerError| {
                read.is_err() || packet.position() as i64 >= early.position
            };
            if let Some(error) = self.early_error.take_if(is_reached).or(log.first_error) {
                report(DemuxFault {
                    cause: error.text,
                    is_at_end: error.is_at_end,
                });
            }
            match read {
                // An empty packet repeats a frame, and would tell the decoder that the stream has ended.
                Ok(()) if packet.stream() != self.stream || packet.size() == 0 => {}
                Ok(()) => return Some(packet),
                Err(Error::Other { errno: ffi::EAGAIN }) => {}
                Err(Error::Eof) => {
                    self.missing_bytes().into_iter().for_each(&mut report);
                    return None;
                }
                Err(error) => {
                    report(DemuxFault {
                        cause: error.to_string(),
                        is_at_end: self.is_at_end(),
                    });
                    return None;
                }
            }
        }
    }

    fn is_at_end(&self) -> bool {
        // SAFETY: the context is open, and has its own input or none.
        let input = unsafe { (*self.input.as_ptr()).pb.as_ref() };
        input.is_some_and(|input| input.eof_reached != 0)
    }

    /// An MP4 file that is cut between two frames ends without a word, though its index goes on.
    fn missing_bytes(&self) -> Option<DemuxFault> {
        let length = self.input.io_size().filter(|&length| length > 0)?;
        // SAFETY: the stream belongs to the open context, and a number outside the index gives null.
        let last = unsafe {
            let stream = self.stream().as_ptr().cast_mut();
            let count = ffi::avformat_index_get_entries_count(stream);
            *ffi::avformat_index_get_entry(stream, count - 1).as_ref()?
        };
        let missing = last.pos.saturating_add(last.size().into()) - length;
        (missing > 0).then(|| DemuxFault {
            cause: format!("at least {missing} bytes are missing"),
            is_at_end: true,
        })
    }

    /// Goes to a packet at or before a timestamp of the track's.
    pub(super) fn seek(&mut self, timestamp: i64) -> Result<(), Error> {
        let stream = self.stream as i32;
        let flags = ffi::AVSEEK_FLAG_BACKWARD;
        // SAFETY: the context is open.
        check(unsafe { ffi::av_seek_frame(self.input.as_mut_ptr(), stream, timestamp, flags) })
    }

    /// The nanoseconds from frame to frame, at the rate that FFmpeg would encode at.
    pub(super) fn period(&self) -> Option<u64> {
        // SAFETY: the call only reads the open context and its stream.
        let rate = unsafe {
            let stream = self.stream().as_ptr().cast_mut();
            ffi::av_guess_frame_rate(self.input.as_ptr().cast_mut(), stream, ptr::null_mut())
        };
        period_of(rate.into())
    }

    /// When the file's first track starts, in nanoseconds.
    pub(super) fn start_time(&self) -> Option<i64> {
        // SAFETY: the context is open.
        let microseconds = unsafe { (*self.input.as_ptr()).start_time };
        microseconds.checked_mul(1000)
    }

    /// FFmpeg's name for the codec.
    pub fn codec(&self) -> String {
        codec_and_size(&self.stream()).0
    }

    /// The number of frames, going by the duration and the rate that the file states.
    pub fn estimated_frames(&self) -> Option<u64> {
        let stream = self.stream();
        let seconds = match stream.duration() {
            ticks @ 1.. => ticks as f64 * f64::from(stream.time_base()),
            _ => self.input.duration() as f64 * 1e-6,
        };
        let frames = (seconds * 1e9 / self.period()? as f64).round() as u64;
        (frames > 0).then_some(frames)
    }

    pub fn transfer(&self) -> Option<vmafcompare::TransferFunction> {
        super::tags::transfer_of(self)
    }

    /// Whether it reads a format of single pictures.
    pub fn reads_images(&self) -> bool {
        let format = self.input.format();
        format.name() == "image2" || format.name().ends_with("_pipe")
    }

    /// The pixels of a frame, as far as probing has found them.
    pub fn frame_pixels(&self) -> u64 {
        let (_, size) = codec_and_size(&self.stream());
        size.into_iter().map(|side| side.max(0) as u64).product()
    }

    /// The memory of a decoded frame, likewise.
    pub(super) fn frame_bytes(&self) -> u64 {
        /// 16-bit 4:2:0 stands in for a format that no software decoder has told.
        const BYTES_PER_PIXEL: u64 = 3;
        // SAFETY: the parameters belong to the stream, and hold a format of FFmpeg's or none.
        let bytes = unsafe {
            let parameters = &*self.stream().parameters().as_ptr();
            let format = std::mem::transmute::<i32, ffi::AVPixelFormat>(parameters.format);
            // Decoders pad to whole blocks.
            let [width, height] =
                [parameters.width, parameters.height].map(|side| side.saturating_add(63) & !63);
            ffi::av_image_get_buffer_size(format, width, height, 1)
        };
        u64::try_from(bytes)
            .unwrap_or(BYTES_PER_PIXEL * self.frame_pixels())
            .max(1)
    }

    /// The container's own aspect ratio of a pixel, which overrides the bitstream's.
    pub(super) fn pixel_aspect(&self) -> Rational {
        // SAFETY: the stream belongs to the open context.
        unsafe { (*self.stream().as_ptr()).sample_aspect_ratio.into() }
    }

    /// Whether its clock may jump, as a transport stream's does at a splice.
    pub(super) fn may_jump(&self) -> bool {
        // SAFETY: an open context has its format.
        unsafe { (*self.input.format().as_ptr()).flags & ffi::AVFMT_TS_DISCONT != 0 }
    }

    /// Whether it makes up its packets' times, as for images and bare bitstreams. Those take a rate as an option.
    pub fn invents_times(&self) -> bool {
        let search = ffi::AV_OPT_SEARCH_CHILDREN;
        // SAFETY: the call only reads the open context.
        let option = unsafe {
            let context = self.input.as_ptr().cast_mut().cast();
            ffi::av_opt_find(context, c"framerate".as_ptr(), ptr::null(), 0, search)
        };
        !option.is_null()
    }
}

/// An edit list hides some packets' frames.
pub(super) fn is_shown(packet: &Packet) -> bool {
    // SAFETY: the packet is alive. `Packet::flags` leaves this flag out.
    unsafe { (*packet.as_ptr()).flags & ffi::AV_PKT_FLAG_DISCARD == 0 }
}

/// The nanoseconds from frame to frame.
pub(super) fn period_of(rate: Rational) -> Option<u64> {
    let period =
        (i64::from(rate.denominator()) * 1_000_000_000).checked_div(rate.numerator().into())?;
    u64::try_from(period).ok().filter(|&period| period > 0)
}

fn open_input(source: Source, rate: Option<(i32, i32)>) -> Result<Input> {
    let mut options = Dictionary::new();
    // A playlist opens only local files, which may be encrypted.
    options.set("protocol_whitelist", "file,crypto");
    options.set("allowed_extensions", PLAYLIST_PARTS);
    // A playlist that lacks its end mark is read from its start, and not waited on for long.
    options.set("live_start_index", "0");
    options.set("m3u8_hold_counters", "3");
    if let Some((frames, seconds)) = rate {
        options.set("framerate", &format!("{frames}/{seconds}"));
    }
    // A name such as `http://host` or `concat:a` must stay a file's name.
    let local = |path: &Path| CString::new([b"file:", path.as_os_str().as_bytes()].concat());
    let (url, mut pipe) = match source {
        Source::File(path) => {
            options.set("pattern_type", "none");
            (local(&path)?, None)
        }
        Source::Sequence(pattern) => {
            let is_glob = pattern.as_os_str().as_bytes().contains(&b'*');
            options.set("pattern_type", if is_glob { "glob" } else { "sequence" });
            options.set("start_number_range", MAX_FIRST_IMAGE);
            // A glob would take the protocol's name for a part of the pattern.
            let path = Path::new(".").join(pattern);
            (CString::new(path.as_os_str().as_bytes())?, None)
        }
        Source::Pipe(reader) => (CString::default(), Some(StreamIo::from_read(reader)?)),
    };
    // SAFETY: a context that fails to open is freed, and one that opens is wrapped together with its pipe.
    unsafe {
        let mut context = ffi::avformat_alloc_context();
        ensure!(!context.is_null(), "there is no memory for a demuxer");
        (*context).interrupt_callback.callback = Some(messages::should_give_up);
        if let Some(pipe) = &mut pipe {
            (*context).pb = pipe.as_mut_ptr();
        }
        let mut options = options.disown();
        let status =
            ffi::avformat_open_input(&mut context, url.as_ptr(), ptr::null(), &mut options);
        drop(Dictionary::own(options));
        check(status)?;
        Ok(match pipe {
            Some(pipe) => Input::wrap_with_custom_io(context, pipe),
            None => Input::wrap(context),
        })
    }
}

/// The track's stream, and what is to be said if there were several.
fn choose_track(input: &Input, wanted: Option<usize>) -> Result<(usize, Option<String>)> {
    let is_video = |stream: &Stream| {
        let is_cover = stream.disposition().contains(Disposition::ATTACHED_PIC);
        stream.parameters().medium() == media::Type::Video && !is_cover
    };
    let tracks: Vec<_> = input.streams().filter(is_video).collect();
    // FFmpeg's own order. Of equals, the first wins.
    let merit = |&number: &usize| {
        let (_, [width, height]) = codec_and_size(&tracks[number]);
        let is_default = tracks[number].disposition().contains(Disposition::DEFAULT);
        (is_default, i64::from(width) * i64::from(height))
    };
    let best = (0..tracks.len()).rev().max_by_key(merit);
    let best = best.context("it has no video track")?;
    let number = wanted.unwrap_or(best);
    let count = tracks.len();
    let Some(track) = tracks.get(number) else {
        bail!("it has no video track {number}: they count from 0, and it has {count}");
    };
    let (codec, [width, height]) = codec_and_size(track);
    let choice = format!(
        "has {count} video tracks, and track {number} ({codec}, {width}x{height}) was scored"
    );
    Ok((track.index(), (count > 1).then_some(choice)))
}

pub(super) fn codec_and_size(stream: &Stream) -> (String, [i32; 2]) {
    // SAFETY: the parameters belong to the stream, and every codec has a static name.
    unsafe {
        let parameters = &*stream.parameters().as_ptr();
        let name = CStr::from_ptr(ffi::avcodec_get_name(parameters.codec_id));
        let size = [parameters.width, parameters.height];
        (name.to_string_lossy().into_owned(), size)
    }
}
