//! Destructors in a garbage cycle.
//!
//! The collector first runs finalizers and then clears objects, after which a function, say, crashes when it is called.
//! So an instance whose destructor could reach garbage never gets to the second step open: it is closed in the first,
//! as `__del__` would run, or else spared until the next collection.

use super::part::Phase;
use super::{Instance, Layout, export};
use crate::host::{self, Object, PyResult, collector, ffi};

impl Layout {
    fn owns_objects(&self) -> bool {
        self.places.iter().any(|(class, _)| class.defines.traverser || !class.objects.is_empty())
    }

    /// Whether a destructor has objects to use: the instance's own, or through its call the module's.
    fn destructor_reaches_objects(&self) -> bool {
        self.has_destructors
            && (self.owns_objects() || self.places.iter().any(|(class, _)| class.defines.destructor_takes_call))
    }

    fn destructor_reaches_garbage(&self) -> bool {
        self.has_destructors && self.owns_objects() || self.destructor_reaches_more_than_members()
    }

    fn destructor_reaches_more_than_members(&self) -> bool {
        self.places.iter().any(|(class, _)| {
            self.has_destructors && class.defines.traverser
                || class.defines.destructor_takes_call && collector::is_garbage(class.registry.object())
        })
    }
}

/// Makes sure that the collector will call [`finalize`] if the instance needs it. This is done as the collector looks
/// at the instance, since CPython resets the slot in every Python subclass and whenever `__del__` or `__bases__` is
/// assigned, and since it would finalize a resurrected object no second time.
///
/// # Safety
/// The instance is collected, and no other thread is running.
#[inline]
pub(super) unsafe fn arm(instance: &Instance) {
    if !instance.layout.destructor_reaches_objects() {
        return;
    }
    // SAFETY: the caller's promise. The finalizer goes on to any `__del__`, which is all that the slot did.
    unsafe { (*instance.object.type_ptr()).tp_finalize = Some(finalize) };
    if collector::is_finalized(instance.object) && instance.parts().any(|part| part.may_need_destructor()) {
        note_finalized(instance);
        // SAFETY: the caller's promise.
        unsafe { collector::forget_finalized(instance.object) };
    }
}

/// Keeps the record that [`arm`] takes from CPython, and says whether this is the first time.
fn note_finalized(instance: &Instance) -> bool {
    instance.parts().find_map(|part| part.state).is_none_or(|state| !state.is_finalized.replace(true))
}

unsafe extern "C" fn finalize(object: *mut ffi::PyObject) {
    // SAFETY: CPython passes a live object.
    let object = unsafe { Object::at(object) };
    // A deallocator runs the destructors itself, once the weak references are dead.
    let is_in_cycle = collector::is_finalized(object);
    let is_first = Instance::of(object).is_none_or(|it| host::locked(object, || note_finalized(&it)));
    if is_first {
        host::aside_unraisable(Some(object), || _ = call_del(object));
    }
    if let Some(instance) = Instance::of(object).filter(|it| is_in_cycle && it.layout.destructor_reaches_garbage()) {
        host::end_weak_references(object);
        host::aside_unraisable(Some(object), || _ = close_or_spare(instance, is_first));
    }
}

fn call_del(object: &Object) -> PyResult<()> {
    let class = object.class().to_owned();
    let Some(method) = host::lookup(super::as_type(&class), &*host::intern("__del__")?) else { return Ok(()) };
    let bound = method.class().optional_attr("__get__")?.map(|get| get.call(&[&method, object, &class]));
    bound.unwrap_or(Ok(method))?.call(&[]).map(drop)
}

/// A view that the instance does not lead to is cleared while it is spared. One that outlasts that goes with the
/// instance's members, or else is reported.
fn close_or_spare(instance: Instance, is_first: bool) -> PyResult<()> {
    export::release_views_in_cycle(instance, !is_first);
    if let Err(raised) = instance.close() {
        if !is_first && !instance.layout.destructor_reaches_more_than_members() {
            raised.clear();
            // The destructor now has no garbage to meet, so it can wait until the collector has cleared the view.
            host::locked(instance.object, || instance.parts().for_each(|it| it.release_members(Some(host::none()))));
            return Ok(());
        }
        host::aside(|| collector::spare(instance.object));
        return if is_first { raised.catch(host::exception!(PyExc_BufferError)) } else { Err(raised) };
    }
    // Another finalizer may yet construct it, and `Part::renew` spares only what was closed.
    let blank = instance.parts().filter(|part| part.phase() == Phase::Blank && part.may_need_destructor());
    host::locked(instance.object, || blank.for_each(|part| part.set_phase(Phase::Closed)));
    Ok(())
}
