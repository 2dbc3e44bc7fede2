//! The frame store, the plan of passes, and batches in flight.

mod batch;
mod plan;
mod profile;
mod scoreboard;
mod store;

pub use batch::{Batch, Engine, InFlight, Pair};
pub use plan::{Key, Plan};
pub use profile::Profile;
pub use scoreboard::Scoreboard;
pub use store::{Frame, Side, Store};
