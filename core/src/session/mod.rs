//! A session's decisions, from a frame's arrival to its events.
//!
//! Nothing here has a lock, a thread or a clock. The library supplies those, and passes the time in.

mod backpressure;
mod frame_queue;
mod limits;
mod pair_queue;
mod reconcile;
mod report;
mod scheduler;
mod scoring_config;
mod settings;
mod timeouts;
mod times;

pub use backpressure::Activity;
pub use frame_queue::{Arrival, FrameMeta, Pixels};
pub use pair_queue::Notice;
pub use reconcile::StreamFormat;
pub use report::{BatchResult, TrackReporter};
pub use scheduler::{
    Action, Admission, FrameRequest, Phase, Preparation, Scheduler, TICK, TrackState, Work,
};
pub use scoring_config::ScoringConfig;
pub use settings::{Pairing, ScoringSize, Settings};
pub use timeouts::Latency;
pub use times::FrameTimes;
