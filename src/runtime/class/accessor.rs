//! The descriptors through which Python reaches members.

use super::part::{Phase, State};
use super::{Class, Member, Value};
use crate::host::{self, Numbers, Object, Owned, PyResult, ffi, guard, py, raise};
use crate::model::flags::TR_READONLY;
use crate::model::kind::Scalar;
use crate::runtime::convert::number;
use crate::runtime::keeper::Kept;
use std::cell::UnsafeCell;
use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};

struct Accessor {
    /// From the start of the object, where that is the same in every instance.
    offset: usize,
    /// That of the state, if calls pin it, or else 0.
    state: usize,
    class: Kept<Class>,
    member: Kept<Member>,
    numbers: Numbers,
}

pub fn descriptor(class: Kept<Class>, member: Kept<Member>, name: &str) -> PyResult<Owned> {
    host::check_headroom()?;
    let (registry, owner) = (class.registry, class.native.ptr().cast());
    let (name, doc) = (registry.copy_for_c(name).as_ptr(), member.doc.map_or(null(), |doc| doc.as_ptr()));
    let offsets = class.offsets.filter(|_| !class.extent.is_over_aligned());
    let offset = offsets.map(|offsets| offsets.data + member.span.offset);
    let state = offsets.and_then(|offsets| offsets.state).filter(|_| class.guard.counts_calls());
    let is_readonly = member.flags.has(TR_READONLY);
    // The interpreter reads a real member descriptor inline. Its writes would skip our checks.
    if let (Some(offset), None, true) =
        (offset, state, is_readonly && member.is_object() && class.native.is(class.public))
    {
        let (type_code, offset) = (ffi::Py_T_OBJECT_EX, offset as isize);
        let definition =
            registry.keep(UnsafeCell::new(ffi::PyMemberDef { name, type_code, offset, flags: ffi::Py_READONLY, doc }));
        return Owned::new(py!(PyDescr_NewMember(owner, definition.get())));
    }
    macro_rules! for_each_scalar {
        ($($index:literal)*) => { [$((get_number::<$index> as ffi::getter, set_number::<$index> as ffi::setter)),*] };
    }
    let numbers: [_; Scalar::ALL.len()] = for_each_scalar!(0 1 2 3 4 5 6 7 8 9 10);
    let (get, set): (ffi::getter, ffi::setter) = match (offset, member.number()) {
        (Some(_), Some(scalar)) => numbers[scalar as usize],
        (Some(_), None) if member.is_object() => (get_object, set_object),
        _ => (get, set),
    };
    let (offset, state) = (offset.unwrap_or_default(), state.unwrap_or_default());
    let accessor = registry.keep(Accessor { offset, state, class, member, numbers: Numbers::default() });
    let (set, closure) = ((!is_readonly).then_some(set), std::ptr::from_ref(accessor).cast_mut().cast());
    let definition = registry.keep(UnsafeCell::new(ffi::PyGetSetDef { name, get: Some(get), set, doc, closure }));
    Owned::new(py!(PyDescr_NewGetSet(owner, definition.get())))
}

impl Accessor {
    /// # Safety
    /// The two are what a descriptor passes to its getter or setter, having checked the object's type.
    #[inline(always)]
    unsafe fn with<'a>(object: *mut ffi::PyObject, closure: *mut c_void) -> (&'a Self, &'a Object, *mut u8) {
        // SAFETY: the caller's promise.
        let (accessor, object) = unsafe { (&*closure.cast::<Self>(), Object::at(object)) };
        (accessor, object, object.ptr().cast::<u8>().wrapping_add(accessor.offset))
    }

    /// Does what runs no code, unless the struct has to be claimed for it.
    #[inline(always)]
    fn directly<T>(&self, object: &Object, work: impl FnOnce() -> T) -> Option<T> {
        let is_idle = || {
            // SAFETY: the object has a state there.
            let state = unsafe { &*object.ptr().byte_add(self.state).cast::<State>() };
            state.phase.get() == Phase::Ready && state.pins.get() == 0
        };
        host::locked(object, || (self.state == 0 || host::rarely(is_idle())).then(work))
    }

    fn part<'a>(&self, object: &'a Object) -> PyResult<super::Part<'a>> {
        let name = self.class.name;
        self.class.part_of(object).ok_or_else(|| raise!(PyExc_TypeError, "this object was not made as a {name}"))
    }
}

#[inline(never)]
unsafe extern "C" fn get(object: *mut ffi::PyObject, closure: *mut c_void) -> *mut ffi::PyObject {
    // SAFETY: a getter's arguments.
    let (accessor, object, _) = unsafe { Accessor::with(object, closure) };
    guard(|| {
        match accessor.member.read(accessor.part(object)?)? {
            Value::Real(real) => accessor.numbers.float(real),
            Value::Integer(integer) => accessor.numbers.int(integer),
            Value::Object(object) => Ok(object),
        }
        .map(Owned::into_ptr)
    })
}

#[inline(never)]
unsafe extern "C" fn set(object: *mut ffi::PyObject, value: *mut ffi::PyObject, closure: *mut c_void) -> c_int {
    // SAFETY: a setter's arguments.
    let ((accessor, object, _), value) = unsafe { (Accessor::with(object, closure), Object::maybe(value)) };
    guard(|| {
        let (class, name) = (accessor.class.name, accessor.member.name());
        let value = value.ok_or_else(|| raise!(PyExc_AttributeError, "{class}.{name} cannot be deleted"))?;
        accessor.member.write(accessor.part(object)?, value).map(|()| 0)
    })
}

/// `SCALAR` is a place in [`Scalar::ALL`].
unsafe extern "C" fn get_number<const SCALAR: usize>(
    object: *mut ffi::PyObject,
    closure: *mut c_void,
) -> *mut ffi::PyObject {
    // SAFETY: a getter's arguments, for a member of this type at a fixed offset.
    unsafe {
        let ((accessor, owner, at), scalar) = (Accessor::with(object, closure), Scalar::ALL[SCALAR]);
        let number = match (accessor.directly(owner, || number::load(scalar, at)), scalar) {
            (Some(value), Scalar::F32 | Scalar::F64) => accessor.numbers.float(value.real),
            (Some(value), Scalar::Bool) => Ok(host::boolean(value.natural != 0).to_owned()),
            (Some(value), _) if scalar != Scalar::U64 || value.integer >= 0 => accessor.numbers.int(value.integer),
            _ => return host::rarely(get(object, closure)),
        };
        number.map_or(null_mut(), Owned::into_ptr)
    }
}

unsafe extern "C" fn set_number<const SCALAR: usize>(
    object: *mut ffi::PyObject,
    value: *mut ffi::PyObject,
    closure: *mut c_void,
) -> c_int {
    // SAFETY: as for `get_number`.
    unsafe {
        let ((accessor, owner, at), scalar) = (Accessor::with(object, closure), Scalar::ALL[SCALAR]);
        let number = Object::maybe(value).and_then(|value| number::direct(scalar, value));
        let stored = number.and_then(|number| accessor.directly(owner, || number::store(scalar, at, &number)));
        stored.map_or_else(|| host::rarely(set(object, value, closure)), |()| 0)
    }
}

unsafe extern "C" fn get_object(object: *mut ffi::PyObject, closure: *mut c_void) -> *mut ffi::PyObject {
    // SAFETY: a getter's arguments, for an object member at a fixed offset.
    unsafe {
        let (accessor, owner, at) = Accessor::with(object, closure);
        let value = accessor.directly(owner, || Object::maybe(*at.cast()).map(Object::to_owned));
        value.flatten().map_or_else(|| host::rarely(get(object, closure)), Owned::into_ptr)
    }
}

unsafe extern "C" fn set_object(object: *mut ffi::PyObject, value: *mut ffi::PyObject, closure: *mut c_void) -> c_int {
    // SAFETY: as for `get_object`.
    unsafe {
        let (accessor, owner, at) = Accessor::with(object, closure);
        let admits = |value: &&Object| accessor.member.resolved().is_some_and(|param| param.quick.admits_object(value));
        let store = |value: &Object| accessor.directly(owner, || host::replace(at.cast(), Some(value.to_owned())));
        Object::maybe(value)
            .filter(admits)
            .and_then(store)
            .map_or_else(|| host::rarely(set(object, value, closure)), |_| 0)
    }
}
