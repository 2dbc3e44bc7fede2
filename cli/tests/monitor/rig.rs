//! A running monitor, seen as its operator sees it.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use vmafcompare_tests::process::{Running, TIMEOUT, command};

/// Values by name and labels, without the prefix.
pub type Samples = BTreeMap<String, f64>;

pub fn monitor() -> Command {
    let mut command = command(env!("CARGO_BIN_EXE_vmafcompare"));
    command.args(["monitor", "--listen", "127.0.0.1:0"]);
    command
}

pub struct Monitor {
    pub program: Running,
    pub address: String,
}

impl Monitor {
    pub fn start(command: &mut Command) -> Self {
        let mut program = Running::start(command);
        let address = program
            .wait_for("Serving")
            .split('/')
            .nth(2)
            .unwrap()
            .into();
        Self { program, address }
    }

    pub fn with_config(folder: &Path, text: &str) -> Self {
        fs::write(folder.join("channels.toml"), text).unwrap();
        Self::start(monitor().arg("channels.toml").current_dir(folder))
    }

    pub fn get(&self, path: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let mut response = String::new();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    pub fn scrape(&self) -> Samples {
        let response = self.get("/metrics");
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        assert!(
            head.contains("200 OK") && head.contains("text/plain; version=0.0.4"),
            "{head}"
        );
        let sample = |line: &str| {
            let (series, value) = line
                .strip_prefix("vmafcompare_")
                .expect(line)
                .rsplit_once(' ')
                .unwrap();
            (series.to_owned(), value.parse().unwrap())
        };
        body.lines()
            .filter(|line| !line.starts_with('#'))
            .map(sample)
            .collect()
    }

    /// Scrapes until `series` has a value that is `wanted`.
    pub fn scrape_until(&self, series: &str, wanted: impl Fn(f64) -> bool) -> Samples {
        let start = Instant::now();
        loop {
            let samples = self.scrape();
            if samples.get(series).is_some_and(|&value| wanted(value)) {
                return samples;
            }
            assert!(
                start.elapsed() < TIMEOUT,
                "waited in vain for {series}: {samples:#?}"
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

pub fn read_log(path: &Path) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
