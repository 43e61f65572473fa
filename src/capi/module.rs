//! Typed modules.

use super::boundary::{TrObject, definition, enter, optional_text, registry, required_text, stolen};
use super::version::TR_ABI_VERSION;
use crate::abi::{Growing, TrCleanup, TrConverterDef, TrEnumItem, TrFunctionDef, TrModule, TrSetup, TrType};
use crate::host::{self, Failure as Failed, raise};
use crate::model::{Extent, Flags, Signature, flags::MODULE};
use crate::runtime::convert::kinds::Converter;
use crate::runtime::module::{self, Registry};
use crate::runtime::store::{Failure, ModuleState};
use std::ffi::{CStr, c_char, c_void};

/// Applies a registration. A failure is kept for the end of setup, naming the module and the item.
///
/// # Safety
/// `module` is NULL or a module, and `name` is NULL or text.
pub(super) unsafe fn register<T: Failed>(
    module: *mut TrModule,
    noun: &str,
    name: *const c_char,
    work: impl FnOnce(&Registry, &str) -> Result<T, Failure>,
) -> T {
    enter(|| {
        // SAFETY: `module` is NULL or a live module, and `name` is NULL or a C string.
        let (registry, name) = unsafe { (registry(module)?, required_text(name, "name")) };
        let place = |failure: Failure| match name.as_deref() {
            Ok(name) => failure
                .within(noun, &format!("{}.{}", registry.scope.store.name, Signature::name_in(name).unwrap_or(name))),
            Err(_) => failure.within(&format!("a {noun} of module"), &registry.scope.store.name),
        };
        let work = || name.clone().map_err(Failure::from).and_then(|name| work(registry, name)).map_err(place);
        Ok(registry.register(work)?.unwrap_or(T::FAILED))
    })
}

/// Returns what a module's `PyInit_NAME` must return; `TR_MODULE` writes that function. `setup` then runs once for
/// each import, in each interpreter. `flags` is 0 or `TR_MODULE_THREAD_SAFE`, and `abi_version` is `TR_ABI_VERSION`.
///
/// Errors: NULL, with `ImportError` if the library is older than the extension's header.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_Init(
    name: *const c_char,
    setup: TrSetup,
    flags: u32,
    abi_version: u32,
) -> *mut TrObject {
    enter(|| {
        host::check_interpreter()?;
        // SAFETY: NULL or text.
        let text = unsafe { required_text(name, "module name") }.map_err(Failure::from)?;
        if abi_version > TR_ABI_VERSION {
            return Err(raise!(
                PyExc_ImportError,
                "{text} needs typereg ABI {abi_version}, but this typereg has ABI {TR_ABI_VERSION}; upgrade typereg"
            ));
        }
        let flags = Flags::of(MODULE, flags.into()).map_err(|mistake| Failure::from(mistake.within("module", text)))?;
        let setup = setup.ok_or_else(|| raise!(PyExc_TypeError, "module '{text}': its setup function is NULL"))?;
        // SAFETY: it is text.
        Ok(module::definition(unsafe { CStr::from_ptr(name) }, setup, flags))
    })
}

/// Gives the module its docstring.
///
/// Errors: like every `TrModule_Register*`, it returns -1 or NULL and raises nothing yet: the first failure is kept,
/// and fails the import when setup returns.
///
/// Threads: like every registration, only during setup and on its thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_RegisterDoc(module: *mut TrModule, doc: *const c_char) -> i32 {
    // SAFETY: C passes NULL or a live module, and NULL or a C string.
    unsafe {
        register(module, "attribute", c"__doc__".as_ptr(), |registry, name| {
            let doc = host::string(optional_text(doc, "docstring")?.unwrap_or_default())?;
            Ok(registry.scope.globals.dict().set_item(&*host::intern(name)?, &doc).map(|()| 0)?)
        })
    }
}

/// Adds a function. `signature` is a bare name, or what follows `def`. Registering a name again adds an overload.
/// `flags` is any of `TR_RELEASE_GIL`, `TR_RESULT_OWNED` and `TR_RESULT_BORROWED`.
///
/// Ownership: everything is copied.
///
/// NULL: `doc` may be.
///
/// Errors: see `TrModule_RegisterDoc`. The signature is checked against the C function when setup returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_RegisterFunction(
    module: *mut TrModule,
    signature: *const c_char,
    function: *const TrFunctionDef,
    flags: u32,
    doc: *const c_char,
) -> i32 {
    // SAFETY: C passes a live module, C strings and a descriptor of the size that it states, or NULL for any.
    unsafe {
        register(module, "function", signature, |registry, signature| {
            registry.add_function(signature, definition(function)?, flags, optional_text(doc, "docstring")?).map(|()| 0)
        })
    }
}

/// Adds any object as an attribute.
///
/// Ownership: takes over `value`, also when it fails, so a new object can be passed as it is made.
///
/// NULL: a NULL `value` stands for the failure of the call that made it.
///
/// Errors: see `TrModule_RegisterDoc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_RegisterConstant(
    module: *mut TrModule,
    name: *const c_char,
    value: *mut TrObject,
) -> i32 {
    // SAFETY: C passes a live module, a C string and a reference that it gives up, or NULL for any.
    enter(|| unsafe {
        let value = stolen(value);
        Ok(register(module, "constant", name, |registry, name| registry.add_constant(name, &*value?).map(|()| 0)))
    })
}

/// Adds an exception class, and returns it. `base` is the name of a class, such as `"ValueError"`. A `name`
/// such as `"Error(code: int)"` declares fields, which are `None` until `TrErr_SetField` sets them.
///
/// Ownership: the result is borrowed from the module. In a call, `TrCall_Lookup` finds it again.
///
/// NULL: `base` may be, for `Exception`; and `doc`.
///
/// Errors: see `TrModule_RegisterDoc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_RegisterException(
    module: *mut TrModule,
    name: *const c_char,
    base: *const c_char,
    doc: *const c_char,
) -> *mut TrObject {
    // SAFETY: C passes NULL or a live module, and each text is NULL or a C string.
    unsafe {
        register(module, "exception", name, |registry, name| {
            let base = optional_text(base, "base")?.map(str::trim);
            Ok(registry.add_exception(name, base, optional_text(doc, "docstring")?)?.ptr())
        })
    }
}

/// Adds an `enum.IntEnum`, or with `TR_ENUM_BITS` an `enum.IntFlag`. It converts wherever a declaration has the C type
/// `c_name`, and wherever an integer is annotated with `name`.
///
/// Ownership: everything is copied.
///
/// NULL: `c_name` and `doc` may be.
///
/// Errors: see `TrModule_RegisterDoc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_RegisterEnum(
    module: *mut TrModule,
    name: *const c_char,
    c_name: *const c_char,
    items: *const TrEnumItem,
    count: usize,
    flags: u32,
    doc: *const c_char,
) -> i32 {
    const MAX_ITEMS: usize = 65_536;
    // SAFETY: C passes a live module, C strings and `count` items whose names are C strings, or NULL for any.
    unsafe {
        register(module, "enum", name, |registry, name| {
            if items.is_null() || !(1..=MAX_ITEMS).contains(&count) {
                refuse!("it needs from 1 to {MAX_ITEMS} items", "pass an array and TR_COUNT of it");
            }
            let items = std::slice::from_raw_parts(items, count).iter();
            let items = items.map(|item| required_text(item.name, "name of an item").map(|name| (name, item.value)));
            let (c_name, doc) = (optional_text(c_name, "C name")?, optional_text(doc, "docstring")?);
            registry.add_enum(name, c_name, &items.collect::<Result<Vec<_>, _>>()?, flags, doc).map(|()| 0)
        })
    }
}

/// Teaches the module to convert the C type that `TR_STRUCT` describes. Functions take it by pointer, or by value if
/// it is a number, and return it by value. `annotation` is what Python sees, such as `"tuple[int, int]"`.
///
/// Ownership: everything is copied. `TrModule_RegisterCleanup` can free the converter's `data`.
///
/// Errors: see `TrModule_RegisterDoc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_RegisterConverter(
    module: *mut TrModule,
    annotation: *const c_char,
    c_name: *const c_char,
    size: usize,
    alignment: usize,
    converter: *const TrConverterDef,
) -> i32 {
    // SAFETY: C passes a live module, C strings and a definition of the size that it states, or NULL for any.
    unsafe {
        register(module, "converter", annotation, |registry, annotation| {
            let Some(functions) = Growing::read(converter) else {
                refuse!("its definition is NULL or too small", "pass one whose `size` is sizeof(TrConverterDef)");
            };
            let (c_name, extent) = (required_text(c_name, "C name")?, Extent::checked(size, alignment)?);
            let converter = Converter::new(registry.scope.store.text(annotation), extent, functions);
            registry.add_converter(c_name, converter).map(|()| 0)
        })
    }
}

/// Imports another extension's typed class, named `"module.Type"`, for use in signatures and as a base. The struct,
/// from `TR_STRUCT`, must be the one that it was registered with; `TR_NO_STRUCT` will do for a base.
///
/// Ownership: the module owns the result.
///
/// Errors: see `TrModule_RegisterDoc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_ImportType(
    module: *mut TrModule,
    name: *const c_char,
    struct_name: *const c_char,
    size: usize,
    alignment: usize,
) -> *mut TrType {
    // SAFETY: C passes NULL or a live module, and each text is NULL or a C string.
    unsafe {
        register(module, "import", name, |registry, name| {
            let (struct_name, extent) = (
                optional_text(struct_name, "struct name")?,
                (alignment != 0).then(|| Extent::checked(size, alignment)).transpose()?,
            );
            Ok(std::ptr::from_ref(registry.import_class(name, struct_name, extent)?).cast_mut().cast())
        })
    }
}

/// Gives the module a zeroed struct, from `TR_STRUCT`, and returns it. In a call, `TR_STATE` finds it again.
///
/// Ownership: the module owns it. It outlives all of the module's functions and instances.
///
/// Errors: see `TrModule_RegisterDoc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_RegisterState(
    module: *mut TrModule,
    struct_name: *const c_char,
    size: usize,
    alignment: usize,
) -> *mut c_void {
    // SAFETY: C passes NULL or a live module, and NULL or a C string.
    unsafe {
        register(module, "state", struct_name, |registry, name| {
            Ok(registry.add_state(name, Extent::checked(size, alignment)?)?.cast())
        })
    }
}

/// Declares a `TrObject *` field of the module's state. It starts as `None`, is never NULL, and is seen by the garbage
/// collector. Change it with `TrObject_Store`.
///
/// Ownership: the module owns what is in the field.
///
/// Errors: see `TrModule_RegisterDoc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_RegisterStateObject(module: *mut TrModule, field: *mut *mut TrObject) -> i32 {
    // SAFETY: C passes NULL or a live module. A field, once found in the state, holds NULL or its own reference.
    unsafe {
        register(module, "object in", c"state".as_ptr(), |registry, _| {
            Ok(ModuleState::add_object(registry.scope.store.state.get().map(|it| &**it), field).map(|()| 0)?)
        })
    }
}

/// Has `cleanup(data)` called once, when the module and all its functions and instances are gone, or when its import
/// has failed and it is collected. Cleanups run latest first, while the state still exists, with `None` in its
/// object fields. If this call fails, it runs at once.
///
/// Errors: see `TrModule_RegisterDoc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrModule_RegisterCleanup(module: *mut TrModule, cleanup: TrCleanup, data: *mut c_void) -> i32 {
    // SAFETY: the author passed the two together.
    let run = cleanup.map(|cleanup| move || host::call_author(|| unsafe { cleanup(data) }));
    let add = |registry: &Registry, _: &str| {
        let Some(run) = run else { refuse!("the function is NULL", "pass one") };
        registry.cleanups.push(Box::new(run));
        Ok(0)
    };
    // SAFETY: C passes NULL or a live module, and the name is a literal.
    let status = unsafe { register(module, "function", c"cleanup".as_ptr(), add) };
    if let (Some(run), true) = (run, status < 0) {
        host::thread::attached(|_| host::run_unraisable(None, run));
    }
    status
}
