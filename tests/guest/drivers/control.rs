//! What the tests tell the VA driver, and what it tells them.

/// For the surfaces created from now on.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Behaviour {
    /// Any that the stand-in GPU does not know is stored as its tiled one.
    pub modifier: u64,
    pub object_per_plane: bool,
    pub export: Export,
    pub finish: Finish,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Export {
    #[default]
    AnyLayers,
    ComposedOnly,
    Refuse,
    /// States a pitch that takes the first plane past the end of its DMA-BUF.
    Overstated,
}

/// When a picture reaches its surface.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Finish {
    /// As late as libva allows: when someone syncs the surface. Whoever does not gets the picture before.
    #[default]
    WhenSynced,
    /// Likewise, but the driver lacks `vaSyncSurface2`, as Mesa long did.
    WhenSyncedWithoutTimeout,
    /// Likewise, and the sync reports damage in the stream, as Intel's driver does.
    WithDecodingError,
    /// Only when the driver itself copies the surface. It names itself as Mesa 22.3 does.
    WhenCopiedByOldMesa,
    Never,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Census {
    /// Alive now.
    pub surfaces: usize,
    pub most_surfaces: usize,
    /// Those that succeeded, and were for reading only, as GStreamer's own are not.
    pub exports: usize,
    /// Copies of a surface to host memory.
    pub downloads: usize,
}
