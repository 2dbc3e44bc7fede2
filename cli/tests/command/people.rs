//! What people read: progress, the summary and the manual.

use vmafcompare_tests::picture::Picture;

use crate::{Desk, PSNR, SMALL};

/// A bright column tells each frame's number. The distorted frames are a step brighter, and far more so at two dips.
pub fn desk_with_dips() -> Desk {
    let picture = |frame: usize, error: u16| {
        Picture::from_fn(SMALL, |component, x, _| match component {
            0 => error + if x == frame { 180 } else { 60 },
            _ => 128,
        })
    };
    let error = |frame| {
        [(7, 20), (41, 40)]
            .into_iter()
            .find(|&(at, _)| at == frame)
            .map_or(1, |(_, error)| error)
    };
    Desk::with(
        &(0..50)
            .map(|frame| (picture(frame, 0), picture(frame, error(frame))))
            .collect(),
    )
}

#[test]
fn the_summary_has_the_means_the_lows_and_the_worst_moments() {
    let desk = desk_with_dips();
    let summary = desk
        .run(&format!("ref.y4m dis.y4m {PSNR} -o log.json"))
        .ok()
        .stdout;
    let log = desk.json("log.json");
    let shown = |name: &str| {
        format!(
            "{:.3}",
            log["pooled_metrics"]["psnr_y"][name].as_f64().unwrap()
        )
    };
    let row: Vec<_> = summary
        .lines()
        .find(|line| line.starts_with("psnr_y"))
        .unwrap()
        .split_whitespace()
        .collect();
    assert_eq!(
        [row[1], row[2], row[5], row[6]],
        ["mean", "harmonic_mean", "min", "max"].map(shown)
    );
    assert!(summary.starts_with("50 frames at 64x48, 8-bit") && summary.contains("1% low"));
    assert!(
        summary.contains("16.090 at 0:01.640 (frame 41), 22.110 at 0:00.280 (frame 7)"),
        "{summary}"
    );
}

#[test]
fn progress_shows_only_on_a_terminal() {
    let desk = Desk::small(8);
    let on_terminal = |flags| {
        desk.shell(&format!(
            "TERM=xterm script -qec '$VMAFCOMPARE ref.y4m dis.y4m {PSNR} {flags}' /dev/null"
        ))
        .ok()
        .stdout
    };
    let shown = on_terminal("");
    assert!(
        ["%", " fps ", " left"]
            .iter()
            .all(|part| shown.contains(part)),
        "{shown}"
    );
    assert!(!on_terminal("-q").contains(" left"));
    assert!(
        desk.run(&format!("ref.y4m dis.y4m {PSNR}"))
            .ok()
            .complaints()
            .is_empty()
    );
}

#[test]
fn help_completions_and_the_manual_name_the_flags() {
    let desk = Desk::new();
    for line in [
        "-h",
        "--help",
        "completions bash",
        "completions zsh",
        "completions fish",
    ] {
        let text = desk.run(line).ok().stdout;
        assert!(
            text.contains("fail-below") && text.contains("merge"),
            "{line}"
        );
    }
    let completed = desk.shell("source <($VMAFCOMPARE completions bash); COMP_WORDS=(vmafcompare --rep) COMP_CWORD=1; _vmafcompare vmafcompare --rep vmafcompare; echo $COMPREPLY");
    assert_eq!(completed.ok().stdout, "--report\n");
    let page = desk.run("man").ok().stdout;
    assert!(
        [
            ".TH vmafcompare 1",
            "fail\\-below",
            "vmafcompare models install",
            "Exit status"
        ]
        .iter()
        .all(|part| page.contains(part))
    );
}

#[test]
fn devices_say_what_they_import() {
    let desk = Desk::small(1);
    let listing = desk.run("devices").ok().stdout;
    let log = desk.log(&format!("ref.y4m dis.y4m {PSNR}"));
    assert!(
        listing.starts_with("0: ")
            && listing.contains(log["vmafcompare"]["device"].as_str().unwrap()),
        "{listing}"
    );
    for route in ["dmabuf", "va", "cuda", "upload"] {
        let line = listing
            .lines()
            .find(|line| line.trim_start().starts_with(route))
            .expect(route);
        assert!(line.contains(" yes") || line.contains(" no: "), "{line}");
    }
}
