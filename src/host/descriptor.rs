//! The static definitions behind methods and attributes, for functions that take references.

use super::{Object, Owned, PyResult, TypeObject, builtin, ffi, py};
use std::ffi::{CStr, c_int};
use std::mem::transmute;

#[repr(transparent)]
pub struct Method(ffi::PyMethodDef);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct GetSet(ffi::PyGetSetDef);

// SAFETY: it points only to static text and code, and CPython never writes to it.
unsafe impl Sync for Method {}
// SAFETY: it points only to static text and code, and CPython never writes to it.
unsafe impl Sync for GetSet {}

type Made = Option<Owned>;

impl Method {
    /// The second argument is nothing for `METH_NOARGS`, the one for `METH_O`, and a tuple for `METH_VARARGS`.
    pub const fn new(
        name: &'static CStr,
        flags: c_int,
        function: extern "C" fn(&Object, Option<&Object>) -> Made,
        doc: &'static CStr,
    ) -> Self {
        assert!(matches!(flags & !ffi::METH_CLASS, ffi::METH_NOARGS | ffi::METH_O | ffi::METH_VARARGS));
        Self::erased(name, flags, function as *const (), doc)
    }

    /// One that takes a tuple, and a dict if there are keywords.
    pub const fn with_keywords(
        name: &'static CStr,
        function: extern "C" fn(&Object, &Object, Option<&Object>) -> Made,
        doc: &'static CStr,
    ) -> Self {
        Self::erased(name, ffi::METH_VARARGS | ffi::METH_KEYWORDS, function as *const (), doc)
    }

    /// A class method that takes a subclass, the class that defines it, and a vectorcall.
    pub const fn with_owner(
        name: &'static CStr,
        function: extern "C" fn(&TypeObject, &TypeObject, super::Start, usize, Option<&Object>) -> Made,
        doc: &'static CStr,
    ) -> Self {
        let flags = ffi::METH_CLASS | ffi::METH_METHOD | ffi::METH_FASTCALL | ffi::METH_KEYWORDS;
        Self::erased(name, flags, function as *const (), doc)
    }

    const fn erased(name: &'static CStr, flags: c_int, function: *const (), doc: &'static CStr) -> Self {
        // SAFETY: CPython casts it back by the flags, which each caller matches to its prototype.
        let function = unsafe { transmute::<*const (), ffi::PyCFunction>(function) };
        let ml_meth = ffi::PyMethodDefPointer { PyCFunction: function };
        Self(ffi::PyMethodDef { ml_name: name.as_ptr(), ml_meth, ml_flags: flags, ml_doc: doc.as_ptr() })
    }

    pub fn name(&self) -> &'static str {
        // SAFETY: the name is static.
        unsafe { CStr::from_ptr(self.0.ml_name) }.to_str().unwrap_or_default()
    }

    pub fn descriptor(&'static self, owner: &TypeObject) -> PyResult<Owned> {
        let make =
            if self.0.ml_flags & ffi::METH_CLASS == 0 { ffi::PyDescr_NewMethod } else { ffi::PyDescr_NewClassMethod };
        // SAFETY: the definition is static.
        unsafe { Owned::from_raw(super::park_on_thread_exit(|| make(owner.raw(), (&raw const self.0).cast_mut()))) }
    }

    /// Whether this is one of its descriptors.
    pub fn is(&self, attribute: &Object) -> bool {
        // SAFETY: the first test says that it is a method descriptor.
        attribute.class().is(builtin!(PyMethodDescr_Type))
            && std::ptr::eq(unsafe { (*attribute.ptr().cast::<ffi::PyMethodDescrObject>()).d_method }, &self.0)
    }
}

impl GetSet {
    // SAFETY: every field is a pointer that may be NULL.
    pub(crate) const END: Self = Self(unsafe { std::mem::zeroed() });
    pub(crate) const DICT: Self = Self(ffi::PyGetSetDef {
        name: c"__dict__".as_ptr(),
        get: Some(ffi::PyObject_GenericGetDict),
        set: Some(ffi::PyObject_GenericSetDict),
        ..Self::END.0
    });

    /// Both functions get `data`.
    pub const fn new<T>(
        name: &'static CStr,
        doc: Option<&'static CStr>,
        data: &'static T,
        (get, set): Accessors<T>,
    ) -> Self {
        let doc = if let Some(doc) = doc { doc.as_ptr() } else { std::ptr::null() };
        // SAFETY: references are passed as pointers are, and the closure is the `T`.
        let (get, set) = unsafe {
            (transmute::<Getter<T>, Option<ffi::getter>>(get), transmute::<Option<Setter<T>>, Option<ffi::setter>>(set))
        };
        let closure = std::ptr::from_ref(data).cast_mut().cast();
        Self(ffi::PyGetSetDef { name: name.as_ptr(), get, set, doc, closure })
    }

    pub fn descriptor(&'static self, owner: &TypeObject) -> PyResult<Owned> {
        // SAFETY: the definition is static.
        unsafe { Owned::from_raw(py!(PyDescr_NewGetSet(owner.raw(), (&raw const self.0).cast_mut()))) }
    }

    /// Whether this is one of its descriptors.
    pub fn is(&self, attribute: &Object) -> bool {
        // SAFETY: the first test says that it is such a descriptor.
        attribute.class().is(builtin!(PyGetSetDescr_Type))
            && std::ptr::eq(unsafe { (*attribute.ptr().cast::<ffi::PyGetSetDescrObject>()).d_getset }, &self.0)
    }
}

pub type Getter<T> = extern "C" fn(&Object, &T) -> Made;
pub type Setter<T> = extern "C" fn(&Object, Option<&Object>, &T) -> c_int;
pub type Accessors<T> = (Getter<T>, Option<Setter<T>>);
