//! Objects as the garbage collector sees them, and changing its mind about one.

use super::{Object, Owned, PyResult, ffi, list, no_memory, py, status};
use std::ffi::{c_int, c_void};

#[cfg(not(Py_GIL_DISABLED))]
pub(super) mod notes {
    pub const GARBAGE: usize = 2;

    /// The last word of the collector's header, which comes just before the object.
    pub fn of(object: &super::Object) -> *mut usize {
        object.ptr().cast::<usize>().wrapping_sub(1)
    }
}

#[cfg(Py_GIL_DISABLED)]
mod notes {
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

    /// Visits what it reports to the collector, and touches no reference count. Nothing may be changing it.
    pub fn for_each_referent(&self, visit: &mut dyn FnMut(&Self)) {
        // SAFETY: the object is alive, and only a collected one may be traversed.
        if let Some(traverse) = unsafe { (*self.type_ptr()).tp_traverse }.filter(|_| self.is_collected()) {
            // SAFETY: as above.
            with_visitproc(visit, |each, argument| unsafe { traverse(self.ptr(), each, argument) });
        }
    }
}

/// Gives `work` a closure in the form that a traverse function takes.
pub fn with_visitproc(mut visit: &mut dyn FnMut(&Object), work: impl FnOnce(ffi::visitproc, *mut c_void) -> c_int) {
    unsafe extern "C" fn each(referent: *mut ffi::PyObject, visit: *mut c_void) -> c_int {
        // SAFETY: the argument is the one passed below, and a traverse function reports live objects.
        unsafe { Object::maybe(referent).map(|it| (*visit.cast::<&mut dyn FnMut(&Object)>())(it)) };
        0
    }
    work(each, (&raw mut visit).cast());
}

/// With a GIL, the collector's header is two words before the object.
pub(crate) const HEADER_SIZE: usize = 2 * size_of::<usize>();

/// A zeroed instance, which can be tracked if its class becomes a collected one.
///
/// # Safety
/// There is a GIL, and the class is a heap type of fixed size that will free the room too.
pub unsafe fn allocate_with_room_for_header(class: *mut ffi::PyTypeObject) -> PyResult<Owned> {
    // SAFETY: the caller's promise. A zeroed header says that the object is not tracked.
    unsafe {
        let memory = ffi::PyObject_Calloc(1, HEADER_SIZE + (*class).tp_basicsize as usize);
        if memory.is_null() {
            return Err(no_memory());
        }
        Owned::new(ffi::PyObject_Init(memory.byte_add(HEADER_SIZE).cast(), class))
    }
}

/// Whether a collection is running finalizers, and will clear this object unless one of them saves it.
pub fn is_garbage(object: &Object) -> bool {
    // SAFETY: a collected object has the notes.
    object.is_collected() && unsafe { notes::of(object).read_volatile() } & notes::GARBAGE != 0
}

/// Has the next collection that sees an object made just now see this one too.
pub fn make_young(object: &Object) {
    if is_garbage(object) {
        return spare(object);
    }
    py!(PyObject_GC_UnTrack(object.ptr().cast()));
    py!(PyObject_GC_Track(object.ptr().cast()));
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
