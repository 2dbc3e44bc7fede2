//! The system's zimg, set up as libvmaf sets it up for an HDR model.

use std::ffi::c_void;
use std::ptr::null;

use libloading::Library;
use vmafcompare_tests::picture::{Geometry, Picture};

const API_VERSION: u32 = 2 << 8 | 4;
const BILINEAR: u32 = 1;
const BICUBIC: u32 = 2;
const LANCZOS: u32 = 5;
/// Its AVX-512 code rounds otherwise, and libvmaf does not ask for that.
const AVX2: u32 = 1009;
const ICTCP: Colour = Colour {
    matrix: 14,
    transfer: 16,
    primaries: 9,
    is_full_range: false,
};

/// By the numbers of ITU-T H.273.
#[derive(Clone, Copy, Debug)]
pub struct Colour {
    pub matrix: u32,
    pub transfer: u32,
    pub primaries: u32,
    pub is_full_range: bool,
}

#[repr(C)]
struct Format {
    version: u32,
    size: [u32; 2],
    is_word: u32,
    subsampling: [u32; 2],
    family: u32,
    colour: [u32; 3],
    depth: u32,
    is_full_range: u32,
    field_parity: u32,
    chroma_location: u32,
    active_region: [f64; 4],
    alpha: u32,
}

#[repr(C)]
struct Parameters {
    version: u32,
    filter: u32,
    filter_shape: [f64; 2],
    chroma_filter: u32,
    chroma_filter_shape: [f64; 2],
    dither: u32,
    cpu: u32,
    peak_luminance: f64,
    approximates_gamma: bool,
}

#[repr(C)]
struct Plane {
    data: *mut Aligned,
    stride: usize,
    row_mask: u32,
}

#[repr(C)]
struct Buffer {
    version: u32,
    planes: [Plane; 4],
}

#[repr(C, align(64))]
#[derive(Clone, Copy)]
struct Aligned([u8; 64]);

/// Planes with aligned rows.
struct Memory {
    geometry: Geometry,
    stride: usize,
    planes: [Vec<Aligned>; 4],
}

impl Memory {
    fn new(geometry: Geometry) -> Self {
        let lines = (2 * geometry.width).div_ceil(64);
        let planes = [(); 4].map(|()| vec![Aligned([0; 64]); lines * geometry.height]);
        Self {
            geometry,
            stride: 64 * lines,
            planes,
        }
    }

    fn sample(&mut self, component: usize, x: usize, y: usize) -> &mut [u8] {
        let bytes = self.geometry.depth().div_ceil(8) as usize;
        let start = y * self.stride + x * bytes;
        &mut self.planes[component][start / 64].0[start % 64..][..bytes]
    }

    fn buffer(&mut self) -> Buffer {
        let plane = |lines: &mut Vec<Aligned>| Plane {
            data: lines.as_mut_ptr(),
            stride: self.stride,
            row_mask: u32::MAX,
        };
        Buffer {
            version: API_VERSION,
            planes: self.planes.each_mut().map(plane),
        }
    }
}

fn format(geometry: Geometry, colour: Colour) -> Format {
    const YUV: u32 = 2;
    Format {
        version: API_VERSION,
        size: [geometry.width as u32, geometry.height as u32],
        is_word: (geometry.depth() > 8).into(),
        subsampling: [geometry.info().w_sub()[1], geometry.info().h_sub()[1]],
        family: YUV,
        colour: [colour.matrix, colour.transfer, colour.primaries],
        depth: geometry.depth(),
        is_full_range: colour.is_full_range.into(),
        field_parity: 0,
        chroma_location: 0,
        active_region: [f64::NAN; 4],
        alpha: 0,
    }
}

/// `target` is of 16-bit 4:2:0.
pub fn to_ictcp(picture: &Picture, colour: Colour, target: Geometry) -> Picture {
    let source = picture.geometry;
    let shrinks = target.width * target.height < source.width * source.height;
    let parameters = Parameters {
        version: API_VERSION,
        filter: if shrinks { LANCZOS } else { BICUBIC },
        filter_shape: if shrinks { [3.0, f64::NAN] } else { [0.0, 0.5] },
        chroma_filter: BILINEAR,
        chroma_filter_shape: [f64::NAN; 2],
        dither: 0,
        cpu: AVX2,
        peak_luminance: 100.0,
        approximates_gamma: true,
    };
    let (mut from, mut to) = (Memory::new(source), Memory::new(target));
    for (component, plane) in picture.planes.iter().enumerate() {
        for (index, value) in plane.samples.iter().enumerate() {
            let sample = from.sample(component, index % plane.width, index / plane.width);
            sample.copy_from_slice(&value.to_le_bytes()[..sample.len()]);
        }
    }
    type Graph = *const c_void;
    type Build = extern "C" fn(&Format, &Format, &Parameters) -> Graph;
    type Measure = extern "C" fn(Graph, &mut usize) -> i32;
    type Process =
        extern "C" fn(Graph, &Buffer, &Buffer, *mut Aligned, Graph, Graph, Graph, Graph) -> i32;
    // SAFETY: the types are those of zimg.h at this version, and the buffers hold whole pictures.
    unsafe {
        let zimg = Library::new("libzimg.so.2").unwrap();
        let build = zimg.get::<Build>(b"zimg_filter_graph_build").unwrap();
        let graph = build(&format(source, colour), &format(target, ICTCP), &parameters);
        assert!(!graph.is_null(), "zimg refuses {source:?} in {colour:?}");
        let mut bytes = 0;
        assert_eq!(
            zimg.get::<Measure>(b"zimg_filter_graph_get_tmp_size")
                .unwrap()(graph, &mut bytes),
            0
        );
        let mut work = vec![Aligned([0; 64]); bytes.div_ceil(64)];
        let process = zimg.get::<Process>(b"zimg_filter_graph_process").unwrap();
        assert_eq!(
            process(
                graph,
                &from.buffer(),
                &to.buffer(),
                work.as_mut_ptr(),
                null(),
                null(),
                null(),
                null()
            ),
            0
        );
        zimg.get::<extern "C" fn(Graph)>(b"zimg_filter_graph_free")
            .unwrap()(graph);
    }
    Picture::from_fn(target, |component, x, y| {
        u16::from_le_bytes(to.sample(component, x, y).try_into().unwrap())
    })
}
