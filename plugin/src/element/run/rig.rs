//! What a run builds once it knows the shape of its pictures.

use std::sync::Arc;

use vk_shaders::engine::{Plan, Side, Store};
use vk_shaders::frame::Shape;

use super::Setup;
use super::admission::Limits;
use crate::element::fault::{Blame, Cause, Fault};
use crate::element::pad_name;
use crate::report::messages;
use crate::scoring::Scorer;

pub struct Rig {
    pub plan: Arc<Plan>,
    pub scorer: Scorer,
    pub store: Store,
    pub limits: Limits,
    /// The side whose first picture set the shape.
    shaped_by: Side,
}

impl Rig {
    pub fn new(setup: &Setup, shaped_by: Side, shape: Shape) -> Result<Self, Fault> {
        let plan = Plan::new(&setup.device, shape, &setup.recipe.features).blame(Cause::Format)?;
        let scorer = Scorer::new(&setup.recipe, &plan.keys).blame(Cause::Settings)?;
        messages::check_keys(&scorer.columns).blame(Cause::Settings)?;
        let store = Store::new(&setup.device, shape);
        let limits = Limits::new(store.capacity(setup.settings.max_memory), &plan);
        Ok(Self { plan, scorer, store, limits: limits.blame(Cause::Settings)?, shaped_by })
    }

    pub fn check(&self, side: Side, shape: Shape) -> Result<(), Fault> {
        if shape == self.plan.shape {
            return Ok(());
        }
        let (pad, first_pad, first) = (pad_name(side), pad_name(self.shaped_by), self.plan.shape);
        let text =
            format!("{pad} has {shape} pictures, but {first_pad} began with {first}; convert or scale them to match");
        Err(Fault::new(Cause::Format, text))
    }
}
