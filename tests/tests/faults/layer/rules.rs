//! What the tests have asked to fail, and the objects that are alive.

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::mem;
use std::sync::{Mutex, MutexGuard};

use ash::vk::{self, Handle};

use crate::text;

/// After `spared` calls of a function, the next `failures` return `result`.
struct Rule {
    spared: u32,
    failures: u32,
    result: vk::Result,
}

struct State {
    rules: BTreeMap<String, Rule>,
    /// Devices that are lost or have hung, by dispatch table, with what their waits return.
    dead: BTreeMap<usize, vk::Result>,
    /// By the function that made them.
    alive: BTreeMap<&'static str, i64>,
    injected: i64,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State {
        rules: BTreeMap::new(),
        dead: BTreeMap::new(),
        alive: BTreeMap::new(),
        injected: 0,
    });
    STATE.lock().unwrap()
}

/// `VK_ERROR_DEVICE_LOST` loses the device for good, and `VK_TIMEOUT` hangs it. `VK_NOT_READY` makes a wait
/// last its whole time. A dispatch fails by losing a workgroup, and adapter.rs says how its queries do.
#[unsafe(no_mangle)]
unsafe extern "C" fn inject(
    function: *const c_char,
    spared: u32,
    failures: u32,
    result: vk::Result,
) {
    // SAFETY: the tests pass a C string.
    state().rules.insert(
        unsafe { text(function) },
        Rule {
            spared,
            failures,
            result,
        },
    );
}

/// Ends all rules, and returns how many calls they have failed.
#[unsafe(no_mangle)]
extern "C" fn heal() -> i64 {
    state().rules.clear();
    mem::take(&mut state().injected)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn alive(function: *const c_char) -> i64 {
    // SAFETY: the tests pass a C string.
    state()
        .alive
        .get(unsafe { text(function) }.as_str())
        .copied()
        .unwrap_or(0)
}

pub fn failure(function: &str) -> Option<vk::Result> {
    let mut state = state();
    let rule = state.rules.get_mut(function)?;
    if rule.spared > 0 {
        rule.spared -= 1;
        return None;
    }
    rule.failures = rule.failures.checked_sub(1)?;
    let result = rule.result;
    state.injected += 1;
    Some(result)
}

pub fn count(function: &'static str, change: i64) {
    *state().alive.entry(function).or_default() += change;
}

/// What a device and its queues have in common.
pub fn table_of(handle: impl Handle) -> usize {
    // SAFETY: every dispatchable handle points to its dispatch table's address.
    unsafe { *(handle.as_raw() as *const usize) }
}

pub fn has_hung(table: usize) -> bool {
    state().dead.get(&table) == Some(&vk::Result::TIMEOUT)
}

/// What a call returns instead of doing its work.
pub fn fate(function: &str, handle: impl Handle) -> Option<vk::Result> {
    let table = table_of(handle);
    let dead = state().dead.get(&table).copied();
    let result = dead.or_else(|| failure(function))?;
    if matches!(result, vk::Result::ERROR_DEVICE_LOST | vk::Result::TIMEOUT) {
        state().dead.insert(table, result);
    }
    Some(result)
}

/// The next device may get the same dispatch table.
pub fn forget(device: vk::Device) {
    state().dead.remove(&table_of(device));
}
