//! Pictures as plain numbers, apart from any memory layout.

use gst_video::{VideoFormat, VideoFormatInfo};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub width: usize,
    pub height: usize,
    /// Gives the depth and the chroma, and is the format that the picture is sent in.
    pub format: VideoFormat,
}

impl Geometry {
    pub const fn new(width: usize, height: usize, format: VideoFormat) -> Self {
        Self {
            width,
            height,
            format,
        }
    }

    pub fn info(self) -> VideoFormatInfo {
        crate::environment::init();
        VideoFormatInfo::from_format(self.format)
    }

    pub fn depth(self) -> u32 {
        self.info().depth()[0]
    }

    pub fn peak(self) -> u16 {
        u16::MAX >> (16 - self.depth())
    }

    /// Each component's width and height, rounded up as GStreamer rounds them. Alpha is left out.
    pub fn component_sizes(self) -> Vec<(usize, usize)> {
        let info = self.info();
        let size = |(right, down): (&u32, &u32)| {
            (
                self.width.div_ceil(1 << right),
                self.height.div_ceil(1 << down),
            )
        };
        info.w_sub()
            .iter()
            .zip(info.h_sub())
            .take(3)
            .map(size)
            .collect()
    }
}

#[derive(Clone, PartialEq)]
pub struct Plane {
    pub width: usize,
    pub samples: Vec<u16>,
}

impl Plane {
    pub fn height(&self) -> usize {
        self.samples.len() / self.width
    }

    /// Positions beyond an edge give the edge's sample.
    pub fn at(&self, x: usize, y: usize) -> u16 {
        self.samples[y.min(self.height() - 1) * self.width + x.min(self.width - 1)]
    }
}

#[derive(Clone, PartialEq)]
pub struct Picture {
    pub geometry: Geometry,
    pub planes: Vec<Plane>,
}

impl Picture {
    /// `sample` gets the component, x and y.
    pub fn from_fn(geometry: Geometry, mut sample: impl FnMut(usize, usize, usize) -> u16) -> Self {
        let planes = geometry.component_sizes().into_iter().enumerate().map(
            |(component, (width, height))| Plane {
                width,
                samples: (0..width * height)
                    .map(|index| sample(component, index % width, index / width))
                    .collect(),
            },
        );
        Self {
            geometry,
            planes: planes.collect(),
        }
    }

    /// Each sample from its plane and position, rounded and held within the depth's range.
    pub fn map(&self, mut sample: impl FnMut(&Plane, usize, usize) -> f64) -> Self {
        let peak = f64::from(self.geometry.peak());
        Self::from_fn(self.geometry, |component, x, y| {
            sample(&self.planes[component], x, y)
                .round()
                .clamp(0.0, peak) as u16
        })
    }
}

/// A reference and a distorted version of it.
#[derive(Clone, Default)]
pub struct Clip {
    pub reference: Vec<Picture>,
    pub distorted: Vec<Picture>,
}

impl Clip {
    pub fn sides(&self) -> [&[Picture]; 2] {
        [&self.reference, &self.distorted]
    }
}

impl FromIterator<(Picture, Picture)> for Clip {
    fn from_iter<I: IntoIterator<Item = (Picture, Picture)>>(pairs: I) -> Self {
        let (reference, distorted) = pairs.into_iter().unzip();
        Self {
            reference,
            distorted,
        }
    }
}
