//! The arguments of a vectorcall.

use crate::host::{self, Object, PyResult, ffi};
use std::mem::MaybeUninit;

/// The most parameters that the quick paths are specialised for.
pub(crate) const MAX_UNROLLED: usize = 8;

/// Repeats a statement for each index, so that it is a constant there.
macro_rules! unrolled {
    ($index:ident < $count:expr => $body:expr) => { unrolled!(@each $index, $count, $body, 0 1 2 3 4 5 6 7) };
    (@each $index:ident, $count:expr, $body:expr, $($value:literal)*) => {
        { $(if const { $value < $count } {
            let $index: usize = std::convert::identity($value);
            $body;
        })* }
    };
}
pub(super) use unrolled;

#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub(super) start: *const &'a Object,
    pub(super) positional: usize,
    pub(super) names: Option<&'a Object>,
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// The three are a vectorcall's, and last for `'a`.
    #[inline(always)]
    pub unsafe fn new(start: *const *mut ffi::PyObject, count: usize, names: *mut ffi::PyObject) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            Self {
                start: start.cast(),
                positional: ffi::PyVectorcall_NARGS(count) as usize,
                names: Object::maybe(names),
            }
        }
    }

    #[inline(always)]
    pub fn of(positional: &'a [&'a Object]) -> Self {
        Self { start: positional.as_ptr(), positional: positional.len(), names: None }
    }

    /// # Safety
    /// There are `N` arguments.
    #[inline(always)]
    pub unsafe fn array<const N: usize>(self) -> [&'a Object; N] {
        // SAFETY: the caller's promise.
        std::array::from_fn(|index| unsafe { *self.start.add(index) })
    }

    /// Runs `work` with `first` put before the others.
    #[inline(always)]
    pub fn after<R>(self, first: &Object, work: impl FnOnce(Arguments) -> PyResult<R>) -> PyResult<R> {
        #[cold]
        fn spill<'b>(first: &'b Object, rest: &[&'b Object]) -> PyResult<Vec<&'b Object>> {
            let mut all = Vec::new();
            all.try_reserve(rest.len() + 1).map_err(|_| host::no_memory())?;
            all.extend([first].iter().chain(rest));
            Ok(all)
        }
        let (rest, mut room) = (self.all(), [MaybeUninit::uninit(); MAX_UNROLLED + 1]);
        let spilled;
        let start = if rest.len() <= MAX_UNROLLED {
            room[0].write(first);
            // A copy of a known length needs no call.
            unrolled!(index < MAX_UNROLLED => rest.get(index).map(|&it| room[index + 1].write(it)));
            room.as_ptr().cast()
        } else {
            spilled = spill(first, rest)?;
            spilled.as_ptr()
        };
        work(Arguments { start, positional: self.positional + 1, names: self.names })
    }

    /// The first positional argument, and the others.
    #[inline(always)]
    pub fn split_first(self) -> Option<(&'a Object, Self)> {
        let positional = self.positional.checked_sub(1)?;
        Some((self.all()[0], Self { start: self.start.wrapping_add(1), positional, ..self }))
    }

    pub fn start(self) -> *const *mut ffi::PyObject {
        self.start.cast()
    }

    pub fn positional(self) -> usize {
        self.positional
    }

    pub fn names_ptr(self) -> *mut ffi::PyObject {
        self.names.map_or(std::ptr::null_mut(), Object::ptr)
    }

    #[inline(always)]
    pub fn names(self) -> &'a [&'a Object] {
        // SAFETY: a vectorcall's names are a tuple.
        self.names.map_or(&[], |names| unsafe { names.tuple_items() })
    }

    /// The positional arguments, then the values of the keyword ones.
    #[inline(always)]
    pub fn all(self) -> &'a [&'a Object] {
        match self.positional + self.names().len() {
            // With no arguments, the pointer may be NULL.
            0 => &[],
            // SAFETY: a vectorcall has this many.
            count => unsafe { std::slice::from_raw_parts(self.start, count) },
        }
    }

    pub fn keywords(self) -> impl Iterator<Item = (&'a Object, &'a Object)> {
        self.names().iter().copied().zip(self.all()[self.positional..].iter().copied())
    }
}
