//! Frames are imported and submitted, and the kernel is asked for the right synchronisation.

use std::os::fd::OwnedFd;

use libloading::os::unix::Library;
use rustix::fs::MemfdFlags;
use vk_shaders::frame::importable_modifiers;
use vk_shaders::import::{DmaBuf, DmaBufPlane, DmaBufPlanes, ExternalMemory, LINEAR_MODIFIER};
use vmafcompare_core::backend::{
    Backend, Batch, Counter, DeviceMemory, ImportPolicy, Lender, MemoryError, Pair, Picture,
    Profile, Route, StoredFrame,
};
use vmafcompare_core::format::{
    Crop, FrameLayout, NamedFormat, Orientation, PixelFormat, PlaneWindow,
};

use crate::submissions::Submissions;
use crate::{BACKEND, is_intel, load};

/// Every tiling's blocks fit this width. RADV takes no pitch but the least that holds whole blocks.
const SIZE: [u32; 2] = [2048, 1080];
/// They also fit this many rows.
const ROWS: u64 = 1280;
/// Intel's Y tiling and Tile4, one of which its decoders use.
const INTEL_VIDEO_TILINGS: [u64; 2] = [0x0100_0000_0000_0002, 0x0100_0000_0000_0009];

/// A frame in one DMA-BUF. The spy takes any file for one.
struct Surface {
    format: NamedFormat,
    buffer: DmaBuf,
    strides: [i32; 3],
    offsets: Vec<u64>,
    modifier: u64,
}

impl Surface {
    fn new(format: NamedFormat, modifier: u64, stride: u64) -> Self {
        let planes = format.plane_count() as u64;
        let fd: OwnedFd = rustix::fs::memfd_create("frame", MemfdFlags::empty()).unwrap();
        let plane_bytes = (stride * ROWS).next_multiple_of(1 << 18);
        rustix::fs::ftruncate(&fd, planes * plane_bytes).unwrap();
        Self {
            format,
            buffer: DmaBuf::new(fd),
            strides: [stride as i32; 3],
            offsets: (0..planes).map(|plane| plane * plane_bytes).collect(),
            modifier,
        }
    }

    fn aligned(format: NamedFormat, modifier: u64) -> Self {
        let (row_bytes, _) = PixelFormat::from(format).packed_planes(SIZE[0], 1)[0];
        Self::new(format, modifier, row_bytes)
    }

    /// Scores it against itself, with no host copy. Returns whether the driver had to detile it.
    fn submit(&self) -> bool {
        let what = format!("{} under {:#018x}", self.format, self.modifier);
        let layout = FrameLayout {
            format: self.format.into(),
            width: SIZE[0],
            height: SIZE[1],
            crop: Crop::whole(SIZE),
            orientation: Orientation::Upright,
            strides: self.strides,
        };
        let picture = Picture::lent(layout, Default::default(), self, self.format, SIZE[1]);
        let mut importer = BACKEND.importer(ImportPolicy::ZeroCopy, false).unwrap();
        let mut imported = importer.import(&picture, false).expect(&what);
        assert_eq!(imported.delivery.route, Route::DmaBuf, "{what}");
        let staging = Counter::default();
        imported.source.count_staging(&staging);
        let is_detiled = staging.count() > 0;

        let format = layout.frame_format();
        let storage = BACKEND.store(u64::MAX).allocate(format).unwrap();
        let frame = StoredFrame::new(format, storage, Counter::default().ticket());
        let pair = Pair {
            reference_index: 0,
            references: [frame.clone()].into_iter().collect(),
            distorted: frame.clone(),
            earlier: Default::default(),
            mapping: Default::default(),
        };
        let batch = Batch {
            ingests: vec![(imported.source, frame)],
            pairs: vec![pair],
            ..Batch::default()
        };
        let mut executor = load(format, "none", "psnr");
        executor
            .submit(batch)
            .expect(&what)
            .wait(&mut Profile::default())
            .expect(&what);
        is_detiled
    }
}

impl Lender for Surface {
    fn map(&self, _: &[PlaneWindow], _: &mut dyn FnMut(&[&[u8]])) -> Result<(), MemoryError> {
        panic!("the frame was read back")
    }

    fn device_memory(&self, _: usize) -> Result<Option<DeviceMemory>, MemoryError> {
        let planes = self
            .offsets
            .iter()
            .map(|&offset| DmaBufPlane::new(self.buffer.clone(), offset));
        Ok(Some(
            ExternalMemory::DmaBuf(DmaBufPlanes::new(planes, Some(self.modifier))).into(),
        ))
    }
}

fn take_submissions() -> Submissions {
    // SAFETY: this is the spy's signature.
    unsafe { Library::this().get::<extern "C" fn() -> Submissions>(b"take_submissions") }.unwrap()()
}

fn modifiers(format: NamedFormat) -> Vec<u64> {
    importable_modifiers(&BACKEND.device, &format.into())
}

/// AMD's chips before Vega have none.
fn has_modifiers() -> bool {
    !BACKEND.name().contains("POLARIS")
}

#[test]
fn every_modifier_on_offer_is_imported() {
    use NamedFormat::*;
    for format in [Nv12, P010, Yuy2, Y210, Y212, Vuya, Y410, Y412, Bgra] {
        let mut modifiers = modifiers(format);
        modifiers.retain(|&modifier| modifier != LINEAR_MODIFIER);
        assert_eq!(!modifiers.is_empty(), has_modifiers(), "{format}");
        assert_eq!(
            INTEL_VIDEO_TILINGS
                .iter()
                .any(|tiling| modifiers.contains(tiling)),
            is_intel()
        );
        for modifier in modifiers {
            assert!(Surface::aligned(format, modifier).submit());
        }
        Surface::aligned(format, LINEAR_MODIFIER).submit();
    }
}

/// The luma becomes an image, and the chroma cannot. Then the same DMA-BUF is imported as a buffer.
#[test]
fn a_pitch_that_splits_a_texel_is_read_in_place() {
    assert!(!Surface::new(NamedFormat::Nv12, LINEAR_MODIFIER, 2049).submit());
}

#[test]
fn scoring_and_decoding_do_not_wait_for_each_other() {
    let modifiers = modifiers(NamedFormat::Nv12);
    let tiled = modifiers
        .into_iter()
        .find(|&modifier| modifier != LINEAR_MODIFIER);
    let surface = Surface::aligned(NamedFormat::Nv12, tiled.unwrap_or(LINEAR_MODIFIER));
    surface.submit();
    take_submissions();
    surface.submit();
    let seen = take_submissions();
    // One fills the plan's tables and has nothing to do with the frame, but drivers list all imports.
    assert_eq!(seen.with_imports, 2, "{seen:?}");
    assert_eq!(seen.waiting_for_imports, 0, "{seen:?}");
    // Work that passes for a writer has to be known for ours.
    assert_eq!(seen.fences_exported, seen.writing_imports, "{seen:?}");
    assert_eq!(seen.writing_imports == 0, is_intel(), "{seen:?}");
}
