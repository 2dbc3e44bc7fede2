//! Starting a program with the plugin at hand, and waiting for what it prints.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use vmafcompare_tests::environment;

/// Only a test that fails waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// It holds nothing but the plugin.
static PLUGIN_FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let (plugin, folder) = (environment::plugin_path(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins"));
    let link = folder.join(plugin.file_name().unwrap());
    std::fs::create_dir_all(&folder).unwrap();
    if link.read_link().ok().as_ref() != Some(&plugin) {
        let _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(plugin, link).unwrap();
    }
    folder
});

pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("GST_PLUGIN_PATH", &*PLUGIN_FOLDER).env("LC_ALL", "C.UTF-8");
    command
}

/// Standard output, or standard error if the program failed.
pub fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    match output.status.code() {
        Some(0) => Ok(text(output.stdout)),
        Some(1 | 2) => Err(text(output.stderr)),
        _ => panic!("{}: {}", output.status, text(output.stderr)),
    }
}

/// Dropping it kills the program.
pub struct Running {
    pub child: Child,
    /// What has been read so far.
    pub lines: Vec<String>,
    output: Receiver<String>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, output)) = (BufReader::new(child.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines: Vec::new(), output }
    }

    /// Reads on to the next line that holds `text`.
    pub fn wait_for(&mut self, text: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let line = self.output.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            let line = line.unwrap_or_else(|error| panic!("no {text:?} ({error}) after {:#?}", self.lines));
            self.lines.push(line.clone());
            if line.contains(text) {
                return line;
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
