//! Descriptors arranged as `ExportSurfaceHandle` in Intel's media-driver and `vlVaExportSurfaceHandle` in
//! Mesa 25.0 arrange them, with the modifiers of Linux's drm_fourcc.h. The picture is 1920x1088.

use NamedFormat::{I420, Nv12, P010, Yuy2};

use super::*;

const INTEL: u64 = 1 << 56;
const Y_TILED: u64 = INTEL | 2;
const GEN12_RENDER_COMPRESSED: u64 = INTEL | 6;
const GEN12_MEDIA_COMPRESSED: u64 = INTEL | 7;
const TILE4: u64 = INTEL | 9;
const METEOR_LAKE_MEDIA_COMPRESSED: u64 = INTEL | 14;
const LUNAR_LAKE_COMPRESSED: u64 = INTEL | 16;
const BATTLEMAGE_COMPRESSED: u64 = INTEL | 17;

const fn amd(tile_version: u64, swizzle: u64, pipe_xor_bits: u64, packers: u64) -> u64 {
    2 << 56 | packers << 27 | pipe_xor_bits << 21 | swizzle << 8 | tile_version
}
const VEGA_64K_S: u64 = amd(1, 9, 0, 0);
const RDNA2_64K_R_X: u64 = amd(3, 27, 4, 4);
const RDNA3_256K_R_X: u64 = amd(4, 31, 5, 5);
const RDNA4_64K_2D: u64 = amd(5, 3, 0, 0);

const ROWS: u32 = 1088;

type Name = &'static [u8; 4];
/// An object's index, an offset and a pitch.
type PlaneLocation = (u32, u32, u32);

fn descriptor(fourcc: Name, modifiers: &[u64], layers: &[(Name, &[PlaneLocation])]) -> Descriptor {
    let mut whole = Descriptor {
        fourcc: u32::from_le_bytes(*fourcc),
        width: 1920,
        height: ROWS,
        object_count: modifiers.len() as u32,
        layer_count: layers.len() as u32,
        ..Default::default()
    };
    for (object, &modifier) in whole.objects.iter_mut().zip(modifiers) {
        object.modifier = modifier;
    }
    for (layer, (name, entries)) in whole.layers.iter_mut().zip(layers) {
        layer.drm_format = u32::from_le_bytes(**name);
        layer.plane_count = entries.len() as u32;
        for (index, &entry) in entries.iter().enumerate() {
            (
                layer.objects[index],
                layer.offsets[index],
                layer.pitches[index],
            ) = entry;
        }
    }
    whole
}

fn plane(modifier: u64, pixels: PlaneLocation, auxiliary: &[PlaneLocation]) -> Plane {
    let part = |&(_, offset, pitch): &PlaneLocation| MemoryPlane {
        offset: offset.into(),
        stride: pitch.into(),
    };
    let tiling = Tiling {
        modifier,
        pixels: part(&pixels),
        auxiliary: auxiliary.iter().map(part).collect(),
    };
    Plane {
        object: pixels.0 as usize,
        tiling,
    }
}

/// Each format with its name, its layers' names and the bytes of a row.
const SEMI_PLANAR: [(NamedFormat, Name, [Name; 2], u32); 2] = [
    (Nv12, b"NV12", [b"R8  ", b"GR88"], 1920),
    (P010, b"P010", [b"R16 ", b"GR32"], 3840),
];

/// Xe2 keeps its compression state outside the buffer, so those modifiers add no plane.
#[test]
fn intel_exports_one_object() {
    for modifier in [Y_TILED, TILE4, LUNAR_LAKE_COMPRESSED, BATTLEMAGE_COMPRESSED] {
        for (format, name, [luma_name, chroma_name], pitch) in SEMI_PLANAR {
            let luma = (0, 0, pitch);
            let chroma = (0, pitch * ROWS, pitch);
            let expected = [plane(modifier, luma, &[]), plane(modifier, chroma, &[])];
            let separate = descriptor(
                name,
                &[modifier],
                &[(luma_name, &[luma]), (chroma_name, &[chroma])],
            );
            let composed = descriptor(name, &[modifier], &[(name, &[luma, chroma])]);
            assert_eq!(separate.planes(format).unwrap(), expected);
            assert_eq!(composed.planes(format).unwrap(), expected);
        }
    }
}

#[test]
fn intels_compressed_surfaces_give_each_plane_a_control_surface() {
    for modifier in [
        GEN12_RENDER_COMPRESSED,
        GEN12_MEDIA_COMPRESSED,
        METEOR_LAKE_MEDIA_COMPRESSED,
    ] {
        for (format, name, [luma_name, chroma_name], row_bytes) in SEMI_PLANAR {
            let pitch = row_bytes.next_multiple_of(512);
            let luma = (0, 0, pitch);
            let chroma = (0, pitch * ROWS, pitch);
            let [luma_ccs, chroma_ccs] =
                [0, 0x5000].map(|offset| (0, pitch * ROWS * 3 / 2 + offset, pitch / 8));
            let expected = [
                plane(modifier, luma, &[luma_ccs]),
                plane(modifier, chroma, &[chroma_ccs]),
            ];
            let separate = descriptor(
                name,
                &[modifier],
                &[
                    (luma_name, &[luma, luma_ccs]),
                    (chroma_name, &[chroma, chroma_ccs]),
                ],
            );
            let composed = descriptor(
                name,
                &[modifier],
                &[(name, &[luma, chroma, luma_ccs, chroma_ccs])],
            );
            assert_eq!(separate.planes(format).unwrap(), expected);
            assert_eq!(composed.planes(format).unwrap(), expected);
        }
    }
    let pixels = (0, 0, 4096);
    let ccs = (0, 4096 * ROWS, 512);
    let packed = descriptor(
        b"YUY2",
        &[GEN12_MEDIA_COMPRESSED],
        &[(b"YUYV", &[pixels, ccs])],
    );
    assert_eq!(
        packed.planes(Yuy2).unwrap(),
        [plane(GEN12_MEDIA_COMPRESSED, pixels, &[ccs])]
    );
}

/// Mesa exports one object if the planes are contiguous. Otherwise each plane has an fd, which may be
/// of the same allocation, and its own pitch.
#[test]
fn mesa_exports_one_object_or_one_for_each_plane() {
    for modifier in [0, VEGA_64K_S, RDNA2_64K_R_X, RDNA3_256K_R_X, RDNA4_64K_2D] {
        for (format, name, [luma_name, chroma_name], row_bytes) in SEMI_PLANAR {
            let pitch = row_bytes.next_multiple_of(256);
            for (objects, chroma) in [
                (1, (0, pitch * 1280, pitch)),
                (2, (1, pitch * 1280, pitch)),
                (2, (1, 0, 4096)),
            ] {
                let (luma, modifiers) = ((0, 0, pitch), vec![modifier; objects]);
                let expected = [plane(modifier, luma, &[]), plane(modifier, chroma, &[])];
                let separate = descriptor(
                    name,
                    &modifiers,
                    &[(luma_name, &[luma]), (chroma_name, &[chroma])],
                );
                let composed = descriptor(name, &modifiers, &[(name, &[luma, chroma])]);
                assert_eq!(separate.planes(format).unwrap(), expected);
                assert_eq!(composed.planes(format).unwrap(), expected);
            }
        }
    }
    let packed = descriptor(b"YUYV", &[0], &[(b"YUYV", &[(0, 0, 3840)])]);
    assert_eq!(packed.planes(Yuy2).unwrap(), [plane(0, (0, 0, 3840), &[])]);
}

#[test]
fn what_cannot_be_imported_is_refused_with_its_cause() {
    let luma = (0, 0, 2048);
    let chroma = (0, 2048 * ROWS, 2048);
    let nv12 = |modifiers: &[u64], entries: &[PlaneLocation]| {
        descriptor(b"NV12", modifiers, &[(b"NV12", entries)])
    };
    let good = nv12(&[0], &[luma, chroma]);
    let mut overfull = good;
    overfull.layers[0].plane_count = 6;
    let cases = [
        // AMD states no modifier before Vega.
        (nv12(&[UNSTATED], &[luma, chroma]), Nv12, "does not say how"),
        // The driver converts such a surface when it is mapped.
        (good, I420, "holds NV12, but the caps say I420"),
        (nv12(&[0], &[luma]), Nv12, "do not make up"),
        (nv12(&[0], &[luma, chroma, luma]), Nv12, "do not make up"),
        (nv12(&[0], &[]), Nv12, "has 0 planes"),
        (
            nv12(&[0], &[luma, (0, 2048 * ROWS, u32::MAX - 2047)]),
            Nv12,
            "a pitch of 4294965248",
        ),
        (overfull, Nv12, "has 6 planes"),
        (nv12(&[0], &[luma, (1, 0, 2048)]), Nv12, "object 1"),
        (
            nv12(
                &[GEN12_MEDIA_COMPRESSED; 2],
                &[luma, chroma, (1, 0, 256), (1, 4096, 256)],
            ),
            Nv12,
            "different DMA-BUFs",
        ),
        (
            Descriptor {
                layer_count: 5,
                ..good
            },
            Nv12,
            "too many layers",
        ),
        (
            Descriptor {
                layer_count: 0,
                ..good
            },
            Nv12,
            "do not make up",
        ),
    ];
    for (descriptor, format, cause) in cases {
        let refusal = descriptor.planes(format).unwrap_err().to_string();
        assert!(
            refusal.contains(cause),
            "{refusal:?} does not name {cause:?}"
        );
    }
}
