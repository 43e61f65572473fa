//! Live objects: types, instances, functions, members, conversions and derived behaviour.

pub mod failure;
pub mod mro;
