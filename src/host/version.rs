//! Refusing an interpreter that this library was not built for.

use super::{FREE_THREADED, PyResult, Raised, ffi, py};

const MINOR: usize = 10
    + cfg!(Py_3_11) as usize
    + cfg!(Py_3_12) as usize
    + cfg!(Py_3_13) as usize
    + cfg!(Py_3_14) as usize
    + cfg!(Py_3_15) as usize;

/// An extension that links the library directly can be loaded by any CPython. In the wrong one, touching an object
/// would corrupt it, so this touches none.
pub fn check_interpreter() -> PyResult<()> {
    static MISMATCH: std::sync::LazyLock<Option<String>> = std::sync::LazyLock::new(|| {
        // SAFETY: it is static text.
        let running = unsafe { std::ffi::CStr::from_ptr(ffi::Py_GetVersion()) }.to_string_lossy();
        let is_right =
            running.starts_with(&format!("3.{MINOR}.")) && running.contains("free-threading") == FREE_THREADED;
        let (built, running) = (if FREE_THREADED { "t" } else { "" }, running.split(['|', '(']).next()?.trim());
        (!is_right).then(|| {
            format!("this extension links a typereg built for CPython 3.{MINOR}{built}, not {running}; rebuild it, or link it portably\0")
        })
    });
    let Some(message) = &*MISMATCH else { return Ok(()) };
    // SAFETY: the message ends in a NUL.
    unsafe { py!(PyErr_SetString(ffi::PyExc_ImportError, message.as_ptr().cast())) };
    Err(Raised)
}
