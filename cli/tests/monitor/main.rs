//! `vmafcompare monitor`, and live chains over loopback.

mod on_air;
mod rig;
mod settings;
