//! Live objects: types, instances, functions, members, conversions and derived behaviour.

pub mod abi;
pub mod c_text;
pub mod class;
pub mod convert;
pub mod derive;
pub mod failure;
pub mod function;
pub mod interpreter;
pub mod keeper;
pub mod module;
pub mod mro;
pub mod slot_level;
