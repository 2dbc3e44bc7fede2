//! One rendition of a ladder: its element, and the ladder's two pads for it.

use std::path::Path;

use gst::prelude::*;
use gst::subclass::prelude::*;

use super::VmafLadder;
use crate::element::settings::Settings;
use crate::element::{VmafCompare, VmafMeter, pads};

pub const SINKS: &str = "dist_%u";
pub const SOURCES: &str = "src_%u";

#[derive(Clone)]
pub struct Rendition {
    pub meter: VmafMeter,
    pub sink: gst::GhostPad,
    src: gst::GhostPad,
}

/// The ladder's settings as they apply to the rendition with this pad. No two may write one log.
pub fn settings_for(pad: &str, settings: &Settings) -> Settings {
    let own_log = |location: &String| {
        if location.contains("{pad}") || location.is_empty() {
            return location.replace("{pad}", pad);
        }
        let extension = Path::new(location).extension().map_or(0, |of| of.len() + 1);
        let (stem, extension) = location.split_at(location.len() - extension);
        format!("{stem}-{pad}{extension}")
    };
    Settings {
        log_location: settings.log_location.as_ref().map(own_log),
        ..settings.clone()
    }
}

impl Rendition {
    pub fn new(ladder: &VmafLadder, number: u32, settings: &Settings) -> Option<Self> {
        let name = |template: &str| template.replace("%u", &number.to_string());
        let element = gst::glib::Object::builder::<VmafCompare>().property("name", name(SINKS));
        let meter: VmafMeter = element.build().upcast();
        *meter.imp().settings.lock() = settings_for(&meter.name(), settings);
        let ghost = |template: &str| {
            let builder = gst::GhostPad::builder_from_template(&ladder.pad_template(template)?);
            Some(builder.name(name(template)).build())
        };
        let src = ghost(SOURCES)?;
        let weak = meter.downgrade();
        src.connect_linked(move |_, _| {
            if let Some(meter) = weak.upgrade() {
                pads::act_as_sink(meter.upcast_ref(), false);
            }
        });
        Some(Self {
            sink: ghost(SINKS)?,
            src,
            meter,
        })
    }

    fn reference(&self) -> Option<&gst::Pad> {
        self.meter.imp().sinks.reference.as_ref()
    }

    /// The reference comes last, since a pad that is not ready for it would stop the other renditions' too.
    pub fn attach(&self, ladder: &VmafLadder, tee: &gst::Element) -> Option<()> {
        ladder.add(&self.meter).ok()?;
        let meter = self.meter.imp();
        self.sink.set_target(Some(&meter.sinks.distorted)).ok()?;
        self.src.set_target(Some(&meter.src)).ok()?;
        ladder.add_pad(&self.sink).ok()?;
        ladder.add_pad(&self.src).ok()?;
        self.meter.sync_state_with_parent().ok()?;
        let branch = tee.request_pad_simple(SOURCES)?;
        let check = gst::PadLinkCheck::empty();
        branch.link_full(self.reference()?, check).ok().map(drop)
    }

    /// What has been queued is still scored, and the summary is posted. It also undoes a part of [`Self::attach`].
    pub fn detach(&self, ladder: &VmafLadder, tee: &gst::Element) {
        if let Some(branch) = self.reference().and_then(gst::Pad::peer) {
            tee.release_request_pad(&branch);
        }
        self.meter.set_locked_state(true);
        let _ = self.meter.set_state(gst::State::Null);
        pads::act_as_sink(self.meter.upcast_ref(), false);
        // A bin that is being disposed of has removed its children already.
        if self.meter.parent().is_some() {
            let _ = ladder.remove(&self.meter);
        }
        for pad in [&self.sink, &self.src] {
            let _ = pad.set_active(false);
            let _ = ladder.remove_pad(pad);
        }
    }
}
