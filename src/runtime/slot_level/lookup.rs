//! The slot lookup that always has an answer.

use super::{address, fallbacks, function_of, record::Record, stubs};
use crate::host::{ClassFunctions, PyResult, TypeObject, ffi};
use crate::model::slots::{Instead, flag};
use crate::model::{SLOTS, Slot, slots::ids::*};
use crate::runtime::store::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Own,
    Inherited,
    Fallback,
    Stub,
}

/// The address of the function that answers for a slot of any type, and its origin unless it is in the slot. Then
/// [`origin`] tells, which takes more work than most callers need.
pub fn find(class: &TypeObject, id: u32) -> Result<(usize, Option<Origin>), Failure> {
    let slot = Slot::require(id)?;
    let Some(description) = &slot.function else {
        let name = slot.constant();
        refuse!("slot '{name}' holds no function", "read it with PyType_GetSlot");
    };
    if !class.has(flag::READY) {
        refuse!("the type is not ready", "call PyType_Ready before looking up its slots");
    }
    if let Some(function) = usable(class, id)? {
        return Ok((function, None));
    }
    let fallback = match description.instead {
        Instead::Nothing => None,
        Instead::Sibling(sibling) => usable(class, sibling)?,
        Instead::Generic(needs) => {
            let applies = needs.is_empty() || needs.iter().any(|&need| function_of(class, need) != 0);
            applies.then(|| fallbacks::generic(id))
        }
    };
    Ok(fallback.map_or((stubs::stub(id), Some(Origin::Stub)), |function| (function, Some(Origin::Fallback))))
}

/// The function in a slot, unless it is one of CPython's own two stubs.
fn usable(class: &TypeObject, id: u32) -> PyResult<Option<usize>> {
    let function = function_of(class, id);
    let stub = match id {
        PY_TP_HASH => address!(ffi::PyObject_HashNotImplemented),
        PY_TP_ITERNEXT if class.has(flag::HEAPTYPE) => ClassFunctions::get()?.no_next,
        _ => 0,
    };
    Ok(Some(function).filter(|&function| function != 0 && function != stub))
}

pub fn origin(class: &TypeObject, id: u32) -> PyResult<Origin> {
    let (function, dunders) = (function_of(class, id), SLOTS[Slot::index(id)].dunders());
    match Record::of(class) {
        Some(record) if record.derived.contains(id) => return Ok(Origin::Fallback),
        Some(record) if record.own.contains(id) => return Ok(Origin::Own),
        // Two slots can share a special method, so here the dict would mislead.
        Some(_) if class.bases().any(|base| function_of(base, id) == function) => return Ok(Origin::Inherited),
        _ => {}
    }
    for dunder in dunders {
        if class.defines(dunder)? {
            return Ok(Origin::Own);
        }
    }
    // Python classes all have the same function in a slot, which looks the method up.
    let is_python = class.has(flag::HEAPTYPE) && function_of(class, PY_TP_TRAVERSE) == ClassFunctions::get()?.traverse;
    let dict_decides = is_python && !dunders.is_empty();
    let is_own = !dict_decides && class.bases().all(|base| function_of(base, id) != function);
    Ok(if is_own { Origin::Own } else { Origin::Inherited })
}
