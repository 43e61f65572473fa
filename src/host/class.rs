//! Making the heap types of the typed level, and the module definitions that hold them.

use super::type_object::{ClassFunctions, TypeObject, field};
use super::{Object, Owned, PyResult, ffi, made_or_no_memory, py};
use smallvec::SmallVec;
use std::ffi::{CStr, c_int, c_ulong, c_void};
use std::ptr::{null, null_mut};

/// One entry for [`new_class`]: `slot!(Py_tp_repr, repr)`.
macro_rules! slot {
    ($id:ident, $value:expr) => {
        ($crate::host::ffi::$id, $value as *const std::ffi::c_void)
    };
}
pub(crate) use slot;

pub(crate) const END_OF_MEMBERS: ffi::PyMemberDef =
    ffi::PyMemberDef { name: null(), type_code: 0, offset: 0, flags: 0, doc: null() };
pub(crate) const END_OF_GETTERS: ffi::PyGetSetDef =
    ffi::PyGetSetDef { name: null(), get: None, set: None, doc: null(), closure: null_mut() };
pub(crate) const DICT_GETTER: ffi::PyGetSetDef = ffi::PyGetSetDef {
    name: c"__dict__".as_ptr(),
    get: Some(ffi::PyObject_GenericGetDict),
    set: Some(ffi::PyObject_GenericSetDict),
    ..END_OF_GETTERS
};

/// The pseudo-member through which a type's specification gives one of its offsets.
pub const fn offset_member(name: &'static CStr, offset: usize) -> ffi::PyMemberDef {
    let (name, offset) = (name.as_ptr(), offset as isize);
    ffi::PyMemberDef { name, type_code: ffi::Py_T_PYSSIZET, offset, flags: ffi::Py_READONLY, doc: null() }
}

pub const fn method(
    name: &'static CStr,
    function: ffi::PyCFunction,
    flags: c_int,
    doc: &'static CStr,
) -> ffi::PyMethodDef {
    let ml_meth = ffi::PyMethodDefPointer { PyCFunction: function };
    ffi::PyMethodDef { ml_name: name.as_ptr(), ml_meth, ml_flags: flags, ml_doc: doc.as_ptr() }
}

/// Whether `inspect.signature` gives up on a class that has a builtin `__new__`, without looking at its `__init__`.
/// Only later patch releases of 3.11 and 3.12 go on.
pub(crate) const INSPECT_STOPS_AT_NEW: bool = cfg!(not(Py_3_13));

pub type Slots = SmallVec<[(c_int, *const c_void); 12]>;

/// Makes a heap type. `name` is `module.Name`; as for a class statement, messages show only `Name`.
pub fn new_class(
    name: &CStr,
    size: usize,
    flags: c_ulong,
    slots: &[(c_int, *const c_void)],
    bases: Option<&Object>,
) -> PyResult<Owned> {
    let slots = slots.iter().chain(&[(0, std::ptr::null())]);
    let mut slots: SmallVec<[_; 16]> =
        slots.map(|&(slot, value)| ffi::PyType_Slot { slot, pfunc: value.cast_mut() }).collect();
    let mut spec = ffi::PyType_Spec {
        name: name.as_ptr(),
        basicsize: size as c_int,
        itemsize: 0,
        flags: flags as _,
        slots: slots.as_mut_ptr(),
    };
    let class = made_or_no_memory(py!(PyType_FromSpecWithBases(&mut spec, bases.map_or(null_mut(), Object::ptr))))?;
    let heap_type = class.ptr().cast::<ffi::PyHeapTypeObject>();
    // SAFETY: it is a heap type, and its name lives as long as it does.
    unsafe { (*heap_type).ht_type.tp_name = Object::at((*heap_type).ht_name).text()?.as_ptr().cast() };
    Ok(class)
}

/// Adds to the flags of a type.
///
/// # Safety
/// No other thread uses the type yet.
pub unsafe fn add_type_flags(class: *mut ffi::PyTypeObject, flags: c_ulong) {
    // SAFETY: the caller's promise. The field is atomic on some builds, with the same layout.
    unsafe { *(&raw mut (*class).tp_flags).cast::<c_ulong>() |= flags }
}

/// Spares threads from contending for the reference count of an object that lives as long as its module.
pub fn share_between_threads(_object: &Object) {
    #[cfg(Py_GIL_DISABLED)]
    {
        unsafe extern "C" {
            fn PyUnstable_Object_EnableDeferredRefcount(object: *mut ffi::PyObject) -> c_int;
        }
        // SAFETY: the object is alive; the call is a hint and cannot fail.
        unsafe { PyUnstable_Object_EnableDeferredRefcount(_object.ptr()) };
    }
}

/// The slots of a module definition, with their terminator.
pub fn module_slots(
    exec: unsafe extern "C" fn(*mut ffi::PyObject) -> c_int,
    thread_safe: bool,
) -> Vec<ffi::PyModuleDef_Slot> {
    let either = |safe: *mut c_void, other| if thread_safe { safe } else { other };
    let slots = [
        (ffi::Py_mod_exec, either(exec as _, exec as _)),
        #[cfg(Py_3_12)]
        (
            ffi::Py_mod_multiple_interpreters,
            either(ffi::Py_MOD_PER_INTERPRETER_GIL_SUPPORTED, ffi::Py_MOD_MULTIPLE_INTERPRETERS_SUPPORTED),
        ),
        #[cfg(Py_3_13)]
        (ffi::Py_mod_gil, either(ffi::Py_MOD_GIL_NOT_USED, ffi::Py_MOD_GIL_USED)),
        (0, null_mut()),
    ];
    slots.map(|(slot, value)| ffi::PyModuleDef_Slot { slot, value }).into()
}

/// Runs `work` one level deeper, raising `RecursionError` before the C stack runs out.
#[inline]
pub fn deeper<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    // 3.12 and 3.13 count C levels against a limit that assumes smaller frames than a whole typed call has.
    const LEVELS: usize = if cfg!(all(Py_3_12, not(Py_3_14))) { 6 } else { 1 };
    let entered = (0..LEVELS).take_while(|_| py!(Py_EnterRecursiveCall(c"".as_ptr())) == 0).count();
    let result = if entered == LEVELS { work() } else { Err(super::Raised) };
    (0..entered).for_each(|_| py!(Py_LeaveRecursiveCall()));
    result
}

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

/// The real `__mro__` of a type.
pub fn resolution_order(class: &Object) -> PyResult<Owned> {
    // SAFETY: the caller has a type. Without the GIL, the tuple is replaced only while all threads are stopped.
    unsafe { Object::maybe((*class.ptr().cast::<ffi::PyTypeObject>()).tp_mro) }
        .map_or_else(|| super::tuple([]), |it| Ok(it.to_owned()))
}

/// The dict behind a heap type's `__dict__`.
pub fn dict_of(class: &Object) -> &Object {
    // SAFETY: the caller has a heap type, which owns its dict.
    unsafe { Object::at((*class.ptr().cast::<ffi::PyTypeObject>()).tp_dict) }
}

/// Finds an attribute along the resolution order of a type that cannot change, with no descriptor run.
pub fn lookup(class: &Object, name: &Object) -> Option<Owned> {
    unsafe extern "C" {
        fn _PyType_Lookup(class: *mut ffi::PyObject, name: *mut ffi::PyObject) -> *mut ffi::PyObject;
    }
    // SAFETY: the caller has a type and a string. The result is borrowed from a dict that stays as it is.
    unsafe { Object::maybe(_PyType_Lookup(class.ptr(), name.ptr())) }.map(Object::to_owned)
}

/// As for [`add_type_flags`].
pub unsafe fn remove_type_flags(class: *mut ffi::PyTypeObject, flags: c_ulong) {
    // SAFETY: the caller's promise.
    unsafe { *(&raw mut (*class).tp_flags).cast::<c_ulong>() &= !flags }
}

/// An instance with nothing set after its header. One of a collected type is not yet tracked.
#[inline(never)]
pub fn allocate(class: &Object) -> PyResult<Owned> {
    let class = class.ptr().cast();
    // SAFETY: the caller has a type whose instances have a fixed size.
    let allocate = || unsafe {
        if ffi::PyType_IS_GC(class) != 0 { ffi::PyObject_GC_New(class) } else { ffi::PyObject_New(class) }
    };
    Owned::new(super::exit::shield(allocate))
}

/// Binds a function to its first argument.
pub fn bound_method(function: &Object, receiver: &Object) -> PyResult<Owned> {
    unsafe extern "C" {
        fn PyMethod_New(function: *mut ffi::PyObject, receiver: *mut ffi::PyObject) -> *mut ffi::PyObject;
    }
    // SAFETY: both are alive.
    Owned::new(super::exit::shield(|| unsafe { PyMethod_New(function.ptr(), receiver.ptr()) }))
}

/// Kills the weak references to garbage. From 3.15 the collector leaves those without a callback until after finalizers.
#[cfg_attr(not(Py_3_14), allow(unused_variables))]
pub fn end_weak_references(garbage: &Object) {
    #[cfg(Py_3_14)]
    {
        unsafe extern "C" {
            fn PyUnstable_Object_ClearWeakRefsNoCallbacks(object: *mut ffi::PyObject);
        }
        // SAFETY: it takes any live object.
        unsafe { PyUnstable_Object_ClearWeakRefsNoCallbacks(garbage.ptr()) }
    }
}
