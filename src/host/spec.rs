//! Making a heap type from a filled-in [`BlankType`], through `PyType_Spec`.

use super::{BlankType, Object, Owned, PyResult, TypeObject, ffi, field, made_or_no_memory, py, slots::Place};
use std::ffi::c_void;

/// Whether a spec may have a negative size and the `Py_TPFLAGS_MANAGED_*` flags, and its metaclass any size.
pub const HAS_OPAQUE_LAYOUTS: bool = cfg!(Py_3_12);
/// Whether a spec with a negative size may have `__dictoffset__` and its like among its members.
pub const HAS_RELATIVE_OFFSETS: bool = cfg!(Py_3_14);
pub const HAS_TOKENS: bool = cfg!(Py_3_14);

/// Where the fields start that a type with a negative size added to its base.
pub fn added_fields_offset(class: &TypeObject) -> isize {
    #[cfg(Py_3_12)]
    // SAFETY: it only reads the sizes of the type and its base.
    return field!(class.tp_basicsize) - unsafe { ffi::PyType_GetTypeDataSize(class.raw()) };
    #[cfg(not(Py_3_12))]
    unreachable!("'{}' cannot have a negative size", class.name())
}

pub struct Spec<'a> {
    /// Gives the name, sizes, docstring, tables and functions. The name and the tables must outlive the type.
    pub blank: &'a BlankType,
    pub flags: u64,
    pub bases: &'a Object,
    pub module: Option<&'a Object>,
    pub metaclass: Option<&'a TypeObject>,
    pub token: usize,
}

impl Spec<'_> {
    /// Makes the type, with the functions that the blank has in `places`.
    pub fn create(&self, places: impl Iterator<Item = Place>) -> PyResult<Owned> {
        let blank = self.blank;
        // Only 3.14 takes `tp_vectorcall` in a spec, but nothing depends on when it is set.
        let functions = places.filter(|place| place.spec_id != ffi::Py_tp_vectorcall);
        let data = [
            (ffi::Py_tp_doc, field!(blank.tp_doc) as usize),
            (ffi::Py_tp_methods, field!(blank.tp_methods) as usize),
            (ffi::Py_tp_members, field!(blank.tp_members) as usize),
            (ffi::Py_tp_getset, field!(blank.tp_getset) as usize),
            (ffi::Py_tp_token, self.token),
        ];
        let given = functions.map(|place| (place.spec_id, blank.function(place))).chain(data).filter(|it| it.1 != 0);
        let slots = given.chain([(0, 0)]).map(|(slot, value)| ffi::PyType_Slot { slot, pfunc: value as *mut c_void });
        let mut slots: Vec<_> = slots.collect();
        let mut spec = ffi::PyType_Spec {
            name: field!(blank.tp_name),
            basicsize: field!(blank.tp_basicsize) as _,
            itemsize: field!(blank.tp_itemsize) as _,
            flags: self.flags as _,
            slots: slots.as_mut_ptr(),
        };
        let class = self.instantiate(&mut spec)?;
        // SAFETY: the type is new.
        unsafe { (*class.ptr().cast::<ffi::PyTypeObject>()).tp_vectorcall = (*blank.raw()).tp_vectorcall };
        Ok(class)
    }

    fn instantiate(&self, spec: &mut ffi::PyType_Spec) -> PyResult<Owned> {
        let (module, bases) = (self.module.map_or(std::ptr::null_mut(), Object::ptr), self.bases.ptr());
        #[cfg(Py_3_12)]
        if let Some(metaclass) = self.metaclass {
            // SAFETY: `create` made the specification whole.
            return unsafe { made_or_no_memory(py!(PyType_FromMetaclass(metaclass.raw(), module, spec, bases))) };
        }
        // SAFETY: `create` made the specification whole.
        let class = unsafe { made_or_no_memory(py!(PyType_FromModuleAndSpec(module, spec, bases))) }?;
        if let Some(metaclass) = self.metaclass {
            // SAFETY: the type is new, and the caller has checked that the metaclass adds no field to `type`.
            unsafe { (*class.ptr()).ob_type = metaclass.raw() };
            if metaclass.has(ffi::Py_TPFLAGS_HEAPTYPE as _) {
                std::mem::forget(Object::to_owned(metaclass));
            }
        }
        Ok(class)
    }
}
