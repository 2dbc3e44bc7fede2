//! Runs each example as a user would, and a live chain over loopback.

mod broadcast;
mod monitor;
mod monitor_config;
mod python;
mod transcode;
