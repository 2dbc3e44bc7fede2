//! Tries a device's byte matrices before any kernel relies on them.

use std::sync::Arc;

use super::{Buffer, Device, Kernel, MATRIX_LANES, Placement, spirv};
use crate::error::Result;

impl Device {
    /// Whether kernels may use matrix.glsl. Each that does has a portable twin.
    pub(crate) fn multiplies_byte_matrices(self: &Arc<Self>) -> bool {
        *self
            .byte_matrices
            .get_or_init(|| are_arranged_as_expected(self).unwrap_or(false))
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
