//! Surfaces in udmabufs.

use std::fs::File;
use std::os::fd::{IntoRawFd, OwnedFd};
use std::os::unix::fs::FileExt;

use crate::abi::{NV12, P010, PrimeDescriptor, PrimeObject, RT_FORMAT_YUV420};
use crate::control::Behaviour;
use crate::kernel::{PAGE, udmabuf};
use crate::modifiers::{AUXILIARY_PITCH_RATIO, COMPRESSED, TILED_LEAD};

const PITCH_ALIGNMENT: usize = 256;

#[derive(Clone, Copy)]
pub struct Kind {
    pub fourcc: u32,
    pub rt_format: u32,
    pub bits_per_pixel: u32,
    /// In the first plane.
    pixel_bytes: usize,
    /// The DRM format of each plane.
    layers: &'static [&'static [u8; 4]],
}

/// One plane, whose DRM format has libva's name.
const fn packed(name: &'static [&'static [u8; 4]; 1], rt_format: u32, pixel_bytes: usize) -> Kind {
    Kind {
        fourcc: u32::from_le_bytes(*name[0]),
        rt_format,
        bits_per_pixel: 8 * pixel_bytes as u32,
        pixel_bytes,
        layers: name,
    }
}

pub const FORMATS: [Kind; 7] = [
    Kind {
        fourcc: NV12,
        rt_format: RT_FORMAT_YUV420,
        bits_per_pixel: 12,
        pixel_bytes: 1,
        layers: &[b"R8  ", b"GR88"],
    },
    Kind {
        fourcc: P010,
        rt_format: 0x100,
        bits_per_pixel: 24,
        pixel_bytes: 2,
        layers: &[b"R16 ", b"GR32"],
    },
    packed(&[b"AYUV"], 0x4, 4),
    packed(&[b"Y210"], 0x200, 4),
    packed(&[b"Y410"], 0x400, 4),
    packed(&[b"Y212"], 0x2000, 4),
    packed(&[b"Y412"], 0x4000, 8),
];

#[derive(Clone, Copy)]
pub struct Format {
    pub fourcc: u32,
    pub width: usize,
    pub height: usize,
}

impl Format {
    fn kind(self) -> Kind {
        *FORMATS.iter().find(|of| of.fourcc == self.fourcc).unwrap()
    }

    /// In either plane.
    pub fn row_bytes(self) -> usize {
        self.width.next_multiple_of(2) * self.kind().pixel_bytes
    }

    pub fn rows(self) -> Vec<usize> {
        [self.height, self.height.div_ceil(2)][..self.kind().layers.len()].to_vec()
    }

    /// The length of a picture: the luma rows and then the chroma rows, without padding.
    pub fn bytes(self) -> usize {
        self.row_bytes() * self.rows().iter().sum::<usize>()
    }
}

struct Plane {
    object: usize,
    offset: usize,
    /// Where its rows really are.
    rows_at: usize,
}

pub struct Surface {
    pub format: Format,
    pub behaviour: Behaviour,
    /// A picture that has not reached the surface yet.
    pub pending: Option<Vec<u8>>,
    pitch: usize,
    planes: Vec<Plane>,
    objects: Vec<(OwnedFd, File)>,
}

impl Surface {
    pub fn new(format: Format, behaviour: Behaviour) -> Self {
        let pitch = format.row_bytes().next_multiple_of(PITCH_ALIGNMENT);
        let mut sizes = vec![
            0;
            if behaviour.object_per_plane {
                format.rows().len()
            } else {
                1
            }
        ];
        let planes = Vec::from_iter((0..format.rows().len()).map(|plane| {
            let object = plane % sizes.len();
            let length = (pitch * format.rows()[plane]).next_multiple_of(PAGE);
            let lead = match behaviour.modifier {
                0 => 0,
                COMPRESSED => length,
                _ => TILED_LEAD as usize,
            };
            let offset = sizes[object];
            sizes[object] += lead + length;
            Plane {
                object,
                offset,
                rows_at: offset + lead,
            }
        }));
        Self {
            format,
            behaviour,
            pending: None,
            pitch,
            planes,
            objects: sizes.into_iter().map(udmabuf).collect(),
        }
    }

    /// For each row of a picture in `format`, its file and its place there.
    fn rows(&self, format: Format) -> impl Iterator<Item = (&File, u64)> {
        assert!(format.fourcc == self.format.fourcc);
        assert!(format.width <= self.format.width && format.height <= self.format.height);
        self.planes
            .iter()
            .zip(format.rows())
            .flat_map(move |(plane, rows)| {
                (0..rows).map(move |row| {
                    (
                        &self.objects[plane.object].1,
                        (plane.rows_at + row * self.pitch) as u64,
                    )
                })
            })
    }

    pub fn finish(&mut self) {
        let picture = self.pending.take().unwrap_or_default();
        for ((pages, at), row) in self
            .rows(self.format)
            .zip(picture.chunks(self.format.row_bytes()))
        {
            pages.write_all_at(row, at).unwrap();
        }
    }

    /// Copies the top left corner.
    pub fn read(&self, format: Format, picture: &mut [u8]) {
        for ((pages, at), row) in self
            .rows(format)
            .zip(picture.chunks_mut(format.row_bytes()))
        {
            pages.read_exact_at(row, at).unwrap();
        }
    }

    pub fn export(&self, composed: bool) -> PrimeDescriptor {
        let Format {
            fourcc,
            width,
            height,
        } = self.format;
        let mut descriptor = PrimeDescriptor {
            fourcc,
            width: width as u32,
            height: height as u32,
            object_count: self.objects.len() as u32,
            layer_count: if composed {
                1
            } else {
                self.planes.len() as u32
            },
            ..Default::default()
        };
        for (object, (fd, pages)) in descriptor.objects.iter_mut().zip(&self.objects) {
            let fd = fd.try_clone().unwrap().into_raw_fd();
            let size = pages.metadata().unwrap().len() as u32;
            *object = PrimeObject {
                fd,
                size,
                modifier: self.behaviour.modifier,
            };
        }
        let names = self.format.kind().layers;
        let mut add = |index: usize, offset: usize, pitch: usize| {
            let layer = &mut descriptor.layers[if composed { 0 } else { index }];
            let entry = layer.plane_count as usize;
            layer.drm_format = if composed {
                fourcc
            } else {
                u32::from_le_bytes(*names[index])
            };
            layer.objects[entry] = self.planes[index].object as u32;
            (layer.offsets[entry], layer.pitches[entry]) = (offset as u32, pitch as u32);
            layer.plane_count += 1;
        };
        (0..names.len()).for_each(|index| add(index, self.planes[index].offset, self.pitch));
        if self.behaviour.modifier == COMPRESSED {
            (0..names.len()).for_each(|index| {
                add(
                    index,
                    self.planes[index].rows_at,
                    self.pitch / AUXILIARY_PITCH_RATIO as usize,
                )
            });
        }
        descriptor
    }
}
