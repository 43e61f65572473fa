//! Holding another object's memory through the buffer protocol.

use super::{Object, PyResult, ffi, py, status};
use std::ffi::c_int;
use std::mem::MaybeUninit;

/// Room for one view, which is released when this is dropped.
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
