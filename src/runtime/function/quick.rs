//! The call path for arguments that convert without running code, specialised for each shape of signature.
//! Whatever it cannot do it leaves, untouched, to the general path.

use super::{Action, Arguments, Body, Function, Purpose, general};
use crate::host::{self, FREE_THREADED, Owned, exit::parking, ffi, guard};
use crate::model::flags::*;
use crate::model::form::{Form, Framing};
use crate::runtime::class::Guard;
use crate::runtime::convert::Param;
use std::mem::MaybeUninit;

/// The instance of a generic `entry::<N, SHAPES>` for these parameters. Up to two, each has a shape of its own.
macro_rules! specialised {
    ($entry:ident, $list:expr) => {{
        use $crate::runtime::convert::Quick;
        $crate::runtime::function::specialised!(@pick $entry, $list.len(), Quick::shapes($list),
            [1 0] [1 1] [1 2]
            [2 0] [2 1] [2 2] [2 3] [2 4] [2 5] [2 6] [2 7] [2 8] [2 9] [2 10] [2 11] [2 12] [2 13] [2 14]
            [3 0] [3 21];
            0 1 2 3 4 5 6 7 8)
    }};
    (@pick $entry:ident, $count:expr, $shapes:expr, $([$n:literal $own:literal])*; $($any:literal)*) => {
        match ($count, $shapes) {
            $(($n, $own) => Some($entry::<$n, $own> as $crate::host::ffi::vectorcallfunc),)*
            $(($any, _) => Some($entry::<$any, { u32::MAX }> as $crate::host::ffi::vectorcallfunc),)*
            _ => None,
        }
    };
}
pub(crate) use specialised;

fn is_instance(param: &Param) -> bool {
    matches!(param.conversion.shape.form, Form::Instance(_))
}

pub(super) fn entry_for(body: &Body) -> Option<ffi::vectorcallfunc> {
    let list = &body.parameters.list;
    let is_direct = |param: &Param| match param.conversion.shape.form {
        Form::Instance(class) => class.guard < Guard::Pinned,
        Form::Number(_) | Form::Flag(_) => !param.conversion.shape.by_reference,
        Form::Text(_) | Form::Bytes(_) | Form::Object => true,
        Form::Buffer { framing, .. } => framing == Framing::Sized,
        _ => false,
    };
    let returns_receiver =
        body.overload.purpose == Purpose::InPlace && matches!(body.results.main.shape.form, Form::Nothing);
    let is_quick = matches!(body.action, Action::Thunk(_))
        && body.width == list.len()
        && list.iter().all(is_direct)
        && !(body.parameters.has_extras || body.flags().has(TR_RELEASE_GIL | TR_RESIZES))
        && !(returns_receiver || body.results.main.shape.by_reference)
        && !(FREE_THREADED && list.iter().filter(|param| is_instance(param)).count() > 2);
    specialised!(entry, list).filter(|_| is_quick)
}

unsafe extern "C" fn entry<const N: usize, const SHAPES: u32>(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a function that `entry_for` chose this for, and so has a body with a thunk.
    guard(|| unsafe {
        let body = Function::at(function).quick.get().unwrap_unchecked();
        let Action::Thunk(thunk) = body.action else { std::hint::unreachable_unchecked() };
        let mut values = [MaybeUninit::uninit(); N];
        let Some(objects) = body.parameters.fill::<N, SHAPES>(Arguments::new(start, count, names), &mut values) else {
            return Ok(general::entry(function, start, count, names));
        };
        let run = || {
            body.results.produce(body.overload, |result| {
                parking(|| thunk(std::ptr::null_mut(), values.as_ptr().cast(), result.cast()));
                None
            })
        };
        if FREE_THREADED {
            let instances = objects.iter().zip(&body.parameters.list).filter(|(_, param)| is_instance(param));
            let mut instances = instances.filter_map(|(object, _)| *object);
            if let Some(first) = instances.next() {
                return host::locked_pair(first, instances.next().unwrap_or(first), run).map(Owned::into_ptr);
            }
        }
        run().map(Owned::into_ptr)
    })
}
