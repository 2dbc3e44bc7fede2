//! Every message as a JSON object on a line of its own.

use std::io::{self, Write};

use gst::glib;
use serde_json::{Map, Value};

use super::{Layout, Out};
use crate::report::PairInfo;
use crate::report::messages::FrameFields;
use crate::scoring::Column;

#[derive(Default)]
pub struct JsonLines {
    /// From the first frame's columns, which every frame has.
    frame_fields: Option<FrameFields>,
}

impl Layout for JsonLines {
    fn frame(
        &mut self,
        out: &mut Out,
        pair: &PairInfo,
        columns: &[Column],
        scores: &[f64],
    ) -> io::Result<()> {
        let message = self
            .frame_fields
            .get_or_insert_with(|| FrameFields::new(columns))
            .message(pair, scores);
        self.note(out, &message)
    }

    /// The fields have an object of their own, because a model may have any name.
    fn note(&mut self, out: &mut Out, message: &gst::StructureRef) -> io::Result<()> {
        let now = glib::DateTime::now_utc().and_then(|now| now.format("%Y-%m-%dT%H:%M:%S.%fZ"));
        let (now, name) = (
            now.map_err(io::Error::other)?,
            Value::from(message.name().as_str()),
        );
        // One write for the whole line. Even so, a reader can catch it halfway.
        let line = format!(
            "{{\"message\":{name},\"time\":\"{now}\",\"fields\":{}}}\n",
            fields(message)
        );
        out.write_all(line.as_bytes())?;
        out.flush()
    }
}

fn fields(message: &gst::StructureRef) -> Value {
    Value::Object(
        message
            .iter()
            .map(|(name, value)| (name.to_string(), to_json(value)))
            .collect::<Map<_, _>>(),
    )
}

fn to_json(value: &glib::SendValue) -> Value {
    if let Ok(number) = value.get::<f64>() {
        number.into()
    } else if let Ok(number) = value.get::<u64>() {
        // The largest is GStreamer's unknown time.
        Some(number).filter(|&number| number != u64::MAX).into()
    } else if let Ok(number) = value.get::<i64>() {
        number.into()
    } else if let Ok(flag) = value.get::<bool>() {
        flag.into()
    } else if let Ok(text) = value.get::<Option<&str>>() {
        text.into()
    } else if let Ok(items) = value.get::<gst::ArrayRef>() {
        items.iter().map(to_json).collect()
    } else if let Ok(inner) = value.get::<&gst::StructureRef>() {
        fields(inner)
    } else {
        gst::prelude::GstValueExt::serialize(&**value)
            .ok()
            .map(String::from)
            .into()
    }
}
