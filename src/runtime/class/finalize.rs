//! Destructors in a garbage cycle.
//!
//! The collector first runs finalizers and then clears objects, after which a function, say, crashes when it is called.
//! So an instance whose destructor has objects to use is closed in the first of those steps, as `__del__` would run.

use super::{Instance, Layout};
use crate::host::{self, Object, PyResult, ffi};

fn can_reach_objects(layout: &Layout) -> bool {
    layout.has_destructors && layout.places.iter().any(|(it, _)| it.defines.traverser || !it.objects.is_empty())
}

/// Gives the instance's class the finalizer if it needs it. This is done as the collector looks at the instance, since
/// CPython resets the slot in every Python subclass, and again whenever `__del__` or `__bases__` is assigned.
///
/// # Safety
/// No other thread is running.
#[inline]
pub(super) unsafe fn arm(instance: &Instance) {
    if can_reach_objects(instance.layout) {
        // SAFETY: the caller's promise. The finalizer goes on to any `__del__`, which is all that the slot did.
        unsafe { (*instance.object.type_ptr()).tp_finalize = Some(finalize) };
    }
}

unsafe extern "C" fn finalize(object: *mut ffi::PyObject) {
    // SAFETY: CPython passes a live object.
    let object = unsafe { Object::at(object) };
    // A deallocator lends it a single reference, and runs the destructors itself once the weak references are dead.
    let is_in_cycle = object.count() > 1;
    host::aside_unraisable(Some(object), || _ = call_del(object));
    if let Some(instance) = Instance::of(object).filter(|it| is_in_cycle && can_reach_objects(it.layout)) {
        host::end_weak_references(object);
        // While a view of its memory exists it stays open, and is destroyed later.
        let close = || instance.close().or_else(|raised| raised.catch(host::exception!(PyExc_BufferError)));
        host::aside_unraisable(Some(object), || _ = close());
    }
}

fn call_del(object: &Object) -> PyResult<()> {
    let class = object.class().to_owned();
    let Some(method) = host::lookup(&class, &*host::intern("__del__")?) else { return Ok(()) };
    let bound = method.class().optional_attr("__get__")?.map(|get| get.call(&[&method, object, &class]));
    bound.unwrap_or(Ok(method))?.call(&[]).map(drop)
}
