//! Binding and converting in one pass, for the quick paths. What gives `None` has done nothing.

use super::arguments::unrolled;
use super::{Arguments, MAX_UNROLLED, Parameters};
use crate::host::{self, Object};
use crate::runtime::abi::TrValue;
use crate::runtime::convert::Quick;
use std::mem::MaybeUninit;

impl Parameters {
    /// [`Quick::fill`], and `None` too.
    ///
    /// # Safety
    /// There is such a parameter, and `SHAPES` has its shape.
    #[inline(always)]
    unsafe fn fill<const SHAPES: u32>(
        &self,
        index: usize,
        object: &Object,
        value: &mut MaybeUninit<TrValue>,
    ) -> Option<()> {
        let shape = Quick::shape_in(SHAPES, index);
        if !self.quicks[index].fill(shape, object, value) {
            std::hint::cold_path();
            // SAFETY: the caller's promise.
            let param = unsafe { self.list.get_unchecked(index) };
            value.write(param.none.filter(|_| shape >= Quick::POINTER && object.is_none())?);
        }
        Some(())
    }

    /// Whether the call gives all `N` parameters in order, by position or by name.
    ///
    /// # Safety
    /// There are `N` parameters, which can all be given by position.
    #[inline(always)]
    pub unsafe fn are_all_in<const N: usize>(&self, arguments: Arguments) -> bool {
        // SAFETY: the caller's promise.
        let are_named = || unsafe { self.by_position::<N>(arguments) }.is_some_and(|it| it.positional == N);
        arguments.positional == N && arguments.names.is_none() || host::rarely(are_named())
    }

    /// The same call by position alone, if any keywords name the next parameters in order.
    ///
    /// # Safety
    /// There are `N` parameters.
    #[inline(always)]
    pub unsafe fn by_position<'a, const N: usize>(&self, arguments: Arguments<'a>) -> Option<Arguments<'a>> {
        if arguments.names.is_none() {
            return Some(arguments);
        }
        std::hint::cold_path();
        let (given, names) = (arguments.positional, arguments.names());
        let positional = Some(given + names.len()).filter(|&all| all <= self.positional)?;
        // SAFETY: no more than `N` can be given by position.
        let is_next =
            |index: usize| names[index].ptr().addr() == unsafe { *self.keywords.get_unchecked(given + index) };
        unrolled!(index < N => (index >= names.len() || is_next(index)).then_some(())?);
        Some(Arguments { start: arguments.start, positional, names: None })
    }

    /// Converts an argument for each parameter, where no code has to run. `SHAPES` has two bits of [`Quick::shape`]
    /// for each. Anything unusual gives `None`, with nothing done.
    ///
    /// # Safety
    /// There are `N` parameters, which have those shapes.
    #[inline(always)]
    pub unsafe fn fill_straight<const N: usize, const SHAPES: u32>(
        &self,
        objects: [&Object; N],
        values: &mut [MaybeUninit<TrValue>; N],
    ) -> Option<()> {
        // SAFETY: the caller's promise.
        unsafe { unrolled!(index < N => self.fill::<SHAPES>(index, objects[index], &mut values[index])?) };
        Some(())
    }

    /// As [`Self::fill_straight`], with defaults at the end.
    ///
    /// # Safety
    /// As for that, and there are no keywords.
    #[inline(always)]
    pub unsafe fn fill_leading<const N: usize, const SHAPES: u32>(
        &self,
        arguments: Arguments,
        values: &mut [MaybeUninit<TrValue>; N],
    ) -> Option<()> {
        let given = arguments.positional;
        if given.wrapping_sub(self.leading.0) >= self.leading.1 {
            return host::rarely(None);
        }
        // SAFETY: the caller's promise. Each parameter that has no argument has a preset.
        unsafe {
            unrolled!(index < N => if index < given {
                self.fill::<SHAPES>(index, *arguments.start.add(index), &mut values[index])?;
            } else {
                values[index].write(self.list.get_unchecked(index).preset.unwrap_unchecked());
            });
        }
        Some(())
    }

    /// As [`Self::fill_straight`], with defaults anywhere, and keywords that come in the parameters' order.
    ///
    /// # Safety
    /// As for that.
    #[inline(always)]
    #[allow(unused_assignments, reason = "the step after the last parameter")]
    pub unsafe fn fill_named<const N: usize, const SHAPES: u32>(
        &self,
        arguments: Arguments,
        values: &mut [MaybeUninit<TrValue>; N],
    ) -> Option<()> {
        let (given, mut names, mut next) = (arguments.positional, arguments.names(), arguments.start);
        if given > self.positional {
            return None;
        }
        // SAFETY: the caller's promise, and there is a value for each position and each name.
        unsafe {
            unrolled!(index < N => {
                let is_named = || names.split_first().filter(|(name, _)| name.ptr().addr() == self.keywords[index]);
                if index < given || is_named().map(|(_, rest)| names = rest).is_some() {
                    self.fill::<SHAPES>(index, *next, &mut values[index])?;
                    next = next.wrapping_add(1);
                } else {
                    values[index].write(self.list.get_unchecked(index).preset?);
                }
            });
        }
        names.is_empty().then_some(())
    }

    /// As [`Self::fill_named`], for any call, and with every conversion that runs no code.
    #[inline(never)]
    pub fn fill_widely(&self, arguments: Arguments, values: &mut [MaybeUninit<TrValue>; MAX_UNROLLED]) -> Option<()> {
        let (given, mut named) = (&arguments.all()[..arguments.positional], [None; MAX_UNROLLED]);
        if given.len() > self.positional {
            return None;
        }
        for (name, object) in arguments.keywords() {
            let index = self.keywords.iter().position(|&keyword| keyword == name.ptr().addr())?;
            (index >= given.len() && named[index].replace(object).is_none()).then_some(())?;
        }
        for (index, (param, value)) in self.list.iter().zip(values).enumerate() {
            match given.get(index).copied().or(named[index]) {
                Some(object) if param.quick.fill(Quick::ANY, object, value) => {}
                Some(object) => _ = value.write(param.direct(object)?),
                None => _ = value.write(param.preset?),
            }
        }
        Some(())
    }
}
