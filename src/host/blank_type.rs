//! A type object that we allocate and fill in, as an author would a static struct.

use super::slots::{Place, Suite};
use super::{Object, ObjectCell, Owned, PyResult, TypeObject, ffi, field, no_memory, type_object::flags_in};
use std::{cell::Cell, ptr::NonNull};

/// It has the room of a heap type object, for the sake of the suites. Until it is ready, it owns its `tp_bases` and
/// `tp_dict`, and nobody else may be using it.
pub struct BlankType {
    object: NonNull<ffi::PyHeapTypeObject>,
    /// Unlike the flag, this is out of the author's reach.
    is_ready: Cell<bool>,
}

/// Writes a field of a [`BlankType`]: `fill!(blank.tp_basicsize = 16)`.
macro_rules! fill {
    ($blank:ident.$field:ident = $value:expr) => {{
        let (blank, value): (&$crate::host::BlankType, _) = (&$blank, $value);
        #[allow(unused_unsafe)]
        // SAFETY: the type object is ours, and not yet in use.
        let () = unsafe { (*blank.raw()).$field = value };
    }};
}
pub(crate) use fill;

impl std::ops::Deref for BlankType {
    type Target = TypeObject;

    fn deref(&self) -> &TypeObject {
        // SAFETY: we own it, and a heap type object starts with a type object.
        unsafe { self.object.cast().as_ref() }
    }
}

impl BlankType {
    pub fn new() -> PyResult<Self> {
        // pyo3-ffi may not know of the last fields, but `type` knows its own size.
        let metatype = TypeObject::of(TypeObject::object());
        let size = field!(metatype.tp_basicsize) as usize;
        // SAFETY: it takes any size.
        let object = NonNull::new(unsafe { ffi::PyMem_RawCalloc(1, size) }.cast()).ok_or_else(no_memory)?;
        let blank = Self { object, is_ready: Cell::new(false) };
        // SAFETY: the memory is ours. The object starts out counted, so that `drop` can tell who else has it.
        unsafe {
            blank.ptr().write(ffi::PyObject_HEAD_INIT);
            #[cfg(Py_GIL_DISABLED)]
            {
                const ONE_REFERENCE_AND_NO_OWNER: isize = 1 << 2 | 3;
                (*blank.ptr()).ob_ref_local = 0.into();
                (*blank.ptr()).ob_ref_shared = ONE_REFERENCE_AND_NO_OWNER.into();
            }
        }
        blank.set_metaclass(metatype);
        Ok(blank)
    }

    pub fn set_metaclass(&self, metaclass: &TypeObject) {
        // SAFETY: the object is ours.
        unsafe { (*self.ptr()).ob_type = metaclass.raw() }
    }

    pub fn set_flags(&self, flags: u64) {
        // SAFETY: the object is ours.
        unsafe { *flags_in(self.raw()) = flags as _ }
    }

    /// The pointer to a suite, and our own room for it.
    fn suite(&self, suite: Suite) -> (*mut *mut usize, *mut usize) {
        let (pointer, own, _) = suite.layout();
        // SAFETY: both offsets lie in a heap type object.
        unsafe { (self.object.as_ptr().byte_add(pointer).cast(), self.object.as_ptr().byte_add(own).cast()) }
    }

    pub fn set_function(&self, place: Place, function: usize) {
        let holder = place.suite.map_or(self.raw().cast(), |suite| {
            self.adopt(suite);
            let (pointer, own) = self.suite(suite);
            // SAFETY: a field of ours.
            unsafe { pointer.write(own) };
            own
        });
        // SAFETY: the offset is that of a pointer field in this struct.
        unsafe { holder.byte_add(place.offset).write(function) }
    }

    /// Copies in the functions of a suite that the author pointed the type at.
    pub fn adopt(&self, suite: Suite) {
        let (pointer, own) = self.suite(suite);
        // SAFETY: the pointer is NULL or leads to a whole suite, which holds nothing but pointers.
        unsafe {
            let given = pointer.read();
            if !given.is_null() {
                for index in (0..suite.layout().2 / size_of::<usize>()).filter(|&index| *given.add(index) != 0) {
                    *own.add(index) = *given.add(index);
                }
                pointer.write(own);
            }
        }
    }

    pub fn take_bases(&self) -> Option<Owned> {
        // SAFETY: the field owns what is in it.
        unsafe { ObjectCell::at((&raw mut (*self.raw()).tp_bases).cast()) }.replace(None)
    }

    pub fn take_dict(&self) -> Option<Owned> {
        // SAFETY: the field owns what is in it.
        unsafe { ObjectCell::at((&raw mut (*self.raw()).tp_dict).cast()) }.replace(None)
    }

    /// Makes it a static type. From here on it is never freed, even if CPython refuses it half-way.
    pub fn ready(&self) -> PyResult<()> {
        TypeObject::ready(self).inspect_err(|_| std::mem::forget(Object::to_owned(self)))?;
        self.is_ready.set(true);
        Ok(())
    }
}

impl Drop for BlankType {
    fn drop(&mut self) {
        if self.is_ready.get() {
            return;
        }
        drop((self.take_bases(), self.take_dict()));
        // One that something still refers to is left as it is: CPython refuses to ready a type that has no name.
        if self.count() == 1 {
            // SAFETY: `new` allocated it so.
            unsafe { ffi::PyMem_RawFree(self.object.as_ptr().cast()) };
        }
    }
}
