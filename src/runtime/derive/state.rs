//! An instance's members as a pickle holds them.
//!
//! The state is the tuple `(1, "name name ...", extra, value, value, ...)`: the format's version, the members' names,
//! what the instance has in its `__dict__` and slots, and a value for each name. It holds no layout, and members are
//! matched by name.

use super::gaps;
use super::init::Assignment;
use crate::host::{self, Object, Owned, PyResult, builtin, ffi, raise};
use crate::model::form::{Form, Framing};
use crate::runtime::abi::TrValue;
use crate::runtime::class::{Field, Instance, Intent, Layout, Value, claiming};
use crate::runtime::convert::number;
use smallvec::SmallVec;

const VERSION: i64 = 1;

pub(super) type Assignments<'a> = SmallVec<[Assignment<'a>; 8]>;

/// A member's value with nothing left out. C can store more than the attribute shows.
#[inline]
pub(super) fn read(field: &Field, instance: &Instance) -> PyResult<Value> {
    match field.member.finished(field.class)?.conversion.shape.form {
        Form::Flag(_) | Form::Enum(..) | Form::Text(Framing::Inline(_)) => read_raw(field, instance).map(Value::Object),
        _ => field.read(instance),
    }
}

/// What the attribute shows if that tells every bit, and otherwise the plain `int`, or the array as `bytes`.
#[inline(never)]
fn read_raw(field: &Field, instance: &Instance) -> PyResult<Owned> {
    let (member, part) = (field.member, instance.part_with(field));
    let (form, at) = (member.finished(field.class)?.conversion.shape.form, part.data.wrapping_add(member.span.offset));
    // SAFETY: the part has this member, which is a number or else an array, and is claimed.
    let raw = claiming([part].into_iter(), Intent::Member, || unsafe {
        match member.kind.scalar() {
            Some(scalar) => number::to_python(scalar, at),
            None => text_or_bytes(std::slice::from_raw_parts(at, member.span.size)),
        }
    })?;
    Ok(match (form, raw.small_int()) {
        (Form::Flag(_), Some(value @ (0 | 1))) => host::boolean(value == 1).to_owned(),
        (Form::Enum(known, _), Some(value)) => known.listed(value as u64).unwrap_or(raw),
        _ => raw,
    })
}

fn text_or_bytes(array: &[u8]) -> PyResult<Owned> {
    let used = without_final_zeros(array);
    match str::from_utf8(used) {
        Ok(text) if used.len() < array.len() && !host::has_nul(used) => host::string(text),
        _ => host::bytes(array),
    }
}

fn without_final_zeros(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

/// Takes what an assignment takes, and what else [`read`] gives. The value points into `object`, at most.
#[inline]
pub(super) fn convert(field: &Field, object: &Object) -> PyResult<TrValue> {
    let (member, size) = (field.member, field.member.span.size);
    let raw = match member.finished(field.class)?.conversion.shape.form {
        // A new instance has `None` there, whatever the annotation says.
        Form::Object if object.is_none() && member.written.default.is_none() => {
            (!member.is_required || field.class.has_constructor()).then(|| TrValue::of_pointer(object))
        }
        Form::Flag(scalar) | Form::Enum(_, scalar) if object.class().is(builtin!(PyLong_Type)) => {
            number::convert(scalar, object).ok()
        }
        Form::Text(Framing::Inline(_)) => {
            // Release 0.1.0 wrote a full array as text. In a public member, such text is one that has outgrown it.
            let text = || (!field.is_public).then(|| object.text().map_err(host::Raised::clear).ok()).flatten();
            object.exact_bytes().or_else(|| text().map(str::as_bytes)).and_then(|bytes| {
                // Only an array that had no NUL at this same size is left without one.
                let used = without_final_zeros(bytes);
                (bytes.len() == size || used.len() < size).then(|| TrValue::of_slice(used))
            })
        }
        _ => None,
    };
    raw.map_or_else(|| member.convert(field.class, object), Ok)
}

/// A member's value, once it is known to load. C may have stored an object that the annotation rules out.
#[inline]
pub(super) fn value(field: &Field, instance: &Instance) -> PyResult<Owned> {
    match read(field, instance)? {
        Value::Object(object) if field.member.is_object() => convert(field, &object).map(|_| object),
        other => other.into_object(),
    }
}

fn names(layout: &Layout) -> PyResult<&Object> {
    layout.field_names.get_or_make(|| host::string(&Vec::from_iter(layout.fields.iter().map(Field::key)).join(" ")))
}

pub(super) fn encode(instance: &Instance, extra: Owned) -> PyResult<Owned> {
    let values = instance.layout.fields.iter().map(|field| value(field, instance));
    let (mut names, gaps) = (names(instance.layout)?.to_owned(), gaps::read(instance)?);
    if !gaps.is_empty() {
        let more = String::from_iter(gaps.iter().map(|(field, _)| format!(" {}{}", field.key(), gaps::SUFFIX)));
        names = host::string(&[names.text()?, &more].concat())?;
    }
    let head = [host::int(VERSION), Ok(names), Ok(extra)];
    host::tuple(head.into_iter().chain(values).chain(gaps.into_iter().map(|(_, bytes)| Ok(bytes))))
}

/// Checks a state and converts its values, which it keeps alive. Also gives its `extra`.
pub(super) fn decode<'a>(instance: &Instance<'a>, state: &'a Object) -> PyResult<(Assignments<'a>, &'a Object)> {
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
    let mut assign = |field: &Field, value: &Object| {
        convert(field, value).map(|value| assignments.push((instance.part_with(field), field.member, value)))
    };
    if stored.text()? == names(layout)?.text()? && values.len() == layout.fields.len() {
        layout.fields.iter().zip(values).try_for_each(|(field, value)| assign(field, value))?;
        return Ok((assignments, extra));
    }
    let stored = stored.text()?.split_terminator(' ');
    // Each member may have a gap, and one more name is enough to report.
    let most = 2 * layout.fields.len() + 1;
    let mut by_name: rustc_hash::FxHashMap<_, _> = stored.clone().zip(values).take(most).collect();
    if stored.count() != values.len() || by_name.len() < values.len().min(most) {
        return Err(damaged("its names and values do not match"));
    }
    for field in &layout.fields {
        match by_name.remove(&*field.key()) {
            Some(value) => assign(field, value)?,
            None if field.member.written.default.is_some() => {}
            None => return Err(damaged(&format!("it has no value for '{}', which has no default", field.key()))),
        }
    }
    for field in layout.fields.iter().filter(|field| field.member.gap.is_some()) {
        let stored = by_name.get(&*format!("{}{}", field.key(), gaps::SUFFIX));
        assignments.extend(stored.and_then(|stored| gaps::assignment(instance, field, stored)));
    }
    match by_name.keys().filter(|name| !name.ends_with(gaps::SUFFIX)).min() {
        Some(unknown) => Err(damaged(&format!("it has a value for '{unknown:.200}', which is not a member"))),
        None => Ok((assignments, extra)),
    }
}
