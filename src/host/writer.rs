//! Building a `str` from pieces, on the stack while it is short. Any size may come from input, so growing can fail.

use super::{Object, Owned, PyResult, api, no_memory};
use std::{marker::PhantomData, mem::MaybeUninit};

/// UTF-8 that may hold lone surrogates, since any object's repr may.
pub struct Writer<'a> {
    /// The next byte to write, between the other two.
    cursor: *mut u8,
    start: *mut u8,
    end: *mut u8,
    /// Has the bytes once they outgrow the room.
    spilled: Vec<u8>,
    room: PhantomData<&'a mut WriterRoom>,
}

pub type WriterRoom = MaybeUninit<[u8; 256]>;

impl<'a> Writer<'a> {
    #[inline(always)]
    pub fn new(room: &'a mut WriterRoom) -> Self {
        let start = room.as_mut_ptr().cast::<u8>();
        let end = start.wrapping_add(size_of::<WriterRoom>());
        Self { cursor: start, start, end, spilled: Vec::new(), room: PhantomData }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.cursor.addr() - self.start.addr()
    }

    #[cold]
    fn grow(&mut self, more: usize) -> PyResult<()> {
        let (len, mut larger) = (self.len(), Vec::<u8>::new());
        larger.try_reserve_exact(len + more.max(len)).map_err(|_| no_memory())?;
        let start = larger.as_mut_ptr();
        // SAFETY: both have room for what was written.
        unsafe { start.copy_from_nonoverlapping(self.start, len) };
        (self.start, self.cursor, self.end) = (start, start.wrapping_add(len), start.wrapping_add(larger.capacity()));
        self.spilled = larger;
        Ok(())
    }

    #[inline(always)]
    pub fn push<const N: usize>(&mut self, pieces: [&[u8]; N]) -> PyResult<()> {
        let more = pieces.iter().map(|piece| piece.len()).sum();
        if more > self.end.addr() - self.cursor.addr() {
            self.grow(more)?;
        }
        let mut cursor = self.cursor;
        for piece in pieces {
            // SAFETY: there is room for all the pieces. Copied one by one, those of a known length need no call.
            unsafe { cursor.copy_from_nonoverlapping(piece.as_ptr(), piece.len()) };
            cursor = cursor.wrapping_add(piece.len());
        }
        self.cursor = cursor;
        Ok(())
    }

    pub fn push_string(&mut self, string: &Object) -> PyResult<()> {
        if let Some(ascii) = string.ready_text() {
            return self.push([ascii]);
        }
        let encoded = api::PyUnicode_AsEncodedString(string, c"utf-8", c"surrogatepass")?;
        self.push([encoded.exact_bytes().unwrap_or_default()])
    }

    #[inline(always)]
    pub fn finish(&self) -> PyResult<Owned> {
        // SAFETY: that many bytes have been written.
        super::decode_with(unsafe { std::slice::from_raw_parts(self.start, self.len()) }, c"surrogatepass")
    }
}

/// An error means that `MemoryError` is raised.
impl std::fmt::Write for Writer<'_> {
    fn write_str(&mut self, piece: &str) -> std::fmt::Result {
        self.push([piece.as_bytes()]).map_err(|_| std::fmt::Error)
    }
}
