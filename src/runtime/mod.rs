//! Live objects: types, instances, functions, members, conversions and derived behaviour.

pub mod c_text;
pub mod failure;
pub mod mro;
pub mod slot_level;
