//! Frames in CUDA memory.

use crate::pipeline::{Feed, Pipeline, pass_through};

pub const CUDA_CAPS: &str = "video/x-raw(memory:CUDAMemory)";

/// Copies the frames into the exportable memory of the pool that the element proposes.
pub fn in_exportable_memory(feed: &Feed) -> Feed {
    let pipeline = Pipeline::converting(
        &format!("cudaupload ! {CUDA_CAPS}"),
        "model=none features=motion",
        "! appsink name=out sync=false",
    );
    pipeline.feed([feed, feed]);
    let samples = pipeline.drain("out");
    pipeline.finish().ok();
    settled(&samples)
}

/// Copies the frames into CUDA memory that cannot be exported.
pub fn in_private_memory(feed: &Feed) -> Feed {
    settled(&pass_through(feed, &format!("cudaupload ! {CUDA_CAPS}")))
}

/// Mapping waits for the upload, so the frames are at rest.
fn settled(samples: &[gst::Sample]) -> Feed {
    let feed = Feed::from(samples);
    feed.buffers
        .iter()
        .for_each(|buffer| drop(buffer.map_readable().unwrap()));
    feed
}
