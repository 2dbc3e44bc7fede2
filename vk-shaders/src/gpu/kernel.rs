//! Compute pipelines, compiled once for each device and set of specialisation constants.

use std::collections::HashMap;
use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Context, Result};
use ash::vk;
use parking_lot::Mutex;

use super::Device;

/// What Vulkan guarantees. Push constants are a kernel's only binding.
pub(super) const PUSH_CONSTANT_BYTES: usize = 128;

/// A kernel that the build script compiled.
#[derive(Clone, Copy)]
pub(crate) struct Spirv {
    pub name: &'static str,
    pub bytes: &'static [u8],
}

/// The kernel at this path under `src/`, without its extension.
macro_rules! spirv {
    ($path:literal) => {
        $crate::gpu::Spirv { name: $path, bytes: include_bytes!(concat!(env!("OUT_DIR"), "/", $path, ".spv")) }
    };
}
pub(crate) use spirv;

/// A kernel's name and its specialisation constants.
type Specialisation = (&'static str, Vec<u32>);

#[derive(Default)]
pub(super) struct Pipelines {
    pub layout: vk::PipelineLayout,
    compiled: Mutex<HashMap<Specialisation, vk::Pipeline>>,
}

impl Pipelines {
    pub fn create_layout(&mut self, device: &ash::Device) -> Result<()> {
        let ranges = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(PUSH_CONSTANT_BYTES as u32)];
        let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
        // SAFETY: `info` outlives the call.
        self.layout = unsafe { device.create_pipeline_layout(&info, None) }.context("vkCreatePipelineLayout")?;
        Ok(())
    }

    /// # Safety
    /// No pipeline may be in use, now or later.
    pub unsafe fn destroy(&mut self, device: &ash::Device) {
        // SAFETY: the caller's promise.
        unsafe {
            for (_, pipeline) in self.compiled.get_mut().drain() {
                device.destroy_pipeline(pipeline, None);
            }
            device.destroy_pipeline_layout(self.layout, None);
        }
    }
}

pub(crate) struct Kernel {
    pub(super) pipeline: vk::Pipeline,
    _device: Arc<Device>,
}

impl Kernel {
    /// `constants` gives the kernel's specialisation constants, in the order of their ids.
    pub fn new(device: &Arc<Device>, spirv: Spirv, constants: &[u32]) -> Result<Self> {
        let mut compiled = device.pipelines.compiled.lock();
        let key = (spirv.name, constants.to_vec());
        let pipeline = match compiled.get(&key) {
            Some(&pipeline) => pipeline,
            None => {
                let pipeline =
                    compile(device, spirv, constants).with_context(|| format!("compiling {}", spirv.name))?;
                *compiled.entry(key).or_insert(pipeline)
            }
        };
        Ok(Self { pipeline, _device: device.clone() })
    }
}

fn compile(device: &Device, spirv: Spirv, constants: &[u32]) -> Result<vk::Pipeline> {
    let code = ash::util::read_spv(&mut Cursor::new(spirv.bytes))?;
    // SAFETY: glslc produced the code.
    let module = unsafe { device.raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None) }
        .context("vkCreateShaderModule")?;
    let entries: Vec<_> = (0..constants.len() as u32)
        .map(|id| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 })
        .collect();
    let specialisation = vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::cast_slice(constants));
    let stage = vk::PipelineShaderStageCreateInfo::default()
        .stage(vk::ShaderStageFlags::COMPUTE)
        .module(module)
        .name(c"main")
        .specialization_info(&specialisation);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(device.pipelines.layout);
    // SAFETY: `info` outlives the call, and a pipeline does not need its module afterwards.
    let created = unsafe {
        let created = device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
        device.raw.destroy_shader_module(module, None);
        created
    };
    Ok(created.map_err(|(_, error)| error).context("vkCreateComputePipelines")?[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn capabilities(kernel: Spirv) -> Vec<u32> {
        const HEADER_WORDS: usize = 5;
        const OP_CAPABILITY: u32 = 2 << 16 | 17;
        let words = ash::util::read_spv(&mut Cursor::new(kernel.bytes)).unwrap();
        // They come first in a module.
        words[HEADER_WORDS..].chunks(2).take_while(|pair| pair[0] == OP_CAPABILITY).map(|pair| pair[1]).collect()
    }

    #[test]
    fn no_kernel_needs_fp64() {
        const FLOAT64: u32 = 10;
        const INT64: u32 = 11;
        let kernels = include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
        assert!(kernels.len() > 10);
        for kernel in kernels {
            let declared = capabilities(kernel);
            assert!(declared.contains(&INT64) && !declared.contains(&FLOAT64), "{}: {declared:?}", kernel.name);
        }
    }
}
