//! Questions about a class that is held as a plain object.

use super::{ClassFunctions, Object, Owned, PyResult, TypeObject, ffi, field, py};
use std::ffi::{CStr, c_ulong};

/// Whether `class` is a type that has this flag.
pub fn class_has(class: &Object, flag: c_ulong) -> bool {
    TypeObject::cast(class).is_some_and(|class| class.has(flag as _))
}

pub fn class_name(class: &Object) -> String {
    TypeObject::cast(class).map_or_else(|| class.type_name(), |class| class.name().into())
}

/// Whether a class statement made it, or at least gave it its way of being freed.
pub fn is_python_class(class: &Object) -> PyResult<bool> {
    let Some(class) = TypeObject::cast(class).filter(|class| class.has(ffi::Py_TPFLAGS_HEAPTYPE as _)) else {
        return Ok(false);
    };
    Ok(field!(class.tp_dealloc).map_or(0, |dealloc| dealloc as usize) == ClassFunctions::get()?.dealloc)
}

/// The real `__mro__` of `class`. It panics unless that is a type.
pub fn resolution_order(class: &Object) -> PyResult<Owned> {
    let class = TypeObject::expect(class);
    // SAFETY: the type owns the tuple. Without the GIL, that is replaced only while all threads are stopped.
    unsafe { Object::maybe(field!(class.tp_mro)) }.map_or_else(|| super::tuple([]), |it| Ok(it.to_owned()))
}

/// The dict behind the `__dict__` of `class`. It panics unless that is a heap type.
pub fn dict_of(class: &Object) -> &Object {
    assert!(class_has(class, ffi::Py_TPFLAGS_HEAPTYPE));
    // SAFETY: it is a heap type, which owns its dict.
    unsafe { Object::at((*class.ptr().cast::<ffi::PyTypeObject>()).tp_dict) }
}

/// The result is borrowed, or NULL.
#[inline]
fn find(class: &TypeObject, name: &Object) -> *mut ffi::PyObject {
    debug_assert!(name.type_has(ffi::Py_TPFLAGS_UNICODE_SUBCLASS));
    // SAFETY: they are a type and a string.
    unsafe { py!(_PyType_Lookup(class.ptr(), name.ptr())) }
}

/// Finds an attribute along the resolution order of a type that cannot change, with no descriptor run.
pub fn lookup(class: &TypeObject, name: &Object) -> Option<Owned> {
    // SAFETY: it is borrowed from a dict that stays as it is.
    unsafe { Object::maybe(find(class, name)) }.map(Object::to_owned)
}

/// Whether [`lookup`] would find this very object, in a type that may change.
#[inline]
pub fn finds(class: &TypeObject, name: &Object, attribute: &Object) -> bool {
    find(class, name) == attribute.ptr()
}

/// The string by which CPython's table of slots knows a special method, on the versions where it matters.
///
/// Setting an attribute of a class fills a slot only if the name is that very object. In a subinterpreter of 3.10.0,
/// 3.10.1 or 3.12.0, interning the name gives another one.
pub fn slot_name(name: &str) -> PyResult<Option<Owned>> {
    if cfg!(any(all(Py_3_11, not(Py_3_12)), Py_3_13)) || !name.starts_with("__") {
        return Ok(None);
    }
    let wrapper = TypeObject::object().namespace()?.item(&*super::string("__repr__")?)?;
    // SAFETY: a slot wrapper points at its row of the static table, which ends with a row that has no name. The rows
    // before that of `__repr__` have names that come again.
    unsafe {
        let first = (*wrapper.ptr().cast::<ffi::PyWrapperDescrObject>()).d_base;
        let mut rows = (0..).map(|index| &*first.add(index)).take_while(|row| !row.name.is_null());
        let row = rows.find(|row| CStr::from_ptr(row.name).to_bytes() == name.as_bytes());
        Ok(row.and_then(|row| Object::maybe(row.name_strobj)).map(Object::to_owned))
    }
}
