//! Caps and allocation queries: what passes through from `src`, merged with what scoring needs.

use gst::prelude::*;
use gst_video::{VideoCropMeta, VideoMeta};
use vmafcompare::Device;

use crate::memory::caps::Family;
use crate::memory::{BUFFERS_HELD, Description, ImportPolicy, propose_pool};

pub fn any_video() -> gst::Caps {
    gst::Caps::builder("video/x-raw").any_features().build()
}

/// `beyond` is the pad whose peer gets, or gives, the same buffers.
pub fn answer_caps(query: &mut gst::query::Caps, ours: &gst::Caps, beyond: Option<&gst::Pad>) {
    let mut caps = query.filter().map_or_else(
        || ours.clone(),
        |filter| filter.intersect_with_mode(ours, gst::CapsIntersectMode::First),
    );
    if let Some(pad) = beyond {
        caps = pad
            .peer_query_caps(Some(&caps))
            .intersect_with_mode(&caps, gst::CapsIntersectMode::First);
    }
    query.set_result(&caps);
}

/// Adds to what `downstream`, if the buffers go on to one, has put in the query.
///
/// The caller first gives the producer its buffers back. A producer asks when it is about to replace its pool, and
/// a capture device needs them for that.
pub fn answer_allocation(
    query: &mut gst::query::Allocation,
    pad: &gst::Pad,
    device: &Device,
    policy: ImportPolicy,
    downstream: bool,
) -> bool {
    let (Some(caps), wants_pool) = query.get_owned() else {
        return false;
    };

    // Promising a meta that downstream ignores would garble its pictures. Device memory has no
    // layout without the video meta, so whoever takes that understands it.
    if (!downstream || Family::of(&caps) != Family::System)
        && query.find_allocation_meta::<VideoMeta>().is_none()
    {
        query.add_allocation_meta::<VideoMeta>(None);
    }
    if !downstream {
        query.add_allocation_meta::<VideoCropMeta>(None);
    }
    // Frames that will not be read need nothing more. A refusal would void the answers of a tee's other branches.
    let Ok(description) = Description::new(&caps) else {
        return true;
    };

    let mut pools: Vec<_> = query.allocation_pools().collect();
    let has_own_memory = pools.iter().any(|(pool, ..)| pool.is_some())
        || query
            .allocation_params()
            .any(|(allocator, _)| allocator.is_some());
    let proposal = (wants_pool && !has_own_memory)
        .then(|| propose_pool(device, policy, pad, &caps, &description))
        .flatten();
    if pools.is_empty() {
        // Without an entry, even one with no pool, a capture device may copy when it runs short.
        query.add_allocation_pool(gst::BufferPool::NONE, 0, 0, 0);
        pools.push((None, 0, 0, 0));
    }
    for (index, (pool, size, min, max)) in (0..).zip(pools) {
        let pool = pool.or_else(|| proposal.as_ref().map(|proposal| proposal.pool.clone()));
        // A tee forwards no entry whose size is zero.
        let size = if size == 0 {
            description.frame_bytes()
        } else {
            size
        };
        query.set_nth_allocation_pool(index, pool.as_ref(), size, min, max);
    }
    ask_for_buffers(query, BUFFERS_HELD);
    if let Some(allocator) = proposal.and_then(|proposal| proposal.allocator) {
        match query.allocation_params().next() {
            Some((_, params)) => query.set_nth_allocation_param(0, Some(&allocator), params),
            None => query.add_allocation_param(Some(&allocator), gst::AllocationParams::default()),
        }
    }
    true
}

/// Raises the minimum of every pool in an answered query, as far as its maximum allows.
pub fn ask_for_buffers(query: &mut gst::query::Allocation, count: u32) {
    for (index, (pool, size, min, max)) in (0..).zip(Vec::from_iter(query.allocation_pools())) {
        let min = min.saturating_add(count);
        query.set_nth_allocation_pool(
            index,
            pool.as_ref(),
            size,
            if max == 0 { min } else { min.min(max) },
            max,
        );
    }
}
