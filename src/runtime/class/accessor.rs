//! The descriptors through which Python reaches members.

use super::member::Direct;
use super::{Class, Member, Value};
use crate::host::{self, Numbers, Object, Owned, PyResult, ffi, guard, py, raise};
use crate::model::flags::TR_READONLY;
use crate::model::kind::Scalar;
use crate::runtime::abi::TrValue;
use crate::runtime::convert::number;
use crate::runtime::keeper::Kept;
use std::cell::UnsafeCell;
use std::ffi::{c_int, c_void};
use std::ptr::null;

struct Accessor {
    /// From the start of the object, where that is the same in every instance and needs no claim.
    offset: usize,
    class: Kept<Class>,
    member: Kept<Member>,
    numbers: Numbers,
}

pub fn descriptor(class: Kept<Class>, member: Kept<Member>, name: &str) -> PyResult<Owned> {
    host::check_headroom()?;
    let (registry, owner) = (class.registry, class.native.ptr().cast());
    let (name, doc) = (registry.copy_for_c(name).as_ptr(), member.doc.map_or(null(), |doc| doc.as_ptr()));
    let offset = class.offsets.filter(|_| class.is_direct()).map(|offsets| offsets.data + member.span.offset);
    let is_readonly = member.flags.has(TR_READONLY);
    // The interpreter reads a real member descriptor inline. Its writes would skip our checks.
    if let (Some(offset), true) = (offset, is_readonly && member.is_object() && class.native.is(class.public)) {
        let (type_code, offset) = (ffi::Py_T_OBJECT_EX, offset as isize);
        let definition =
            registry.keep(UnsafeCell::new(ffi::PyMemberDef { name, type_code, offset, flags: ffi::Py_READONLY, doc }));
        return Owned::new(py!(PyDescr_NewMember(owner, definition.get())));
    }
    let (get, set): (ffi::getter, ffi::setter) = match offset.map_or(Direct::No, |_| member.direct()) {
        Direct::Object => (get_object, set_object),
        Direct::Double => (get_number::<{ Scalar::F64 as u8 }>, set_number::<{ Scalar::F64 as u8 }>),
        Direct::Int64 => (get_number::<{ Scalar::I64 as u8 }>, set_number::<{ Scalar::I64 as u8 }>),
        Direct::Int32 => (get_number::<{ Scalar::I32 as u8 }>, set_number::<{ Scalar::I32 as u8 }>),
        Direct::No => (get, set),
    };
    let accessor =
        registry.keep(Accessor { offset: offset.unwrap_or_default(), class, member, numbers: Numbers::default() });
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

/// Stands in for a const parameter of type [`Scalar`].
const fn scalar(number: u8) -> Scalar {
    match number {
        _ if number == Scalar::F64 as u8 => Scalar::F64,
        _ if number == Scalar::I64 as u8 => Scalar::I64,
        _ => Scalar::I32,
    }
}

unsafe extern "C" fn get_number<const SCALAR: u8>(
    object: *mut ffi::PyObject,
    closure: *mut c_void,
) -> *mut ffi::PyObject {
    // SAFETY: a getter's arguments, for a member of this type at a fixed offset.
    guard(|| unsafe {
        let (accessor, object, at) = Accessor::with(object, closure);
        let value = host::locked(object, || number::load(scalar(SCALAR), at));
        if scalar(SCALAR).is_integer() {
            accessor.numbers.int(value.integer)
        } else {
            accessor.numbers.float(value.real)
        }
        .map(Owned::into_ptr)
    })
}

/// One digit fits each of the integers that have a setter of their own.
#[inline(always)]
fn number_in(scalar: Scalar, object: &Object) -> Option<TrValue> {
    match scalar {
        Scalar::F64 => object.exact_float().map(|real| TrValue { real }),
        _ => object.compact_int().map(|integer| TrValue { integer }),
    }
}

unsafe extern "C" fn set_number<const SCALAR: u8>(
    object: *mut ffi::PyObject,
    value: *mut ffi::PyObject,
    closure: *mut c_void,
) -> c_int {
    // SAFETY: as for `get_number`.
    unsafe {
        let Some(number) = Object::maybe(value).and_then(|value| number_in(scalar(SCALAR), value)) else {
            return host::rarely(set(object, value, closure));
        };
        let (_, object, at) = Accessor::with(object, closure);
        host::locked(object, || number::store(scalar(SCALAR), at, &number));
    }
    0
}

unsafe extern "C" fn get_object(object: *mut ffi::PyObject, closure: *mut c_void) -> *mut ffi::PyObject {
    // SAFETY: a getter's arguments, for an object member at a fixed offset.
    unsafe {
        let (_, owner, at) = Accessor::with(object, closure);
        let value = host::locked(owner, || Object::maybe(*at.cast()).map(Object::to_owned));
        value.map_or_else(|| get(object, closure), Owned::into_ptr)
    }
}

unsafe extern "C" fn set_object(object: *mut ffi::PyObject, value: *mut ffi::PyObject, closure: *mut c_void) -> c_int {
    // SAFETY: as for `get_object`.
    unsafe {
        let (accessor, owner, at) = Accessor::with(object, closure);
        let admits = |value: &&Object| accessor.member.resolved().is_some_and(|param| param.quick.admits_object(value));
        let Some(admitted) = Object::maybe(value).filter(admits) else { return set(object, value, closure) };
        drop(host::locked(owner, || host::replace(at.cast(), Some(admitted.to_owned()))));
    }
    0
}
