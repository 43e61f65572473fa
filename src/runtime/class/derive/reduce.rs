//! What pickle and `copy` are told about an instance, among the hooks that its other classes may have.
//!
//! A written `__reduce__` decides everything. `__getstate__` and `__setstate__` were often written for a `__dict__`, or
//! for one class's struct, so the members are carried beside their state unless that is known to have them.

use super::init::{Assignments, store_then};
use super::pickle::{ASKED, can_carry, get_state, interpreter, is_whole, refusal};
use super::{key, pickle, state};
use crate::host::{self, Method, Object, Owned, PyResult, TypeObject, builtin, exception, ffi, raise};
use crate::runtime::instance::{Instance, Layout, Part, Phase};
use crate::runtime::{convert::Temporaries, store::Cached};

pub(super) fn reduce_ex(instance: Instance, _protocol: &Object) -> PyResult<Owned> {
    let object = instance.object;
    if is_whole(instance) && !(key::is_hashed_by_value(instance) && key::has_references(instance)?) {
        let (class, state) = (host::tuple_of(&[object.class()])?, state::encode(instance, host::none().to_owned())?);
        let new = interpreter(instance)?.cached(Cached::NewObject, || host::import("copyreg")?.attr("__newobj__"))?;
        return host::tuple_of(&[new, &class, &state]);
    }
    let found = object.class().attr("__reduce__")?;
    let mut is_honoured = !pickle::REDUCTION.iter().any(|method| method.is(&found));
    // One mixin's knows nothing of another's struct.
    for class in instance.layout.data().classes.iter().filter(|it| !pickle::covers(it, instance.layout)) {
        is_honoured &= !class.public().attr("__reduce__")?.is(&found);
    }
    if is_honoured { object.call_method("__reduce__", &[]) } else { reduce(instance) }
}

pub(super) fn reduce(instance: Instance) -> PyResult<Owned> {
    let (object, none, can_carry) = (instance.object, host::none(), can_carry(instance)?);
    let (state, members) = state_and_members(instance, can_carry)?;
    let leads_nowhere = members.is_none()
        && instance.layout.extras.foreign.is_none()
        && state.as_tuple().is_some_and(|items| items.iter().all(|item| item.is_atom()));
    let needs_key =
        can_carry && !leads_nowhere && !instance.layout.data().fields.is_empty() && key::is_hashed_by_value(instance);
    let key = if needs_key { key::members(instance)? } else { none.to_owned() };
    let arguments = [object, builtin_base(object)?, &state, &members, &key, host::boolean(can_carry)];
    interpreter(instance)?.support("reduction")?.call(&arguments)
}

/// What `__setstate__` is given, and the members if those must be loaded first.
fn state_and_members(instance: Instance, can_carry: bool) -> PyResult<(Owned, Owned)> {
    let (object, none) = (instance.object, || host::none().to_owned());
    let (getter, setter) = (hook(object.class(), "__getstate__")?, hook(object.class(), "__setstate__")?);
    if let (Some(getter), Some(_), Some(written)) = (&getter, &setter, written_getter(instance.layout)?)
        && (getter.is(&written) || !can_carry)
    {
        return Ok((object.call_method("__getstate__", &[])?, none()));
    }
    if !can_carry {
        return Err(refusal(instance));
    }
    if getter.is_none() {
        let state = get_state(instance)?;
        return Ok((state.clone(), setter.map_or_else(none, |_| state)));
    }
    ASKED.take();
    let state = object.call_method("__getstate__", &[])?;
    match (setter, ASKED.take() == object.ptr().addr()) {
        (Some(_), true) => Ok((state, none())),
        (Some(_), false) => Ok((state, state::encode(instance, none())?)),
        (None, _) if state.as_tuple().is_some_and(|items| items.len() > 2) => {
            state::decode(instance, &state, &Temporaries::default()).map(drop)?;
            Ok((state, none()))
        }
        (None, _) => {
            let extra = interpreter(instance)?.support("as_extra_state")?.call(&[object, &state])?;
            Ok((state::encode(instance, extra)?, none()))
        }
    }
}

/// A method that someone wrote, as opposed to a derived one or that of `object`.
fn hook(class: &Object, name: &str) -> PyResult<Option<Owned>> {
    Ok(class.optional_attr(name)?.filter(|found| !found.class().is(builtin!(PyMethodDescr_Type))))
}

/// The `__getstate__` of a registered class that has all the structs, and a `__setstate__` to go with it.
fn written_getter(layout: &Layout) -> PyResult<Option<Owned>> {
    match pickle::writer(layout) {
        Some(class) if hook(class.public(), "__setstate__")?.is_some() => hook(class.public(), "__getstate__"),
        _ => Ok(None),
    }
}

/// A class without data can be combined with a builtin that its layout knows nothing of.
pub(super) fn builtin_base(object: &Object) -> PyResult<&TypeObject> {
    for base in TypeObject::of(object).chain() {
        if Layout::on(base).is_none() && !host::is_python_class(base)? {
            return Ok(base);
        }
    }
    Ok(TypeObject::object())
}

/// Pickles name these, so their names and arguments are permanent. They are class methods because pickle can always
/// find an instance's class, and may not find the class that defines a method.
pub(super) static LOADERS: [Method; 2] = [
    Method::new(
        c"_typereg_new",
        ffi::METH_VARARGS | ffi::METH_CLASS,
        load::<true>,
        c"_typereg_new($type, members, make, args, /)\n--\n\nHelper for pickle.",
    ),
    Method::new(
        c"_typereg_setstate",
        ffi::METH_VARARGS | ffi::METH_CLASS,
        load::<false>,
        c"_typereg_setstate($type, instance, state, /)\n--\n\nHelper for pickle.",
    ),
];

extern "C" fn load<const IS_NEW: bool>(_: &Object, given: Option<&Object>) -> Option<Owned> {
    host::trampoline(|| match given.and_then(Object::as_tuple).unwrap_or_default() {
        [key, make, arguments] if IS_NEW && let Some(arguments) = arguments.as_tuple() => {
            load_key(make.call(arguments)?, key)
        }
        [object, state] if !IS_NEW && let Some([members, contents, state]) = state.as_tuple() => {
            load_around_hook(Instance::expected(object)?, members, contents, state)
        }
        _ => Err(raise!(PyExc_ValueError, "cannot unpickle: the state is not one that typereg wrote")),
    })
}

/// Lets the struct be used, while `__setstate__` or `__init__` can still set its read-only members.
fn open(part: Part) {
    if part.phase() == Phase::Blank {
        part.set_phase(Phase::Fresh);
    }
}

fn load_key(object: Owned, key: &Object) -> PyResult<Owned> {
    let instance = Instance::expected(&object)?;
    pickle::check_supported(instance)?;
    let temporaries = Temporaries::default();
    let mut assignments = Assignments::new();
    for field in instance.fields() {
        let (member, part) = (&field.0.member, field.part());
        assignments.push(match key.entry(&*host::string(&field.key())?)? {
            Some(value) => member.restore(part, temporaries.keep_object(value)?, &temporaries)?,
            // A `__hash__` in C cannot be called while a member has nothing in it.
            None if member.is_unset(part) => member.assign_object(part, host::none()),
            None => continue,
        });
    }
    store_then(&assignments, instance.parts(), open)?;
    Ok(object.clone())
}

fn load_around_hook(instance: Instance, members: &Object, contents: &Object, state: &Object) -> PyResult<Owned> {
    pickle::check_supported(instance)?;
    let temporaries = Temporaries::default();
    let decoded = match (!members.is_none()).then(|| state::decode(instance, members, &temporaries)).transpose() {
        // The class has changed, and its `__setstate__` may be there to bring such a state up to date.
        Err(raised) if members.is(state) && !raised.is(exception!(PyExc_MemoryError)) => {
            raised.catch(exception!(PyExc_Exception)).map(|()| None)
        }
        other => other,
    }?;
    if let Some((assignments, _)) = &decoded {
        store_then(assignments, instance.parts(), open)?;
    }
    let is_derived = host::boolean(decoded.is_some() && members.is(state));
    let done = interpreter(instance)?.support("set_state")?.call(&[instance.object, contents, state, is_derived])?;
    decoded.map(|_| store_then(&[], instance.parts(), |part| part.seal())).transpose()?;
    Ok(done)
}
