//! Typed classes: Setup, Register, Ready.

use super::boundary::{TrObject, borrowed, definition, described, enter, missing, registry, stolen};
use super::boundary::{optional_text, required_text};
use crate::abi::{Growing, TrFieldDef, TrFunctionDef, TrModule, TrType, TrTypeDef};
use crate::host::{Owned, PyResult};
use crate::model::flags::{DERIVE, TYPE};
use crate::model::{Flags, Mistake};
use crate::runtime::class::{Builder, Draft, describe, once};
use crate::runtime::{module::Registry, store::Failure};
use std::{ffi::c_char, ptr::null};

/// Slot: the docstring.
pub const TR_TP_DOC: i32 = 10001;
/// Slot: any of the `TR_TYPE_*` flags.
pub const TR_TP_FLAGS: i32 = 10002;
/// Slot: any of the `TR_DERIVE_*` flags.
pub const TR_TP_DERIVE: i32 = 10003;
/// Slot: how many bytes of the struct belong to no field. Without it, copies and pickles carry whatever lies between
/// the members. With GCC, `TrType_Setup(module, name, TR_STRUCT(type))` sets it.
pub const TR_TP_PADDING: i32 = 10004;

/// # Safety
/// `class` is NULL or from `TrType_Setup`, and its module is alive.
unsafe fn builder<'a>(class: *mut TrType) -> Option<&'a Builder> {
    // SAFETY: `class` is NULL, or a `Builder` that its live module's registry keeps.
    unsafe { class.cast::<Builder>().as_ref() }
}

fn registry_of(builder: &Builder) -> PyResult<&Registry> {
    Registry::of(&builder.scope.store).ok_or_else(|| missing("module"))
}

/// A NULL builder has already failed, and Ready will say so.
///
/// # Safety
/// As for [`builder`].
unsafe fn register(class: *mut TrType, work: impl FnOnce(&Builder) -> Result<bool, Failure>) -> i32 {
    // SAFETY: `class` is NULL or from `TrType_Setup`, and its module is alive.
    let Some(builder) = (unsafe { builder(class) }) else { return -1 };
    enter(|| Ok(if registry_of(builder)?.register(|| work(builder))? == Some(true) { 0 } else { -1 }))
}

/// # Safety
/// As for [`builder`].
unsafe fn edit<E: Into<Failure>>(class: *mut TrType, change: impl FnOnce(&mut Draft) -> Result<(), E>) -> i32 {
    // SAFETY: `class` is NULL or from `TrType_Setup`, and its module is alive.
    unsafe { register(class, |builder| builder.edit(|draft| change(draft).map_err(E::into))) }
}

/// Starts a class whose instances each hold the struct that `TR_STRUCT` describes, or with `TR_NO_STRUCT` nothing.
/// With `TR_HANDLE`, whose alignment is 0, each holds a library's pointer of that type.
///
/// Ownership: the module owns the builder. The names are copied.
///
/// Errors: a mistake is kept for `TrType_Ready`. NULL, with an exception raised, if there is no module being set up.
///
/// Threads: like every registration, only during setup and on its thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrType_Setup(
    module: *mut TrModule,
    name: *const c_char,
    struct_name: *const c_char,
    size: usize,
    alignment: usize,
) -> *mut TrType {
    // SAFETY: C passes NULL or a live module, and each name is NULL or a C string.
    enter(|| unsafe {
        let (registry, name) = (registry(module)?, required_text(name, "name"));
        let struct_name = optional_text(struct_name, "struct name");
        let new = || Builder::new(&registry.scope, name, struct_name, size, alignment);
        let builder = registry.register(|| Ok(registry.adopt(new())))?;
        Ok(builder.map_or(std::ptr::null(), std::ptr::from_ref).cast_mut().cast())
    })
}

/// Sets `TR_TP_DOC`, `TR_TP_FLAGS` or `TR_TP_DERIVE`, each at most once, or `TR_TP_PADDING`. A macro of the same name
/// casts the value.
///
/// NULL: like every `TrType_Register*`, it accepts a NULL `type`.
///
/// Errors: like every `TrType_Register*`, it returns -1 and raises nothing: the first failure is kept for
/// `TrType_Ready`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrType_Register(r#type: *mut TrType, slot: i32, value: usize) -> i32 {
    // SAFETY: C passes NULL or a type of a live module, and for `TR_TP_DOC` the value is NULL or a C string.
    unsafe {
        edit(r#type, |draft| match slot {
            TR_TP_DOC => {
                let doc = optional_text(std::ptr::with_exposed_provenance(value), "docstring");
                once(&mut draft.doc, "TR_TP_DOC", doc.map(|doc| draft.scope.store.text(doc.unwrap_or_default())))
            }
            TR_TP_FLAGS => once(&mut draft.flags, "TR_TP_FLAGS", Flags::of(TYPE, value as u64)),
            TR_TP_DERIVE => once(&mut draft.derives, "TR_TP_DERIVE", Flags::of(DERIVE, value as u64)),
            TR_TP_PADDING => {
                draft.padding = Some(value);
                Ok(())
            }
            _ => Err(Mistake::new("it is unknown", "pass TR_TP_DOC, TR_TP_FLAGS, TR_TP_DERIVE or TR_TP_PADDING")
                .within("slot", &slot.to_string())),
        })
    }
}

/// Adds a base that is a typed class: one that is ready, or from `TrModule_ImportType`. Bases count in the order given.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrType_RegisterBase(r#type: *mut TrType, base: *mut TrType) -> i32 {
    // SAFETY: C passes NULL or a type of a live module, for each of the two.
    unsafe {
        edit(r#type, |draft| {
            let base = builder(base).ok_or_else(|| Mistake::new("a base is NULL", "check that it was made ready"))?;
            draft.add_base(base.class()?.public().to_owned())
        })
    }
}

/// Adds any other base by its name: `"list"`, `"Exception"`, `"collections.abc.Sized"`, or an attribute of this module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrType_RegisterPythonBase(r#type: *mut TrType, name: *const c_char) -> i32 {
    // SAFETY: C passes NULL or a type of a live module, and NULL or a C string.
    unsafe {
        edit(r#type, |draft| {
            let base = draft.scope.class_named(required_text(name, "name of a base")?)?;
            Ok::<_, Failure>(draft.add_base(base)?)
        })
    }
}

/// Adds the field that `TR_FIELD` describes as an attribute. `declaration` is `name`, `name: annotation`, and either
/// may end in `= default`. `flags` is any of `TR_READONLY`, `TR_PRIVATE` and `TR_KEYWORD_ONLY`.
///
/// Ownership: an instance owns the object in a `TrObject *` member. C never finds NULL there.
///
/// NULL: `doc` may be.
#[unsafe(no_mangle)]
#[allow(clippy::too_many_arguments, reason = "TR_FIELD supplies four")]
pub unsafe extern "C" fn TrType_RegisterMember(
    r#type: *mut TrType,
    declaration: *const c_char,
    struct_name: *const c_char,
    offset: usize,
    size: usize,
    kind: u8,
    flags: u32,
    doc: *const c_char,
) -> i32 {
    let field_type =
        TrTypeDef { size: size_of::<TrTypeDef>() as u16, kind, bytes: size, name: null(), item: null(), count: 0 };
    let field = TrFieldDef { size: size_of::<TrFieldDef>() as u16, struct_name, offset, field_type: &field_type };
    // SAFETY: `field` and its type are whole and outlive the call. The rest is what C passed for the same parameters.
    unsafe { TrType_RegisterField(r#type, declaration, &field, flags, doc) }
}

/// As `TrType_RegisterMember`, for a field that is described in full. If its type has the name of a registered enum, it
/// needs no annotation.
///
/// Ownership: everything is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrType_RegisterField(
    r#type: *mut TrType,
    declaration: *const c_char,
    field: *const TrFieldDef,
    flags: u32,
    doc: *const c_char,
) -> i32 {
    // SAFETY: C passes a type of a live module, C strings and a field of the size that it states, or NULL for any.
    unsafe {
        edit(r#type, |draft| {
            let (declaration, doc) = (required_text(declaration, "member name")?, optional_text(doc, "docstring")?);
            let field =
                Growing::read(field).map(|it| described(it.field_type, 0).map(|its_type| its_type.zip(Some(it))));
            let Some((its_type, TrFieldDef { struct_name, offset, .. })) = field.transpose()?.flatten() else {
                refuse!("the field of '{declaration}' is NULL, is too small or has no type", "fill in a TrFieldDef");
            };
            draft.add_member(declaration, (required_text(struct_name, "struct name")?, offset, &its_type), flags, doc)
        })
    }
}

/// Adds a method, as `TrModule_RegisterFunction` adds a function, with `TR_CLASS_METHOD`, `TR_STATIC_METHOD` and
/// `TR_RESIZES` besides. Special methods go by their own names. `__init__` is the constructor. `__del__` is the
/// destructor, `__traverse__` reports references and `__buffer__` exports memory; Python cannot call those three.
///
/// NULL: `doc` may be.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrType_RegisterMethod(
    r#type: *mut TrType,
    signature: *const c_char,
    function: *const TrFunctionDef,
    flags: u32,
    doc: *const c_char,
) -> i32 {
    // SAFETY: C passes a type of a live module, C strings and a descriptor of the size it states, or NULL for any.
    unsafe {
        edit(r#type, |draft| {
            let signature = required_text(signature, "method name")?;
            draft.add_method(signature, definition(function), flags, optional_text(doc, "docstring")?)
        })
    }
}

/// Adds a `property`. `declaration` is `name` or `name: annotation`.
///
/// NULL: `setter` may be, for one that is read-only; and `doc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrType_RegisterProperty(
    r#type: *mut TrType,
    declaration: *const c_char,
    getter: *const TrFunctionDef,
    setter: *const TrFunctionDef,
    doc: *const c_char,
) -> i32 {
    // SAFETY: C passes a type of a live module, C strings and descriptors of the size they state, or NULL for any.
    unsafe {
        edit(r#type, |draft| {
            let (declaration, setter) =
                (required_text(declaration, "property name")?, (!setter.is_null()).then(|| definition(setter)));
            draft.add_property(declaration, definition(getter), setter, optional_text(doc, "docstring")?)
        })
    }
}

/// Adds a class attribute. This alone may also follow `TrType_Ready`, so that the value can be an instance.
///
/// Ownership: takes over `value`, also when it fails.
///
/// NULL: a NULL `value` stands for the failure of the call that made it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrType_RegisterConstant(
    r#type: *mut TrType,
    name: *const c_char,
    value: *mut TrObject,
) -> i32 {
    // SAFETY: C passes a type of a live module, a C string and a reference that it gives up, or NULL for any.
    enter(|| unsafe {
        if r#type.is_null() {
            // With no builder to keep it, an exception from making the value stays raised.
            drop(Owned::from_raw(value));
            return Ok(-1);
        }
        let value = stolen(value);
        Ok(register(r#type, |builder| builder.add_constant(required_text(name, "constant name"), value)))
    })
}

/// Finishes the class, adds it to its module, and returns 0. Signatures that name a type which is registered later are
/// checked when setup returns.
///
/// Ownership: `*type` is then the finished type, which the module owns, or NULL.
///
/// Errors: -1, with a `TypeError` for the first mistake that names the type, the item and the remedy. The import fails
/// even if this is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrType_Ready(r#type: *mut *mut TrType) -> i32 {
    // SAFETY: C passes NULL or a writable variable, which holds NULL or a type of a live module.
    enter(|| unsafe {
        let builder =
            r#type.as_ref().and_then(|&class| builder(class)).ok_or_else(|| missing("type given to TrType_Ready"))?;
        registry_of(builder)?.ready(builder).inspect_err(|_| *r#type = std::ptr::null_mut()).map(|()| 0)
    })
}

/// Returns the class object of a type that is ready.
///
/// Ownership: borrowed from the module.
///
/// Errors: NULL, with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrType_Object(r#type: *mut TrType) -> *mut TrObject {
    // SAFETY: C passes NULL or a type of a live module.
    let builder = unsafe { builder(r#type) };
    enter(|| Ok(builder.ok_or_else(|| missing("type"))?.class().map_err(Failure::from)?.public().ptr()))
}

/// Returns a dict of what a typed class was registered with, for tools, or `None` for any other object. Its keys are
/// `struct`, `size`, `flags` and `derives` (tuples of names), `exports_buffer`, `native` (the class that holds the
/// struct) and `members`, a tuple of dicts with `name`, `annotation`, `c_type`, `offset`, `readonly`, `private` and
/// `in_init`.
///
/// Ownership: a new reference.
///
/// Errors: NULL, with an exception raised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrType_Describe(class_object: *mut TrObject) -> *mut TrObject {
    // SAFETY: C passes NULL or a live object.
    enter(|| -> PyResult<_> { describe(unsafe { borrowed(class_object) }?).map(Owned::into_ptr) })
}
