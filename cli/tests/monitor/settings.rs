//! How the monitor reads its file and its flags.

use vmafcompare_tests::process::run;

use crate::rig::monitor;

const SAMPLE: &str = include_str!("../../../examples/channels.toml");

/// `--check` starts no source.
fn check(contents: impl AsRef<[u8]>) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    run(monitor().arg("--check").arg(file.path()))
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
        ("udp://127.0.0.1:5000", "upd://127.0.0.1:5000", "upd://"),
        (SAMPLE, "", "no [[channel]]"),
    ];
    for (right, wrong, cause) in cases {
        let error = check(SAMPLE.replacen(right, wrong, 1)).expect_err(wrong);
        assert!(error.contains(cause), "{wrong}: {error}");
    }
    assert!(check(b"name = 'T\xe9l\xe9'").unwrap_err().contains("UTF-8"));
}

fn check_flags(line: &str) -> Result<String, String> {
    run(monitor().arg("--check").args(line.split_whitespace()))
}

#[test]
fn one_url_is_watched_alone_and_two_are_compared() {
    let alone = check_flags("udp://@:5002 --set features=blur").unwrap();
    assert!(
        alone.starts_with("\"udp://0.0.0.0:5002\"\n  distorted: "),
        "{alone}"
    );
    assert!(
        alone.contains("features: blur") && !alone.contains("ref-loss"),
        "{alone}"
    );
    let both =
        check_flags("udp://127.0.0.1:5000 udp://127.0.0.1:5002 --name One --max-delay 4s").unwrap();
    assert!(
        both.contains("max-delay: 4000000000") && both.contains("|mismatch\n"),
        "{both}"
    );

    let mistakes = [
        ("udp://127.0.0.1:5002 --max-delay 4s", "max-delay"),
        ("udp://127.0.0.1:5002 --alarms mismatch", "mismatch"),
        ("udp://127.0.0.1:5002 --set threads=99999", "threads"),
        ("udp://127.0.0.1:5002 --ignore logo", "logo"),
        ("ref.mp4 dis.mp4", "one or two URLs"),
    ];
    for (line, cause) in mistakes {
        let error = check_flags(line).expect_err(line);
        assert!(error.contains(cause), "{line}: {error}");
    }
}

#[test]
fn a_channels_own_settings_win_over_flags_which_apply_where_they_can() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let alone = "[[channel]]\nname = 'a/b.c'\ndistorted = 'udp://127.0.0.1:5008'\n";
    std::fs::write(&file, [SAMPLE, alone].concat()).unwrap();
    let line = format!("{} --max-delay 9s --log-dir logs", file.path().display());
    let read = check_flags(&line).unwrap();
    let delays = read
        .lines()
        .filter_map(|line| line.strip_prefix("  max-delay: "));
    assert_eq!(Vec::from_iter(delays), ["4000000000", "9000000000"]);
    assert!(
        read.contains("log-location: logs/a%2Fb%2Ec.jsonl"),
        "{read}"
    );
}

#[test]
fn no_mistake_shows_a_passphrase() {
    let secret = "passphrase=hush-hush-hush";
    let file = |line: String| check(format!("[[channel]]\nname = 'One'\n{line}"));
    let answers = [
        check_flags(&format!("srt://127.0.0.1:7001?{secret}")),
        check_flags(&format!("srt:/127.0.0.1:7001?{secret}")),
        check_flags(&format!("srt://127.0.0.1:port?{secret}")),
        check_flags(&format!(
            "udp://127.0.0.1:1 udp://127.0.0.1:2 srt://127.0.0.1:3?{secret}"
        )),
        check_flags("rtsp://me:hush-hush@127.0.0.1/camera"),
        file(format!("distorted = srt://127.0.0.1:7001?{secret}")),
        file(format!("distorted = 'srtsrc {secret} ! decodebin'")),
        file(format!(
            "distorted = 'udpsrc uri=srt://127.0.0.1:7001?{secret} ! nothing'"
        )),
        file(format!("distorted = 'srt:/127.0.0.1:7001?{secret}'")),
    ];
    for Ok(answer) | Err(answer) in answers {
        assert!(!answer.is_empty() && !answer.contains("hush"), "{answer}");
    }
}
