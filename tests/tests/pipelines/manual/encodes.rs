//! The manual's recipes for tuning encoders, on real encodes by x264 and x265.

use std::sync::LazyLock;

use needs::needs;

use super::Recipe;
use super::desk::Desk;

const PAGE: &str = "docs/encodes.md";

pub const RECIPES: &[Recipe] = &[
    Recipe {
        page: PAGE,
        marks: &["ladder.html", "--series"],
        check: |lines| {
            DESK.run(
                &lines[0],
                0,
                &[
                    "6 encodes",
                    "BD-rate of hevc against h264 by vmaf: ",
                    "%, from ",
                ],
            );
            assert!(DESK.path("x265-40.json").is_file() && DESK.path("ladder.html").is_file());
            DESK.run(&lines[1], 0, &["BD-rate of old against new by vmaf: "]);
        },
    },
    Recipe {
        page: PAGE,
        marks: &["search"],
        check: |lines| _ = DESK.run(&lines[0], 0, &["meets the target", "misses", "\nUse "]),
    },
    Recipe {
        page: PAGE,
        marks: &["pairs.csv"],
        check: |lines| {
            std::fs::write(
                DESK.path("pairs.csv"),
                "reference,distorted\nmaster.mov,x264-30.mp4\nmaster.mov,x265-30.mp4\n",
            )
            .unwrap();
            DESK.run(&lines[0], 0, &["2 encodes: 2 scored"]);
            assert!(
                std::fs::read_to_string(DESK.path("results.csv"))
                    .unwrap()
                    .contains(",hevc,224,64,")
            );
        },
    },
    Recipe {
        page: PAGE,
        marks: &["masters/ released/", "masters/ candidate/"],
        check: |lines| {
            let copies = "mkdir masters released candidate; cp master.mov masters/a.mov; \
                cp x265-30.mp4 released/a.mp4; cp x265-40.mp4 candidate/a.mp4";
            DESK.run(&format!("sh -c '{copies}'"), 0, &[]);
            DESK.run(&lines[0], 0, &["1 scored"]);
            DESK.run(&lines[1], 3, &["1 failed", "the baseline has"]);
            assert!(DESK.path("quality.xml").is_file() && DESK.path("quality.md").is_file());
        },
    },
    Recipe {
        page: "docs/maps.md",
        marks: &["damage.mp4", "--map cambi"],
        check: |lines| {
            DESK.run(&lines[0], 0, &["8 frames at"]);
            DESK.run("ffprobe damage.mp4", 0, &["224x64"]);
            DESK.run(
                &super::with(&lines[1], "--start 1200", "--start 5"),
                0,
                &["3 frames at"],
            );
            assert!(DESK.path("banding/00007.png").is_file());
        },
    },
    Recipe {
        page: "docs/element.md",
        marks: &["vmafladder name="],
        check: |lines| {
            _ = DESK.run(
                &lines[0],
                0,
                &[
                    "pad=(string)dist_0",
                    "pad=(string)dist_1",
                    "frames=(guint64)30",
                ],
            )
        },
    },
    Recipe {
        page: "docs/element.md",
        marks: &["--bin abr-ladder"],
        check: |lines| {
            let line = super::programs::without_cargo(&lines[0]);
            let line = super::with(
                &line,
                "1920x1080@5000 1280x720@2500",
                "224x64@200 112x32@50",
            );
            DESK.run(
                &line,
                0,
                &["224x64-200k.mp4: vmaf ", "112x32-50k.mp4: vmaf "],
            );
        },
    },
];

/// It takes a while to fill, so all recipes share it.
static DESK: LazyLock<Desk> = LazyLock::new(|| {
    let desk = Desk::with("master.mov", "encode.mp4", 8);
    for (encoder, crf) in ["x264", "x265"]
        .into_iter()
        .flat_map(|encoder| [20, 30, 40].map(|crf| (encoder, crf)))
    {
        desk.run(&format!("ffmpeg -i master.mov -c:v lib{encoder} -preset veryfast -crf {crf} {encoder}-{crf}.mp4"), 0, &[]);
    }
    desk
});

#[needs("ffmpeg", "x265")]
#[test]
fn they_do_what_the_pages_say() {
    RECIPES.iter().for_each(Recipe::follow);
    std::fs::remove_dir_all(DESK.path("")).unwrap();
}
