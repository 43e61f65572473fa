//! Objects as the garbage collector sees them, and changing its mind about one.

use super::{Object, Owned, PyResult, TypeObject, api, ffi, field, list, no_memory};
use std::cell::Cell;
use std::ffi::{c_int, c_void};

impl Object {
    /// Whether it has the collector's header.
    pub fn is_collected(&self) -> bool {
        // SAFETY: the object is alive.
        unsafe { ffi::PyObject_IS_GC(self.ptr()) != 0 }
    }

    /// Visits what it reports to the collector, and touches no reference count. Nothing may be changing it.
    pub fn for_each_referent(&self, visit: &mut dyn FnMut(&Self)) {
        if self.is_collected() {
            Visitor::calling(visit, |visitor| visitor.visit_as(self, TypeObject::of(self)));
        }
    }
}

/// Reports references to the collector.
pub struct Visitor {
    visit: ffi::visitproc,
    argument: *mut c_void,
    outcome: Cell<c_int>,
}

impl Visitor {
    /// # Safety
    /// They are what a traverse function was given, and it has not returned.
    #[inline]
    pub unsafe fn new(visit: ffi::visitproc, argument: *mut c_void) -> Self {
        Self { visit, argument, outcome: Cell::new(0) }
    }

    /// Gives what the traverse function must return.
    #[inline]
    pub fn run(self, work: impl FnOnce(&Self)) -> c_int {
        // The collector can take no exception, and no code may run under it, so a panic only ends the walk.
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&self)));
        self.outcome.get()
    }

    /// Has `work` report to a closure.
    pub fn calling(mut visit: &mut dyn FnMut(&Object), work: impl FnOnce(&Self)) {
        unsafe extern "C" fn each(referent: *mut ffi::PyObject, visit: *mut c_void) -> c_int {
            // SAFETY: the argument is the one passed below, and a traverse function reports live objects.
            unsafe { Object::maybe(referent).map(|it| (*visit.cast::<&mut dyn FnMut(&Object)>())(it)) };
            0
        }
        work(&Self { visit: each, argument: (&raw mut visit).cast(), outcome: Cell::new(0) });
    }

    #[inline]
    pub fn visit(&self, object: &Object) {
        if self.outcome.get() == 0 {
            // SAFETY: the collector's own callback and argument.
            self.outcome.set(unsafe { (self.visit)(object.ptr(), self.argument) });
        }
    }

    #[inline]
    pub fn visit_cell(&self, cell: &super::ObjectCell) {
        // SAFETY: no code runs under the collector.
        unsafe { cell.peek() }.inspect(|object| self.visit(object));
    }

    /// Reports what an object holds as an instance of this type.
    pub fn visit_as(&self, object: &Object, class: &TypeObject) {
        let is_due = self.outcome.get() == 0 && TypeObject::of(object).chain().any(|base| base.is(class));
        if let Some(traverse) = field!(class.tp_traverse).filter(|_| is_due) {
            // SAFETY: the object has that type's fields.
            self.outcome.set(unsafe { traverse(object.ptr(), self.visit, self.argument) });
        }
    }
}

/// With a GIL, the collector's header is two words before the object.
pub(crate) const HEADER_SIZE: usize = 2 * size_of::<usize>();

/// A zeroed instance, which can be tracked if its class becomes a collected one.
///
/// # Safety
/// There is a GIL, and the class is a heap type of fixed size that will free the room too.
pub unsafe fn allocate_with_room_for_header(class: *mut ffi::PyTypeObject) -> PyResult<Owned> {
    // SAFETY: the class has a fixed size and frees the room too. A zeroed header says the object is not tracked.
    unsafe {
        let memory = ffi::PyObject_Calloc(1, HEADER_SIZE + (*class).tp_basicsize as usize);
        if memory.is_null() {
            return Err(no_memory());
        }
        Owned::from_raw(ffi::PyObject_Init(memory.byte_add(HEADER_SIZE).cast(), class))
    }
}

/// With a GIL, the mark for garbage in the last word of the collector's header.
#[cfg(not(Py_GIL_DISABLED))]
pub(super) const GARBAGE: usize = 2;
/// Without, it is in `ob_gc_bits`.
#[cfg(Py_GIL_DISABLED)]
const GARBAGE: u8 = 4;

/// Whether a collection is running finalizers, and will clear this object unless one of them saves it.
pub fn is_garbage(object: &Object) -> bool {
    #[cfg(not(Py_GIL_DISABLED))]
    let notes = object.ptr().cast::<usize>().wrapping_sub(1);
    #[cfg(Py_GIL_DISABLED)]
    let notes = object.ptr().cast::<u8>().wrapping_add(std::mem::offset_of!(ffi::PyObject, ob_gc_bits));
    // SAFETY: a collected object has the notes.
    object.is_collected() && unsafe { notes.read_volatile() } & GARBAGE != 0
}

/// Has the next collection that sees an object made just now see this one too.
pub fn make_young(object: &Object) {
    if is_garbage(object) {
        return spare(object);
    }
    super::untrack(object);
    // SAFETY: it has just been untracked.
    unsafe { super::track(object) };
}

/// Saves garbage, and all that it refers to, until the next collection: a cycle that this one has not seen holds it.
/// With no memory for that, it is saved for good.
pub fn spare(garbage: &Object) {
    let hold = |ring: &Object, item: &Object| api::PyList_Append(ring, item);
    if let Err(raised) = list().and_then(|ring| hold(&ring, &ring).and_then(|_| hold(&ring, garbage))) {
        raised.clear();
        garbage.to_owned().into_ptr();
    }
}
