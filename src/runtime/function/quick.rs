//! The call paths for arguments that convert without running code, specialised for each shape of signature.
//!
//! There are three, from the narrowest to the widest. Whatever one cannot do it leaves, untouched, to the next, and
//! the last to the general path.

use super::binding::MAX_UNROLLED;
use super::result::ANY_RESULT;
use super::{Action, Arguments, Body, Function, Parameters, Purpose, general};
use crate::host::{self, FREE_THREADED, Object, Owned, PyResult, exit::parking, ffi, guard, rarely};
use crate::model::flags::*;
use crate::model::form::{Form, Framing};
use crate::runtime::abi::TrValue;
use crate::runtime::convert::{Param, Quick};
use std::mem::MaybeUninit;

pub(crate) const ANY_SHAPES: u32 = u32::MAX;

/// Evaluates `$pick`, which may name the constants `N` and `SHAPES`, for a list of parameters. Short lists and lists
/// of numbers get their own shapes; the others, up to eight, get [`ANY_SHAPES`].
macro_rules! specialised {
    ($list:expr, $pick:expr) => {
        $crate::runtime::function::specialised!(@match $list, $pick,
            [0 0] [1 0] [1 1] [1 2] [2 0] [2 1] [2 2] [2 4] [2 5] [2 6] [2 8] [2 9] [2 10]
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

fn is_instance(param: &Param) -> bool {
    matches!(param.conversion.shape.form, Form::Instance(_))
}

/// Whether a call needs nothing kept, claimed or released.
fn is_quick(body: &Body) -> bool {
    let (list, result) = (&body.parameters.list, &body.results.main.shape);
    let is_direct = |param: &Param| match param.conversion.shape.form {
        Form::Instance(class) => !class.guard.counts_calls(),
        Form::Number(_) | Form::Flag(_) => !param.conversion.shape.by_reference,
        Form::Text(_) | Form::Bytes(_) | Form::Object => true,
        Form::Buffer { framing, .. } => framing == Framing::Sized,
        _ => false,
    };
    let returns_receiver = body.overload.purpose == Purpose::InPlace && matches!(result.form, Form::Nothing);
    let locks_many = FREE_THREADED && list.iter().filter(|param| is_instance(param)).count() > 2;
    matches!(body.action, Action::Thunk(_))
        && body.width == list.len()
        && list.iter().all(is_direct)
        && !(body.parameters.has_extras || body.flags().has(TR_RELEASE_GIL | TR_RESIZES))
        && !(returns_receiver || result.by_reference || locks_many)
}

pub(super) fn entry_for(body: &Body) -> Option<ffi::vectorcallfunc> {
    if !is_quick(body) {
        return None;
    }
    let is_straight = body.parameters.positional == body.width;
    specialised!(&body.parameters.list, {
        let own_results: [ffi::vectorcallfunc; 3] = if const { N <= 2 && (SHAPES != ANY_SHAPES || N == 1) } {
            [straight::<N, SHAPES, 0>, straight::<N, SHAPES, 1>, straight::<N, SHAPES, 2>]
        } else {
            [straight::<N, SHAPES, ANY_RESULT>; 3]
        };
        match own_results.get(body.results.shape()) {
            _ if !is_straight => flexible::<N, SHAPES> as ffi::vectorcallfunc,
            own => own.copied().unwrap_or(straight::<N, SHAPES, ANY_RESULT>),
        }
    })
}

/// # Safety
/// The body is quick, `values` are its arguments, and `RESULT` is its result's shape or any.
#[inline(always)]
unsafe fn run<const N: usize, const RESULT: usize>(
    body: &Body,
    objects: [Option<&Object>; N],
    values: &[MaybeUninit<TrValue>; N],
) -> PyResult<Owned> {
    // SAFETY: the caller's promise.
    let run = || unsafe {
        let Action::Thunk(thunk) = body.action else { std::hint::unreachable_unchecked() };
        body.results.produce::<RESULT>(body, |result| {
            parking(|| thunk(std::ptr::null_mut(), values.as_ptr().cast(), result.cast()));
            None
        })
    };
    if FREE_THREADED {
        let instances = objects.iter().zip(&body.parameters.list).filter(|(_, param)| is_instance(param));
        let mut instances = instances.filter_map(|(object, _)| *object);
        if let Some(first) = instances.next() {
            return host::locked_pair(first, instances.next().unwrap_or(first), run);
        }
    }
    run()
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
        let (body, arguments) =
            (Function::at(function).quick_body().unwrap_unchecked(), Arguments::new(start, count, names));
        if !Parameters::is_straight::<N>(arguments) {
            return flexible::<N, SHAPES>(function, start, count, names);
        }
        let mut values = [MaybeUninit::uninit(); N];
        let Some(objects) = body.parameters.fill_straight::<N, SHAPES>(arguments, &mut values) else {
            return rarely(widest::<N>(function, start, N, std::ptr::null_mut(), body));
        };
        guard(|| run::<N, RESULT>(body, objects, &values).map(Owned::into_ptr))
    }
}

/// Defaults, and keywords in order.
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
        if SHAPES == ANY_SHAPES {
            return widest::<N>(function, start, count, names, body);
        }
        let mut values = [MaybeUninit::uninit(); N];
        let Some(objects) = body.parameters.fill::<N, SHAPES>(Arguments::new(start, count, names), &mut values) else {
            return rarely(widest::<N>(function, start, count, names, body));
        };
        guard(|| run::<N, ANY_RESULT>(body, objects, &values).map(Owned::into_ptr))
    }
}

/// Every conversion that runs no code. `body` is one of the function's overloads.
#[inline(never)]
unsafe extern "C" fn widest<const N: usize>(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
    body: &Body,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a function with this quick body, which has `N` parameters.
    unsafe {
        let mut values = [MaybeUninit::uninit(); N];
        let Some(objects) = body.parameters.fill::<N, ANY_SHAPES>(Arguments::new(start, count, names), &mut values)
        else {
            return rarely(general::entry(function, start, count, names));
        };
        guard(|| run::<N, ANY_RESULT>(body, objects, &values).map(Owned::into_ptr))
    }
}

/// For overloads that the arguments' exact types are enough to choose between.
pub(super) fn entry_for_overloads(mut bodies: impl Iterator<Item = &'static Body>) -> Option<ffi::vectorcallfunc> {
    let is_fit = |body: &Body| {
        is_quick(body) && body.width <= MAX_UNROLLED && body.parameters.list.iter().all(Quick::is_decisive)
    };
    bodies.all(is_fit).then_some(overloaded)
}

unsafe extern "C" fn overloaded(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    let widests = [
        widest::<0>,
        widest::<1>,
        widest::<2>,
        widest::<3>,
        widest::<4>,
        widest::<5>,
        widest::<6>,
        widest::<7>,
        widest::<8>,
    ];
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
                return widests.get_unchecked(body.width)(function, start, count, names, body);
            }
            next = body.overload.next.get().and_then(|overload| overload.resolved());
        }
        general::entry(function, start, count, names)
    }
}
