//! typereg builds real CPython types and functions from registration calls.
//!
//! `capi` uses `runtime`, which uses `model` and `host`; those two use nothing of ours.

pub mod capi;
mod host;
pub mod model;
mod runtime;
