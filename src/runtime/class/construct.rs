//! Making instances: for `__new__`, and for results that C returns by value.

use super::part::Phase;
use super::{Class, Instance, Layout, mixin};
use crate::host::{self, Object, Owned, PyResult, RECYCLES, exit::shield, ffi, guard, py, raise};
use std::cell::Cell;
use std::ptr::null_mut;

const MAX_SPARES: u32 = 64;
const MAX_SPARE_SIZE: usize = 256;

/// Freed instances of exactly one type, kept to be used again. They are linked through their reference counts.
#[derive(Default)]
pub struct Spares {
    first: Cell<*mut ffi::PyObject>,
    room: Cell<u32>,
}

impl Spares {
    /// # Safety
    /// The object is dead, untracked, holds nothing, and is of the type that these are for.
    #[inline(always)]
    pub unsafe fn keep(&self, object: *mut ffi::PyObject) -> bool {
        if !RECYCLES || self.room.get() == 0 {
            return false;
        }
        self.room.set(self.room.get() - 1);
        // SAFETY: the caller's promise.
        unsafe { *object.cast() = self.first.replace(object) };
        true
    }

    #[inline(always)]
    fn take(&self) -> Option<*mut ffi::PyObject> {
        let object = Some(self.first.get()).filter(|first| RECYCLES && !first.is_null())?;
        self.room.set(self.room.get() + 1);
        // SAFETY: `keep` put the link there.
        self.first.set(unsafe { *object.cast() });
        Some(object)
    }

    /// Starts keeping instances of this size, which must be nothing but their structs.
    pub(super) fn open(&self, size: usize) {
        self.room.set(if size <= MAX_SPARE_SIZE && host::may_recycle() { MAX_SPARES } else { 0 });
    }

    /// Frees them while their type is still alive, and keeps no more.
    pub fn close(&self, class: &Object) {
        while let Some(object) = self.take() {
            // SAFETY: there are spares only while `class` is their type.
            unsafe { (*class.ptr().cast::<ffi::PyTypeObject>()).tp_free.map(|free| free(object.cast())) };
        }
        self.room.set(0);
    }
}

impl Class {
    fn check_loaded(&self) -> PyResult<()> {
        match self.public.is_none() {
            true => Err(raise!(PyExc_RuntimeError, "the type {} is not finished, or its module is gone", self.name)),
            false => Ok(()),
        }
    }

    /// An exact instance, untracked, with nothing set after the header.
    #[inline(always)]
    pub(super) fn allocate(&self) -> PyResult<Owned> {
        let Some(spare) = self.spares.take() else { return host::rarely(self.allocate_anew()) };
        // SAFETY: a spare is dead and still names its type, to which it gets a reference again.
        unsafe {
            Object::at(spare).class().to_owned().into_ptr();
            Ok(host::revive(spare))
        }
    }

    #[inline(never)]
    fn allocate_anew(&self) -> PyResult<Owned> {
        self.check_loaded()?;
        host::allocate(self.native)
    }

    /// For a plain class: an instance, and its struct for the caller to write.
    #[inline(always)]
    pub fn allocate_plain(&self) -> PyResult<(Owned, *mut u8)> {
        let object = self.allocate()?;
        let data = object.ptr().cast::<u8>().wrapping_add(self.offsets.map_or(0, |offsets| offsets.data));
        Ok((object, data))
    }

    /// An instance as `__new__` leaves it, even of a type that only C can create.
    pub fn instantiate(&self) -> PyResult<Owned> {
        self.check_loaded()?;
        new_instance(self.public, None)
    }

    /// Moves a struct that C returned into a new instance. An object member left NULL keeps its default.
    ///
    /// # Safety
    /// `made` is from [`Self::instantiate`], and `value` is a struct of this class, which is not used again.
    pub unsafe fn move_into(&'static self, made: &Object, value: *mut u8) {
        let part = self.part_of(made).expect("it is of this class");
        // SAFETY: the caller's promise. After the swap, `value` has the defaults.
        unsafe {
            std::ptr::swap_nonoverlapping(part.data, value, self.extent.size);
            for (slot, &offset) in part.object_slots().zip(&self.objects) {
                let default = host::replace(value.add(offset).cast(), None);
                if (*slot).is_null() {
                    host::replace(slot, default);
                }
            }
        }
        part.hand_to_c();
    }
}

/// What `__new__` does once it has agreed to. A foreign base gets the arguments.
pub fn new_instance(class: &Object, arguments: Option<(&Object, *mut ffi::PyObject)>) -> PyResult<Owned> {
    let pointer = class.ptr().cast::<ffi::PyTypeObject>();
    let layout = Layout::serving(pointer).ok_or_else(|| raise!(PyExc_TypeError, "the class has no C data"))?;
    let object = match layout.frame.foreign {
        // SAFETY: the base is alive, and its `tp_new` is made for subtypes too.
        Some(base) => unsafe {
            let new = (*base.raw()).tp_new.ok_or_else(|| raise!(PyExc_TypeError, "its base cannot be instantiated"))?;
            let (positional, keywords) = arguments.map_or((host::tuple([])?, null_mut()), |it| (it.0.to_owned(), it.1));
            Owned::new(shield(|| new(pointer, positional.ptr(), keywords)))?
        },
        None if layout.frame.block.is_some() => mixin::allocate(class, layout)?,
        None => match layout.own.filter(|own| own.native.is(class) && !own.spares.first.get().is_null()) {
            // SAFETY: the spare has the type's size, and is filled with what a new object has before it is tracked.
            Some(own) => own.allocate().inspect(|made| unsafe {
                let size = (*pointer).tp_basicsize as usize - size_of::<ffi::PyObject>();
                made.ptr().add(1).cast::<u8>().write_bytes(0, size);
                layout.frame.collected.then(|| ffi::PyObject_GC_Track(made.ptr().cast()));
            })?,
            None => Owned::new(py!(PyType_GenericAlloc(pointer, 0)))?,
        },
    };
    let is_blank =
        layout.own.is_some_and(|own| own.plain && !own.members.iter().any(|it| it.written.default.is_some()));
    if let Some(instance) = (!is_blank && object.class().is(class)).then(|| Instance::of(&object)).flatten() {
        instance.parts().try_for_each(|part| part.prepare())?;
    }
    Ok(object)
}

pub(super) unsafe extern "C" fn new(
    class: *mut ffi::PyTypeObject,
    arguments: *mut ffi::PyObject,
    keywords: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: CPython passes a type, a tuple, and a dict or NULL.
    guard(|| unsafe {
        let (name, object) =
            (|| std::ffi::CStr::from_ptr((*class).tp_name).to_string_lossy(), &raw const ffi::PyBaseObject_Type);
        let given = ffi::Py_SIZE(arguments) > 0 || !keywords.is_null() && ffi::PyDict_Size(keywords) > 0;
        let is_foreign = Layout::serving(class).is_some_and(|layout| layout.frame.foreign.is_some());
        let address = |function: Option<ffi::initproc>| function.map(|function| function as usize);
        // These two refusals are `object.__new__`'s, which is not called.
        if given && !is_foreign && address((*class).tp_init) == address((*object).tp_init) && overrides_no_new(class) {
            return Err(raise!(PyExc_TypeError, "{}() takes no arguments", name()));
        }
        if ffi::PyType_HasFeature(class, ffi::Py_TPFLAGS_IS_ABSTRACT) != 0 {
            let nothing = host::tuple([])?;
            return Ok((*object)
                .tp_new
                .map_or(null_mut(), |refuse| shield(|| refuse(class, nothing.ptr(), null_mut()))));
        }
        let made = new_instance(Object::at(class.cast()), Some((Object::at(arguments), keywords)))?;
        if Instance::of(&made).is_some_and(|instance| !instance.layout.is_creatable) {
            // It was never C's, so no destructor may see it.
            Instance::of(&made).into_iter().flat_map(Instance::parts).for_each(|part| part.set_phase(Phase::Blank));
            return Err(raise!(PyExc_TypeError, "cannot create '{}' instances", name()));
        }
        Ok(made.into_ptr())
    })
}

fn overrides_no_new(class: *mut ffi::PyTypeObject) -> bool {
    // SAFETY: the caller has a live type.
    unsafe { (*class).tp_new }.is_some_and(|own| std::ptr::fn_addr_eq(own, new as ffi::newfunc))
}
