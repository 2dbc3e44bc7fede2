//! Messages as `GstStructure`s. docs/element.md describes every field.

use gst::Structure;
use gst::glib::{Quark, SendValue};
use gst::prelude::*;
use vmafcompare::{Column, FrameScores};
use vmafcompare_core::event::{Message, PAIR_FIELDS, Value};

pub fn structure(message: &Message) -> Structure {
    let mut structure = Structure::new_empty(message.name);
    for (name, value) in &message.fields {
        structure.set_value(name.as_str(), send_value(value));
    }
    structure
}

#[inline]
fn send_value(value: &Value) -> SendValue {
    match value {
        Value::Flag(flag) => flag.to_send_value(),
        Value::Count(count) => count.to_send_value(),
        Value::Signed(number) => number.to_send_value(),
        Value::Time(time) => time
            .unwrap_or(gst::ffi::GST_CLOCK_TIME_NONE)
            .to_send_value(),
        Value::Number(number) => number.to_send_value(),
        Value::Text(text) => text.to_send_value(),
        Value::Texts(texts) => gst::Array::new(texts.iter().map(String::as_str)).to_send_value(),
        Value::Nested(message) => structure(message).to_send_value(),
    }
}

/// The names in a run's frame messages. They are interned once, since these messages are many.
pub struct FrameFields(Vec<Quark>);

impl FrameFields {
    pub fn new(columns: &[Column]) -> Self {
        let keys = columns.iter().map(|column| column.key.as_str());
        let names = PAIR_FIELDS.iter().map(|(name, _)| *name).chain(keys);
        Self(names.map(Quark::from_str).collect())
    }

    pub fn structure(&self, frame: &FrameScores) -> Structure {
        let mut structure = Structure::new_empty(gst::glib::gstr!("vmafcompare-frame"));
        let values = PAIR_FIELDS
            .iter()
            .map(|(_, read)| send_value(&read(&frame.pair)))
            .chain(frame.scores.iter().map(f64::to_send_value));
        for (&name, value) in self.0.iter().zip(values) {
            #[expect(
                deprecated,
                reason = "its successor needs GStreamer 1.26, and a plain name is looked up or copied"
            )]
            structure.set_value_by_quark(name, value);
        }
        for map in &frame.maps {
            let [columns, rows] = map.grid();
            structure.set("map-columns", u64::from(columns));
            structure.set("map-rows", u64::from(rows));
            let values = gst::Array::new(map.values.iter().copied());
            structure.set(format!("{}-map", map.metric), values);
        }
        structure
    }
}
