//! How classes that each carry data can be combined.
//!
//! CPython allows several bases only if one layout serves them all. So to CPython, every mixin is a [`Root`] and
//! no more. The structs are in a block of their own, placed for the concrete class when the object is made.

use super::{Extras, Features, Layout, Offsets, Place, Protection, State, Storage, teardown};
use crate::host::{self, Object, ObjectLock, Owned, PyResult, Shared, TypeObject, api, ffi, no_memory, slot};
use crate::model::Cursor;
use std::mem::offset_of;

#[repr(C)]
pub struct Root {
    head: ffi::PyObject,
    /// Every mixin has room for these two, and those that want them say so to CPython. Were they last, CPython before
    /// 3.12 would take such a class to have another size than the root.
    dict: *mut ffi::PyObject,
    weak_references: *mut ffi::PyObject,
    layout: Option<Owned>,
    block: *mut u8,
}

pub(crate) const DICT_OFFSET: usize = offset_of!(Root, dict);
pub(crate) const WEAK_REFERENCES_OFFSET: usize = offset_of!(Root, weak_references);

/// The type that is every mixin's `__base__`, though it stays out of resolution orders, which it would constrain.
/// `layout` has no places.
pub fn new_root(layout: &Object) -> PyResult<Owned> {
    let slots = [
        slot!(Py_tp_dealloc, teardown::dealloc),
        slot!(Py_tp_traverse, teardown::traverse),
        slot!(Py_tp_clear, teardown::clear),
    ];
    let flags = host::INTERNAL_TYPE | ffi::Py_TPFLAGS_BASETYPE;
    // SAFETY: those slots serve any type that has a layout, and this one gets its own before it has an instance.
    let root = unsafe { host::new_class(c"typereg.mixin", size_of::<Root>(), flags, &slots, None) }?;
    TypeObject::expect(&root).attach(layout);
    Ok(root)
}

pub fn is_root(class: &TypeObject) -> bool {
    Layout::on(class).is_some_and(|layout| layout.places.is_empty())
}

/// Places these structs, which are in resolution order.
pub fn arrange<'a>(structs: impl Iterator<Item = &'a Shared<Storage>> + Clone) -> (Box<[Place]>, Extras) {
    let mut cursor = Cursor::after(0);
    let place = |storage: &Shared<Storage>| {
        let state = storage.has_state.then(|| cursor.reserve_for::<State>());
        Place::new(storage, Offsets { state, data: cursor.reserve(storage.extent) })
    };
    let places = structs.clone().map(place).collect();
    let lock =
        structs.clone().any(|it| it.protection == Protection::Locked).then(|| cursor.reserve_for::<ObjectLock>());
    let sentinel = Features::need_sentinel(structs.map(|it| it.features)).then(|| cursor.reserve_for::<usize>());
    let (dict, weak_references) = (Some(DICT_OFFSET), WEAK_REFERENCES_OFFSET as isize);
    (places, Extras { foreign: None, dict, weak_references, lock, sentinel, block: Some(cursor.end()) })
}

/// Makes an instance whose structs are zeroed.
///
/// # Safety
/// The class is a mixin's, and `layout` owns one that was made from [`arrange`].
pub unsafe fn allocate(class: &TypeObject, layout: Owned) -> PyResult<Owned> {
    let object = api::PyType_GenericAlloc(class, 0)?;
    // SAFETY: the object is a new, zeroed root.
    unsafe {
        let root = object.ptr().cast::<Root>();
        (*root).block = ffi::PyMem_Calloc(1, Layout::inside(&layout).extras.block.unwrap_or_default()).cast();
        (*root).layout = Some(Some(layout).filter(|_| !(*root).block.is_null()).ok_or_else(no_memory)?);
    }
    Ok(object)
}

/// The object's own layout and block. It has none if making it failed halfway.
///
/// # Safety
/// The object is a root.
#[inline(always)]
pub(super) unsafe fn contents(object: &Object) -> Option<(&Layout, *mut u8)> {
    let root = object.ptr().cast::<Root>();
    // SAFETY: `allocate` sets the two fields, which then never change while the object lives.
    unsafe { Some((Layout::inside((*root).layout.as_deref()?), (*root).block)) }
}

/// # Safety
/// The object is a root that is being freed, and its structs are finished with.
pub(super) unsafe fn free_contents(object: *mut ffi::PyObject) {
    // SAFETY: the block is NULL or from `allocate`.
    unsafe {
        ffi::PyMem_Free((*object.cast::<Root>()).block.cast());
        (*object.cast::<Root>()).layout = None;
    }
}
