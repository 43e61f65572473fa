//! What a finished slot-level type keeps of its registration.

use super::tables::Tables;
use crate::host::{Owned, PyResult, TypeObject, ffi, py};
use crate::model::SlotSet;
use std::ptr::null;

pub struct Record {
    /// The function slots that the author filled.
    pub own: SlotSet,
    /// Those that we filled for the author.
    pub derived: SlotSet,
    /// The offsets of the references that the derived functions look after.
    pub fields: Vec<isize>,
    pub _tables: Tables,
}

/// Told apart from any other capsule by this function's address.
static DESTRUCTOR: ffi::PyCapsule_Destructor = destroy;

unsafe extern "C" fn destroy(capsule: *mut ffi::PyObject) {
    // SAFETY: `attach` boxed it, and a record holds nothing whose release can run code or panic.
    drop(unsafe { Box::from_raw(ffi::PyCapsule_GetPointer(capsule, null()).cast::<Record>()) });
}

impl Record {
    /// Gives the record to a new type, for good even if this fails.
    pub fn attach(self, class: &TypeObject) -> PyResult<()> {
        let record = Box::into_raw(Box::new(self));
        // SAFETY: the destructor takes what was boxed.
        let capsule = unsafe { Owned::from_raw(py!(PyCapsule_New(record.cast(), null(), Some(DESTRUCTOR)))) }?;
        class.attach(&capsule);
        Ok(())
    }

    #[inline]
    pub fn of(class: &TypeObject) -> Option<&Self> {
        let capsule = class.attachment()?.ptr();
        // SAFETY: a capsule with our destructor holds a record, which lives as long as the type.
        unsafe {
            let is_ours = ffi::PyCapsule_CheckExact(capsule) != 0
                && ffi::PyCapsule_GetDestructor(capsule).is_some_and(|it| std::ptr::fn_addr_eq(it, DESTRUCTOR));
            is_ours.then(|| &*ffi::PyCapsule_GetPointer(capsule, null()).cast())
        }
    }
}
