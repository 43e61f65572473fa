//! The life of a builder, from Setup to Ready. Those that are open are listed, which tells them from other types.

use super::builder::Builder;
use crate::host::{Object, PyResult, Raised, TypeObject, check_headroom, check_raised, ffi, field, thread};
use crate::model::{Mistake, slots::flag};
use crate::runtime::store::Failure;
use rustc_hash::FxHashMap;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

const MAX_NAME: usize = 1024;
/// How many unfinished types one Ready may have to go through, each the base of the one before.
const MAX_UNFINISHED: u32 = 100;

/// A builder, and the thread state that used it last.
struct Open(Box<Builder>, usize);

// SAFETY: a builder is used by one attached thread at a time.
unsafe impl Send for Open {}

/// No Python code runs under this lock: a builder is taken off the list while it is worked on.
fn list() -> MutexGuard<'static, FxHashMap<usize, Open>> {
    static OPEN: LazyLock<Mutex<FxHashMap<usize, Open>>> = LazyLock::new(Mutex::default);
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn take(handle: &Object) -> Option<Box<Builder>> {
    list().remove(&handle.ptr().addr()).map(|open| open.0)
}

fn put(builder: Box<Builder>) -> *mut ffi::PyTypeObject {
    let handle = builder.blank.raw();
    list().insert(handle.addr(), Open(builder, thread::state().addr()));
    handle
}

pub(super) fn is_open(handle: &Object) -> bool {
    list().contains_key(&handle.ptr().addr())
}

pub fn setup(name: Result<&str, Mistake>, size: isize) -> PyResult<*mut ffi::PyTypeObject> {
    let name = name.and_then(check_name).map_err(first_error)?;
    check_headroom()?;
    Ok(put(Box::new(Builder::new(name.into(), size)?)))
}

fn check_name(name: &str) -> Result<&str, Mistake> {
    if name.len() > MAX_NAME {
        refuse!("a type name is longer than {MAX_NAME} bytes", "shorten it");
    } else if name.ends_with('.') {
        refuse!("the type name '{name}' is empty after its module", "write it as \"module.Name\"");
    }
    Ok(name)
}

/// Raises a mistake unless an exception is waiting for Ready already.
fn first_error(mistake: Mistake) -> Raised {
    check_raised().err().unwrap_or_else(|| Failure::from(mistake).into())
}

fn no_builder() -> Raised {
    first_error(Mistake::new("the type is NULL", "assign the result of PyType_Setup to it first"))
}

/// Runs a Register call. A failure waits in the builder, so this fails only where there is none.
pub fn register(handle: Option<&TypeObject>, call: impl FnOnce(&mut Builder) -> Result<(), Failure>) -> PyResult<()> {
    let handle = handle.ok_or_else(no_builder)?;
    let Some(mut builder) = take(handle) else {
        let problem = "it is a finished type or a static struct, not a builder";
        let mistake = Mistake::new(problem, "register between PyType_Setup and PyType_Ready");
        return Err(first_error(mistake.within("type", &handle.name())));
    };
    if builder.failure.is_none() {
        builder.failure = check_headroom().map_err(Failure::from).and_then(|()| call(&mut builder)).err();
    }
    put(builder);
    Ok(())
}

/// Finishes and frees the builder in a variable, and stores the type or NULL there.
///
/// # Safety
/// The variable holds NULL, a builder or a type object.
pub unsafe fn ready(variable: Option<&mut *mut ffi::PyTypeObject>) -> PyResult<()> {
    let variable = variable.ok_or_else(no_builder)?;
    // SAFETY: the variable holds NULL, a type object or a builder, whose handle is a blank type object.
    let handle = unsafe { TypeObject::maybe(*variable) }.ok_or_else(no_builder)?;
    let Some(mut builder) = take(handle) else { return ready_in_place(Some(handle)) };
    *variable = std::ptr::null_mut();
    let outcome = check_raised().map_err(Failure::from).and_then(|()| builder.finish(0));
    let class = outcome.as_ref().ok().copied().unwrap_or_default();
    if class != builder.blank.raw() {
        // SAFETY: NULL or the new heap type.
        let successor = unsafe { TypeObject::maybe(class) };
        let this_thread = thread::state().addr();
        list().values_mut().filter(|open| open.1 == this_thread).for_each(|open| open.0.follow(&builder, successor));
    }
    drop(builder);
    *variable = outcome?;
    Ok(())
}

/// Readies a static struct as CPython does, or finishes a builder where it stands.
pub fn ready_in_place(handle: Option<&TypeObject>) -> PyResult<()> {
    let handle = handle.ok_or_else(no_builder)?;
    check_raised()?;
    Ok(ensure_ready(handle, 0)?)
}

/// A builder that fails here stays open, since the author's variable still points to it.
pub(super) fn ensure_ready(class: &TypeObject, depth: u32) -> Result<(), Failure> {
    if depth > MAX_UNFINISHED {
        refuse!("more than {MAX_UNFINISHED} bases are waiting for Ready", "call PyType_Ready on each base first");
    }
    let Some(mut builder) = take(class) else { return ready_struct(class, depth) };
    let outcome = builder.finish_in_place(depth);
    if let Err(failure) = &outcome {
        if let Failure::Exception(_) = failure {
            builder.failure = Some(Mistake::new("an earlier Ready failed", "start again from PyType_Setup").into());
        }
        put(builder);
    }
    outcome
}

fn ready_struct(class: &TypeObject, depth: u32) -> Result<(), Failure> {
    if class.has(flag::READY) {
        return Ok(());
    } else if depth > 0 && field!(class.tp_name).is_null() {
        refuse!(
            "a base is the type itself, one of its subclasses, or a builder that is gone",
            "call PyType_Ready on the base first, and register what that stores"
        );
    }
    class.base().into_iter().chain(class.bases()).try_for_each(|base| ensure_ready(base, depth + 1))?;
    Ok(class.ready()?)
}
