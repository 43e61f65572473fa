//! Derived copies. `copy` would get there through pickling's methods; these are the short way.

use super::init::store_all;
use super::pickle::{interpreter, is_whole};
use super::state::{self, Assignments};
use super::{Method, gaps, key, method};
use crate::host::{self, Object, Owned, PyResult, ffi, py};
use crate::runtime::abi::TrValue;
use crate::runtime::class::{Instance, Value, new_instance};
use smallvec::SmallVec;

pub(super) static METHODS: [Method; 2] = [
    method!(c"__copy__", METH_NOARGS, c"__copy__($self, /)\n--\n\nHelper for copy.copy.", |it, _| copy(it, None)),
    method!(
        c"__deepcopy__",
        METH_O,
        c"__deepcopy__($self, memo, /)\n--\n\nHelper for copy.deepcopy.",
        |it, memo| copy(it, Some(memo))
    ),
];

#[inline(always)]
fn copy(original: Instance, memo: Option<&Object>) -> PyResult<Owned> {
    if !is_whole(&original) || interpreter(&original)?.reducers()?.entry(original.object.class())?.is_some() {
        return by_reduction(original, memo);
    }
    original.duplicate(|member| memo.is_none() || member.is_atom())?.map_or_else(|| by_members(original, memo), Ok)
}

#[inline(never)]
fn by_reduction(original: Instance, memo: Option<&Object>) -> PyResult<Owned> {
    interpreter(&original)?.support("copy_by_reduction")?.call(&[original.object, memo.unwrap_or(host::none())])
}

#[inline(never)]
fn by_members(original: Instance, memo: Option<&Object>) -> PyResult<Owned> {
    if memo.is_some() && key::is_hashed_by_value(&original) && key::has_references(&original)? {
        return by_reduction(original, memo);
    }
    let object = original.object;
    let made = new_instance(object.class())?;
    let copy = Instance::expected(&made)?;
    let (mut assignments, mut objects) = (Assignments::new(), SmallVec::<[Owned; 8]>::new());
    for field in &original.layout.fields {
        let value = match state::read(field, &original)? {
            Value::Integer(integer) => TrValue { integer },
            Value::Real(real) => TrValue { real },
            Value::Object(mut value) => {
                if let Some(memo) = memo.filter(|_| !value.is_atom()) {
                    // The copy is known by now, in case the value leads back to the original.
                    memo.set_item(&*Owned::new(py!(PyLong_FromVoidPtr(object.ptr().cast())))?, &made)?;
                    value = host::import("copy")?.call_method("deepcopy", &[&value, memo])?;
                }
                let converted = state::convert(field, &value)?;
                objects.push(value);
                converted
            }
        };
        assignments.push((copy.part_with(field), field.member, value));
    }
    for (field, bytes) in gaps::read(&original)? {
        assignments.extend(gaps::assignment(&copy, field, &bytes));
        objects.push(bytes);
    }
    // SAFETY: each value was read from the same member or converted for it, and `objects` keeps what it points to.
    unsafe { store_all(&assignments, copy.parts()) }?;
    drop(assignments);
    Ok(made)
}
