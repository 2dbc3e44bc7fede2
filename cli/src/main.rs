//! The `vmafcompare` command.

#![forbid(unsafe_code)]

mod models;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Manage Netflix's VMAF models
    #[command(subcommand)]
    Models(Models),
}

#[derive(Subcommand)]
enum Models {
    /// Put the models and their licence where the element finds them, checking each one's SHA-256
    Install {
        /// A checkout of Netflix/vmaf, its model folder, an earlier installation, or a mirror's URL
        /// [default: Netflix's repository]
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
        /// [default: vmaf/model in the user's data folder]
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
    },
}

fn main() -> ExitCode {
    let Command::Models(Models::Install { from, to }) = Command::parse();
    match models::install(from, to) {
        Ok(folder) => {
            eprintln!("The models are in {}", folder.display());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("vmafcompare: {error:#}");
            ExitCode::FAILURE
        }
    }
}
