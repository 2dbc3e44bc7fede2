//! A `VmafContext`: features are registered, pictures are read and flushed, and scores are asked for.

use std::ffi::c_uint;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use vmafcompare::host::BufferPool;
use vmafcompare::memory::{CudaBuffer, CudaContext};
use vmafcompare::{Device, FrameFormat, PerSide};
use vmafcompare_core::backend::Recycler;
use vmafcompare_core::metrics::Feature;
use vmafcompare_core::model::{Model, ModelError};

use crate::abi::{self, Configuration};
use crate::device;
use crate::extraction::Extraction;
use crate::failure::{Failure, Result};
use crate::model::NamedModel;
use crate::output::Output;
use crate::picture::{Layout, Picture};
use crate::scores::{Pooling, Scores, sampled};

pub struct Context {
    configuration: Configuration,
    device: Device,
    cuda: Option<CudaContext>,
    features: Vec<Feature>,
    /// The first model that was registered. It says what pictures are converted to.
    first_model: Option<Model>,
    /// It runs from the first picture to the flush, if there are features.
    extraction: Option<Extraction>,
    /// The first picture's format, and when it came.
    first_picture: Option<(FrameFormat, Instant)>,
    pictures_read: u32,
    /// How long reading took, once it has been flushed.
    flushed_after: Option<Duration>,
    scores: Scores,
    pictures: Option<PicturePool>,
    cuda_pictures: Option<PicturePool>,
}

/// It grows as it is used, so fetching never waits for a picture to come back.
enum PicturePool {
    Host(Layout, Arc<BufferPool>),
    Cuda(Layout, CudaContext, Recycler<CudaBuffer>),
}

impl PicturePool {
    fn on_host(layout: Layout, device: &Device) -> Self {
        Self::Host(layout, BufferPool::new(device).into())
    }

    fn fetch(pool: Option<&Self>) -> Result<Picture> {
        match pool {
            Some(Self::Host(layout, pool)) => Ok(Picture::on_host(*layout, pool, false)),
            Some(Self::Cuda(layout, context, pool)) => Picture::on_device(*layout, context, pool),
            None => Err(Failure::invalid("no pictures have been preallocated")),
        }
    }
}

impl Context {
    pub fn new(configuration: Configuration) -> Result<Self> {
        Ok(Self {
            device: device::open(&configuration, None)?,
            configuration,
            cuda: None,
            features: Vec::new(),
            first_model: None,
            extraction: None,
            first_picture: None,
            pictures_read: 0,
            flushed_after: None,
            scores: Scores::default(),
            pictures: None,
            cuda_pictures: None,
        })
    }

    fn subsample(&self) -> u32 {
        self.configuration.subsample.max(1)
    }

    pub fn use_cuda(&mut self, cuda: &CudaContext) -> Result<()> {
        if self.first_picture.is_some() {
            return Err(Failure::invalid(
                "CUDA's state must be imported before the first picture is read",
            ));
        }
        self.device = device::open(&self.configuration, Some(cuda))?;
        self.cuda = Some(cuda.clone());
        Ok(())
    }

    pub fn use_model(&mut self, model: &Model) -> Result<()> {
        let is_late = self.first_picture.is_some() && self.first_model.is_none();
        if is_late && model.target().is_some() {
            return Err(Failure::invalid(
                "an HDR model must be registered before the first picture is read",
            ));
        }
        if let Some(first) = self
            .first_model
            .as_ref()
            .filter(|first| first.target() != model.target())
        {
            return Err(Failure::invalid(ModelError::TargetsDiffer(
                first.title.clone(),
                model.title.clone(),
            )));
        }
        self.use_features(model.features())?;
        self.first_model.get_or_insert_with(|| model.clone());
        Ok(())
    }

    pub fn use_features<'a>(
        &mut self,
        features: impl IntoIterator<Item = &'a Feature>,
    ) -> Result<()> {
        let mut all = self.features.clone();
        for feature in features {
            feature.clone().join(&mut all).map_err(Failure::invalid)?;
        }
        let is_unchanged = all.len() == self.features.len()
            && all
                .iter()
                .zip(&self.features)
                .all(|(new, old)| new.is_identical(old));
        if self.first_picture.is_some() && !is_unchanged {
            return Err(Failure::invalid(
                "features must be registered before the first picture is read",
            ));
        }
        self.features = all;
        Ok(())
    }

    pub fn preallocate(&mut self, layout: Layout) {
        self.pictures = Some(PicturePool::on_host(layout, &self.device));
    }

    pub fn preallocate_for_cuda(
        &mut self,
        layout: impl FnOnce() -> Result<Layout>,
        method: c_uint,
    ) -> Result<()> {
        self.cuda_pictures = match (method, &self.cuda) {
            (abi::PREALLOCATE_NONE, _) => None,
            (abi::PREALLOCATE_HOST | abi::PREALLOCATE_HOST_PINNED, _) => {
                Some(PicturePool::on_host(layout()?, &self.device))
            }
            (abi::PREALLOCATE_DEVICE, Some(cuda)) => Some(PicturePool::Cuda(
                layout()?,
                cuda.clone(),
                Recycler::default(),
            )),
            (abi::PREALLOCATE_DEVICE, None) => {
                return Err(Failure::invalid("no CUDA state has been imported"));
            }
            (other, _) => {
                return Err(Failure::invalid(format!(
                    "there is no preallocation method {other}"
                )));
            }
        };
        Ok(())
    }

    pub fn fetch(&self) -> Result<Picture> {
        PicturePool::fetch(self.pictures.as_ref())
    }

    pub fn fetch_for_cuda(&self) -> Result<Picture> {
        PicturePool::fetch(self.cuda_pictures.as_ref())
    }

    fn check_unflushed(&self) -> Result<()> {
        match self.flushed_after {
            Some(_) => Err(Failure::invalid("the context has been flushed")),
            None => Ok(()),
        }
    }

    pub fn read(&mut self, pair: PerSide<Picture>, index: u32) -> Result<()> {
        self.check_unflushed()?;
        let formats = pair.as_ref().map(|picture| picture.layout.format);
        let (format, since) = self
            .first_picture
            .unwrap_or((formats.reference, Instant::now()));
        if let Some(other) = formats.into_iter().find(|&other| other != format) {
            return Err(Failure::invalid(format!(
                "all pictures must be alike, but there are {format} and {other}"
            )));
        }
        if self.first_picture.is_none() && !self.features.is_empty() {
            self.extraction = Some(Extraction::start(
                &self.device,
                &self.features,
                self.first_model.as_ref().and_then(Model::target),
                format,
                self.subsample(),
            )?);
        }
        if let Some(extraction) = &mut self.extraction {
            extraction.push(pair, index, &mut self.scores)?;
        }
        self.first_picture = Some((format, since));
        self.pictures_read += 1;
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.check_unflushed()?;
        let extraction = self.extraction.take().filter(|_| self.pictures_read > 0);
        let result = extraction.map_or(Ok(()), |of| of.finish(&mut self.scores));
        self.flushed_after = Some(self.reading_time());
        result
    }

    fn reading_time(&self) -> Duration {
        let so_far = || Some(self.first_picture?.1.elapsed());
        self.flushed_after.or_else(so_far).unwrap_or_default()
    }

    pub fn import(&mut self, key: &str, index: u32, value: f64) -> Result<()> {
        match self.scores.add(key, index, value) {
            Some(_) => Err(Failure::invalid(format!(
                "{key} has a score at index {index} already"
            ))),
            None => Ok(()),
        }
    }

    pub fn score(&mut self, key: &str, index: u32) -> Result<f64> {
        if let Some(extraction) = &mut self.extraction
            && self.scores.get(key, index).is_none()
        {
            if let Some(score) = extraction.score_ahead(key, index)? {
                return Ok(score);
            }
            extraction.catch_up(&mut self.scores)?;
        }
        self.scores.get(key, index).ok_or_else(|| {
            let missing = Failure::invalid(format!("there is no {key} at index {index}"));
            // Until the flush, callers ask in order to find out.
            if self.flushed_after.is_some() {
                missing
            } else {
                missing.quiet()
            }
        })
    }

    /// A score for each of the model's keys. They go into the log.
    pub fn predict(&mut self, model: &NamedModel, index: u32) -> Result<Vec<f64>> {
        if let Some(extraction) = &mut self.extraction {
            extraction.catch_up(&mut self.scores)?;
        }
        let predicted = model
            .model
            .score(|key| self.scores.get(key, index).ok_or(()));
        let Ok(predicted) = predicted else {
            // Its own scores may have been imported. If not, the input that is missing is the one to name.
            let imported = model.keys.iter().map(|key| self.scores.get(key, index));
            return match imported.collect() {
                Some(imported) => Ok(imported),
                None => model.model.score(|key| self.score(key, index)),
            };
        };
        for (key, &score) in model.keys.iter().zip(&predicted) {
            let old = self.scores.add(key, index, score);
            // libvmaf would answer with the other model's score.
            if old.is_some_and(|old| old.to_bits() != score.to_bits()) {
                log::warn!(
                    "two models are called {key:?}, and the log has only the first; give each a name"
                );
            }
        }
        Ok(predicted)
    }

    /// Pools each of the `N` values that `at` gives for an index.
    pub fn pool<const N: usize>(
        &mut self,
        pooling: Pooling,
        range: RangeInclusive<u32>,
        mut at: impl FnMut(&mut Self, u32) -> Result<[f64; N]>,
    ) -> Result<[f64; N]> {
        let rows = sampled(range.clone(), self.subsample()).map(|index| at(self, index));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let mut pooled = [0.0; N];
        for (column, score) in pooled.iter_mut().enumerate() {
            let values = Vec::from_iter(rows.iter().map(|row| row[column]));
            *score = pooling
                .of(&values)
                .ok_or_else(|| Failure::invalid(format!("no picture in {range:?} is scored")))?;
        }
        Ok(pooled)
    }

    pub fn output(&mut self) -> Output<'_> {
        // The flush will report a failure, and what has been scored is still written.
        if let Some(extraction) = &mut self.extraction {
            _ = extraction.catch_up(&mut self.scores);
        }
        Output {
            scores: &self.scores,
            subsample: self.subsample(),
            pictures: self.pictures_read,
            size: self
                .first_picture
                .map_or([0; 2], |(format, _)| format.size()),
            fps: f64::from(self.pictures_read) / self.reading_time().as_secs_f64(),
        }
    }
}
