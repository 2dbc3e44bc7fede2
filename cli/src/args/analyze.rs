//! The flags of `analyze`, which are those of a comparison that make sense for one video.

use clap::Arg;

/// By their fields' names.
const FOR_COMPARING: [&str; 23] = [
    "reference",
    "distorted",
    "ref_track",
    "model",
    "aom_ctc",
    "nflx_ctc",
    "size",
    "scaler",
    "ref_crop",
    "colour",
    "rates",
    "pairing",
    "offset",
    "max_delay",
    "ref_skip",
    "dist_skip",
    "gpumask",
    "frame_cnt",
    "series",
    "range_ref",
    "primaries_ref",
    "transfer_ref",
    "matrix_ref",
];
/// These take no value, and change nothing for one video.
const POINTLESS: [&str; 2] = ["no_prediction", "allow_shorter"];

pub fn adapt(flag: Arg) -> Arg {
    match flag.get_id().as_str() {
        "files" => flag.num_args(1).required(true).help(
            "Any file that FFmpeg reads, images such as %04d.png, y4m or raw YUV; - is standard input",
        ),
        "feature" => flag.help(format!(
            "A metric that needs no reference; repeatable [default: {}]",
            vmafcompare::Config::NO_REFERENCE_FEATURES
        )),
        "dist_crop" => flag.long("crop").help("The part to measure: WxH+X+Y"),
        "dist_track" => flag
            .long("track")
            .help("The video track, counted from 0 [default: the one that the file marks]"),
        "ignore" => flag.help("What is not measured: rectangles such as 100%x10%+0+90%, joined by |"),
        name if FOR_COMPARING.contains(&name) => super::refused(flag, "it is for comparing two videos"),
        name if POINTLESS.contains(&name) => flag.hide(true),
        _ => flag,
    }
}
