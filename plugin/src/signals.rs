//! What our own threads do about signals. How the process handles them is the application's business.

use std::mem::MaybeUninit;

/// On this thread and those that it starts, writing to a closed pipe is an error, and does not kill the process.
pub fn survive_closed_pipes() {
    let mut signals = MaybeUninit::uninit();
    // SAFETY: the set is initialised before it is read. With valid arguments none of these calls fails.
    unsafe {
        libc::sigemptyset(signals.as_mut_ptr());
        libc::sigaddset(signals.as_mut_ptr(), libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
    }
}
