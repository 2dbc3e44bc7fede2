//! What a driver's compiler says of the kernels: registers, spills and the like.

use std::collections::BTreeMap;

use ash::khr::pipeline_executable_properties;
use ash::vk::{self, Handle};

use super::Device;
use crate::error::{Error, Result, require};

/// Drivers keep statistics only if asked before they compile.
pub(super) const STATISTICS_VARIABLE: &str = "VMAFCOMPARE_KERNEL_STATISTICS";

#[derive(Debug)]
pub struct KernelStatistics {
    pub name: &'static str,
    pub constants: Vec<u32>,
    /// The counts, by the driver's own names.
    pub counts: BTreeMap<String, u64>,
}

impl Device {
    /// Those of every kernel that has been compiled.
    pub fn kernel_statistics(&self) -> Result<Vec<KernelStatistics>> {
        require!(
            self.keeps_statistics,
            "{STATISTICS_VARIABLE} is not set, or {} has no statistics",
            self.adapter.name
        );
        let api = pipeline_executable_properties::Device::new(&self.instance.raw, &self.raw);
        let mut all = Vec::new();
        for ((name, constants), pipeline) in self.pipelines.compiled.lock().iter() {
            let pipeline = *pipeline.lock();
            if pipeline.is_null() {
                continue;
            }
            let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
            // SAFETY: the pipeline was compiled with statistics, and every one has a first executable.
            let statistics = unsafe { api.get_pipeline_executable_statistics(&info) }
                .map_err(Error::vulkan("vkGetPipelineExecutableStatisticsKHR"))?;
            all.push(KernelStatistics {
                name,
                constants: constants.clone(),
                counts: statistics.iter().filter_map(count).collect(),
            });
        }
        all.sort_by(|one, other| (one.name, &one.constants).cmp(&(other.name, &other.constants)));
        Ok(all)
    }
}

fn count(statistic: &vk::PipelineExecutableStatisticKHR) -> Option<(String, u64)> {
    let name = statistic.name_as_c_str().ok()?.to_string_lossy();
    let is_count = statistic.format == vk::PipelineExecutableStatisticFormatKHR::UINT64;
    // SAFETY: the format names the member.
    is_count.then(|| (name.into_owned(), unsafe { statistic.value.u64 }))
}
