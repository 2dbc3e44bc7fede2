//! The flags of `batch`, which are those of a comparison and a few more.

use clap::{Arg, Args, value_parser};

use super::Score;

#[derive(Args)]
#[command(mut_args = adapt)]
pub struct Batch {
    #[command(flatten)]
    pub score: Score,
    /// How many pairs are scored at once [default: 2 to 4, by the cores]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64), help_heading = "Batch")]
    pub jobs: Option<u8>,
    /// Score every pair, even those that an interrupted run of this command has done
    #[arg(long, help_heading = "Batch")]
    pub restart: bool,
}

fn adapt(flag: Arg) -> Arg {
    match flag.get_id().as_str() {
        "files" => flag.num_args(1..=2).required(true).value_name("LIST").help(
            "A CSV file with the columns reference and distorted, or a folder of references and one of encodes",
        ),
        "reference" | "distorted" | "series" => super::refused(flag, "it does not apply to a batch"),
        _ => flag,
    }
}
