//! The members that a hashable instance is created with.
//!
//! A cycle can put an instance in a set or a dict before its state has been loaded. So it gets what its hash may read
//! first, as arguments. Pickle cannot write a cycle that runs through arguments alone, so in each such cycle the
//! member that is least likely to be hashed waits for the state.

use super::super::field::Field;
use super::{Own, compare, pickle, state};
use crate::host::{self, Object, Owned, PyResult, TypeObject, builtin, ffi, field};
use crate::model::flags::TR_READONLY;
use crate::runtime::instance::Instance;
use std::collections::VecDeque;

/// Bounds the search for a cycle, which would otherwise make pickling a large graph quadratic.
const MAX_SEARCHED: usize = 256;
/// How many of a container's items are searched. Where they point back to their parent, the first few tell.
const MAX_ITEMS: usize = 64;

/// How likely the hash is to read a member.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hashed {
    Never,
    Hardly,
    Perhaps,
    Surely,
}

impl Hashed {
    fn of(field: &Field, value: &Object, is_derived: bool) -> Self {
        match (is_derived, field.is_public) {
            (true, true) => Self::Surely,
            (true, false) => Self::Never,
            _ if field.member.flags.has(TR_READONLY) => Self::Surely,
            _ if is_set(value) => Self::Hardly,
            _ => Self::Perhaps,
        }
    }
}

/// Whether the hash can depend on the members.
#[inline]
pub(super) fn is_hashed_by_value(instance: Instance) -> bool {
    let address = |class: &TypeObject| field!(class.tp_hash).map_or(0, |hash| hash as usize);
    let (own, base) = (address(TypeObject::of(instance.object)), instance.layout.extras.foreign());
    own != ffi::PyObject_HashNotImplemented as *const () as usize
        && own != address(base.unwrap_or(TypeObject::object()))
}

/// Whether a member could lead to a set or a dict that has the instance as a key.
pub(super) fn has_references(instance: Instance) -> PyResult<bool> {
    let mut objects = instance.fields().filter(|field| field.member.is_object());
    objects.try_fold(false, |found, field| Ok(found || !field.read()?.into_object()?.is_atom()))
}

/// A dict of the members by name.
pub(super) fn members(instance: Instance) -> PyResult<Owned> {
    let (key, is_derived) = (host::dict()?, has_derived_hash(instance)?);
    for field in instance.fields().filter(|field| field.is_public || !is_derived) {
        let value = state::value(field)?;
        if value.is_atom() || !leads_to(instance.object, &value, Hashed::of(&field, &value, is_derived))? {
            key.set_item(&*host::string(&field.key())?, &value)?;
        }
    }
    Ok(key)
}

fn has_derived_hash(instance: Instance) -> PyResult<bool> {
    let class = TypeObject::of(instance.object);
    Ok(Own::Hash(compare::hash_slot).is_in(class) || compare::HASH[0].is(&*class.attr("__hash__")?))
}

fn is_set(object: &Object) -> bool {
    object.has_type(builtin!(PySet_Type)) || object.has_type(builtin!(PyFrozenSet_Type))
}

/// Searches through what pickle rebuilds from arguments, and through the members that are at least as `hashed`.
fn leads_to(target: &Object, start: &Object, hashed: Hashed) -> PyResult<bool> {
    let may_wait = hashed < Hashed::Surely;
    let (mut waiting, mut seen) = (VecDeque::from([start.to_owned()]), rustc_hash::FxHashSet::default());
    let (mut searched, mut is_cut_short) = (0, false);
    while searched < MAX_SEARCHED
        && let Some(object) = waiting.pop_front()
    {
        let known = waiting.len();
        if object.as_tuple().is_some() || is_set(&object) {
            let items = object.iter()?;
            for item in (0..MAX_ITEMS).map_while(|_| items.next_item().transpose()) {
                waiting.push_back(item?);
            }
            is_cut_short |= waiting.len() - known == MAX_ITEMS;
        } else if let Some(other) = Instance::of(&object).filter(|&it| is_hashed_by_value(it))
            && seen.insert(object.ptr())
            && pickle::can_carry(other)?
        {
            let is_derived = has_derived_hash(other)?;
            for field in other.fields().filter(|field| field.member.is_object()) {
                let value = field.read()?.into_object()?;
                waiting.extend(Some(value).filter(|it| !it.is_atom() && Hashed::of(&field, it, is_derived) >= hashed));
            }
        } else if may_wait && TypeObject::of(&object).name() == "method" {
            waiting.extend(object.optional_attr("__self__")?);
        }
        if object.is(target) || waiting.range(known..).any(|it| it.is(target)) {
            return Ok(true);
        }
        searched += 1;
    }
    // If the search gave up: passing a member in error makes `dumps` raise, while holding one back breaks a hash.
    Ok(may_wait && !seen.is_empty() && (is_cut_short || !waiting.is_empty()))
}
