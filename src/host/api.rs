//! The functions of CPython that are safe with any live objects, under their own names and with Rust's types.
//!
//! A function belongs here only if it checks its arguments' types itself, and steals no reference.
#![allow(non_snake_case)]

use super::{Object, Owned, PyResult, Raised, TypeObject, check_raised, ffi, py};
use std::ffi::{CStr, c_char, c_int};

macro_rules! api {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        pub fn $name($($argument: $type),*) -> $result {
            // SAFETY: the thread is attached, the arguments are alive, and the table says what each one returns.
            unsafe { Returned::from_c(py!($name($($argument.to_c()),*))) }
        }
    )*};
}

/// Gives the commonest of them shorter names, as methods of their first argument.
macro_rules! methods {
    ($owner:ty: $($method:ident = $name:ident(self $(, $argument:ident: $type:ty)*) -> $result:ty;)*) => {
        impl $owner {$(
            pub fn $method(&self $(, $argument: $type)*) -> $result {
                // SAFETY: the thread is attached, the arguments are alive, and the table says what each one returns.
                unsafe { Returned::from_c(py!($name(self.to_c() $(, $argument.to_c())*))) }
            }
        )*}
    };
}

type New = PyResult<Owned>;
type Done = PyResult<()>;

api! {
    PyCallable_Check(object: &Object) -> bool;
    PyClassMethod_New(function: &Object) -> New;
    PyCode_NewEmpty(file: &CStr, name: &CStr, line: c_int) -> New;
    PyDict_New() -> New;
    PyDict_Update(dict: &Object, other: &Object) -> Done;
    PyErr_CheckSignals() -> Done;
    PyErr_Clear() -> ();
    PyErr_ExceptionMatches(class: &Object) -> bool;
    PyErr_NewExceptionWithDoc(name: &CStr, doc: Option<&CStr>, base: &Object, dict: Option<&Object>) -> New;
    PyErr_NoMemory() -> New;
    PyErr_SetObject(class: &Object, value: &Object) -> ();
    PyErr_WriteUnraisable(origin: Option<&Object>) -> ();
    PyFloat_AsDouble(number: &Object) -> PyResult<f64>;
    PyImport_Import(name: &Object) -> New;
    PyIndex_Check(object: &Object) -> bool;
    PyIter_Check(object: &Object) -> bool;
    PyList_Append(list: &Object, item: &Object) -> Done;
    PyMemoryView_FromObject(object: &Object) -> New;
    PyMethod_New(function: &Object, receiver: &Object) -> New;
    PyNumber_AsSsize_t(number: &Object, overflow: Option<&Object>) -> PyResult<isize>;
    PyNumber_Float(number: &Object) -> New;
    PyNumber_Index(number: &Object) -> New;
    PyNumber_Invert(number: &Object) -> New;
    PyNumber_Or(left: &Object, right: &Object) -> New;
    PyOS_FSPath(path: &Object) -> New;
    PyObject_CallFinalizer(object: &Object) -> ();
    PyObject_CheckBuffer(object: &Object) -> bool;
    PyObject_GC_IsFinalized(object: &Object) -> bool;
    PyObject_GC_IsTracked(object: &Object) -> bool;
    PyObject_GenericGetAttr(object: &Object, name: &Object) -> New;
    PyObject_GenericSetAttr(object: &Object, name: &Object, value: Option<&Object>) -> Done;
    PyObject_SetAttr(object: &Object, name: &Object, value: &Object) -> Done;
    PyObject_Size(object: &Object) -> PyResult<isize>;
    PySequence_Check(object: &Object) -> bool;
    PySequence_Contains(container: &Object, item: &Object) -> PyResult<bool>;
    PySequence_DelItem(sequence: &Object, index: isize) -> Done;
    PySequence_GetItem(sequence: &Object, index: isize) -> New;
    PySequence_SetItem(sequence: &Object, index: isize, item: &Object) -> Done;
    PyStaticMethod_New(function: &Object) -> New;
    PyTraceBack_Here(frame: &super::Frame) -> Done;
    PyType_GenericAlloc(class: &TypeObject, count: isize) -> New;
    PyType_Modified(class: &TypeObject) -> ();
    PyUnicode_AsEncodedString(text: &Object, encoding: &CStr, errors: &CStr) -> New;
    PyUnicode_DecodeFSDefault(path: &CStr) -> New;
    PyUnicode_EncodeFSDefault(path: &Object) -> New;
    PyWeakref_NewRef(object: &Object, callback: Option<&Object>) -> New;
    Py_EnterRecursiveCall(place: &CStr) -> bool;
    Py_GenericAlias(class: &Object, arguments: &Object) -> New;
    Py_LeaveRecursiveCall() -> ();
    Py_ReprEnter(object: &Object) -> PyResult<bool>;
    Py_ReprLeave(object: &Object) -> ();
}

methods! { Object:
    get = PyObject_GetAttr(self, name: &Object) -> New;
    item = PyObject_GetItem(self, key: &Object) -> New;
    iter = PyObject_GetIter(self) -> New;
    hash = PyObject_Hash(self) -> PyResult<isize>;
    is_instance = PyObject_IsInstance(self, class: &Object) -> PyResult<bool>;
    is_true = PyObject_IsTrue(self) -> PyResult<bool>;
    repr = PyObject_Repr(self) -> New;
    set_item = PyObject_SetItem(self, key: &Object, value: &Object) -> Done;
    str = PyObject_Str(self) -> New;
}

methods! { TypeObject:
    derives_from = PyType_IsSubtype(self, base: &TypeObject) -> bool;
    ready = PyType_Ready(self) -> Done;
}

trait Passed<C> {
    fn to_c(self) -> C;
}

trait Returned<C> {
    /// # Safety
    /// A pointer is NULL or a new reference.
    unsafe fn from_c(value: C) -> Self;
}

macro_rules! passed {
    ($($type:ty => $c:ty = $convert:expr;)*) => {$(
        impl Passed<$c> for $type {
            #[inline(always)]
            fn to_c(self) -> $c {
                ($convert as fn(Self) -> $c)(self)
            }
        }
    )*};
}

passed! {
    &Object => *mut ffi::PyObject = Object::ptr;
    Option<&Object> => *mut ffi::PyObject = |it| it.map_or(std::ptr::null_mut(), Object::ptr);
    &TypeObject => *mut ffi::PyTypeObject = TypeObject::raw;
    &super::Frame => *mut ffi::PyFrameObject = |it| it.0.ptr().cast();
    &CStr => *const c_char = CStr::as_ptr;
    Option<&CStr> => *const c_char = |it| it.map_or(std::ptr::null(), CStr::as_ptr);
    c_int => c_int = |it| it;
    isize => isize = |it| it;
}

macro_rules! returned {
    ($($c:ty => $type:ty = $convert:expr;)*) => {$(
        impl Returned<$c> for $type {
            #[inline(always)]
            unsafe fn from_c(value: $c) -> Self {
                ($convert as fn($c) -> Self)(value)
            }
        }
    )*};
}

returned! {
    () => () = drop;
    c_int => bool = |code| code != 0;
    c_int => PyResult<bool> = super::status;
    c_int => Done = |code| if code < 0 { Err(Raised) } else { Ok(()) };
    isize => PyResult<isize> = |size| if size == -1 { check_raised().map(|()| size) } else { Ok(size) };
    f64 => PyResult<f64> = |real| if real == -1.0 { check_raised().map(|()| real) } else { Ok(real) };
}

impl<T> Returned<*mut T> for New {
    #[inline(always)]
    unsafe fn from_c(new_reference: *mut T) -> Self {
        // SAFETY: it is NULL or a new reference.
        unsafe { Owned::from_raw(new_reference.cast()) }
    }
}
