//! What the command adds to a JSON log.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vmafcompare::Side;

/// The JSON log's `vmafcompare.command` member.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct CommandRecord {
    pub reference: InputRecord,
    pub distorted: InputRecord,
    /// The element's properties that can change a pair's scores.
    pub settings: BTreeMap<String, String>,
    /// The reference goes on after the last pair that was asked for.
    pub continues: bool,
    /// Why the run is incomplete.
    pub problem: Option<String>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct InputRecord {
    pub name: String,
    /// The file's length.
    pub bytes: Option<u64>,
    /// The width and height of its pictures, before any scaling.
    pub size: Option<[u32; 2]>,
}

impl CommandRecord {
    pub fn input(&self, side: Side) -> &InputRecord {
        match side {
            Side::Reference => &self.reference,
            Side::Distorted => &self.distorted,
        }
    }
}
