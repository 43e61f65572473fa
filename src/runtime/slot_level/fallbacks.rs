//! What Python itself does when a type leaves a slot empty, as functions of the slot's prototype.
//!
//! A subclass may call one of these from its own function for the same slot, so none goes through that slot again.

use super::address;
use crate::host::ffi::{self, PyObject};
use crate::host::{Arguments, Object, Owned, PyResult, Start, TypeObject};
use crate::host::{api, decode, exception, field, guard, not_implemented, park_on_thread_exit, raise, trampoline};
use crate::model::slots::ids::*;
use std::ffi::{CStr, c_char, c_int, c_void};

/// The function for a slot whose row says `Instead::Generic`.
pub fn generic(id: u32) -> usize {
    match id {
        PY_TP_CLEAR => address!(clear),
        PY_TP_DEL | PY_TP_FINALIZE => address!(finalize),
        PY_TP_DESCR_GET => address!(descr_get),
        PY_TP_GETATTR => address!(getattr),
        PY_TP_GETATTRO => address!(getattro),
        PY_TP_IS_GC => address!(is_gc),
        PY_TP_ITER => address!(ffi::PySeqIter_New),
        PY_TP_RICHCOMPARE => address!(richcompare),
        PY_TP_SETATTR => address!(setattr),
        PY_TP_SETATTRO => address!(setattro),
        PY_TP_TRAVERSE => address!(traverse),
        PY_TP_VECTORCALL => address!(vectorcall),
        PY_NB_BOOL => address!(truth),
        PY_NB_FLOAT => address!(float),
        PY_SQ_CONTAINS => address!(contains),
        PY_MP_SUBSCRIPT => address!(subscript),
        PY_MP_ASS_SUBSCRIPT => address!(assign_subscript),
        PY_BF_RELEASEBUFFER => address!(release_buffer),
        _ => unreachable!("slot {id} has no generic function"),
    }
}

extern "C" fn clear(_: &Object) -> c_int {
    0
}

extern "C" fn finalize(_: &Object) {}

extern "C" fn release_buffer(_: &Object, _: *mut ffi::Py_buffer) {}

extern "C" fn traverse(_: &Object, _: ffi::visitproc, _: *mut c_void) -> c_int {
    0
}

extern "C" fn is_gc(object: &Object) -> c_int {
    object.type_has(ffi::Py_TPFLAGS_HAVE_GC).into()
}

extern "C" fn descr_get(object: &Object, _: *mut PyObject, _: *mut PyObject) -> *mut PyObject {
    object.to_owned().into_ptr()
}

extern "C" fn richcompare(_: &Object, _: &Object, _: c_int) -> *mut PyObject {
    not_implemented().to_owned().into_ptr()
}

/// A slot of the nearest class of the object that has it.
fn nearest<F>(object: &Object, slot: impl Fn(&TypeObject) -> Option<F>) -> PyResult<F> {
    let found = TypeObject::of(object).chain().find_map(slot);
    found.ok_or_else(|| raise!(PyExc_TypeError, "'{}' object has no attributes", object.type_name()))
}

unsafe extern "C" fn getattr(object: &Object, name: *const c_char) -> *mut PyObject {
    // SAFETY: the name is a C string, and the function is that of a class of the object.
    guard(|| unsafe {
        let get = nearest(object, |class| field!(class.tp_getattro))?;
        let name = decode(CStr::from_ptr(name).to_bytes())?;
        Ok(park_on_thread_exit(|| get(object.ptr(), name.ptr())))
    })
}

unsafe extern "C" fn setattr(object: &Object, name: *const c_char, value: *mut PyObject) -> c_int {
    // SAFETY: the name is a C string, and the function is that of a class of the object.
    guard(|| unsafe {
        let set = nearest(object, |class| field!(class.tp_setattro))?;
        let name = decode(CStr::from_ptr(name).to_bytes())?;
        Ok(park_on_thread_exit(|| set(object.ptr(), name.ptr(), value)))
    })
}

extern "C" fn getattro(object: &Object, name: &Object) -> *mut PyObject {
    guard(|| {
        let (get, name) = (nearest(object, |class| field!(class.tp_getattr))?, name.text()?);
        // SAFETY: the function is that of a class of the object, and a NUL follows the text.
        Ok(park_on_thread_exit(|| unsafe { get(object.ptr(), name.as_ptr().cast_mut().cast()) }))
    })
}

unsafe extern "C" fn setattro(object: &Object, name: &Object, value: *mut PyObject) -> c_int {
    guard(|| {
        let (set, name) = (nearest(object, |class| field!(class.tp_setattr))?, name.text()?);
        // SAFETY: the function is that of a class of the object, and a NUL follows the text.
        Ok(park_on_thread_exit(|| unsafe { set(object.ptr(), name.as_ptr().cast_mut().cast(), value) }))
    })
}

unsafe extern "C" fn vectorcall(class: &Object, start: Start, count: usize, names: Option<&Object>) -> Option<Owned> {
    let names = names.filter(|names| names.as_tuple().is_some_and(|names| !names.is_empty()));
    // SAFETY: they are one vectorcall's.
    trampoline(|| unsafe { Arguments::new(start, count, names) }.pass_to_slot(class))
}

extern "C" fn truth(object: &Object) -> c_int {
    guard(|| {
        let class = TypeObject::of(object);
        if super::function_of(class, PY_MP_LENGTH) == 0 && super::function_of(class, PY_SQ_LENGTH) == 0 {
            return Ok(1);
        }
        Ok((api::PyObject_Size(object)? > 0).into())
    })
}

extern "C" fn float(object: &Object) -> Option<Owned> {
    trampoline(|| api::PyNumber_Float(&*api::PyNumber_Index(object)?))
}

extern "C" fn contains(object: &Object, wanted: &Object) -> c_int {
    guard(|| {
        let iterator = object.iter()?;
        while let Some(item) = iterator.next_item()? {
            if item.equals(wanted)? {
                return Ok(1);
            }
        }
        Ok(0)
    })
}

fn index(key: &Object) -> PyResult<isize> {
    if !api::PyIndex_Check(key) {
        return Err(raise!(PyExc_TypeError, "sequence index must be integer, not '{}'", key.type_name()));
    }
    api::PyNumber_AsSsize_t(key, Some(exception!(PyExc_IndexError)))
}

extern "C" fn subscript(object: &Object, key: &Object) -> Option<Owned> {
    trampoline(|| api::PySequence_GetItem(object, index(key)?))
}

extern "C" fn assign_subscript(object: &Object, key: &Object, value: Option<&Object>) -> c_int {
    guard(|| match value {
        Some(value) => api::PySequence_SetItem(object, index(key)?, value).map(|()| 0),
        None => api::PySequence_DelItem(object, index(key)?).map(|()| 0),
    })
}
