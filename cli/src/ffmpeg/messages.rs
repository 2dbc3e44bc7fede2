//! What FFmpeg logs. Its demuxers and decoders step over most damage, and say so only there.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once};

use ffmpeg_next::ffi::{
    AV_LOG_ERROR, AV_LOG_VERBOSE, AV_LOG_WARNING, AVClass, AVCodecContext, AVFormatContext,
    av_log_format_line2, av_log_set_callback, avcodec_get_class, avformat_get_class,
};

const MAX_LINE_BYTES: usize = 1024;
/// How the playlist demuxers' warning begins when they skip a segment.
const MISSING_SEGMENT: &str = "Failed to open ";
/// A live DASH manifest has its demuxer try further segments for ever.
const MAX_MISSING_SEGMENTS: u32 = 1000;
/// Decoders log errors with these words for side information, and for references that a cut has left dangling.
/// The pictures are whole.
const HARMLESS: [&str; 6] = [
    "SEI",
    "APP fields",
    "mmco",
    "co located POCs",
    "number of reference frames",
    "Error parsing ITU-T T.35",
];

/// And with these for a frame that refers to one from before an open GOP's start.
const MISSING_REFERENCE: [&str; 3] = [
    "reference picture",
    "short term buffer",
    "Could not find ref",
];

/// A `va_list` as a parameter. Where it is an array, C passes a pointer.
#[cfg(target_arch = "x86_64")]
type Arguments = *mut ffmpeg_next::ffi::__va_list_tag;
#[cfg(not(target_arch = "x86_64"))]
type Arguments = ffmpeg_next::ffi::va_list;

/// An error that a demuxer logged.
pub struct DemuxerError {
    pub text: String,
    /// How far it had read.
    pub position: i64,
    pub is_at_end: bool,
}

/// What demuxers logged during one call.
#[derive(Default)]
pub struct DemuxerLog {
    pub first_error: Option<DemuxerError>,
    pub missing_segments: u32,
}

thread_local! {
    /// A playlist's segments have demuxers of their own, which only the thread connects with it.
    static DEMUXER_LOG: RefCell<DemuxerLog> = RefCell::default();
}

/// The first error that a decoder has logged since it was last asked, on any of its threads.
#[derive(Default)]
pub struct DecoderLog {
    first: Mutex<Option<String>>,
    lacks_references: AtomicBool,
}

impl DecoderLog {
    pub fn take(&self) -> Option<String> {
        self.first.lock().ok()?.take()
    }

    /// Sets whether it is no error that a frame's references are missing.
    pub fn expect_missing_references(&self, are_missing: bool) {
        self.lacks_references.store(are_missing, Ordering::Relaxed);
    }

    fn add(&self, error: &str) {
        let says = |phrases: &[&str]| phrases.iter().any(|words| error.contains(words));
        let is_expected = self.lacks_references.load(Ordering::Relaxed) && says(&MISSING_REFERENCE);
        if !says(&HARMLESS)
            && !is_expected
            && let Ok(mut first) = self.first.lock()
        {
            first.get_or_insert_with(|| error.into());
        }
    }
}

/// Keeps FFmpeg off the terminal. It must come before any other use of the libraries.
pub fn listen() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        // It only fills the table of the errors' texts.
        let _ = ffmpeg_next::init();
        // SAFETY: the callback may be called on any thread.
        unsafe { av_log_set_callback(Some(receive)) };
    });
}

/// Runs a demuxer's function.
pub fn of_demuxer<T>(call: impl FnOnce() -> T) -> (T, DemuxerLog) {
    DEMUXER_LOG.take();
    (call(), DEMUXER_LOG.take())
}

/// A demuxer's interrupt callback.
pub extern "C" fn should_give_up(_: *mut c_void) -> c_int {
    DEMUXER_LOG
        .with_borrow(|log| log.missing_segments > MAX_MISSING_SEGMENTS)
        .into()
}

unsafe extern "C" fn receive(
    source: *mut c_void,
    level: c_int,
    format: *const c_char,
    arguments: Arguments,
) {
    // The upper bits are a colour.
    let level = level & 0xff;
    if level > AV_LOG_VERBOSE {
        return;
    }
    let mut line = [0u8; MAX_LINE_BYTES];
    // SAFETY: the format and its arguments are FFmpeg's own, and the line's size is given.
    unsafe {
        let start = line.as_mut_ptr().cast();
        let size = MAX_LINE_BYTES as c_int;
        av_log_format_line2(source, level, format, arguments, start, size, &mut 0);
    }
    let line = CStr::from_bytes_until_nul(&line).unwrap_or_default();
    let line = line.to_string_lossy();
    // Further lines advise FFmpeg's own options.
    let text = line
        .lines()
        .next()
        .unwrap_or_default()
        .trim()
        .trim_end_matches(['.', '!']);
    log::debug!("FFmpeg: {text}");
    if source.is_null() || level > AV_LOG_WARNING {
        return;
    }
    let is_error = level <= AV_LOG_ERROR;
    // SAFETY: whatever logs begins with a pointer to its class, which gives its type. Only `Decoder` sets a codec
    // context's `opaque`, to a log that outlives the context.
    unsafe {
        let class = *source.cast::<*const AVClass>();
        if class == avformat_get_class() {
            let input = (*source.cast::<AVFormatContext>()).pb.as_ref();
            let error = DemuxerError {
                text: text.into(),
                position: input.map_or(0, |input| {
                    input.pos - input.buf_end.offset_from(input.buf_ptr) as i64
                }),
                is_at_end: input.is_some_and(|input| input.eof_reached != 0),
            };
            DEMUXER_LOG.with_borrow_mut(|log| log.add(error, is_error));
        } else if class == avcodec_get_class() && is_error {
            let log = (*source.cast::<AVCodecContext>()).opaque;
            if let Some(log) = log.cast::<DecoderLog>().as_ref() {
                log.add(text);
            }
        }
    }
}

impl DemuxerLog {
    fn add(&mut self, mut message: DemuxerError, is_error: bool) {
        let is_missing_segment = message.text.starts_with(MISSING_SEGMENT);
        self.missing_segments += u32::from(is_missing_segment);
        // It is the playlist that has been read to its end.
        message.is_at_end &= !is_missing_segment;
        if is_error || is_missing_segment {
            self.first_error.get_or_insert(message);
        }
    }
}
