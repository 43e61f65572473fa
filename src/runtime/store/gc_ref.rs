//! A reference that may be part of a cycle.

use crate::host::{self, Object, Owned, Shared};
use std::cell::UnsafeCell;

/// Its copies share one counted reference. Breaking the cycle leaves `None` in them all, so that a late use finds no
/// freed object.
#[derive(Clone)]
pub struct GcRef(Shared<UnsafeCell<Owned>>);

impl GcRef {
    pub(super) fn new(object: Owned) -> Self {
        Self(Shared::new(object.into()))
    }

    /// Without this, the call would find `ToOwned`.
    #[inline(always)]
    pub fn to_owned(&self) -> Owned {
        Object::to_owned(self)
    }

    /// # Safety
    /// Nothing borrows its object, as when the collector has found its module to be garbage.
    pub unsafe fn clear(&self) {
        // SAFETY: nothing borrows the cell either.
        drop(unsafe { self.0.get().replace(host::none().to_owned()) });
    }
}

impl std::ops::Deref for GcRef {
    type Target = Object;

    #[inline(always)]
    fn deref(&self) -> &Object {
        // SAFETY: only `clear` changes it.
        unsafe { &*self.0.get() }
    }
}
