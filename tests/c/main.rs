//! Runs the C programs in this folder. build.rs compiles each with its `main` renamed after its file.

#[cfg(can_embed)]
mod programs {
    use std::ffi::{CString, c_char, c_int};
    use std::sync::{Mutex, PoisonError};
    use typereg as _;

    /// Each starts and finalizes the interpreter, so they take turns.
    fn run(main: unsafe extern "C" fn(c_int, *const *const c_char) -> c_int) {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let python = CString::new(env!("EMBEDDED_PYTHON")).unwrap();
        // SAFETY: the arguments of a C program.
        assert_eq!(unsafe { main(1, [python.as_ptr(), std::ptr::null()].as_ptr()) }, 0);
    }

    macro_rules! programs {
        ($($name:ident = $main:ident),*) => {$(
            #[test]
            fn $name() {
                unsafe extern "C" {
                    fn $main(count: c_int, arguments: *const *const c_char) -> c_int;
                }
                run($main);
            }
        )*};
    }

    programs!(proposal = proposal_main, slips = slips_main, derived = derived_main);
}

#[cfg(not(can_embed))]
mod programs {
    const REMEDY: &str = "the C tests cannot run: select a Python that has a shared library with PYO3_PYTHON";

    #[test]
    #[ignore = "this Python has no shared library to embed"]
    fn all() {
        panic!("{REMEDY}");
    }

    #[test]
    fn are_skipped_only_outside_ci() {
        assert!(std::env::var_os("CI").is_none_or(|value| value.is_empty()), "{REMEDY}");
    }
}
