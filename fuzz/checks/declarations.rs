//! Runs declarations.py in an embedded CPython, where it reaches the library through the C ABI alone.

use pyo3_ffi::*;
use std::ffi::{CStr, CString, c_void};
use std::mem::MaybeUninit;
use std::sync::Once;
use typereg as _;

/// Each imports those before it.
const MODULES: [(&CStr, &str); 3] = [
    (c"c_api", include_str!("c_api.py")),
    (c"thunk", include_str!("thunk.py")),
    (c"declarations", include_str!("declarations.py")),
];

/// An executable exports nothing for ctypes to find, so it is given the addresses.
macro_rules! addresses {
    ($($name:ident),*) => {{
        unsafe extern "C" { $(fn $name();)* }
        [("setup", setup as *const ()), ("thunk", thunk as *const ()), $((stringify!($name), $name as *const ())),*]
    }};
}

/// Returns whether the input was imported and used. Every call must be on one thread.
pub fn check(input: &[u8]) -> bool {
    static STARTED: Once = Once::new();
    STARTED.call_once(start);
    call(c"check", input).unwrap_or_else(|| fail())
}

fn fail() -> ! {
    // SAFETY: `start` left this thread attached.
    unsafe { PyErr_Print() };
    panic!("Python raised the exception above");
}

fn start() {
    #[rustfmt::skip]
    let addresses = addresses!(
        TrModule_Init, TrModule_RegisterConverter, TrModule_RegisterEnum, TrModule_RegisterFunction,
        TrSlotType_Ready, TrSlotType_Register, TrSlotType_RegisterTypedMethod, TrSlotType_Setup,
        TrType_Describe, TrType_Ready, TrType_Register, TrType_RegisterMember, TrType_RegisterMethod, TrType_Setup
    );
    let native = addresses.map(|(name, address)| format!("{name} = {}\n", address.addr())).concat();
    let program = CString::new(env!("EMBEDDED_PYTHON")).unwrap();
    let mut config = MaybeUninit::uninit();
    let config = config.as_mut_ptr();
    // SAFETY: the first call fills `config`, each text ends in a NUL, and each result is checked before its use.
    unsafe {
        PyConfig_InitIsolatedConfig(config);
        (*config).site_import = 0;
        PyConfig_SetBytesString(config, &raw mut (*config).program_name, program.as_ptr());
        assert_eq!(PyStatus_Exception(Py_InitializeFromConfig(config)), 0, "Python did not start");
        PyConfig_Clear(config);
        for (name, source) in [(c"native", &*native)].into_iter().chain(MODULES) {
            let code = Py_CompileString(CString::new(source).unwrap().as_ptr(), name.as_ptr(), Py_file_input);
            if code.is_null() || PyImport_ExecCodeModule(name.as_ptr(), code).is_null() {
                fail();
            }
        }
    }
}

/// Calls a function of declarations.py, and gives its truth, or leaves its exception raised.
fn call(name: &CStr, argument: &[u8]) -> Option<bool> {
    // SAFETY: this thread is attached, `start` loaded the module, and `N` takes the new bytes over.
    unsafe {
        let module = PyImport_AddModule(c"declarations".as_ptr());
        let argument = PyBytes_FromStringAndSize(argument.as_ptr().cast(), argument.len() as Py_ssize_t);
        let result = PyObject_CallMethod(module, name.as_ptr(), c"N".as_ptr(), argument);
        Py_DecRef(result);
        (!result.is_null()).then_some(result == Py_True())
    }
}

// These two are not callbacks of ctypes, which cannot leave an exception raised.

extern "C" fn setup(module: *mut c_void) -> i32 {
    call(c"on_setup", &module.addr().to_ne_bytes()).map_or(-1, |_| 0)
}

extern "C" fn thunk(tr_call: *mut c_void, arguments: *const c_void, result: *mut c_void) {
    let addresses = [tr_call.addr(), arguments.addr(), result.addr()].map(usize::to_ne_bytes);
    // SAFETY: the interpreter is running, and the state goes back to the thread that it came from.
    unsafe {
        let state = PyGILState_Ensure();
        call(c"on_call", addresses.as_flattened());
        PyGILState_Release(state);
    }
}
