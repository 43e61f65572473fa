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
