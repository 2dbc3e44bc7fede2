//! How `live-monitor` reads its file.

use vmafcompare_tests::process::run;

use crate::monitor::live_monitor;

const SAMPLE: &str = include_str!("../../channels.toml");

/// `--check` starts no source.
fn check(contents: impl AsRef<[u8]>) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    run(live_monitor().arg("--check").arg(file.path()))
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let clean = check(SAMPLE).unwrap();
    assert!(
        clean.contains("\"Télé Sport\"\n") && clean.contains("max-delay: 4000000000\n"),
        "{clean}"
    );
    let marked = format!("\u{feff}{SAMPLE}");
    let forms: [Vec<u8>; 6] = [
        marked.replace('\n', "\r\n").into(),
        SAMPLE.replace('\n', "\r").into(),
        SAMPLE.replace(" = ", "\u{a0}=\u{200b}\t").into(),
        SAMPLE.replace('\n', " \u{a0}\n\u{3000}").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for (number, form) in forms.iter().enumerate() {
        assert_eq!(check(form).as_ref(), Ok(&clean), "form {number}");
    }
    assert!(
        check(SAMPLE.replace("News HD", "News\u{a0}HD"))
            .unwrap()
            .contains(r"News\u{a0}HD")
    );
}

#[test]
fn mistakes_are_named() {
    let cases = [
        (
            "[channel.settings]",
            "[settings]",
            "unknown key \"settings\"",
        ),
        ("distorted =", "distored =", "unknown key \"distored\""),
        ("max-delay", "max_delay", "\"max_delay\""),
        ("name = \"News HD\"", "", "it needs name"),
        (
            "Télé Sport",
            "News HD",
            "two channels are called \"News HD\"",
        ),
        ("4_000_000_000", "-1", "max-delay"),
        ("4_000_000_000", "4.5", "max-delay"),
        ("subsample = 2", "subsample = 0", "subsample"),
        ("subsample = 2", "pairing = 'best'", "\"best\""),
        ("\"psnr\"", "\"pnsr\"", "pnsr"),
        ("hold=2s", "hold=2", "is not a time"),
        ("subsample = 2", "window = 0", "window may not be 0"),
        ("subsample = 2", "subsample 2", "line 23"),
        ("rtpjitterbuffer", "rtpjitter", "no element \"rtpjitter\""),
        (SAMPLE, "", "no [[channel]]"),
    ];
    for (right, wrong, cause) in cases {
        let error = check(SAMPLE.replacen(right, wrong, 1)).expect_err(wrong);
        assert!(error.contains(cause), "{wrong}: {error}");
    }
    assert!(check(b"name = 'T\xe9l\xe9'").unwrap_err().contains("UTF-8"));
}
