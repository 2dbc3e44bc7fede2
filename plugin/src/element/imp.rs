//! The element: its properties and its state changes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, PoisonError};

use gst::glib;
use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::Mutex;
use vmafcompare::{Config, DeviceBuilder, Event, PerSide, Summary};
use vmafcompare_core::event::Message;

use super::enums::{Backend, LogFormat, Matching, Pairing, Scaler};
use super::settings::{DEFAULT_CROP, DEFAULT_DEVICE, DEFAULT_MAX_DELAY, DEFAULT_SIZE, Settings};
use super::streaming::Streaming;
use super::{bus, messages, meta, pads};
use crate::memory::ImportPolicy;
use crate::workarounds::late_preroll::PrerollWatch;

type EventHandler = Arc<dyn Fn(Event) + Send + Sync>;

/// Setting a string to NULL restores its default.
#[derive(glib::Properties)]
#[properties(wrapper_type = super::VmafCompare, ext_trait = Properties)]
pub struct VmafCompare {
    #[property(
        name = "model", nick = "model", type = Option<String>, default = Some(Config::DEFAULT_MODEL), mutable_ready,
        blurb = "A name, a path, or libvmaf's version=/path=/name= syntax; several joined by |; or none",
        get = |imp: &Self| Some(imp.settings().model.clone()),
        set = |imp: &Self, text: Option<String>| imp.settings().model = text.unwrap_or(Config::DEFAULT_MODEL.into()),
    )]
    #[property(
        name = "features", nick = "features", type = Option<String>, default = Some(""), mutable_ready,
        blurb = "Further metrics in libvmaf's syntax, joined by |: psnr=enable_mse=true|motion",
        get = |imp: &Self| Some(imp.settings().features.clone()),
        set = |imp: &Self, text: Option<String>| imp.settings().features = text.unwrap_or("".into()),
    )]
    #[property(
        name = "backend", nick = "backend", type = Backend, member = backend, get, set, mutable_ready,
        default,
        blurb = "What computes the metrics",
    )]
    #[property(
        name = "threads", nick = "threads", type = u32, member = threads, get, set, mutable_ready,
        maximum = DeviceBuilder::MAX_THREADS,
        blurb = "The CPU back end's threads; 0 is one for each core that the process may use",
    )]
    #[property(
        name = "cpumask", nick = "cpumask", type = u64, member = cpu_mask, get, set, mutable_ready,
        blurb = "Instruction sets that the CPU back end must not use, by the bits of libvmaf's --cpumask",
    )]
    #[property(
        name = "device", nick = "device", type = Option<String>, default = Some(DEFAULT_DEVICE), mutable_ready,
        blurb = "The Vulkan device: auto, cpu, an index, part of a name, or a DRM node",
        get = |imp: &Self| Some(imp.settings().device.clone()),
        set = |imp: &Self, text: Option<String>| imp.settings().device = text.unwrap_or(DEFAULT_DEVICE.into()),
    )]
    #[property(
        name = "import", nick = "import", type = ImportPolicy, member = import, get, set, mutable_ready,
        default,
        blurb = "How device memory reaches Vulkan",
    )]
    #[property(
        name = "pairing", nick = "pairing", type = Pairing, member = pairing, get, set, mutable_ready,
        default,
        blurb = "Which two frames are compared",
    )]
    #[property(
        name = "offset", nick = "offset", type = i64, member = offset, get, set, mutable_ready,
        blurb = "Nanoseconds by which the distorted stream is later; negative if it is earlier",
    )]
    #[property(
        name = "max-delay", nick = "max-delay", type = u64, member = max_delay, get, set, mutable_ready,
        default = DEFAULT_MAX_DELAY,
        blurb = "How far pairing=content searches, and how long a live frame waits for its partner, in nanoseconds",
    )]
    #[property(
        name = "max-memory", nick = "max-memory", type = u64, member = max_memory, get, set, mutable_ready,
        default = Config::DEFAULT_MAX_MEMORY,
        blurb = "The most that frames waiting on the device may take, in bytes",
    )]
    #[property(
        name = "ref-skip", nick = "ref-skip", type = u64, member = ref_skip, get, set, mutable_ready,
        blurb = "Leading reference frames to ignore, as if they had never been sent",
    )]
    #[property(
        name = "dist-skip", nick = "dist-skip", type = u64, member = dist_skip, get, set, mutable_ready,
        blurb = "Leading distorted frames to ignore, as if they had never been sent",
    )]
    #[property(
        name = "start-frame", nick = "start-frame", type = u64, member = start_frame, get, set, mutable_ready,
        blurb = "The first pair to score",
    )]
    #[property(
        name = "num-frames", nick = "num-frames", type = u64, member = num_frames, get, set, mutable_ready,
        blurb = "How many pairs to score from start-frame on; 0 is all",
    )]
    #[property(
        name = "size", nick = "size", type = Option<String>, default = Some(DEFAULT_SIZE), mutable_ready,
        blurb = "The size to score at: reference, distorted, WIDTHxHEIGHT, or same (a mismatch is an error)",
        get = |imp: &Self| Some(imp.settings().size.clone()),
        set = |imp: &Self, text: Option<String>| imp.settings().size = text.unwrap_or(DEFAULT_SIZE.into()),
    )]
    #[property(
        name = "scaler", nick = "scaler", type = Scaler, member = scaler, get, set, mutable_ready,
        default,
        blurb = "The filter that brings pictures to the scoring size",
    )]
    #[property(
        name = "autorotate", nick = "autorotate", type = bool, member = autorotate, get, set, mutable_ready,
        default = true,
        blurb = "Turn pictures as their image-orientation tag asks",
    )]
    #[property(
        name = "ref-crop", nick = "ref-crop", type = Option<String>, default = Some(DEFAULT_CROP), mutable_ready,
        blurb = "The part of the reference that is scored: none, WxH+X+Y, or auto for all but its own bars and padding",
        get = |imp: &Self| Some(imp.settings().ref_crop.clone()),
        set = |imp: &Self, text: Option<String>| imp.settings().ref_crop = text.unwrap_or(DEFAULT_CROP.into()),
    )]
    #[property(
        name = "dist-crop", nick = "dist-crop", type = Option<String>, default = Some(DEFAULT_CROP), mutable_ready,
        blurb = "The part of the distorted video that is scored: none, WxH+X+Y, or auto for all but its own bars and padding",
        get = |imp: &Self| Some(imp.settings().dist_crop.clone()),
        set = |imp: &Self, text: Option<String>| imp.settings().dist_crop = text.unwrap_or(DEFAULT_CROP.into()),
    )]
    #[property(
        name = "colour", nick = "colour", type = Matching, member = colour, get, set, mutable_ready,
        blurb = "What is done where the sides state different ranges or matrices",
        builder(Matching::AsIs)
    )]
    #[property(
        name = "rates", nick = "rates", type = Matching, member = rates, get, set, mutable_ready,
        default,
        blurb = "Whether a reference of a higher frame rate is reduced to the frames that the distorted stream kept",
    )]
    #[property(
        name = "subsample", nick = "subsample", type = u32, member = subsample, get, set, mutable_ready,
        minimum = 1, default = 1,
        blurb = "Score every Nth pair; motion still sees all",
    )]
    #[property(
        name = "frame-messages", nick = "frame-messages", type = bool, member = frame_messages, get, set, mutable_ready,
        default = true,
        blurb = "Post a message for each scored pair",
    )]
    #[property(
        name = "window", nick = "window", type = u64, member = window, get, set, mutable_ready,
        blurb = "Nanoseconds between window messages; 0 is off",
    )]
    #[property(
        name = "alarms", nick = "alarms", type = Option<String>, default = Some(""), mutable_playing,
        blurb = "Alarms joined by |: vmaf<70:hold=2s:clear=5s|freeze|black|loss",
        get = |imp: &Self| Some(imp.settings().alarms.clone()),
        set = Self::set_alarms,
    )]
    #[property(
        name = "attach-meta", nick = "attach-meta", type = bool, member = attach_meta, get, set, mutable_ready,
        blurb = "Hold each buffer until it is scored, and attach a VmafCompareMeta",
    )]
    #[property(
        name = "log-location", nick = "log-location", type = Option<String>, member = log_location, get, set, mutable_ready,
        blurb = "The file to write the scores to",
    )]
    #[property(
        name = "log-format", nick = "log-format", type = LogFormat, member = log_format, get, set, mutable_ready,
        default,
        blurb = "The log's layout",
    )]
    #[property(
        name = "profile", nick = "profile", type = bool, member = profile, get, set, mutable_ready,
        blurb = "Time each pass on the device, which slows scoring, and post the totals",
    )]
    settings: std::sync::Mutex<Settings>,
    /// The last run's summary, for when the element has stopped.
    last_summary: Mutex<Summary>,
    pub(super) sinks: PerSide<gst::Pad>,
    pub(super) src: gst::Pad,
    pub(super) event_handler: Mutex<Option<EventHandler>>,
    /// The stream ended here, because `src` is not linked.
    pub(super) has_ended_as_sink: AtomicBool,
    streaming: Mutex<Option<Arc<Streaming>>>,
    preroll_watch: Mutex<Option<PrerollWatch>>,
}

impl VmafCompare {
    fn settings(&self) -> std::sync::MutexGuard<'_, Settings> {
        self.settings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn streaming(&self) -> Option<Arc<Streaming>> {
        self.streaming.lock().clone()
    }

    fn set_alarms(&self, text: Option<String>) {
        let text = text.unwrap_or_default();
        self.settings().alarms.clone_from(&text);
        if let Some(streaming) = self.streaming() {
            streaming.set_alarms(&text);
        }
    }

    fn stats(&self) -> gst::Structure {
        let summary = match self.streaming() {
            Some(streaming) => streaming.runs.latest().summary(),
            None => self.last_summary.lock().clone(),
        };
        messages::structure(&Message::summary(&summary))
    }

    fn start(&self) -> Result<(), gst::StateChangeError> {
        let element = self.obj();
        let settings = self.settings().clone();
        let streaming = Streaming::start(&element, settings).map_err(|error| {
            bus::announce(&element, Event::Error(error));
            gst::StateChangeError
        })?;
        *self.streaming.lock() = Some(Arc::new(streaming));
        self.has_ended_as_sink.store(false, Ordering::Relaxed);
        pads::act_as_sink(element.upcast_ref(), !self.src.is_linked());
        *self.preroll_watch.lock() = PrerollWatch::new(element.upcast_ref());
        Ok(())
    }

    fn stop(&self) {
        // This reference outlives the one below, so that the device closes with no lock held.
        let Some(streaming) = self.streaming() else {
            return;
        };
        streaming.interrupt();
        streaming.runs.join_ended();
        if let Some(output) = &streaming.output {
            output.close();
        }
        *self.last_summary.lock() = streaming.runs.latest().summary();
        *self.streaming.lock() = None;
        *self.preroll_watch.lock() = None;
    }
}

#[glib::object_subclass]
impl ObjectSubclass for VmafCompare {
    const NAME: &str = "GstVmafCompare";
    /// A program that links the element may find that GStreamer has loaded an installed copy, to look at it.
    const ALLOW_NAME_CONFLICT: bool = true;
    type Type = super::VmafCompare;
    type ParentType = gst::Element;

    fn class_init(_class: &mut Self::Class) {
        meta::register();
    }

    fn with_class(class: &Self::Class) -> Self {
        Self {
            settings: Default::default(),
            last_summary: Mutex::default(),
            sinks: PerSide::from_fn(|side| pads::new_sink(class, side)),
            src: pads::new_src(class),
            event_handler: Mutex::default(),
            has_ended_as_sink: AtomicBool::new(false),
            streaming: Mutex::default(),
            preroll_watch: Mutex::default(),
        }
    }
}

/// `stats` is apart from the others, because the derive cannot describe a structure.
impl ObjectImpl for VmafCompare {
    fn properties() -> &'static [glib::ParamSpec] {
        static PROPERTIES: LazyLock<Vec<glib::ParamSpec>> = LazyLock::new(|| {
            let stats = glib::ParamSpecBoxed::builder::<gst::Structure>("stats")
                .nick("stats")
                .blurb("The summary so far, or the last run's")
                .read_only();
            [VmafCompare::derived_properties(), &[stats.build()]].concat()
        });
        &PROPERTIES
    }

    fn set_property(&self, id: usize, value: &glib::Value, spec: &glib::ParamSpec) {
        self.derived_set_property(id, value, spec);
    }

    fn property(&self, id: usize, spec: &glib::ParamSpec) -> glib::Value {
        match spec.name() {
            "stats" => self.stats().to_value(),
            _ => self.derived_property(id, spec),
        }
    }

    fn constructed(&self) {
        self.parent_constructed();
        for pad in self.sinks.as_ref().into_iter().chain([&self.src]) {
            self.obj().add_pad(pad).expect("the pads' names differ");
        }
    }
}

impl GstObjectImpl for VmafCompare {}

impl ElementImpl for VmafCompare {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: LazyLock<gst::subclass::ElementMetadata> = LazyLock::new(|| {
            gst::subclass::ElementMetadata::new(
                "VMAF compare",
                "Filter/Analyzer/Video",
                "Scores a distorted video against its reference, on the GPU or the CPU",
                "The vmafcompare authors",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: LazyLock<Vec<gst::PadTemplate>> = LazyLock::new(pads::templates);
        &TEMPLATES
    }

    fn send_event(&self, event: gst::Event) -> bool {
        if event.type_() == gst::EventType::Seek {
            self.src_event(event)
        } else {
            self.parent_send_event(event)
        }
    }

    fn change_state(
        &self,
        transition: gst::StateChange,
    ) -> Result<gst::StateChangeSuccess, gst::StateChangeError> {
        match transition {
            gst::StateChange::ReadyToPaused => self.start()?,
            // A bin forgets its sinks' EOS when it starts to play.
            gst::StateChange::PausedToPlaying if self.has_ended_as_sink.load(Ordering::Relaxed) => {
                let _ = self
                    .obj()
                    .post_message(gst::message::Eos::builder().src(&*self.obj()).build());
            }
            _ => {}
        }
        let is_stopping = transition == gst::StateChange::PausedToReady;
        if let Some(streaming) = self.streaming() {
            streaming
                .runs
                .set_playing(transition.next() == gst::State::Playing);
            if is_stopping {
                // Deactivating the pads waits for their threads, so those must be woken first.
                streaming.interrupt();
            }
        }
        let result = self.parent_change_state(transition);
        if is_stopping || (transition == gst::StateChange::ReadyToPaused && result.is_err()) {
            self.stop();
        }
        result
    }
}
