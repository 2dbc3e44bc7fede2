//! The library's scorer. Whatever may wait does so without the interpreter's lock.

use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use vmafcompare::memory::CudaStream;
use vmafcompare::{
    BackendKind, ColourRange, Config, ConfigBuilder, Device, DeviceBuilder, DisplayInfo,
    FrameScores,
};
use vmafcompare_core::format::ColourTags;

use crate::errors::{Words, exception, of_cuda};
use crate::picture::{Picture, PictureDescription};

/// `_scorer._Settings`.
#[derive(FromPyObject)]
struct Settings {
    models: Vec<String>,
    features: Vec<String>,
    maps: Vec<String>,
    map_cell: u32,
    size: String,
    subsample: u32,
    colour: Option<String>,
    full_range: Option<bool>,
    fps: Option<f64>,
    backend: String,
    device: String,
    threads: u32,
}

/// A frame's number, its scores, and each map's metric, columns and values.
type Scored = (u64, Vec<f64>, Vec<(&'static str, u32, Vec<f32>)>);

#[derive(IntoPyObject)]
struct FinalScores {
    /// The mean, the minimum, the maximum and the harmonic mean of each score.
    pooled: Vec<[f64; 4]>,
    aggregates: Vec<(String, f64)>,
    warnings: Vec<String>,
    device: String,
    host_copies: u64,
}

#[pyclass(frozen, module = "vmafcompare._native")]
pub struct Scorer {
    config: ConfigBuilder,
    device: DeviceBuilder,
    display: DisplayInfo,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The first frame tells which GPU is to score.
    running: Option<(vmafcompare::Scorer, Device)>,
    is_closed: bool,
    /// The last frames, which finishing has taken from the scorer.
    last_frames: Vec<FrameScores>,
    columns: Arc<[vmafcompare::Column]>,
}

impl Settings {
    fn config(&self) -> PyResult<ConfigBuilder> {
        let mut config = Config::builder()
            .size(self.size.parse().map_err(exception)?)
            .subsample(self.subsample)
            .map_cell(self.map_cell)
            .model("none");
        config = self.fps.into_iter().fold(config, ConfigBuilder::frame_rate);
        config = self.models.iter().fold(config, ConfigBuilder::model);
        config = self.features.iter().fold(config, ConfigBuilder::feature);
        Ok(self.maps.iter().fold(config, ConfigBuilder::map))
    }

    fn device(&self) -> PyResult<DeviceBuilder> {
        let backend = match self.backend.as_str() {
            "auto" => None,
            "vulkan" => Some(BackendKind::Vulkan),
            "cpu" => Some(BackendKind::Cpu),
            other => {
                return Err(PyValueError::new_err(format!(
                    "backend is auto, vulkan or cpu, not {other:?}"
                )));
            }
        };
        Ok(Device::builder()
            .backend(backend)
            .device(self.device.as_str().into())
            .threads(self.threads))
    }

    fn display(&self) -> PyResult<DisplayInfo> {
        let named = self.colour.as_deref().map(str::parse::<ColourTags>);
        let mut tags = named
            .transpose()
            .map_err(PyValueError::new_err)?
            .unwrap_or_default();
        // HDR models assume no range, and whoever names none means the usual one.
        let is_hdr = tags.over(DisplayInfo::default()).is_hdr();
        tags.range = match self.full_range {
            Some(true) => Some(ColourRange::Full),
            Some(false) => Some(ColourRange::Limited),
            None => is_hdr.then_some(ColourRange::Limited),
        };
        Ok(tags.over(DisplayInfo::default()))
    }
}

impl Scorer {
    fn start(&self, pictures: &[Picture; 2]) -> PyResult<(vmafcompare::Scorer, Device)> {
        let mut builder = self.device.clone();
        if let Some(context) = pictures.iter().find_map(Picture::cuda_context)
            && builder.may_follow_producer()
        {
            builder = builder.device(context.device().map_err(of_cuda)?);
        }
        let device = builder.open_for_process().map_err(exception)?;
        let scorer = vmafcompare::Scorer::builder().configure(|_| self.config.clone());
        Ok((
            scorer.device(device.clone()).build().map_err(exception)?,
            device,
        ))
    }
}

#[pymethods]
impl Scorer {
    #[new]
    fn new(py: Python, settings: Settings) -> PyResult<Self> {
        let config = settings.config()?;
        py.detach(|| config.clone().build()).map_err(exception)?;
        Ok(Self {
            config,
            device: settings.device()?,
            display: settings.display()?,
            state: Mutex::default(),
        })
    }

    fn push(
        &self,
        py: Python,
        reference: PictureDescription,
        distorted: PictureDescription,
    ) -> PyResult<()> {
        let pictures = [Picture::new(&reference)?, Picture::new(&distorted)?];
        py.detach(|| {
            let mut state = self.state.lock();
            if state.is_closed {
                return Err(PyValueError::new_err("the scorer has finished"));
            }
            let (scorer, _) = match &mut state.running {
                Some(running) => running,
                none => none.insert(self.start(&pictures)?),
            };
            let [reference, distorted] = pictures
                .each_ref()
                .map(|picture| picture.frame(self.display));
            scorer.push(&reference, &distorted).map_err(exception)?;
            // The copies on the device are then done, so the caller may write to its arrays from any stream.
            let mut contexts = pictures.iter().filter_map(Picture::cuda_context);
            contexts
                .try_for_each(|context| context.wait_for(CudaStream::default()))
                .map_err(of_cuda)
        })
    }

    /// The keys, and the frames that have been scored since the last call.
    fn take(&self, py: Python, wait: bool) -> PyResult<(Vec<String>, Vec<Scored>)> {
        py.detach(|| {
            let state = &mut *self.state.lock();
            let mut frames = std::mem::take(&mut state.last_frames);
            if let Some((scorer, _)) = &mut state.running {
                if wait && !state.is_closed {
                    scorer.catch_up().map_err(exception)?;
                }
                frames.extend(scorer.ready());
            }
            if let Some(frame) = frames.first() {
                state.columns = frame.columns.clone();
            }
            let scored = |frame: FrameScores| {
                let maps = frame
                    .maps
                    .into_iter()
                    .map(|map| (map.metric, map.grid()[0], map.values));
                (frame.pair.index, frame.scores, maps.collect())
            };
            let keys = state.columns.iter().map(|column| column.key.clone());
            Ok((keys.collect(), frames.into_iter().map(scored).collect()))
        })
    }

    fn finish(&self, py: Python) -> PyResult<FinalScores> {
        py.detach(|| {
            let state = &mut *self.state.lock();
            let Some((scorer, device)) = &mut state.running else {
                return Err(PyValueError::new_err("there are no frames to score"));
            };
            state.is_closed = true;
            let results = scorer.finish().map_err(exception)?;
            state.last_frames = results.frames;
            let pooled = results.summary.scores.iter().map(|score| {
                let values = |all: vmafcompare::Statistics| {
                    [all.mean, all.min.value, all.max.value, all.harmonic_mean]
                };
                score.statistics.map_or([f64::NAN; 4], values)
            });
            let warnings = device.warnings().iter().chain(&results.warnings);
            Ok(FinalScores {
                pooled: pooled.collect(),
                aggregates: results.summary.whole_run_scores().cloned().collect(),
                warnings: warnings.map(|warning| warning.describe(&Words)).collect(),
                device: device.name(),
                host_copies: results.summary.counts.host_copies,
            })
        })
    }

    fn close(&self, py: Python) {
        py.detach(|| {
            let mut state = self.state.lock();
            (state.running, state.is_closed) = (None, true);
        });
    }
}
