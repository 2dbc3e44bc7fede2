//! Waiting for a producer. It is done on the host, because a wait submitted to the queue can't be cancelled,
//! and would stop everyone who shares it.

use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;

use crate::error::{Error, Result};
use crate::gpu::{SyncFile, own_fences};

/// Nothing wakes a thread when only some of a sync file's fences have signalled.
const POLL_INTERVAL: Duration = Duration::from_micros(250);

/// Waits for the implicit fences of those who write these DMA-BUFs.
pub fn wait_for_fences(dma_bufs: &[BorrowedFd], timeout: Duration) -> Result<()> {
    let deadline = Instant::now() + timeout;
    for &fd in dma_bufs {
        let has_finished = wait_for_writers(fd, deadline)
            .map_err(|cause| Error::os("waiting for the producer's fence", cause))?;
        if !has_finished {
            return Err(Error::ProducerTimeout(format!(
                "the producer's fence did not signal in {timeout:?}"
            )));
        }
    }
    Ok(())
}

fn wait_for_writers(dma_buf: BorrowedFd, deadline: Instant) -> Result<bool, Errno> {
    let writers = own_fences().and_then(|_| SyncFile::writers_of(dma_buf).ok());
    let Some(writers) = writers else {
        return signals_by(dma_buf, deadline);
    };
    while !are_our_own(&writers)? {
        let now = Instant::now();
        if signals_by(writers.as_fd(), deadline.min(now + POLL_INTERVAL))? {
            break;
        }
        if now >= deadline {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether the pending fences are all ours. A merge keeps one fence of each timeline, so only another's add to it.
fn are_our_own(fences: &SyncFile) -> Result<bool, Errno> {
    let Some(own) = own_fences() else {
        return Ok(false);
    };
    // Ours are counted last: one that signals in between then makes the answer no, and never yes.
    let all = fences.merge(&own)?.pending()?;
    Ok(all <= own.pending()?)
}

fn signals_by(fd: BorrowedFd, deadline: Instant) -> Result<bool, Errno> {
    rustix::io::retry_on_intr(|| {
        let remaining = Timespec::try_from(deadline.saturating_duration_since(Instant::now()))
            .expect("a few seconds fit a timespec");
        let polled = &mut [PollFd::from_borrowed_fd(fd, PollFlags::IN)];
        Ok(rustix::event::poll(polled, Some(&remaining))? > 0)
    })
}
