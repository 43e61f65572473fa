//! C's numbers: at their own width in memory, and widened in a `TrValue`.

use super::Reject;
use super::numpy::{self, NumPy};
use crate::host::type_object::{TypeObject, field};
use crate::host::{self, Object, Owned, PyResult, Raised, builtin, check_raised, exception, ffi, py};
use crate::model::kind::Scalar;
use crate::runtime::abi::TrValue;

/// # Safety
/// `at` points to an aligned `scalar`.
#[inline(always)]
pub unsafe fn load(scalar: Scalar, at: *const u8) -> TrValue {
    // SAFETY: the caller's promise.
    unsafe {
        match scalar {
            Scalar::I8 => TrValue { integer: (*at.cast::<i8>()).into() },
            Scalar::I16 => TrValue { integer: (*at.cast::<i16>()).into() },
            Scalar::I32 => TrValue { integer: (*at.cast::<i32>()).into() },
            Scalar::U8 | Scalar::Bool => TrValue { natural: (*at).into() },
            Scalar::U16 => TrValue { natural: (*at.cast::<u16>()).into() },
            Scalar::U32 => TrValue { natural: (*at.cast::<u32>()).into() },
            Scalar::F32 => TrValue { real: (*at.cast::<f32>()).into() },
            Scalar::I64 | Scalar::U64 | Scalar::F64 => TrValue { natural: *at.cast() },
        }
    }
}

/// # Safety
/// `at` has aligned room for a `scalar`, and `value` holds one.
#[inline(always)]
pub unsafe fn store(scalar: Scalar, at: *mut u8, value: &TrValue) {
    // SAFETY: the caller's promise.
    unsafe {
        // A jump table would cost the commonest as much as a call.
        if 1 << scalar as u32 & (1 << Scalar::I64 as u32 | 1 << Scalar::U64 as u32 | 1 << Scalar::F64 as u32) != 0 {
            return *at.cast() = value.natural;
        }
        match scalar.size() {
            _ if scalar == Scalar::F32 => *at.cast() = value.real as f32,
            4 => *at.cast() = value.natural as u32,
            2 => *at.cast() = value.natural as u16,
            _ => *at = value.natural as u8,
        }
    }
}

/// # Safety
/// As for [`load`].
#[inline(always)]
pub unsafe fn to_python(scalar: Scalar, at: *const u8) -> PyResult<Owned> {
    // SAFETY: the caller's promise; `load` fills the field that each arm reads.
    unsafe {
        let value = load(scalar, at);
        match scalar {
            Scalar::F32 | Scalar::F64 => host::float(value.real),
            Scalar::Bool => Ok(host::boolean(value.natural != 0).to_owned()),
            Scalar::U64 => host::unsigned(value.natural),
            _ => host::int(value.integer),
        }
    }
}

/// Converts the builtin types, where that runs no code. `None` leaves the rest, and every refusal, to [`convert`].
#[inline(always)]
pub fn direct(scalar: Scalar, object: &Object) -> Option<TrValue> {
    match scalar {
        Scalar::Bool => object.as_bool().map(truth),
        Scalar::F32 | Scalar::F64 => {
            real(scalar, object.exact_float().or_else(|| host::rarely(Some(object.compact_int()? as f64)))?)
        }
        _ => match object.compact_int() {
            Some(compact) => integer(scalar, compact.into()),
            None => object.int_between(scalar.range().0, scalar.range().1).map(|natural| TrValue { natural }),
        },
    }
}

pub fn convert(scalar: Scalar, object: &Object) -> Result<TrValue, Reject> {
    let item = match NumPy::of(object.class()) {
        Some(NumPy::Array) => Some(host::deeper(|| numpy::scalar_class(object))?.ok_or(Reject::Type)?),
        _ => None,
    };
    let class = item.as_deref().unwrap_or(object.class());
    if !is_convertible(scalar, class) {
        return Err(Reject::Type);
    }
    match scalar {
        Scalar::F32 | Scalar::F64 => {
            let value = host::deeper(|| Ok(py!(PyFloat_AsDouble(object.ptr()))))?;
            if value == -1.0 {
                check_raised().map_err(|raised| overflow(raised, object))?;
            }
            real(scalar, value)
        }
        _ if is_bool(class) => Some(truth(host::deeper(|| object.is_true())?)),
        _ => {
            let index = host::deeper(|| Owned::new(py!(PyNumber_Index(object.ptr()))))?;
            let mut beyond = 0;
            let value = py!(PyLong_AsLongLongAndOverflow(index.ptr(), &mut beyond));
            if beyond > 0 && scalar == Scalar::U64 {
                let natural = py!(PyLong_AsUnsignedLongLong(index.ptr()));
                return check_raised().map(|()| TrValue { natural }).map_err(|raised| overflow(raised, &index));
            }
            integer(scalar, value.into()).filter(|_| beyond == 0)
        }
    }
    .ok_or(Reject::Range)
}

/// Whether the class has what a conversion needs. A `bool` takes no other number.
pub fn is_convertible(scalar: Scalar, class: &Object) -> bool {
    // SAFETY: a type's number table is NULL or valid.
    let slots = TypeObject::cast(class).and_then(|class| unsafe { field!(class.tp_as_number).as_ref() });
    slots.is_some_and(|slots| match (scalar, NumPy::of(class)) {
        (_, Some(NumPy::Bool)) => true,
        (_, Some(NumPy::NotReal)) => false,
        (Scalar::Bool, _) => class.is(builtin!(PyBool_Type)),
        (Scalar::F32 | Scalar::F64, _) => slots.nb_float.is_some() || slots.nb_index.is_some(),
        _ => slots.nb_index.is_some(),
    })
}

fn is_bool(class: &Object) -> bool {
    class.is(builtin!(PyBool_Type)) || NumPy::of(class) == Some(NumPy::Bool)
}

/// An `int` that is too large is out of range. What other objects raise is their own affair.
fn overflow(raised: Raised, object: &Object) -> Reject {
    let is_int = object.type_has(ffi::Py_TPFLAGS_LONG_SUBCLASS);
    if is_int && raised.catch(exception!(PyExc_OverflowError)).is_ok() { Reject::Range } else { Reject::Raised }
}

fn truth(value: bool) -> TrValue {
    TrValue { integer: value.into() }
}

#[inline]
fn integer(scalar: Scalar, value: i128) -> Option<TrValue> {
    let (least, greatest) = scalar.range();
    (least.into()..=greatest.into()).contains(&value).then_some(TrValue { integer: value as i64 })
}

#[inline]
fn real(scalar: Scalar, real: f64) -> Option<TrValue> {
    (scalar == Scalar::F64 || (real as f32).is_finite() || !real.is_finite()).then_some(TrValue { real })
}
