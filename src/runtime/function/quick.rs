//! The call paths for arguments that convert without running code, specialised for each shape of signature.
//!
//! There are three, from the narrowest to the widest. Whatever one cannot do it leaves, untouched, to the next, and
//! the last to the general path. The first two cannot panic outside their cold parts, which have guards of their own.

use super::binding::MAX_UNROLLED;
use super::result::ANY_RESULT;
use super::{Action, Arguments, Body, Function, Parameters, Purpose, general};
use crate::host::{self, FREE_THREADED, Object, Owned, PyResult, exit::parking, ffi, guard, rarely};
use crate::model::flags::*;
use crate::model::form::{Form, Framing};
use crate::runtime::abi::TrValue;
use crate::runtime::class::{Class, Guard, Intent, claiming};
use crate::runtime::convert::{Param, Quick};
use crate::runtime::keeper::Kept;
use std::mem::MaybeUninit;

pub(crate) const ANY_SHAPES: u32 = u32::MAX;

/// Tells [`guarded`] to give up its claim and take the general path, whose conversions can run any code.
const DECLINED: *mut ffi::PyObject = std::ptr::dangling_mut();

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

/// The class of the first argument, if that has to be claimed.
fn guarded_first(body: &Body) -> Option<Kept<Class>> {
    match body.parameters.list.first()?.conversion.shape.form {
        Form::Instance(class) if class.guard != Guard::Open => Some(class),
        _ => None,
    }
}

/// Whether a call needs nothing kept or released, and nothing claimed but its first argument.
fn is_quick(body: &Body) -> bool {
    let (list, result) = (&body.parameters.list, &body.results.main.shape);
    let is_direct = |param: &Param| match param.conversion.shape.form {
        Form::Instance(class) => !class.guard.counts_calls() || param.place == 0,
        Form::Number(_) | Form::Flag(_) => !param.conversion.shape.by_reference,
        Form::Text(_) | Form::Bytes(_) | Form::Object => true,
        Form::Buffer { framing, .. } => framing == Framing::Sized,
        _ => false,
    };
    let returns_receiver = body.overload.purpose == Purpose::InPlace && matches!(result.form, Form::Nothing);
    let most_locked = if guarded_first(body).is_some() { 1 } else { 2 };
    let locks_many = FREE_THREADED && list.iter().filter(|param| is_instance(param)).count() > most_locked;
    matches!(body.action, Action::Thunk(_))
        && body.overload.purpose != Purpose::Constructor
        && body.width == list.len()
        && list.iter().all(is_direct)
        && !(body.parameters.has_extras || body.flags().has(TR_RELEASE_GIL | TR_RESIZES))
        && !(returns_receiver || result.by_reference || locks_many)
}

pub(super) fn entry_for(body: &Body) -> Option<ffi::vectorcallfunc> {
    if !is_quick(body) {
        return None;
    }
    let (is_straight, result) = (body.parameters.positional == body.width, body.results.shape());
    let entry = specialised!(&body.parameters.list, {
        let straights: [ffi::vectorcallfunc; ANY_RESULT + 1] =
            if const { matches!(N, 0..=2) && (SHAPES != ANY_SHAPES || N == 1) } {
                [
                    straight::<N, SHAPES, 0>,
                    straight::<N, SHAPES, 1>,
                    straight::<N, SHAPES, 2>,
                    straight::<N, SHAPES, 3>,
                    straight::<N, SHAPES, ANY_RESULT>,
                ]
            } else if const { SHAPES != ANY_SHAPES } {
                [straight::<N, SHAPES, ANY_RESULT>; ANY_RESULT + 1]
            } else {
                [flexible_entry::<N, SHAPES>; ANY_RESULT + 1]
            };
        if is_straight { straights[result] } else { flexible_entry::<N, SHAPES> }
    })?;
    body.parameters.once_claimed.get_or_init(|| entry);
    Some(if guarded_first(body).is_some() { guarded } else { entry })
}

/// Claims the first argument, then goes on as if it needed no claim.
unsafe extern "C" fn guarded(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a function that `entry_for` chose this for.
    guard(|| unsafe {
        let (body, arguments) =
            (Function::at(function).quick_body().unwrap_unchecked(), Arguments::new(start, count, names));
        let (class, entry) =
            (guarded_first(body).unwrap_unchecked(), body.parameters.once_claimed.get().unwrap_unchecked());
        let result =
            match arguments.split_first().and_then(|(first, _)| class.part_of(first)).filter(|part| part.is_ready()) {
                Some(_) if !class.guard.counts_calls() => entry(function, start, count, names),
                Some(part) => claiming([part].into_iter(), Intent::Use, || Ok(entry(function, start, count, names)))?,
                None => DECLINED,
            };
        Ok(if result == DECLINED { general::entry(function, start, count, names) } else { result })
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
    let instances = objects.iter().zip(&body.parameters.list).filter(|(_, param)| FREE_THREADED && is_instance(param));
    let mut instances = instances.filter_map(|(object, _)| *object);
    let (first, second) = if FREE_THREADED { (instances.next(), instances.next()) } else { (None, None) };
    // SAFETY: the caller's promise.
    host::locked_some(
        first,
        second,
        #[inline(always)]
        || unsafe {
            let Action::Thunk(thunk) = body.action else { std::hint::unreachable_unchecked() };
            body.results.produce::<RESULT>(
                body,
                #[inline(always)]
                move |result| {
                    parking(|| thunk(std::ptr::null_mut(), values.as_ptr().cast(), result.cast()));
                    None
                },
            )
        },
    )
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
            return rarely(flexible::<N, SHAPES, true>(function, start, count, names, body));
        }
        let mut values = [MaybeUninit::uninit(); N];
        let Some(objects) = body.parameters.fill_straight::<N, SHAPES>(arguments, &mut values) else {
            return rarely(widest(function, start, N, std::ptr::null_mut(), body));
        };
        run::<N, RESULT>(body, objects, &values).map_or(std::ptr::null_mut(), Owned::into_ptr)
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
        let Some(objects) = body.parameters.fill::<N, SHAPES, NAMED>(arguments, &mut values) else {
            return rarely(widest(function, start, count, if NAMED { names } else { std::ptr::null_mut() }, body));
        };
        run::<N, ANY_RESULT>(body, objects, &values).map_or(std::ptr::null_mut(), Owned::into_ptr)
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
        match body.parameters.fill_widely(Arguments::new(start, count, names), &mut values) {
            Some(objects) => run::<MAX_UNROLLED, ANY_RESULT>(body, objects, &values).map(Owned::into_ptr),
            None if guarded_first(body).is_some() => Ok(DECLINED),
            None => Ok(general::entry(function, start, count, names)),
        }
    })
}

/// For overloads that the arguments' exact types are enough to choose between.
pub(super) fn entry_for_overloads(mut bodies: impl Iterator<Item = &'static Body>) -> Option<ffi::vectorcallfunc> {
    let is_fit = |body: &Body| {
        is_quick(body)
            && guarded_first(body).is_none()
            && body.width <= MAX_UNROLLED
            && body.parameters.list.iter().all(Quick::is_decisive)
    };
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
