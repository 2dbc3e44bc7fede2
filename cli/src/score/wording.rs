//! Events and the decoders' errors, in the terms of the command line.

use vmafcompare::{Event, Lock, PerSide, Setting, Track, Vocabulary};

use crate::input::Input;
use crate::results::score_text;
use crate::terminal::clock;

/// Names tracks by their files, and settings by their flags.
pub struct CommandWords<'a>(pub &'a PerSide<Input>);

impl Vocabulary for CommandWords<'_> {
    fn track(&self, track: Track) -> String {
        self.0[track.side()].name.clone()
    }

    fn setting(&self, setting: &Setting) -> String {
        match setting {
            Setting::Offset(nanoseconds) => format!("--offset={}ms", *nanoseconds as f64 / 1e6),
            other => format!("--{other}"),
        }
    }
}

/// An error of a demuxer or a decoder. GStreamer's own words speak of elements and streams.
pub fn input_error(error: &gst::glib::Error) -> String {
    match error.kind() {
        Some(gst::StreamError::TypeNotFound) => {
            "it is in no video format that GStreamer knows; raw YUV needs -w, -h, -p and -b".into()
        }
        Some(gst::StreamError::WrongType) => {
            "it cannot be decoded: GStreamer finds no video in it".into()
        }
        _ => format!(
            "it cannot be decoded: {}",
            error.message().trim_end_matches('.').replace('\n', " ")
        ),
    }
}

/// What people want to hear of an event while the run goes on.
pub fn status_lines(event: &Event) -> Vec<String> {
    match event {
        Event::Alarm { change, .. } => {
            let verb = if change.raised { "raised" } else { "cleared" };
            let mut line = format!("alarm {} {verb} at {}", change.name, clock(change.time));
            if change.worst.is_finite() {
                line += &format!(" (worst {})", score_text(change.worst));
            }
            vec![line]
        }
        Event::Alignment { alignment, .. } => match alignment.lock {
            Lock::Searching => Vec::new(),
            Lock::Locked => vec![format!(
                "aligned: delay {:.0} ms, {} dropped, {} repeated",
                alignment.delay as f64 / 1e6,
                alignment.dropped,
                alignment.repeated
            )],
            Lock::Lost => vec!["alignment lost".into()],
        },
        Event::Profile {
            frames, profile, ..
        } => {
            let pairs = (*frames).max(1) as f64;
            let passes = profile.passes.iter();
            passes
                .map(|(pass, time)| {
                    format!(
                        "{:10.1} µs a pair: {pass}",
                        time.as_secs_f64() * 1e6 / pairs
                    )
                })
                .collect()
        }
        _ => Vec::new(),
    }
}
