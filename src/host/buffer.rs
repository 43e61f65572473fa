//! Holding another object's memory through the buffer protocol.

use super::{Object, Owned, PyResult, Raised, builtin, exception, ffi, py, status};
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

    /// Makes each request in turn until the exporter grants one, and says which. The last refusal is raised.
    ///
    /// # Safety
    /// It is free, and does not move until it is dropped.
    #[inline]
    pub unsafe fn take(&mut self, object: &Object, requests: &[c_int]) -> PyResult<(&ffi::Py_buffer, c_int)> {
        let view = self.view.write(ffi::Py_buffer::new());
        // NumPy refuses with ValueError.
        let is_refusal = || Raised.is(exception!(PyExc_BufferError)) || Raised.is(exception!(PyExc_ValueError));
        for (index, &flags) in requests.iter().enumerate() {
            let mut get = || status(py!(PyObject_GetBuffer(object.ptr(), view, flags)));
            // Only a heap type's `__buffer__` can lead back here.
            match if object.type_has(ffi::Py_TPFLAGS_HEAPTYPE) { super::deeper(get) } else { get() } {
                Ok(_) => {
                    self.is_held = true;
                    return Ok((view, flags));
                }
                Err(raised) if index + 1 < requests.len() && is_refusal() => raised.clear(),
                Err(_) => break,
            }
        }
        Err(Raised)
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

/// The object whose memory a view shows, if it is one of the two that have a `release` method.
pub fn owner_of_view(view: &Object) -> Option<PyResult<Owned>> {
    unsafe extern "C" {
        static mut PyPickleBuffer_Type: ffi::PyTypeObject;
        fn PyPickleBuffer_GetBuffer(view: *mut ffi::PyObject) -> *const ffi::Py_buffer;
    }
    if view.type_ptr() == &raw mut PyPickleBuffer_Type {
        // SAFETY: it has that type. The result is NULL with an exception raised, or a buffer that has its owner.
        let inner = unsafe { PyPickleBuffer_GetBuffer(view.ptr()).as_ref().map(|it| Object::at(it.obj).to_owned()) };
        return Some(inner.ok_or(Raised).and_then(|inner| owner_of_view(&inner).unwrap_or(Ok(inner))));
    }
    view.class().is(builtin!(PyMemoryView_Type)).then(|| view.attr("obj"))
}
