//! `vmafcompare monitor`, under the name that it has as an example.

fn main() {
    let command = ["vmafcompare", "monitor"].map(Into::into);
    let flags = std::env::args_os().skip(1);
    vmafcompare_cli::main(command.into_iter().chain(flags).collect())
}
