//! How a distorted track is scored for a pair of formats. It is made again when either changes.

use std::sync::Arc;

use super::reconcile::{Reconciled, reconcile};
use super::{Settings, StreamFormat};
use crate::backend::{BackendKind, Sitings};
use crate::event::{Setup, Warning, check_keys};
use crate::format::DisplayInfo;
use crate::metrics::Plan;
use crate::model::{MetricSet, ScoreTable};
use crate::{Error, PerSide, Side};

/// What a track needs configuring for.
pub struct Preparation {
    /// The number of the distorted track.
    pub track: usize,
    pub last: Option<Arc<ScoringConfig>>,
    pub(super) streams: PerSide<Arc<StreamFormat>>,
}

pub struct ScoringConfig {
    pub plan: Arc<Plan>,
    pub setup: Setup,
    pub(super) streams: PerSide<Arc<StreamFormat>>,
    pub(super) sitings: Sitings,
    /// Every pair is scored then, even one that subsampling leaves out.
    pub(super) has_aggregates: bool,
    pub(super) table: Arc<ScoreTable>,
    pub(super) warnings: Vec<Warning>,
}

impl ScoringConfig {
    /// It takes over the last configuration's plan if that still fits.
    pub fn new(
        preparation: &Preparation,
        settings: &Settings,
        metrics: &Arc<MetricSet>,
        backend: BackendKind,
        device: &str,
    ) -> Result<Self, Error> {
        let track = preparation.track;
        let last = preparation.last.as_deref();
        let streams = preparation.streams.as_ref().map(Arc::as_ref);
        let Reconciled {
            format,
            sitings,
            warning,
        } = reconcile(track, streams, settings)?;
        let sources = streams.map(|stream| stream.frame);
        let is_same_plan = |last: &&Self| {
            last.plan.format == format && last.setup.sources.distorted == sources.distorted
        };
        let plan = match last.filter(is_same_plan) {
            Some(last) => last.plan.clone(),
            None => Plan::new(format, &metrics.features_for(sources.distorted, format))?,
        };
        let table = match last {
            Some(last) => last.table_for(&plan)?,
            None => {
                let table = ScoreTable::new(metrics, &plan.keys)?;
                check_keys(&table.columns, !settings.window.is_zero())?;
                Arc::new(table)
            }
        };
        let displays = streams.map(|stream| stream.display);
        let warnings = DisplayInfo::mismatches(displays, metrics.has_models())
            .into_iter()
            .map(|difference| Warning::Display { track, difference })
            .chain(warning)
            .chain(plan.caveats().into_iter().map(Warning::Metric))
            .collect();
        Ok(Self {
            setup: Setup {
                track,
                model: settings.model.clone(),
                backend,
                device: device.into(),
                deliveries: streams.map(|stream| stream.delivery.clone()),
                format,
                sources,
                columns: table.columns.as_slice().into(),
            },
            streams: preparation.streams.clone(),
            sitings,
            has_aggregates: plan.has_aggregates(),
            plan,
            table,
            warnings,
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
