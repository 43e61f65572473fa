//! The panic boundary. Every way into the library passes through one of these functions.

use super::{Object, PyResult, Raised, raise, with_error_saved};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a C caller receives when an exception is raised.
pub trait Failure {
    const FAILED: Self;
}

macro_rules! failures {
    ($($type:ty = $value:expr),*) => { $(impl Failure for $type { const FAILED: Self = $value; })* };
}
failures!(() = (), bool = false, i32 = -1, i64 = -1, isize = -1);

impl<T> Failure for *mut T {
    const FAILED: Self = std::ptr::null_mut();
}

impl<T> Failure for *const T {
    const FAILED: Self = std::ptr::null();
}

/// Runs `work` for a caller that can take an exception. A panic becomes `SystemError`.
#[inline(always)]
pub fn guard<T: Failure>(work: impl FnOnce() -> PyResult<T>) -> T {
    catching(work).unwrap_or(T::FAILED)
}

/// As [`guard`], for a caller that takes an object or NULL.
#[inline(always)]
pub fn trampoline(work: impl FnOnce() -> PyResult<super::Owned>) -> Option<super::Owned> {
    catching(work).ok()
}

/// Runs `work` for a caller that cannot fail, such as a deallocator, and reports through `sys.unraisablehook`.
#[inline(always)]
pub fn guard_unraisable(origin: Option<&Object>, work: impl FnOnce() -> PyResult<()>) {
    if let Err(raised) = catching(work) {
        raised.report(origin);
    }
}

/// Turns a panic into an exception, for the cold part of a path whose hot part cannot panic.
#[inline(always)]
pub fn catching<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(raise_panic(payload)))
}

#[cold]
#[inline(never)]
fn raise_panic(payload: Box<dyn Any + Send>) -> Raised {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    with_error_saved(|| raise!(PyExc_SystemError, "internal error in typereg: {}", text.unwrap_or("panic")))
}

/// Runs an author's cleanup with the error indicator clear, and reports whatever it raises.
pub fn run_unraisable(origin: Option<&Object>, work: impl FnOnce()) {
    with_error_saved(|| {
        guard_unraisable(origin, || {
            work();
            super::check_raised()
        })
    })
}
