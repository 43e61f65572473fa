//! The private word in front of a struct that needs one.

use super::Instance;
use crate::host::{self, Object};
use std::cell::Cell;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Phase {
    /// Its constructor has not run. This is what zeroed memory says.
    #[default]
    Blank,
    Constructing,
    /// It needs no constructor, but has not been through `__init__` either.
    Fresh,
    Ready,
    /// Closed, and to be destroyed when the calls that are using it end.
    Closing,
    Closed,
}

/// The GIL, or else the object's critical section, protects it.
#[derive(Default)]
#[repr(C)]
pub struct State {
    pub phase: Cell<Phase>,
    /// Whether the members have been given their defaults.
    pub(super) is_prepared: Cell<bool>,
    /// Calls that are using the struct.
    pub(super) pins: Cell<u16>,
    /// Buffer views that are held.
    exports: Cell<[u8; 3]>,
    /// Whether C has had both the struct and its object, and so may have left a pointer to one beside the other.
    pub(super) is_lent: Cell<bool>,
}

/// Keeps a struct from being destroyed. Its object is locked when it is made and when it is dropped.
pub struct Pin<'a>(&'a State, &'a Object);

impl State {
    #[inline(always)]
    pub fn ready() -> Self {
        Self { phase: Phase::Ready.into(), is_prepared: true.into(), ..Self::default() }
    }

    /// Whether it is ready, and no call is using it.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.phase.get() == Phase::Ready && self.pins.get() == 0
    }

    /// `None` if the count has no room.
    #[inline(always)]
    pub(super) fn pin<'a>(&'a self, object: &'a Object) -> Option<Pin<'a>> {
        self.pins.set(self.pins.get().checked_add(1)?);
        Some(Pin(self, object))
    }

    /// The whole claim on an argument whose struct has no lock, if it is ready. It may be `None`, or have no state.
    #[inline(always)]
    pub fn pin_ready<'a>(argument: Option<(&'a Object, Option<&'a Self>)>) -> Option<Option<Pin<'a>>> {
        let Some((object, Some(state))) = argument else { return Some(None) };
        if state.phase.get() == Phase::Ready { state.pin(object).map(Some) } else { host::rarely(None) }
    }

    pub(super) fn is_exported(&self) -> bool {
        self.exports.get() != [0; 3]
    }

    /// Says whether the count had room for the change.
    pub(super) fn count_exports(&self, change: i32) -> bool {
        let [low, middle, high] = self.exports.get();
        let [count @ .., excess] = (i32::from_le_bytes([low, middle, high, 0]) + change).to_le_bytes();
        (excess == 0).then(|| self.exports.set(count)).is_some()
    }
}

impl Drop for Pin<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        extern "C" fn finish_closing(object: &Object) {
            host::guard_unraisable(None, || {
                Instance::of(object).into_iter().for_each(Instance::finish_closing);
                Ok(())
            });
        }
        self.0.pins.update(|pins| pins - 1);
        if self.0.phase.get() == Phase::Closing {
            finish_closing(self.1);
        }
    }
}
