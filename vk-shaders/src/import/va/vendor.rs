//! Which VA drivers can be trusted to have finished a surface once it is synced.

const MESA: &str = "Mesa Gallium driver ";
/// Before this, `vaSyncSurface` does not wait for what shaders write, as `vapostproc`'s do, and in 22.3 not for the
/// decoder either. The kernel does not order those before us, since it skips the fences of the same process. The
/// DMA-BUF's fences may not be there yet, since radeonsi submits from a thread. Only the driver's own copy waits.
const FIRST_SOUND_MESA: u32 = 25;

/// Says why not, for a driver with this vendor string.
pub fn check_sync(vendor: &str) -> Result<(), String> {
    let Some(rest) = vendor.strip_prefix(MESA) else {
        return Ok(());
    };
    let version = rest.split(' ').next().unwrap_or_default();
    let major = version
        .split('.')
        .next()
        .and_then(|major| major.parse().ok());
    if major >= Some(FIRST_SOUND_MESA) {
        return Ok(());
    }
    Err(format!(
        "the VA driver of Mesa {version} does not tell when a surface is finished, as it does from {FIRST_SOUND_MESA}.0"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_old_or_unknown_mesa_is_distrusted() {
        for (vendor, is_trusted) in [
            (
                "Mesa Gallium driver 22.3.6 for AMD Radeon Graphics (renoir, LLVM 15.0.6)",
                false,
            ),
            (
                "Mesa Gallium driver 24.2.8-1ubuntu1~24.04.1 for AMD Radeon RX 6800",
                false,
            ),
            ("Mesa Gallium driver for AMD Radeon RX 580", false),
            (
                "Mesa Gallium driver 25.0.7-2~bpo12+1 for AMD Radeon RX 6800",
                true,
            ),
            ("Mesa Gallium driver 26.1.0-devel for AMD Radeon 890M", true),
            (
                "Intel iHD driver for Intel(R) Gen Graphics - 23.1.1 ()",
                true,
            ),
        ] {
            assert_eq!(check_sync(vendor).is_ok(), is_trusted, "{vendor}");
        }
    }
}
