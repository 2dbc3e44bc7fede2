//! The bus's messages, in the terms of the command line.

use gst::MessageView;

use super::messages;
use super::pipeline::SINKS;
use crate::input::Input;
use crate::results::score_text;
use crate::terminal::clock;

/// The properties that the element's advice names. Each has a flag of the same name.
const PROPERTIES: [&str; 12] = [
    "pairing",
    "offset",
    "max-delay",
    "max-memory",
    "ref-skip",
    "dist-skip",
    "start-frame",
    "num-frames",
    "size",
    "scaler",
    "device",
    "import",
];

/// An error or a warning of the element's, with files for pads and flags for properties.
pub fn text_of(message: &gst::Message, inputs: &[Input; 2]) -> Option<String> {
    let error = match message.view() {
        MessageView::Error(error) => error.error(),
        MessageView::Warning(warning) => warning.error(),
        _ => return None,
    };
    let translate = |word: &str| match word.split_once('=') {
        Some(("offset", value)) => {
            let rest =
                value.trim_start_matches(|letter: char| letter == '-' || letter.is_ascii_digit());
            let nanoseconds = value[..value.len() - rest.len()].parse::<f64>();
            nanoseconds.map_or_else(
                |_| format!("--{word}"),
                |time| format!("--offset={}ms{rest}", time / 1e6),
            )
        }
        Some((name, _)) if PROPERTIES.contains(&name) => format!("--{word}"),
        _ => match SINKS
            .iter()
            .zip(inputs)
            .find(|(sink, _)| word.contains(**sink))
        {
            Some((sink, input)) => word.replace(sink, &input.name),
            None => word.into(),
        },
    };
    Some(
        error
            .message()
            .split(' ')
            .map(translate)
            .collect::<Vec<_>>()
            .join(" "),
    )
}

/// An error of a demuxer or a decoder. GStreamer's own words speak of elements and streams.
pub fn input_error(error: &gst::glib::Error) -> String {
    match error.kind() {
        Some(gst::StreamError::TypeNotFound) => {
            "it is in no video format that GStreamer knows; raw YUV needs -w, -h, -p and -b".into()
        }
        Some(gst::StreamError::WrongType) => {
            "it cannot be decoded: GStreamer finds no video in it".into()
        }
        _ => format!(
            "it cannot be decoded: {}",
            error.message().trim_end_matches('.').replace('\n', " ")
        ),
    }
}

/// What people want to hear of the element's other messages.
pub fn news(message: &gst::StructureRef) -> Vec<String> {
    let time = || messages::time(message, "running-time").map(clock);
    let line = || match message.name().as_str() {
        "vmafcompare-alarm" => {
            let change = if message.get("raised").ok()? {
                "raised"
            } else {
                "cleared"
            };
            let worst = message
                .get::<f64>("worst")
                .ok()
                .filter(|worst| worst.is_finite());
            let worst = worst
                .map(|worst| format!(" (worst {})", score_text(worst)))
                .unwrap_or_default();
            Some(format!(
                "alarm {} {change} at {}{worst}",
                message.get::<&str>("alarm").ok()?,
                time().unwrap_or("?".into())
            ))
        }
        "vmafcompare-alignment" => match message.get::<&str>("state").ok()? {
            "locked" => {
                let [dropped, repeated] =
                    ["dropped", "repeated"].map(|name| message.get::<u64>(name).unwrap_or(0));
                let delay = message.get::<i64>("delay").ok()? as f64 / 1e6;
                Some(format!(
                    "aligned: delay {delay:.0} ms, {dropped} dropped, {repeated} repeated"
                ))
            }
            "lost" => Some("alignment lost".into()),
            _ => None,
        },
        _ => None,
    };
    let mut lines = Vec::from_iter(line());
    if let (Ok(passes), Ok(frames)) = (
        message.get::<&gst::StructureRef>("passes"),
        message.get::<u64>("frames"),
    ) {
        let each = |time: u64| time as f64 / 1e3 / frames.max(1) as f64;
        lines.extend(passes.iter().filter_map(|(pass, time)| {
            Some(format!("{:10.1} µs a pair: {pass}", each(time.get().ok()?)))
        }));
    }
    lines
}
