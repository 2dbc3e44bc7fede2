//! The pipelines that a device has compiled, and the layout that they share.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

use super::kernel_cache::KernelCache;
use crate::error::{Error, Result};

/// The size that Vulkan guarantees. Push constants are a kernel's only binding.
pub(super) const PUSH_CONSTANT_BYTES: usize = 128;

/// A kernel's name and its specialisation constants.
type Specialisation = (&'static str, Vec<u32>);

#[derive(Default)]
pub(super) struct Pipelines {
    pub layout: vk::PipelineLayout,
    pub cache: Option<KernelCache>,
    /// Each pipeline has its own lock, so that one element's compiling does not hold up another's frames.
    pub compiled: Mutex<HashMap<Specialisation, Arc<Mutex<vk::Pipeline>>>>,
}

impl Pipelines {
    pub fn create_layout(&mut self, device: &ash::Device) -> Result<()> {
        let ranges = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(PUSH_CONSTANT_BYTES as u32)];
        let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
        // SAFETY: `info` outlives the call.
        self.layout = unsafe { device.create_pipeline_layout(&info, None) }
            .map_err(Error::vulkan("vkCreatePipelineLayout"))?;
        Ok(())
    }

    /// # Safety
    /// No pipeline may be in use, now or later.
    pub unsafe fn destroy(&mut self, device: &ash::Device) {
        // SAFETY: the caller's promise.
        unsafe {
            for (_, pipeline) in self.compiled.get_mut().drain() {
                device.destroy_pipeline(*pipeline.lock(), None);
            }
            device.destroy_pipeline_layout(self.layout, None);
        }
    }
}
