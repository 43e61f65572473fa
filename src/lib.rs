//! typereg builds real CPython types and functions from registration calls.
//!
//! `capi` uses `runtime`, which uses `abi`, `model` and `host`.

pub mod abi;
pub mod capi;
/// cbindgen:ignore
mod host;
pub mod model;
/// cbindgen:ignore
mod runtime;
