//! The pools that producers are offered.

use vmafcompare::Device;

use super::caps::Family;
use super::description::Description;
use super::policy::ImportPolicy;
use super::{cuda, host_pool};

pub struct Proposal {
    pub pool: gst::BufferPool,
    pub allocator: Option<gst::Allocator>,
}

/// A pool whose buffers reach the device faster than those of the producer on `pad` would, with its allocator.
pub fn propose_pool(
    device: &Device,
    policy: ImportPolicy,
    pad: &gst::Pad,
    caps: &gst::Caps,
    description: &Description,
) -> Option<Proposal> {
    let size = description.frame_bytes();
    let proposal = match (Family::of(caps), policy) {
        (Family::Cuda, ImportPolicy::Auto | ImportPolicy::ZeroCopy) => {
            cuda::exportable_pool(pad, caps, size).map(|pool| Proposal {
                pool,
                allocator: None,
            })
        }
        // A software device's own transfer is a host copy, so there is nothing to gain.
        (Family::System, ImportPolicy::Auto) if !device.is_software() => {
            host_pool::new(device, caps, size).map(|(pool, allocator)| Proposal {
                pool,
                allocator: Some(allocator),
            })
        }
        _ => return None,
    };
    match &proposal {
        Ok(proposal) => gst::debug!(crate::CAT, obj = pad, "offering {:?}", proposal.pool),
        Err(error) => gst::info!(crate::CAT, obj = pad, "offering no pool: {error}"),
    }
    proposal.ok()
}
