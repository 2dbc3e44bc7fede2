//! Reading the manual.

use vmafcompare_tests::environment::root;

/// The path of every page, from the root.
pub fn names() -> Vec<String> {
    let pages_in = |folder: &'static str| {
        let files = std::fs::read_dir(root().join(folder)).unwrap();
        files.map(move |file| format!("{folder}{}", file.unwrap().file_name().display()))
    };
    ["", "docs/"]
        .into_iter()
        .flat_map(pages_in)
        .filter(|name| name.ends_with(".md"))
        .collect()
}

pub fn read(name: &str) -> String {
    std::fs::read_to_string(root().join(name)).unwrap()
}

/// The commands in a page's code blocks, each on one line.
pub fn commands(page: &str) -> Vec<String> {
    let mut commands = Vec::new();
    for block in page
        .split("```")
        .skip(1)
        .step_by(2)
        .map(|block| block.replace("\\\n", ""))
    {
        let (language, lines) = block.split_once('\n').unwrap();
        // The Python package's tests run these.
        if language == "python" {
            continue;
        }
        let prompt = if language == "console" { "$ " } else { "" };
        commands.extend(
            lines
                .lines()
                .filter_map(|line| line.trim().strip_prefix(prompt))
                .map(String::from),
        );
    }
    commands
}

/// What a page has outside its code blocks.
pub fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// What stands between backticks.
pub fn quoted(text: &str) -> Vec<&str> {
    text.split('`').skip(1).step_by(2).collect()
}

/// From the heading that starts with `heading` to the next one.
pub fn section<'a>(page: &'a str, heading: &str) -> &'a str {
    page.split("\n## ")
        .find(|section| section.starts_with(heading))
        .unwrap_or_else(|| panic!("no {heading}"))
}

/// The cells of each table row that starts with a quoted name.
pub fn rows(text: &str) -> Vec<Vec<&str>> {
    let rows = text.lines().filter(|line| line.starts_with("| `"));
    rows.map(|row| row.trim_matches('|').split(" | ").map(str::trim).collect())
        .collect()
}
