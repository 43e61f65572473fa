//! Making the builtin objects.

use super::{Object, Owned, PyResult, api, faults, ffi, no_memory, py, recycle};

macro_rules! singletons {
    ($($name:ident = $getter:ident),*) => {$(
        #[inline(always)]
        pub fn $name() -> &'static Object {
            // SAFETY: a static object.
            unsafe { Object::at(ffi::$getter()) }
        }
    )*};
}
singletons!(none = Py_None, not_implemented = Py_NotImplemented, ellipsis = Py_Ellipsis);

#[inline(always)]
pub fn boolean(value: bool) -> &'static Object {
    // SAFETY: static objects.
    unsafe { Object::at(if value { ffi::Py_True() } else { ffi::Py_False() }) }
}

/// A builtin type as an object: `builtin!(PyList_Type)`.
macro_rules! builtin {
    ($type:ident) => {{
        #[allow(unused_unsafe, reason = "the caller may be in an unsafe block already")]
        // SAFETY: a static object.
        let class = unsafe { $crate::host::Object::at((&raw mut $crate::host::ffi::$type).cast()) };
        class
    }};
}
pub(crate) use builtin;

#[inline(always)]
pub fn int(value: i64) -> PyResult<Owned> {
    // SAFETY: the thread is attached, and no Python code can run.
    let make = || unsafe { Owned::from_raw(ffi::PyLong_FromLongLong(value)) };
    recycle::SmallInts::find().get(value).map_or_else(make, Ok)
}

#[inline(always)]
pub fn unsigned(value: u64) -> PyResult<Owned> {
    // SAFETY: the thread is attached, no Python code can run, and it gives a new reference or NULL.
    unsafe { Owned::from_raw(ffi::PyLong_FromUnsignedLongLong(value)) }
}

#[inline(always)]
pub fn float(value: f64) -> PyResult<Owned> {
    // SAFETY: the thread is attached, no Python code can run, and it gives a new reference or NULL.
    unsafe { Owned::from_raw(ffi::PyFloat_FromDouble(value)) }
}

/// Decodes UTF-8, raising if it is not.
pub fn decode(text: &[u8]) -> PyResult<Owned> {
    faults::may_panic();
    // SAFETY: the range is the slice's own.
    unsafe { Owned::from_raw(py!(PyUnicode_FromStringAndSize(text.as_ptr().cast(), text.len() as isize))) }
}

pub fn string(text: &str) -> PyResult<Owned> {
    decode(text.as_bytes())
}

pub fn intern(text: &str) -> PyResult<Owned> {
    let mut text = string(text)?.into_ptr();
    // SAFETY: it exchanges one owned string for another.
    unsafe {
        py!(PyUnicode_InternInPlace(&mut text));
        Owned::from_raw(text)
    }
}

pub fn bytes(data: &[u8]) -> PyResult<Owned> {
    // SAFETY: the range is the slice's own.
    unsafe { Owned::from_raw(py!(PyBytes_FromStringAndSize(data.as_ptr().cast(), data.len() as isize))) }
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
    // SAFETY: it is filled below, before any code can run.
    let tuple = unsafe { Owned::from_raw(py!(PyTuple_New(count as isize))) }?;
    for (index, item) in items().enumerate() {
        // SAFETY: the tuple is new, and has this many places.
        unsafe { ffi::PyTuple_SET_ITEM(tuple.ptr(), index as isize, item.into_ptr()) };
    }
    Ok(tuple)
}

pub fn list() -> PyResult<Owned> {
    faults::may_panic();
    // SAFETY: an empty list has no place to fill.
    unsafe { Owned::from_raw(py!(PyList_New(0))) }
}

pub fn dict() -> PyResult<Owned> {
    faults::may_panic();
    api::PyDict_New()
}

/// A dict with these keys, as for keyword arguments.
pub fn record(entries: &[(&str, &Object)]) -> PyResult<Owned> {
    let record = dict()?;
    entries.iter().try_for_each(|(key, value)| record.set_item(&*intern(key)?, value))?;
    Ok(record)
}

pub fn import(module: &str) -> PyResult<Owned> {
    api::PyImport_Import(&*string(module)?)
}

/// Decodes UTF-8 with one of Python's error handlers.
pub fn decode_with(text: &[u8], errors: &std::ffi::CStr) -> PyResult<Owned> {
    // SAFETY: the range is the slice's own.
    unsafe { Owned::from_raw(py!(PyUnicode_DecodeUTF8(text.as_ptr().cast(), text.len() as isize, errors.as_ptr()))) }
}

/// Compiles and runs source, which `start` says is a `Py_file_input` or a `Py_eval_input`.
pub fn execute(source: &str, file: &std::ffi::CStr, start: std::ffi::c_int, globals: &Object) -> PyResult<Owned> {
    globals.add_entry(&*intern("__builtins__")?, &*import("builtins")?)?;
    let source = format!("{source}\0");
    // SAFETY: the source ends in a NUL, and `add_entry` has shown the globals to be a dict.
    unsafe {
        let code = super::made_or_no_memory(py!(Py_CompileString(source.as_ptr().cast(), file.as_ptr(), start)))?;
        Owned::from_raw(py!(PyEval_EvalCode(code.ptr(), globals.ptr(), globals.ptr())))
    }
}
