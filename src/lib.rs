//! typereg builds real CPython types and functions from registration calls.
//!
//! `capi` uses `runtime`, which uses `abi`, `model` and `host`.

pub mod abi;
/// cbindgen:ignore
mod host;

/// Returns a [`model::Mistake`] from the enclosing function. Both texts are format strings.
///
/// Only the layers that are declared after it see it, and those may all use `model`.
macro_rules! refuse {
    ($problem:literal, $remedy:literal $(,)?) => {
        return Err($crate::model::Mistake::formatted(format_args!($problem), format_args!($remedy)).into())
    };
}

pub mod capi;
pub mod model;
/// cbindgen:ignore
mod runtime;
