//! A session's decisions, from a frame's arrival to its events.
//!
//! Nothing here has a lock, a thread or a clock. The library supplies those, and passes the time in.

mod backpressure;
mod colour_match;
mod frame_queue;
mod limits;
mod pace;
mod pair_queue;
mod reconcile;
mod report;
mod scheduler;
mod scoring_config;
mod settings;
mod stream_format;
mod survey;
mod timeouts;

pub use backpressure::Activity;
pub use frame_queue::{Arrival, FrameMeta, Pixels};
pub use pair_queue::Notice;
pub use report::{BatchResult, TrackReporter};
pub use scheduler::{Action, Admission, FrameRequest, Phase, Scheduler, TICK, TrackState, Work};
pub use scoring_config::{Preparation, ScoringConfig};
pub use settings::Settings;
pub use stream_format::StreamFormat;
use survey::Survey;
pub use timeouts::Latency;
