//! How classes that each carry data can be combined.
//!
//! CPython allows several bases only if one layout serves them all. So to CPython, every mixin is a [`Root`] and
//! no more. The structs are in a block of their own, placed for the concrete class when the object is made.

use super::ancestry::{as_type, registered};
use super::layout::Frame;
use super::{Class, Guard, Layout, Offsets, finalize, part::State, teardown};
use crate::host::type_object::TypeObject;
use crate::host::{self, Object, ObjectLock, Owned, PyResult, builtin, ffi, guard, no_memory, py, slot};
use crate::model::extent::Cursor;
use crate::runtime::interpreter::Interpreter;
use crate::runtime::keeper::{Keeper, Kept};
use std::mem::offset_of;

#[repr(C)]
pub struct Root {
    head: ffi::PyObject,
    /// Every mixin has room for these two, and those that want them say so to CPython. Were they last, CPython before
    /// 3.12 would take such a class to have another size than the root.
    dict: *mut ffi::PyObject,
    weak_references: *mut ffi::PyObject,
    layout: Option<Keeper<Layout>>,
    block: *mut u8,
}

pub(super) const DICT_OFFSET: usize = offset_of!(Root, dict);
pub(super) const WEAK_REFERENCES_OFFSET: usize = offset_of!(Root, weak_references);

/// The type that is every mixin's `__base__`, though it stays out of resolution orders, which it would constrain.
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

pub(super) fn is_root(class: &Object) -> bool {
    Layout::on(class.ptr().cast()).is_some_and(|layout| layout.places.is_empty())
}

/// # Safety
/// The class has the root's size, and no other thread has it yet.
pub(super) unsafe fn put_on_root(class: &TypeObject, interpreter: &Interpreter) -> PyResult<()> {
    let root = interpreter.mixin_root()?.to_owned();
    // SAFETY: the caller's promise, and a type owns the reference in this field.
    drop(unsafe { host::replace((&raw mut (*class.raw()).tp_base).cast(), Some(root)) });
    Ok(())
}

static mut INIT_SUBCLASS: ffi::PyMethodDef = ffi::PyMethodDef {
    ml_name: c"__init_subclass__".as_ptr(),
    ml_meth: ffi::PyMethodDefPointer { PyCMethod: init_subclass },
    ml_flags: ffi::METH_CLASS | ffi::METH_METHOD | ffi::METH_FASTCALL | ffi::METH_KEYWORDS,
    ml_doc: c"__init_subclass__($type, /, **kwargs)\n--\n\nLet a subclass with __slots__ go with other mixins."
        .as_ptr(),
};

/// Has [`place_root`] run for each subclass, unless the author has registered an `__init_subclass__`.
pub(super) fn watch_subclasses(class: &Class) -> PyResult<()> {
    if class.is_first_mixin() {
        let method = Owned::new(py!(PyDescr_NewClassMethod(class.native.ptr().cast(), &raw mut INIT_SUBCLASS)))?;
        host::dict_of(class.native).add_entry(&*host::intern("__init_subclass__")?, &method)?;
        py!(PyType_Modified(class.native.ptr().cast()));
    }
    Ok(())
}

unsafe extern "C" fn init_subclass(
    class: *mut ffi::PyObject,
    owner: *mut ffi::PyTypeObject,
    start: *const *mut ffi::PyObject,
    count: isize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: the method's descriptor passes its own class, and a subclass of that.
    let (class, owner) = unsafe { (Object::at(class), Object::at(owner.cast())) };
    guard(|| {
        place_root(as_type(class))?;
        let next = builtin!(PySuper_Type).call(&[owner, class])?.attr("__init_subclass__")?;
        // A custom resolution order can name the owner twice, so that this method is its own next.
        host::deeper(|| Owned::new(py!(PyObject_Vectorcall(next.ptr(), start, count as usize, names))))
            .map(Owned::into_ptr)
    })
}

/// A subclass with `__slots__` has a larger layout, which CPython combines with other mixins only if it finds the
/// root in that class's resolution order. So such a class gets it, next to last, and no other class inherits it.
fn place_root(class: &TypeObject) -> PyResult<()> {
    let Some(root) = class.chain().find(|base| is_root(base)) else { return Ok(()) };
    let (order, is_wanted) = (host::resolution_order(class)?, class.solid_base().is(class));
    let mut classes = order.as_tuple().unwrap_or_default().to_vec();
    classes.retain(|it| !it.is(root));
    if is_wanted {
        classes.insert(classes.len().saturating_sub(1), root);
    }
    if classes.iter().map(|it| it.ptr()).ne(order.as_tuple().unwrap_or_default().iter().map(|it| it.ptr())) {
        // SAFETY: a type owns the reference in this field. Only a class that is still being made needs the change,
        // and the root has no attribute that a lookup could have found.
        drop(unsafe { host::replace(&raw mut (*class.raw()).tp_mro, Some(host::tuple_of(&classes)?)) });
        py!(PyType_Modified(class.raw()));
    }
    Ok(())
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
    let places: Box<[_]> = classes.into_iter().map(place).collect();
    let lock = places.iter().any(|(class, _)| class.guard == Guard::Locked).then(|| cursor.reserve_for::<ObjectLock>());
    let needs_sentinel = finalize::needs_sentinel(places.iter().map(|(class, _)| class.reach()));
    let sentinel = needs_sentinel.then(|| cursor.reserve_for::<usize>());
    let (dict, weak_references) = (Some(DICT_OFFSET), WEAK_REFERENCES_OFFSET as isize);
    Layout::new(
        interpreter,
        own,
        places,
        Frame { foreign: None, dict, weak_references, lock, sentinel, block: Some(cursor.end()) },
    )
}

/// The layout for the type as it is now. A Python class gets one at its first instance.
fn layout_for(class: &Object, inherited: &Layout) -> PyResult<Keeper<Layout>> {
    let own = Layout::on(class.ptr().cast());
    if let Some(own) = own.filter(|own| own.own.is_some_and(|it| it.public.is(class))) {
        return Ok(Keeper::around(own));
    }
    let order = host::resolution_order(class)?;
    let classes = order.as_tuple().unwrap_or_default().iter().filter_map(|base| registered(base));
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
