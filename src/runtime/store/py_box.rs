//! Python objects that own Rust values, so that the collector decides when those go.

use crate::host::{self, Object, Owned, PyResult, TypeObject, Visitor, ffi, field, guard_unraisable, slot};
use std::ffi::{CStr, c_int, c_void};
use std::{marker::PhantomData, sync::atomic::AtomicUsize};

/// An empty method table, whose address tells one type of box from the others and from another library's. It is
/// writable, so that the linker cannot merge two.
#[repr(C)]
pub struct Mark<T>([AtomicUsize; 4], PhantomData<fn() -> T>);

impl<T> Mark<T> {
    pub const fn new() -> Self {
        Self([const { AtomicUsize::new(0) }; 4], PhantomData)
    }

    #[inline(always)]
    pub fn is_on(&self, class: &TypeObject) -> bool {
        std::ptr::addr_eq(field!(class.tp_methods), self)
    }
}

pub trait Boxed: Sized + 'static {
    const NAME: &CStr;

    fn mark() -> &'static Mark<Self>;

    fn traverse(&self, visitor: &Visitor);

    /// Lets go of the references that may be in a cycle.
    fn clear(&self) {}
}

#[repr(C)]
struct Fields<T> {
    head: ffi::PyObject,
    value: T,
}

/// A counted reference to an object that holds a `T`.
#[repr(transparent)]
pub struct PyBox<T>(Owned, PhantomData<T>);

impl<T: Boxed> PyBox<T> {
    pub fn new_type() -> PyResult<Owned> {
        let slots = [
            slot!(Py_tp_dealloc, dealloc::<T>),
            slot!(Py_tp_traverse, traverse::<T>),
            slot!(Py_tp_clear, clear::<T>),
            slot!(Py_tp_methods, std::ptr::from_ref(T::mark())),
        ];
        // SAFETY: the slots are those of an object with these fields.
        unsafe { host::new_class(T::NAME, size_of::<Fields<T>>(), host::INTERNAL_TYPE, &slots, None) }
    }

    /// `class` is from [`Self::new_type`].
    pub fn new(class: &Object, value: T) -> PyResult<Self> {
        assert!(TypeObject::cast(class).is_some_and(|class| T::mark().is_on(class)));
        host::check_headroom()?;
        // SAFETY: the mark says what fields it has, and they are filled before the collector sees them.
        let object = unsafe {
            let object = host::allocate(class)?;
            (&raw mut (*object.ptr().cast::<Fields<T>>()).value).write(value);
            host::track(&object);
            object
        };
        Ok(Self(object, PhantomData))
    }

    /// The value in an object, if it is such a box.
    #[inline(always)]
    pub fn inside(object: &Object) -> Option<&T> {
        // SAFETY: only `new_type` uses the mark.
        T::mark().is_on(TypeObject::of(object)).then(|| unsafe { &(*object.ptr().cast::<Fields<T>>()).value })
    }

    /// `None` unless the object is such a box.
    pub fn of(object: Owned) -> Option<Self> {
        Self::inside(&object).is_some().then(|| Self(object, PhantomData))
    }

    pub fn object(&self) -> &Object {
        &self.0
    }
}

impl<T: Boxed> std::ops::Deref for PyBox<T> {
    type Target = T;

    fn deref(&self) -> &T {
        Self::inside(&self.0).expect("its class cannot change")
    }
}

unsafe extern "C" fn dealloc<T>(object: *mut ffi::PyObject) {
    // SAFETY: CPython calls this once, on a box of `T`.
    guard_unraisable(None, || unsafe {
        ffi::PyObject_GC_UnTrack(object.cast());
        (&raw mut (*object.cast::<Fields<T>>()).value).drop_in_place();
        host::free(object);
        Ok(())
    });
}

unsafe extern "C" fn traverse<T: Boxed>(object: &Object, visit: ffi::visitproc, argument: *mut c_void) -> c_int {
    // SAFETY: they are the collector's own.
    unsafe { Visitor::new(visit, argument) }.run(|visitor| {
        visitor.visit(object.class());
        PyBox::<T>::inside(object).inspect(|value| value.traverse(visitor));
    })
}

extern "C" fn clear<T: Boxed>(object: &Object) -> c_int {
    host::guard(|| Ok(PyBox::<T>::inside(object).map(T::clear).map_or(0, |()| 0)))
}
