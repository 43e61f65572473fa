//! What every export does with what C hands it.

use crate::host::{self, Failure, PyResult};
pub use crate::runtime::c_text::{optional_text, required_text};

pub type TrObject = host::ffi::PyObject;

/// The one way in: attaches the thread if need be, and turns a panic into an exception.
#[inline]
pub fn enter<T: Failure>(work: impl FnOnce() -> PyResult<T>) -> T {
    host::thread::attached(|| host::guard(work))
}
