//! Derived comparison and hash. An instance compares and hashes as the tuple of its members would.

use super::{Method, enter, method};
use crate::host::{self, Object, Owned, PyResult, ffi, guard};
use crate::runtime::class::{Glimpse, Instance, Spot, Value};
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
    #[inline(never)]
    unsafe extern "C" fn fully(
        left: *mut ffi::PyObject,
        right: *mut ffi::PyObject,
        operator: c_int,
    ) -> *mut ffi::PyObject {
        // SAFETY: a slot's arguments.
        unsafe { enter(left, right, |instance, other| compare(instance, other, operator)) }
    }
    // SAFETY: a slot's arguments.
    unsafe {
        match matches!(operator, ffi::Py_EQ | ffi::Py_NE)
            .then(|| are_plainly_equal(Object::at(left), Object::at(right)))
        {
            Some(Some(are_equal)) => host::boolean(are_equal == (operator == ffi::Py_EQ)).to_owned().into_ptr(),
            _ => fully(left, right, operator),
        }
    }
}

pub(super) unsafe extern "C" fn hash_slot(object: *mut ffi::PyObject) -> isize {
    #[inline(never)]
    extern "C" fn fully(object: &Object) -> isize {
        guard(|| hash(Instance::expected(object)?))
    }
    // SAFETY: a slot's argument.
    let object = unsafe { Object::at(object) };
    plain_hash(object).unwrap_or_else(|| fully(object))
}

/// The opposite of whatever `__eq__` the object has, as for `object`.
fn differs(instance: Instance, other: &Object) -> PyResult<Owned> {
    host::builtin!(PyBaseObject_Type).call_method("__ne__", &[instance.object, other])
}

/// `None` unless a glimpse of each member is enough to tell.
#[inline(always)]
fn are_plainly_equal(left: &Object, right: &Object) -> Option<bool> {
    let spots = Spot::all_of(left).filter(|_| left.class().is(right.class()) && !left.is(right))?;
    let mut room = host::Room::default();
    // SAFETY: no code runs while they are locked, and both are of the class that has these spots.
    unsafe {
        let _held = room.lock(Some(left), Some(right));
        for spot in spots {
            let are_equal = match spot.glimpse([left.ptr().cast(), right.ptr().cast()])? {
                Glimpse::Objects([left, right]) => left.is(right) || are_equal_texts(left, right)?,
                Glimpse::Integers([left, right]) => left == right,
                Glimpse::Reals([left, right]) => left == right,
                Glimpse::Truths([left, right]) => left == right,
            };
            if !are_equal {
                return Some(false);
            }
        }
    }
    Some(true)
}

#[inline(always)]
fn are_equal_texts(left: &Object, right: &Object) -> Option<bool> {
    host::are_same(left.ready_text()?, right.ready_text()?)
}

fn compare(left: Instance, other: &Object, operator: c_int) -> PyResult<Owned> {
    let Some(right) = left.alike(other)? else { return Ok(host::not_implemented().to_owned()) };
    for field in left.layout.fields.iter().filter(|field| field.is_public && !other.is(left.object)) {
        let ordering = match (field.read_escaped(&left)?, field.read_escaped(&right)?) {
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

/// `None` unless a glimpse of each member gives its hash.
#[inline(always)]
fn plain_hash(object: &Object) -> Option<isize> {
    let (spots, mut sum, mut room) = (Spot::all_of(object)?, TupleHash::EMPTY, host::Room::default());
    // SAFETY: no code runs while it is locked, and it is of the class that has these spots.
    unsafe {
        let _held = room.lock(Some(object), None);
        for spot in spots {
            sum = sum.with(match spot.glimpse([object.ptr().cast()])? {
                Glimpse::Objects([object]) => object.known_text_hash()?,
                Glimpse::Integers([integer]) => int_hash(integer)?,
                Glimpse::Truths([truth]) => truth.into(),
                Glimpse::Reals(_) => return None,
            });
        }
    }
    Some(sum.finish(spots.len()))
}

/// An int nearer to zero than the hash modulus is its own hash, except for -1.
#[inline(always)]
fn int_hash(integer: i64) -> Option<isize> {
    (integer.unsigned_abs() < 1 << 60 && integer != -1).then_some(integer as isize)
}

fn hash(instance: Instance) -> PyResult<isize> {
    let (mut sum, mut count) = (TupleHash::EMPTY, 0);
    for field in instance.layout.fields.iter().filter(|field| field.is_public) {
        count += 1;
        sum = sum.with(match field.read_escaped(&instance)? {
            Value::Integer(integer) if let Some(hash) = int_hash(integer) => hash,
            // A NaN object hashes by its address, and this one has none that lasts.
            Value::Real(real) if real.is_nan() => 0,
            Value::Object(object) if !object.is_atom() => host::deeper(|| object.hash())?,
            other => other.into_object()?.hash()?,
        });
    }
    Ok(sum.finish(count))
}
