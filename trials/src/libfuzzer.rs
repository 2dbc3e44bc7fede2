//! Handing a test's check to libFuzzer.

use std::ffi::{CString, c_char, c_int};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{env, fs, ptr, slice};

/// Only `scripts/fuzz` links libFuzzer. Any other build checks this module's types, and generates no code for it.
pub const IS_LINKED: bool = option_env!("VMAFCOMPARE_LIBFUZZER").is_some();

type Callback = unsafe extern "C" fn(*const u8, usize) -> c_int;

unsafe extern "C" {
    fn LLVMFuzzerRunDriver(
        count: *mut c_int,
        arguments: *mut *mut *const c_char,
        callback: Callback,
    ) -> c_int;
}

/// The callback gets no context of its own.
static CHECK: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

/// Works in the current folder. libFuzzer ends the process, and keeps the input if `check` panics.
pub fn run<F: FnMut(&str) -> bool>(samples: &[&str], mut check: F) {
    fs::create_dir_all("corpus").unwrap();
    for (number, sample) in samples.iter().enumerate() {
        fs::write(format!("corpus/sample-{number}"), sample).unwrap();
    }
    let line = format!(
        "fuzz corpus {}",
        env::var("VMAFCOMPARE_FUZZ_FLAGS").unwrap()
    );
    let words: Vec<_> = line
        .split_whitespace()
        .map(|word| CString::new(word).unwrap())
        .collect();
    let mut arguments: Vec<_> = words
        .iter()
        .map(|word| word.as_ptr())
        .chain([ptr::null()])
        .collect();
    let other = CHECK.swap((&raw mut check).cast(), Ordering::Relaxed);
    assert!(other.is_null(), "a process can fuzz only one test");
    // SAFETY: the arguments are as `main` gets them. They and `check` outlive the call.
    unsafe {
        LLVMFuzzerRunDriver(
            &mut (words.len() as c_int),
            &mut arguments.as_mut_ptr(),
            callback::<F>,
        )
    };
}

/// # Safety
/// `data` holds `size` bytes, and [`CHECK`] points to an `F` that nothing else uses.
unsafe extern "C" fn callback<F: FnMut(&str) -> bool>(data: *const u8, size: usize) -> c_int {
    // SAFETY: the caller's promise.
    let (input, check) = unsafe {
        (
            slice::from_raw_parts(data, size),
            &mut *CHECK.load(Ordering::Relaxed).cast::<F>(),
        )
    };
    check(&String::from_utf8_lossy(input));
    0
}
