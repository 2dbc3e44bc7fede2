//! Events, in the terms of the command line.

use vmafcompare::{Event, Lock, Setting, Track, Vocabulary};

use crate::input::Videos;

/// Names tracks by their files, and settings by their flags.
pub struct CommandWords<'a>(pub &'a Videos);

impl Vocabulary for CommandWords<'_> {
    fn track(&self, track: Track) -> String {
        self.0[track.side()].name.clone()
    }

    fn setting(&self, setting: &Setting) -> String {
        match setting {
            Setting::Offset(nanoseconds) => format!("--offset={}ms", *nanoseconds as f64 / 1e6),
            Setting::MaxDelay(delay) => format!("--max-delay={}s", delay.as_secs_f64()),
            other => format!("--{other}"),
        }
    }
}

/// What people want to hear of an event while the run goes on.
pub fn status_lines(event: &Event) -> Vec<String> {
    match event {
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
