//! Runs pictures through the back end, and returns what its kernels made of them.

use std::num::NonZeroUsize;
use std::sync::Arc;

use vmafcompare_core::backend::{
    Backend, Batch, BatchOutput, Counter, ImportPolicy, Lender, MappedPlanes, Mapping, MemoryError,
    Pair, Picture, Profile, SideMapping, StoredFrame, Window,
};
use vmafcompare_core::format::{
    Colorimetry, Component, Crop, DisplayInfo, Filter, FrameFormat, FrameLayout, NamedFormat,
    Orientation, Packing, PixelFormat, PlaneWindow, Recolouring,
};
use vmafcompare_core::metrics::{Feature, Plan};
use vmafcompare_core::{PerSide, Side};
use vmafcompare_cpu::{CpuBackend, InstructionSet};

/// A picture as plain numbers, with the rows of each component one after another.
#[derive(Clone)]
pub struct Samples {
    pub format: FrameFormat,
    pub components: Vec<Vec<u16>>,
}

impl Samples {
    /// `level` gets the component, x and y, and gives 0 for the least sample and 1 for the greatest.
    pub fn from_fn(format: FrameFormat, mut level: impl FnMut(usize, usize, usize) -> f64) -> Self {
        let peak = f64::from(u16::MAX >> (16 - format.depth));
        let components = format.planes().enumerate().map(|(component, plane)| {
            let width = plane.width as usize;
            let levels = (0..width * plane.height as usize)
                .map(|index| level(component, index % width, index / width));
            levels
                .map(|level| (level.clamp(0.0, 1.0) * peak).round() as u16)
                .collect()
        });
        Self {
            format,
            components: components.collect(),
        }
    }
}

/// A producer's buffer, which the back end reads in place.
#[derive(Clone)]
struct Buffer {
    layout: FrameLayout,
    planes: Arc<Vec<Vec<u8>>>,
}

impl Buffer {
    /// Each row but the last is followed by `padding` random samples, which must not count.
    fn new(samples: &Samples, padding: usize) -> Self {
        let format = samples.format;
        let sample_bytes = format.depth.div_ceil(8) as usize;
        let mut strides = [0; 3];
        let mut planes = Vec::new();
        for (component, plane) in format.planes().enumerate() {
            let width = plane.width as usize;
            strides[component] = ((width + padding) * sample_bytes) as i32;
            let mut bytes = Vec::new();
            for row in samples.components[component].chunks(width.max(1)) {
                if !bytes.is_empty() {
                    bytes.extend((0..padding * sample_bytes).map(|_| fastrand::u8(..)));
                }
                for sample in row {
                    bytes.extend(&sample.to_le_bytes()[..sample_bytes]);
                }
            }
            planes.push(bytes);
        }
        let layout = FrameLayout {
            format: PixelFormat {
                depth: format.depth,
                chroma: format.chroma,
                packing: Packing::Plain { low_padding: 0 },
                components: [0, 1, 2].map(|plane| Component {
                    plane,
                    first: 0,
                    step: 1,
                }),
            },
            width: format.width,
            height: format.height,
            crop: Crop::whole(format.size()),
            orientation: Orientation::Upright,
            strides,
        };
        Self {
            layout,
            planes: Arc::new(planes),
        }
    }
}

impl MappedPlanes for Buffer {
    fn window(&self, plane: usize) -> &[u8] {
        &self.planes[plane]
    }
}

impl Lender for Buffer {
    fn map(&self, _: &[PlaneWindow], read: &mut dyn FnMut(&[&[u8]])) -> Result<(), MemoryError> {
        read(&Vec::from_iter(self.planes.iter().map(Vec::as_slice)));
        Ok(())
    }

    fn keep_mapped(&self, _: &[PlaneWindow]) -> Option<Box<dyn MappedPlanes>> {
        Some(Box::new(self.clone()))
    }
}

/// `request` is in libvmaf's syntax, such as `vif=vif_enhn_gain_limit=1:debug=true|psnr`.
pub fn features(request: &str) -> Vec<Feature> {
    let parse = |entry: &str| {
        let (name, options) = entry.split_once('=').unwrap_or((entry, ""));
        let mut feature = Feature::new(name).unwrap();
        for option in options.split_terminator(':') {
            let (key, value) = option.split_once('=').unwrap();
            feature.set(key, value).unwrap();
        }
        feature
    };
    request.split('|').map(parse).collect()
}

/// One way to score a clip.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub set: InstructionSet,
    pub threads: usize,
    /// The samples between one row and the next.
    pub padding: usize,
    pub filter: Filter,
    /// What is done to the distorted frames, besides scaling.
    pub window: Option<Window>,
    pub recolouring: Option<Recolouring>,
}

impl Run {
    pub fn on(set: InstructionSet) -> Self {
        Self {
            set,
            threads: 1,
            padding: 0,
            filter: Filter::Bicubic,
            window: None,
            recolouring: None,
        }
    }

    /// Scores every pair of `clip` in one batch.
    pub fn score(
        self,
        plan: &Arc<Plan>,
        clip: &[PerSide<Samples>],
        profile: &mut Profile,
    ) -> BatchOutput {
        let backend = CpuBackend::new(self.set, NonZeroUsize::new(self.threads)).unwrap();
        self.score_with(&backend, plan, clip, profile)
    }

    /// The same on any back end, for which the instruction set and the threads mean nothing.
    pub fn score_with(
        self,
        backend: &dyn Backend,
        plan: &Arc<Plan>,
        clip: &[PerSide<Samples>],
        profile: &mut Profile,
    ) -> BatchOutput {
        let store = backend.store(u64::MAX);
        let mut importer = backend.importer(ImportPolicy::Auto, false).unwrap();
        let mut batch = Batch::default();
        let mut ingest = |samples: &Samples| {
            let format = samples.format;
            let buffer = Buffer::new(samples, self.padding);
            let display = DisplayInfo::default();
            let picture = Picture::lent(
                buffer.layout,
                display,
                &buffer,
                NamedFormat::I420,
                format.height,
            );
            let ticket = Counter::default().ticket();
            let frame = StoredFrame::new(format, store.allocate(format).unwrap(), ticket);
            let source = importer.import(&picture, false).unwrap().source;
            batch.ingests.push((source, frame.clone()));
            frame
        };
        let frames: Vec<_> = clip
            .iter()
            .map(|pair| PerSide::from_fn(|side: Side| ingest(&pair[side])))
            .collect();
        let plain = SideMapping {
            colour: Colorimetry::BT709.colour(plan.format.depth),
            ..SideMapping::default()
        };
        let mapping = Arc::new(Mapping {
            sides: PerSide {
                reference: plain,
                distorted: SideMapping {
                    window: self.window,
                    recolouring: self.recolouring,
                    ..plain
                },
            },
            ..Mapping::default()
        });
        for (index, pair) in frames.iter().enumerate() {
            let needed = plan.window.references_needed(index as u64);
            let neighbours = &frames[needed.start as usize..frames.len().min(needed.end as usize)];
            let earlier = frames[..index]
                .iter()
                .rev()
                .take(plan.window.earlier_pairs());
            batch.pairs.push(Pair {
                reference_index: index as u64,
                references: neighbours
                    .iter()
                    .map(|pair| pair.reference.clone())
                    .collect(),
                distorted: pair.distorted.clone(),
                earlier: earlier.cloned().collect(),
                mapping: mapping.clone(),
            });
        }
        let mut executor = backend.executor(self.filter, true).unwrap();
        executor.load(0, plan).unwrap();
        executor.reserve(0, clip.len()).unwrap();
        executor.submit(batch).unwrap().wait(profile).unwrap()
    }
}
