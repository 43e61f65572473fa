//! Giving a plain class the collector's header, once its module turns out to need that.
//!
//! A plain instance hides its reference to its class. Objects in a module's state can lead to any instance, so in such
//! a module every class is collected. That is known only when setup ends, and instances made before have room for it.

use super::{Class, Layout, as_type, teardown};
use crate::host::{self, Owned, collector, ffi, guard, no_memory, py};
use std::ffi::c_void;

impl Class {
    pub fn is_collected(&self) -> bool {
        self.native.is_none() || host::class_has(self.native, ffi::Py_TPFLAGS_HAVE_GC)
    }

    /// When setup ends.
    pub fn settle_header(&self, is_wanted: bool) {
        if self.is_collected() {
            return;
        }
        let (class, mut early) = (as_type(self.native).raw(), self.early_instances.borrow_mut());
        // SAFETY: such a class exists only where there is a GIL, and each of its instances is an early one.
        unsafe {
            (*class).tp_alloc = Some(ffi::PyType_GenericAlloc);
            if is_wanted {
                host::add_type_flags(class, ffi::Py_TPFLAGS_HAVE_GC);
                (*class).tp_traverse = Some(teardown::traverse);
                (*class).tp_clear = Some(teardown::clear);
                (*class).tp_dealloc = Some(teardown::dealloc);
                (*class).tp_free = Some(ffi::PyObject_GC_Del);
                early.drain().for_each(|instance| ffi::PyObject_GC_Track(instance));
            } else if early.is_empty() {
                (*class).tp_free = Some(ffi::PyObject_Free);
            }
        }
    }
}

fn own_class<'a>(class: *mut ffi::PyTypeObject) -> Option<&'a Class> {
    Layout::on(class)?.own
}

/// The `tp_alloc` of a plain class during setup.
pub(super) unsafe extern "C" fn allocate_early(class: *mut ffi::PyTypeObject, count: isize) -> *mut ffi::PyObject {
    guard(|| {
        let Some(own) = own_class(class) else { return Ok(py!(PyType_GenericAlloc(class, count))) };
        own.early_instances.borrow_mut().try_reserve(1).map_err(|_| no_memory())?;
        // SAFETY: it is a plain class, whose `tp_free` is the one below.
        let made = unsafe { collector::allocate_with_room_for_header(class) }.map(Owned::into_ptr)?;
        own.early_instances.borrow_mut().insert(made.cast());
        Ok(made)
    })
}

/// Its `tp_free`, for good if an early instance outlives setup.
pub(super) unsafe extern "C" fn free_early(object: *mut c_void) {
    // SAFETY: CPython passes a dead instance, which still names its type.
    unsafe {
        let is_early = |own: &Class| own.early_instances.borrow_mut().remove(&object);
        let room = own_class(ffi::Py_TYPE(object.cast())).is_some_and(is_early).then_some(collector::HEADER_SIZE);
        ffi::PyObject_Free(object.byte_sub(room.unwrap_or(0)));
    }
}
