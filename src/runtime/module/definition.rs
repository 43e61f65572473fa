//! The `PyModuleDef` behind `TR_MODULE`. A module's own state is one reference to its registry.

use super::Registry;
use crate::abi::TrModule;
use crate::host::{self, Object, ObjectCell, Owned, PyResult, Visitor, call_author, ffi, guard, py};
use crate::model::{Flags, flags::TR_MODULE_THREAD_SAFE};
use crate::runtime::store::PyBox;
use std::ffi::{CStr, CString, c_int, c_void};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

pub type SetupFunction = unsafe extern "C-unwind" fn(*mut TrModule) -> i32;

#[repr(C)]
struct Definition {
    raw: ffi::PyModuleDef,
    setup: SetupFunction,
    flags: Flags,
    name: CString,
    slots: Vec<ffi::PyModuleDef_Slot>,
}

/// One for each extension, for the life of the process, however often it is imported.
static DEFINITIONS: Mutex<Vec<AtomicPtr<Definition>>> = Mutex::new(Vec::new());

/// What a module's init function returns.
pub fn definition(name: &CStr, setup: SetupFunction, flags: Flags) -> *mut ffi::PyObject {
    let mut definitions = DEFINITIONS.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: a definition is never freed, and these fields never change.
    let is_it = |&it: &*mut Definition| unsafe {
        std::ptr::fn_addr_eq((*it).setup, setup) && *(*it).name == *name && (*it).flags == flags
    };
    let definition = definitions.iter().map(|it| it.load(Relaxed)).find(is_it).unwrap_or_else(|| {
        let (name, mut slots) = (name.to_owned(), host::module_slots(execute, flags.has(TR_MODULE_THREAD_SAFE)));
        let raw = ffi::PyModuleDef {
            m_base: ffi::PyModuleDef_HEAD_INIT,
            m_name: name.as_ptr(),
            m_doc: std::ptr::null(),
            m_size: size_of::<usize>() as isize,
            m_methods: std::ptr::null_mut(),
            m_slots: slots.as_mut_ptr(),
            m_traverse: Some(traverse),
            m_clear: Some(clear),
            m_free: Some(free),
        };
        let made = Box::into_raw(Box::new(Definition { raw, setup, flags, name, slots }));
        definitions.push(made.into());
        made
    });
    drop(definitions);
    // SAFETY: the definition is whole, and is never freed.
    unsafe { py!(PyModuleDef_Init(definition.cast())) }
}

/// # Safety
/// The module is from one of our definitions, and has its state.
unsafe fn registry_of<'a>(module: *mut ffi::PyObject) -> &'a ObjectCell {
    // SAFETY: the state is one reference, which starts as NULL.
    unsafe { ObjectCell::at(ffi::PyModule_GetState(module).cast()) }
}

unsafe extern "C" fn execute(module: *mut ffi::PyObject) -> c_int {
    // SAFETY: CPython passes such a module. Its definition keeps `setup` for good, so that binary is never unloaded.
    guard(|| unsafe {
        let setup = (*ffi::PyModule_GetDef(module).cast::<Definition>()).setup;
        let (name, globals) =
            (Owned::from_raw(ffi::PyModule_GetNameObject(module))?, Object::at(ffi::PyModule_GetDict(module)));
        let registry = Registry::new(name.text()?, globals, host::Literals::beside(setup as usize))?;
        registry_of(module).replace(Some(registry.object().to_owned()));
        registry.set_up(Object::at(module), || call_author(|| setup((&raw const *registry).cast_mut().cast())))?;
        PyResult::Ok(0)
    })
}

unsafe extern "C" fn traverse(module: *mut ffi::PyObject, visit: ffi::visitproc, argument: *mut c_void) -> c_int {
    // SAFETY: CPython calls this only once the module has its state, with the collector's own callback.
    unsafe { Visitor::new(visit, argument).run(|visitor| visitor.visit_cell(registry_of(module))) }
}

unsafe extern "C" fn clear(module: *mut ffi::PyObject) -> c_int {
    // SAFETY: CPython calls this only once the module has its state.
    let registry = unsafe { registry_of(module) }.replace(None);
    registry.and_then(PyBox::<Registry>::of).inspect(|registry| registry.is_dropped.set(true));
    0
}

unsafe extern "C" fn free(module: *mut c_void) {
    // SAFETY: CPython passes the module, and only one that has its state.
    unsafe { clear(module.cast()) };
}
