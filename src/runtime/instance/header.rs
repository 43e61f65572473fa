//! Giving a plain class the collector's header, once its module turns out to need that.
//!
//! A plain instance hides its reference to its class. Objects in a module's state can lead to any instance, so in such
//! a module every class is collected. That is known only when setup ends, and instances made before have room for it.

use super::{Layout, Storage, teardown};
use crate::host::{self, Object, Owned, Shared, TypeObject, api, collector, ffi, no_memory};
use std::{ffi::c_void, mem::transmute};

impl Storage {
    /// When setup ends.
    pub fn settle_header(&self, is_wanted: bool) {
        if self.is_collected() {
            return;
        }
        let (class, mut early) = (TypeObject::expect(&self.native).raw(), self.early_instances.borrow_mut());
        // SAFETY: such a class exists only where there is a GIL, and each of its instances is an early one. A slot
        // that takes a reference is called as one that takes a pointer.
        unsafe {
            (*class).tp_alloc = Some(ffi::PyType_GenericAlloc);
            if is_wanted {
                host::set_type_flag(class, ffi::Py_TPFLAGS_HAVE_GC, true);
                (*class).tp_traverse = Some(transmute::<*const (), ffi::traverseproc>(teardown::traverse as _));
                (*class).tp_clear = Some(transmute::<*const (), ffi::inquiry>(teardown::clear as _));
                (*class).tp_dealloc = Some(teardown::dealloc);
                (*class).tp_free = Some(ffi::PyObject_GC_Del);
                early.drain().for_each(|instance| ffi::PyObject_GC_Track(instance as _));
            } else if early.is_empty() {
                (*class).tp_free = Some(ffi::PyObject_Free);
            }
        }
    }
}

fn own_storage(class: &TypeObject) -> Option<&Shared<Storage>> {
    Layout::on(class)?.own()
}

/// The `tp_alloc` of a plain class during setup.
pub unsafe extern "C" fn allocate_early(class: &TypeObject, count: isize) -> Option<Owned> {
    host::trampoline(|| {
        let Some(own) = own_storage(class) else { return api::PyType_GenericAlloc(class, count) };
        own.early_instances.borrow_mut().try_reserve(1).map_err(|_| no_memory())?;
        // SAFETY: it is a plain class, whose `tp_free` is the one below.
        let made = unsafe { collector::allocate_with_room_for_header(class.raw()) }?;
        own.early_instances.borrow_mut().insert(made.ptr().expose_provenance());
        Ok(made)
    })
}

/// Its `tp_free`, for good if an early instance outlives setup.
pub unsafe extern "C" fn free_early(object: *mut c_void) {
    // SAFETY: CPython passes a dead instance, which still names its type.
    unsafe {
        let own = own_storage(TypeObject::of(Object::at(object.cast())));
        let is_early = own.is_some_and(|own| own.early_instances.borrow_mut().remove(&object.addr()));
        ffi::PyObject_Free(object.byte_sub(if is_early { collector::HEADER_SIZE } else { 0 }));
    }
}
