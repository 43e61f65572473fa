//! What converted values point into, kept until C is done with them.

use super::custom::Converted;
use crate::host::{Block, Buffer, Object, Owned, PyResult, ffi};
use crate::runtime::abi::TrView;
use std::ffi::c_int;

#[allow(dead_code, reason = "each is held to be dropped")]
pub enum Leftover {
    Object(Owned),
    Buffer(Box<Buffer>),
    View(Box<TrView>),
    Converted(Converted),
    Memory(Block),
}

/// It must not move once it is in use: a view may point into itself.
#[derive(Default)]
pub struct Leftovers {
    /// Most calls have no more than this, and so allocate nothing.
    buffers: [Buffer; 2],
    others: Vec<Leftover>,
}

impl Leftovers {
    /// For a push that the C function asks for, which it may do any number of times. This needs no interpreter.
    pub fn make_room(&mut self) -> bool {
        self.others.try_reserve(1).is_ok()
    }

    pub fn push(&mut self, leftover: Leftover) -> &mut Leftover {
        self.others.push_mut(leftover)
    }

    /// Holds another object's memory: see [`Buffer::take`].
    #[inline]
    pub fn buffer(&mut self, object: &Object, requests: &[c_int]) -> PyResult<(&ffi::Py_buffer, c_int)> {
        let place = match self.buffers.iter_mut().find(|buffer| buffer.is_free()) {
            Some(free) => free,
            None => match self.others.push_mut(Leftover::Buffer(Box::default())) {
                Leftover::Buffer(boxed) => boxed,
                _ => unreachable!("it was just pushed"),
            },
        };
        // SAFETY: the leftovers stay in place.
        unsafe { place.take(object, requests) }
    }
}
