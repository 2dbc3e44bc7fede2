//! From the `model` and `features` settings to scores and their statistics.

mod locate;
mod model;
mod pool;
mod predictor;
mod recipe;
mod request;
mod svm;
mod transform;

pub use locate::locate;
pub use pool::{Pool, Statistics};
pub use recipe::{Column, Recipe, Scorer};
