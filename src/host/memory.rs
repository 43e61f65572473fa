//! Memory whose size comes from input, so that running out is a `MemoryError`.

use super::{Object, PyResult, ffi, no_memory, py, status};
use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ffi::c_int;
use std::ptr::NonNull;

/// Zeroed memory. It needs no interpreter.
pub struct Block(NonNull<u8>, Layout);

impl Block {
    pub fn try_new(size: usize, alignment: usize) -> Option<Self> {
        let layout = Layout::from_size_align(size.max(1), alignment).ok()?;
        // SAFETY: the size is not zero.
        Some(Self(NonNull::new(unsafe { alloc_zeroed(layout) })?, layout))
    }

    pub fn new(size: usize, alignment: usize) -> PyResult<Self> {
        Self::try_new(size, alignment).ok_or_else(no_memory)
    }

    pub fn ptr(&self) -> *mut u8 {
        self.0.as_ptr()
    }

    pub fn size(&self) -> usize {
        self.1.size()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: allocated with this layout.
        unsafe { dealloc(self.ptr(), self.1) }
    }
}

/// Another object's memory, held through the buffer protocol. It is boxed, since it may point into itself.
pub struct Buffer(Box<ffi::Py_buffer>);

impl Buffer {
    pub fn of(object: &Object, flags: c_int) -> PyResult<Self> {
        let mut view = Box::new(ffi::Py_buffer::new());
        status(py!(PyObject_GetBuffer(object.ptr(), &mut *view, flags))).map(|_| Self(view))
    }
}

impl std::ops::Deref for Buffer {
    type Target = ffi::Py_buffer;

    fn deref(&self) -> &ffi::Py_buffer {
        &self.0
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        py!(PyBuffer_Release(&mut *self.0));
    }
}
