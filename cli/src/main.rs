//! The `vmafcompare` command.

fn main() {
    vmafcompare_cli::main()
}
