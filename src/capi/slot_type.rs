//! Building a type at the slot level. `typereg_python.h` spells these as `PyType_Setup` and so on.

use super::boundary::{TrObject, borrowed, definition, enter, optional_text, required_text, unless_raised};
use crate::abi::TrFunctionDef;
use crate::host::{Object, TypeObject, ffi};
use crate::runtime::slot_level::{self, Builder};
use crate::runtime::store::{Failure, file_name};
use std::ffi::{c_char, c_void};
use std::mem::transmute;

pub type TrTypeObject = ffi::PyTypeObject;

/// A function of any prototype. Cast to it and from it.
pub type TrSlotFunction = Option<unsafe extern "C" fn()>;

/// # Safety
/// `builder` is NULL or a type object.
unsafe fn register(builder: *mut TrTypeObject, call: impl FnOnce(&mut Builder) -> Result<(), Failure>) -> i32 {
    // SAFETY: the caller passes NULL or a type object.
    let builder = unsafe { TypeObject::maybe(builder) };
    enter(|| slot_level::register(builder, call).map(|()| 0))
}

/// Starts a type, and returns its builder. `name` is `"module.Name"`, and `size` that of the instance struct. A size
/// of 0 inherits the base's, and a negative one adds that many bytes to the base of a heap type (from Python 3.12).
///
/// Ownership: the name is copied. `TrSlotType_Ready` frees the builder.
///
/// NULL: a NULL name is an error.
///
/// Errors: returns NULL with an exception set, which Register calls and Ready then keep.
///
/// Threads: use a builder from one thread at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrSlotType_Setup(name: *const c_char, size: isize) -> *mut TrTypeObject {
    // SAFETY: the caller passes NULL or a text.
    let name = unsafe { required_text(name, "type name") };
    enter(|| crate::host::check_interpreter().and_then(|()| slot_level::setup(name, size)))
}

/// Fills a slot. `slot` is a `PY_*` id, with `TR_SLOT_OPTIONAL` added if it may be missing, and `value` is the
/// function, pointer or number that it takes.
///
/// Ownership: texts and tables are copied, and objects are borrowed.
///
/// NULL: a NULL function, docstring or table leaves the slot empty. A NULL object is an error.
///
/// Errors: the builder keeps its first one for Ready, and the call returns 0. It returns -1 with an exception set only
/// if `builder` is NULL or not a builder, and Ready reports that too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrSlotType_Register(builder: *mut TrTypeObject, slot: u32, value: isize) -> i32 {
    // SAFETY: the caller passes what the slot takes.
    unsafe { register(builder, |builder| builder.set_slot(slot, value)) }
}

/// Adds a method, with the fields of a `PyMethodDef`. The name may carry a signature, as in
/// `"get(self, key, default=None, /)"`. With `TR_METH_FUNCTION` in `flags`, tools are led to `file` and `line`.
///
/// Ownership: the texts are copied.
///
/// NULL: `doc` and `file` may be NULL.
///
/// Errors: as for `TrSlotType_Register`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrSlotType_RegisterMethod(
    builder: *mut TrTypeObject,
    name: *const c_char,
    function: TrSlotFunction,
    flags: i32,
    doc: *const c_char,
    file: *const c_char,
    line: u32,
) -> i32 {
    // SAFETY: the caller passes NULL, or texts and a function.
    unsafe {
        let ml_meth = transmute::<TrSlotFunction, ffi::PyMethodDefPointer>(function);
        let row = ffi::PyMethodDef { ml_name: name, ml_meth, ml_flags: flags, ml_doc: doc };
        register(builder, |builder| builder.add_method(&row, (file_name(file), line)))
    }
}

/// Adds a typed method, as `TrType_RegisterMethod` does. Its first parameter points to the instance struct, or is a
/// `TrObject *`. Registering a name again adds an overload.
///
/// Ownership: everything is copied.
///
/// NULL: `doc` may be NULL.
///
/// Errors: as for `TrSlotType_Register`. Ready checks the signature against the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrSlotType_RegisterTypedMethod(
    builder: *mut TrTypeObject,
    signature: *const c_char,
    function: *const TrFunctionDef,
    flags: u32,
    doc: *const c_char,
) -> i32 {
    // SAFETY: the caller passes NULL, or texts and a descriptor.
    unsafe {
        register(builder, |builder| {
            let signature = required_text(signature, "signature")?;
            builder.add_typed_method(signature, definition(function), flags, optional_text(doc, "docstring"))
        })
    }
}

/// Adds a function to a module object. The other arguments are those of `TrSlotType_RegisterMethod`.
///
/// Ownership: the texts are copied.
///
/// NULL: `doc` and `file` may be NULL.
///
/// Errors: returns -1 with an exception set. One that is already set is kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrSlotModule_RegisterFunction(
    module: *mut TrObject,
    name: *const c_char,
    function: TrSlotFunction,
    flags: i32,
    doc: *const c_char,
    file: *const c_char,
    line: u32,
) -> i32 {
    // SAFETY: the caller passes NULL, or an object and texts.
    unless_raised(|| unsafe {
        let (module, name) = (borrowed(module)?, required_text(name, "function name").map_err(Failure::from)?);
        let function = function.map_or(0, |function| function as usize);
        let doc = optional_text(doc, "docstring").map_err(Failure::from);
        let added =
            doc.and_then(|doc| slot_level::add_function(module, name, (function, flags), doc, (file_name(file), line)));
        Ok(added.map(|()| 0).map_err(|failure| failure.within("function", name))?)
    })
}

/// Adds a member, with the fields of a `PyMemberDef`.
///
/// Ownership: the texts are copied.
///
/// NULL: `doc` may be NULL.
///
/// Errors: as for `TrSlotType_Register`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrSlotType_RegisterMember(
    builder: *mut TrTypeObject,
    name: *const c_char,
    kind: i32,
    offset: isize,
    flags: i32,
    doc: *const c_char,
) -> i32 {
    let row = ffi::PyMemberDef { name, type_code: kind, offset, flags, doc };
    // SAFETY: the caller passes NULL or texts.
    unsafe { register(builder, |builder| builder.add_member(&row)) }
}

/// Adds a computed attribute, with the fields of a `PyGetSetDef`.
///
/// Ownership: the texts are copied. `closure` is passed to both functions as it is.
///
/// NULL: `doc`, `closure` and one of the functions may be NULL.
///
/// Errors: as for `TrSlotType_Register`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrSlotType_RegisterGetSet(
    builder: *mut TrTypeObject,
    name: *const c_char,
    get: TrSlotFunction,
    set: TrSlotFunction,
    doc: *const c_char,
    closure: *mut c_void,
) -> i32 {
    // SAFETY: the caller passes NULL, or texts, a getter and a setter.
    unsafe {
        let get = transmute::<TrSlotFunction, Option<ffi::getter>>(get);
        let set = transmute::<TrSlotFunction, Option<ffi::setter>>(set);
        register(builder, |builder| builder.add_getset(&ffi::PyGetSetDef { name, get, set, doc, closure }))
    }
}

/// Adds a class attribute. Like one stored in `tp_dict`, it fills no slot.
///
/// Ownership: the name is copied, and the value is borrowed.
///
/// NULL: a NULL value is an error. If an exception is set, the builder takes it as that error.
///
/// Errors: as for `TrSlotType_Register`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrSlotType_RegisterAttribute(
    builder: *mut TrTypeObject,
    name: *const c_char,
    value: *mut TrObject,
) -> i32 {
    // SAFETY: the caller passes NULL, or a text and an object.
    unsafe {
        register(builder, |builder| builder.add_attribute(required_text(name, "attribute name")?, Object::maybe(value)))
    }
}

/// Finishes the builder in `*variable`, and stores the type there. If that holds some other type, it is readied.
///
/// Ownership: the builder is freed either way. A heap type is a new reference, and any other lives as long as the
/// process.
///
/// NULL: `variable` or `*variable` being NULL is an error.
///
/// Errors: stores NULL and returns -1. An exception that is already set is kept. Otherwise the builder's first error
/// is raised: a `TypeError` that names the type, the item and the remedy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrSlotType_Ready(variable: *mut *mut TrTypeObject) -> i32 {
    // SAFETY: the caller passes NULL or the address of a variable.
    enter(|| unsafe { slot_level::ready(variable.as_mut()) }.map(|()| 0))
}

/// Readies a static `PyTypeObject` as CPython's `PyType_Ready` does, or finishes a builder at its own address, which
/// a heap type cannot be. A base that is still a builder is finished first.
///
/// Ownership: a builder that fails stays allocated until `TrSlotType_Ready`, since the caller still points to it.
///
/// NULL: an error.
///
/// Errors: returns -1, with the exception that `TrSlotType_Ready` would leave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrSlotType_ReadyInPlace(type_object: *mut TrTypeObject) -> i32 {
    // SAFETY: the caller passes NULL or a type object.
    enter(|| slot_level::ready_in_place(unsafe { TypeObject::maybe(type_object) }).map(|()| 0))
}
