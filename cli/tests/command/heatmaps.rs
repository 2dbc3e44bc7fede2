//! `--heatmap`.

use needs::needs;
use vmafcompare_tests::picture::Picture;

use crate::{Desk, LOSSLESS, PSNR, SMALL};

/// The damaged cell moves one to the right with each frame.
fn desk_with_a_patch() -> Desk {
    let picture = |patch: Option<usize>| {
        Picture::from_fn(SMALL, |component, x, y| match component {
            0 if (Some(x / 16), y / 16) == (patch, 1) => 120,
            0 => 60,
            _ => 128,
        })
    };
    Desk::with(
        &(0..4)
            .map(|frame| (picture(None), picture(Some(frame))))
            .collect(),
    )
}

/// For each picture, the column of the cell in the middle row that is yellow.
fn hot_cells(desk: &Desk, input: &str) -> Vec<usize> {
    let pixels = desk
        .bounded("ffmpeg")
        .args(input.split(' '))
        .args(["-f", "rawvideo", "-pix_fmt", "rgb24", "-"])
        .output();
    let hot = |picture: &[u8]| {
        let middle = |cell: usize| &picture[3 * (24 * SMALL.width + 16 * cell + 8)..][..3];
        let hot = Vec::from_iter(
            (0..4).filter(|&cell| matches!(middle(cell), [200..=255, 200..=255, 0..150])),
        );
        assert_eq!(hot.len(), 1, "{input}");
        hot[0]
    };
    pixels
        .unwrap()
        .stdout
        .chunks(3 * SMALL.width * SMALL.height)
        .map(hot)
        .collect()
}

#[needs("ffmpeg")]
#[test]
fn the_patch_is_hot_in_a_video_and_in_numbered_pictures() {
    let desk = desk_with_a_patch();
    desk.encode("dis.y4m", &format!("{LOSSLESS} ! mp4mux"), "50%d.mp4");
    desk.run(&format!("ref.y4m 50%d.mp4 {PSNR} --heatmap heat.mp4"))
        .ok();
    assert_eq!(hot_cells(&desk, "-i heat.mp4"), [0, 1, 2, 3]);
    desk.run(&format!(
        "ref.y4m 50%d.mp4 {PSNR} --start 2 --heatmap maps/{{name}}-%02d.png"
    ))
    .ok();
    assert_eq!(desk.shell("ls maps").stdout, "50%d-02.png\n50%d-03.png\n");
    assert_eq!(hot_cells(&desk, "-pattern_type glob -i maps/*.png"), [2, 3]);
    desk.shell(
        "cat dis.y4m | $VMAFCOMPARE ref.y4m - --map psnr --start 1 --frames 1 --heatmap one.jpg",
    )
    .ok();
    assert_eq!(hot_cells(&desk, "-i one.jpg"), [1]);
}

#[test]
fn what_cannot_be_drawn_is_named_and_the_scores_are_kept() {
    let desk = desk_with_a_patch();
    let run = |flags: &str| {
        desk.run(&format!(
            "ref.y4m dis.y4m {PSNR} -o log.json --heatmap {flags}"
        ))
    };
    run("heat.mp4 --map vmaf").fails(1, &["VMAF itself has none"]);
    run("heat.nothing").fails(1, &["heat.nothing", ".mp4"]);
    run("heat.png").fails(1, &["heat.png", "%05d"]);
    assert!(crate::frames(&desk.json("log.json")).len() >= 2);
}
