//! The manual's `gst-launch-1.0` lines, run as they are written.

use std::process::Command;

use vmafcompare_tests::environment::plugin_path;

/// What each `gst-launch-1.0` block of a page prints. All must succeed.
fn run_blocks(page: &str) -> Vec<String> {
    let blocks = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let run = |block: &str| {
        let with_plugin = "gst-launch-1.0() { command gst-launch-1.0 --gst-plugin-load=\"$PLUGIN\" \"$@\"; }";
        let mut shell = Command::new("bash");
        let output =
            shell.args(["-c", &format!("{with_plugin}\n{block}")]).env("PLUGIN", plugin_path()).output().unwrap();
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{block}\n{printed}");
        printed
    };
    blocks.filter(|block| block.starts_with("gst-launch-1.0")).map(run).collect()
}

#[test]
fn the_alignment_page_is_true() {
    let [by_index, by_content] = &run_blocks(include_str!("../../../docs/alignment.md"))[..] else {
        panic!("not two lines")
    };
    assert!(by_index.contains("set ref-skip=5"), "{by_index}");
    assert!(
        by_content.contains("state=(string)locked, delay=(gint64)0,") && !by_content.contains("(string)lost"),
        "{by_content}"
    );
}
