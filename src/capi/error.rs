//! Raising and catching exceptions.

use super::boundary::{TrObject, borrowed, enter, enter_with, enter_with_error_saved, missing};
use crate::host::{self, Caught, Object, Owned};
use crate::host::{api, check_raised, exception, ffi, raise, raise_value, with_error_saved};
use std::ffi::{CStr, c_char};

/// Returns a builtin exception class by its name, such as `"ValueError"`. The `TR_EXC_*` macros call it.
///
/// Ownership: borrowed, for good.
///
/// Errors: NULL, with an exception raised, if there is none of that name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrErr_Builtin(name: *const c_char) -> *mut TrObject {
    // SAFETY: NULL or text.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    macro_rules! find {
        ($($class:ident)*) => {
            $(if name.is_some_and(|name| name.to_bytes() == &stringify!($class).as_bytes()["PyExc_".len()..]) {
                return exception!($class).ptr();
            })*
        };
    }
    // The commonest need no lookup, and so no GIL.
    find!(PyExc_ValueError PyExc_TypeError PyExc_StopIteration PyExc_IndexError PyExc_KeyError PyExc_RuntimeError
        PyExc_ZeroDivisionError PyExc_OverflowError PyExc_MemoryError PyExc_OSError PyExc_AttributeError);
    enter(|| {
        let name = name.ok_or_else(|| missing("name of the exception"))?.to_string_lossy();
        let found = with_error_saved(|| host::import("builtins")?.optional_attr(&name))?;
        // A static class may go by another name, as `OSError` does by `IOError`.
        let is_builtin = |class: &Owned| {
            host::class_has(class, ffi::Py_TPFLAGS_BASE_EXC_SUBCLASS)
                && (!host::class_has(class, ffi::Py_TPFLAGS_HEAPTYPE) || host::class_name(class) == name)
        };
        let unknown = || with_error_saved(|| raise!(PyExc_SystemError, "there is no builtin exception '{name}'"));
        Ok(found.filter(is_builtin).ok_or_else(unknown)?.ptr())
    })
}

/// Raises an exception of the class, with a message in UTF-8. The C function may then return anything. An exception
/// that is already raised becomes the new one's context.
///
/// NULL: `message` may be. A NULL class stands for the failure of the call that gave it.
///
/// Threads: like every `TrErr_*` and `TrObject_*`, it takes the GIL if the thread does not hold it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrErr_Set(exception_class: *mut TrObject, message: *const c_char) {
    // SAFETY: C passes a live object and a C string, or NULL for either.
    enter(|| unsafe {
        let class = borrowed(exception_class)?;
        let message = || match message.is_null() {
            true => Ok(host::none().to_owned()),
            false => host::decode_with(CStr::from_ptr(message).to_bytes(), c"replace"),
        };
        with_error_saved(|| Err(raise_value(class, &*message()?)))
    })
}

/// As `TrErr_Set`, with any one object as the argument, such as the key of a `KeyError`.
///
/// Ownership: both are borrowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrErr_SetObject(exception_class: *mut TrObject, argument: *mut TrObject) {
    // SAFETY: C passes two live objects, or NULL for either.
    enter(|| unsafe {
        let (class, argument) = (borrowed(exception_class)?, borrowed(argument)?);
        with_error_saved(|| Err(raise_value(class, &*host::tuple_of(&[argument])?)))
    })
}

/// Raises the `OSError`, or the subclass of it, that an `errno` value stands for. For `EINTR` it first runs the
/// signal handlers, and what one of them raises, such as `KeyboardInterrupt`, is raised instead.
///
/// NULL: `filename` may be.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrErr_SetErrno(error: i32, filename: *const c_char) {
    enter_with_error_saved(|| {
        // SAFETY: it is NULL or text.
        let filename =
            (!filename.is_null()).then(|| api::PyUnicode_DecodeFSDefault(unsafe { CStr::from_ptr(filename) }));
        host::raise_errno(error, filename.transpose()?.as_deref())
    })
}

/// Returns whether an exception is raised.
#[unsafe(no_mangle)]
pub extern "C" fn TrErr_Occurred() -> bool {
    enter_with(|attached| Ok(attached.check_raised().is_err()))
}

/// If an exception of this class is raised, clears it and returns true.
///
/// NULL: gives false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrErr_Catch(exception_class: *mut TrObject) -> bool {
    // SAFETY: NULL or an object.
    let class = unsafe { Object::maybe(exception_class) };
    enter(|| Ok(check_raised().err().zip(class).is_some_and(|(raised, class)| raised.catch(class).is_ok())))
}

/// Takes the raised exception away, so that other calls can run. `TrErr_Restore` raises it again.
///
/// Ownership: a new reference, or NULL if none is raised.
#[unsafe(no_mangle)]
pub extern "C" fn TrErr_Take() -> *mut TrObject {
    enter(|| Ok(Caught::take().map_or(std::ptr::null_mut(), |caught| caught.value().to_owned().into_ptr())))
}

/// Raises an exception object.
///
/// Ownership: takes over `exception`.
///
/// NULL: does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrErr_Restore(exception: *mut TrObject) {
    // SAFETY: C passes NULL or a reference that it gives up.
    enter(|| match unsafe { Owned::from_raw(exception) }.map(Caught::of) {
        Ok(Some(caught)) => Err(caught.restore()),
        Ok(None) => Err(with_error_saved(|| raise!(PyExc_TypeError, "exceptions must derive from BaseException"))),
        Err(_) => Ok(()),
    })
}

/// Runs the handlers of any signals that have come, and returns 0. Call it in a long loop, so that Ctrl-C can end that.
///
/// Errors: -1 if a handler raises, as with `KeyboardInterrupt`, or if an exception is raised already.
///
/// Threads: only Python's main thread runs handlers. Without the GIL, that thread takes it at most once in 10 ms, and
/// the others do not take it.
#[unsafe(no_mangle)]
pub extern "C" fn TrErr_CheckSignals() -> i32 {
    host::thread::check_signals().map_or(-1, |()| 0)
}
