//! Messages on standard error. As in libvmaf, the latest context sets the level for the whole process.

use std::collections::BTreeSet;
use std::ffi::c_uint;
use std::io::Write;
use std::sync::Once;

use log::{Level, LevelFilter, Log, Metadata, Record};
use parking_lot::Mutex;

use crate::abi;

/// Beyond this many, further remarks may repeat.
const MAX_REMEMBERED: usize = 256;

struct Logger {
    /// Some callers open a context for each picture, and each would say the same.
    remarks: Mutex<BTreeSet<String>>,
}

static LOGGER: Logger = Logger {
    remarks: Mutex::new(BTreeSet::new()),
};

pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        // Nothing else in this shared object sets a logger.
        let _ = log::set_logger(&LOGGER);
        log::set_max_level(LevelFilter::Info);
    });
}

pub fn set_level(level: c_uint) {
    log::set_max_level(match level {
        abi::LOG_NONE => LevelFilter::Off,
        abi::LOG_ERROR => LevelFilter::Error,
        abi::LOG_WARNING => LevelFilter::Warn,
        abi::LOG_INFO => LevelFilter::Info,
        _ => LevelFilter::Debug,
    });
}

impl Logger {
    fn is_new(&self, remark: &str) -> bool {
        let mut remarks = self.remarks.lock();
        if remarks.len() < MAX_REMEMBERED {
            remarks.insert(remark.into())
        } else {
            !remarks.contains(remark)
        }
    }
}

impl Log for Logger {
    /// The layers below explain their decisions, which only someone who is debugging wants.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
            || log::max_level() >= LevelFilter::Debug
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let message = record.args().to_string();
        let label = match record.level() {
            Level::Error => "error: ",
            Level::Warn | Level::Info if !self.is_new(&message) => return,
            Level::Warn => "warning: ",
            _ => "",
        };
        let line = format!(
            "vmafcompare: {label}{}\n",
            vmafcompare_core::printable(&message)
        );
        let _ = std::io::stderr().write_all(line.as_bytes());
    }

    fn flush(&self) {}
}
