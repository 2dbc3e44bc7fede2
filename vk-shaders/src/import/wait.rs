//! Waiting for a producer. It is done on the host, because a wait submitted to the queue can't be cancelled,
//! and would stop everyone who shares it.

use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};

use crate::error::{Error, Result};

/// Waits for the implicit fences of those who write these DMA-BUFs.
pub fn wait_for_fences(dma_bufs: &[BorrowedFd], timeout: Duration) -> Result<()> {
    let deadline = Instant::now() + timeout;
    for &fd in dma_bufs {
        loop {
            let remaining = Timespec::try_from(deadline.saturating_duration_since(Instant::now()))
                .expect("a few seconds fit a timespec");
            match rustix::event::poll(
                &mut [PollFd::from_borrowed_fd(fd, PollFlags::IN)],
                Some(&remaining),
            ) {
                Ok(0) => {
                    return Err(Error::ProducerTimeout(format!(
                        "the producer's fence did not signal in {timeout:?}"
                    )));
                }
                Ok(_) => break,
                Err(rustix::io::Errno::INTR) => {}
                Err(cause) => return Err(Error::os("waiting for the producer's fence", cause)),
            }
        }
    }
    Ok(())
}
