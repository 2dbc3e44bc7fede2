//! What GObject needs to hear of the ladder: its properties and its pads.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use gst::glib;
use gst::prelude::*;
use gst::subclass::ElementMetadata;
use gst::subclass::prelude::*;
use parking_lot::Mutex;
use vmafcompare::{FrameShare, Track};
use vmafcompare_core::PadNames;

use super::late_links;
use super::rendition::{Rendition, SINKS, SOURCES, settings_for};
use crate::element::VmafMeter;
use crate::element::properties::{self, Property, STATS};
use crate::element::settings::Settings;

const REFERENCE: &str = "ref_sink";

static PROPERTIES: LazyLock<Vec<Property>> = LazyLock::new(|| properties::all(PadNames::Compare));

pub struct Ladder {
    /// What a new rendition starts with.
    settings: Mutex<Settings>,
    pub(super) reference: gst::GhostPad,
    /// It is missing only where GStreamer's own core elements are.
    tee: Option<gst::Element>,
    renditions: Mutex<Vec<Rendition>>,
    /// No number is given out twice, so that no log is overwritten.
    next_number: Mutex<u32>,
    /// How many the reference has passed on since the start.
    frames: AtomicU64,
    pub(super) share: Mutex<Option<FrameShare>>,
    /// With whether it worked.
    pub(super) last_seek: Mutex<Option<(gst::Seqnum, bool)>>,
}

impl Ladder {
    pub(super) fn meters(&self) -> Vec<VmafMeter> {
        let renditions = self.renditions.lock();
        renditions.iter().map(|of| of.meter.clone()).collect()
    }

    fn chain(
        &self,
        pad: &gst::GhostPad,
        buffer: gst::Buffer,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        if self.frames.load(Ordering::Relaxed) == 0 {
            late_links::wait_for_renditions(pad.upcast_ref());
        }
        self.frames.fetch_add(1, Ordering::Relaxed);
        let streams = self.meters().into_iter();
        let runs =
            Vec::from_iter(streams.filter_map(|of| Some(of.imp().streaming()?.runs.latest())));
        // While one rendition holds the reference up, the others must not take it for silent.
        let _busy = Vec::from_iter(runs.iter().map(|run| run.session.busy(Track::Reference)));
        *self.share.lock() = Some(FrameShare::default());
        let flow = gst::ProxyPad::chain_default(pad, Some(&*self.obj()), buffer);
        // Dropping it may wait for a copy, so the lock goes first.
        let share = self.share.lock().take();
        drop(share);
        flow
    }
}

#[glib::object_subclass]
impl ObjectSubclass for Ladder {
    const NAME: &str = "GstVmafLadder";
    const ALLOW_NAME_CONFLICT: bool = true;
    type Type = super::VmafLadder;
    type ParentType = gst::Bin;

    fn with_class(class: &Self::Class) -> Self {
        let template = class.pad_template(REFERENCE).expect("the class has it");
        let reference = gst::GhostPad::builder_from_template(&template).chain_function(
            |pad, parent, buffer| {
                Self::catch_panic_pad_function(
                    parent,
                    || Err(gst::FlowError::Error),
                    |this| this.chain(pad, buffer),
                )
            },
        );
        let tee = gst::ElementFactory::make("tee").property("allow-not-linked", true);
        Self {
            settings: Mutex::new(Settings::new(PadNames::Compare)),
            reference: reference.build(),
            tee: tee.name("reference").build().ok(),
            renditions: Mutex::default(),
            next_number: Mutex::default(),
            frames: AtomicU64::default(),
            share: Mutex::default(),
            last_seek: Mutex::default(),
        }
    }
}

/// GLib numbers the properties from 1.
impl ObjectImpl for Ladder {
    fn constructed(&self) {
        self.parent_constructed();
        let ladder = self.obj();
        ladder.add_pad(&self.reference).expect("it is the first");
        if let Some(tee) = &self.tee {
            ladder.add(tee).expect("it is the first");
            let _ = self.reference.set_target(tee.static_pad("sink").as_ref());
        }
    }

    fn properties() -> &'static [glib::ParamSpec] {
        static SPECS: LazyLock<Vec<glib::ParamSpec>> =
            LazyLock::new(|| PROPERTIES.iter().map(|of| of.spec.clone()).collect());
        &SPECS
    }

    fn set_property(&self, id: usize, value: &glib::Value, _: &glib::ParamSpec) {
        let property = &PROPERTIES[id - 1];
        property.set(&mut self.settings.lock(), value);
        for meter in self.meters() {
            let own = settings_for(&meter.name(), &self.settings.lock());
            meter.imp().write(property, &property.get(&own));
        }
    }

    fn property(&self, id: usize, _: &glib::ParamSpec) -> glib::Value {
        let property = &PROPERTIES[id - 1];
        if property.spec.name() != STATS {
            return property.get(&self.settings.lock());
        }
        let mut stats = gst::Structure::new_empty("vmafladder-stats");
        for meter in self.meters() {
            stats.set(
                meter.name().as_str(),
                meter.property::<gst::Structure>(STATS),
            );
        }
        stats.to_value()
    }
}

impl GstObjectImpl for Ladder {}

impl BinImpl for Ladder {}

impl ElementImpl for Ladder {
    fn metadata() -> Option<&'static ElementMetadata> {
        static METADATA: LazyLock<ElementMetadata> = LazyLock::new(|| {
            ElementMetadata::new(
                "VMAF ladder",
                "Filter/Analyzer/Video",
                "Scores several renditions against one reference, on the GPU or the CPU",
                "The vmafcompare authors",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        use gst::{PadDirection, PadPresence};
        static TEMPLATES: LazyLock<[gst::PadTemplate; 3]> = LazyLock::new(|| {
            let caps = crate::memory::caps::template();
            [
                (REFERENCE, PadDirection::Sink, PadPresence::Always),
                (SINKS, PadDirection::Sink, PadPresence::Request),
                (SOURCES, PadDirection::Src, PadPresence::Sometimes),
            ]
            .map(|(name, direction, presence)| {
                gst::PadTemplate::new(name, direction, presence, &caps)
                    .expect("the names are valid")
            })
        });
        &*TEMPLATES
    }

    fn request_new_pad(
        &self,
        _: &gst::PadTemplate,
        name: Option<&str>,
        _: Option<&gst::Caps>,
    ) -> Option<gst::Pad> {
        let (ladder, tee) = (self.obj(), self.tee.as_ref()?);
        let mut next = self.next_number.lock();
        let number = match name.filter(|&name| name != SINKS) {
            Some(name) => name.strip_prefix("dist_")?.parse().ok()?,
            None => *next,
        };
        *next = u32::checked_add(number, 1)?.max(*next);
        drop(next);
        let rendition = Rendition::new(&ladder, number, &self.settings.lock())?;
        if ladder.static_pad(&rendition.sink.name()).is_some() {
            return None;
        }
        if rendition.attach(&ladder, tee).is_none() {
            rendition.detach(&ladder, tee);
            return None;
        }
        self.renditions.lock().push(rendition.clone());
        let missed = self.frames.load(Ordering::Relaxed);
        if missed > 0 && !late_links::is_live(self.reference.upcast_ref()) {
            let pad = rendition.sink.name();
            gst::element_warning!(
                rendition.meter,
                gst::StreamError::Failed,
                ("{pad} was requested after {missed} frames of the reference, and is scored against the rest")
            );
        }
        Some(rendition.sink.upcast())
    }

    fn change_state(
        &self,
        transition: gst::StateChange,
    ) -> Result<gst::StateChangeSuccess, gst::StateChangeError> {
        let result = self.parent_change_state(transition);
        if transition == gst::StateChange::PausedToReady {
            self.frames.store(0, Ordering::Relaxed);
        }
        result
    }

    fn release_pad(&self, pad: &gst::Pad) {
        let mut renditions = self.renditions.lock();
        let released = renditions.extract_if(.., |of| of.sink == *pad).next();
        drop(renditions);
        if let Some((rendition, tee)) = released.zip(self.tee.as_ref()) {
            rendition.detach(&self.obj(), tee);
        }
    }
}
