//! Ctrl-C, SIGTERM, and the loss of the terminal.

use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::exit::Exit;

/// `stop` gets the first signal's number, and ends the work in good order. A second signal does not wait for that.
pub fn listen(stop: impl FnOnce(i32) + Send + 'static) -> Result<()> {
    let hangup = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup))
        .context("cannot listen for Ctrl-C")?;
    thread::spawn(move || {
        let mut signals = signals.forever();
        if let Some(first) = signals.next() {
            thread::spawn(move || stop(first));
        }
        // `timeout` sends one signal twice: to the command, and to its process group.
        let since = Instant::now();
        if let Some(second) = signals.find(|_| since.elapsed().as_millis() > 200) {
            signal_hook::low_level::exit(Exit::Signal(second).status());
        }
    });
    Ok(())
}

/// `nohup` starts the command so.
#[allow(unsafe_code)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros make a valid action, and with no new action the call only reads the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
