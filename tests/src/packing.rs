//! Pictures into buffers and back, in any of the element's formats.

use fastrand::Rng;
use gst_video::{
    VideoCropMeta, VideoFormat, VideoFormatInfo, VideoFrameFlags, VideoFrameRef, VideoInfo,
    VideoMeta,
};

use crate::picture::{Geometry, Picture};

/// How a picture lies in its buffer.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The whole frame, of which the picture is a part.
    pub frame: Geometry,
    pub origin: (usize, usize),
    pub offsets: Vec<usize>,
    pub strides: Vec<i32>,
    pub size: usize,
    /// Everything outside the picture is noise, unused bits of samples included.
    noisy: bool,
}

pub fn video_info(geometry: Geometry) -> VideoInfo {
    crate::environment::init();
    VideoInfo::builder(
        geometry.format,
        geometry.width as u32,
        geometry.height as u32,
    )
    .fps((25, 1))
    .build()
    .unwrap()
}

impl Layout {
    /// The layout that GStreamer gives by default.
    pub fn plain(geometry: Geometry) -> Self {
        let info = video_info(geometry);
        Self {
            frame: geometry,
            origin: (0, 0),
            offsets: info.offset().to_vec(),
            strides: info.stride().to_vec(),
            size: info.size(),
            noisy: false,
        }
    }

    /// A crop of a larger frame, with gaps between planes and after rows. Offsets and strides are multiples of `alignment`.
    pub fn random(geometry: Geometry, alignment: usize, rng: &mut Rng) -> Self {
        let alignment = if matches!(geometry.format, VideoFormat::V210 | VideoFormat::Y410) {
            alignment.max(4)
        } else {
            alignment
        };
        let origin = (2 * rng.usize(0..8), 2 * rng.usize(0..4));
        let width = geometry.width + origin.0 + rng.usize(0..9);
        let height = geometry.height + origin.1 + rng.usize(0..5);
        let mut layout = Self {
            origin,
            size: 0,
            noisy: true,
            ..Self::plain(Geometry {
                width,
                height,
                ..geometry
            })
        };
        for plane in 0..layout.strides.len() {
            let stride =
                (layout.strides[plane] as usize + rng.usize(0..40)).next_multiple_of(alignment);
            layout.offsets[plane] = (layout.size + rng.usize(0..100)).next_multiple_of(alignment);
            layout.strides[plane] = stride as i32;
            layout.size = layout.offsets[plane] + stride * layout.rows(plane);
        }
        layout
    }

    /// The same memory with its rows from the bottom up.
    pub fn upside_down(mut self) -> Self {
        for plane in 0..self.strides.len() {
            self.offsets[plane] += self.strides[plane] as usize * (self.rows(plane) - 1);
            self.strides[plane] *= -1;
        }
        self
    }

    fn rows(&self, plane: usize) -> usize {
        let component = self
            .frame
            .info()
            .plane()
            .iter()
            .position(|&found| found as usize == plane)
            .unwrap();
        self.frame.component_sizes()[component].1
    }

    pub fn bytes(&self, picture: &Picture) -> Vec<u8> {
        let mut bytes = vec![0; self.size];
        if self.noisy {
            Rng::with_seed(self.size as u64).fill(&mut bytes);
        }
        let info = self.frame.info();
        for (component, source) in picture.planes.iter().enumerate() {
            let plane = info.plane()[component] as usize;
            let depth = info.depth()[component];
            let left = self.origin.0 >> info.w_sub()[component];
            let top = self.origin.1 >> info.h_sub()[component];
            for (y, row) in source.samples.chunks(source.width).enumerate() {
                let row_start = self.offsets[plane]
                    .strict_add_signed(self.strides[plane] as isize * (top + y) as isize);
                for (x, &sample) in (left..).zip(row) {
                    let in_triples =
                        |position: usize| (position / 3 * 4, position as u32 % 3 * depth);
                    let (byte, bit) = match self.frame.format {
                        VideoFormat::V210 => in_triples([2 * x + 1, 4 * x, 4 * x + 2][component]),
                        VideoFormat::Y410 => in_triples(3 * x + [1, 0, 2][component]),
                        _ => (byte_in_row(&info, component, x), shift(&info, component)),
                    };
                    write_bits(&mut bytes[row_start + byte..], bit, depth, sample);
                }
            }
        }
        bytes
    }

    /// Adds the metas that say all this.
    pub fn describe(&self, buffer: &mut gst::BufferRef, picture: Geometry) {
        let Geometry {
            width,
            height,
            format,
        } = self.frame;
        // The bindings would refuse layouts that producers written in C do send.
        let mut offsets = [0; 4];
        let mut strides = [0; 4];
        offsets[..self.offsets.len()].copy_from_slice(&self.offsets);
        strides[..self.strides.len()].copy_from_slice(&self.strides);
        // SAFETY: the buffer is writable, and the arrays have the four entries that are read.
        unsafe {
            use gst::glib::translate::IntoGlib;
            let flags = VideoFrameFlags::empty().bits();
            let planes = self.offsets.len() as u32;
            let width = width as u32;
            let height = height as u32;
            gst_video::ffi::gst_buffer_add_video_meta_full(
                buffer.as_mut_ptr(),
                flags,
                format.into_glib(),
                width,
                height,
                planes,
                &offsets,
                &strides,
            )
        };
        assert!(buffer.meta::<VideoMeta>().is_some());
        if self.frame != picture {
            VideoCropMeta::add(
                buffer,
                (
                    self.origin.0 as u32,
                    self.origin.1 as u32,
                    picture.width as u32,
                    picture.height as u32,
                ),
            );
        }
    }

    pub fn buffer(&self, picture: &Picture) -> gst::Buffer {
        let mut buffer = gst::Buffer::from_mut_slice(self.bytes(picture));
        self.describe(buffer.make_mut(), picture.geometry);
        buffer
    }
}

/// GStreamer's table puts P010's Cr one byte after Cb, and means one sample.
fn byte_in_row(info: &VideoFormatInfo, component: usize, x: usize) -> usize {
    // GStreamer's table disagrees with its converters on these.
    let offsets = match info.format() {
        VideoFormat::Vyuy => &[1, 2, 0],
        VideoFormat::Y210 | VideoFormat::Y212Le => &[0, 2, 6],
        VideoFormat::Y412Le => &[2, 0, 4],
        _ => info.poffset(),
    };
    let first = offsets[component].next_multiple_of(info.depth()[component].div_ceil(8));
    first as usize + x * info.pixel_stride()[component] as usize
}

/// GStreamer's table leaves out that Y210 has its samples at the top of their words.
fn shift(info: &VideoFormatInfo, component: usize) -> u32 {
    match info.format() {
        VideoFormat::Y210 => 6,
        _ => info.shift()[component],
    }
}

fn write_bits(bytes: &mut [u8], first_bit: u32, count: u32, value: u16) {
    let mask = ((1u32 << count) - 1) << first_bit;
    let value = u32::from(value) << first_bit;
    for (index, byte) in bytes[..(first_bit + count).div_ceil(8) as usize]
        .iter_mut()
        .enumerate()
    {
        *byte = *byte & !mask.to_le_bytes()[index] | value.to_le_bytes()[index];
    }
}

/// Reads a buffer of any format but those with three samples in a word.
pub fn unpack(buffer: &gst::BufferRef, info: &VideoInfo) -> Picture {
    use gst_video::VideoFrameExt;
    let frame = VideoFrameRef::from_buffer_ref_readable(buffer, info).unwrap();
    let geometry = Geometry::new(info.width() as usize, info.height() as usize, info.format());
    let format = geometry.info();
    let peak = geometry.peak();
    let wide = geometry.depth() > 8;
    let planes = frame.planes_data();
    Picture::from_fn(geometry, |component, x, y| {
        let plane = format.plane()[component] as usize;
        let bytes = &planes[plane]
            [y * frame.plane_stride()[plane] as usize + byte_in_row(&format, component, x)..];
        let word = if wide {
            u16::from_le_bytes([bytes[0], bytes[1]])
        } else {
            bytes[0].into()
        };
        word >> shift(&format, component) & peak
    })
}
