//! The element, with an input on each sink.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender};

use anyhow::{Context, Result, bail, ensure};
use gst::prelude::*;
use gst::{MessageType, glib};
use gstvmafcompare::VmafCompare;
use vmafcompare::{Event, PerSide, Side};

use super::element_config::ElementConfig;
use super::notice::Notice;
use super::wording::CommandWords;
use crate::input::{AttachOptions, Attached, Input};

const SINKS: PerSide<&str> = PerSide {
    reference: "ref_sink",
    distorted: "dist_sink",
};

pub struct Pipeline {
    pipeline: gst::Pipeline,
    bus: gst::Bus,
    element: VmafCompare,
    pub branches: PerSide<Branch>,
    notices: SyncSender<Notice>,
}

/// One input's part of the pipeline, up to the element's sink.
pub struct Branch {
    pub sink: gst::Pad,
    pub attached: Attached,
    delivered: Arc<AtomicU64>,
}

impl Branch {
    /// How many frames the element has been offered.
    pub fn delivered(&self) -> u64 {
        self.delivered.load(Ordering::Relaxed)
    }
}

impl Pipeline {
    /// Returns once the element has accepted its settings and opened its device.
    pub fn new(
        config: &ElementConfig,
        inputs: &mut PerSide<Input>,
        allow_hardware: bool,
        notices: &SyncSender<Notice>,
        received: &Receiver<Notice>,
    ) -> Result<Self> {
        let pipeline = gst::Pipeline::new();
        // This is the element that is built into the command, whatever else is installed.
        let element = VmafCompare::default();
        for (name, value) in &config.properties {
            set_property(&element, name, value)?;
        }
        // With `src` unlinked, the element is the sink, and ends the run after a chunk's last pair.
        pipeline.add(&element)?;
        let mut attach = |side: Side| -> Result<Branch> {
            let input = &mut inputs[side];
            let sink = element
                .static_pad(SINKS[side])
                .context("the element lacks a sink")?;
            let options = AttachOptions {
                sink: sink.clone(),
                first_frame: config.first_frames[side],
                with_chroma: config.with_chroma,
                allow_hardware,
            };
            let attached = input
                .attach(&pipeline, options)
                .with_context(|| input.name.clone())?;
            let delivered = count_frames(
                &sink.peer().context("an input is not linked")?,
                config.frame_limits[side],
            );
            Ok(Branch {
                sink,
                attached,
                delivered,
            })
        };
        let branches = PerSide {
            reference: attach(Side::Reference)?,
            distorted: attach(Side::Distorted)?,
        };

        let bus = pipeline.bus().context("the pipeline has no bus")?;
        let built = Self {
            pipeline,
            bus,
            element,
            branches,
            notices: notices.clone(),
        };
        // Sending fails only once the command is on its way out.
        let sender = notices.clone();
        built.element.set_event_handler(move |event| {
            let _ = sender.send(Notice::Scoring(Box::new(event)));
        });
        let sender = notices.clone();
        built.bus.set_sync_handler(move |_, message| {
            if matches!(message.type_(), MessageType::Warning | MessageType::Error) {
                let _ = sender.send(Notice::Bus(message.clone()));
            }
            gst::BusSyncReply::Drop
        });
        if built.element.set_state(gst::State::Paused).is_err() {
            for notice in received.try_iter() {
                if let Notice::Scoring(event) = notice
                    && let Event::Error(error) = *event
                {
                    bail!(error.describe(&CommandWords(inputs)));
                }
            }
            bail!("the element did not start");
        }
        Ok(built)
    }

    /// Returns false if it could not. The reason is among the notices.
    pub fn play(&self) -> bool {
        if self.pipeline.set_state(gst::State::Playing).is_err() {
            return false;
        }
        for side in Side::BOTH {
            let attached = &self.branches[side].attached;
            let notices = self.notices.clone();
            attached.start(move |problem| _ = notices.send(Notice::BadInput(side, problem)));
        }
        true
    }

    /// Has the element score what it holds and post its summary. The caller must go on taking notices meanwhile.
    pub fn stop(&self) {
        let element = self.element.clone();
        std::thread::spawn(move || element.set_state(gst::State::Ready));
    }

    /// Sends no more notices.
    pub fn detach(&self) {
        self.element.set_event_handler(drop);
        self.bus.unset_sync_handler();
        self.bus.set_flushing(true);
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // The element starts before the pipeline does.
        let _ = self.element.set_state(gst::State::Null);
        let _ = self.pipeline.set_state(gst::State::Null);
    }
}

/// Checks the value first, since GObject would abort the program over one that is out of range.
fn set_property(element: &VmafCompare, name: &str, text: &str) -> Result<()> {
    let spec = element
        .find_property(name)
        .with_context(|| format!("the element has no property {name}"))?;
    if let Some(bounds) = integer_bounds(&spec)
        && let Ok(value) = text.parse::<i128>()
    {
        ensure!(
            bounds.contains(&value),
            "--{name} is {value}, and must be {} to {}",
            bounds.start(),
            bounds.end()
        );
    }
    let value = match spec.value_type() {
        glib::Type::STRING => text.to_value(),
        _ => glib::Value::deserialize_with_pspec(text, &spec)
            .ok()
            .with_context(|| format!("--{name} cannot be {text}"))?,
    };
    element.set_property_from_value(name, &value);
    Ok(())
}

fn integer_bounds(spec: &glib::ParamSpec) -> Option<RangeInclusive<i128>> {
    if let Some(spec) = spec.downcast_ref::<glib::ParamSpecUInt64>() {
        return Some(spec.minimum().into()..=spec.maximum().into());
    }
    if let Some(spec) = spec.downcast_ref::<glib::ParamSpecInt64>() {
        return Some(spec.minimum().into()..=spec.maximum().into());
    }
    let spec = spec.downcast_ref::<glib::ParamSpecUInt>()?;
    Some(spec.minimum().into()..=spec.maximum().into())
}

/// Counts what `source` pushes, and ends its stream at `limit`.
fn count_frames(source: &gst::Pad, limit: Option<u64>) -> Arc<AtomicU64> {
    let delivered = Arc::new(AtomicU64::new(0));
    let count = delivered.clone();
    source.add_probe(gst::PadProbeType::BUFFER, move |source, _| {
        if limit.is_some_and(|limit| count.load(Ordering::Relaxed) >= limit) {
            source.push_event(gst::event::Eos::new());
            return gst::PadProbeReturn::Drop;
        }
        count.fetch_add(1, Ordering::Relaxed);
        gst::PadProbeReturn::Ok
    });
    delivered
}
