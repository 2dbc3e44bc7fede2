//! The `vmafcompare` command.

fn main() {
    vmafcompare_cli::main(std::env::args_os().collect())
}
