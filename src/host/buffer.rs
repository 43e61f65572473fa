//! Holding another object's memory through the buffer protocol.

use super::{Object, Owned, PyResult, Raised, builtin, exception, ffi, py, status};
use std::cell::{Cell, UnsafeCell};
use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;

/// Room for one view, which is released when this is dropped.
pub struct Buffer {
    view: UnsafeCell<MaybeUninit<ffi::Py_buffer>>,
    is_taken: Cell<bool>,
}

impl Default for Buffer {
    #[inline(always)]
    fn default() -> Self {
        Self { view: MaybeUninit::uninit().into(), is_taken: false.into() }
    }
}

/// A view that is held.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub raw: &'a ffi::Py_buffer,
    /// `None` if the request that was granted did not ask for it.
    pub format: Option<&'a CStr>,
}

impl Buffer {
    pub fn is_free(&self) -> bool {
        !self.is_taken.get()
    }

    /// Makes each request in turn until the exporter grants one. The last refusal is raised.
    #[inline]
    pub fn take(&self, object: &Object, requests: &[c_int]) -> PyResult<View<'_>> {
        assert!(!self.is_taken.replace(true));
        // NumPy refuses with ValueError.
        let is_refusal = || Raised.is(exception!(PyExc_BufferError)) || Raised.is(exception!(PyExc_ValueError));
        // SAFETY: nothing borrows a buffer that was free. A format is NULL, or text that lasts as long as the view.
        unsafe {
            let raw = (*self.view.get()).write(ffi::Py_buffer::new());
            for (index, &flags) in requests.iter().enumerate() {
                let mut get = || status(py!(PyObject_GetBuffer(object.ptr(), raw, flags)));
                // Only a heap type's `__buffer__` can lead back here.
                match if object.type_has(ffi::Py_TPFLAGS_HEAPTYPE) { super::with_recursion_check(get) } else { get() } {
                    Ok(_) => {
                        let format = || if raw.format.is_null() { c"B" } else { CStr::from_ptr(raw.format) };
                        return Ok(View { format: (flags & ffi::PyBUF_FORMAT != 0).then(format), raw });
                    }
                    Err(raised) if index + 1 < requests.len() && is_refusal() => raised.clear(),
                    Err(_) => break,
                }
            }
        }
        self.is_taken.set(false);
        Err(Raised)
    }
}

impl<'a> View<'a> {
    /// All its bytes, if they lie in C order. C may write to them, so they are no slice.
    #[inline]
    pub fn contiguous(self) -> Option<(Lent<'a>, usize)> {
        // An empty buffer may have any address, but NULL would read as None.
        let data = if self.raw.len == 0 { std::ptr::dangling_mut::<u64>().cast() } else { self.raw.buf };
        // SAFETY: the view is held.
        let is_contiguous = unsafe { ffi::PyBuffer_IsContiguous(self.raw, b'C' as _) } != 0;
        is_contiguous.then_some((Lent(data, std::marker::PhantomData), self.raw.len as usize))
    }

    /// The sizes and the steps of its axes, each if it has them.
    pub fn axes(self) -> [Option<&'a [isize]>; 2] {
        // SAFETY: each is NULL, or has an item for every axis.
        let axes = |items: *mut isize| unsafe { std::slice::from_raw_parts(items, self.raw.ndim as usize) };
        [self.raw.shape, self.raw.strides].map(|items| (!items.is_null()).then(|| axes(items)))
    }
}

/// An address that is good for `'a`.
#[derive(Clone, Copy)]
pub struct Lent<'a>(*mut std::ffi::c_void, std::marker::PhantomData<&'a u8>);

impl Lent<'_> {
    pub fn ptr(self) -> *mut std::ffi::c_void {
        self.0
    }
}

impl Drop for Buffer {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_taken.get() {
            // SAFETY: `take` filled it.
            unsafe { py!(PyBuffer_Release(self.view.get_mut().as_mut_ptr())) };
        }
    }
}

/// The object whose memory a view shows, if it is one of the two that have a `release` method.
pub fn owner_of_view(view: &Object) -> Option<PyResult<Owned>> {
    if view.class().is(builtin!(PyPickleBuffer_Type)) {
        // SAFETY: it has that type. The result is NULL with an exception raised, or a buffer that has its owner.
        let inner =
            unsafe { ffi::PyPickleBuffer_GetBuffer(view.ptr()).as_ref().map(|it| Object::at(it.obj).to_owned()) };
        return Some(inner.ok_or(Raised).and_then(|inner| owner_of_view(&inner).unwrap_or(Ok(inner))));
    }
    view.class().is(builtin!(PyMemoryView_Type)).then(|| view.attr("obj"))
}

/// An object that keeps this one's bytes in place, with their address and their number.
#[inline]
pub fn hold_buffer(object: Owned) -> PyResult<(Owned, *const u8, usize)> {
    if let Some((data, size)) = object.exact_bytes().map(|bytes| (bytes.as_ptr(), bytes.len())) {
        return Ok((object, data, size));
    } else if !super::api::PyObject_CheckBuffer(&object) {
        return Err(super::raise!(PyExc_TypeError, "expected a bytes-like object, not {}", object.type_name()));
    }
    let holder = super::with_recursion_check(|| super::api::PyMemoryView_FromObject(&object))?;
    let unordered = || super::raise!(PyExc_BufferError, "the {} is not contiguous, in C order", object.type_name());
    let buffer = Buffer::default();
    let (start, size) = buffer.take(&holder, &[ffi::PyBUF_FULL_RO])?.contiguous().ok_or_else(unordered)?;
    Ok((holder, start.ptr().cast_const().cast(), size))
}
