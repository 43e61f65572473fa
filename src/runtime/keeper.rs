//! Python objects that own Rust values, so that the collector decides when those go.

use crate::host::{self, Object, Owned, PyResult, ffi, guard_unraisable, slot};
use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::marker::PhantomData;

/// A value inside a module's registry. It is not really static: whatever holds one keeps that registry alive.
pub type Kept<T> = &'static T;

/// Reports references to the collector.
pub struct Visitor {
    visit: ffi::visitproc,
    argument: *mut c_void,
    pub outcome: Cell<c_int>,
}

impl Visitor {
    #[inline]
    pub fn run(visit: ffi::visitproc, argument: *mut c_void, work: impl FnOnce(&Self)) -> c_int {
        let visitor = Self { visit, argument, outcome: Cell::new(0) };
        // The collector can take no exception, and no code may run under it, so a panic only ends the walk.
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&visitor)));
        visitor.outcome.get()
    }

    /// Has `work` report to a closure.
    pub fn calling(visit: &mut dyn FnMut(&Object), work: impl FnOnce(&Self)) {
        host::collector::with_visitproc(visit, |visit, argument| Self::run(visit, argument, work));
    }

    #[inline]
    pub fn visit(&self, object: &Object) {
        if self.outcome.get() == 0 {
            // SAFETY: the collector's own callback and argument.
            self.outcome.set(unsafe { (self.visit)(object.ptr(), self.argument) });
        }
    }
}

/// A reference that may be part of a cycle. Breaking the cycle leaves `None` in it, so a late use finds no
/// freed object.
#[repr(transparent)]
pub struct Held(Cell<Owned>);

impl Held {
    pub fn new(object: Owned) -> Self {
        Self(Cell::new(object))
    }

    pub fn set(&self, object: Owned) {
        self.0.set(object);
    }

    /// Without this, the call would find `ToOwned` for the reference.
    #[inline(always)]
    pub fn to_owned(&self) -> Owned {
        Object::to_owned(self)
    }

    pub fn clear(&self) {
        self.set(host::none().to_owned());
    }
}

impl std::ops::Deref for Held {
    type Target = Object;

    #[inline(always)]
    fn deref(&self) -> &Object {
        // SAFETY: it changes only while its module is set up or is garbage. One in a state also changes in calls, and
        // is read here only under the collector.
        unsafe { &*self.0.as_ptr() }
    }
}

/// An empty method table, whose address tells one sort of keeper from the others and from another library's.
#[repr(C)]
pub struct Mark([usize; 4]);

impl Mark {
    pub const fn new() -> Self {
        Self([0; 4])
    }
}

pub trait Contents: Sized + 'static {
    const NAME: &CStr;
    fn mark() -> *const Mark;
    fn traverse(&self, visitor: &Visitor);
    fn clear(&self) {}
}

#[repr(C)]
struct Fields<T> {
    head: ffi::PyObject,
    contents: T,
}

/// A counted reference to a keeper of `T`.
#[repr(transparent)]
pub struct Keeper<T>(Owned, PhantomData<T>);

impl<T: Contents> Keeper<T> {
    pub fn new_type() -> PyResult<Owned> {
        let slots = [
            slot!(Py_tp_dealloc, dealloc::<T>),
            slot!(Py_tp_traverse, traverse::<T>),
            slot!(Py_tp_clear, clear::<T>),
            slot!(Py_tp_methods, T::mark()),
        ];
        host::new_class(T::NAME, size_of::<Fields<T>>(), INTERNAL_TYPE, &slots, None)
    }

    /// `class` is from [`Self::new_type`].
    pub fn new(class: &Object, contents: T) -> PyResult<Self> {
        host::check_headroom()?;
        // SAFETY: it is a keeper's type, and the object is filled at once.
        let object = unsafe { host::allocate(class) }?;
        // SAFETY: the object is new and has this layout, and the collector does not see it until it is filled.
        unsafe {
            (&raw mut (*object.ptr().cast::<Fields<T>>()).contents).write(contents);
            ffi::PyObject_GC_Track(object.ptr().cast());
        }
        Ok(Self(object, PhantomData))
    }

    /// The contents of an object, if it is such a keeper.
    #[inline(always)]
    pub fn inside(object: &Object) -> Option<&T> {
        // SAFETY: only `new_type` uses the mark.
        unsafe {
            let is_marked = (*object.type_ptr()).tp_methods.cast_const() == T::mark().cast();
            if is_marked { Some(contents(object.ptr())) } else { host::rarely(None) }
        }
    }

    /// `None` unless the object is such a keeper.
    pub fn of(object: Owned) -> Option<Self> {
        Self::inside(&object).is_some().then(|| Self(object, PhantomData))
    }

    /// The keeper that `contents` is in. Every `T` is in one.
    #[inline(always)]
    pub fn object_around(contents: &T) -> &Object {
        let address = std::ptr::from_ref(contents).addr() - std::mem::offset_of!(Fields<T>, contents);
        // SAFETY: a `T` is moved into its keeper as soon as it is made. The pointer must not derive from `contents`,
        // through which the compiler may assume that nothing is written, not even a reference count.
        unsafe { Object::at(std::ptr::with_exposed_provenance_mut(address)) }
    }

    pub fn around(contents: &T) -> Self {
        Self(Self::object_around(contents).to_owned(), PhantomData)
    }

    pub fn object(&self) -> &Object {
        &self.0
    }

    pub fn kept(&self) -> Kept<T> {
        // SAFETY: the object is such a keeper. See `Kept` for the lifetime.
        unsafe { contents(self.0.ptr()) }
    }
}

impl<T: Contents> std::ops::Deref for Keeper<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.kept()
    }
}

/// The flags of a collected type that only typereg instantiates.
pub(crate) const INTERNAL_TYPE: std::ffi::c_ulong =
    ffi::Py_TPFLAGS_HAVE_GC | ffi::Py_TPFLAGS_IMMUTABLETYPE | ffi::Py_TPFLAGS_DISALLOW_INSTANTIATION;

/// Frees an instance of a heap type, whose fields are already released.
///
/// # Safety
/// Called once, from the object's deallocator.
#[inline]
pub unsafe fn free(object: *mut ffi::PyObject) {
    // SAFETY: the caller's promise; a ready type has `tp_free`, and the instance owns a reference to its type.
    unsafe {
        let class = ffi::Py_TYPE(object);
        (*class).tp_free.unwrap_unchecked()(object.cast());
        drop(Owned::new(class.cast()));
    }
}

/// # Safety
/// `object` is a keeper of `T`.
#[inline(always)]
pub unsafe fn contents<'a, T>(object: *mut ffi::PyObject) -> &'a T {
    // SAFETY: the caller has a keeper of `T`.
    unsafe { &(*object.cast::<Fields<T>>()).contents }
}

unsafe extern "C" fn dealloc<T>(object: *mut ffi::PyObject) {
    // SAFETY: CPython calls this once, on a keeper of `T`.
    guard_unraisable(None, || unsafe {
        ffi::PyObject_GC_UnTrack(object.cast());
        (&raw mut (*object.cast::<Fields<T>>()).contents).drop_in_place();
        free(object);
        Ok(())
    });
}

unsafe extern "C" fn traverse<T: Contents>(
    object: *mut ffi::PyObject,
    visit: ffi::visitproc,
    argument: *mut c_void,
) -> c_int {
    // SAFETY: CPython calls this on a live keeper of `T`.
    Visitor::run(visit, argument, |visitor| unsafe {
        visitor.visit(Object::at(object).class());
        contents::<T>(object).traverse(visitor);
    })
}

unsafe extern "C" fn clear<T: Contents>(object: *mut ffi::PyObject) -> c_int {
    host::guard(|| {
        // SAFETY: as for `traverse`.
        unsafe { contents::<T>(object) }.clear();
        Ok(0)
    })
}

/// Declares the mark of a [`Contents`].
macro_rules! mark {
    () => {
        #[inline(always)]
        fn mark() -> *const $crate::runtime::keeper::Mark {
            // Writable, so that the linker cannot merge it with another run of zeros.
            static mut MARK: $crate::runtime::keeper::Mark = $crate::runtime::keeper::Mark::new();
            &raw const MARK
        }
    };
}
pub(crate) use mark;
