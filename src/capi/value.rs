//! Objects from C values, and C values from objects.

use super::boundary::{TrObject, array, borrowed, enter, enter_with, missing, producing, unless_raised};
use crate::abi::{
    TR_IS_BOOL, TR_IS_BYTES, TR_IS_FLOAT, TR_IS_INT, TR_IS_NONE, TR_IS_OTHER, TR_IS_STR, TrBytes, TrText,
};
use crate::host::{self, Owned, PyResult, builtin, ffi, py, raise, status};
use crate::model::Scalar;
use crate::runtime::convert::{Argument, Kind, Reject, kinds::Number};
use std::ffi::{c_char, c_void};
use std::ptr::NonNull;

/// Returns `None`; `TR_NONE` is short for this.
///
/// Ownership: borrowed, for good. To return it as a `TrObject *`, retain it.
#[unsafe(no_mangle)]
pub extern "C" fn TrObject_None() -> *mut TrObject {
    host::none().ptr()
}

/// Returns `NotImplemented`; `TR_NOT_IMPLEMENTED` is short for this.
///
/// Ownership: borrowed, for good.
#[unsafe(no_mangle)]
pub extern "C" fn TrObject_NotImplemented() -> *mut TrObject {
    host::not_implemented().ptr()
}

/// Makes an `int`.
///
/// Ownership: like every `TrObject_From*` and `TrObject_New*`, it returns a new reference.
///
/// Errors: NULL, with an exception raised. Like every `TrObject_*` that can fail, it does nothing and fails if an
/// exception is already raised, so a run of calls needs only one check.
#[unsafe(no_mangle)]
pub extern "C" fn TrObject_FromInt(value: i64) -> *mut TrObject {
    producing(|| host::int(value))
}

/// Makes an `int` from an unsigned value.
#[unsafe(no_mangle)]
pub extern "C" fn TrObject_FromUnsigned(value: u64) -> *mut TrObject {
    producing(|| host::unsigned(value))
}

/// Makes a `float`.
#[unsafe(no_mangle)]
pub extern "C" fn TrObject_FromFloat(value: f64) -> *mut TrObject {
    producing(|| host::float(value))
}

/// Gives `True` or `False`.
#[unsafe(no_mangle)]
pub extern "C" fn TrObject_FromBool(value: bool) -> *mut TrObject {
    producing(|| Ok(host::boolean(value).to_owned()))
}

/// Makes a `str` from `size` bytes of UTF-8. `TrObject_FromString` takes them up to a NUL.
///
/// NULL: `data` may be if `size` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_FromText(data: *const c_char, size: usize) -> *mut TrObject {
    // SAFETY: C passes NULL or `size` readable bytes.
    producing(|| host::decode(unsafe { array(data.cast(), size) }?))
}

/// Makes a `bytes`.
///
/// NULL: `data` may be if `size` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_FromBytes(data: *const c_void, size: usize) -> *mut TrObject {
    // SAFETY: C passes NULL or `size` readable bytes.
    producing(|| host::bytes(unsafe { array(data.cast(), size) }?))
}

/// Makes a tuple.
///
/// Ownership: takes over every item, also when it fails, so new objects can be passed as they are made.
///
/// NULL: a NULL item stands for the failure of the call that made it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_NewTuple(items: *const *mut TrObject, count: usize) -> *mut TrObject {
    enter(|| {
        // SAFETY: C passes NULL or an array of `count` pointers.
        let items = unsafe { array(items, count) }?;
        // SAFETY: each is NULL or an object.
        let tuple = producing(|| host::tuple(items.iter().map(|&item| Ok(unsafe { borrowed(item) }?.to_owned()))));
        // SAFETY: the caller gave up each.
        items.iter().for_each(|&item| drop(unsafe { Owned::from_raw(item) }));
        Ok(tuple)
    })
}

/// Makes an empty list.
#[unsafe(no_mangle)]
pub extern "C" fn TrObject_NewList() -> *mut TrObject {
    producing(host::list)
}

/// Makes an empty dict.
#[unsafe(no_mangle)]
pub extern "C" fn TrObject_NewDict() -> *mut TrObject {
    producing(host::dict)
}

/// Adds an item to the end of a list, and returns 0.
///
/// Ownership: takes over `item`, also when it fails.
///
/// Errors: -1, with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Append(list: *mut TrObject, item: *mut TrObject) -> i32 {
    enter_with(|attached| {
        // SAFETY: the caller gave it up.
        let item = unsafe { Owned::from_raw(item) }.map_err(|_| missing("item"))?;
        // SAFETY: NULL or an object.
        let list = attached.check_raised().and_then(|()| unsafe { borrowed(list) })?;
        if !list.type_has(ffi::Py_TPFLAGS_LIST_SUBCLASS) {
            return Err(raise!(PyExc_TypeError, "expected a list, not {}", list.type_name()));
        }
        // SAFETY: the flag says that it is a list.
        unsafe { host::append(list, item) }.map(|()| 0)
    })
}

/// # Safety
/// `object` is NULL or an object, and `out` is NULL or has room for a `T`.
unsafe fn read<T>(object: *mut TrObject, out: *mut T, convert: impl FnOnce(&host::Object) -> PyResult<T>) -> bool {
    // SAFETY: `object` is NULL or a live object, and `out` is NULL or a writable `T`.
    unless_raised(|| unsafe {
        let out = NonNull::new(out).ok_or_else(|| missing("place for the value"))?;
        convert(borrowed(object)?).map(|value| out.write(value)).map(|()| true)
    })
}

/// Gives its bits.
fn number_in(object: &host::Object, scalar: Scalar) -> PyResult<u64> {
    Number(scalar).convert_any(object).map(Argument::bits).map_err(|reject| match reject {
        Reject::Raised => host::Raised,
        Reject::Range(_) => raise!(PyExc_OverflowError, "the value does not fit in a C {}", scalar.c_name()),
        _ => raise!(PyExc_TypeError, "expected {}, not {}", Number(scalar).name(), object.type_name()),
    })
}

/// Reads an integer into `*value`, and returns true.
///
/// Errors: false, with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_AsInt(object: *mut TrObject, value: *mut i64) -> bool {
    // SAFETY: C passes a live object and a variable to write to, or NULL for either.
    unsafe { read(object, value, |object| Ok(number_in(object, Scalar::I64)? as i64)) }
}

/// Reads an integer that is not negative into `*value`, and returns true.
///
/// Errors: false, with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_AsUnsigned(object: *mut TrObject, value: *mut u64) -> bool {
    // SAFETY: C passes a live object and a variable to write to, or NULL for either.
    unsafe { read(object, value, |object| number_in(object, Scalar::U64)) }
}

/// Reads a real number into `*value`, and returns true.
///
/// Errors: false, with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_AsFloat(object: *mut TrObject, value: *mut f64) -> bool {
    // SAFETY: C passes a live object and a variable to write to, or NULL for either.
    unsafe { read(object, value, |object| number_in(object, Scalar::F64).map(f64::from_bits)) }
}

/// Points `*text` at the UTF-8 of a `str`, which a NUL follows, and returns true.
///
/// Ownership: the text lasts as long as the object.
///
/// Errors: false, with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_AsText(object: *mut TrObject, text: *mut TrText) -> bool {
    let convert = |object: &host::Object| match object.type_has(ffi::Py_TPFLAGS_UNICODE_SUBCLASS) {
        true => object.text().map(|text| TrText { data: text.as_ptr().cast(), size: text.len() }),
        false => Err(raise!(PyExc_TypeError, "expected str, not {}", object.type_name())),
    };
    // SAFETY: C passes a live object and a variable to write to, or NULL for either.
    unsafe { read(object, text, convert) }
}

/// Points `*bytes` at the contents of a `bytes`, and returns true.
///
/// Ownership: they last as long as the object.
///
/// Errors: false, with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_AsBytes(object: *mut TrObject, bytes: *mut TrBytes) -> bool {
    let convert = |object: &host::Object| match object.as_bytes() {
        Some(bytes) => Ok(TrBytes { data: bytes.as_ptr(), size: bytes.len() }),
        None => Err(raise!(PyExc_TypeError, "expected bytes, not {}", object.type_name())),
    };
    // SAFETY: C passes a live object and a variable to write to, or NULL for either.
    unsafe { read(object, bytes, convert) }
}

/// Applies a `slice` to a sequence of `length` items. Sets `*start` and `*step`, and returns how many items it selects.
///
/// Errors: -1, with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_AsSlice(object: *mut TrObject, length: i64, start: *mut i64, step: *mut i64) -> i64 {
    // SAFETY: C passes a live object and two variables, or NULL for any. Only a slice is unpacked.
    unless_raised(|| unsafe {
        let (slice, start, step) = (borrowed(object)?, NonNull::new(start), NonNull::new(step));
        let (start, step) = start.zip(step).ok_or_else(|| missing("place for the start or the step"))?;
        let length = isize::try_from(length).ok().filter(|&length| length >= 0 && ffi::PySlice_Check(slice.ptr()) != 0);
        let length = length
            .ok_or_else(|| raise!(PyExc_TypeError, "expected a slice and a length, not {}", slice.type_name()))?;
        let (mut first, mut stop, mut stride) = (0, 0, 0);
        host::with_recursion_check(|| status(py!(PySlice_Unpack(slice.ptr(), &mut first, &mut stop, &mut stride))))?;
        let count = ffi::PySlice_AdjustIndices(length, &mut first, &mut stop, stride);
        (*start.as_ptr(), *step.as_ptr()) = (first as i64, stride as i64);
        Ok(count as i64)
    })
}

/// Returns which `TR_IS_*` the object is, for a `switch`. A subclass counts as its base, but a `bool` is no `int`. No
/// Python code runs, and this works with an exception raised.
///
/// Errors: -1, with an exception raised, for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_Classify(object: *mut TrObject) -> i32 {
    fn of_class(is: impl Fn(&host::Object) -> bool) -> Option<i32> {
        let classes = [
            (builtin!(PyBool_Type), TR_IS_BOOL),
            (builtin!(PyLong_Type), TR_IS_INT),
            (builtin!(PyUnicode_Type), TR_IS_STR),
            (builtin!(PyFloat_Type), TR_IS_FLOAT),
            (builtin!(PyBytes_Type), TR_IS_BYTES),
        ];
        classes.into_iter().find(|(class, _)| is(class)).map(|(_, answer)| answer)
    }
    // SAFETY: C passes NULL or a live object.
    let exact = match unsafe { host::Object::maybe(object) } {
        // Comparing addresses needs no GIL.
        Some(object) if object.is_none() => Some(TR_IS_NONE),
        object => object.and_then(|object| of_class(|class| object.class().is(class))),
    };
    // SAFETY: C passes NULL or a live object.
    let derived = || unsafe { borrowed(object) }.map(|it| of_class(|class| it.has_type(class)).unwrap_or(TR_IS_OTHER));
    exact.unwrap_or_else(|| enter(derived))
}

/// Points `*bytes` at the memory of any object that has a contiguous buffer, and returns an object that holds it there.
///
/// Ownership: a new reference. The memory lasts, and cannot be resized, until that is released.
///
/// Errors: NULL, with an exception raised: `TypeError` if the object has no buffer, and `BufferError` if its bytes do
/// not lie in C order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrObject_HoldBuffer(object: *mut TrObject, bytes: *mut TrBytes) -> *mut TrObject {
    // SAFETY: C passes NULL or a live object, and NULL or room for the result.
    producing(|| unsafe {
        let out = std::ptr::NonNull::new(bytes).ok_or_else(|| missing("place for the value"))?;
        let (holder, data, size) = host::hold_buffer(borrowed(object)?.to_owned())?;
        out.write(TrBytes { data, size });
        Ok(holder)
    })
}
