//! The `vmafcompare` command. It is a library only for the `live-monitor` example, and so that `fuzz/` can
//! reach its parsers.

#![deny(unsafe_code)]

mod args;
mod batch;
mod devices;
mod exec;
mod exit;
#[allow(unsafe_code)]
mod ffmpeg;
mod input;
mod manual;
mod merge;
mod metrics;
mod models;
mod monitor;
mod pchip;
mod picture;
mod results;
mod score;
mod search;
mod signals;
mod terminal;

#[cfg(feature = "fuzzing")]
pub mod properties {
    pub use crate::input::properties::y4m_header;
    pub use crate::merge::properties::logs;
}

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::Result;
use args::{Arguments, Command, Models};
use exit::Exit;

/// Runs a command line, whose first word is the program, and ends the process.
pub fn main(words: Vec<OsString>) -> ! {
    // A file that reaches the limit on its size then fails to be written, as on a full disk, and does not kill us.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default());
    let exit = run(Arguments::read(words)).unwrap_or_else(|error| {
        // Whoever reads our output may stop when it has seen enough.
        if error
            .downcast_ref::<io::Error>()
            .is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe)
        {
            terminal::complain(&format!("{error:#}"));
        }
        Exit::Failure
    });
    let _ = io::stdout().flush();
    // This skips the drivers' exit handlers: they are slow, and a thread may still be reading a pipe into their memory.
    signal_hook::low_level::exit(exit.status())
}

fn run(arguments: Arguments) -> Result<Exit> {
    match arguments.command {
        None => return score::run(arguments.score),
        Some(Command::Analyze(flags)) => return score::run(flags.into_analysis()),
        Some(Command::Batch(flags)) => return batch::run(&flags),
        Some(Command::Search(flags)) => return search::run(&flags),
        Some(Command::Monitor(flags)) => monitor::run(&flags)?,
        Some(Command::Exec {
            backend,
            device,
            colour,
            words,
        }) => match exec::run(backend, device, colour, &words)? {},
        Some(Command::Worker) => return score::serve(),
        Some(Command::Merge { logs, outputs }) => {
            return merge::run(&logs, &outputs, terminal::warn);
        }
        Some(Command::Devices {
            pipeline: Some(description),
            ..
        }) => devices::check::run_pipeline(&description)?,
        Some(Command::Devices {
            check: true, files, ..
        }) => return devices::check::run(&files),
        Some(Command::Devices { .. }) => devices::list()?,
        Some(Command::Models {
            action: None | Some(Models::List),
        }) => models::list()?,
        Some(Command::Models {
            action: Some(Models::Install { from, to, hdr }),
        }) => {
            terminal::say(&models::install(from, to, hdr)?);
        }
        Some(Command::Metrics) => metrics::list()?,
        Some(Command::Completions { shell }) => manual::completions(shell)?,
        Some(Command::Man) => manual::page()?,
    }
    Ok(Exit::Success)
}

fn start_gstreamer() -> Result<()> {
    gst::init()?;
    // The elements are those of this release, whether or not the plugin is installed.
    gstvmafcompare::plugin_register_static()?;
    gstvmafcompare::log_to_gstreamer();
    Ok(())
}
