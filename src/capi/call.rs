//! What a C function can ask of its call.

use super::boundary::{TrObject, borrowed, enter, enter_with_error_saved, missing, required_text, unless_raised};
use crate::abi::TrCall;
use crate::host::{Object, Owned, PyResult, no_memory, raise, with_error_saved};
use crate::model::type_name;
use crate::runtime::{call::Call, store::Failure};
use std::ffi::{CStr, c_char, c_void};

/// # Safety
/// `call` is NULL or what a thunk that is still running was given.
unsafe fn current<'a>(call: *mut TrCall) -> PyResult<&'a Call<'a>> {
    // SAFETY: `call` is NULL, or the `Call` that a thunk still running was given.
    unsafe { call.cast::<Call>().as_ref() }.ok_or_else(|| missing("call"))
}

/// Runs `work` on a call and a name, keeping any exception that the C function has already raised.
///
/// # Safety
/// As for [`current`], and `name` is NULL or text.
unsafe fn with_name<T>(
    call: *mut TrCall,
    name: *const c_char,
    work: impl FnOnce(&Call, &str) -> PyResult<*mut T>,
) -> *mut T {
    // SAFETY: the caller passes a call or NULL, and text or NULL.
    enter_with_error_saved(|| unsafe {
        let (call, name) = (current(call)?, required_text(name, "name").map_err(Failure::from)?);
        // C may have spelled a type with `struct` or `const`.
        work(call, type_name(name).unwrap_or(name))
    })
}

/// Returns `self`, or `cls` in a class method.
///
/// Ownership: borrowed for the call.
///
/// Errors: NULL, with an exception raised, in a plain function, a static method, a destructor or a traverser.
///
/// Threads: like every `TrCall_*` but `TrCall_Fail` and `TrCall_Failed`, only on the call's own thread, with or without the GIL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_Self(call: *mut TrCall) -> *mut TrObject {
    // SAFETY: C passes NULL or a call that is still running.
    enter(|| unsafe { current(call) }.and_then(|call| Ok(call.lend(call.receiver()?).ptr())))
}

/// Returns the object around a struct that the call received, or got from `TR_AS` or `TR_NEW`.
///
/// Ownership: borrowed for the call.
///
/// Errors: NULL, with an exception raised, for any other pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_Object(call: *mut TrCall, data: *const c_void) -> *mut TrObject {
    // SAFETY: C passes NULL or a call that is still running.
    enter(|| unsafe { current(call) }.and_then(|call| Ok(call.lend(call.object_around(None, data.cast())?).ptr())))
}

/// Returns one class's struct in `self`; `TR_SELF_AS` supplies its name and size. It is checked and locked as an
/// argument would be.
///
/// Ownership: borrowed for the call.
///
/// Errors: NULL, with an exception raised, if `self` has no such struct, or it is not initialised or is closed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_SelfStruct(call: *mut TrCall, struct_name: *const c_char, size: usize) -> *mut c_void {
    // SAFETY: C passes NULL or a call that is still running, and NULL or a C string.
    unsafe { with_name(call, struct_name, |call, name| Ok(call.struct_in(None, name, size)?.cast())) }
}

/// As `TrCall_SelfStruct`, for any object, which the call then keeps alive. `TR_AS` supplies the name and size.
/// With the size 0, as from `TR_AS_HANDLE`, it gives a handle's pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_Struct(
    call: *mut TrCall,
    object: *mut TrObject,
    struct_name: *const c_char,
    size: usize,
) -> *mut c_void {
    // SAFETY: C passes a running call, a live object and a C string, or NULL for any of them.
    enter(|| unsafe {
        let object = borrowed(object)?;
        Ok(with_name(call, struct_name, |call, name| Ok(call.struct_in(Some(object), name, size)?.cast())))
    })
}

/// Makes an instance without its constructor, and returns its struct to be filled in place; `TR_NEW` supplies the name
/// and size. The struct is zeroed, apart from the members' defaults. Returning the pointer returns the object.
///
/// Ownership: the call owns the object, so it is freed unless it is returned or stored.
///
/// Errors: NULL, with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_New(call: *mut TrCall, struct_name: *const c_char, size: usize) -> *mut c_void {
    // SAFETY: C passes NULL or a call that is still running, and NULL or a C string.
    unsafe { with_name(call, struct_name, |call, name| Ok(call.new_struct(name, size)?.cast())) }
}

/// Returns the module's state; `TR_STATE` supplies its name and size.
///
/// Errors: NULL, with an exception raised, only if the module registered no such state.
///
/// Threads: it is protected as the GIL would protect it, so not while the function runs with `TR_RELEASE_GIL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_State(call: *mut TrCall, struct_name: *const c_char, size: usize) -> *mut c_void {
    #[inline(never)]
    unsafe extern "C" fn fully(call: *mut TrCall, struct_name: *const c_char, size: usize) -> *mut c_void {
        // SAFETY: it gets the export's own arguments: NULL or a running call, and NULL or a C string.
        unsafe { with_name(call, struct_name, |call, name| Ok(call.module_state(name, size)?.cast())) }
    }
    // SAFETY: C passes NULL or a call that is still running, and NULL or a C string.
    unsafe {
        let is_named = |name: &str| !struct_name.is_null() && CStr::from_ptr(struct_name).to_bytes() == name.as_bytes();
        let state = call.cast::<Call>().as_ref().and_then(|call| call.state_at_hand(is_named, size));
        state.map_or_else(|| fully(call, struct_name, size), <*mut u8>::cast)
    }
}

/// Returns a class, enum or exception that the module registered or imported, by its Python name.
///
/// Ownership: borrowed from the module.
///
/// Errors: NULL, with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_Lookup(call: *mut TrCall, name: *const c_char) -> *mut TrObject {
    // SAFETY: C passes NULL or a call that is still running, and NULL or a C string.
    unsafe {
        with_name(call, name, |call, name| {
            let (found, module) = (call.scope().registered(name), &call.scope().store.name);
            Ok(found.ok_or_else(|| raise!(PyExc_SystemError, "module '{module}' registered no class '{name}'"))?.ptr())
        })
    }
}

/// Returns the `data` of the function's `TrFunctionDef`.
///
/// NULL: gives NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_Data(call: *mut TrCall) -> *mut c_void {
    // SAFETY: C passes NULL or a call that is still running.
    unsafe { call.cast::<Call>().as_ref() }.map_or(std::ptr::null_mut(), Call::user_data)
}

/// Returns zeroed memory that lasts until the result has been converted: the easy place for text or bytes to return.
///
/// Ownership: the call frees it.
///
/// Errors: NULL, with `MemoryError` raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_Alloc(call: *mut TrCall, size: usize) -> *mut c_void {
    // SAFETY: C passes NULL or a call that is still running.
    let call = unsafe { call.cast::<Call>().as_ref() };
    // Only a failure needs the GIL.
    let fail = || enter(|| Err(if call.is_some() { with_error_saved(no_memory) } else { missing("call") }));
    call.and_then(|call| call.allocate(size)).unwrap_or_else(fail).cast()
}

/// Makes the call return this object, whatever the C function then returns: `TR_NONE` from a function that returns a
/// number, say, or `TR_NOT_IMPLEMENTED`.
///
/// Ownership: `object` is borrowed.
///
/// Errors: -1, with an exception raised, for NULL and for an object that the result's annotation does not admit.
/// `NotImplemented` is always admitted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_Return(call: *mut TrCall, object: *mut TrObject) -> i32 {
    // SAFETY: C passes a running call and a live object, or NULL for either.
    enter(|| unsafe {
        let (call, object) = (current(call)?, borrowed(object)?);
        with_error_saved(|| call.return_instead(object)).map(|()| 0)
    })
}

/// Calls the method of the same name that comes next in the resolution order of `self`, as `super()` does. The
/// arguments are as for `TrObject_Call`, without `self`. In a property, it calls the next getter or setter.
///
/// Ownership: a new reference.
///
/// Errors: NULL, with an exception raised: `AttributeError` if no class is left that has the method.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_Next(
    call: *mut TrCall,
    args: *const *mut TrObject,
    count: usize,
    keywords: *mut TrObject,
) -> *mut TrObject {
    // SAFETY: C passes a running call, an array of `count` live objects and live keywords, or NULL for any.
    unless_raised(|| unsafe {
        super::object::call(&*current(call)?.next_method()?, args, count, keywords).map(Owned::into_ptr)
    })
}

/// In `__traverse__`, reports one reference that the struct owns outside its registered members. A traverser may do
/// nothing else with Python.
///
/// NULL: either may be. Outside `__traverse__` this does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_Visit(call: *mut TrCall, object: *mut TrObject) {
    // SAFETY: C passes a running call and a live object, or NULL for either.
    let (call, object) = unsafe { (call.cast::<Call>().as_ref(), Object::maybe(object)) };
    if let (Some(visitor), Some(object)) = (call.and_then(Call::visitor), object) {
        visitor.visit(object);
    }
}

/// Releases the GIL, as `TR_RELEASE_GIL` does, until `TrCall_AcquireGil` or the function's return. Returns 0. If the
/// GIL is released already, it does nothing.
///
/// Errors: -1, with an exception raised, if one of the call's structs has no lock, and in a traverser.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_ReleaseGil(call: *mut TrCall) -> i32 {
    // SAFETY: C passes NULL, or the call that it is running in.
    let check = || unsafe { current(call) }.and_then(Call::check_may_release).map(|()| 0);
    let status = enter_with_error_saved(check);
    // SAFETY: the check has passed, so it is that call.
    (status == 0).then(|| unsafe { &*call.cast::<Call>() }.release_gil());
    status
}

/// Takes back the GIL that `TrCall_ReleaseGil` released. Otherwise, as under `TR_RELEASE_GIL`, it does nothing.
///
/// NULL: does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_AcquireGil(call: *mut TrCall) {
    // SAFETY: C passes NULL, or the call that it is running in.
    unsafe { call.cast::<Call>().as_ref() }.inspect(|call| call.acquire_gil());
}

/// Makes the call raise this exception when the C function returns, unless it has failed already. An exception that
/// the function raises itself becomes this one's context.
///
/// Ownership: the message is copied. The class must outlast the call, as those of `TR_EXC_*` and `TrCall_Lookup` do.
///
/// NULL: `message` may be. A NULL class stands for the exception that is raised on the call's own thread. A NULL call
/// does nothing.
///
/// Threads: any, until the function returns. It never takes the GIL, and neither do the `TR_EXC_*` macros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_Fail(call: *mut TrCall, exception_class: *mut TrObject, message: *const c_char) {
    // SAFETY: C passes NULL or a call that is running, a class that outlasts it, and NULL or a C string.
    unsafe {
        if let Some(call) = call.cast::<Call>().as_ref().filter(|call| !call.has_failed()) {
            call.fail_with(exception_class, (!message.is_null()).then(|| CStr::from_ptr(message).to_bytes()));
        }
    }
}

/// Returns whether the call has failed, as by `TrCall_Fail`, so that work for it can stop early.
///
/// NULL: gives false.
///
/// Threads: any, until the function returns. It only reads one word.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrCall_Failed(call: *mut TrCall) -> bool {
    // SAFETY: C passes NULL, or a call that is running.
    unsafe { call.cast::<Call>().as_ref() }.is_some_and(Call::has_failed)
}
