//! A log that cannot be written, or not fast enough, and a process that is killed.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use gst::prelude::*;
use rustix::fs::{CWD, FileType, Mode, OFlags};
use serde_json::Value;
use vmafcompare_tests::process::{self, Running};

use crate::driver::Driver;
use crate::{Broadcast, CHEAP, SMALL, feeds, of_files};

/// A named pipe, and its reading end.
fn pipe_in(folder: &Path) -> (PathBuf, File) {
    let path = folder.join("log.jsonl");
    rustix::fs::mknodat(CWD, &path, FileType::Fifo, Mode::RWXU, 0).unwrap();
    let reader = rustix::fs::open(
        &path,
        OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC,
        Mode::empty(),
    )
    .unwrap();
    rustix::fs::fcntl_setfl(&reader, OFlags::empty()).unwrap();
    (path, reader.into())
}

fn lines_of(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// An endless live run in a process of its own.
fn launch(log: &Path) -> Running {
    let source = "videotestsrc is-live=true pattern=black ! video/x-raw,format=I420,width=64,height=48,framerate=100/1";
    let line = format!(
        "{source} ! c.ref_sink {source} ! c.dist_sink vmafcompare name=c {CHEAP} ! fakesink"
    );
    let line = line.replace("name=c", &format!("name=c log-location={}", log.display()));
    let mut command = process::command("gst-launch-1.0");
    Running::start(
        command
            .arg("-m")
            .args(line.split_whitespace())
            .env_remove("XDG_CACHE_HOME"),
    )
}

#[test]
fn a_full_disk_ends_a_run_of_files_but_not_a_live_one() {
    let _turn = Driver::take();
    let settings = format!("{CHEAP} log-location=/dev/full log-format=jsonl");
    of_files(&settings)
        .run(feeds(SMALL, 3).each_ref())
        .failed(&["/dev/full", "No space"]);
    let mut show = Broadcast::new(&settings);
    show.run_until(|outcome| outcome.warned("No space"));
    show.score_some();
    assert_eq!(
        show.finish()
            .warnings
            .iter()
            .filter(|warning| warning.contains("/dev/full"))
            .count(),
        1
    );
}

#[test]
fn a_log_that_stalls_gets_gaps_and_scoring_goes_on() {
    let _turn = Driver::take();
    let folder = tempfile::tempdir().unwrap();
    let (path, mut reader) = pipe_in(folder.path());
    // Short windows fill the backlog in a few frames.
    let mut show = Broadcast::new(&format!("{CHEAP} log-location={path:?} window=1000000"));
    show.run_until(|outcome| outcome.warned("it will have gaps"));
    show.score_some();
    assert!(
        show.pipeline
            .element("c")
            .property::<gst::Structure>("stats")
            .has_field("psnr_y")
    );
    let read = std::thread::spawn(move || {
        let mut text = String::new();
        reader.read_to_string(&mut text).map(|_| text).unwrap()
    });
    let outcome = show.finish();
    let lines = lines_of(&read.join().unwrap());
    let (gaps, written): (Vec<_>, Vec<_>) = lines
        .iter()
        .partition(|line| line["message"] == "vmafcompare-gap");
    let dropped: u64 = gaps
        .iter()
        .map(|gap| gap["fields"]["entries"].as_u64().unwrap())
        .sum();
    let posted = [
        &outcome.setups,
        &outcome.frames,
        &outcome.windows,
        &outcome.summaries,
    ]
    .map(Vec::len);
    assert!(dropped > 0);
    assert_eq!(
        written.len() + dropped as usize,
        posted.iter().sum::<usize>()
    );
    assert_eq!(lines.last().unwrap()["message"], "vmafcompare-summary");
}

#[test]
fn a_json_log_with_gaps_is_valid_and_says_that_it_is_incomplete() {
    let _turn = Driver::take();
    let folder = tempfile::tempdir().unwrap();
    let (path, reader) = pipe_in(folder.path());
    let mut show = Broadcast::new(&format!(
        "{CHEAP} log-location={path:?} log-format=json window=1000000"
    ));
    // Before the first frame, spaces fill the pipe and do no harm.
    let filler = rustix::fs::open(
        &path,
        OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC,
        Mode::empty(),
    )
    .unwrap();
    while rustix::io::write(&filler, b" ").is_ok() {}
    drop(filler);
    show.run_until(|outcome| outcome.warned("it will have gaps"));
    show.score_some();
    let read = std::thread::spawn(move || {
        serde_json::from_reader::<_, Value>(std::io::BufReader::new(reader)).unwrap()
    });
    let outcome = show.finish();
    let log = read.join().unwrap();
    assert!(log["frames"].as_array().unwrap().len() < outcome.frames.len());
    assert_eq!(log["vmafcompare"]["complete"], false);
}

#[test]
fn a_log_that_never_moves_does_not_keep_the_end_back() {
    let _turn = Driver::take();
    let folder = tempfile::tempdir().unwrap();
    let (path, _reader) = pipe_in(folder.path());
    let mut show = Broadcast::new(&format!("{CHEAP} log-location={path:?} window=1000000"));
    show.run_until(|outcome| outcome.warned("it will have gaps"));
    show.score_some();
    assert!(show.finish().warned("still being written"));
}

/// Unlike a Rust program, `gst-launch-1.0` does not ignore SIGPIPE.
#[test]
fn a_closed_pipe_is_reported_and_kills_nobody() {
    let _turn = Driver::take();
    let folder = tempfile::tempdir().unwrap();
    let (path, reader) = pipe_in(folder.path());
    let mut child = launch(&path);
    child.wait_for("vmafcompare-frame");
    drop(reader);
    assert!(child.wait_for("scoring goes on").contains("Broken pipe"));
    child.wait_for("vmafcompare-frame");
}

#[test]
fn the_lines_of_a_killed_process_are_whole() {
    let _turn = Driver::take();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.jsonl");
    let mut child = launch(&path);
    let read = || std::fs::read_to_string(&path).unwrap_or_default();
    const MAX_FRAMES: usize = 5000;
    const WANTED: usize = 20;
    let is_short = || read().matches("vmafcompare-frame").count() <= WANTED;
    for _ in (0..MAX_FRAMES).take_while(|_| is_short()) {
        child.wait_for("vmafcompare-frame");
    }
    drop(child);
    let text = read();
    let mut lines = lines_of(&text[..=text.rfind('\n').unwrap()]);
    // On a busy machine the sources start apart or pairs are skipped, and either is worth a warning.
    lines.retain(|line| line["message"] != "vmafcompare-warning");
    let (setup, frames) = lines.split_first().unwrap();
    assert_eq!(setup["message"], "vmafcompare-setup");
    assert!(frames.len() >= WANTED, "{text}");
    for frame in frames {
        assert_eq!(frame["fields"]["psnr_y"], 60.0, "{frame}");
    }
}
