//! The slots that end an instance: traverse, clear and dealloc.
//!
//! The order is: weak references die; destructors run, in resolution order; members and the dict are released.

use super::layout::Frame;
use super::{Instance, Layout, mixin};
use crate::host::type_object::{TypeObject, field};
use crate::host::{self, Object, Owned, exit::shield, ffi, guard, guard_unraisable, trashcan};
use crate::runtime::keeper::{self, Keeper, Visitor};
use std::ffi::{c_int, c_void};

/// # Safety
/// The object is an instance of a typed class.
#[inline(always)]
unsafe fn layout_of<'a>(object: *mut ffi::PyObject) -> &'a Layout {
    // SAFETY: a typed class has its layout before it has an instance.
    unsafe { Layout::serving(ffi::Py_TYPE(object)).unwrap_unchecked() }
}

impl Frame {
    pub fn has_weak_references(&self, instance: &Object) -> bool {
        // SAFETY: callers have an instance with this frame, which has its list there.
        self.weak_references != 0 && unsafe { *instance.ptr().byte_offset(self.weak_references).cast::<usize>() } != 0
    }
    fn dict_slot(&self, object: *mut ffi::PyObject) -> Option<*mut *mut ffi::PyObject> {
        self.dict.map(|offset| object.wrapping_byte_add(offset).cast())
    }
}

/// # Safety
/// The object is being freed.
#[inline(always)]
unsafe fn untrack(object: *mut ffi::PyObject) {
    // SAFETY: the caller's promise, and it has the header if its type says so.
    unsafe { Object::at(object).type_has(ffi::Py_TPFLAGS_HAVE_GC).then(|| ffi::PyObject_GC_UnTrack(object.cast())) };
}

/// Whether the base's own slots see to the instance's reference to its type.
fn is_heap_type(base: &TypeObject) -> bool {
    base.has(ffi::Py_TPFLAGS_HEAPTYPE as _)
}

pub unsafe extern "C" fn traverse(object: *mut ffi::PyObject, visit: ffi::visitproc, argument: *mut c_void) -> c_int {
    // SAFETY: CPython calls this on a live instance of a collected type, while no other thread runs.
    Visitor::run(visit, argument, |visitor| unsafe {
        let frame = &layout_of(object).frame;
        if let Some(instance) = Instance::of(Object::at(object)) {
            instance.sentinel().inspect(|sentinel| visitor.visit(sentinel));
            instance.parts().for_each(|part| part.traverse(visitor));
            frame.block.inspect(|_| visitor.visit(Keeper::object_around(instance.layout)));
        }
        frame.dict_slot(object).and_then(|slot| Object::maybe(*slot)).inspect(|dict| visitor.visit(dict));
        let inherited = frame.foreign.and_then(|base| Some((base, field!(base.tp_traverse)?)));
        if inherited.is_none_or(|(base, _)| !is_heap_type(base)) {
            visitor.visit(Object::at(object).class());
        }
        if let (Some((_, inherited)), 0) = (inherited, visitor.outcome.get()) {
            visitor.outcome.set(inherited(object, visit, argument));
        }
    })
}

/// Only a destructor that can reach no garbage is left to run by now: see [`super::finalize`].
pub unsafe extern "C" fn clear(object: *mut ffi::PyObject) -> c_int {
    // SAFETY: CPython calls this on a live instance that is garbage.
    guard(|| unsafe {
        let frame = &layout_of(object).frame;
        if let Some(instance) = Instance::of(Object::at(object)) {
            // A view that is garbage too still points into the memory, until it is cleared in its turn.
            if !instance.parts().any(|part| part.is_exported()) {
                instance.parts().for_each(|part| part.destroy());
            }
            instance.parts().for_each(|part| part.release_members(Some(host::none())));
        }
        frame.dict_slot(object).map(|slot| host::replace(slot, None));
        Ok(frame.foreign.and_then(|base| field!(base.tp_clear)).map_or(0, |inherited| shield(|| inherited(object))))
    })
}

pub unsafe extern "C" fn dealloc(object: *mut ffi::PyObject) {
    // SAFETY: CPython calls this once, on an instance.
    unsafe {
        let layout = layout_of(object);
        if layout.flat.is_some() { dealloc_flat(object, layout) } else { dealloc_fully(object, layout) }
    }
}

/// # Safety
/// The caller is the object's deallocator, and this is its layout, which is flat.
#[inline(never)]
unsafe extern "C" fn dealloc_flat(object: *mut ffi::PyObject, layout: &Layout) {
    // SAFETY: the caller's promise. A flat instance owns its object members and nothing else.
    unsafe {
        untrack(object);
        for &offset in layout.flat.as_deref().unwrap_unchecked() {
            Owned::new(*object.byte_add(offset).cast()).map(trashcan::release).ok();
        }
        dealloc_plain(object);
    }
}

/// # Safety
/// The caller is the object's deallocator, and this is its type's layout.
#[inline(never)]
unsafe extern "C" fn dealloc_fully(object: *mut ffi::PyObject, layout: &Layout) {
    // SAFETY: the caller's promise.
    guard_unraisable(None, || unsafe {
        let frame = &layout.frame;
        if frame.foreign.is_some_and(|base| field!(base.tp_finalize).is_some()) && finalizer_revives(object) {
            return Ok(());
        }
        untrack(object);
        let instance = Instance::served_by(Object::at(object), layout).inspect(|instance| instance.unwatch());
        if frame.has_weak_references(Object::at(object)) {
            shield(|| ffi::PyObject_ClearWeakRefs(object));
        }
        if let Some(instance) = instance {
            if instance.layout.has_destructors {
                instance.parts().for_each(|part| part.destroy());
            }
            instance.parts().for_each(|part| part.release_members(None));
        }
        if let Some(dict) = frame.dict_slot(object).and_then(|slot| host::replace(slot, None)) {
            trashcan::release(dict);
        }
        match frame {
            // A builtin container bounds the recursion only when the deallocator is its own.
            Frame { foreign: Some(_), .. } => trashcan::run(dealloc_foreign, object),
            Frame { block: Some(_), .. } => {
                mixin::free_contents(object);
                keeper::free(object);
            }
            _ => dealloc_plain(object),
        }
        Ok(())
    });
}

/// Runs a foreign base's finalizer, unless a Python subclass's deallocator has.
///
/// # Safety
/// The caller is the object's deallocator.
unsafe fn finalizer_revives(object: *mut ffi::PyObject) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        Layout::on(ffi::Py_TYPE(object)).is_some() && shield(|| ffi::PyObject_CallFinalizerFromDealloc(object)) < 0
    }
}

/// # Safety
/// The object is dead, has a foreign base, and holds nothing else.
unsafe fn dealloc_foreign(object: *mut ffi::PyObject) {
    // SAFETY: `dealloc` has done its share, and left the object untracked, which a collected base does not expect.
    unsafe {
        let (class, base) = (ffi::Py_TYPE(object), layout_of(object).frame.foreign.unwrap_unchecked());
        let _class = (!is_heap_type(base)).then(|| Owned::new(class.cast()));
        if base.has(ffi::Py_TPFLAGS_HAVE_GC as _) {
            ffi::PyObject_GC_Track(object.cast());
        }
        if let Some(inherited) = field!(base.tp_dealloc) {
            shield(|| inherited(object));
        }
    }
}

/// For an object that holds nothing.
#[inline]
pub unsafe extern "C" fn dealloc_plain(object: *mut ffi::PyObject) {
    // SAFETY: CPython or `dealloc` calls this once, on an instance, whose type is a heap type as its base is.
    unsafe {
        if !host::Spares::of(ffi::Py_TYPE(object).cast()).keep(object) {
            std::hint::cold_path();
            keeper::free(object);
        }
    }
}
