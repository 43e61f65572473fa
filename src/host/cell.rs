//! Places that more than one owner, or thread, can reach.

use super::{Object, Owned, ffi};
use std::sync::atomic::{AtomicPtr, Ordering};

/// With a GIL, only the thread that holds it touches a count.
#[cfg(not(Py_GIL_DISABLED))]
pub use std::rc::{Rc as Shared, Weak};
#[cfg(Py_GIL_DISABLED)]
pub use std::sync::{Arc as Shared, Weak};

/// What is written during setup, and later read by any thread. No Python code may run while it is borrowed.
#[derive(Default)]
pub struct Table<T>(#[cfg(not(Py_GIL_DISABLED))] std::cell::RefCell<T>, #[cfg(Py_GIL_DISABLED)] std::sync::RwLock<T>);

impl<T> Table<T> {
    #[inline]
    pub fn read(&self) -> impl std::ops::Deref<Target = T> {
        #[cfg(not(Py_GIL_DISABLED))]
        return self.0.borrow();
        #[cfg(Py_GIL_DISABLED)]
        self.0.read().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub fn write(&self) -> impl std::ops::DerefMut<Target = T> {
        #[cfg(not(Py_GIL_DISABLED))]
        return self.0.borrow_mut();
        #[cfg(Py_GIL_DISABLED)]
        self.0.write().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

/// A field that holds NULL or a counted reference. The GIL, or its owner's critical section, protects it; the
/// interpreter may read it with neither.
#[derive(Default)]
#[repr(transparent)]
pub struct ObjectCell(AtomicPtr<ffi::PyObject>);

impl ObjectCell {
    pub fn new(object: Owned) -> Self {
        Self(object.into_ptr().into())
    }

    /// # Safety
    /// Such a field is there for `'a`.
    #[inline(always)]
    pub unsafe fn at<'a>(field: *mut u8) -> &'a Self {
        // SAFETY: a cell has the layout of the pointer in it.
        unsafe { &*field.cast() }
    }

    /// # Safety
    /// The cell is not changed while the result is in use.
    #[inline(always)]
    pub unsafe fn peek(&self) -> Option<&Object> {
        // SAFETY: the cell's own reference keeps the object alive until then.
        unsafe { Object::maybe(self.0.load(Ordering::Acquire)) }
    }

    #[inline(always)]
    pub fn get(&self) -> Option<Owned> {
        // SAFETY: no code runs before the object has a reference of ours.
        unsafe { self.peek() }.map(Object::to_owned)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.load(Ordering::Relaxed).is_null()
    }

    #[inline(always)]
    pub fn replace(&self, value: Option<Owned>) -> Option<Owned> {
        let old = self.0.load(Ordering::Relaxed);
        self.0.store(value.map_or(std::ptr::null_mut(), Owned::into_ptr), Ordering::Release);
        // SAFETY: the cell owned it.
        unsafe { Owned::from_raw(old) }.ok()
    }

    /// Fills an empty cell, unless another thread is first.
    pub fn set_once(&self, value: Owned) {
        let filled = self.0.compare_exchange(std::ptr::null_mut(), value.ptr(), Ordering::Release, Ordering::Relaxed);
        filled.map(|_| value.into_ptr()).ok();
    }

    #[inline]
    pub fn fill_with_none(&self) {
        self.is_empty().then(|| self.replace(Some(super::none().to_owned())));
    }
}

impl Drop for ObjectCell {
    fn drop(&mut self) {
        self.replace(None);
    }
}
