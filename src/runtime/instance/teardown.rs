//! The slots that end an instance: traverse, clear and dealloc.
//!
//! The order is: weak references die; destructors run, in resolution order; members and the dict are released.

use super::{Instance, Layout, mixin};
use crate::host::{self, FreeList, Object, ObjectCell, Owned, TypeObject, Visitor};
use crate::host::{ffi, field, park_on_thread_exit, trashcan};
use std::ffi::{c_int, c_void};

/// # Safety
/// The object is an instance of a typed class.
#[inline(always)]
unsafe fn layout_of(object: &Object) -> &Layout {
    // SAFETY: a typed class has its layout before it has an instance.
    unsafe { Layout::serving(TypeObject::of(object)).unwrap_unchecked() }
}

/// # Safety
/// It is the object's layout.
unsafe fn dict_of<'a>(object: &'a Object, layout: &Layout) -> Option<&'a ObjectCell> {
    // SAFETY: the object owns a dict, or NULL, at that offset.
    layout.extras.dict.map(|offset| unsafe { ObjectCell::at(object.ptr().byte_add(offset).cast()) })
}

/// Whether the base's own slots see to the instance's reference to its type.
fn is_heap_type(base: &TypeObject) -> bool {
    base.has(ffi::Py_TPFLAGS_HEAPTYPE as _)
}

pub unsafe extern "C" fn traverse(object: &Object, visit: ffi::visitproc, argument: *mut c_void) -> c_int {
    // SAFETY: CPython calls this on an instance of a typed class, with the collector's own callback.
    let (layout, dict, visitor) =
        unsafe { (layout_of(object), dict_of(object, layout_of(object)), Visitor::new(visit, argument)) };
    visitor.run(|visitor| {
        if let Some(instance) = Instance::of(object) {
            instance.sentinel().inspect(|sentinel| visitor.visit_cell(sentinel));
            instance.parts().for_each(|part| part.traverse(visitor));
            layout.extras.block.inspect(|_| visitor.visit(instance.layout.object()));
        }
        dict.inspect(|dict| visitor.visit_cell(dict));
        let foreign = layout.extras.foreign().filter(|base| field!(base.tp_traverse).is_some());
        (!foreign.is_some_and(is_heap_type)).then(|| visitor.visit(object.class()));
        foreign.inspect(|base| visitor.visit_as(object, base));
    })
}

/// Only a destructor that can reach no garbage is left to run by now: see [`super::finalize`].
pub unsafe extern "C" fn clear(object: &Object) -> c_int {
    // SAFETY: CPython calls this on an instance of a typed class, which is also one of its foreign base.
    host::guard(|| unsafe {
        let layout = layout_of(object);
        if let Some(instance) = Instance::of(object) {
            // A view that is garbage too still points into the memory, until it is cleared in its turn.
            if !instance.parts().any(|part| part.is_exported()) {
                // No sentinel has put handles in order.
                instance.handle().inspect(|_| host::run_unraisable(Some(object), || _ = instance.close_holders()));
                instance.parts().for_each(|part| part.destroy(instance));
            }
            instance.parts().for_each(|part| part.release_members(Some(host::none())));
        }
        dict_of(object, layout).map(|dict| dict.replace(None));
        let inherited = layout.extras.foreign().and_then(|base| field!(base.tp_clear));
        Ok(inherited.map_or(0, |inherited| park_on_thread_exit(|| inherited(object.ptr()))))
    })
}

pub unsafe extern "C" fn dealloc(object: *mut ffi::PyObject) {
    // SAFETY: CPython calls this once, on an instance of a typed class.
    unsafe {
        let layout = layout_of(Object::at(object));
        if layout.flat.is_some() { dealloc_flat(object, layout) } else { dealloc_fully(object, layout) }
    }
}

/// # Safety
/// The caller is the object's deallocator, and this is its layout, which is flat.
#[inline(never)]
unsafe extern "C" fn dealloc_flat(object: *mut ffi::PyObject, layout: &Layout) {
    // SAFETY: a flat instance owns the object members at these offsets, and nothing else.
    unsafe {
        host::untrack(Object::at(object));
        for &offset in layout.flat.as_deref().unwrap_unchecked() {
            Owned::from_raw(*object.byte_add(offset).cast()).map(trashcan::release).ok();
        }
        dealloc_plain(object);
    }
}

/// # Safety
/// The caller is the object's deallocator, and this is its type's layout.
#[inline(never)]
unsafe extern "C" fn dealloc_fully(pointer: *mut ffi::PyObject, layout: &Layout) {
    // SAFETY: the object stays in memory until the last step, which is the one that its layout calls for.
    host::guard_unraisable(None, || unsafe {
        let (object, extras) = (Object::at(pointer), &layout.extras);
        // A Python subclass's deallocator has run a foreign base's finalizer already.
        let finalizes = extras.foreign().is_some_and(|base| field!(base.tp_finalize).is_some())
            && Layout::on(TypeObject::of(object)).is_some();
        if finalizes && park_on_thread_exit(|| ffi::PyObject_CallFinalizerFromDealloc(pointer)) < 0 {
            return Ok(());
        }
        host::untrack(object);
        if let Some(instance) = Instance::of(object) {
            instance.unwatch();
            instance.has_weak_references().then(|| park_on_thread_exit(|| ffi::PyObject_ClearWeakRefs(pointer)));
            instance.parts().for_each(|part| part.destroy(instance));
            instance.parts().for_each(|part| part.release_members(None));
        }
        dict_of(object, layout).and_then(|dict| dict.replace(None)).into_iter().for_each(trashcan::release);
        if extras.foreign.is_some() {
            // A builtin container bounds the recursion only when the deallocator is its own.
            trashcan::run(dealloc_foreign, pointer);
        } else if extras.block.is_some() {
            mixin::free_contents(pointer);
            host::free(pointer);
        } else {
            dealloc_plain(pointer);
        }
        Ok(())
    });
}

/// # Safety
/// The object is dead, has a foreign base, and holds nothing else.
unsafe fn dealloc_foreign(pointer: *mut ffi::PyObject) {
    // SAFETY: `dealloc` has done its share, and left the object untracked, which a collected base does not expect.
    unsafe {
        let object = Object::at(pointer);
        let base = layout_of(object).extras.foreign().unwrap_unchecked();
        let _class = (!is_heap_type(base)).then(|| Owned::from_raw(object.class().ptr()));
        base.has(ffi::Py_TPFLAGS_HAVE_GC as _).then(|| host::track(object));
        field!(base.tp_dealloc).inspect(|inherited| park_on_thread_exit(|| inherited(pointer)));
    }
}

/// For an object that holds nothing.
#[inline]
pub unsafe extern "C" fn dealloc_plain(object: *mut ffi::PyObject) {
    // SAFETY: CPython or `dealloc` calls this once, on an instance, whose type is a heap type as its base is.
    unsafe {
        if !FreeList::of(Object::at(object).class()).keep(object) {
            std::hint::cold_path();
            host::free(object);
        }
    }
}
