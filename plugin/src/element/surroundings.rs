//! What lies upstream of the sinks: whether it is live, whom else it feeds, and whether it has failed.

use std::sync::atomic::{AtomicBool, Ordering};

use gst::prelude::*;
use gst::subclass::prelude::*;
use vmafcompare::{Latency, PerSide, Side};

use super::VmafMeter;
use crate::bus_watch::BusWatch;

/// What the sources last said. One that is being restarted cannot answer, and is still live.
#[derive(Default)]
pub struct Liveness(PerSide<AtomicBool>);

impl Liveness {
    pub fn ask(&self, side: Side, sink: &gst::Pad) -> Option<Latency> {
        let mut query = gst::query::Latency::new();
        let (is_live, least, _) = sink.peer_query(&mut query).then(|| query.result())?;
        self.0[side].store(is_live, Ordering::Relaxed);
        Some(Latency::new(is_live, least.into()))
    }

    pub fn is_live(&self) -> bool {
        let mut sides = self.0.as_ref().into_iter();
        sides.any(|is_live| is_live.load(Ordering::Relaxed))
    }
}

fn internal_links(pad: &gst::Pad) -> impl Iterator<Item = gst::Pad> {
    pad.iterate_internal_links()
        .into_iter()
        .map_while(Result::ok)
}

/// Every source pad whose buffers may reach `sink`, through bins and through elements with several inputs.
fn all_pads_upstream_of(sink: &gst::Pad) -> Vec<gst::Pad> {
    let mut found = Vec::from_iter(sink.peer());
    let mut next = 0;
    while let Some(src) = found.get(next).cloned() {
        for earlier in internal_links(&src).filter_map(|sink| sink.peer()) {
            if !found.contains(&earlier) {
                found.push(earlier);
            }
        }
        next += 1;
    }
    found
}

/// Whether the stream on `sink` comes through a `tee` or the like, which would pass our EOS or error on to its
/// other branches. A demuxer goes on for as long as any of its streams is wanted.
pub fn is_shared(sink: &gst::Pad) -> bool {
    all_pads_upstream_of(sink).iter().any(|src| {
        let is_demuxer = (src.parent_element().and_then(|of| of.factory()))
            .is_some_and(|factory| factory.klass().contains("Demux"));
        // Such an element may get another branch at any time.
        let is_requested =
            (src.pad_template()).is_some_and(|of| of.presence() == gst::PadPresence::Request);
        let has_siblings = internal_links(src).any(|sink| internal_links(&sink).count() > 1);
        !is_demuxer && (is_requested || has_siblings)
    })
}

/// A source that fails sends an ordinary EOS. Only its message tells that the stream was cut short.
pub fn watch_for_errors(element: &VmafMeter) -> Option<BusWatch> {
    let weak = element.downgrade();
    BusWatch::new(element.upcast_ref(), "error", move |message| {
        let Some((element, failed)) = weak.upgrade().zip(message.src()) else {
            return;
        };
        let mut upstream = element.imp().sinks.iter().flat_map(all_pads_upstream_of);
        if upstream.any(|pad| pad.parent().as_ref() == Some(failed))
            && let Some(streaming) = element.imp().streaming()
        {
            gst::debug!(
                crate::CAT,
                obj = element,
                "{} has failed upstream",
                failed.name()
            );
            streaming.runs.latest().session.mark_incomplete();
        }
    })
}
