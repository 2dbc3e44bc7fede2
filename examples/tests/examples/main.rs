//! Runs each example as a user would.

mod ladder;
mod monitor;
mod python;
mod transcode;
