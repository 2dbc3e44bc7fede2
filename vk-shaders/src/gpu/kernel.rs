//! Compute pipelines, compiled once for each device and set of specialisation constants.

use std::sync::{Arc, OnceLock};
use std::thread;

use ash::vk::{self, Handle};
use parking_lot::Mutex;

use super::kernel_cache::CacheFile;
use super::spirv::{NV_MATRICES, Spirv, capabilities};
use super::{Device, MatrixExtension, khr_matrices};
use crate::error::{Error, Result};

/// The stack that C's threads get, and so the one that drivers expect.
const COMPILER_STACK_BYTES: usize = 8 << 20;

pub(crate) struct Kernel {
    pub(super) pipeline: vk::Pipeline,
    _device: Arc<Device>,
}

/// A kernel that is yet to be compiled.
pub(crate) struct KernelSpec {
    pub spirv: Spirv,
    constants: Vec<u32>,
}

impl KernelSpec {
    pub fn new(spirv: Spirv, constants: &[u32]) -> Self {
        let constants = constants.to_vec();
        Self { spirv, constants }
    }
}

impl Kernel {
    /// `constants` gives the kernel's specialisation constants, in the order of their ids.
    pub fn new(device: &Arc<Device>, spirv: Spirv, constants: &[u32]) -> Result<Self> {
        let slot = device
            .pipelines
            .compiled
            .lock()
            .entry((spirv.name, constants.to_vec()))
            .or_default()
            .clone();
        let mut pipeline = slot.lock();
        if pipeline.is_null() {
            let file = device
                .pipelines
                .cache
                .as_ref()
                .map(|cache| cache.file(spirv, constants));
            *pipeline =
                compile_through(file, device, spirv, constants).map_err(|cause| Error::Kernel {
                    name: spirv.name,
                    cause: cause.into(),
                })?;
        }
        Ok(Self {
            pipeline: *pipeline,
            _device: device.clone(),
        })
    }

    /// Like [`Self::new`] for each, but on all cores: large kernels take a second each to compile.
    pub fn several(device: &Arc<Device>, specs: &[&KernelSpec]) -> Vec<Result<Self>> {
        let kernels = Vec::from_iter(specs.iter().map(|_| OnceLock::new()));
        let remaining = Mutex::new(specs.iter().zip(&kernels));
        let next = || remaining.lock().next();
        let work = || {
            while let Some((spec, kernel)) = next() {
                kernel.get_or_init(|| Self::new(device, spec.spirv, &spec.constants));
            }
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        thread::scope(|scope| {
            for _ in 0..cores.min(specs.len()) {
                // One thread that starts is enough.
                let _ = thread::Builder::new()
                    .name("vmaf-compile".into())
                    .stack_size(COMPILER_STACK_BYTES)
                    .spawn_scoped(scope, work);
            }
        });
        let unstarted = || Err(Error::refused("no thread could be started to compile"));
        let compiled = kernels.into_iter().map(OnceLock::into_inner);
        compiled
            .map(|kernel| kernel.unwrap_or_else(unstarted))
            .collect()
    }
}

/// A cache that cannot be read or written costs only time.
fn compile_through(
    file: Option<CacheFile>,
    device: &Device,
    spirv: Spirv,
    constants: &[u32],
) -> Result<vk::Pipeline> {
    let stored = file.as_ref().and_then(CacheFile::load);
    let info =
        vk::PipelineCacheCreateInfo::default().initial_data(stored.as_deref().unwrap_or_default());
    // SAFETY: the seal shows that this driver wrote the data.
    let cache = unsafe { device.raw.create_pipeline_cache(&info, None) }
        .map_err(Error::vulkan("vkCreatePipelineCache"))?;
    let pipeline = compile(device, cache, spirv, constants);
    if let Some(file) = file.filter(|_| stored.is_none() && pipeline.is_ok()) {
        // SAFETY: the cache is valid.
        let _ = unsafe { device.raw.get_pipeline_cache_data(cache) }.map(|data| file.store(&data));
    }
    // SAFETY: a pipeline does not need its cache afterwards.
    unsafe { device.raw.destroy_pipeline_cache(cache, None) };
    pipeline
}

fn compile(
    device: &Device,
    cache: vk::PipelineCache,
    spirv: Spirv,
    constants: &[u32],
) -> Result<vk::Pipeline> {
    let mut code = spirv
        .words()
        .map_err(|error| Error::Refused(error.to_string()))?;
    let mut flags = vk::PipelineShaderStageCreateFlags::empty();
    if capabilities(&code).any(|capability| capability == NV_MATRICES) {
        flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        if device.offered_tuning.matrices == Some(MatrixExtension::Khr) {
            code = khr_matrices::rewrite(&code);
        }
    }
    // SAFETY: glslc produced the code.
    let module = unsafe {
        device
            .raw
            .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)
    }
    .map_err(Error::vulkan("vkCreateShaderModule"))?;
    let entries: Vec<_> = (0..constants.len() as u32)
        .map(|id| vk::SpecializationMapEntry {
            constant_id: id,
            offset: 4 * id,
            size: 4,
        })
        .collect();
    let specialisation = vk::SpecializationInfo::default()
        .map_entries(&entries)
        .data(bytemuck::cast_slice(constants));
    let stage = vk::PipelineShaderStageCreateInfo::default()
        .stage(vk::ShaderStageFlags::COMPUTE)
        .flags(flags)
        .module(module)
        .name(c"main")
        .specialization_info(&specialisation);
    let mut info = vk::ComputePipelineCreateInfo::default()
        .stage(stage)
        .layout(device.pipelines.layout);
    if device.keeps_statistics {
        info.flags = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR;
    }
    // SAFETY: `info` outlives the call, and a pipeline does not need its module afterwards.
    let created = unsafe {
        let created = device.raw.create_compute_pipelines(cache, &[info], None);
        device.raw.destroy_shader_module(module, None);
        created
    };
    Ok(created
        .map_err(|(_, error)| error)
        .map_err(Error::vulkan("vkCreateComputePipelines"))?[0])
}
