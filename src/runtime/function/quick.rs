//! The call paths for arguments that convert without running code, specialised for each shape of signature.
//!
//! There are three, from the narrowest to the widest. Whatever one cannot do it leaves, untouched, to the next, and
//! the last to the general path. The first two cannot panic outside their cold parts, which have guards of their own.

use super::binding::MAX_UNROLLED;
use super::result::{ANY_RESULT, Outcome};
use super::run::{care_of, carefully, plainly};
use super::{Action, Arguments, Body, Function, Parameters, general};
use crate::host::{Object, Owned, PyResult, ffi, guard, rarely};
use crate::model::flags::*;
use crate::model::form::{Form, Framing};
use crate::runtime::abi::TrValue;
use crate::runtime::convert::{Param, Quick};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

pub(crate) const ANY_SHAPES: u32 = u32::MAX;

/// In place of a result's shape: any result, of a function that needs care.
const CAREFUL: usize = ANY_RESULT + 1;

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

/// Whether a call needs nothing kept or released.
fn is_quick(body: &Body) -> bool {
    let list = &body.parameters.list;
    let is_direct = |param: &Param| match param.conversion.shape.form {
        Form::Number(_) | Form::Flag(_) => !param.conversion.shape.by_reference,
        Form::Text(_) | Form::Bytes(_) | Form::Object | Form::Instance(_) => true,
        Form::Buffer { framing, .. } => framing == Framing::Sized,
        _ => false,
    };
    matches!(body.action, Action::Thunk(_))
        && body.care.is_some()
        && body.width == list.len()
        && body.width <= MAX_UNROLLED
        && list.iter().all(is_direct)
        && !(body.parameters.has_extras || body.flags().has(TR_RELEASE_GIL | TR_RESIZES))
        && !body.results.main.shape.by_reference
}

pub(super) fn entry_for(body: &Body) -> Option<ffi::vectorcallfunc> {
    if !is_quick(body) {
        return None;
    }
    let Parameters { positional, required, .. } = body.parameters;
    let result = if body.care?.is_needed { CAREFUL } else { body.results.shape() };
    specialised!(&body.parameters.list, {
        macro_rules! for_each_result {
            ($($shape:literal)*) => { [$(straight::<N, SHAPES, $shape>),*] };
        }
        let straights: [ffi::vectorcallfunc; CAREFUL + 1] = if const { N <= 2 } {
            for_each_result!(0 1 2 3 4 5 6 7 8 9)
        } else {
            [straight::<N, SHAPES, ANY_RESULT>; CAREFUL + 1]
        };
        let is_straight = positional == N && (required == N || N <= 2);
        if is_straight { straights[result] } else { flexible_entry::<N, SHAPES> }
    })
}

/// Whether [`of_receiver`] can take it.
pub(super) fn takes_receiver_alone(body: &Body) -> bool {
    let is_pointer = matches!(&*body.parameters.list, [only] if only.quick.shape() == Quick::POINTER);
    is_quick(body) && is_pointer && body.parameters.positional == 1
}

/// For a slot that wants no object as its result. `None`, with nothing done, for anything unusual.
///
/// # Safety
/// [`takes_receiver_alone`] holds.
#[inline(always)]
pub(super) unsafe fn of_receiver<T: Outcome>(body: &Body, receiver: &Object) -> Option<PyResult<T>> {
    let mut values = [MaybeUninit::uninit()];
    // SAFETY: the caller's promise.
    unsafe {
        body.parameters.fill_straight::<1, { Quick::POINTER }>([receiver], &mut values)?;
        let values = values.as_ptr().cast();
        Some(if care_of(body).is_needed { carefully(body, values) } else { plainly::<ANY_RESULT, T>(body, values) })
    }
}

/// # Safety
/// The body is quick, and `values` are its arguments.
#[inline(always)]
unsafe fn finish(body: &Body, values: &[MaybeUninit<TrValue>]) -> *mut ffi::PyObject {
    #[inline(never)]
    unsafe extern "C" fn with_care(body: &Body, values: *const TrValue) -> *mut ffi::PyObject {
        // SAFETY: as for `finish`.
        unsafe { carefully(body, values) }.map_or(null_mut(), Owned::into_ptr)
    }
    // SAFETY: the caller's promise.
    unsafe {
        if care_of(body).is_needed {
            return with_care(body, values.as_ptr().cast());
        }
        plainly::<ANY_RESULT, Owned>(body, values.as_ptr().cast()).map_or(null_mut(), Owned::into_ptr)
    }
}

/// Every argument by position, each of the commonest type.
unsafe extern "C" fn straight<const N: usize, const SHAPES: u32, const RESULT: usize>(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a function that `entry_for` chose this for.
    unsafe {
        let body = Function::at(function).quick_body().unwrap_unchecked();
        let Some(objects) = Arguments::new(start, count, names).exactly::<N>() else {
            return rarely(flexible::<N, SHAPES, true>(function, start, count, names, body));
        };
        let mut values = [MaybeUninit::uninit(); N];
        if body.parameters.fill_straight::<N, SHAPES>(objects, &mut values).is_none() {
            return rarely(widest(function, start, N, null_mut(), body));
        }
        if const { N > 2 } {
            finish(body, &values)
        } else if const { RESULT == CAREFUL } {
            carefully(body, values.as_ptr().cast()).map_or(null_mut(), Owned::into_ptr)
        } else {
            plainly::<RESULT, Owned>(body, values.as_ptr().cast()).map_or(null_mut(), Owned::into_ptr)
        }
    }
}

unsafe extern "C" fn flexible_entry<const N: usize, const SHAPES: u32>(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: as for `straight`.
    unsafe {
        let body = Function::at(function).quick_body().unwrap_unchecked();
        if const { SHAPES == ANY_SHAPES } && names.is_null() {
            return flexible::<N, ANY_SHAPES, false>(function, start, count, names, body);
        }
        flexible::<N, SHAPES, true>(function, start, count, names, body)
    }
}

/// Defaults, and if `NAMED` keywords in order. `body` is one of the function's overloads.
#[inline(never)]
unsafe extern "C" fn flexible<const N: usize, const SHAPES: u32, const NAMED: bool>(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
    body: &Body,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a function with this quick body, whose parameters are of this number and shape.
    unsafe {
        let (arguments, mut values) = (Arguments::new(start, count, names), [MaybeUninit::uninit(); N]);
        let names = if NAMED { names } else { null_mut() };
        match body.parameters.fill::<N, SHAPES, NAMED>(arguments, &mut values) {
            Some(()) => finish(body, &values),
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
    body: &Body,
) -> *mut ffi::PyObject {
    let mut values = [MaybeUninit::uninit(); MAX_UNROLLED];
    // SAFETY: as for `flexible`.
    guard(|| unsafe {
        Ok(match body.parameters.fill_widely(Arguments::new(start, count, names), &mut values) {
            Some(()) => finish(body, &values),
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
    type Path = unsafe extern "C" fn(
        *mut ffi::PyObject,
        *const *mut ffi::PyObject,
        usize,
        *mut ffi::PyObject,
        &Body,
    ) -> *mut ffi::PyObject;
    macro_rules! paths {
        ($($count:literal)*) => { [$(flexible::<$count, ANY_SHAPES, false>),*] };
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
                return PATHS.get_unchecked(body.width)(function, start, count, names, body);
            }
            next = body.overload.next.get().and_then(|overload| overload.resolved());
        }
        general::entry(function, start, count, names)
    }
}
