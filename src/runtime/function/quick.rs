//! The call paths for arguments that convert without running code, specialised for each shape of signature.
//!
//! They go from the narrowest to the widest. Whatever one cannot do it leaves, untouched, to the next, and the last to
//! the general path. Only the last can panic outside its cold parts, which have guards of their own.

use super::result::{ANY_RESULT, Outcome};
use super::run::{Need, anyhow, pinning, plainly};
use super::{Action, Arguments, Body, Function, MAX_UNROLLED, Parameters, general};
use crate::host::{Object, Owned, PyResult, ffi, guard, rarely};
use crate::model::form::{Form, Framing};
use crate::runtime::abi::TrValue;
use crate::runtime::convert::{Param, Quick};
use crate::runtime::keeper::Kept;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

pub(crate) const ANY_SHAPES: u32 = u32::MAX;

/// In place of a result's shape: any result, and whatever care the function needs.
const ANYHOW: usize = ANY_RESULT + 1;

/// A way in for a slot, which has one operand or two in registers: the second is NULL if there is one.
pub type SlotEntry = unsafe extern "C" fn(&Object, Option<&Object>, &Function) -> *mut ffi::PyObject;

/// Evaluates `$pick`, which may name the constants `N` and `SHAPES`, for a list of parameters. Short lists and lists
/// of numbers get their own shapes; the others, up to eight, get [`ANY_SHAPES`].
macro_rules! specialised {
    ($list:expr, $pick:expr) => {
        $crate::runtime::function::specialised!(@match $list, $pick,
            [0 0] [1 0] [1 1] [1 2] [2 0] [2 1] [2 2] [2 4] [2 5] [2 6] [2 8] [2 9] [2 10] [2 14]
            [3 0] [3 2] [3 10] [3 21] [3 22] [3 42] [4 0] [4 85]; 1 2 3 4 5 6 7 8)
    };
    (@match $list:expr, $pick:expr, $([$n:literal $shapes:literal])*; $($any:literal)*) => {
        match ($list.len(), $crate::runtime::convert::Quick::shapes($list)) {
            $(($n, $shapes) => {
                const N: usize = $n;
                const SHAPES: u32 = $shapes;
                Some($pick)
            })*
            $(($any, _) => {
                const N: usize = $any;
                const SHAPES: u32 = $crate::runtime::function::ANY_SHAPES;
                Some($pick)
            })*
            _ => None,
        }
    };
}
pub(crate) use specialised;

/// Whether converting its arguments leaves nothing to keep or release.
fn is_quick(body: &Body) -> bool {
    let list = &body.parameters.list;
    let is_direct = |param: &Param| match param.conversion.shape.form {
        Form::Number(_) | Form::Flag(_) | Form::Enum(..) => !param.conversion.shape.by_reference,
        Form::Text(framing) | Form::Buffer { framing, item: None, writable: false } => {
            !matches!(framing, Framing::Counted(length) if length.range().1 < isize::MAX as u64)
        }
        Form::Bytes(_) | Form::Object | Form::Instance(_) => true,
        _ => false,
    };
    let is_object = |param: &Param| matches!(param.conversion.shape.form, Form::Object | Form::Instance(_));
    matches!(body.action, Action::Thunk(_))
        && list.len() <= MAX_UNROLLED
        && list.iter().all(is_direct)
        && !body.parameters.has_extras
        && (!body.has_receiver() || list.first().is_some_and(is_object))
}

/// An array of a function's instances for each shape of result.
macro_rules! for_each_result {
    ($function:ident, $pins:literal) => { for_each_result!($function, $pins, 0 1 2 3 4 5 6 7 8) };
    ($function:ident, $pins:literal, $($shape:literal)*) => { [$($function::<N, SHAPES, $shape, $pins>),*] };
}

pub(super) fn entries_for(body: &Body) -> Option<(ffi::vectorcallfunc, SlotEntry)> {
    is_quick(body).then(|| specialised!(&body.parameters.list, entries::<N, SHAPES>(body)))?
}

fn entries<const N: usize, const SHAPES: u32>(body: &Body) -> (ffi::vectorcallfunc, SlotEntry) {
    type ByResult<T> = [T; ANY_RESULT + 1];
    let Parameters { positional, required, .. } = body.parameters;
    let (result, is_plain) = (body.results.shape(), body.care.need == Need::Nothing);
    if positional != N || required != N && N > 2 {
        return (flexible::<N, SHAPES>, by_vectorcall);
    }
    if const { N > 0 && N <= 2 && SHAPES & Quick::ANY == Quick::POINTER } {
        if is_plain || body.care.pins_first() {
            let straights: [ByResult<ffi::vectorcallfunc>; 2] =
                [for_each_result!(straight, true), for_each_result!(straight, false)];
            let slots: [ByResult<SlotEntry>; 2] = [for_each_result!(of_slot, true), for_each_result!(of_slot, false)];
            return (straights[usize::from(is_plain)][result], slots[usize::from(is_plain)][result]);
        }
    } else if const { N <= 2 } && is_plain {
        let straights: ByResult<ffi::vectorcallfunc> = for_each_result!(straight, false);
        return (straights[result], by_vectorcall);
    }
    (straight::<N, SHAPES, ANYHOW, false>, by_vectorcall)
}

/// Whether [`of_receiver`] can take it.
pub(super) fn takes_receiver_alone(body: &Body) -> bool {
    let is_pointer = matches!(&*body.parameters.list, [only] if only.quick.shape() == Quick::POINTER);
    let is_light = body.care.need == Need::Nothing || body.care.pins_first();
    is_quick(body) && is_pointer && is_light && body.parameters.positional == 1
}

/// For a slot that wants no object as its result. `None`, with nothing done, for anything unusual.
///
/// # Safety
/// [`takes_receiver_alone`] holds.
#[inline(always)]
pub(super) unsafe fn of_receiver<T: Outcome>(body: Kept<Body>, receiver: &Object) -> Option<PyResult<T>> {
    let mut values = [MaybeUninit::uninit()];
    // SAFETY: the caller's promise.
    unsafe {
        body.parameters.fill_straight::<1, { Quick::POINTER }>([receiver], &mut values)?;
        let values = values.as_ptr().cast();
        Some(match body.care.need {
            Need::Nothing => plainly::<ANY_RESULT, T>(body, values, None),
            _ => pinning::<1, ANY_RESULT, T>(body, values),
        })
    }
}

/// # Safety
/// The body is quick, `values` are its arguments, and [`entries`] chose the constants for it.
#[inline(always)]
unsafe fn finish<const N: usize, const RESULT: usize, const PINS: bool>(
    body: Kept<Body>,
    values: &[MaybeUninit<TrValue>; N],
    operand: Option<&Object>,
) -> *mut ffi::PyObject {
    let values = values.as_ptr().cast();
    // SAFETY: the caller's promise.
    let result = unsafe {
        if const { RESULT == ANYHOW } {
            anyhow(body, values)
        } else if const { PINS } {
            pinning::<N, RESULT, Owned>(body, values)
        } else {
            plainly::<RESULT, Owned>(body, values, operand)
        }
    };
    result.map_or(null_mut(), Owned::into_ptr)
}

/// Every argument in order, each of the commonest type.
unsafe extern "C" fn straight<const N: usize, const SHAPES: u32, const RESULT: usize, const PINS: bool>(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a function that `entries` chose this for.
    unsafe {
        let (body, arguments) =
            (Function::at(function).quick_body().unwrap_unchecked(), Arguments::new(start, count, names));
        if !body.parameters.are_all_in::<N>(arguments) {
            return flexible::<N, SHAPES>(function, start, count, names);
        }
        let mut values = [MaybeUninit::uninit(); N];
        match body.parameters.fill_straight::<N, SHAPES>(arguments.array(), &mut values) {
            Some(()) => finish::<N, RESULT, PINS>(body, &values, None),
            None => rarely(widest(function, start, N, null_mut(), body)),
        }
    }
}

/// As [`straight`], as a [`SlotEntry`].
unsafe extern "C" fn of_slot<const N: usize, const SHAPES: u32, const RESULT: usize, const PINS: bool>(
    first: &Object,
    second: Option<&Object>,
    function: &Function,
) -> *mut ffi::PyObject {
    let (objects, mut values) =
        (std::array::from_fn(|index| [first, second.unwrap_or(first)][index]), [MaybeUninit::uninit(); N]);
    // SAFETY: `entries` chose this for the function.
    unsafe {
        let body = function.quick_body().unwrap_unchecked();
        if second.is_some() != (N == 2) || body.parameters.fill_straight::<N, SHAPES>(objects, &mut values).is_none() {
            return rarely(by_vectorcall(first, second, function));
        }
        finish::<N, RESULT, PINS>(body, &values, Some(first))
    }
}

/// The [`SlotEntry`] that serves any function.
#[inline(never)]
pub(super) extern "C" fn by_vectorcall(
    first: &Object,
    second: Option<&Object>,
    function: &Function,
) -> *mut ffi::PyObject {
    function.call(Arguments::of(&[first, second.unwrap_or(first)][..1 + usize::from(second.is_some())]))
}

/// The first arguments in order, and defaults for the rest.
#[inline(never)]
unsafe extern "C" fn flexible<const N: usize, const SHAPES: u32>(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: as for `straight`.
    unsafe {
        let body = Function::at(function).quick_body().unwrap_unchecked();
        match body.parameters.by_position::<N>(Arguments::new(start, count, names)) {
            Some(arguments) => leading::<N, SHAPES>(function, arguments, body),
            None => named::<N, SHAPES>(function, start, count, names, body),
        }
    }
}

/// # Safety
/// `body` is a quick overload of the function, with parameters of this number and shape. There are no keywords.
#[inline(always)]
unsafe fn leading<const N: usize, const SHAPES: u32>(
    function: *mut ffi::PyObject,
    arguments: Arguments,
    body: Kept<Body>,
) -> *mut ffi::PyObject {
    let mut values = [MaybeUninit::uninit(); N];
    // SAFETY: the caller's promise.
    unsafe {
        match body.parameters.fill_leading::<N, SHAPES>(arguments, &mut values) {
            Some(()) => finish::<N, ANYHOW, false>(body, &values, None),
            None => rarely(widest(function, arguments.start(), arguments.positional(), null_mut(), body)),
        }
    }
}

/// Keywords in order, with defaults between them.
#[inline(never)]
unsafe extern "C" fn named<const N: usize, const SHAPES: u32>(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
    body: Kept<Body>,
) -> *mut ffi::PyObject {
    let mut values = [MaybeUninit::uninit(); N];
    // SAFETY: a vectorcall of a function with this quick body, whose parameters are of this number and shape.
    unsafe {
        match body.parameters.fill_named::<N, SHAPES>(Arguments::new(start, count, names), &mut values) {
            Some(()) => finish::<N, ANYHOW, false>(body, &values, None),
            None => rarely(widest(function, start, count, names, body)),
        }
    }
}

/// Keywords in any order, and every conversion that runs no code.
#[inline(never)]
unsafe extern "C" fn widest(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
    body: Kept<Body>,
) -> *mut ffi::PyObject {
    let mut values = [MaybeUninit::uninit(); MAX_UNROLLED];
    // SAFETY: a vectorcall of a function with this quick body.
    guard(|| unsafe {
        Ok(match body.parameters.fill_widely(Arguments::new(start, count, names), &mut values) {
            Some(()) => finish::<_, ANYHOW, false>(body, &values, None),
            None => general::entry(function, start, count, names),
        })
    })
}

/// For overloads that the arguments' exact types are enough to choose between.
pub(super) fn entry_for_overloads(mut bodies: impl Iterator<Item = &'static Body>) -> Option<ffi::vectorcallfunc> {
    let is_fit = |body: &Body| is_quick(body) && body.parameters.list.iter().all(Quick::is_decisive);
    bodies.all(is_fit).then_some(overloaded)
}

unsafe extern "C" fn overloaded(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    type Path =
        unsafe extern "C" fn(*mut ffi::PyObject, *const *mut ffi::PyObject, usize, Kept<Body>) -> *mut ffi::PyObject;
    unsafe extern "C" fn path<const N: usize>(
        function: *mut ffi::PyObject,
        start: *const *mut ffi::PyObject,
        count: usize,
        body: Kept<Body>,
    ) -> *mut ffi::PyObject {
        // SAFETY: as below.
        unsafe { leading::<N, ANY_SHAPES>(function, Arguments::new(start, count, null_mut()), body) }
    }
    macro_rules! paths {
        ($($count:literal)*) => { [$(path::<$count>),*] };
    }
    static PATHS: [Path; MAX_UNROLLED + 1] = paths!(0 1 2 3 4 5 6 7 8);
    // SAFETY: a vectorcall of a function that `entry_for_overloads` chose this for.
    unsafe {
        let (first, arguments) =
            (Function::at(function).quick_body().unwrap_unchecked(), Arguments::new(start, count, names));
        let (given, receiver) = (arguments.all(), usize::from(first.has_receiver()));
        let mut next = Some(first).filter(|_| names.is_null());
        while let Some(body) = next {
            let Parameters { list, positional, required, .. } = &body.parameters;
            if (*required..=*positional).contains(&given.len())
                && (receiver..given.len()).all(|index| list.get_unchecked(index).quick.is_exactly(given[index]))
            {
                return PATHS.get_unchecked(list.len())(function, start, count, body);
            }
            next = body.overload.next.get().and_then(|overload| overload.resolved());
        }
        general::entry(function, start, count, names)
    }
}
