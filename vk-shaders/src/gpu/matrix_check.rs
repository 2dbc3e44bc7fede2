//! Tries a device's byte matrices before any kernel relies on them.

use std::sync::Arc;

use super::{Buffer, Device, Kernel, MATRIX_LANES, Placement, Tuning, spirv};
use crate::error::Result;

impl Device {
    /// The kernels to use. Those that use matrix.glsl each have a portable twin.
    pub(crate) fn tuning(self: &Arc<Self>) -> Tuning {
        *self.tuning.get_or_init(|| {
            let works = |_: &_| are_arranged_as_expected(self).unwrap_or(false);
            Tuning {
                matrices: self.offered_tuning.matrices.filter(works),
                ..self.offered_tuning
            }
        })
    }

    /// A second device on the same adapter, which uses other kernels.
    #[cfg(test)]
    pub(crate) fn open_with(&self, tuning: Tuning) -> Result<Arc<Self>> {
        let mut device = self.open_another()?;
        Arc::get_mut(&mut device).unwrap().offered_tuning = tuning;
        Ok(device)
    }

    /// One such for each extension by which the adapter has the matrix product.
    #[cfg(test)]
    pub(crate) fn for_each_matrix_extension(&self) -> Result<Vec<Arc<Self>>> {
        let extensions = super::matrices::offered(&self.instance, &self.adapter);
        let tuning = |extension| Tuning {
            matrices: Some(extension),
            ..self.offered_tuning
        };
        extensions
            .into_iter()
            .map(|extension| self.open_with(tuning(extension)))
            .collect()
    }
}

/// Runs matrix_check.comp, on a device that offers the instruction.
fn are_arranged_as_expected(device: &Arc<Device>) -> Result<bool> {
    let kernel = Kernel::new(device, spirv!("gpu/matrix_check"), &[])?;
    let verdicts = Buffer::new(
        device,
        u64::from(MATRIX_LANES) * size_of::<u32>() as u64,
        Placement::Device,
    )?;
    let results = device.run_and_read(verdicts, kernel, |commands, verdicts, kernel| {
        commands.dispatch(kernel, &[&verdicts.address.to_ne_bytes()], [1; 3])
    })?;
    Ok(bytemuck::cast_slice::<_, u32>(results.bytes())
        .iter()
        .all(|&verdict| verdict == 1))
}
