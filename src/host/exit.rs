//! Surviving `pthread_exit`.
//!
//! Before 3.14, CPython ends a daemon thread that wants the GIL during shutdown by unwinding its stack. Unwinding
//! through Rust frames would drop references without the GIL and then abort in `catch_unwind`. So each call that
//! may run Python code has a guard right above it that parks the thread, as 3.14 itself does.

/// Calls a function of CPython that may run Python code, in an `unsafe` block.
macro_rules! py {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::host::park_on_thread_exit(|| $crate::host::ffi::$function($($argument),*))
    };
}
pub(crate) use py;

/// Never returns once shutdown has begun. `Py_IsInitialized` cannot tell: from 3.15 it is also false during `site`.
pub(super) fn park_after_shutdown() {
    // SAFETY: callable from any thread at any time. A program that initializes Python again clears the flag first.
    if super::ffi::Py_IsFinalizing() != 0 || unsafe { super::ffi::PyInterpreterState_Main() }.is_null() {
        loop {
            std::thread::park();
        }
    }
}

struct Park;

impl Drop for Park {
    fn drop(&mut self) {
        park_after_shutdown();
    }
}

/// Runs an author's function, which is declared `"C-unwind"`.
#[inline(always)]
pub fn call_author<R>(call: impl FnOnce() -> R) -> R {
    super::thread::recording(
        #[inline(always)]
        || park_on_unwind(call),
    )
}

#[inline(always)]
fn park_on_unwind<R>(call: impl FnOnce() -> R) -> R {
    let park = Park;
    let result = call();
    std::mem::forget(park);
    result
}

/// Runs a call that is declared `"C"`, which the compiler believes cannot unwind.
#[inline(always)]
pub fn park_on_thread_exit<R, F: FnOnce() -> R>(call: F) -> R {
    fn run<R, F: FnOnce() -> R>(call: F) -> R {
        call()
    }
    if cfg!(Py_3_14) {
        return call();
    }
    // Hiding the callee keeps the guard's landing pad from being optimised away.
    park_on_unwind(|| std::hint::black_box(run::<R, F> as fn(F) -> R)(call))
}
