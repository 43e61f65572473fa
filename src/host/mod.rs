//! A thin layer on pyo3-ffi, and the only place that knows CPython versions.
//!
//! Everything here needs the thread to be attached to an interpreter. That is established once, at each way in
//! (a slot, which CPython calls attached, or [`thread::attached`]), and only [`thread::detached`] gives it up.

pub mod api;
mod blank_type;
mod buffer;
mod build;
mod cell;
mod class;
mod class_query;
pub mod collector;
mod descriptor;
mod error;
mod exit;
pub mod faults;
pub mod ffi;
pub mod garbage;
mod guard;
mod heap;
mod indicator;
mod inline;
mod instance;
mod lock;
#[cfg(Py_GIL_DISABLED)]
mod many_sections;
mod memory;
mod module;
mod object;
mod object_lock;
mod recursion;
mod recycle;
pub mod slots;
pub mod spec;
pub mod thread;
pub mod trashcan;
mod type_object;
mod vectorcall;
mod version;
mod writer;

pub use api::PyMethod_New as bound_method;
pub(crate) use blank_type::{BlankType, fill};
pub use buffer::*;
pub use build::*;
pub use cell::*;
pub use class::*;
pub use class_query::*;
pub use collector::Visitor;
pub use descriptor::*;
pub use error::*;
pub(crate) use exit::{call_author, park_on_thread_exit, py};
pub use guard::*;
pub use heap::*;
pub use indicator::Indicator;
pub use inline::*;
pub use instance::*;
pub use lock::*;
pub use memory::*;
pub use module::*;
pub use object::*;
pub use object_lock::*;
pub use recursion::*;
pub use recycle::*;
pub(crate) use type_object::{ClassFunctions, TypeObject, field};
pub use vectorcall::*;
pub use version::*;
pub use writer::*;

pub(crate) const FREE_THREADED: bool = cfg!(Py_GIL_DISABLED);

const _: () = assert!(usize::BITS == 64, "typereg needs a 64-bit platform");
