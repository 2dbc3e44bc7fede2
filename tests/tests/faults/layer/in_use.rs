//! Which command pools and buffers belong to work that the host has not seen end.
//!
//! Buffers that kernels reach only by address are not seen.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Mutex, MutexGuard};

use ash::vk::{self, Handle};

use crate::Word;
use crate::rules::{has_hung, table_of};

struct Submission {
    /// The device's dispatch table.
    device: usize,
    semaphore: vk::Semaphore,
    value: u64,
    objects: Vec<Word>,
}

struct State {
    /// By command buffer: its pool, and then the buffers that its commands name.
    recorded: BTreeMap<vk::CommandBuffer, Vec<Word>>,
    unfinished: Vec<Submission>,
    freed_in_use: i64,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State {
        recorded: BTreeMap::new(),
        unfinished: Vec::new(),
        freed_in_use: 0,
    });
    STATE.lock().unwrap()
}

/// Returns how many objects a hung device could still use when they were destroyed or reset, since the last call.
#[unsafe(no_mangle)]
extern "C" fn freed_in_use() -> i64 {
    mem::take(&mut state().freed_in_use)
}

pub fn allocated(commands: vk::CommandBuffer, pool: vk::CommandPool) {
    state().recorded.insert(commands, vec![pool.as_raw()]);
}

pub fn begun(commands: vk::CommandBuffer) {
    let pool = {
        let mut state = state();
        let objects = state.recorded.get_mut(&commands).unwrap();
        objects.truncate(1);
        objects[0]
    };
    freed(pool);
}

pub fn named(commands: vk::CommandBuffer, buffers: &[Word]) {
    state().recorded.get_mut(&commands).unwrap().extend(buffers);
}

pub fn submitted(commands: vk::CommandBuffer, semaphore: vk::Semaphore, value: u64) {
    let mut state = state();
    let objects = state.recorded[&commands].clone();
    state.unfinished.push(Submission {
        device: table_of(commands),
        semaphore,
        value,
        objects,
    });
}

pub fn reached(semaphore: vk::Semaphore, value: u64) {
    state()
        .unfinished
        .retain(|work| work.semaphore != semaphore || work.value > value);
}

pub fn freed(object: Word) {
    let mut state = state();
    let uses_it = |work: &Submission| work.objects.contains(&object) && has_hung(work.device);
    if state.unfinished.iter().any(uses_it) {
        state.freed_in_use += 1;
    }
}

/// The next device may get the same dispatch table.
pub fn forget(device: vk::Device) {
    state()
        .unfinished
        .retain(|work| work.device != table_of(device));
}
