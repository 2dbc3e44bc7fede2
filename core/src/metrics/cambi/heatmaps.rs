//! libvmaf's `heatmaps_path`: every pixel's banding at each scale, as raw 16-bit grey video.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::{Analysis, FIXED_POINT_ONE, SCALES};
use crate::log::LogError;
use crate::metrics::map::{Layer, MappedScale};
use crate::metrics::{Metric, Plan, PlanBuilder};

#[derive(Clone)]
pub struct Heatmaps {
    /// A cell is one pixel, with its banding in fixed point.
    pub layers: [Layer; SCALES],
    paths: [PathBuf; SCALES],
    /// It brings the most banding that a window can show to the brightest grey.
    gain: f64,
}

impl Heatmaps {
    pub(super) fn new(builder: &mut PlanBuilder, analysis: &Analysis, folder: &Path) -> Self {
        // As in libvmaf, the names take no account of a first halving.
        let path = |scale: usize| {
            let [width, height] = analysis.size.map(|side| side.div_ceil(1 << scale));
            folder.join(format!(
                "cambi_heatmap_scale_{scale}_{width}x{height}_16b.gray"
            ))
        };
        let pixels = |scale| MappedScale::new(analysis.scale_size(scale), 1);
        let weight = analysis.steps.iter().map(|step| step.weight as u32).max();
        let most = weight.unwrap_or(1) * analysis.window.pow(2) / 4;
        Self {
            layers: std::array::from_fn(|scale| Layer::new(builder, &pixels(scale), 0)),
            paths: std::array::from_fn(path),
            gain: f64::from(u16::MAX) / f64::from(most),
        }
    }
}

/// The files that one track has opened.
#[derive(Default)]
pub(crate) struct HeatmapFiles(Vec<(PathBuf, File)>);

impl HeatmapFiles {
    /// Puts the pictures of pair number `index` in their places, if `plan` has any.
    pub fn write(&mut self, plan: &Plan, sums: &[u64], index: u64) -> Result<(), LogError> {
        let measurements = plan.metrics.iter().flat_map(|of| match &of.metric {
            Metric::Cambi(cambi) => &cambi.measurements[..],
            _ => &[],
        });
        for heatmaps in measurements.filter_map(|of| of.heatmaps.as_ref()) {
            for (layer, path) in heatmaps.layers.iter().zip(&heatmaps.paths) {
                let grey = |cell: &[u64]| (cell[0] as f64 / FIXED_POINT_ONE * heatmaps.gain) as u16;
                let picture = layer.cells(sums).map(grey).flat_map(u16::to_le_bytes);
                let picture = Vec::from_iter(picture);
                self.open(path)
                    .and_then(|file| file.write_all_at(&picture, index * picture.len() as u64))
                    .map_err(|cause| LogError::Write {
                        path: path.clone(),
                        cause: cause.into(),
                    })?;
            }
        }
        Ok(())
    }

    fn open(&mut self, path: &Path) -> io::Result<&File> {
        let known = self.0.iter().position(|(known, _)| known == path);
        if known.is_none() {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut options = File::options();
            let file = options
                .write(true)
                .create(true)
                .truncate(false)
                .open(path)?;
            // The encodes of a ladder would otherwise write over each other.
            if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
                return Err(io::Error::other(
                    "another video's heat maps are going there",
                ));
            }
            file.set_len(0)?;
            self.0.push((path.into(), file));
        }
        Ok(&self.0[known.unwrap_or(self.0.len() - 1)].1)
    }
}
