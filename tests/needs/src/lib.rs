//! `#[needs("cuda", "clips")]`, for a test that not every machine can run. docs/testing.md explains its use.
//!
//! Rust's test runner cannot ignore a test once it has started, so the choice is made when the test is compiled.
//! Nothing here looks at the machine: `scripts/test` does, and a test that runs without what it needs fails.

use std::env;

use proc_macro::{TokenStream, TokenTree};

/// Each line has a need's name and its meaning. The scripts read the file too.
const NAMES: &str = include_str!("../names.txt");
const REQUIRE: &str = "VMAFCOMPARE_REQUIRE";
/// Setting one of these variables requires its need.
const IMPLIED: [(&str, &str); 3] = [
    ("VMAFCOMPARE_CLIPS", "clips"),
    ("VMAFCOMPARE_FULL_SIZE", "full-size"),
    ("VMAFCOMPARE_FULL_SIZE", "slow"),
];

/// Ignores the test, with the reason, unless all of these needs are required. It stands above `#[test]`.
#[proc_macro_attribute]
pub fn needs(names: TokenStream, test: TokenStream) -> TokenStream {
    let mut required = env::var(REQUIRE).unwrap_or_default();
    // Cargo compiles a crate again when a variable that it names in `option_env!` changes.
    let mut prefix = format!("const _: Option<&str> = option_env!({REQUIRE:?});");
    for (variable, name) in IMPLIED {
        prefix += &format!("const _: Option<&str> = option_env!({variable:?});");
        if env::var_os(variable).is_some() {
            required += &format!(",{name}");
        }
    }
    // A `#[test]` above this attribute has been expanded already, and would never see an `#[ignore]`.
    let is_test_attribute = |token: TokenTree| token.to_string() == "[test]";
    if !test.clone().into_iter().any(is_test_attribute) {
        prefix += r##"compile_error!("#[needs] must stand above #[test]");"##;
    }
    match reason_to_ignore(&names.to_string().replace('"', ""), &required) {
        Ok(Some(reason)) => prefix += &format!("#[ignore = {reason:?}]"),
        Ok(None) => {}
        Err(message) => prefix += &format!("compile_error!({message:?});"),
    }
    let mut output: TokenStream = prefix.parse().unwrap();
    output.extend(test);
    output
}

/// Both lists are of names joined by commas.
fn reason_to_ignore(needed: &str, required: &str) -> Result<Option<String>, String> {
    let required = look_up(required).map_err(|error| format!("{REQUIRE}: {error}"))?;
    let missing: Vec<_> = look_up(needed)?
        .into_iter()
        .filter(|need| !required.contains(need))
        .map(|(name, meaning)| format!("{name} ({meaning})"))
        .collect();
    Ok((!missing.is_empty()).then(|| format!("needs {}", missing.join(" and "))))
}

/// Each name in the list, with its meaning.
fn look_up(list: &str) -> Result<Vec<(&str, &'static str)>, String> {
    let meaning = |name: &str| {
        NAMES
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))
            .ok_or_else(|| format!("tests/needs/names.txt has no need called {name:?}"))
    };
    list.split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(|name| Ok((name, meaning(name)?.trim())))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_runs_only_if_all_that_it_needs_is_required() {
        assert_eq!(
            reason_to_ignore("ffmpeg, clips", "clips,gpu,ffmpeg"),
            Ok(None)
        );
        assert_eq!(
            reason_to_ignore("ffmpeg, clips", ",clips"),
            Ok(Some("needs ffmpeg (the ffmpeg command)".into()))
        );
    }

    #[test]
    fn an_unknown_name_is_an_error_in_either_list() {
        assert!(
            reason_to_ignore("clip", "")
                .unwrap_err()
                .contains("\"clip\"")
        );
        assert!(
            reason_to_ignore("gpu", "gpu,cdua")
                .unwrap_err()
                .starts_with(REQUIRE)
        );
    }
}
