//! Counting calls from C towards CPython's limit on recursion.

use super::{Object, Owned, PyResult, Raised, api, builtin};

/// Runs `work` one level deeper, raising `RecursionError` before the C stack runs out.
#[inline(always)]
pub fn with_recursion_check<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    // 3.12 and 3.13 count C levels against a limit that assumes smaller frames than a whole typed call has. An
    // unoptimised call's are several times larger again.
    const LEVELS: usize = match (cfg!(Py_3_14), cfg!(Py_3_12)) {
        (true, _) => 1,
        (false, counts_c_levels) => (if counts_c_levels { 6 } else { 1 }) * if cfg!(debug_assertions) { 6 } else { 1 },
    };
    let entered = (0..LEVELS).take_while(|_| !api::Py_EnterRecursiveCall(c"")).count();
    let result = if entered == LEVELS { work() } else { Err(Raised) };
    // From 3.14 CPython measures the stack, and has no count to take back.
    (0..entered).filter(|_| cfg!(not(Py_3_14))).for_each(|_| api::Py_LeaveRecursiveCall());
    result
}

/// Calls any object, one level deeper.
#[inline(always)]
pub fn call_with_recursion_check(callable: &Object, arguments: &[&Object]) -> PyResult<Owned> {
    // These two measure the stack themselves.
    let is_careful = callable.class().is(builtin!(PyFunction_Type)) || callable.class().is(builtin!(PyCFunction_Type));
    if cfg!(Py_3_14) && is_careful {
        callable.call(arguments)
    } else {
        with_recursion_check(|| callable.call(arguments))
    }
}
