//! Objects as the garbage collector sees them, and changing its mind about one.

use super::{Object, ffi, list, py, status};
use std::ffi::{c_int, c_void};

#[cfg(not(Py_GIL_DISABLED))]
mod notes {
    pub(super) const FINALIZED: usize = 1;
    pub(super) const GARBAGE: usize = 2;

    /// The last word of the collector's header, which comes just before the object.
    pub fn of(object: &super::Object) -> *mut usize {
        object.ptr().cast::<usize>().wrapping_sub(1)
    }
}

#[cfg(Py_GIL_DISABLED)]
mod notes {
    pub(super) const FINALIZED: u8 = 2;
    pub(super) const GARBAGE: u8 = 4;

    pub fn of(object: &super::Object) -> *mut u8 {
        object.ptr().wrapping_byte_add(std::mem::offset_of!(super::ffi::PyObject, ob_gc_bits)).cast()
    }
}

impl Object {
    /// Whether it has the collector's header.
    pub fn is_collected(&self) -> bool {
        // SAFETY: the object is alive.
        unsafe { ffi::PyObject_IS_GC(self.ptr()) != 0 }
    }

    /// The count as a traverse function must read it. `witness` is a list that the traversed object alone holds.
    ///
    /// When the free-threaded collector looks over its garbage for the last time, it holds a reference to each object,
    /// and does its sums in the thread's half of the count. The witness shows whether that time has come.
    pub fn count_in_traversal(&self, _witness: &Self) -> isize {
        #[cfg(Py_GIL_DISABLED)]
        {
            const MERGED: isize = 3;
            let count_of_garbage = |object: &Self| {
                // SAFETY: the object is alive, and the other threads are stopped.
                let head = unsafe { &*object.ptr() };
                let shared = head.ob_ref_shared.load(std::sync::atomic::Ordering::Relaxed);
                (head.ob_gc_bits & notes::GARBAGE != 0 && shared & MERGED == MERGED).then_some(shared >> 2)
            };
            if let (Some(own), Some(one)) = (count_of_garbage(self), count_of_garbage(_witness)) {
                return own - (one - 1);
            }
        }
        self.count()
    }

    /// Visits what it reports to the collector, and touches no reference count. Nothing may be changing it.
    pub fn for_each_referent(&self, mut visit: &mut dyn FnMut(&Self)) {
        unsafe extern "C" fn each(referent: *mut ffi::PyObject, visit: *mut c_void) -> c_int {
            // SAFETY: the argument is the one passed below, and a traverse function reports live objects.
            unsafe { Object::maybe(referent).map(|it| (*visit.cast::<&mut dyn FnMut(&Object)>())(it)) };
            0
        }
        // SAFETY: the object is alive, and only a collected one may be traversed.
        unsafe {
            if let Some(traverse) = (*self.type_ptr()).tp_traverse.filter(|_| self.is_collected()) {
                traverse(self.ptr(), each, (&raw mut visit).cast());
            }
        }
    }
}

/// Whether a collection is running finalizers, and will clear this object unless one of them saves it.
pub fn is_garbage(object: &Object) -> bool {
    // SAFETY: a collected object has the notes.
    object.is_collected() && unsafe { notes::of(object).read_volatile() } & notes::GARBAGE != 0
}

/// The collector sets this before it calls the finalizer, and a deallocator after. Neither calls it again then.
pub fn is_finalized(object: &Object) -> bool {
    // SAFETY: it takes any live object.
    unsafe { ffi::PyObject_GC_IsFinalized(object.ptr()) != 0 }
}

/// Has the finalizer called once more.
///
/// # Safety
/// The object is collected, and no other thread is running.
pub unsafe fn forget_finalized(object: &Object) {
    // SAFETY: the caller's promise. The collector keeps no copy of the notes while it calls out.
    unsafe { *notes::of(object) &= !notes::FINALIZED };
}

/// Saves garbage, and all that it refers to, until the next collection: a cycle that this one has not seen holds it.
/// With no memory for that, it is saved for good.
pub fn spare(garbage: &Object) {
    let hold = |ring: &Object, item: &Object| status(py!(PyList_Append(ring.ptr(), item.ptr())));
    if let Err(raised) = list().and_then(|ring| hold(&ring, &ring).and_then(|_| hold(&ring, garbage))) {
        raised.clear();
        garbage.to_owned().into_ptr();
    }
}
