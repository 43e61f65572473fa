//! Memory whose size comes from input, so that running out is a `MemoryError`.

use super::{Object, PyResult, ffi, from_system, no_memory, py, status};
use std::alloc::{GlobalAlloc, Layout, dealloc};
use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// Zeroed memory. It needs no interpreter.
pub struct Block(NonNull<u8>, Layout);

impl Block {
    pub fn try_new(size: usize, alignment: usize) -> Option<Self> {
        let layout = Layout::from_size_align(size.max(1), alignment).ok()?;
        // SAFETY: the size is not zero.
        let block = from_system(|system| unsafe { system.alloc_zeroed(layout) });
        Some(Self(NonNull::new(block)?, layout))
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

/// Room for another object's memory, held through the buffer protocol.
pub struct Buffer {
    view: MaybeUninit<ffi::Py_buffer>,
    is_held: bool,
}

impl Default for Buffer {
    #[inline(always)]
    fn default() -> Self {
        Self { view: MaybeUninit::uninit(), is_held: false }
    }
}

impl Buffer {
    pub fn is_free(&self) -> bool {
        !self.is_held
    }

    /// # Safety
    /// It is free, and does not move until it is dropped.
    #[inline]
    pub unsafe fn take(&mut self, object: &Object, flags: c_int) -> PyResult<&ffi::Py_buffer> {
        let view = self.view.write(ffi::Py_buffer::new());
        let mut get = || status(py!(PyObject_GetBuffer(object.ptr(), view, flags)));
        // Only a heap type's `__buffer__` can lead back here.
        if object.type_has(ffi::Py_TPFLAGS_HEAPTYPE) { super::deeper(get) } else { get() }?;
        self.is_held = true;
        Ok(view)
    }
}

impl Drop for Buffer {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_held {
            py!(PyBuffer_Release(self.view.as_mut_ptr()));
        }
    }
}
