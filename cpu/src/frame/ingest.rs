//! Turns a producer's picture, in any format, into a frame that kernels read.

use vmafcompare_core::backend::{BackendError, MappedPlanes, Ticket};
use vmafcompare_core::format::{FrameLayout, Orientation, Packing, PerPlane, PlaneWindow};

use super::pixels::{Frame, FrameBuffers, Place};
use super::plane::{PlaneMut, Sample};

const TRIPLE_DEPTH: usize = 10;
const SAMPLES_PER_TRIPLE: usize = 3;

/// Whether kernels could read pictures of this layout where they are.
pub(super) fn is_planar(layout: &FrameLayout) -> bool {
    let format = layout.format;
    let sample_bytes = format.depth.div_ceil(u8::BITS) as i32;
    format.packing == Packing::Plain { low_padding: 0 }
        && layout.orientation == Orientation::Upright
        && format.wanted().iter().all(|component| {
            let stride = layout.strides[component.plane];
            component.step == 1 && stride > 0 && stride % sample_bytes == 0
        })
}

/// A frame that reads a [planar](is_planar) picture where it is. There is none if the picture has words at odd
/// addresses.
pub(super) fn in_place(
    layout: &FrameLayout,
    mapped: Box<dyn MappedPlanes>,
    ticket: Ticket,
) -> Option<Frame> {
    let format = layout.frame_format();
    let sample_bytes = format.depth.div_ceil(u8::BITS) as usize;
    let components = layout.format.wanted().iter().enumerate();
    let places: PerPlane<_> = components
        .map(|(index, component)| Place {
            plane: component.plane,
            offset: layout.first_sample(index) as usize * sample_bytes,
            stride: layout.strides[component.plane] as usize,
        })
        .collect();
    let is_aligned = |place: &Place| {
        let address = mapped.window(place.plane).as_ptr().addr();
        address.is_multiple_of(sample_bytes)
    };
    let is_readable = places.iter().all(is_aligned);
    is_readable.then(|| Frame::in_place(format, mapped, places, ticket))
}

/// Copies the picture. `planes` has the bytes of each of the layout's windows.
pub(super) fn copy(
    layout: &FrameLayout,
    planes: &[&[u8]],
    buffers: &FrameBuffers,
) -> Result<Frame, BackendError> {
    let windows = layout
        .windows()
        .map_err(|cause| BackendError::Refused(cause.to_string()))?;
    if !have_lengths(&windows, planes.iter().copied()) {
        return Err(BackendError::Refused(
            "the mapped planes do not fit the frame's layout".into(),
        ));
    }
    let mut buffer = buffers.take(layout.frame_format())?;
    for (index, component) in layout.format.wanted().iter().enumerate() {
        let source = SourceComponent {
            window: &windows[component.plane],
            bytes: planes[component.plane],
            first: layout.first_sample(index) as usize,
            step: component.step as usize,
            orientation: layout.orientation,
            size: layout.source_size(index),
            repeats: index > 0 && layout.repeats_chroma(),
        };
        let target = &mut buffer.plane(index);
        if target.width == 0 {
            continue;
        }
        let mask = u16::MAX >> (u16::BITS - target.depth);
        match layout.format.packing {
            Packing::Triples => source.unpack_triples(target),
            Packing::Plain { .. } if target.depth == u8::BITS => {
                source.gather(target, |[byte]| byte)
            }
            Packing::Plain { low_padding } => {
                source.gather(target, |word| {
                    (u16::from_le_bytes(word) >> low_padding) & mask
                });
            }
        }
    }
    Ok(buffer.into())
}

/// Whether a lender has given the bytes of every window.
pub(super) fn have_lengths<'a>(
    windows: &[PlaneWindow],
    planes: impl Iterator<Item = &'a [u8]>,
) -> bool {
    let lengths = planes.take(windows.len()).map(|bytes| bytes.len() as u64);
    lengths.eq(windows.iter().map(PlaneWindow::length))
}

/// One component in a producer's plane.
struct SourceComponent<'a> {
    window: &'a PlaneWindow,
    bytes: &'a [u8],
    /// The position in a row of the first visible sample, and the distance to the next.
    first: usize,
    step: usize,
    orientation: Orientation,
    /// Its columns and rows.
    size: [u32; 2],
    /// Each of its columns becomes two rows.
    repeats: bool,
}

impl SourceComponent<'_> {
    /// The bytes from the start of a visible row.
    fn row(&self, y: usize) -> &[u8] {
        let start = self.window.first_row() as isize + y as isize * self.window.stride as isize;
        &self.bytes[start as usize..]
    }

    fn gather<T: Sample, const BYTES: usize>(
        &self,
        target: &mut PlaneMut,
        decode: impl Fn([u8; BYTES]) -> T,
    ) {
        if self.orientation != Orientation::Upright {
            return self.pick(target, |row, position| decode(row.as_chunks().0[position]));
        }
        for y in 0..target.height {
            let samples = &self.row(y).as_chunks::<BYTES>().0[self.first..];
            let row = target.row::<T>(y);
            // The compiler makes vector code for a step that it knows.
            match self.step {
                1 => gather_row(samples, 1, row, &decode),
                2 => gather_row(samples, 2, row, &decode),
                step => gather_row(samples, step, row, &decode),
            }
        }
    }

    fn unpack_triples(&self, target: &mut PlaneMut) {
        self.pick(target, |row, position| {
            let word = u32::from_le_bytes(row.as_chunks().0[position / SAMPLES_PER_TRIPLE]);
            let shifted = word >> (TRIPLE_DEPTH * (position % SAMPLES_PER_TRIPLE));
            shifted as u16 & ((1 << TRIPLE_DEPTH) - 1)
        });
    }

    /// Fills the target a sample at a time. `sample` gets a row, and a position among its samples.
    fn pick<T: Sample>(&self, target: &mut PlaneMut, sample: impl Fn(&[u8], usize) -> T) {
        /// The rows that become this many columns stay in the cache.
        const STRIP: usize = 64;
        let width = target.width;
        let strip = if self.orientation.transposes() {
            STRIP
        } else {
            width
        };
        for left in (0..width).step_by(strip) {
            for y in 0..target.height {
                let line = y as u32 >> u32::from(self.repeats);
                let samples = &mut target.row::<T>(y)[left..width.min(left + strip)];
                for (x, target) in (left as u32..).zip(samples) {
                    let [column, row] = self.orientation.stored_position([x, line], self.size);
                    *target = sample(
                        self.row(row as usize),
                        self.first + column as usize * self.step,
                    );
                }
            }
        }
    }
}

#[inline(always)]
fn gather_row<S: Copy, T>(samples: &[S], step: usize, row: &mut [T], decode: impl Fn(S) -> T) {
    // The memory may end with the last sample, before its pixel does.
    let last = row.len() - 1;
    for (target, pixel) in row[..last].iter_mut().zip(samples.chunks_exact(step)) {
        *target = decode(pixel[0]);
    }
    row[last] = decode(samples[last * step]);
}
