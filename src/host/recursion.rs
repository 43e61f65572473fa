//! Counting calls from C towards CPython's limit on recursion.

use super::{PyResult, Raised, py};

/// Runs `work` one level deeper, raising `RecursionError` before the C stack runs out.
#[inline]
pub fn deeper<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    // 3.12 and 3.13 count C levels against a limit that assumes smaller frames than a whole typed call has.
    const LEVELS: usize = if cfg!(all(Py_3_12, not(Py_3_14))) { 6 } else { 1 };
    let entered = (0..LEVELS).take_while(|_| py!(Py_EnterRecursiveCall(c"".as_ptr())) == 0).count();
    let result = if entered == LEVELS { work() } else { Err(Raised) };
    (0..entered).for_each(|_| py!(Py_LeaveRecursiveCall()));
    result
}
