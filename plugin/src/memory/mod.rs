//! What is GStreamer's about a frame's memory: caps, pools, and the `GstMemory` behind a [`vmafcompare::Frame`].

mod attachment;
mod buffer;
pub mod caps;
mod cuda;
mod description;
mod device_slot;
mod display;
mod dmabuf;
mod error;
mod formats;
mod host_pool;
mod policy;
mod pools;
mod upstream;
mod va;
mod vulkan;
mod vulkan_decoder;

pub use description::Description;
pub use device_slot::DeviceSlot;
pub use display::orientation_in;
pub use policy::ImportPolicy;
pub use pools::propose_pool;
pub use upstream::pads_upstream_of;
pub use vmafcompare::memory::BUFFERS_HELD;
pub use vulkan::is_shared_context;
pub use vulkan_decoder::has_two_vulkan_decoders;
