//! Derived copies. `copy` would get there through pickling's methods; these are the short way.

use super::super::new::instantiate;
use super::init::{Assignments, store_all};
use super::pickle::{interpreter, is_whole};
use super::{gaps, key, method};
use crate::host::{self, Method, Object, Owned, PyResult, TypeObject};
use crate::runtime::{convert::Temporaries, instance::Instance, store::Cached};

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
    // `copyreg.pickle` puts a class's reducer there.
    let reducers =
        interpreter(original)?.cached(Cached::Reducers, || host::import("copyreg")?.attr("dispatch_table"))?;
    if !is_whole(original) || reducers.entry(original.object.class())?.is_some() {
        return by_reduction(original, memo);
    }
    original.duplicate(|member| memo.is_none() || member.is_atom())?.map_or_else(|| by_members(original, memo), Ok)
}

#[inline(never)]
fn by_reduction(original: Instance, memo: Option<&Object>) -> PyResult<Owned> {
    interpreter(original)?.support("copy_by_reduction")?.call(&[original.object, memo.unwrap_or(host::none())])
}

#[inline(never)]
fn by_members(original: Instance, memo: Option<&Object>) -> PyResult<Owned> {
    if memo.is_some() && key::is_hashed_by_value(original) && key::has_references(original)? {
        return by_reduction(original, memo);
    }
    let made = instantiate(TypeObject::of(original.object))?;
    let (copy, temporaries) = (Instance::expected(&made)?, Temporaries::default());
    let mut assignments = Assignments::new();
    for field in original.fields() {
        let mut value = field.save()?.into_object()?;
        if let Some(memo) = memo.filter(|_| !value.is_atom()) {
            // The copy is known by now, in case the value leads back to the original.
            memo.set_item(&*host::unsigned(original.object.ptr().addr() as u64)?, &made)?;
            value = host::import("copy")?.call_method("deepcopy", &[&value, memo])?;
        }
        let (part, value) = (field.0.class.expect_part(&made)?, temporaries.keep_object(value)?);
        assignments.push(field.0.member.restore(part, value, &temporaries)?);
    }
    for (field, gap, bytes) in gaps::read(original)? {
        let (part, bytes) = (field.0.class.expect_part(&made)?, temporaries.keep_object(bytes)?);
        assignments.push(gap.restore(part, bytes, &temporaries)?);
    }
    store_all(&assignments, copy.parts())?;
    Ok(made.clone())
}
