//! What a special method's name means, and which slots can be pointed straight at it.
//!
//! A class gets its special methods as a Python class does, so CPython's generic slots already give every one of
//! them Python's semantics. Since the class cannot change, the commonest then get [slots of their own](slots).

use super::Class;
use super::slots::{self, DIRECT_SLOTS, DirectSlot, Table};
use crate::host::{self, Owned, PyResult, Shared, TypeObject};
use crate::model::Slot;
use crate::model::slots::{Prototype, ids::PY_TP_RICHCOMPARE};
use crate::runtime::{call::Purpose, function::Function};
use smallvec::SmallVec;

pub fn stem(name: &str) -> Option<&str> {
    name.strip_prefix("__")?.strip_suffix("__")
}

/// Whether it is a binary operator's, in place or not.
fn is_arithmetic(slot: &Slot) -> bool {
    let takes_operand = |prototype| matches!(prototype, Prototype::Binary | Prototype::Ternary);
    slot.name.starts_with("nb_") && slot.function.as_ref().is_some_and(|function| takes_operand(function.prototype))
}

/// `slot` is the one that the name has, if any.
pub fn purpose_of(name: &str, slot: Option<&Slot>) -> Purpose {
    match (name, slot) {
        ("__del__", _) => Purpose::Destructor,
        ("__traverse__", _) => Purpose::Traverser,
        ("__buffer__", _) => Purpose::Exporter,
        (_, Some(slot)) if slot.name.starts_with("nb_inplace_") => Purpose::InPlace,
        (_, Some(slot)) if is_arithmetic(slot) || slot.id == PY_TP_RICHCOMPARE => Purpose::Operator,
        _ => Purpose::Plain,
    }
}

/// Where each direct slot's functions start in a class's table.
const STARTS: [usize; DIRECT_SLOTS.len()] = {
    let (mut starts, mut index) = ([0; _], 0);
    while index < DIRECT_SLOTS.len() {
        starts[index] = slots::entry(DIRECT_SLOTS[index].slot.id);
        index += 1;
    }
    starts
};

pub(super) fn install(class: &Shared<Class>) -> PyResult<()> {
    if !class.lineage().any(|class| class.defines.slot) {
        return Ok(());
    }
    let (native, mut table) = (class.native_type(), Box::<Table>::default());
    for (direct @ &DirectSlot { slot, place, .. }, start) in DIRECT_SLOTS.iter().zip(STARTS) {
        if native.function(place) == TypeObject::object().function(place) {
            continue;
        }
        let Some(functions) = typed_functions(class, slot)? else { continue };
        // Beside a reflected method, only the generic slot can tell whether a Python subclass overrides it.
        if !(is_arithmetic(slot) && matches!(functions[..], [_, Some(_)])) {
            table.functions[start..].iter_mut().zip(functions).for_each(|(entry, it)| *entry = it);
            direct.install(native);
        }
    }
    table.install(native);
    Ok(())
}

/// The slot's special methods, if some are typed functions and the others are as `object` has them.
fn typed_functions(class: &Class, slot: &Slot) -> PyResult<Option<SmallVec<[Option<Owned>; 6]>>> {
    let mut functions = SmallVec::<[_; 6]>::new();
    let (native, object) = (class.native_type(), TypeObject::object());
    let has_bases = native.bases().any(|base| !base.is(object));
    for name in slot.dunders() {
        let name = class.store.interpreter.identifier(name)?;
        let is_not_objects = |own: &Owned| host::lookup(object, &name).is_none_or(|objects| !objects.is(own));
        let own = match has_bases {
            true => host::lookup(native, &name).filter(is_not_objects),
            false => host::dict_of(native).entry(&name)?,
        };
        if own.as_ref().is_some_and(|own| Function::of(own).is_none()) {
            return Ok(None);
        }
        functions.push(own);
    }
    Ok(functions.iter().any(Option::is_some).then_some(functions))
}
