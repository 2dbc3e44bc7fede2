//! How a distorted track is scored for a pair of formats. It is made again when either changes.

use std::sync::Arc;

use super::reconcile::reconcile;
use super::{Settings, StreamFormat, Survey};
use crate::backend::{BackendKind, Mapping, StoredFrame};
use crate::event::{Adjustment, Setup, Warning, check_keys};
use crate::format::{FrameFormat, Mask, ProjectionProfiles};
use crate::metrics::Plan;
use crate::model::{MetricSet, ScoreTable, Video};
use crate::pairing::Overlays;
use crate::self_test::Converters;
use crate::{Error, Ignoring, PerSide, Side};

/// What a track needs configuring for.
pub struct Preparation {
    /// The number of the distorted track.
    pub track: usize,
    pub last: Option<Arc<ScoringConfig>>,
    /// The number and the frames of a pair whose [`ProjectionProfiles`] it needs.
    pub pictures: Option<(u64, PerSide<StoredFrame>)>,
    pub(super) streams: PerSide<Arc<StreamFormat>>,
    pub(super) survey: Survey,
    /// The two frame periods, if the reference is reduced to the distorted track's rate.
    pub(super) reduction: Option<PerSide<u64>>,
    pub(super) overlays: Overlays,
}

pub struct ScoringConfig {
    pub plan: Arc<Plan>,
    pub setup: Setup,
    pub converters: Converters,
    pub(super) streams: PerSide<Arc<StreamFormat>>,
    pub(super) survey: Survey,
    pub(super) overlays: Overlays,
    pub(super) mapping: Arc<Mapping>,
    /// Every pair is scored then, even one that subsampling leaves out.
    pub(super) has_aggregates: bool,
    pub(super) table: Arc<ScoreTable>,
    pub(super) warnings: Vec<Warning>,
}

impl ScoringConfig {
    /// `profiles` are those of the preparation's pictures. It takes over the last configuration's plan if that still fits.
    pub fn new(
        preparation: &Preparation,
        profiles: Option<PerSide<ProjectionProfiles>>,
        settings: &Settings,
        metrics: &Arc<MetricSet>,
        backend: BackendKind,
        device: &str,
    ) -> Result<Self, Error> {
        let track = preparation.track;
        let last = preparation.last.as_deref();
        let streams = preparation.streams.as_ref().map(Arc::as_ref);
        let mut survey = preparation.survey.clone();
        if let Some(((pair, _), profiles)) = preparation.pictures.as_ref().zip(profiles) {
            survey.examine(*pair, profiles.as_ref());
        }
        let mut reconciled = reconcile(track, streams, &survey, settings, metrics)?;
        let format = reconciled.format;
        let colour_format = reconciled.colour_format;
        // Users count pixels in the pictures as they are before an HDR model scales them.
        let mask = mask(&settings.ignore, preparation.overlays, colour_format)?;
        reconciled.mapping.colour_mask = mask;
        reconciled.mapping.mask = mask.scaled(colour_format.size(), format.size());
        let rectangles = mask.rectangles().to_vec();
        (reconciled.adjustments)
            .extend((!mask.is_empty()).then_some(Adjustment::Masked { rectangles }));
        let sources = reconciled.sources;
        let features = metrics.features_for(Video {
            encode: sources.distorted,
            scored: format,
            // Pairs come at the slower side's rate.
            period: streams.reference.period.max(streams.distorted.period),
            is_hdr: streams.into_iter().any(|stream| stream.display.is_hdr()),
        })?;
        let plan = match last.filter(|last| last.plan.is_for(format, colour_format, &features)) {
            Some(last) => last.plan.clone(),
            None => Plan::with_colour_format(format, colour_format, &features)?,
        };
        let mut converters = Converters::default();
        for side in Side::BOTH {
            let (frame, filter) = (streams[side].frame, settings.scaler);
            for conversion in reconciled.mapping.conversions(side, frame, &plan, filter) {
                conversion.check()?;
                converters.scaler |= conversion.hdr.is_none();
                converters.ictcp |= conversion.hdr.is_some();
            }
        }
        let table = match last {
            Some(last) => last.table_for(&plan)?,
            None => {
                let table = ScoreTable::new(metrics, &plan.keys)?;
                check_keys(&table.columns, !settings.window.is_zero())?;
                Arc::new(table)
            }
        };
        let reduction = preparation.reduction;
        (reconciled.adjustments)
            .extend(reduction.map(|periods| Adjustment::RateReduced { periods }));
        (reconciled.adjustments)
            .retain(|of| settings.has_reference || of.side() == Side::Distorted);
        (reconciled.warnings).extend(plan.caveats().into_iter().map(Warning::Metric));
        Ok(Self {
            setup: Setup {
                track,
                model: settings.model.clone(),
                backend,
                device: device.into(),
                deliveries: streams.map(|stream| stream.delivery.clone()),
                format,
                sources,
                adjustments: reconciled.adjustments,
                columns: table.columns.as_slice().into(),
            },
            converters,
            streams: preparation.streams.clone(),
            survey,
            overlays: preparation.overlays,
            mapping: Arc::new(reconciled.mapping),
            has_aggregates: plan.has_aggregates(),
            plan,
            table,
            warnings: reconciled.warnings,
        })
    }

    /// A track keeps its keys from its first pair to its last.
    fn table_for(&self, plan: &Plan) -> Result<Arc<ScoreTable>, Error> {
        let ours = self.plan.keys.iter().map(|key| &key.name);
        if ours.eq(plan.keys.iter().map(|key| &key.name)) {
            return Ok(self.table.clone());
        }
        Err(Error::KeysChanged {
            before: self.plan.format,
            after: plan.format,
        })
    }

    pub(super) fn fits(&self, streams: PerSide<&Arc<StreamFormat>>) -> bool {
        Side::BOTH.into_iter().all(|side| {
            Arc::ptr_eq(&self.streams[side], streams[side]) || self.streams[side] == *streams[side]
        })
    }
}

/// What is painted over in pictures that are scored at `format`.
fn mask(ignore: &Ignoring, overlays: Overlays, format: FrameFormat) -> Result<Mask, Error> {
    let size = format.size();
    if ignore.rectangles(size).any(|of| of.size().contains(&0)) {
        return Err(Error::IgnoredOutside(format));
    }
    let found = overlays.mask(size);
    Ok(ignore
        .rectangles(size)
        .chain(found.rectangles().iter().copied())
        .collect())
}
