//! Calling a class with no argument tuple, and for a simple class writing the instance in one go.

use super::part::{Phase, State};
use super::{Class, Layout, mixin, new_instance};
use crate::host::type_object::{TypeObject, field};
use crate::host::{self, Object, Owned, PyResult, Spares, ffi, guard, py, raise, rarely};
use crate::model::form::Form;
use crate::model::kind::Scalar;
use crate::runtime::abi::TrValue;
use crate::runtime::convert::{Param, Quick, number};
use crate::runtime::failure::Failure;
use crate::runtime::function::{
    ANY_SHAPES, Action, Arguments, Body, Function, MAX_UNROLLED, Owner, Parameters, general_entry, specialised,
};
use crate::runtime::keeper::{Held, Kept};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

/// How a class with a typed `__init__` is called.
pub struct Construction {
    /// For a simple class, those of the derived `__init__` without `self`.
    parameters: Parameters,
    /// Each one's offset in the object or its block, and the number that it is unless it is an object.
    members: [(u32, Option<Scalar>); MAX_UNROLLED],
    /// Whether none of the next three has anything to do.
    is_bare: bool,
    /// The bytes after the header, if the members do not cover all that C can see of them.
    to_zero: usize,
    states: Box<[usize]>,
    collected: bool,
    init: Kept<Held>,
    init_name: Owned,
    /// Whether the parameters serve a Python subclass too.
    is_simple: bool,
}

pub(super) fn install(class: Kept<Class>, layout: &Layout) -> Result<(), Failure> {
    let Some(native) = TypeObject::cast(class.native).filter(|_| layout.frame.foreign.is_none()) else { return Ok(()) };
    let (frame, size) = (&layout.frame, field!(native.tp_basicsize) as usize);
    // An instance that has had a finalizer keeps the collector's mark of that.
    let leaves_no_trace = frame.dict.is_none() && frame.weak_references == 0 && field!(native.tp_finalize).is_none();
    if frame.block.is_none() && leaves_no_trace {
        // SAFETY: the class holds its type, and `uninstall` closes them.
        unsafe { Spares::of(native.ptr()) }.open(size);
    }
    let name = class.registry.interpreter.identifier("__init__")?;
    let init = host::lookup(native, &name);
    let Some(function) = init.as_deref().and_then(Function::of).filter(|_| layout.is_creatable) else { return Ok(()) };
    if function.waiting_in().is_some_and(|owner| owner.is(class)) {
        return Ok(());
    }
    let body = function.overloads().next().map(|first| first.finished()).transpose()?;
    let placed = body.and_then(|body| placed_parameters(class, layout, body));
    let is_covered =
        |class: Kept<Class>| class.members.iter().map(|it| it.span.size).sum::<usize>() == class.extent.size;
    let is_covered = class.lineage().all(is_covered) && frame.dict.is_none() && frame.weak_references == 0;
    let states: Box<[_]> = layout.places.iter().filter_map(|(_, offsets)| offsets.state).collect();
    let is_bare = is_covered && states.is_empty() && !class.is_collected();
    let (mut entry, mut is_simple): (ffi::vectorcallfunc, _) = (call, false);
    if placed.as_ref().is_some_and(|list| list.len() <= MAX_UNROLLED) && frame.block.is_some() {
        entry = call_mixin;
    } else if let (Some(list), Some(body)) = (&placed, body) {
        let is_straight =
            list.iter().all(|param| param.written.passing < crate::model::signature::Passing::KeywordOnly);
        let entries =
            specialised!(list, [named::<N, SHAPES>, straight::<N, SHAPES, false>, straight::<N, SHAPES, true>]);
        if let Some::<[ffi::vectorcallfunc; 3]>(entries) = entries {
            entry = entries[if is_straight { 1 + usize::from(is_bare) } else { 0 }];
            function.enter_by(initialize, body);
            is_simple = true;
        }
    }
    let member = |index| placed.as_ref().and_then(|list| list.get(index));
    let construction = Construction {
        members: std::array::from_fn(|index| {
            member(index).map_or((0, None), |it| (it.place as u32, it.conversion.scalar()))
        }),
        parameters: Parameters::new(placed.unwrap_or_default())?,
        is_bare,
        to_zero: if is_covered { 0 } else { size - size_of::<ffi::PyObject>() },
        states,
        collected: class.is_collected(),
        init: class.registry.hold(init.clone().expect("it is a function")),
        init_name: name,
        is_simple,
    };
    layout.construction.get_or_init(|| construction);
    native.set_vectorcall(Some(entry));
    Ok(())
}

/// The parameters of a class's own derived `__init__`, if storing them is all that making an instance takes.
fn placed_parameters(class: Kept<Class>, layout: &Layout, body: &Body) -> Option<Box<[Param]>> {
    let (Action::Initialize(members), Owner::Class(owner)) = (&body.action, body.overload.owner) else { return None };
    let is_simple = |it: Kept<Class>| it.is_direct() && !it.defines.post_init;
    if !owner.is(class) || members.len() != layout.fields.len() || !class.lineage().all(is_simple) {
        return None;
    }
    let placed = body.parameters.list[1..].iter().zip(members).map(|(param, (owner, member))| {
        matches!(param.conversion.shape.form, Form::Number(_) | Form::Flag(_) | Form::Enum(..) | Form::Object)
            .then_some(())?;
        let (_, offsets) = layout.places.iter().find(|(class, _)| class.is(owner))?;
        Some(Param { place: offsets.data + member.span.offset, ..param.clone() })
    });
    placed.collect()
}

pub(super) fn uninstall(class: &Class) {
    if let Some(native) = TypeObject::cast(class.native) {
        native.set_vectorcall(None);
        // SAFETY: it is a heap type.
        unsafe { Spares::of(native.ptr()) }.close();
    }
}

impl Construction {
    /// # Safety
    /// [`install`] gave the type an entry.
    #[inline(always)]
    unsafe fn of<'a>(class: *mut ffi::PyObject) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { Layout::on_unchecked(class.cast()).construction.get().unwrap_unchecked() }
    }

    /// Writes the members, and hands each object's place to `put`.
    ///
    /// # Safety
    /// `object` is an instance that nothing else is using, and `values` are for the parameters.
    #[inline(always)]
    unsafe fn store<const SHAPES: u32>(
        &self,
        object: *mut ffi::PyObject,
        values: &[MaybeUninit<TrValue>],
        mut put: impl FnMut(usize, *mut *mut ffi::PyObject, Owned),
    ) {
        for (index, value) in values.iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe {
                let (&(offset, scalar), value) = (self.members.get_unchecked(index), value.assume_init_ref());
                let at = object.cast::<u8>().add(offset as usize);
                match (Quick::shape_in(SHAPES, index), scalar) {
                    (Quick::DOUBLE, _) => number::store(Scalar::F64, at, value),
                    (shape, Some(scalar)) if shape != Quick::POINTER => number::store(scalar, at, value),
                    _ => put(index, at.cast(), Object::at(value.pointer.cast()).to_owned()),
                }
            }
        }
    }

    /// # Safety
    /// `values` are for the parameters, and `class` is the type that this belongs to.
    #[inline(always)]
    unsafe fn make<const SHAPES: u32>(
        &self,
        class: *mut ffi::PyObject,
        values: &[MaybeUninit<TrValue>],
        is_bare: bool,
    ) -> *mut ffi::PyObject {
        // SAFETY: every byte that anyone reads is written before the collector or the caller sees the object.
        unsafe {
            let Ok(made) = Spares::of(class).allocate().map(Owned::into_ptr) else { return null_mut() };
            if is_bare {
                self.store::<SHAPES>(made, values, |_, at, value| *at = value.into_ptr());
                return made;
            }
            if self.to_zero > 0 {
                made.add(1).cast::<u8>().write_bytes(0, self.to_zero);
            }
            self.fill_new::<SHAPES>(made, values);
            self.collected.then(|| ffi::PyObject_GC_Track(made.cast()));
            made
        }
    }

    /// # Safety
    /// As for [`Self::store`], and the instance holds nothing yet.
    #[inline(always)]
    unsafe fn fill_new<const SHAPES: u32>(&self, made: *mut ffi::PyObject, values: &[MaybeUninit<TrValue>]) {
        // SAFETY: the caller's promise.
        unsafe {
            self.store::<SHAPES>(made, values, |_, at, value| *at = value.into_ptr());
            let set_ready = |&offset: &usize| made.byte_add(offset).cast::<State>().write(State::ready());
            if let [only] = &*self.states { set_ready(only) } else { self.states.iter().for_each(set_ready) }
        }
    }

    /// Whether the class's `__init__` is the one that this stands for.
    #[inline(always)]
    pub(super) fn is_init_of(&self, class: &TypeObject) -> bool {
        host::finds(class, &self.init_name, self.init)
    }

    /// # Safety
    /// The class is a subclass of the type that this belongs to, with the same `__new__` and `__init__`.
    #[inline(always)]
    pub(super) unsafe fn make_of_subclass(&self, class: &Object, arguments: Arguments) -> PyResult<Owned> {
        let mut values = [MaybeUninit::uninit(); MAX_UNROLLED];
        if !self.is_simple || self.parameters.fill_widely(arguments, &mut values).is_none() {
            return self.new_and_init(class, arguments);
        }
        let made = Owned::new(py!(PyType_GenericAlloc(class.ptr().cast(), 0)))?;
        // SAFETY: the caller's promise. A new instance is zeroed, and shows the collector nothing that it cannot take.
        unsafe { self.fill_new::<ANY_SHAPES>(made.ptr(), &values[..self.parameters.list.len()]) };
        Ok(made)
    }

    #[inline(always)]
    fn new_and_init(&self, class: &Object, arguments: Arguments) -> PyResult<Owned> {
        let init = Function::of(self.init).ok_or_else(|| raise!(PyExc_RuntimeError, "the class's module is gone"))?;
        let made = new_instance(class)?;
        let result = arguments.after(&made, |arguments| Owned::new(init.call(arguments)))?;
        if !result.is_none() {
            return Err(raise!(PyExc_TypeError, "__init__() should return None, not '{}'", result.type_name()));
        }
        Ok(made)
    }
}

/// `__new__`, then `__init__`.
#[inline(never)]
unsafe extern "C" fn call(
    class: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a type that has an entry.
    let (construction, class, arguments) =
        unsafe { (Construction::of(class), Object::at(class), Arguments::new(start, count, names)) };
    guard(|| construction.new_and_init(class, arguments).map(Owned::into_ptr))
}

/// For a simple class whose structs are in a block.
unsafe extern "C" fn call_mixin(
    class: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a type that `install` chose this for, whose offsets count from a new, zeroed block.
    guard(|| unsafe {
        let (construction, layout) = (Construction::of(class), Layout::on_unchecked(class.cast()));
        let (parameters, mut values) = (&construction.parameters, [MaybeUninit::uninit(); MAX_UNROLLED]);
        if parameters.fill_widely(Arguments::new(start, count, names), &mut values).is_none() {
            return Ok(call(class, start, count, names));
        }
        let made = mixin::allocate(Object::at(class), layout)?;
        let (_, block) = mixin::contents(&made).expect("it is whole");
        construction.fill_new::<ANY_SHAPES>(block.cast(), &values[..parameters.list.len()]);
        Ok(made.into_ptr())
    })
}

/// This and the next two are the class's counterparts of a function's quick paths.
unsafe extern "C" fn straight<const N: usize, const SHAPES: u32, const BARE: bool>(
    class: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a type that `install` chose this for.
    unsafe {
        let (construction, arguments) = (Construction::of(class), Arguments::new(start, count, names));
        if !construction.parameters.are_all_in::<N>(arguments) {
            return named::<N, SHAPES>(class, start, count, names);
        }
        let mut values = [MaybeUninit::uninit(); N];
        match construction.parameters.fill_straight::<N, SHAPES>(arguments.array(), &mut values) {
            Some(()) => construction.make::<SHAPES>(class, &values, BARE),
            None => rarely(widest(class, start, N, null_mut())),
        }
    }
}

#[inline(never)]
unsafe extern "C" fn named<const N: usize, const SHAPES: u32>(
    class: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: as for `straight`.
    unsafe {
        let (construction, mut values) = (Construction::of(class), [MaybeUninit::uninit(); N]);
        match construction.parameters.fill_named::<N, SHAPES>(Arguments::new(start, count, names), &mut values) {
            Some(()) => construction.make::<SHAPES>(class, &values, construction.is_bare),
            None => rarely(widest(class, start, count, names)),
        }
    }
}

#[inline(never)]
unsafe extern "C" fn widest(
    class: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: as for `straight`.
    unsafe {
        let (construction, mut values) = (Construction::of(class), [MaybeUninit::uninit(); MAX_UNROLLED]);
        match construction.parameters.fill_widely(Arguments::new(start, count, names), &mut values) {
            Some(()) => construction.make::<ANY_SHAPES>(class, &values[..construction.parameters.list.len()], false),
            None => call(class, start, count, names),
        }
    }
}

/// The derived `__init__` on an instance that has not had one yet, as for a Python subclass.
unsafe extern "C" fn initialize(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a function that `install` chose this for. The receiver's type is checked before use.
    let quickly = || unsafe {
        let (body, (object, arguments)) =
            (Function::at(function).quick_body()?, Arguments::new(start, count, names).split_first()?);
        let Owner::Class(class) = body.overload.owner else { return None };
        let (construction, mut values) = (Construction::of(class.native.ptr()), [MaybeUninit::uninit(); MAX_UNROLLED]);
        body.parameters.list.first().filter(|receiver| receiver.quick.admits_object(object))?;
        construction.parameters.fill_widely(arguments, &mut values)?;
        let phases =
            || construction.states.iter().map(|&offset| &(*object.ptr().byte_add(offset).cast::<State>()).phase);
        let mut replaced = [const { None }; MAX_UNROLLED];
        host::locked(object, || {
            phases().all(|phase| phase.get() == Phase::Fresh).then(|| {
                let put = |index: usize, at, value| replaced[index] = host::replace(at, Some(value));
                construction.store::<ANY_SHAPES>(object.ptr(), &values[..construction.parameters.list.len()], put);
                phases().for_each(|phase| phase.set(Phase::Ready));
            })
        })
    };
    // SAFETY: a vectorcall of a function.
    let generally = || unsafe { general_entry(function, start, count, names) };
    guard(|| Ok(quickly().map_or_else(generally, |()| host::none().to_owned().into_ptr())))
}
