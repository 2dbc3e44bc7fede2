//! `--heatmap`: each pair's map, drawn over its distorted frame.

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::{Context, Result};
use vmafcompare::{Crop, DamageMap, PairInfo};

use super::job;
use crate::args::Score;
use crate::ffmpeg::OverlayFile;
use crate::input::Videos;
use crate::picture::Picture;
use crate::results::Heat;

pub struct Heatmap<'a> {
    path: &'a Path,
    arguments: &'a Score,
    inputs: &'a Videos,
    /// It is made for the first map, which tells the size. The frames are read again from there on.
    output: Option<(OverlayFile, Receiver<(u64, Picture)>)>,
    has_failed: bool,
}

impl<'a> Heatmap<'a> {
    pub fn new(arguments: &'a Score, inputs: &'a Videos) -> Option<Self> {
        Some(Self {
            path: arguments.heatmap.file.as_ref()?,
            arguments,
            inputs,
            output: None,
            has_failed: false,
        })
    }

    /// `part` is what was scored of the frame, at `depth`.
    pub fn add(
        &mut self,
        pair: &PairInfo,
        map: &DamageMap,
        depth: u32,
        part: Option<Crop>,
    ) -> Result<()> {
        if self.has_failed {
            return Ok(());
        }
        let number = pair.dist_index + self.arguments.settings.skips().distorted;
        let heat = Heat::on_usual_scale(map, depth);
        let drawn = self.open(number, pair, map).and_then(|(file, frames)| {
            // A pipe has none.
            let frame = frames.iter().find(|(index, _)| *index >= number);
            let backdrop = frame.as_ref().map(|(_, picture)| (picture, part));
            file.write(number, backdrop, |position| heat.at(position))
        });
        self.has_failed = drawn.is_err();
        drawn.with_context(|| cannot_write(self.path))
    }

    fn open(
        &mut self,
        first: u64,
        pair: &PairInfo,
        map: &DamageMap,
    ) -> Result<&mut (OverlayFile, Receiver<(u64, Picture)>)> {
        let output = match self.output.take() {
            Some(output) => output,
            None => {
                self.path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
                let period = pair
                    .times
                    .period
                    .map(|period| period * self.arguments.settings.subsample());
                let file = OverlayFile::create(self.path, map.picture, period)?;
                let (input, options) = (self.inputs.distorted(), job::in_software(self.arguments));
                let (sender, frames) = mpsc::sync_channel(1);
                let send = move |index, picture: &Picture, _| {
                    sender.send((index, picture.clone())).is_ok()
                };
                let rest = first..u64::MAX;
                thread::spawn(move || input.read_again(&[rest], &options, send));
                (file, frames)
            }
        };
        Ok(self.output.insert(output))
    }

    pub fn finish(self) -> Result<()> {
        let finished = self.output.map_or(Ok(()), |(file, _)| file.finish());
        finished.with_context(|| cannot_write(self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the heat map {path:?}")
}
