//! Live objects. The parts point one way, in the order that `scripts/layers` gives.

pub mod call;
pub mod class;
pub mod convert;
pub mod function;
pub mod instance;
pub mod module;
pub mod slot_level;
pub mod store;
