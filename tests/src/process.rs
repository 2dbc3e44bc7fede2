//! Programs in processes of their own. No wait for one is endless, and a hang shows what it had printed.

use std::net::UdpSocket;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use crate::environment::plugin_path;

/// Only a test that fails waits this long.
pub const TIMEOUT: Duration = Duration::from_secs(120);
/// How much a failure shows of what a program has printed, which is a lot for a live run.
const BYTES_SHOWN: usize = 32 << 10;
const POLL: Duration = Duration::from_millis(5);

/// This folder holds nothing but the plugin, since GStreamer loads every library in a folder of plugins.
static PLUGIN_FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let plugin = plugin_path();
    let folder = plugin.with_file_name("plugins");
    let name = plugin.file_name().unwrap();
    std::fs::create_dir_all(&folder).unwrap();
    if let Err(error) =
        std::os::unix::fs::symlink(PathBuf::from("..").join(name), folder.join(name))
    {
        assert_eq!(error.kind(), std::io::ErrorKind::AlreadyExists);
    }
    folder
});

/// What `GST_PLUGIN_PATH` must name for a program to find the plugin.
pub fn plugin_folder() -> &'static Path {
    &PLUGIN_FOLDER
}

/// The program finds the plugin as if that were installed.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command
        .env("GST_PLUGIN_PATH", plugin_folder())
        .env("LC_ALL", "C.UTF-8");
    command
}

/// Like [`Command::output`].
pub fn output(command: &mut Command) -> Output {
    Running::start(command).finish()
}

/// Standard output, or standard error if the program failed.
pub fn run(command: &mut Command) -> Result<String, String> {
    let output = output(command);
    let text = |bytes| String::from_utf8(bytes).unwrap();
    match output.status.code() {
        Some(0) => Ok(text(output.stdout)),
        Some(1 | 2) => Err(text(output.stderr)),
        _ => panic!("{}: {}", output.status, text(output.stderr)),
    }
}

/// Standard output, and then standard error.
pub fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

/// Gives the most memory that the child has had, once that has ended. The kernel's own count would start from this process's.
pub fn watch_peak_mebibytes(child: &Child) -> JoinHandle<u64> {
    let status_file = format!("/proc/{}/status", child.id());
    std::thread::spawn(move || {
        let peak = || {
            std::thread::sleep(POLL);
            let status = std::fs::read_to_string(&status_file).ok()?;
            let mut words = status.split_once("VmHWM:")?.1.split_whitespace();
            words.next()?.parse::<u64>().ok()
        };
        std::iter::from_fn(peak).last().unwrap_or(0) >> 10
    })
}

/// They lie below the ports that Linux hands out, where no sender or caller can take one before it is used.
pub fn free_udp_ports<const N: usize>() -> [u16; N] {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| fastrand::u16(10_000..30_000).into());
    let mut ports = std::iter::repeat_with(|| NEXT.fetch_add(1, Relaxed));
    let is_free = |&port: &u16| UdpSocket::bind(("127.0.0.1", port)).is_ok();
    [(); N].map(|()| ports.find(is_free).unwrap())
}

/// Dropping it kills the program.
pub struct Running {
    pub child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    /// The lines of standard output that have been waited past.
    lines_read: usize,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let child = command
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap())
            .spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        Self {
            child,
            stdout,
            stderr,
            lines_read: 0,
        }
    }

    /// Reads standard output on to the next line that holds `text`.
    pub fn wait_for(&mut self, text: &str) -> String {
        self.wait_until(&format!("{text:?}"), |this, _| {
            let printed = String::from_utf8_lossy(&read(&this.stdout)).into_owned();
            let whole_lines = printed
                .split_inclusive('\n')
                .filter_map(|line| line.strip_suffix('\n'));
            let mut unread = whole_lines
                .skip(this.lines_read)
                .inspect(|_| this.lines_read += 1);
            unread.find(|line| line.contains(text)).map(String::from)
        })
    }

    /// Interrupts the program as Ctrl-C does.
    pub fn interrupt(&self) {
        run(Command::new("sh")
            .arg("-c")
            .arg(format!("kill -INT {}", self.child.id())))
        .unwrap();
    }

    pub fn finish(mut self) -> Output {
        let status = self.wait_until("its end", |_, status| status);
        Output {
            status,
            stdout: read(&self.stdout),
            stderr: read(&self.stderr),
        }
    }

    fn wait_until<T>(
        &mut self,
        what: &str,
        found: impl Fn(&mut Self, Option<ExitStatus>) -> Option<T>,
    ) -> T {
        let start = Instant::now();
        loop {
            let status = self.child.try_wait().unwrap();
            if let Some(found) = found(self, status) {
                return found;
            }
            if status.is_some() || start.elapsed() > TIMEOUT {
                let [stdout, stderr] = [&self.stdout, &self.stderr].map(|file| end_of(&read(file)));
                panic!("waited in vain for {what} (exit: {status:?}) after:\n{stdout}\n{stderr}");
            }
            std::thread::sleep(POLL);
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn read(file: &NamedTempFile) -> Vec<u8> {
    std::fs::read(file).unwrap()
}

fn end_of(printed: &[u8]) -> String {
    String::from_utf8_lossy(&printed[printed.len().saturating_sub(BYTES_SHOWN)..]).into_owned()
}
