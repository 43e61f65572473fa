//! A module's globals, what its definition tells this CPython, and what the system tells of the module's binary.

use super::{Object, Owned, PyResult, TypeObject, ffi};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

/// Reads a name from a dict of globals as Python code would. From 3.15, the dict may hold an import yet to be done.
pub fn global(globals: &Object, name: &Object) -> PyResult<Option<Owned>> {
    // Only CPython's internal headers declare the type.
    let is_lazy = |class: &TypeObject| !class.has(ffi::Py_TPFLAGS_HEAPTYPE as _) && class.name() == "lazy_import";
    match globals.entry(name)? {
        Some(found) if cfg!(Py_3_15) && is_lazy(TypeObject::of(&found)) => found.call_method("resolve", &[]).map(Some),
        found => Ok(found),
    }
}

/// The slots of a module definition, with their terminator.
pub fn module_slots(
    exec: unsafe extern "C" fn(*mut ffi::PyObject) -> c_int,
    thread_safe: bool,
) -> Vec<ffi::PyModuleDef_Slot> {
    #[cfg_attr(not(Py_3_12), allow(unused_variables))]
    let either = |safe: *mut c_void, other: *mut c_void| if thread_safe { safe } else { other };
    let slots = [
        (ffi::Py_mod_exec, exec as *mut c_void),
        #[cfg(Py_3_12)]
        (
            ffi::Py_mod_multiple_interpreters,
            either(ffi::Py_MOD_PER_INTERPRETER_GIL_SUPPORTED, ffi::Py_MOD_MULTIPLE_INTERPRETERS_SUPPORTED),
        ),
        #[cfg(Py_3_13)]
        (ffi::Py_mod_gil, either(ffi::Py_MOD_GIL_NOT_USED, ffi::Py_MOD_GIL_USED)),
        (0, null_mut()),
    ];
    slots.map(|(slot, value)| ffi::PyModuleDef_Slot { slot, value }).into()
}

/// The current interpreter's dict for extensions.
pub fn interpreter_dict() -> PyResult<Owned> {
    // SAFETY: the interpreter owns it.
    let dict = unsafe { Object::maybe(ffi::PyInterpreterState_GetDict(ffi::PyInterpreterState_Get())) };
    dict.map(Object::to_owned).ok_or_else(super::no_memory)
}

/// The dict of the module that a weak reference leads to, while there is one.
pub fn dict_behind(reference: &Object) -> Option<Owned> {
    let mut module = null_mut();
    // SAFETY: the first call checks its argument and gives a new reference. A module owns its dict.
    unsafe {
        ffi::compat::PyWeakref_GetRef(reference.ptr(), &mut module);
        let module = Owned::from_raw(module).ok().filter(|it| ffi::PyModule_Check(it.ptr()) != 0)?;
        Object::maybe(ffi::PyModule_GetDict(module.ptr())).map(Object::to_owned)
    }
}

/// The read-only memory of a binary, which has its string literals. It is empty where that cannot be told.
#[derive(Default)]
pub struct Literals((usize, usize));

impl Literals {
    /// # Safety
    /// The binary that has this code is never unloaded.
    pub unsafe fn beside(code: usize) -> Self {
        Self(constants_beside(code))
    }

    #[inline]
    pub fn find(&self, text: &str) -> Option<&'static str> {
        let (range, (first, last)) = (text.as_bytes().as_ptr_range(), self.0);
        // SAFETY: what lies there neither changes nor goes away.
        (first <= range.start.addr() && range.end.addr() <= last).then(|| unsafe { &*std::ptr::from_ref(text) })
    }
}

#[cfg(target_os = "linux")]
fn constants_beside(code: usize) -> (usize, usize) {
    unsafe extern "C" fn search(binary: *mut libc::dl_phdr_info, _: usize, range: *mut c_void) -> c_int {
        // SAFETY: the loader passes a binary with its program headers, and the argument from below.
        let (base, headers, range) = unsafe {
            let headers = std::slice::from_raw_parts((*binary).dlpi_phdr, (*binary).dlpi_phnum.into());
            ((*binary).dlpi_addr as usize, headers, &mut *range.cast::<(usize, usize)>())
        };
        // Segments are in the order of their addresses, and the loader reserves the gaps between them.
        let segments = headers.iter().filter(|header| header.p_type == libc::PT_LOAD);
        let constant = segments.take_while(|segment| segment.p_flags & libc::PF_W == 0);
        let spans = constant.map(|it| (base.wrapping_add(it.p_vaddr as usize), it.p_memsz as usize));
        let whole = spans.map(|(start, size)| (start, start + size)).reduce(|first, last| (first.0, last.1));
        whole.filter(|&(start, end)| (start..end).contains(&range.0)).map(|whole| *range = whole).is_some().into()
    }
    let mut range = (code, 0);
    // SAFETY: the callback has the prototype that it asks for.
    unsafe { libc::dl_iterate_phdr(Some(search), (&raw mut range).cast()) };
    range
}

#[cfg(not(target_os = "linux"))]
fn constants_beside(code: usize) -> (usize, usize) {
    (code, 0)
}
