//! The status page. Its files never change: names and numbers reach it as JSON, which its script shows as text.

use parking_lot::Mutex;
use serde_json::{Value, json};
use vmafcompare::Lock;

use super::status::{HISTORY, Status};

pub const HTML: &str = include_str!("page.html");
pub const STYLE: &str = include_str!("page.css");
pub const SCRIPT: &str = include_str!("page.js");

/// Times are seconds before now, so the browser's clock does not matter.
pub fn data(statuses: &[Mutex<Status>]) -> Value {
    let channels = statuses.iter().map(|status| tile(&status.lock()));
    json!({ "span": HISTORY.as_secs(), "channels": Vec::from_iter(channels) })
}

fn tile(status: &Status) -> Value {
    let alarms = status.alarms.iter().filter_map(|(name, raised)| {
        let raised = raised.as_ref()?;
        Some(
            json!({ "name": name, "cause": raised.cause, "age": raised.since.elapsed().as_secs() }),
        )
    });
    let history = status.history.iter().map(|point| {
        let score = point.score.map(|score| score as f32);
        json!([point.time.elapsed().as_millis() as f64 / 1e3, score])
    });
    let lock = status.alignment.map(|alignment| match alignment.lock {
        Lock::Searching => "searching",
        Lock::Locked => "locked",
        Lock::Lost => "lost",
    });
    let locked = status
        .alignment
        .filter(|alignment| alignment.lock == Lock::Locked);
    let trouble = status.last_trouble.as_ref();
    let trouble = trouble.filter(|(time, _)| time.elapsed() < HISTORY);
    json!({
        "name": status.name,
        "inputs": status.inputs,
        "up": status.is_up,
        "key": status.main.as_ref().map(|main| &main.key),
        "masked": status.is_masked,
        "score": status.main_score(),
        "history": Vec::from_iter(history),
        "lock": lock,
        "delay": locked.map(|alignment| alignment.delay as f64 / 1e9),
        "restarts": status.restarts.values().sum::<u64>(),
        "alarms": Vec::from_iter(alarms),
        "trouble": trouble.map(|(time, text)| json!({ "text": text, "age": time.elapsed().as_secs() })),
    })
}
