//! The functions that facts name, and calls from a library to Python.

use super::boundary::{TrObject, definition};
use super::module::register;
use crate::abi::{Growing, TrCallback, TrCallbackDef, TrFunctionDef, TrModule};
use crate::host::{Object, Owned};
use crate::model::Signature;
use crate::runtime::convert::Work;
use crate::runtime::convert::callback::{self, Closure};
use std::ffi::{c_char, c_void};

/// Names a C function for facts to use, as in `result is checked by NAME` or `result is freed by NAME`. Python does
/// not see it. One named `check` is what a status means if it names none.
///
/// Ownership: everything is copied.
///
/// Errors: see `TrModule_RegisterDoc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_RegisterHelper(
    module: *mut TrModule,
    name: *const c_char,
    function: *const TrFunctionDef,
) -> i32 {
    // SAFETY: C passes NULL or else a module in setup, a C string and a descriptor.
    unsafe {
        register(module, "helper", name, |registry, name| {
            let definition = definition(function)?;
            let Some(thunk) = definition.raw.thunk else {
                refuse!("the descriptor's thunk is NULL", "use TR_BIND and TR_DEF")
            };
            registry.add_helper(name, definition, Work::Function(Some(thunk))).map(|()| 0)
        })
    }
}

/// Names a `TR_CALLBACK` for facts to use, as in `handler calls NAME`. `signature` is a bare name, or has the
/// parameters that Python gets. If C takes a number from it, it ends with `where failure = VALUE`.
///
/// Ownership: `callback` must last as long as the process, and typereg writes to it.
///
/// Errors: see `TrModule_RegisterDoc`. The signature is checked with each function that names it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_RegisterCallback(
    module: *mut TrModule,
    signature: *const c_char,
    callback: *mut TrCallbackDef,
) -> i32 {
    // SAFETY: C passes NULL or else a module in setup, a C string, and a definition that lasts and has its size.
    unsafe {
        register(module, "callback", signature, |registry, signature| {
            let Some(TrCallbackDef { function: Some(function), prototype, .. }) = Growing::read(callback) else {
                refuse!("its definition is NULL, too small or has no function", "pass TR_DEF of a TR_CALLBACK")
            };
            let (function, site) = (function as *const u8, TrCallbackDef::words(callback));
            let work = Work::Callback { function, site, signature: registry.scope.store.text(signature) };
            registry.add_helper(Signature::name_in(signature)?, definition(prototype)?, work).map(|()| 0)
        })
    }
}

/// What a callback's C function does; `TR_CALLBACK` writes that. `args` has the address of each argument. `result` gets
/// the callable's answer, or the value for failure if that raises, or if the call that is waiting has failed already.
///
/// NULL: `result` may be, for `void`.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCallback_Run(
    callback: *const TrCallbackDef,
    args: *const *const c_void,
    result: *mut c_void,
) {
    // SAFETY: C passes NULL or a definition, with the arguments and the room that its prototype says.
    (!callback.is_null()).then(|| unsafe { callback::run(TrCallbackDef::words(callback), args, result.cast()) });
}

/// Calls the callable behind a `TrCallback *` parameter, from a C callback of your own.
///
/// Ownership: it borrows the arguments, and returns a new reference.
///
/// NULL: a NULL argument stands for the failure of the call that made it.
///
/// Errors: NULL. The call that is waiting raises the exception, so tell the library to stop, and return.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCallback_Call(
    callback: *mut TrCallback,
    args: *const *mut TrObject,
    count: usize,
) -> *mut TrObject {
    // SAFETY: C passes NULL or a callback that is still kept, and as many objects as it says.
    unsafe {
        let call = |callable: &Object| super::object::call(callable, args, count, std::ptr::null_mut());
        Object::maybe(callback.cast())
            .and_then(|it| Closure::call(it, call))
            .map_or(std::ptr::null_mut(), Owned::into_ptr)
    }
}

/// The destroy hook to give a library, for a `TrCallback *` that `is kept by` something `until released`.
///
/// NULL: does nothing.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCallback_Release(callback: *mut c_void) {
    // SAFETY: C passes NULL, or a callback that it has not released before.
    unsafe { callback::release(callback) }
}
