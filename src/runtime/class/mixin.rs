//! How classes that each carry data can be combined.
//!
//! CPython allows several bases only if one layout serves them all. So to CPython, every mixin is a [`Root`] and
//! no more. The structs are in a block of their own, placed for the concrete class when the object is made.

use super::layout::Frame;
use super::{Class, Layout, Offsets, part::State, teardown};
use crate::host::{self, Object, Owned, PyResult, ffi, no_memory, py, slot};
use crate::model::extent::Cursor;
use crate::runtime::interpreter::Interpreter;
use crate::runtime::keeper::{Keeper, Kept};
use std::mem::offset_of;

#[repr(C)]
pub struct Root {
    head: ffi::PyObject,
    layout: Option<Keeper<Layout>>,
    block: *mut u8,
    /// Every mixin has room for these two, and those that want them say so to CPython.
    dict: *mut ffi::PyObject,
    weak_references: *mut ffi::PyObject,
}

pub(super) const DICT_OFFSET: usize = offset_of!(Root, dict);
pub(super) const WEAK_REFERENCES_OFFSET: usize = offset_of!(Root, weak_references);

/// The type that is every mixin's `__base__`, though it is in no resolution order.
pub fn new_root(interpreter: &Interpreter) -> PyResult<Owned> {
    let slots = [
        slot!(Py_tp_dealloc, teardown::dealloc),
        slot!(Py_tp_traverse, teardown::traverse),
        slot!(Py_tp_clear, teardown::clear),
    ];
    let flags = crate::runtime::keeper::INTERNAL_TYPE | ffi::Py_TPFLAGS_BASETYPE;
    let root = host::new_class(c"typereg.mixin", size_of::<Root>(), flags, &slots, None)?;
    Layout::attach(&new_layout(interpreter, None, [])?, root.ptr().cast());
    Ok(root)
}

/// Places the structs of these classes, which are in resolution order.
pub fn new_layout(
    interpreter: &Interpreter,
    own: Option<Kept<Class>>,
    classes: impl IntoIterator<Item = Kept<Class>>,
) -> PyResult<Keeper<Layout>> {
    let mut cursor = Cursor::after(0);
    let place = |class: Kept<Class>| {
        let state = class.has_state.then(|| cursor.reserve_for::<State>());
        (class, Offsets { state, data: cursor.reserve(class.extent) })
    };
    let places = classes.into_iter().map(place).collect();
    let (dict, weak_references) = (Some(DICT_OFFSET), WEAK_REFERENCES_OFFSET as isize);
    Layout::new(
        interpreter,
        own,
        places,
        Frame { foreign: None, dict, weak_references, collected: true, block: Some(cursor.end()) },
    )
}

/// The layout for the type as it is now. A Python class gets one at its first instance.
fn layout_for(class: &Object, inherited: &Layout) -> PyResult<Keeper<Layout>> {
    let own = Layout::on(class.ptr().cast());
    if let Some(own) = own.filter(|own| own.own.is_some_and(|it| it.public.is(class))) {
        return Ok(Keeper::around(own));
    }
    let order = host::resolution_order(class)?;
    let classes = order.as_tuple().unwrap_or_default().iter().filter_map(|base| Layout::on(base.ptr().cast())?.own);
    let is_current =
        |layout: &&Layout| layout.places.iter().map(|it| &raw const *it.0).eq(classes.clone().map(std::ptr::from_ref));
    if let Some(current) = own.filter(is_current) {
        return Ok(Keeper::around(current));
    }
    let interpreter =
        inherited.registry().map_or_else(Interpreter::current, |it| Ok(Keeper::around(&*it.interpreter)))?;
    // After `__bases__` has changed, the old layout stays on the type, where another thread may be reading it.
    new_layout(&interpreter, None, classes).inspect(|layout| Layout::attach(layout, class.ptr().cast()))
}

/// Makes an instance whose structs are zeroed.
pub fn allocate(class: &Object, inherited: &Layout) -> PyResult<Owned> {
    let layout = layout_for(class, inherited)?;
    let object = Owned::new(py!(PyType_GenericAlloc(class.ptr().cast(), 0)))?;
    let block = py!(PyMem_Calloc(1, layout.frame.block.unwrap_or_default())).cast::<u8>();
    if block.is_null() {
        return Err(no_memory());
    }
    // SAFETY: the object is a new, zeroed root.
    unsafe {
        (*object.ptr().cast::<Root>()).block = block;
        (*object.ptr().cast::<Root>()).layout = Some(layout);
    }
    Ok(object)
}

/// The object's own layout and block. It has none if making it failed halfway.
///
/// # Safety
/// The object is a root.
#[inline(always)]
pub unsafe fn contents(object: &Object) -> Option<(&Layout, *mut u8)> {
    let root = object.ptr().cast::<Root>();
    // SAFETY: the caller's promise. The two fields never change while the object lives.
    unsafe { Some(((*root).layout.as_deref()?, (*root).block)) }
}

/// # Safety
/// The object is a root that is being freed, and its structs are finished with.
pub unsafe fn free_contents(object: *mut ffi::PyObject) {
    // SAFETY: the caller's promise.
    unsafe {
        ffi::PyMem_Free((*object.cast::<Root>()).block.cast());
        (*object.cast::<Root>()).layout = None;
    }
}
