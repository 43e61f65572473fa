//! An instance's members as a pickle holds them.
//!
//! The state is the tuple `(1, "name name ...", extra, value, value, ...)`: the format's version, the members' names,
//! what the instance has in its `__dict__` and slots, and a value for each name. It holds no layout, and members are
//! matched by name.

use super::super::field::{Field, FieldOf};
use super::{gaps, init::Assignments};
use crate::host::{self, Object, Owned, PyResult, ffi, raise};
use crate::runtime::convert::{Temporaries, Value};
use crate::runtime::instance::{Instance, Layout};

const VERSION: i64 = 1;

/// A member's value, once it is known to load. C may have stored an object that the annotation rules out.
#[inline]
pub(super) fn value(field: FieldOf) -> PyResult<Owned> {
    match field.save()? {
        Value::Object(object) if field.member.is_object() => {
            field.member.restore(field.part(), &object, &Temporaries::default()).map(drop).map(|()| object)
        }
        other => other.into_object(),
    }
}

fn names(layout: &Layout) -> PyResult<&Object> {
    let data = layout.data();
    data.field_names.get_or_make(|| host::string(&Vec::from_iter(data.fields.iter().map(Field::key)).join(" ")))
}

pub(super) fn encode(instance: Instance, extra: Owned) -> PyResult<Owned> {
    let values = instance.fields().map(value);
    let (mut names, gaps) = (names(instance.layout)?.to_owned(), gaps::read(instance)?);
    if !gaps.is_empty() {
        let more = String::from_iter(gaps.iter().map(|(field, ..)| format!(" {}{}", field.key(), gaps::SUFFIX)));
        names = host::string(&[names.text()?, &more].concat())?;
    }
    let head = [host::int(VERSION), Ok(names), Ok(extra)];
    host::tuple(head.into_iter().chain(values).chain(gaps.into_iter().map(|(.., bytes)| Ok(bytes))))
}

/// Checks a state and converts its values. Also gives its `extra`.
pub(super) fn decode<'a>(
    instance: Instance<'a>,
    state: &'a Object,
    temporaries: &'a Temporaries,
) -> PyResult<(Assignments<'a>, &'a Object)> {
    let layout = instance.layout;
    let damaged =
        |problem: &str| raise!(PyExc_ValueError, "cannot unpickle '{}' object: {problem}", instance.object.type_name());
    let [version, stored, extra, values @ ..] = state.as_tuple().unwrap_or_default() else {
        return Err(damaged("its state is not one that typereg wrote"));
    };
    if version.small_int() != Some(VERSION) {
        return Err(damaged("its state is damaged, or from a newer typereg"));
    }
    let is_dict = |it: &Object| it.type_has(ffi::Py_TPFLAGS_DICT_SUBCLASS);
    let is_extra =
        extra.is_none() || matches!(extra.as_tuple(), Some([dict, slots]) if is_dict(dict) && is_dict(slots));
    if !is_extra || !stored.type_has(ffi::Py_TPFLAGS_UNICODE_SUBCLASS) {
        return Err(damaged("its state is not one that typereg wrote"));
    }
    let mut assignments = Assignments::new();
    let mut assign = |field: FieldOf<'a>, value| {
        field.0.member.restore(field.part(), value, temporaries).map(|it| assignments.push(it))
    };
    if stored.text()? == names(layout)?.text()? && values.len() == layout.data().fields.len() {
        instance.fields().zip(values).try_for_each(|(field, value)| assign(field, value))?;
        return Ok((assignments, extra));
    }
    let stored = stored.text()?.split_terminator(' ');
    // Each member may have a gap, and one more name is enough to report.
    let most = 2 * layout.data().fields.len() + 1;
    let mut by_name: rustc_hash::FxHashMap<_, _> = stored.clone().zip(values).take(most).collect();
    if stored.count() != values.len() || by_name.len() < values.len().min(most) {
        return Err(damaged("its names and values do not match"));
    }
    for field in instance.fields() {
        match by_name.remove(&*field.key()) {
            Some(value) => assign(field, value)?,
            None if field.member.written.default.is_some() => {}
            None => return Err(damaged(&format!("it has no value for '{}', which has no default", field.key()))),
        }
    }
    for (field, gap) in gaps::all(instance) {
        let Some(stored) = by_name.get(&*format!("{}{}", field.key(), gaps::SUFFIX)) else { continue };
        if stored.exact_bytes().is_some_and(|bytes| bytes.len() == gap.span.size) {
            assignments.push(gap.restore(field.part(), stored, temporaries)?);
        }
    }
    match by_name.keys().filter(|name| !name.ends_with(gaps::SUFFIX)).min() {
        Some(unknown) => Err(damaged(&format!("it has a value for '{unknown:.200}', which is not a member"))),
        None => Ok((assignments, extra)),
    }
}
