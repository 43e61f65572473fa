//! What every export does with what C hands it.

use crate::host::thread::Attached;
use crate::host::{self, Failure, Object, Owned, PyResult, Raised, check_raised, raise};
use crate::model::mistake::Mistake;
use crate::refuse;
use crate::runtime::abi::{TrFunctionDef, TrModule};
use crate::runtime::c_text::file_name;
pub use crate::runtime::c_text::{optional_text, required_text};
use crate::runtime::failure;
use crate::runtime::function::Definition;
use crate::runtime::keeper::Kept;
use crate::runtime::module::Registry;

pub type TrObject = host::ffi::PyObject;

/// The one way in: attaches the thread if need be, and turns a panic into an exception.
#[inline]
pub fn enter<T: Failure>(work: impl FnOnce() -> PyResult<T>) -> T {
    enter_with(|_| work())
}

#[inline(always)]
pub fn enter_with<T: Failure>(work: impl FnOnce(Attached) -> PyResult<T>) -> T {
    host::thread::attached(|attached| host::guard(|| work(attached)))
}

/// For an export that works with an exception raised, and keeps it.
#[inline]
pub fn enter_aside<T: Failure>(work: impl FnOnce() -> PyResult<T>) -> T {
    enter_with(|attached| host::aside_if(attached.check_raised().is_err(), work))
}

/// For an export that must not run with an exception raised. That exception is then its failure.
#[inline]
pub fn unless_raised<T: Failure>(work: impl FnOnce() -> PyResult<T>) -> T {
    enter_with(|attached| attached.check_raised().and_then(|()| work()))
}

#[inline]
pub fn producing(make: impl FnOnce() -> PyResult<Owned>) -> *mut TrObject {
    unless_raised(|| make().map(Owned::into_ptr))
}

/// A NULL argument is usually the result of a call that failed, whose exception says more than we can.
#[cold]
pub fn missing(what: &str) -> Raised {
    check_raised().err().unwrap_or_else(|| raise!(PyExc_SystemError, "the {what} is NULL"))
}

/// # Safety
/// `object` is NULL, or an object that lives for `'a`.
#[inline]
pub unsafe fn borrowed<'a>(object: *mut TrObject) -> PyResult<&'a Object> {
    // SAFETY: the caller's promise.
    unsafe { Object::maybe(object) }.ok_or_else(|| missing("object"))
}

/// Takes over a reference that is being registered.
pub fn stolen(value: *mut TrObject) -> Result<Owned, failure::Failure> {
    Owned::new(value).map_err(|raised| match check_raised() {
        Ok(()) => Mistake::new("its value is NULL", "pass a new reference").into(),
        Err(_) => raised.into(),
    })
}

/// # Safety
/// `items` is NULL, or `count` items that live for `'a`.
pub unsafe fn array<'a, T>(items: *const T, count: usize) -> PyResult<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if items.is_null() => Err(missing("array")),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(raise!(PyExc_SystemError, "the size is negative")),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(items, count) }),
    }
}

/// # Safety
/// `module` is NULL, or what a setup function was given and still alive.
pub unsafe fn registry(module: *mut TrModule) -> PyResult<Kept<Registry>> {
    // SAFETY: the caller's promise.
    unsafe { module.cast::<Registry>().as_ref() }.ok_or_else(|| missing("module"))
}

/// # Safety
/// `raw` is NULL, or a descriptor of the size that it states, which lives for `'a` with its texts.
pub unsafe fn definition<'a>(raw: *const TrFunctionDef) -> Result<Definition<'a>, Mistake> {
    // SAFETY: the caller's promise. It is read only if it is all there.
    unsafe {
        if raw.is_null() || usize::from((*raw).size) < size_of::<TrFunctionDef>() {
            refuse!("its descriptor is NULL or too small", "pass TR_DEF(name)");
        }
        Definition::new(&*raw, required_text((*raw).declaration, "C declaration")?, file_name((*raw).file))
    }
}
