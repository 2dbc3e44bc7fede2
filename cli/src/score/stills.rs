//! The report's pictures and maps of the worst frames, which are read and scored again.

use anyhow::{Context, Result, ensure};
use vmafcompare::{
    BackendKind, Cropping, DamageMap, Device, Pairing, PerSide, Scorer, ScoringSize, Side,
};

use super::job;
use super::listener::RunEnd;
use super::plan::RunPlan;
use crate::args::Score;
use crate::ffmpeg::to_jpeg;
use crate::input::{FramePosition, Videos};
use crate::picture::Picture;
use crate::results::{Still, WorstFrame};

pub struct Fetcher<'a> {
    pub arguments: &'a Score,
    pub plan: &'a RunPlan,
    pub inputs: &'a Videos,
    pub end: &'a RunEnd,
}

impl Fetcher<'_> {
    /// One for each of `frames`.
    pub fn fetch(&self, frames: &[WorstFrame]) -> Result<Vec<Still>> {
        ensure!(self.end.signal.is_none(), "the run was interrupted");
        let references = self
            .inputs
            .has_reference()
            .then(|| self.pictures(Side::Reference, frames));
        let references = references.transpose()?;
        let distorted = self.pictures(Side::Distorted, frames)?;
        let jpeg = |side: Side, picture| to_jpeg(picture, self.end.lookups[side].part);
        let still = |(position, frame): (usize, &WorstFrame)| {
            let reference = references.as_ref().map(|all| &all[position]);
            let distorted = &distorted[position];
            let pictures = PerSide {
                reference: reference.unwrap_or(distorted),
                distorted,
            };
            let maps = self.maps(pictures, &frame.mapped_metrics());
            Ok(Still {
                reference: reference.map(|of| jpeg(Side::Reference, of)).transpose()?,
                distorted: jpeg(Side::Distorted, distorted)?,
                // A model's own metrics may take a picture that is too small for these.
                maps: maps
                    .inspect_err(|cause| log::info!("no map: {cause:#}"))
                    .unwrap_or_default(),
            })
        };
        frames.iter().enumerate().map(still).collect()
    }

    fn pictures(&self, side: Side, frames: &[WorstFrame]) -> Result<Vec<Picture>> {
        let position = |WorstFrame { pair, .. }: &WorstFrame| {
            let (index, time) = match side {
                Side::Reference => (pair.ref_index, pair.ref_pts),
                Side::Distorted => (pair.dist_index, pair.times.pts),
            };
            FramePosition {
                index: index + self.arguments.settings.skips()[side],
                time: time.filter(|_| !self.end.lookups[side].is_retimed),
            }
        };
        let positions = Vec::from_iter(frames.iter().map(position));
        let mut pictures =
            self.inputs[side].stills(&positions, &job::in_software(self.arguments))?;
        let tags = self.arguments.settings.colorimetry.tags()[side];
        for picture in &mut pictures {
            picture.display = tags.over(picture.display);
        }
        Ok(pictures)
    }

    /// The CPU makes them, since a GPU would have to compile kernels for these few frames.
    fn maps(&self, pictures: PerSide<&Picture>, metrics: &[&str]) -> Result<Vec<DamageMap>> {
        if metrics.is_empty() || self.arguments.settings.writes_heatmaps() {
            return Ok(Vec::new());
        }
        let setup = &self.end.info.setup;
        let (width, height) = setup
            .width
            .zip(setup.height)
            .context("nothing was scored")?;
        let crops = self
            .end
            .lookups
            .map(|of| of.part.map_or(Cropping::None, Cropping::Fixed));
        let as_scored = (self.plan.builder.clone())
            .map(metrics.join("|"))
            .pairing(Pairing::Index)
            .offset(0)
            .skip(0, 0)
            .pairs(..)
            .alarms("")
            // One pair alone has no rate.
            .frame_rate(0.0)
            .size(ScoringSize::Fixed(width, height))
            .crop(crops.reference, crops.distorted);
        let cpu = Device::builder().backend(Some(BackendKind::Cpu)).open()?;
        let mut scorer = Scorer::builder()
            .configure(|_| as_scored)
            .device(cpu)
            .build()?;
        scorer.push(&pictures.reference.frame(), &pictures.distorted.frame())?;
        Ok(scorer
            .finish()?
            .frames
            .pop()
            .context("nothing was scored")?
            .maps)
    }
}
