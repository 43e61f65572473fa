//! The exports. Each checks its arguments, passes the guard and delegates.
//!
//! Their comments are the reference: what it does, then ownership, NULL, errors and threads.
#![allow(non_snake_case, clippy::missing_safety_doc, reason = "C names, and the comments state each contract for C")]

pub mod binding;
mod boundary;
pub mod call;
pub mod class;
pub mod error;
pub mod graph;
pub mod module;
pub mod object;
pub mod slot_lookup;
pub mod slot_type;
pub mod value;
pub mod version;
