//! A thread's working memory, which one pass after another uses.

use std::cell::RefCell;

use bumpalo::Bump;
use bytemuck::{Pod, Zeroable};

/// Memory is handed out in these, so that no vector straddles two.
#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct CacheLine([u8; 64]);

impl CacheLine {
    pub fn count_for(bytes: usize) -> usize {
        bytes.div_ceil(size_of::<Self>())
    }
}

#[derive(Default)]
pub(crate) struct Scratch(Bump);

impl Scratch {
    /// Runs `pass` with the calling thread's memory, which is all free again afterwards.
    pub fn with<R>(pass: impl FnOnce(&Self) -> R) -> R {
        thread_local! {
            static SCRATCH: RefCell<Scratch> = RefCell::default();
        }
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.reset();
            pass(scratch)
        })
    }

    pub fn reset(&mut self) {
        self.0.reset();
    }

    /// Zeros that start a cache line. They last until the pass ends, so a loop takes its memory beforehand.
    pub fn zeroed<T: Pod>(&self, count: usize) -> &mut [T] {
        let bytes = count * size_of::<T>();
        let lines = self
            .0
            .alloc_slice_fill_copy(CacheLine::count_for(bytes), CacheLine::zeroed());
        let memory: &mut [u8] = bytemuck::cast_slice_mut(lines);
        bytemuck::cast_slice_mut(&mut memory[..bytes])
    }
}
