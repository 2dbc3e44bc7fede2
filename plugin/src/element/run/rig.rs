//! What a run builds for a pair of formats, and builds again when either changes.

use std::sync::Arc;

use vmafcompare_core::metrics::Plan;

use vmafcompare::DisplayInfo;
use vmafcompare_core::PerSide;
use vmafcompare_core::format::{FrameFormat, Siting};

use super::Setup;
use super::reconcile::{Format, Reconciled, reconcile};
use crate::element::fault::{Blame, Cause, Fault};
use crate::element::pad_name;
use crate::report::{Conditions, messages};
use crate::scoring::ScoreTable;

pub struct Rig {
    pub formats: [Arc<Format>; 2],
    pub sitings: [Siting; 3],
    pub plan: Arc<Plan>,
    /// Every pair is scored then, even one that subsampling leaves out.
    pub has_aggregates: bool,
    pub scorer: Arc<ScoreTable>,
    pub conditions: Conditions,
    /// What the user should be warned of.
    pub doubts: Vec<String>,
}

impl Rig {
    /// It takes over what it can from the `last` one.
    pub fn new(
        setup: &Setup,
        formats: [Arc<Format>; 2],
        last: Option<&Self>,
    ) -> Result<Self, Fault> {
        let reconciled = reconcile(
            formats.each_ref().map(|format| &**format),
            setup.size,
            setup.settings.scaler.into(),
        );
        let Reconciled {
            shape,
            sitings,
            doubt,
        } = reconciled.blame(Cause::Format)?;
        let sources = formats.each_ref().map(|format| format.shape);
        let plan = match last
            .filter(|last| (last.plan.format, last.conditions.sources[1]) == (shape, sources[1]))
        {
            Some(last) => last.plan.clone(),
            None => Plan::new(shape, &setup.recipe.features_for(sources[1], shape))
                .blame(Cause::Format)?,
        };
        let scorer = match last {
            Some(last) => last
                .check_keys(&plan, shape)
                .map(|()| last.scorer.clone())?,
            None => {
                let scorer = ScoreTable::new(&setup.recipe, &plan.keys).blame(Cause::Settings)?;
                messages::check_keys(&scorer.columns, setup.settings.window > 0)
                    .blame(Cause::Settings)?;
                Arc::new(scorer)
            }
        };
        let conditions = Conditions {
            model: setup.settings.model.clone(),
            device: setup.device.get().name(),
            deliveries: formats.each_ref().map(|format| format.delivery.clone()),
            shape,
            sources,
        };
        let displays = PerSide::from_fn(|side| formats[side as usize].display);
        let mut doubts: Vec<_> = DisplayInfo::mismatches(displays, setup.recipe.has_models())
            .iter()
            .map(|warning| warning.describe(PerSide::from_fn(pad_name)))
            .collect();
        doubts.extend(doubt);
        doubts.extend(plan.caveats());
        Ok(Self {
            formats,
            sitings,
            has_aggregates: plan.has_aggregates(),
            plan,
            scorer,
            conditions,
            doubts,
        })
    }

    fn check_keys(&self, plan: &Plan, shape: FrameFormat) -> Result<(), Fault> {
        if plan
            .keys
            .iter()
            .map(|key| &key.name)
            .eq(self.plan.keys.iter().map(|key| &key.name))
        {
            return Ok(());
        }
        Err(Fault::new(
            Cause::Format,
            format!(
                "{shape} pictures give other scores than the {} ones before them",
                self.plan.format
            ),
        ))
    }

    pub fn fits(&self, formats: [&Arc<Format>; 2]) -> bool {
        self.formats
            .iter()
            .zip(formats)
            .all(|(ours, theirs)| Arc::ptr_eq(ours, theirs) || ours == theirs)
    }
}
