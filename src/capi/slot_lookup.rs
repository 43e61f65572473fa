//! The slot lookup that always has an answer.

use super::boundary::enter;
use super::slot_type::{TrSlotFunction, TrTypeObject};
use crate::host::TypeObject;
use crate::model::Mistake;
use crate::runtime::slot_level::{self, Origin};
use crate::runtime::store::Failure;

/// The type itself defines the function.
pub const TR_SLOT_OWN: u32 = 1;
/// A base defines the function.
pub const TR_SLOT_INHERITED: u32 = 2;
/// The function is derived from the type's members, or does what Python does when the slot is empty.
pub const TR_SLOT_FALLBACK: u32 = 3;
/// The function raises the usual `TypeError`.
pub const TR_SLOT_STUB: u32 = 4;

/// Returns a function of the slot's prototype for any type, whoever made it, in constant time. `slot` is the `PY_*`
/// id of a function slot. `*origin` receives one of `TR_SLOT_OWN`, `TR_SLOT_INHERITED`, `TR_SLOT_FALLBACK` and
/// `TR_SLOT_STUB`.
///
/// NULL: `origin` may be NULL.
///
/// Errors: returns NULL with an exception set if the type is NULL or not ready, or if `slot` holds no function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrSlot_Find(type_object: *mut TrTypeObject, slot: u32, origin: *mut u32) -> TrSlotFunction {
    let function: *const () = enter(|| {
        // SAFETY: the caller passes NULL or a type object.
        let class = unsafe { TypeObject::maybe(type_object) };
        let class = class.ok_or_else(|| Failure::from(Mistake::new("the type is NULL", "pass a type")))?;
        let (function, known) = slot_level::find(class, slot)?;
        // SAFETY: the caller passes NULL or the address of a variable.
        if let Some(origin) = unsafe { origin.as_mut() } {
            *origin = match known.map_or_else(|| slot_level::origin(class, slot), Ok)? {
                Origin::Own => TR_SLOT_OWN,
                Origin::Inherited => TR_SLOT_INHERITED,
                Origin::Fallback => TR_SLOT_FALLBACK,
                Origin::Stub => TR_SLOT_STUB,
            };
        }
        Ok(function as *const ())
    });
    // SAFETY: NULL or the address of a function.
    unsafe { std::mem::transmute::<*const (), TrSlotFunction>(function) }
}
