//! An encoder turns the picture, and drops the tag that asked for it.

use needs::needs;

use super::{GOOD, POOR, case};
use crate::Desk;

const ONE: i32 = 1 << 16;

/// Copies an MP4 file of one track, and gives it the display matrix whose corner is (a, b), (c, d).
fn with_matrix(desk: &Desk, source: &str, [a, b, c, d]: [i32; 4], name: &str) {
    /// From the name of the track's header.
    const MATRIX_OFFSET: usize = 44;
    let mut bytes = desk.bytes(source);
    let header = bytes.windows(4).rposition(|name| name == b"tkhd").unwrap();
    let rows = [a, b, 0, c, d].map(i32::to_be_bytes).concat();
    bytes[header + MATRIX_OFFSET..][..rows.len()].copy_from_slice(&rows);
    desk.write(name, bytes);
}

#[needs("ffmpeg")]
#[test]
fn every_display_matrix_is_followed() {
    let desk = Desk::generated();
    for (matrix, remark) in [
        ([0, ONE, -ONE, 0], "reference was turned 90° clockwise,"),
        ([-ONE, 0, 0, -ONE], "turned 180°"),
        ([0, -ONE, ONE, 0], "turned 90° anticlockwise,"),
        ([-ONE, 0, 0, ONE], "was mirrored"),
        ([ONE, 0, 0, -ONE], "flipped top to bottom"),
        ([0, ONE, ONE, 0], "turned 90° clockwise and mirrored"),
        ([0, -ONE, -ONE, 0], "turned 90° anticlockwise and mirrored"),
    ] {
        with_matrix(&desk, "ref.mp4", matrix, "phone.mp4");
        desk.ffmpeg(&format!("-i phone.mp4 {POOR} upright.mp4"));
        desk.check(case("phone.mp4", "upright.mp4").says(remark));
    }
}

#[needs("ffmpeg")]
#[test]
fn a_turn_may_be_on_both_sides_or_turned_off() {
    let desk = Desk::generated();
    desk.ffmpeg(&format!(
        "-i src.y4m -vf crop=302:178 -pix_fmt yuv422p10le {GOOD} deep.mp4"
    ));
    desk.ffmpeg(&format!("-i deep.mp4 -pix_fmt yuv420p {POOR} deep-enc.mp4"));
    for name in ["deep", "deep-enc"] {
        with_matrix(
            &desk,
            &format!("{name}.mp4"),
            [0, ONE, -ONE, 0],
            &format!("{name}.mov"),
        );
    }
    desk.check(
        case("deep.mov", "deep-enc.mov")
            .reference("format=yuv444p10le")
            .says("distorted video was turned"),
    );
    let as_stored = |name| {
        case(name, "deep-enc.mp4")
            .flags("--autorotate false")
            .options(["-noautorotate", ""])
    };
    desk.check(as_stored("deep.mov"));

    with_matrix(
        &desk,
        "deep.mp4",
        [56756, 32768, -32768, 56756],
        "slanted.mov",
    );
    desk.run("slanted.mov deep-enc.mp4")
        .fails(1, &["slanted.mov", "30°", "--autorotate false"]);
    desk.check(as_stored("slanted.mov"));
}

#[needs("ffmpeg")]
#[test]
fn a_photographs_exif_is_followed() {
    let desk = Desk::generated().with_rgb();
    let plain = desk.bytes("a.jpg");
    for orientation in 2..=8 {
        // A segment with a TIFF header and a directory of one entry.
        let exif = [
            b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0".as_slice(),
            &[orientation, 0, 0, 0, 0, 0, 0],
        ];
        desk.write(
            "photo.jpg",
            [&plain[..2], &exif.concat(), &plain[2..]].concat(),
        );
        desk.ffmpeg("-i photo.jpg -q:v 12 small.jpg");
        desk.check(case("photo.jpg", "small.jpg").says("as its tags ask"));
    }
}
