//! Making instances: for `__new__`, and for results that C returns by value.

use super::ancestry::as_type;
use super::part::Phase;
use super::{Class, Instance, Layout, mixin, subclass_calls};
use crate::host::type_object::{TypeObject, field};
use crate::host::{self, Object, Owned, PyResult, Spares, exit::shield, ffi, guard, py, raise};
use std::ptr::null_mut;

impl Class {
    fn check_loaded(&self) -> PyResult<()> {
        match self.public.is_none() {
            true => Err(raise!(PyExc_RuntimeError, "the type {} is not finished, or its module is gone", self.name)),
            false => Ok(()),
        }
    }

    /// For a plain class: its instances' free list and the offset of their struct, until the module is gone.
    pub fn plain_spares(&self) -> Option<(Spares, usize)> {
        let offsets = self.offsets.filter(|_| self.plain && !self.public.is_none())?;
        // SAFETY: a class holds its type.
        Some((unsafe { Spares::of(self.native.ptr()) }, offsets.data))
    }

    /// An instance as `__new__` leaves it, even of a type that only C can create.
    pub fn instantiate(&self) -> PyResult<Owned> {
        self.check_loaded()?;
        new_instance(self.public)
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

/// What `__new__` does once it has agreed to.
#[inline]
pub fn new_instance(class: &Object) -> PyResult<Owned> {
    let pointer = class.ptr().cast::<ffi::PyTypeObject>();
    let layout = Layout::serving(pointer).ok_or_else(|| raise!(PyExc_TypeError, "the class has no C data"))?;
    let object = match layout.frame.foreign {
        // SAFETY: the base is alive, and its `tp_new` is made for subtypes too.
        Some(base) => unsafe {
            let new = (*base.raw()).tp_new.ok_or_else(|| raise!(PyExc_TypeError, "its base cannot be instantiated"))?;
            let nothing = host::tuple([])?;
            Owned::new(shield(|| new(pointer, nothing.ptr(), null_mut())))?
        },
        None if layout.frame.block.is_some() => mixin::allocate(class, layout)?,
        // SAFETY: an object of a registered type is its header and `tp_basicsize` in all. It is zeroed before it is seen.
        None if layout.own.is_some_and(|own| own.native.is(class)) => unsafe {
            let made = Spares::of(class.ptr()).allocate()?;
            made.ptr()
                .add(1)
                .cast::<u8>()
                .write_bytes(0, (*pointer).tp_basicsize as usize - size_of::<ffi::PyObject>());
            host::track(&made);
            made
        },
        None => Owned::new(py!(PyType_GenericAlloc(pointer, 0)))?,
    };
    if let Some(instance) = (!layout.starts_zeroed && object.class().is(class)).then(|| Instance::of(&object)).flatten()
    {
        instance.watch(false)?;
        instance.parts().filter(|part| !part.is_prepared()).try_for_each(|part| part.prepare())?;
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
        let address = |function: Option<ffi::initproc>| function.map(|function| function as usize);
        // These two refusals are `object.__new__`'s, which is not called.
        if given && address((*class).tp_init) == address((*object).tp_init) && overrides_no_new(class) {
            return Err(raise!(PyExc_TypeError, "{}() takes no arguments", name()));
        }
        if ffi::PyType_HasFeature(class, ffi::Py_TPFLAGS_IS_ABSTRACT) != 0 {
            let nothing = host::tuple([])?;
            return Ok((*object)
                .tp_new
                .map_or(null_mut(), |refuse| shield(|| refuse(class, nothing.ptr(), null_mut()))));
        }
        let made = new_instance(Object::at(class.cast()))?;
        if Instance::of(&made).is_some_and(|instance| !instance.layout.is_creatable) {
            // It was never C's, so no destructor may see it.
            Instance::of(&made).into_iter().flat_map(Instance::parts).for_each(|part| part.set_phase(Phase::Blank));
            return Err(raise!(PyExc_TypeError, "cannot create '{}' instances", name()));
        }
        subclass_calls::adopt(as_type(Object::at(class.cast())));
        Ok(made.into_ptr())
    })
}

pub(super) fn overrides_no_new(class: *mut ffi::PyTypeObject) -> bool {
    // SAFETY: the caller has a live type.
    unsafe { (*class).tp_new }.is_some_and(|own| std::ptr::fn_addr_eq(own, new as ffi::newfunc))
}

impl Instance<'_> {
    /// Copies an exact instance of a flat class byte for byte, if `may_share` holds for each of its object members.
    #[inline(always)]
    pub fn duplicate(self, may_share: impl Fn(&Object) -> bool) -> PyResult<Option<Owned>> {
        let (original, class) = (self.object.ptr(), TypeObject::of(self.object));
        let is_exact = self.layout.own.is_some_and(|own| own.native.is(class));
        let Some(offsets) = self.layout.flat.as_deref().filter(|_| is_exact) else { return Ok(None) };
        // SAFETY: both have the type's size, and the offsets are those of their object members. The copy is whole
        // before the collector or the caller sees it, and allocating, which can run code, comes before reading.
        unsafe {
            let members = || offsets.iter().filter_map(|&offset| Object::maybe(*original.byte_add(offset).cast()));
            if !host::locked(self.object, || members().all(may_share)) {
                return Ok(None);
            }
            let made = Spares::of(class.ptr()).allocate()?;
            host::locked(self.object, || {
                let size = field!(class.tp_basicsize) as usize - size_of::<ffi::PyObject>();
                made.ptr().add(1).cast::<u8>().copy_from_nonoverlapping(original.add(1).cast(), size);
                members().for_each(|member| _ = member.to_owned().into_ptr());
            });
            host::track(&made);
            Ok(Some(made))
        }
    }
}
