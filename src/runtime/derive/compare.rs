//! Derived comparison and hash. An instance compares and hashes as the tuple of its members would.

use super::{Method, enter, method};
use crate::host::{self, Object, Owned, PyResult, ffi, guard};
use crate::runtime::class::{Field, Glimpse, Instance, Value};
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
    let Some(right) = left.alike(other)? else { return Ok(host::not_implemented().to_owned()) };
    let mut fields = if other.is(left.object) { &[] } else { &*left.layout.fields };
    host::locked_some(Some(left.object), Some(other), || {
        while let [first, rest @ ..] = fields
            // SAFETY: both are locked, and have this layout.
            && (!first.is_public || unsafe { first.glimpse([&left, &right]) }.is_some_and(is_plainly_equal))
        {
            fields = rest;
        }
    });
    if fields.is_empty() {
        Ok(verdict(Some(Ordering::Equal), operator))
    } else {
        compare_fields(fields, left, right, operator)
    }
}

#[inline(always)]
fn is_plainly_equal(pair: Glimpse<2>) -> bool {
    match pair {
        Glimpse::Objects([left, right]) => left.is(right) || are_equal_texts(left, right) == Some(true),
        Glimpse::Integers([left, right]) => left == right,
        Glimpse::Reals([left, right]) => left == right,
    }
}

#[inline(always)]
fn are_equal_texts(left: &Object, right: &Object) -> Option<bool> {
    Some(host::are_same(left.ready_text()?, right.ready_text()?))
}

#[inline(never)]
fn compare_fields(fields: &[Field], left: Instance, right: Instance, operator: c_int) -> PyResult<Owned> {
    for field in fields.iter().filter(|field| field.is_public) {
        let ordering = match (field.read(&left)?, field.read(&right)?) {
            (Value::Integer(left), Value::Integer(right)) => Some(left.cmp(&right)),
            (Value::Real(left), Value::Real(right)) => left.partial_cmp(&right),
            (left, right) => {
                let (left, right) = (left.into_object()?, right.into_object()?);
                match (
                    are_equal_texts(&left, &right).map_or_else(|| host::deeper(|| left.equals(&right)), Ok)?,
                    operator,
                ) {
                    (true, _) => continue,
                    (false, ffi::Py_EQ | ffi::Py_NE) => None,
                    (false, _) => return host::deeper(|| left.compare(&right, operator)),
                }
            }
        };
        if ordering != Some(Ordering::Equal) {
            return Ok(verdict(ordering, operator));
        }
    }
    Ok(verdict(Some(Ordering::Equal), operator))
}

#[inline(always)]
fn verdict(ordering: Option<Ordering>, operator: c_int) -> Owned {
    let holding = match ordering {
        Some(Ordering::Less) => 1 << ffi::Py_LT | 1 << ffi::Py_LE | 1 << ffi::Py_NE,
        Some(Ordering::Equal) => 1 << ffi::Py_LE | 1 << ffi::Py_EQ | 1 << ffi::Py_GE,
        Some(Ordering::Greater) => 1 << ffi::Py_GT | 1 << ffi::Py_GE | 1 << ffi::Py_NE,
        None => 1 << ffi::Py_NE,
    };
    host::boolean(holding >> operator & 1 == 1).to_owned()
}

/// The xxHash rounds that CPython's tuple uses on 64-bit builds.
#[inline(always)]
fn hash(instance: Instance) -> PyResult<isize> {
    const PRIMES: [u64; 3] = [11_400_714_785_074_694_791, 14_029_467_366_897_019_727, 2_870_177_450_012_600_261];
    let (mut sum, mut count) = (PRIMES[2], 0);
    host::locked(instance.object, || {
        for field in instance.layout.fields.iter().filter(|field| field.is_public) {
            // SAFETY: it is locked, and has this layout.
            let known = match unsafe { field.glimpse([&instance]) } {
                Some(Glimpse::Objects([object])) => object.known_text_hash(),
                // An int below the hash modulus is its own hash.
                Some(Glimpse::Integers([integer @ 0..0x1000_0000_0000_0000])) => Some(integer as isize),
                _ => None,
            };
            let lane = known.map_or_else(|| hash_of(field, instance), Ok)? as u64;
            sum = sum.wrapping_add(lane.wrapping_mul(PRIMES[1])).rotate_left(31).wrapping_mul(PRIMES[0]);
            count += 1;
        }
        PyResult::Ok(())
    })?;
    let hash = sum.wrapping_add(count ^ (PRIMES[2] ^ 3_527_539)) as isize;
    Ok(if hash == -1 { 1_546_275_796 } else { hash })
}

#[inline(never)]
fn hash_of(field: &Field, instance: Instance) -> PyResult<isize> {
    match field.read(&instance)? {
        // A NaN object hashes by its address, and this one has none that lasts.
        Value::Real(real) if real.is_nan() => Ok(0),
        Value::Object(object) if !object.is_atom() => host::deeper(|| object.hash()),
        other => other.into_object()?.hash(),
    }
}
