//! The few operations on objects that typed code needs. For any other, include `Python.h`: `TrObject` is `PyObject`.

use super::boundary::{TrObject, array, borrowed, enter, missing, producing, required_text, unless_raised};
use crate::host::{self, Object, Owned, PyResult, api, trashcan};
use crate::runtime::{instance::Instance, store::Failure};
use std::ffi::c_char;

/// Takes a reference to the object, and returns it.
///
/// NULL: gives NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Retain(object: *mut TrObject) -> *mut TrObject {
    // SAFETY: NULL or an object.
    enter(|| Ok(unsafe { Object::maybe(object) }.map_or(object, |object| object.to_owned().into_ptr())))
}

/// Gives up a reference. If it is the last, any Python code may run.
///
/// NULL: does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Release(object: *mut TrObject) {
    // SAFETY: it is NULL, or the caller gave it up.
    enter(|| unsafe { Owned::from_raw(object) }.map(trashcan::release))
}

/// Puts `value` in a field that owns its object, such as a member, and then releases what was there. Returns 0.
///
/// Ownership: `value` is borrowed.
///
/// Errors: -1, with an exception raised and the field unchanged, if either is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Store(field: *mut *mut TrObject, value: *mut TrObject) -> i32 {
    // SAFETY: C passes a live object, and an aligned field that holds NULL or a reference of its own; or NULL.
    enter(|| unsafe {
        let field = std::ptr::NonNull::new(field).ok_or_else(|| missing("field"))?;
        if let Some(old) = host::ObjectCell::at(field.as_ptr().cast()).replace(Some(borrowed(value)?.to_owned())) {
            trashcan::release(old);
        }
        Ok(0)
    })
}

/// # Safety
/// As for [`TrObject_Call`].
#[inline(always)]
pub(super) unsafe fn call(
    callable: &Object,
    args: *const *mut TrObject,
    count: usize,
    keywords: *mut TrObject,
) -> PyResult<Owned> {
    // The callee may replace the member that it, an argument or the array itself was borrowed from.
    let callable = callable.to_owned();
    // SAFETY: `args` is NULL or `count` pointers, and `keywords` is NULL or a live object.
    let (arguments, keywords) = unsafe { (array(args, count)?, Object::maybe(keywords)) };
    // SAFETY: each of `args` is NULL or an object, which lives while no Python code has run.
    let keep = |&argument: &*mut TrObject| unsafe { borrowed(argument) }.map(Object::to_owned);
    match (arguments, keywords) {
        ([], None) => host::call_with_recursion_check(&callable, &[]),
        ([only], None) => host::call_with_recursion_check(&callable, &[&*keep(only)?]),
        ([first, second], None) => host::call_with_recursion_check(&callable, &[&*keep(first)?, &*keep(second)?]),
        _ => {
            // The keywords come first: before 3.12, making a tuple can run the collector, and so Python code.
            let (keywords, kept) = (keywords.map(Object::to_owned), host::tuple(arguments.iter().map(keep))?);
            host::with_recursion_check(|| callable.call_with(kept.as_tuple().unwrap_or_default(), keywords.as_deref()))
        }
    }
}

/// Calls an object with `count` positional arguments, and a dict of keyword arguments.
///
/// Ownership: like the rest of `TrObject_*` unless they say otherwise, it borrows its arguments and returns a new
/// reference.
///
/// NULL: `keywords` may be, and `args` if `count` is 0. Any other stands for the failure of the call that made it.
///
/// Errors: NULL, with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Call(
    callable: *mut TrObject,
    args: *const *mut TrObject,
    count: usize,
    keywords: *mut TrObject,
) -> *mut TrObject {
    // SAFETY: C passes a live callable, an array of `count` live objects and live keywords, or NULL for any.
    producing(|| unsafe { call(borrowed(callable)?, args, count, keywords) })
}

/// Calls the object's method of this name. The other arguments are as for `TrObject_Call`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_CallMethod(
    object: *mut TrObject,
    name: *const c_char,
    args: *const *mut TrObject,
    count: usize,
    keywords: *mut TrObject,
) -> *mut TrObject {
    // SAFETY: C passes NULL or a live object for each, NULL or a C string, and `count` arguments.
    producing(|| unsafe {
        // Looking the method up may replace the members that these were borrowed from.
        let (mut kept, args) = (smallvec::SmallVec::<[Owned; 8]>::new(), array(args, count)?);
        kept.try_reserve(count + 1).map_err(|_| host::no_memory())?;
        [object].iter().chain(args).try_for_each(|&each| borrowed(each).map(|each| kept.push(each.to_owned())))?;
        let (keywords, name) = (Object::maybe(keywords).map(Object::to_owned), host::intern(text(name)?)?);
        host::with_recursion_check(|| match keywords {
            Some(keywords) => call(&*kept[0].get(&name)?, kept[1..].as_ptr().cast(), count, keywords.ptr()),
            None => Owned::from_raw(host::py!(PyObject_VectorcallMethod(
                name.ptr(),
                kept.as_ptr().cast(),
                kept.len(),
                std::ptr::null_mut()
            ))),
        })
    })
}

/// # Safety
/// Each is NULL or an object.
unsafe fn with<const N: usize, T: host::Failure>(
    objects: [*mut TrObject; N],
    work: impl FnOnce([&Object; N]) -> PyResult<T>,
) -> T {
    unless_raised(|| {
        // SAFETY: each of `objects` is NULL or a live object.
        objects.iter().try_for_each(|&object| unsafe { borrowed(object) }.map(drop))?;
        // SAFETY: none is NULL. They are kept, since the work may replace the member that one was borrowed from.
        let kept = objects.map(|object| unsafe { Object::at(object) }.to_owned());
        host::with_recursion_check(|| work(kept.each_ref().map(|object| &**object)))
    })
}

/// # Safety
/// `name` is NULL, or text that lives for `'a`.
unsafe fn text<'a>(name: *const c_char) -> PyResult<&'a str> {
    // SAFETY: the caller passes NULL or text.
    Ok(unsafe { required_text(name, "name") }.map_err(Failure::from)?)
}

/// Imports a module by its dotted name, and returns it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Import(name: *const c_char) -> *mut TrObject {
    // SAFETY: C passes NULL or a C string.
    producing(|| host::import(unsafe { text(name) }?))
}

/// Returns `getattr(object, name)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_GetAttr(object: *mut TrObject, name: *const c_char) -> *mut TrObject {
    // SAFETY: C passes a live object and a C string, or NULL for either.
    unsafe { with([object], |[object]| object.get(&*host::string(text(name)?)?).map(Owned::into_ptr)) }
}

/// Does `setattr(object, name, value)`, and returns 0, or -1 with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_SetAttr(object: *mut TrObject, name: *const c_char, value: *mut TrObject) -> i32 {
    // SAFETY: C passes two live objects and a C string, or NULL for any of them.
    unsafe { with([object, value], |[object, value]| object.set_attr(text(name)?, value).map(|()| 0)) }
}

/// Returns `object[key]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_GetItem(object: *mut TrObject, key: *mut TrObject) -> *mut TrObject {
    // SAFETY: each pointer that C passes is NULL or a live object.
    unsafe { with([object, key], |[object, key]| object.item(key).map(Owned::into_ptr)) }
}

/// Does `object[key] = value`, and returns 0, or -1 with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_SetItem(object: *mut TrObject, key: *mut TrObject, value: *mut TrObject) -> i32 {
    // SAFETY: each pointer that C passes is NULL or a live object.
    unsafe { with([object, key, value], |[object, key, value]| object.set_item(key, value).map(|()| 0)) }
}

/// Returns `len(object)`, or -1 with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Length(object: *mut TrObject) -> i64 {
    // SAFETY: C passes NULL or a live object.
    unsafe { with([object], |[object]| Ok(api::PyObject_Size(object)? as i64)) }
}

/// Returns `hash(object)`, or -1 with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Hash(object: *mut TrObject) -> i64 {
    // SAFETY: C passes NULL or a live object.
    unsafe { with([object], |[object]| Ok(object.hash()? as i64)) }
}

/// Returns 1 if the two are the same object or are equal, 0 if not, or -1 with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Equal(left: *mut TrObject, right: *mut TrObject) -> i32 {
    // SAFETY: each pointer that C passes is NULL or a live object.
    unsafe { with([left, right], |[left, right]| left.equals(right).map(i32::from)) }
}

/// Returns `bool(object)` as 1 or 0, or -1 with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_IsTrue(object: *mut TrObject) -> i32 {
    // SAFETY: C passes NULL or a live object.
    unsafe { with([object], |[object]| object.is_true().map(i32::from)) }
}

/// Returns `isinstance(object, classes)` as 1 or 0, or -1 with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_IsInstance(object: *mut TrObject, classes: *mut TrObject) -> i32 {
    // SAFETY: C passes NULL or a live object for each.
    unsafe { with([object, classes], |[object, classes]| object.is_instance(classes).map(i32::from)) }
}

/// Returns `repr(object)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Repr(object: *mut TrObject) -> *mut TrObject {
    // SAFETY: C passes NULL or a live object.
    unsafe { with([object], |[object]| object.repr().map(Owned::into_ptr)) }
}

/// Returns `iter(object)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Iter(object: *mut TrObject) -> *mut TrObject {
    // SAFETY: C passes NULL or a live object.
    unsafe { with([object], |[object]| object.iter().map(Owned::into_ptr)) }
}

/// Returns an iterator's next item.
///
/// Errors: NULL at the end, with no exception; and NULL with one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Next(iterator: *mut TrObject) -> *mut TrObject {
    let next = |[iterator]: [&Object; 1]| Ok(iterator.next_item()?.map_or(std::ptr::null_mut(), Owned::into_ptr));
    // SAFETY: C passes NULL or a live object.
    unsafe { with([iterator], next) }
}

/// Closes an instance of a typed class, and returns 0. Its destructors run now, or when the calls that are using it have
/// returned, and any later use raises `ValueError`. Closing again does nothing. This works with an exception raised.
/// Instances with a destructor that hold it in a read-only or private member are closed first.
///
/// Errors: -1, with `BufferError` raised while views of its memory exist.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Close(object: *mut TrObject) -> i32 {
    enter(|| {
        // SAFETY: C passes NULL or a live object.
        let object = unsafe { borrowed(object) }?;
        host::with_error_saved(|| host::with_recursion_check(|| Instance::expected(object)?.close())).map(|()| 0)
    })
}
