//! Making the builtin objects.

use super::{Object, Owned, PyResult, faults, ffi, no_memory, py, recycle};

#[inline(always)]
pub fn none() -> &'static Object {
    // SAFETY: a static object.
    unsafe { Object::at(ffi::Py_None()) }
}

#[inline(always)]
pub fn not_implemented() -> &'static Object {
    // SAFETY: a static object.
    unsafe { Object::at(ffi::Py_NotImplemented()) }
}

#[inline(always)]
pub fn ellipsis() -> &'static Object {
    // SAFETY: a static object.
    unsafe { Object::at(ffi::Py_Ellipsis()) }
}

#[inline(always)]
pub fn boolean(value: bool) -> &'static Object {
    // SAFETY: static objects.
    unsafe { Object::at(if value { ffi::Py_True() } else { ffi::Py_False() }) }
}

/// A builtin type as an object: `builtin!(PyList_Type)`.
macro_rules! builtin {
    ($type:ident) => {
        // SAFETY: a static object.
        unsafe { $crate::host::Object::at((&raw mut $crate::host::ffi::$type).cast()) }
    };
}
pub(crate) use builtin;

#[inline(always)]
pub fn int(value: i64) -> PyResult<Owned> {
    // SAFETY: the thread is attached, and no Python code can run.
    let make = || Owned::new(unsafe { ffi::PyLong_FromLongLong(value) });
    recycle::SmallInts::find().get(value).map_or_else(make, Ok)
}

#[inline(always)]
pub fn unsigned(value: u64) -> PyResult<Owned> {
    // SAFETY: as for `int`.
    Owned::new(unsafe { ffi::PyLong_FromUnsignedLongLong(value) })
}

#[inline(always)]
pub fn float(value: f64) -> PyResult<Owned> {
    // SAFETY: as for `int`.
    Owned::new(unsafe { ffi::PyFloat_FromDouble(value) })
}

/// Decodes UTF-8, raising if it is not.
pub fn decode(text: &[u8]) -> PyResult<Owned> {
    faults::may_panic();
    Owned::new(py!(PyUnicode_FromStringAndSize(text.as_ptr().cast(), text.len() as isize)))
}

pub fn string(text: &str) -> PyResult<Owned> {
    decode(text.as_bytes())
}

pub fn intern(text: &str) -> PyResult<Owned> {
    let mut text = string(text)?.into_ptr();
    py!(PyUnicode_InternInPlace(&mut text));
    Owned::new(text)
}

pub fn bytes(data: &[u8]) -> PyResult<Owned> {
    Owned::new(py!(PyBytes_FromStringAndSize(data.as_ptr().cast(), data.len() as isize)))
}

pub fn tuple(items: impl IntoIterator<Item = PyResult<Owned>>) -> PyResult<Owned> {
    faults::may_panic();
    // Making an item can run Python code, which must not find a half-filled tuple through the collector.
    let mut made = smallvec::SmallVec::<[Owned; 8]>::new();
    for item in items {
        let item = item?;
        if made.len() == made.capacity() {
            made.try_reserve(1).map_err(|_| no_memory())?;
        }
        made.push(item);
    }
    let count = made.len();
    // SAFETY: each item is moved out once, after `made` has forgotten them all. It frees only its own memory then.
    filled_tuple(count, || unsafe {
        made.set_len(0);
        let start = made.as_ptr();
        (0..count).map(move |index| start.add(index).read())
    })
}

pub fn tuple_of(items: &[&Object]) -> PyResult<Owned> {
    faults::may_panic();
    filled_tuple(items.len(), || items.iter().map(|&item| item.to_owned()))
}

/// `items` gives `count` of them, and runs no code.
#[inline(always)]
fn filled_tuple<I: Iterator<Item = Owned>>(count: usize, items: impl FnOnce() -> I) -> PyResult<Owned> {
    let tuple = Owned::new(py!(PyTuple_New(count as isize)))?;
    for (index, item) in items().enumerate() {
        // SAFETY: the tuple is new, and has this many places.
        unsafe { ffi::PyTuple_SET_ITEM(tuple.ptr(), index as isize, item.into_ptr()) };
    }
    Ok(tuple)
}

pub fn list() -> PyResult<Owned> {
    faults::may_panic();
    Owned::new(py!(PyList_New(0)))
}

pub fn dict() -> PyResult<Owned> {
    faults::may_panic();
    Owned::new(py!(PyDict_New()))
}

/// A dict with these keys, as for keyword arguments.
pub fn record(entries: &[(&str, &Object)]) -> PyResult<Owned> {
    let record = dict()?;
    entries.iter().try_for_each(|(key, value)| record.set_item(&*intern(key)?, value))?;
    Ok(record)
}

pub fn import(module: &str) -> PyResult<Owned> {
    let name = string(module)?;
    Owned::new(py!(PyImport_Import(name.ptr())))
}
