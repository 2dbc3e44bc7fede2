//! Runs each example as a user would.

mod monitor;
mod python;
mod transcode;
