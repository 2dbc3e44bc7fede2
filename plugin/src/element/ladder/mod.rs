//! `vmafladder`, which scores any number of renditions against one reference.
//!
//! It is a bin with a `vmafcompare` for each rendition, so each has its own session and can end or fail alone. A `tee`
//! gives them all the reference's buffers, and a [`FrameShare`] lets them import each once.

mod bin;
mod late_links;
mod rendition;

use gst::glib;
use gst::prelude::*;
use gst::subclass::prelude::*;
use vmafcompare::FrameShare;

use super::VmafMeter;

glib::wrapper! {
    /// The `vmafladder` element.
    pub struct VmafLadder(ObjectSubclass<bin::Ladder>) @extends gst::Bin, gst::Element, gst::Object, @implements gst::ChildProxy;
}

impl Default for VmafLadder {
    fn default() -> Self {
        glib::Object::new()
    }
}

impl VmafLadder {
    /// The ladder that has `element` score one of its renditions. The element then has its pad's name.
    pub(super) fn of(element: &VmafMeter) -> Option<Self> {
        element.parent().and_downcast()
    }

    /// That of the reference's buffer which is on its way through the `tee`.
    pub(super) fn share(&self) -> Option<FrameShare> {
        self.imp().share.lock().clone()
    }

    /// Whether the reference has ended, or never will. A rendition that came too late has not heard of either.
    pub(super) fn lacks_reference(&self) -> bool {
        let reference = &self.imp().reference;
        !reference.is_linked() || reference.pad_flags().contains(gst::PadFlags::EOS)
    }

    /// Takes all inputs to the same frame. A pipeline sends one seek up through every rendition.
    pub(super) fn seek(&self, seek: &gst::event::Seek) -> bool {
        let mut last = self.imp().last_seek.lock();
        if let Some((_, has_worked)) = last.filter(|(seqnum, _)| *seqnum == seek.seqnum()) {
            return has_worked;
        }
        let has_worked = super::seeking::seek_together(&self.imp().meters(), seek);
        *last = Some((seek.seqnum(), has_worked));
        has_worked
    }
}

/// Whether a pad of an element leads anywhere. In a ladder, that is for the ladder's own pad to say.
pub(super) fn is_linked(pad: &gst::Pad) -> bool {
    let element = pad.parent().and_downcast::<VmafMeter>();
    let inner = (element.as_ref().and_then(VmafLadder::of))
        .and_then(|_| pad.peer().and_downcast::<gst::ProxyPad>());
    match inner.and_then(|inner| inner.internal()) {
        Some(outer) => outer.is_linked(),
        None => pad.is_linked(),
    }
}
