//! Choosing metrics, and those that need the frame rate.

use vmafcompare_tests::{clips, content};

use crate::{Desk, SMALL, frames, undivided};

#[test]
fn the_list_has_each_metrics_direction_and_range() {
    let listed = Desk::new().run("metrics").ok().stdout;
    let row = |name: &str| {
        listed
            .lines()
            .find(|line| line.split(' ').next() == Some(name))
            .unwrap()
    };
    assert!(row("cvvdp").contains("higher") && row("cvvdp").contains("10 JOD"));
    assert!(row("butteraugli").contains("lower") && row("butteraugli").contains("map"));
    assert!(row("blur").contains("alone") && row("vmaf").contains("0 to 100"));
}

#[test]
fn a_high_rate_gets_a_hint_unless_a_model_is_named() {
    let clip = content::moving(SMALL, 2, 1);
    let desk = Desk::new();
    desk.write("a.yuv", clips::raw(&clip.reference));
    let said = |flags: &str| {
        desk.run(&format!("a.yuv a.yuv -w 64 -h 48 -p 420 -b 8 {flags}"))
            .ok()
            .stderr
    };
    assert!(said("--fps 60").contains("--model vmaf_v1.0.16_hfr_3d0h"));
    for flags in ["--fps 30", "--fps 60 -m vmaf_v0.6.1", "--fps 60 -q"] {
        assert!(!said(flags).contains("Hint"), "{flags}");
    }
    desk.run("a.yuv a.yuv -w 64 -h 48 -p 420 -b 8 -n --feature xpsnr")
        .fails(1, &["--fps"]);
}

/// At this rate ColorVideoVDP reads further back than motion does.
#[test]
fn chunks_merge_to_a_single_runs_xpsnr_and_cvvdp() {
    let clip = content::moving(SMALL, 40, 1);
    let desk = Desk::new();
    desk.write("a.yuv", clips::raw(&clip.reference));
    desk.write("b.yuv", clips::raw(&clip.distorted));
    let run = "a.yuv b.yuv -w 64 -h 48 -p 420 -b 8 --fps 60 -n --feature xpsnr --feature cvvdp";
    for (name, start, count) in [("a", 0, 5), ("b", 5, 28), ("c", 33, 7)] {
        desk.run(&format!(
            "{run} --start {start} --frames {count} -o {name}.json"
        ))
        .ok();
    }
    let whole = desk.log(run);
    assert_eq!(frames(&whole).len(), 40);
    assert_eq!(
        undivided(desk.log("merge a.json b.json c.json")),
        undivided(whole)
    );
}

#[needs::needs("ffmpeg")]
#[test]
fn two_images_are_scored_as_stills() {
    let desk = Desk::small(1);
    desk.shell("for name in ref dis; do ffmpeg -v error -i $name.y4m $name.png; done")
        .ok();
    let score = |options: &str| {
        desk.log(&format!("ref.png dis.png -n --feature cvvdp{options}"))["pooled_metrics"]["cvvdp"]
            ["mean"]
            .clone()
    };
    assert_eq!(score(""), score("=fps=0"));
    assert_ne!(score(""), score("=fps=25"));
}
