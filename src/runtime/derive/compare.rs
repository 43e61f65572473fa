//! Derived comparison and hash. An instance compares and hashes as the tuple of its members would.

use super::{Method, enter, method};
use crate::host::{self, Object, Owned, PyResult, ffi, guard};
use crate::runtime::class::{Instance, Value};
use std::cmp::Ordering;
use std::ffi::c_int;

pub(super) static EQUALITY: [Method; 2] = [
    method!(c"__eq__", METH_O, c"__eq__($self, other, /)\n--\n\nReturn self == other.", by::<{ ffi::Py_EQ }>),
    // A builtin base has a `!=` of its own, which would not follow.
    method!(c"__ne__", METH_O, c"__ne__($self, other, /)\n--\n\nReturn self != other.", differs),
];

pub(super) static ORDER: [Method; 4] = [
    method!(c"__lt__", METH_O, c"__lt__($self, other, /)\n--\n\nReturn self < other.", by::<{ ffi::Py_LT }>),
    method!(c"__le__", METH_O, c"__le__($self, other, /)\n--\n\nReturn self <= other.", by::<{ ffi::Py_LE }>),
    method!(c"__gt__", METH_O, c"__gt__($self, other, /)\n--\n\nReturn self > other.", by::<{ ffi::Py_GT }>),
    method!(c"__ge__", METH_O, c"__ge__($self, other, /)\n--\n\nReturn self >= other.", by::<{ ffi::Py_GE }>),
];

pub(super) static HASH: [Method; 1] =
    [method!(c"__hash__", METH_NOARGS, c"__hash__($self, /)\n--\n\nReturn hash(self).", hash_object)];

fn by<const OPERATOR: c_int>(instance: Instance, other: &Object) -> PyResult<Owned> {
    compare(instance, other, OPERATOR)
}

fn hash_object(instance: Instance, _: &Object) -> PyResult<Owned> {
    host::int(hash(instance)? as i64)
}

pub(super) unsafe extern "C" fn slot<const ORDERED: bool>(
    left: *mut ffi::PyObject,
    right: *mut ffi::PyObject,
    operator: c_int,
) -> *mut ffi::PyObject {
    if !ORDERED && !matches!(operator, ffi::Py_EQ | ffi::Py_NE) {
        return host::not_implemented().to_owned().into_ptr();
    }
    // SAFETY: a slot's arguments.
    unsafe { enter(left, right, |instance, other| compare(instance, other, operator)) }
}

pub(super) unsafe extern "C" fn hash_slot(object: *mut ffi::PyObject) -> isize {
    // SAFETY: a slot's argument.
    guard(|| hash(Instance::expected(unsafe { Object::at(object) })?))
}

/// The opposite of whatever `__eq__` the object has, as for `object`.
fn differs(instance: Instance, other: &Object) -> PyResult<Owned> {
    host::builtin!(PyBaseObject_Type).call_method("__ne__", &[instance.object, other])
}

#[inline(always)]
fn compare(left: Instance, other: &Object, operator: c_int) -> PyResult<Owned> {
    // Two instances of one class can differ in layout only after a change of `__class__` or `__bases__`.
    let is_alike = |right: &Instance| {
        right.layout.places.iter().map(|it| &raw const *it.0).eq(left.layout.places.iter().map(|it| &raw const *it.0))
    };
    let right = other.class().is(left.object.class()).then(|| Instance::expected(other)).transpose()?;
    let Some(right) = right.filter(|right| std::ptr::eq(right.layout, left.layout) || is_alike(right)) else {
        return Ok(host::not_implemented().to_owned());
    };
    let mut ordering = Some(Ordering::Equal);
    for field in left.layout.fields.iter().filter(|field| field.is_public && !other.is(left.object)) {
        ordering = match (field.read(&left)?, field.read(&right)?) {
            (Value::Integer(left), Value::Integer(right)) => Some(left.cmp(&right)),
            (Value::Real(left), Value::Real(right)) => left.partial_cmp(&right),
            (left, right) => {
                let (left, right) = (left.into_object()?, right.into_object()?);
                match (are_equal(&left, &right)?, operator) {
                    (true, _) => continue,
                    (false, ffi::Py_EQ | ffi::Py_NE) => None,
                    (false, _) => return host::deeper(|| left.compare(&right, operator)),
                }
            }
        };
        if ordering != Some(Ordering::Equal) {
            break;
        }
    }
    let holds = match operator {
        ffi::Py_EQ => ordering == Some(Ordering::Equal),
        ffi::Py_NE => ordering != Some(Ordering::Equal),
        ffi::Py_LT => ordering.is_some_and(Ordering::is_lt),
        ffi::Py_LE => ordering.is_some_and(Ordering::is_le),
        ffi::Py_GT => ordering.is_some_and(Ordering::is_gt),
        _ => ordering.is_some_and(Ordering::is_ge),
    };
    Ok(host::boolean(holds).to_owned())
}

#[inline(always)]
fn are_equal(left: &Object, right: &Object) -> PyResult<bool> {
    if left.is(right) {
        return Ok(true);
    }
    match (left.ready_text(), right.ready_text()) {
        (Some(left), Some(right)) => Ok(left == right),
        _ => host::deeper(|| left.equals(right)),
    }
}

/// The xxHash rounds that CPython's tuple uses on 64-bit builds.
#[inline(always)]
fn hash(instance: Instance) -> PyResult<isize> {
    const PRIMES: [u64; 3] = [11_400_714_785_074_694_791, 14_029_467_366_897_019_727, 2_870_177_450_012_600_261];
    let (mut sum, mut count) = (PRIMES[2], 0);
    for field in instance.layout.fields.iter().filter(|field| field.is_public) {
        let lane = hash_of(field.read(&instance)?)? as u64;
        sum = sum.wrapping_add(lane.wrapping_mul(PRIMES[1])).rotate_left(31).wrapping_mul(PRIMES[0]);
        count += 1;
    }
    let hash = sum.wrapping_add(count ^ (PRIMES[2] ^ 3_527_539)) as isize;
    Ok(if hash == -1 { 1_546_275_796 } else { hash })
}

#[inline(always)]
fn hash_of(value: Value) -> PyResult<isize> {
    match value {
        // An int below the hash modulus is its own hash.
        Value::Integer(integer) if (0..1 << 60).contains(&integer) => Ok(integer as isize),
        // A NaN object hashes by its address, and this one has none that lasts.
        Value::Real(real) if real.is_nan() => Ok(0),
        Value::Object(object) if !object.is_atom() => host::deeper(|| object.hash()),
        Value::Object(object) => object.known_text_hash().map_or_else(|| object.hash(), Ok),
        number => number.into_object()?.hash(),
    }
}
