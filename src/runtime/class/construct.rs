//! Making instances: `__new__`, calls of the class, and results that C returns by value.

use super::part::Phase;
use super::{Class, Instance, Layout, mixin, special};
use crate::host::{self, Object, Owned, PyResult, RECYCLES, builtin, exit::shield, ffi, guard, py, raise};
use crate::model::form::Form;
use crate::model::kind::Scalar;
use crate::runtime::convert::{Param, Quick, number};
use crate::runtime::failure::Failure;
use crate::runtime::function::{Action, Arguments, Function, Parameters, specialised};
use crate::runtime::keeper::Kept;
use std::cell::Cell;
use std::mem::MaybeUninit;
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
    fn allocate(&self) -> PyResult<Owned> {
        let Some(spare) = self.spares.take() else { return self.allocate_anew() };
        // SAFETY: a spare is dead and still names its type, to which it gets a reference again.
        unsafe {
            ffi::Py_INCREF(ffi::Py_TYPE(spare).cast());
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
            let new = (*base).tp_new.ok_or_else(|| raise!(PyExc_TypeError, "its base cannot be instantiated"))?;
            let (positional, keywords) = arguments.map_or((host::tuple([])?, null_mut()), |it| (it.0.to_owned(), it.1));
            Owned::new(shield(|| new(pointer, positional.ptr(), keywords)))?
        },
        None if layout.frame.block.is_some() => mixin::allocate(class, layout)?,
        None => Owned::new(py!(PyType_GenericAlloc(pointer, 0)))?,
    };
    if let Some(instance) = Instance::of(&object).filter(|_| object.class().is(class)) {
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

/// The derived `__init__` of a class whose instances can be written in one go.
pub struct Construction {
    /// Without `self`. Each one's place is its member's offset in the object.
    parameters: Parameters,
    class: Kept<Class>,
    /// The bytes after the header, if the members do not cover all that C can see of them.
    to_zero: usize,
    states: Box<[usize]>,
    collected: bool,
}

/// Lets calls of the class skip the argument tuple, and for simple classes everything else.
pub(super) fn install(class: Kept<Class>) -> Result<(), Failure> {
    let pointer = class.native.ptr().cast::<ffi::PyTypeObject>();
    let Some(layout) = Layout::on(pointer).filter(|_| class.native.is(class.public)) else { return Ok(()) };
    let frame = &layout.frame;
    // SAFETY: the type is alive.
    let size = unsafe { (*pointer).tp_basicsize } as usize;
    let is_bare =
        frame.foreign.is_none() && frame.block.is_none() && frame.dict.is_none() && frame.weak_references == 0;
    if is_bare && size <= MAX_SPARE_SIZE && host::may_recycle() {
        class.spares.room.set(MAX_SPARES);
    }
    let Some(init) = special::init_of(layout).filter(|_| frame.foreign.is_none() && layout.is_creatable) else {
        return Ok(());
    };
    let mut entry: ffi::vectorcallfunc = construct;
    let is_simple =
        |class: Kept<Class>| !(class.guard.counts_calls() || class.extent.is_over_aligned() || class.defines.post_init);
    if let Some(overload) = init.overloads().next()
        && let body @ crate::runtime::function::Body { action: Action::Initialize(members), .. } =
            overload.finished()?
        && is_bare
        && members.len() == layout.fields.len()
        && class.lineage().all(is_simple)
        && body.parameters.list[1..]
            .iter()
            .all(|param| matches!(param.conversion.shape.form, Form::Number(_) | Form::Flag(_) | Form::Object))
    {
        let placed = body.parameters.list[1..].iter().zip(members).map(|(param, (owner, member))| Param {
            place: owner.offsets.map_or(0, |offsets| offsets.data) + member.span.offset,
            ..param.clone()
        });
        let covered =
            |class: Kept<Class>| class.members.iter().map(|it| it.span.size).sum::<usize>() == class.extent.size;
        let construction = Construction {
            parameters: Parameters::new(placed.collect())?,
            class,
            to_zero: if class.lineage().all(covered) { 0 } else { size - size_of::<ffi::PyObject>() },
            states: layout.places.iter().filter_map(|(_, offsets)| offsets.state).collect(),
            collected: frame.collected,
        };
        entry = specialised!(construct_quickly, &construction.parameters.list).unwrap_or(entry);
        layout.construction.get_or_init(|| construction);
    }
    // SAFETY: no other thread has the type yet. The slot is not inherited, so it serves this type alone.
    unsafe { (*pointer).tp_vectorcall = Some(entry) };
    Ok(())
}

pub(super) fn uninstall(class: &Class) {
    if class.native.has_type(builtin!(PyType_Type)) {
        // SAFETY: it is a type, and garbage.
        unsafe { (*class.native.ptr().cast::<ffi::PyTypeObject>()).tp_vectorcall = None };
    }
}

#[inline(never)]
unsafe extern "C" fn construct(
    class: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a type that `install` found an `__init__` for.
    guard(|| unsafe {
        let init: &Function = Layout::on(class.cast()).and_then(special::init_of).unwrap_unchecked();
        let made = new_instance(Object::at(class), None)?;
        let result = Owned::new(Arguments::new(start, count, names).after(&made, |arguments| init.call(arguments)))?;
        if !result.is_none() {
            return Err(raise!(PyExc_TypeError, "__init__() should return None, not '{}'", result.type_name()));
        }
        Ok(made.into_ptr())
    })
}

unsafe extern "C" fn construct_quickly<const N: usize, const SHAPES: u32>(
    class: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a type that `install` chose this for. Every byte that anyone reads is written before
    // the collector or the caller sees the object.
    guard(|| unsafe {
        let construction = Layout::on_unchecked(class.cast()).construction.get().unwrap_unchecked();
        let mut values = [MaybeUninit::uninit(); N];
        if construction.parameters.fill::<N, SHAPES>(Arguments::new(start, count, names), &mut values).is_none() {
            return Ok(construct(class, start, count, names));
        }
        let made = construction.class.allocate()?.into_ptr();
        if construction.to_zero > 0 {
            made.add(1).cast::<u8>().write_bytes(0, construction.to_zero);
        }
        for (index, value) in values.iter().enumerate() {
            let (param, value) = (construction.parameters.list.get_unchecked(index), value.assume_init_ref());
            let at = made.cast::<u8>().add(param.place);
            match param.conversion.shape.form {
                _ if Quick::shape_in(SHAPES, index) == Quick::Double.shape() => number::store(Scalar::F64, at, value),
                Form::Number(scalar) | Form::Flag(scalar) => number::store(scalar, at, value),
                _ => *at.cast() = Object::at(value.pointer.cast()).to_owned().into_ptr(),
            }
        }
        for &offset in &construction.states {
            made.byte_add(offset).cast::<super::part::State>().write(super::part::State::ready());
        }
        if construction.collected {
            ffi::PyObject_GC_Track(made.cast());
        }
        Ok(made)
    })
}
