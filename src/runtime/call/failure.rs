//! A call's first failure, which any thread may report without the GIL.

use crate::host::{self, Caught, Object, PyResult, ffi, raise, raise_value};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

pub enum Cause {
    /// The exception is made later, since the calling thread may hold the GIL while it waits for this one.
    Message {
        class: *mut ffi::PyObject,
        text: Option<Vec<u8>>,
    },
    NoMemory,
}

impl Cause {
    /// # Safety
    /// `class` is NULL, or an object that outlives the call.
    pub unsafe fn message(class: *mut ffi::PyObject, message: Option<&[u8]>) -> Self {
        let mut text = Vec::new();
        if text.try_reserve_exact(message.map_or(0, <[u8]>::len)).is_err() {
            return Self::NoMemory;
        }
        text.extend_from_slice(message.unwrap_or_default());
        Self::Message { class, text: message.map(|_| text) }
    }

    fn raise(self, own: Option<&Caught>) -> PyResult<()> {
        Err(match self {
            Self::NoMemory => host::no_memory(),
            // SAFETY: `message` took only a class that outlives the call.
            Self::Message { class, text } => match (unsafe { Object::maybe(class) }, text) {
                (Some(class), Some(text)) => raise_value(class, &*host::decode_with(&text, c"replace")?),
                (Some(class), None) => raise_value(class, host::none()),
                (None, _) if own.is_some() => return Ok(()),
                (None, _) => raise!(PyExc_SystemError, "the exception class is NULL"),
            },
        })
    }
}

/// It has no destructor: each call [raises](Self::raise) what it holds.
#[derive(Default)]
pub struct FirstFailure(AtomicPtr<Cause>);

impl FirstFailure {
    #[inline(always)]
    pub fn is_set(&self) -> bool {
        !self.0.load(Ordering::Relaxed).is_null()
    }

    /// A later cause is dropped.
    pub fn set(&self, cause: Cause) {
        let cause = Box::into_raw(Box::new(cause));
        if self.0.compare_exchange(null_mut(), cause, Ordering::Release, Ordering::Relaxed).is_err() {
            // SAFETY: no other thread has seen the box.
            drop(unsafe { Box::from_raw(cause) });
        }
    }

    /// What the C function raised itself becomes the context, unless there is one.
    #[cold]
    #[inline(never)]
    pub fn raise(&self) {
        let Some(cause) = std::ptr::NonNull::new(self.0.swap(null_mut(), Ordering::Acquire)) else { return };
        let own = Caught::take();
        // SAFETY: `set` gave up the box, and the swap has made it this thread's.
        _ = host::catching(|| unsafe { Box::from_raw(cause.as_ptr()) }.raise(own.as_ref()));
        let failure = Caught::take();
        let own = own.filter(|_| failure.as_ref().is_none_or(|failure| failure.chain().count() == 1));
        [failure, own].into_iter().flatten().for_each(|caught| _ = caught.restore());
    }
}
