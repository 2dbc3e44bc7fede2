//! Events on their way to the bus.

use gst::prelude::*;
use gst::subclass::prelude::*;
use vmafcompare::{Error, ErrorKind, Event, Track, Vocabulary, Warning};
use vmafcompare_core::event::Message;

use super::{VmafLadder, VmafMeter, messages};

/// Tells the application of an event, by its handler if it has set one and else on the bus.
pub fn announce(element: &VmafMeter, event: Event) {
    match offer_to_handler(element, event) {
        Some(Event::Error(error)) => post_error(element, &error),
        Some(Event::Warning(warning)) => post_warning(element, &warning),
        Some(event) => {
            if let Some(message) = Message::of(&event, element.imp().pad_names()) {
                post(element, messages::structure(&message));
            }
        }
        None => {}
    }
}

/// The event comes back if the application has set no handler.
pub fn offer_to_handler(element: &VmafMeter, event: Event) -> Option<Event> {
    let Some(handler) = element.imp().event_handler.lock().clone() else {
        return Some(event);
    };
    handler(event);
    None
}

/// A ladder speaks for its renditions.
pub fn post(element: &VmafMeter, mut structure: gst::Structure) {
    let ladder = VmafLadder::of(element);
    if ladder.is_some() {
        structure.set("pad", element.name().as_str());
    }
    let source = ladder.map_or_else(|| element.clone().upcast::<gst::Element>(), Cast::upcast);
    let message = gst::message::Element::builder(structure).src(&source);
    // This fails only when there is no bus to listen on.
    let _ = element.post_message(message.build());
}

/// The pads as the application knows them.
struct Pads<'a>(&'a VmafMeter);

impl Vocabulary for Pads<'_> {
    fn track(&self, track: Track) -> String {
        if track != Track::Reference && VmafLadder::of(self.0).is_some() {
            self.0.name().into()
        } else {
            self.0.imp().pad_names().track(track)
        }
    }
}

/// An error would end the ladder's other renditions too.
pub fn post_rendition_failure(element: &VmafMeter, error: &Error) {
    let (pad, cause) = (element.name(), without_nul(error.describe(&Pads(element))));
    gst::element_warning!(
        element,
        gst::StreamError::Failed,
        ("{pad} has failed, and passes on unmeasured: {cause}")
    );
}

/// A user's text may hold a NUL, which would cut a C string short.
fn without_nul(text: String) -> String {
    text.replace('\0', "\\0")
}

fn post_error(element: &VmafMeter, error: &Error) {
    let text = without_nul(error.describe(&Pads(element)));
    match error.kind() {
        ErrorKind::Settings => {
            gst::element_error!(element, gst::LibraryError::Settings, ("{text}"))
        }
        ErrorKind::Log => gst::element_error!(element, gst::ResourceError::Write, ("{text}")),
        ErrorKind::Format => gst::element_error!(element, gst::StreamError::Format, ("{text}")),
        ErrorKind::Pairing => gst::element_error!(element, gst::StreamError::Failed, ("{text}")),
        _ => gst::element_error!(element, gst::ResourceError::Failed, ("{text}")),
    }
}

fn post_warning(element: &VmafMeter, warning: &Warning) {
    let text = without_nul(warning.describe(&Pads(element)));
    match warning {
        Warning::SoftwareDevice(_) | Warning::GpuPassedOver { .. } => {
            gst::element_warning!(element, gst::ResourceError::NotFound, ("{text}"));
        }
        Warning::DeviceLost(_) | Warning::DeviceStillLost(_) | Warning::MovedToCpu(_) => {
            gst::element_warning!(element, gst::ResourceError::Failed, ("{text}"));
        }
        Warning::Outlasted(error) if error.kind() == ErrorKind::Device => {
            gst::element_warning!(element, gst::ResourceError::Failed, ("{text}"));
        }
        Warning::LogBehind(_) | Warning::LogFailed(_) | Warning::LogUnfinished(_) => {
            gst::element_warning!(element, gst::ResourceError::Write, ("{text}"));
        }
        _ => gst::element_warning!(element, gst::StreamError::Failed, ("{text}")),
    }
}
