//! The command line. docs/cli.md describes it.

mod analyze;
mod batch;
mod choices;
mod colour;
mod inputs;
mod monitor;
pub mod naming;
mod outputs;
mod presets;
mod score;
mod search;
mod settings;
mod threshold;
mod units;

use std::ffi::OsString;
use std::path::PathBuf;

pub use batch::Batch;
pub use choices::Choice;
use clap::{Arg, ArgAction, CommandFactory, Parser, Subcommand};
pub use inputs::{Decoders, Raw};
pub use monitor::Monitor;
pub use outputs::Outputs;
pub use score::Score;
pub use search::Search;
pub use settings::Settings;
pub use threshold::{MaxDrop, Threshold};

const EXAMPLES: &str = "\
Examples:
  vmafcompare ref.mp4 encode.mkv
  vmafcompare ref.y4m encode.mp4 --feature psnr -o scores.json --report report.html
  vmafcompare -r ref.yuv -d dis.yuv -w 1920 -h 1080 -p 420 -b 8 --json -o scores.json
  vmafcompare master.mov x264-*.mp4 x265-*.mp4 -o '{name}.json' --report ladder.html
  vmafcompare batch pairs.csv -o results.csv --fail-below vmaf=90
  vmafcompare analyze capture.ts --alarms 'freeze|black'
  vmafcompare exec -- ffmpeg -i encode.mp4 -i ref.mp4 -lavfi libvmaf -f null -
  vmafcompare monitor srt://:7001 udp://239.1.1.1:5000

Exit status: 0 scored, 1 error or incomplete, 2 bad command line, 3 threshold missed, 130 interrupted.";

#[derive(Parser)]
#[command(version, about, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(
    override_usage = "vmafcompare [OPTIONS] REFERENCE DISTORTED...\n       vmafcompare COMMAND"
)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
// As in libvmaf: -h is the height, -v the version, a flag may be shortened, and its last use counts.
#[command(
    disable_help_flag = true,
    disable_version_flag = true,
    infer_long_args = true,
    args_override_self = true
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print this help
    #[arg(long, action = ArgAction::Help, global = true)]
    help: (),
    /// Print the version
    #[arg(short, short_alias = 'V', long, action = ArgAction::Version)]
    version: (),
    #[command(flatten)]
    pub score: Score,
}

#[derive(Subcommand)]
pub enum Command {
    /// Measure a video that has no reference
    #[command(mut_args = analyze::adapt)]
    Analyze(Box<Score>),
    /// Score the pairs that a CSV file lists, or two folders whose files match by name
    Batch(Box<Batch>),
    /// Find the cheapest setting of an encoder that meets a target
    Search(Box<Search>),
    /// Watch live channels, with alarms, a status page and metrics for Prometheus
    Monitor(Box<Monitor>),
    /// Join the JSON logs of a title's chunks into the log of a single run
    Merge {
        /// The chunks' logs, in any order
        #[arg(required = true, value_name = "LOG")]
        logs: Vec<PathBuf>,
        #[command(flatten)]
        outputs: Box<Outputs>,
    },
    /// Run a program with our libvmaf in the place of its own, such as ffmpeg or a tool that runs that
    Exec {
        /// What scores [default: auto]
        #[arg(long, value_parser = ["auto", "vulkan", "cpu"])]
        backend: Option<String>,
        /// A number or a part of a name, as `vmafcompare devices` lists them [default: the best GPU, or else the CPU]
        #[arg(long)]
        device: Option<String>,
        /// The pictures' colorimetry, which libvmaf's interface does not carry; HDR models and metrics of colour need it
        #[arg(long, value_parser = ["bt601", "bt709", "srgb", "bt2020", "pq", "hlg"])]
        colour: Option<String>,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
        words: Vec<OsString>,
    },
    /// Score what the Python package asks for on standard input
    #[command(hide = true)]
    Worker,
    /// List the GPUs, with what each can import and why not, and the CPU
    Devices {
        /// Score by every hardware decoder and route, and compare with the CPU
        #[arg(long)]
        check: bool,
        /// A reference and its encode to check with [default: clips that are made here]
        #[arg(num_args = 2, value_names = ["REFERENCE", "DISTORTED"], requires = "check")]
        files: Vec<PathBuf>,
        /// One run of a check
        #[arg(long, hide = true)]
        pipeline: Option<String>,
    },
    /// List the metrics, with each one's range, direction and use
    Metrics,
    /// List or install Netflix's VMAF models
    Models {
        #[command(subcommand)]
        action: Option<Models>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, as roff
    Man,
}

#[derive(Subcommand)]
pub enum Models {
    /// Say of each of Netflix's models whether a file or the built-in copy is used
    List,
    /// Write Netflix's models and their licence to a folder, refusing any file that differs
    Install {
        /// A checkout of Netflix/vmaf, its model folder, an earlier installation, or a mirror's URL
        /// [default: VMAFCOMPARE_MODEL_SOURCE, else the built-in files]
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
        /// [default: vmaf/model in the user's data folder]
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
        /// Fail without the HDR models, which are not built in. With no source, download them from Netflix's repository
        #[arg(long)]
        hdr: bool,
    },
}

/// Hides a flag that a command has only because it shares its fields with another.
fn refused(flag: Arg, reason: &'static str) -> Arg {
    flag.hide(true)
        .value_parser(move |_: &str| Err::<String, _>(reason))
}

impl Arguments {
    /// Exits if the command line is wrong, or only asks for help.
    pub fn read(mut words: Vec<OsString>) -> Self {
        // With no height after it, -h can only be a call for help.
        let is_ours = !words.iter().any(|word| word == "--");
        if let Some(last) = words.last_mut().filter(|last| is_ours && *last == "-h") {
            *last = "--help".into();
        }
        Self::parse_from(words)
    }

    /// Exits as for any other mistake on the command line.
    pub fn refuse(mistake: &str) -> ! {
        Self::command()
            .error(clap::error::ErrorKind::ArgumentConflict, mistake)
            .exit()
    }
}
