//! The arguments of a vectorcall.

use super::{Object, Owned, PyResult, ffi, no_memory, py, raise};
use std::{marker::PhantomData, mem::MaybeUninit};

/// The most parameters that the fast paths are specialised for.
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
pub(crate) use unrolled;

/// The array of a vectorcall. It may be NULL if there are no arguments.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Start<'a>(*const &'a Object, PhantomData<&'a Object>);

/// A `vectorcallfunc`.
pub type Entry = unsafe extern "C" fn(&Object, Start, usize, Option<&Object>) -> Option<Owned>;

#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    start: Start<'a>,
    positional: usize,
    names: Option<&'a Object>,
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// The three are one vectorcall's.
    #[inline(always)]
    pub unsafe fn new(start: Start<'a>, count: usize, names: Option<&'a Object>) -> Self {
        Self { start, positional: count & !ffi::PY_VECTORCALL_ARGUMENTS_OFFSET, names }
    }

    #[inline(always)]
    pub fn of(positional: &'a [&'a Object]) -> Self {
        Self { start: Start(positional.as_ptr(), PhantomData), positional: positional.len(), names: None }
    }

    /// What an [`Entry`] takes.
    #[inline(always)]
    pub fn raw(self) -> (Start<'a>, usize, Option<&'a Object>) {
        (self.start, self.positional, self.names)
    }

    #[inline(always)]
    fn slice(self, first: usize, count: usize) -> &'a [&'a Object] {
        // SAFETY: both callers stay within the call's arguments. An empty slice is never read, and is not NULL.
        unsafe {
            std::slice::from_raw_parts(if count == 0 { std::ptr::dangling() } else { self.start.0.add(first) }, count)
        }
    }

    #[inline(always)]
    pub fn positional(self) -> &'a [&'a Object] {
        self.slice(0, self.positional)
    }

    #[inline(always)]
    pub fn has_keywords(self) -> bool {
        self.names.is_some()
    }

    #[inline(always)]
    pub fn names(self) -> &'a [&'a Object] {
        // SAFETY: a vectorcall's names are a tuple.
        self.names.map_or(&[], |names| unsafe { names.tuple_items() })
    }

    /// The positional arguments, then the values of the keyword ones.
    #[inline(always)]
    pub fn all(self) -> &'a [&'a Object] {
        self.slice(0, self.positional + self.names().len())
    }

    /// # Safety
    /// The index is within [`Self::all`].
    #[inline(always)]
    pub unsafe fn get_unchecked(self, index: usize) -> &'a Object {
        // SAFETY: the array has that many.
        unsafe { *self.start.0.add(index) }
    }

    pub fn keywords(self) -> impl Iterator<Item = (&'a Object, &'a Object)> {
        self.names().iter().copied().zip(self.all()[self.positional..].iter().copied())
    }

    /// The first positional argument, and the others.
    #[inline(always)]
    pub fn split_first(self) -> Option<(&'a Object, Self)> {
        let (first, start) = (self.positional().first()?, Start(self.start.0.wrapping_add(1), PhantomData));
        Some((first, Self { start, positional: self.positional - 1, ..self }))
    }

    /// Runs `work` with `first` put before the others.
    #[inline(always)]
    pub fn after<R>(self, first: &Object, work: impl FnOnce(Arguments) -> PyResult<R>) -> PyResult<R> {
        let (rest, mut room, mut spilled) = (self.all(), [MaybeUninit::uninit(); MAX_UNROLLED + 1], Vec::new());
        let start = if rest.len() <= MAX_UNROLLED {
            room[0].write(first);
            // A copy of a known length needs no call.
            unrolled!(index < MAX_UNROLLED => rest.get(index).map(|&it| room[index + 1].write(it)));
            room.as_ptr().cast()
        } else {
            super::rarely(spilled.try_reserve(rest.len() + 1)).map_err(|_| no_memory())?;
            spilled.extend([first].iter().chain(rest));
            spilled.as_ptr()
        };
        work(Arguments { start: Start(start, PhantomData), positional: self.positional + 1, names: self.names })
    }

    /// Does what CPython does for a callable with no entry.
    #[cold]
    pub fn pass_to_slot(self, callable: &Object) -> PyResult<Owned> {
        let (positional, keywords) =
            (super::tuple_of(self.positional())?, self.has_keywords().then(super::dict).transpose()?);
        keywords.iter().try_for_each(|dict| self.keywords().try_for_each(|(name, it)| dict.set_item(name, it)))?;
        let keywords = keywords.as_deref().map_or(std::ptr::null_mut(), Object::ptr);
        // SAFETY: it is the slot of the callable's own type, with a tuple, and a dict or NULL.
        super::with_recursion_check(|| unsafe {
            let call = (*callable.type_ptr()).tp_call;
            let call =
                call.ok_or_else(|| raise!(PyExc_TypeError, "'{}' object is not callable", callable.type_name()))?;
            Owned::from_raw(super::park_on_thread_exit(|| call(callable.ptr(), positional.ptr(), keywords)))
        })
    }

    #[inline]
    pub fn pass_to(self, callable: &Object) -> PyResult<Owned> {
        let names = self.names.map_or(std::ptr::null_mut(), Object::ptr);
        // SAFETY: they are a vectorcall's.
        unsafe {
            Owned::from_raw(py!(PyObject_Vectorcall(callable.ptr(), self.start.0.cast(), self.positional, names)))
        }
    }
}
