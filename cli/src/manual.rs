//! Shell completions and the manual page, both made from the flags' definitions.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::args::Arguments;

pub fn completions(shell: Shell) -> io::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut Arguments::command(),
        env!("CARGO_PKG_NAME"),
        &mut script,
    );
    io::stdout().write_all(&script)
}

/// One page for the command and its subcommands.
pub fn page() -> io::Result<()> {
    let out = &mut io::stdout();
    let command = Arguments::command();
    let man = Man::new(command.clone());
    man.render_title(out)?;
    man.render_name_section(out)?;
    writeln!(
        out,
        ".SH SYNOPSIS\n.B vmafcompare\n[\\fIOPTIONS\\fR] \\fIREFERENCE DISTORTED\\fR"
    )?;
    writeln!(out, ".br\n.B vmafcompare\n\\fICOMMAND\\fR")?;
    man.render_options_section(out)?;
    writeln!(out, ".SH COMMANDS")?;
    describe_subcommands(out, &command, "vmafcompare")?;
    writeln!(
        out,
        ".SH NOTES\n.nf\n{}\n.fi",
        roff(
            &command
                .get_after_help()
                .cloned()
                .unwrap_or_default()
                .to_string()
        )
    )
}

fn describe_subcommands(
    out: &mut impl Write,
    parent: &clap::Command,
    prefix: &str,
) -> io::Result<()> {
    for command in parent.get_subcommands().filter(|of| !of.is_hide_set()) {
        let name = format!("{prefix} {}", command.get_name());
        let words = command
            .get_arguments()
            .filter(|argument| argument.get_help_heading().is_none() && !argument.is_hide_set())
            .map(|argument| {
                let value = argument
                    .get_value_names()
                    .map_or_else(|| argument.get_id().as_str(), |names| &names[0]);
                argument.get_long().map_or_else(
                    || format!(" {value}"),
                    |long| {
                        if argument.get_action().takes_values() {
                            format!(" [--{long} {value}]")
                        } else {
                            format!(" [--{long}]")
                        }
                    },
                )
            });
        let about = command.get_about().cloned().unwrap_or_default().to_string();
        writeln!(
            out,
            ".TP\n\\fB{name}\\fR{}\n{}",
            roff(&words.collect::<String>()),
            roff(&about)
        )?;
        describe_subcommands(out, command, &name)?;
    }
    Ok(())
}

fn roff(text: &str) -> String {
    text.replace('-', "\\-")
}
