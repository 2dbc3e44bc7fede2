//! The frame store, the plan of passes, and batches in flight.

mod batch;
mod conversions;
mod jobs;
mod plan;
mod profile;
mod recording;
mod scoreboard;
mod store;

pub use batch::{Batch, Engine, InFlight};
pub use jobs::Pair;
pub use plan::{Key, Plan};
pub use profile::Profile;
pub use scoreboard::Scoreboard;
pub use store::{Frame, Store};
pub use vmafcompare_core::Side;
