//! Hearing a pipeline's messages as they are posted, whoever reads its bus.

use gst::glib;
use gst::prelude::*;

/// Listens until it is dropped. It hears nothing that the application's synchronous handler drops.
pub struct BusWatch {
    bus: gst::Bus,
    handler: Option<glib::SignalHandlerId>,
}

impl BusWatch {
    /// `hear` gets the messages of one `kind` in the pipeline around `element`, on the thread that posts them.
    pub fn new(
        element: &gst::Element,
        kind: &str,
        hear: impl Fn(&gst::Message) + Send + Sync + 'static,
    ) -> Option<Self> {
        let bus = std::iter::successors(element.parent(), |bin| bin.parent())
            .last()
            .and_downcast::<gst::Bin>()?
            .bus()?;
        let handler = bus.connect_sync_message(Some(kind), move |_, message| hear(message));
        bus.enable_sync_message_emission();
        Some(Self {
            bus,
            handler: Some(handler),
        })
    }
}

impl Drop for BusWatch {
    fn drop(&mut self) {
        self.bus.disable_sync_message_emission();
        if let Some(handler) = self.handler.take() {
            self.bus.disconnect(handler);
        }
    }
}
