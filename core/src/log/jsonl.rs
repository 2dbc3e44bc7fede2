//! Every message as a JSON object on a line of its own.

use std::io::{self, Write};
use std::time::SystemTime;

use serde_json::Value as Json;

use super::layout::{Layout, Out};
use crate::event::{Message, PairInfo, Value};
use crate::model::Column;

pub struct JsonLines;

impl Layout for JsonLines {
    fn frame(
        &mut self,
        out: &mut Out,
        pair: &PairInfo,
        columns: &[Column],
        scores: &[f64],
    ) -> io::Result<()> {
        self.note(out, &Message::frame(pair, columns, scores))
    }

    /// The fields have an object of their own, because a model may have any name.
    fn note(&mut self, out: &mut Out, message: &Message) -> io::Result<()> {
        let name = message.name;
        let now = humantime::format_rfc3339_micros(SystemTime::now());
        // The whole line goes in one write. Even so, a reader can catch it halfway.
        let line = format!(
            "{{\"message\":\"{name}\",\"time\":\"{now}\",\"fields\":{}}}\n",
            fields(message)
        );
        out.write_all(line.as_bytes())?;
        out.flush()
    }
}

fn fields(message: &Message) -> Json {
    let fields = message.fields.iter();
    fields.map(|(name, value)| (name, to_json(value))).collect()
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::Flag(flag) => (*flag).into(),
        Value::Count(count) => (*count).into(),
        Value::Signed(number) => (*number).into(),
        Value::Time(time) => (*time).into(),
        Value::Number(number) => (*number).into(),
        Value::Text(text) => text.as_str().into(),
        Value::Texts(texts) => texts.as_slice().into(),
        Value::Nested(message) => fields(message),
    }
}
