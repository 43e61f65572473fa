//! Making the heap types of the typed level.

use super::{Object, Owned, PyResult, ffi, made_or_no_memory, py, type_object::flags_in};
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
/// The flags of typereg's own types.
pub(crate) const INTERNAL_TYPE: c_ulong =
    ffi::Py_TPFLAGS_HAVE_GC | ffi::Py_TPFLAGS_IMMUTABLETYPE | ffi::Py_TPFLAGS_DISALLOW_INSTANTIATION;

/// The pseudo-member through which a type's specification gives one of its offsets.
pub const fn offset_member(name: &'static CStr, offset: usize) -> ffi::PyMemberDef {
    let (name, offset) = (name.as_ptr(), offset as isize);
    ffi::PyMemberDef { name, type_code: ffi::Py_T_PYSSIZET, offset, flags: ffi::Py_READONLY, doc: null() }
}

/// Whether `inspect.signature` gives up on a class that has a builtin `__new__`, without looking at its `__init__`.
/// Only later patch releases of 3.11 and 3.12 go on.
pub(crate) const INSPECT_STOPS_AT_NEW: bool = cfg!(not(Py_3_13));

/// Whether `object.__setattr__` works on an instance whose class has a `tp_setattro` of its own.
pub(crate) const MAY_REPLACE_SETATTR: bool = cfg!(Py_3_14);

pub type Slots = SmallVec<[(c_int, *const c_void); 12]>;

/// Makes a heap type. `name` is `module.Name`; as for a class statement, messages show only `Name`.
///
/// # Safety
/// The slots are right for instances of this size, and what they point to outlives the type.
pub unsafe fn new_class(
    name: &CStr,
    size: usize,
    flags: c_ulong,
    slots: &[(c_int, *const c_void)],
    bases: Option<&Object>,
) -> PyResult<Owned> {
    let slots = slots.iter().chain(&[(0, null())]);
    let mut slots: SmallVec<[_; 16]> =
        slots.map(|&(slot, value)| ffi::PyType_Slot { slot, pfunc: value.cast_mut() }).collect();
    let mut spec = ffi::PyType_Spec {
        name: name.as_ptr(),
        basicsize: size as c_int,
        itemsize: 0,
        flags: flags as _,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: the specification is whole, and ends with a slot of 0.
    let class =
        unsafe { made_or_no_memory(py!(PyType_FromSpecWithBases(&mut spec, bases.map_or(null_mut(), Object::ptr)))) }?;
    let heap_type = class.ptr().cast::<ffi::PyHeapTypeObject>();
    // SAFETY: it is a heap type, and its name lives as long as it does.
    unsafe { (*heap_type).ht_type.tp_name = Object::at((*heap_type).ht_name).text()?.as_ptr().cast() };
    Ok(class)
}

/// # Safety
/// `class` is a type that no other thread uses yet.
pub unsafe fn set_type_flag(class: *mut ffi::PyTypeObject, flag: c_ulong, is_set: bool) {
    // SAFETY: `class` is a type, and no other thread reads its flags yet.
    unsafe { if is_set { *flags_in(class) |= flag } else { *flags_in(class) &= !flag } }
}
