//! Derived comparison and hash. An instance compares and hashes as the tuple of its members would.

use super::super::field::compared;
use super::{enter, method};
use crate::host::{self, Method, Object, Owned, PyResult, ffi, guard};
use crate::runtime::{convert::Value, instance::Instance};
use std::{cmp::Ordering, ffi::c_int};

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

pub(super) extern "C" fn slot<const ORDERED: bool>(left: &Object, right: &Object, operator: c_int) -> Option<Owned> {
    #[inline(never)]
    extern "C" fn fully(left: &Object, right: &Object, operator: c_int) -> Option<Owned> {
        enter(left, Some(right), |instance, other| compare(instance, other, operator))
    }
    match matches!(operator, ffi::Py_EQ | ffi::Py_NE).then(|| are_plainly_equal(left, right)) {
        Some(Some(are_equal)) => Some(host::boolean(are_equal == (operator == ffi::Py_EQ)).to_owned()),
        None if !ORDERED => Some(host::not_implemented().to_owned()),
        _ => fully(left, right, operator),
    }
}

pub(super) extern "C" fn hash_slot(object: &Object) -> isize {
    #[inline(never)]
    extern "C" fn fully(object: &Object) -> isize {
        guard(|| hash(Instance::expected(object)?))
    }
    plain_hash(object).unwrap_or_else(|| fully(object))
}

/// The opposite of whatever `__eq__` the object has, as for `object`.
fn differs(instance: Instance, other: &Object) -> PyResult<Owned> {
    host::builtin!(PyBaseObject_Type).call_method("__ne__", &[instance.object, other])
}

/// `None` unless that can be told with no call.
#[inline(always)]
fn are_plainly_equal(left: &Object, right: &Object) -> Option<bool> {
    host::locked_pair(
        Some(left),
        Some(right),
        #[inline(always)]
        || {
            // SAFETY: both are locked, and nothing here calls Python.
            for pair in unsafe { compared([left, right]) }.filter(|_| !left.is(right))? {
                let are_equal = match pair {
                    [Some(Value::Int(left)), Some(Value::Int(right))] => left == right,
                    [Some(Value::Float(left)), Some(Value::Float(right))] => left == right,
                    [Some(Value::Object(left)), Some(Value::Object(right))] => {
                        left.is(right)
                            || are_equal_texts(left, right).or_else(|| Some(left.as_bool()? == right.as_bool()?))?
                    }
                    _ => return None,
                };
                if !are_equal {
                    return Some(false);
                }
            }
            Some(true)
        },
    )
}

#[inline(always)]
fn are_equal_texts(left: &Object, right: &Object) -> Option<bool> {
    host::are_same(left.ready_text()?, right.ready_text()?)
}

fn compare(left: Instance, other: &Object, operator: c_int) -> PyResult<Owned> {
    let Some(right) = left.alike(other)? else { return Ok(host::not_implemented().to_owned()) };
    for (own, others) in left.fields().zip(right.fields()).filter(|(it, _)| it.is_public && !other.is(left.object)) {
        let ordering = match (own.read_escaped()?, others.read_escaped()?) {
            (Value::Int(left), Value::Int(right)) => Some(left.cmp(&right)),
            (Value::Float(left), Value::Float(right)) => left.partial_cmp(&right),
            (left, right) => {
                let (left, right) = (left.into_object()?, right.into_object()?);
                match (
                    are_equal_texts(&left, &right)
                        .map_or_else(|| host::with_recursion_check(|| left.equals(&right)), Ok)?,
                    operator,
                ) {
                    (true, _) => continue,
                    (false, ffi::Py_EQ | ffi::Py_NE) => None,
                    (false, _) => return host::with_recursion_check(|| left.compare(&right, operator)),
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
struct TupleHash(u64);

impl TupleHash {
    const PRIMES: [u64; 3] = [11_400_714_785_074_694_791, 14_029_467_366_897_019_727, 2_870_177_450_012_600_261];
    const EMPTY: Self = Self(Self::PRIMES[2]);

    #[inline(always)]
    fn with(self, item: isize) -> Self {
        let sum = self.0.wrapping_add((item as u64).wrapping_mul(Self::PRIMES[1]));
        Self(sum.rotate_left(31).wrapping_mul(Self::PRIMES[0]))
    }

    #[inline(always)]
    fn finish(self, count: usize) -> isize {
        let hash = self.0.wrapping_add(count as u64 ^ (Self::PRIMES[2] ^ 3_527_539)) as isize;
        if hash == -1 { host::rarely(1_546_275_796) } else { hash }
    }
}

/// `None` unless each member's hash can be had with no call.
#[inline(always)]
fn plain_hash(object: &Object) -> Option<isize> {
    host::locked(
        object,
        #[inline(always)]
        || {
            // SAFETY: it is locked, and nothing here calls Python.
            let (members, mut sum) = (unsafe { compared([object]) }?, TupleHash::EMPTY);
            let count = members.len();
            for [member] in members {
                sum = sum.with(match member? {
                    Value::Object(object) => object.known_text_hash().or_else(|| object.as_bool().map(isize::from))?,
                    Value::Int(integer) => int_hash(integer)?,
                    Value::Float(_) => return None,
                });
            }
            Some(sum.finish(count))
        },
    )
}

/// An int nearer to zero than the hash modulus is its own hash, except for -1.
#[inline(always)]
fn int_hash(integer: i64) -> Option<isize> {
    (integer.unsigned_abs() < 1 << 60 && integer != -1).then_some(integer as isize)
}

fn hash(instance: Instance) -> PyResult<isize> {
    let (mut sum, mut count) = (TupleHash::EMPTY, 0);
    for field in instance.fields().filter(|field| field.is_public) {
        count += 1;
        sum = sum.with(match field.read_escaped()? {
            Value::Int(integer) if let Some(hash) = int_hash(integer) => hash,
            // A NaN object hashes by its address, and this one has none that lasts.
            Value::Float(real) if real.is_nan() => 0,
            Value::Object(made)
                if !field.member.is_object() && !made.is_atom() && !made.compare(&made, ffi::Py_EQ)?.is_true()? =>
            {
                0
            }
            Value::Object(object) if !object.is_atom() => host::with_recursion_check(|| object.hash())?,
            other => other.into_object()?.hash()?,
        });
    }
    Ok(sum.finish(count))
}
