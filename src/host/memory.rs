//! Memory whose size comes from input, so that running out is a `MemoryError`.

use super::{PyResult, from_system, no_memory};
use std::alloc::{GlobalAlloc, Layout, dealloc};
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

/// One C value, of the kind that is given it: an argument's cell, a result, or a member.
#[derive(Clone, Copy)]
pub struct Memory<'a>(*mut u8, usize, std::marker::PhantomData<&'a u8>);

/// # Safety
/// It has no padding and no pointer, and any bytes are a value of it.
pub unsafe trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty),*) => {$(
        // SAFETY: it is a number.
        unsafe impl Plain for $type {}
    )*};
}
plain!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);

// SAFETY: an array has nothing but its items.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

impl Memory<'_> {
    /// # Safety
    /// The bytes hold a value of the kind that gets them, or are room for one, and nothing else is using them.
    #[inline(always)]
    pub unsafe fn new(start: *mut u8, size: usize) -> Self {
        Self(start, size, std::marker::PhantomData)
    }

    #[inline(always)]
    pub fn ptr(self) -> *mut u8 {
        self.0
    }

    #[inline(always)]
    pub fn read<T: Plain>(self) -> T {
        assert!(size_of::<T>() <= self.1);
        // SAFETY: it is within the bytes.
        unsafe { self.0.cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub fn write<T: Plain>(self, value: T) {
        assert!(size_of::<T>() <= self.1);
        // SAFETY: it is within the bytes.
        unsafe { self.0.cast::<T>().write_unaligned(value) }
    }

    /// Shows `work` all the bytes.
    pub fn inspect<R>(self, work: impl FnOnce(&[u8]) -> R) -> R {
        // SAFETY: nothing else is using them.
        work(unsafe { std::slice::from_raw_parts(self.0, self.1) })
    }

    /// Writes these bytes, and zeros after them.
    pub fn fill(self, bytes: &[u8]) {
        assert!(bytes.len() <= self.1);
        // SAFETY: both ranges are within the bytes.
        unsafe {
            self.0.copy_from(bytes.as_ptr(), bytes.len());
            self.0.add(bytes.len()).write_bytes(0, self.1 - bytes.len());
        }
    }
}
