//! The ways into a function or a class, for arguments that convert without running code.
//!
//! Each is specialised for a number of parameters `N` and their `SHAPES`. They go from the narrowest to the widest:
//! whatever one cannot do it leaves, untouched, to the next, and the last to the callee's general path.

use super::Parameters;
pub(crate) use super::binding::ANY_COUNT;
use crate::host::{self, Arguments, MAX_UNROLLED, Object, Owned, Start, rarely};
use crate::runtime::convert::{Argument, Fast};
use std::mem::MaybeUninit;

pub(crate) const ANY_SHAPES: u32 = u32::MAX;
pub(crate) const ANY_ENDING: usize = usize::MAX;

pub type Values<'a> = [MaybeUninit<Argument<'a>>; MAX_UNROLLED];

/// What a ladder leads to. It has at most [`MAX_UNROLLED`] parameters.
pub trait Callee {
    /// # Safety
    /// The callable was given an entry for this sort of callee.
    unsafe fn of(callable: &Object) -> &Self;

    fn parameters(&self) -> &Parameters;

    /// # Safety
    /// `values` are for its parameters, and each constant is its own or stands for any.
    unsafe fn finish<const N: usize, const SHAPES: u32, const ENDING: usize>(
        &self,
        callable: &Object,
        values: &[Argument],
    ) -> Option<Owned>;

    fn general(callable: &Object, arguments: Arguments) -> Option<Owned>;
}

/// Evaluates `$pick`, which may name the constants `N` and `SHAPES`, for some [`Parameters`]. Short lists and lists
/// of numbers get their own shapes; the others, up to eight, get [`ANY_SHAPES`].
macro_rules! specialised {
    ($parameters:expr, $pick:expr) => {
        $crate::runtime::call::ladder::specialised!(@match $parameters, $pick,
            [0 0] [1 0] [1 1] [1 2] [2 0] [2 1] [2 2] [2 4] [2 5] [2 6] [2 8] [2 9] [2 10] [2 14]
            [3 0] [3 2] [3 10] [3 21] [3 22] [3 42] [4 0] [4 85]; 1 2 3 4 5 6 7 8)
    };
    (@match $parameters:expr, $pick:expr, $([$n:literal $shapes:literal])*; $($any:literal)*) => {
        match ($parameters.list.len(), $parameters.shapes()) {
            $(($n, $shapes) => {
                const N: usize = $n;
                const SHAPES: u32 = $shapes;
                Some($pick)
            })*
            $(($any, _) => {
                const N: usize = $any;
                const SHAPES: u32 = $crate::runtime::call::ladder::ANY_SHAPES;
                Some($pick)
            })*
            _ => None,
        }
    };
}
pub(crate) use specialised;

impl Parameters {
    pub fn shapes(&self) -> u32 {
        self.list.iter().rev().fold(0, |shapes, param| shapes << 2 | param.fast.shape())
    }

    /// Whether a ladder can take its usual calls.
    pub fn are_direct(&self) -> bool {
        self.list.len() <= MAX_UNROLLED && self.extras == [false; 2] && self.list.iter().all(|param| param.is_direct)
    }

    /// Binds and converts in one pass. Anything unusual gives `None`, with nothing done.
    ///
    /// # Safety
    /// Each constant is this list's own or stands for any, and the arguments are not too many by position.
    #[inline(always)]
    pub unsafe fn fill<'a, 'v, const N: usize, const SHAPES: u32>(
        &self,
        arguments: Arguments<'a>,
        values: &'v mut Values<'a>,
    ) -> Option<&'v [Argument<'a>]> {
        // SAFETY: `bind` gives each parameter, with a place among the arguments. A preset lasts as long as an entry.
        unsafe {
            self.bind::<N>(
                arguments.positional().len(),
                arguments.names(),
                #[inline(always)]
                |index, place| {
                    let param = || self.list.get_unchecked(index);
                    let value = match place.map(|place| arguments.get_unchecked(place)) {
                        None => Argument::from_raw(param().preset?),
                        Some(object) if N == ANY_COUNT => param().direct(object)?,
                        Some(object) => match (
                            self.fast[index].convert(Fast::shape_in(SHAPES, index), object),
                            Fast::shape_in(SHAPES, index),
                        ) {
                            (Some(value), _) => value,
                            (None, Fast::ANY) => rarely(param().direct_by_kind(object))?,
                            (None, shape) => {
                                rarely(param().none.filter(|_| shape == Fast::POINTER && object.is_none()))?
                            }
                        },
                    };
                    values.get_mut(index)?.write(value);
                    Some(())
                },
            )?;
            Some(std::slice::from_raw_parts(values.as_ptr().cast(), if N == ANY_COUNT { self.list.len() } else { N }))
        }
    }

    /// As [`Self::fill`], for any call.
    #[inline(never)]
    pub fn fill_any<'a, 'v>(&self, arguments: Arguments<'a>, values: &'v mut Values<'a>) -> Option<&'v [Argument<'a>]> {
        (arguments.positional().len() <= self.positional).then_some(())?;
        // SAFETY: the constants stand for any.
        unsafe { self.fill::<ANY_COUNT, ANY_SHAPES>(arguments, values) }
    }
}

#[inline(always)]
pub fn room<'a>() -> Values<'a> {
    [MaybeUninit::uninit(); _]
}

/// An entry for parameters that can all be given by position, and usually are.
///
/// # Safety
/// It is a vectorcall of a callable that was given this entry. So it is for the others in this file.
pub unsafe extern "C" fn all_positional<C: Callee, const N: usize, const SHAPES: u32, const ENDING: usize>(
    callable: &Object,
    start: Start,
    count: usize,
    names: Option<&Object>,
) -> Option<Owned> {
    // SAFETY: the entry was chosen for this callee's constants.
    unsafe {
        let (callee, arguments) = (C::of(callable), Arguments::new(start, count, names));
        let is_by_position = arguments.raw().1 == N && !arguments.has_keywords();
        if !is_by_position && !rarely(callee.parameters().are_in_order::<N>(arguments)) {
            return rarely(any_order::<C, N, SHAPES>(callable, start, count, names, callee));
        }
        match callee.parameters().fill::<N, SHAPES>(Arguments::new(start, N, None), &mut room()) {
            Some(values) => callee.finish::<N, SHAPES, ENDING>(callable, values),
            None => rarely(any_shapes(callable, start, N, None, callee)),
        }
    }
}

/// An entry for any other parameters.
pub unsafe extern "C" fn flexible<C: Callee, const N: usize, const SHAPES: u32>(
    callable: &Object,
    start: Start,
    count: usize,
    names: Option<&Object>,
) -> Option<Owned> {
    // SAFETY: the entry was chosen for this callee's constants.
    unsafe { any_order::<C, N, SHAPES>(callable, start, count, names, C::of(callable)) }
}

/// An entry that is told its callee.
pub type Rung<C> = unsafe extern "C" fn(&Object, Start, usize, Option<&Object>, &C) -> Option<Owned>;

/// Defaults, and keywords in any order.
#[inline(never)]
pub unsafe extern "C" fn any_order<C: Callee, const N: usize, const SHAPES: u32>(
    callable: &Object,
    start: Start,
    count: usize,
    names: Option<&Object>,
    callee: &C,
) -> Option<Owned> {
    // SAFETY: the rung was chosen for this callee's constants.
    unsafe {
        let (parameters, arguments, mut room) = (callee.parameters(), Arguments::new(start, count, names), room());
        let values = match arguments.has_keywords() {
            _ if arguments.raw().1 > parameters.positional => rarely(None),
            false => parameters.fill::<N, SHAPES>(Arguments::new(start, count, None), &mut room),
            true => parameters.fill::<N, SHAPES>(arguments, &mut room),
        };
        match values {
            Some(values) => callee.finish::<N, SHAPES, ANY_ENDING>(callable, values),
            None => rarely(any_shapes(callable, start, count, names, callee)),
        }
    }
}

/// Every conversion that runs no code.
#[inline(never)]
unsafe extern "C" fn any_shapes<C: Callee>(
    callable: &Object,
    start: Start,
    count: usize,
    names: Option<&Object>,
    callee: &C,
) -> Option<Owned> {
    // SAFETY: the three are a vectorcall's, and the constants stand for any.
    host::trampoline(|| unsafe {
        let arguments = Arguments::new(start, count, names);
        match callee.parameters().fill_any(arguments, &mut room()) {
            Some(values) => callee.finish::<ANY_COUNT, ANY_SHAPES, ANY_ENDING>(callable, values),
            None => C::general(callable, arguments),
        }
        .ok_or(host::Raised)
    })
}
