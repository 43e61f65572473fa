//! What every export does with what C hands it.

use crate::abi::{Growing, TR_MAX_PARAMETERS, TrFunctionDef, TrModule, TrTypeDef};
use crate::host::{self, Failure, Object, Owned, PyResult, Raised, check_raised, raise, thread::Attached};
use crate::model::{Described, Mistake, type_name};
pub use crate::runtime::store::{optional_text, required_text};
use crate::runtime::{call::Definition, module::Registry, store, store::file_name};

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
pub fn enter_with_error_saved<T: Failure>(work: impl FnOnce() -> PyResult<T>) -> T {
    enter_with(|attached| host::with_error_saved_if(attached.check_raised().is_err(), work))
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
    // SAFETY: `object` is NULL, or an object that lives for `'a`.
    unsafe { Object::maybe(object) }.ok_or_else(|| missing("object"))
}

/// Takes over a reference that is being registered.
///
/// # Safety
/// It is NULL, or a reference that the caller owns.
pub unsafe fn stolen(value: *mut TrObject) -> Result<Owned, store::Failure> {
    // SAFETY: `value` is NULL, or a reference that the caller owns and gives up.
    unsafe { Owned::from_raw(value) }.map_err(|raised| match check_raised() {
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
        // SAFETY: `items` is not NULL here, so it is `count` items that live for `'a`, and their size fits an `isize`.
        _ => Ok(unsafe { std::slice::from_raw_parts(items, count) }),
    }
}

/// # Safety
/// `module` is NULL, or what a setup function was given and still alive.
pub unsafe fn registry<'a>(module: *mut TrModule) -> PyResult<&'a Registry> {
    // SAFETY: `module` is NULL, or the live registry that its setup function was given.
    unsafe { module.cast::<Registry>().as_ref() }.ok_or_else(|| missing("module"))
}

/// # Safety
/// `raw` is NULL, or a descriptor of the size that it states, which lives for `'a` with all that it points to.
pub unsafe fn definition<'a>(raw: *const TrFunctionDef) -> Result<Definition<'a>, Mistake> {
    // SAFETY: it is such a descriptor, so any types are as many as its parameters.
    unsafe {
        let Some(raw @ TrFunctionDef { count, .. }) = Growing::read(raw) else {
            refuse!("its descriptor is NULL or too small", "pass TR_DEF(name)");
        };
        if usize::from(count) > TR_MAX_PARAMETERS {
            refuse!("it has {count} C parameters, and the limit is {TR_MAX_PARAMETERS}", "pass some in an object");
        }
        let types =
            (0..count.into()).take_while(|_| !raw.types.is_null()).map(|index| described(*raw.types.add(index), 0));
        let (declaration, file) = (required_text(raw.declaration, "C declaration")?, file_name(raw.file));
        Ok(Definition { raw, declaration, file, types: types.collect::<Result<_, _>>()? })
    }
}

/// `depth` is how many types lead to it.
///
/// # Safety
/// As for [`definition`].
pub unsafe fn described<'a>(raw: *const TrTypeDef, depth: usize) -> Result<Option<Described<'a>>, Mistake> {
    const MAX_DEPTH: usize = 16;
    if depth == MAX_DEPTH {
        refuse!("a type is nested more than {MAX_DEPTH} deep", "leave the `item` of an inner one NULL");
    }
    // SAFETY: it is NULL or such a struct, as its item is.
    unsafe {
        let Some(TrTypeDef { kind, bytes, name, item, count, .. }) = Growing::read(raw) else {
            return if raw.is_null() {
                Ok(None)
            } else {
                refuse!("a type is too small", "set its `size` to sizeof(TrTypeDef)")
            };
        };
        let name = optional_text(name, "name of a type")?.map(type_name).transpose()?;
        Ok(Some(Described { kind, bytes, name, item: described(item, depth + 1)?.map(Box::new), count }))
    }
}
