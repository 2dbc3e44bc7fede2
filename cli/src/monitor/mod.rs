//! `vmafcompare monitor`: live channels, each in a pipeline and a thread of its own. docs/monitor.md describes it.

mod channel;
mod channels_file;
mod connection;
mod demo;
mod feed;
mod metrics;
mod page;
mod pipeline;
mod restart;
mod secrets;
mod server;
mod source;
mod status;
mod watch;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use channel::Channel;
use parking_lot::Mutex;
use pipeline::Pipeline;
use secrets::Secrets;
use source::{Source, is_url};
use status::Status;
use watch::Watch;

use crate::args::{Arguments, Monitor};
use crate::{signals, terminal};

pub fn run(arguments: &Monitor) -> Result<()> {
    crate::start_gstreamer()?;
    let channels = read_channels(arguments)?;
    // A mistake should stop the program now, since no restart will cure it.
    for channel in &channels {
        let checked = Pipeline::check(channel);
        checked
            .map_err(|error| anyhow!(channel.secrets().hide(&format!("{error:#}"))))
            .with_context(|| format!("channel {:?}", channel.name))?;
    }
    if arguments.check {
        for line in channels.iter().flat_map(Channel::description) {
            say(&line);
        }
        return Ok(());
    }
    if let Some(folder) = &arguments.log_dir {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
    }

    let is_stopping = Arc::new(AtomicBool::new(false));
    let flag = is_stopping.clone();
    signals::listen(move |_| flag.store(true, Ordering::Relaxed))?;
    let statuses: Arc<[_]> = channels.iter().map(Status::new).map(Mutex::new).collect();
    let address = server::start(arguments.listen, statuses.clone())?;
    say(&format!(
        "Serving http://{address}/metrics and the status page, http://{address}/"
    ));
    thread::scope(|scope| {
        for (channel, status) in channels.iter().zip(&*statuses) {
            let watch = Watch {
                channel,
                status,
                is_stopping: &is_stopping,
                adds_faults: arguments.demo,
            };
            scope.spawn(move || watch.keep_running());
        }
    });
    Ok(())
}

/// Writes a line to standard output. A closed one is no reason to stop watching.
fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{}", terminal::printable(line));
}

fn read_channels(arguments: &Monitor) -> Result<Vec<Channel>> {
    let inputs = Vec::from_iter(arguments.inputs.iter().map(|input| input.to_string_lossy()));
    let name = arguments.name.as_deref();
    let mut channels = match &inputs[..] {
        [] => channels_file::parse(demo::CONFIG)?,
        [feed] if is_url(feed) => vec![Channel::of_urls(name, None, Source::new(feed))],
        [reference, feed] if is_url(reference) && is_url(feed) => {
            let reference = Some(Source::new(reference));
            vec![Channel::of_urls(name, reference, Source::new(feed))]
        }
        // It may be a mistyped URL.
        [file] if name.is_none() => channels_file::read(Path::new(&arguments.inputs[0]))
            .with_context(|| format!("cannot read {}", Secrets::in_url(file).hide(file)))?,
        [_] => Arguments::refuse("--name is for URLs; a file names its own channels"),
        _ => Arguments::refuse(
            "give one or two URLs, such as srt://host:7001, or one file of channels",
        ),
    };
    let common = arguments.settings.properties();
    let has_references = channels.iter().any(|channel| channel.reference.is_some());
    for channel in &mut channels {
        for (property, value) in &common {
            // A setting for comparing is no mistake while some channel can use it.
            if !has_references || !channel.lacks(property) {
                channel.set_default(property, value);
            }
        }
        channel.complete(arguments.log_dir.as_deref());
    }
    for (position, channel) in channels.iter().enumerate() {
        let shares_log = |other: &Channel| other.log().is_some() && other.log() == channel.log();
        ensure!(
            !channels[..position].iter().any(shares_log),
            "channel {:?} has the log-location of another",
            channel.name
        );
    }
    Ok(channels)
}
