//! A converted value, and what it points into. The one cannot outlive the other.

use crate::abi::{TrBytes, TrValue};
use crate::host::{self, Block, Buffer, Lent, Memory, Object, Owned, PyResult, View};
use std::{any::Any, cell::RefCell, ffi::c_int, marker::PhantomData, mem::ManuallyDrop};

/// A `TrValue` that is good for `'a`. Whoever reads one knows the kind that made it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Argument<'a>(TrValue, PhantomData<&'a Object>);

impl<'a> Argument<'a> {
    pub(crate) const NULL: Self = Self::pair(std::ptr::null(), 0);

    #[inline(always)]
    const fn pair(data: *const u8, size: usize) -> Self {
        Self(TrValue { bytes: TrBytes { data, size } }, PhantomData)
    }

    /// Any integer, in two's complement.
    #[inline(always)]
    pub fn integer(natural: u64) -> Self {
        Self(TrValue { natural }, PhantomData)
    }

    #[inline(always)]
    pub fn real(real: f64) -> Self {
        Self(TrValue { real }, PhantomData)
    }

    /// A small value as it would lie in memory, which `write` puts there.
    pub fn written(write: impl FnOnce(Memory)) -> Self {
        let mut argument = Self::NULL;
        // SAFETY: the bytes are this function's own, and are zeroed.
        write(unsafe { Memory::new((&raw mut argument).cast(), size_of::<Self>()) });
        argument
    }

    #[inline(always)]
    pub fn slice(bytes: &'a [u8]) -> Self {
        Self::pair(bytes.as_ptr(), bytes.len())
    }

    /// A run of `count` items.
    #[inline(always)]
    pub fn items(start: Lent<'a>, count: usize) -> Self {
        Self::pair(start.ptr().cast(), count)
    }

    pub fn pointer<T>(value: &'a std::cell::UnsafeCell<T>) -> Self {
        Self::pair(value.get().cast(), 0)
    }

    /// An address that the object keeps good. The second word remembers the object.
    #[inline(always)]
    pub fn within(object: &'a Object, data: *const u8) -> Self {
        Self::pair(data, object.ptr().expose_provenance())
    }

    #[inline(always)]
    pub fn object(object: &'a Object) -> Self {
        Self::within(object, object.ptr().cast())
    }

    /// Its first word.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        // SAFETY: every constructor fills that.
        unsafe { self.0.natural }
    }

    #[inline(always)]
    pub fn raw(self) -> TrValue {
        self.0
    }

    /// # Safety
    /// What it points to lasts for `'a`.
    #[inline(always)]
    pub unsafe fn from_raw(value: TrValue) -> Self {
        Self(value, PhantomData)
    }

    /// # Safety
    /// It is from [`Self::slice`].
    pub unsafe fn as_slice(self) -> &'a [u8] {
        // SAFETY: those are the two parts of a slice that lives for `'a`.
        unsafe { std::slice::from_raw_parts(self.0.bytes.data, self.0.bytes.size) }
    }

    /// # Safety
    /// It is from [`Self::within`], or is NULL.
    #[inline(always)]
    pub unsafe fn owner(self) -> Option<&'a Object> {
        // SAFETY: the second word is then 0, or an object that lives for `'a`.
        unsafe { Object::maybe(std::ptr::with_exposed_provenance_mut(self.0.bytes.size)) }
    }
}

#[allow(dead_code, reason = "each is held to be dropped")]
pub enum Temporary {
    Object(Owned),
    Memory(Block),
    Other(Box<dyn Any>),
}

/// What arguments point into. Nothing leaves it, or moves, until it is dropped.
pub struct Temporaries {
    /// Most calls have no more than this, and so allocate nothing.
    buffers: [Buffer; 2],
    others: ManuallyDrop<RefCell<Vec<Temporary>>>,
}

// Both are written out so that a call with no temporaries copies nothing, and calls nothing.
impl Default for Temporaries {
    #[inline(always)]
    fn default() -> Self {
        Self { buffers: [Buffer::default(), Buffer::default()], others: Default::default() }
    }
}

impl Drop for Temporaries {
    #[inline(always)]
    fn drop(&mut self) {
        (self.others.get_mut().capacity() > 0).then(|| host::rarely(self.others.take()));
    }
}

impl Temporaries {
    /// For what a C function asks for, which it may do any number of times. This needs no interpreter.
    pub fn try_push(&self, temporary: Temporary) -> Result<(), Temporary> {
        let mut others = self.others.borrow_mut();
        if others.try_reserve(1).is_err() {
            return Err(temporary);
        }
        others.push(temporary);
        Ok(())
    }

    pub fn keep_object(&self, object: Owned) -> PyResult<&Object> {
        let address = object.ptr();
        self.try_push(Temporary::Object(object)).map_err(|_| host::no_memory())?;
        // SAFETY: the list has a reference to it.
        Ok(unsafe { Object::at(address) })
    }

    pub fn keep<T: Any>(&self, value: T) -> &T {
        let mut others = self.others.borrow_mut();
        let Temporary::Other(kept) = others.push_mut(Temporary::Other(Box::new(value))) else { unreachable!() };
        // SAFETY: it is a `T`, in a box that the list keeps.
        unsafe { &*(&raw const **kept).cast() }
    }

    /// Holds another object's memory: see [`Buffer::take`].
    #[inline]
    pub fn buffer(&self, object: &Object, requests: &[c_int]) -> PyResult<View<'_>> {
        self.buffers
            .iter()
            .find(|it| it.is_free())
            .unwrap_or_else(|| self.keep(Buffer::default()))
            .take(object, requests)
    }
}
