//! A thin layer on pyo3-ffi, and the only place that knows CPython versions.
//!
//! Everything here needs the thread to be attached to an interpreter. That is established once, at each way in
//! (a slot, which CPython calls attached, or [`thread::attached`]), and only [`thread::detached`] gives it up.

pub mod blank_type;
mod build;
mod class;
mod error;
pub mod exit;
/// cbindgen:ignore
pub mod faults;
mod guard;
mod heap;
mod inline;
mod lock;
mod memory;
mod object;
mod recycle;
pub mod slots;
pub mod spec;
pub mod thread;
pub mod trashcan;
pub mod turns;
pub mod type_object;
mod version;

pub use build::*;
pub use class::*;
pub use error::*;
pub(crate) use exit::py;
pub use guard::*;
pub use heap::*;
pub use inline::*;
pub use lock::*;
pub use memory::*;
pub use object::*;
pub use pyo3_ffi as ffi;
pub use recycle::*;
pub use version::*;

pub(crate) const FREE_THREADED: bool = cfg!(Py_GIL_DISABLED);
