//! Reading any type object.

use super::{Object, Owned, PyResult, api, builtin, dict, ffi, slots::Place, string, tuple_of, with_error_saved};
use std::ffi::{CStr, c_ulong};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{borrow::Cow, cell::UnsafeCell, ptr::null_mut};

/// A type object, which need not be ready.
#[repr(transparent)]
pub struct TypeObject(UnsafeCell<ffi::PyTypeObject>);

/// Reads a field of a [`TypeObject`]: `field!(class.tp_basicsize)`.
macro_rules! field {
    ($class:ident.$field:ident) => {{
        let class: &$crate::host::TypeObject = &$class;
        #[allow(unused_unsafe)]
        // SAFETY: the type object is alive.
        let value = unsafe { (*class.raw()).$field };
        value
    }};
}
pub(crate) use field;

/// The address of `tp_flags`, which some builds declare atomic, with the same layout.
#[inline]
pub(super) fn flags_in(class: *mut ffi::PyTypeObject) -> *mut c_ulong {
    class.wrapping_byte_add(std::mem::offset_of!(ffi::PyTypeObject, tp_flags)).cast()
}

impl std::ops::Deref for TypeObject {
    type Target = Object;

    #[inline]
    fn deref(&self) -> &Object {
        // SAFETY: a type is an object.
        unsafe { Object::at(self.raw().cast()) }
    }
}

impl TypeObject {
    /// # Safety
    /// `pointer` is NULL, or a type object that lives for `'a`.
    #[inline]
    pub unsafe fn maybe<'a>(pointer: *mut ffi::PyTypeObject) -> Option<&'a Self> {
        // SAFETY: `pointer` is NULL or a type that lives for `'a`, and `TypeObject` has the layout of one.
        unsafe { pointer.cast::<Self>().as_ref() }
    }

    /// `object` as a type, if it is one. Only a static type that is not ready has no type of its own.
    pub fn cast(object: &Object) -> Option<&Self> {
        // SAFETY: an object's type is a type.
        let is_type = unsafe { Self::maybe(object.type_ptr()) }
            .is_none_or(|metaclass| metaclass.chain().any(|class| class.is(builtin!(PyType_Type))));
        // SAFETY: it is a type.
        is_type.then(|| unsafe { &*object.ptr().cast() })
    }

    /// It panics unless the object is a type.
    pub fn expect(class: &Object) -> &Self {
        Self::cast(class).expect("it is known to be a class")
    }

    #[inline]
    pub fn of(object: &Object) -> &Self {
        // SAFETY: an object keeps its type alive.
        unsafe { &*object.type_ptr().cast() }
    }

    pub fn object() -> &'static Self {
        // SAFETY: a static type.
        unsafe { &*(&raw const ffi::PyBaseObject_Type).cast() }
    }

    #[inline]
    pub fn raw(&self) -> *mut ffi::PyTypeObject {
        self.0.get()
    }

    pub fn c_name(&self) -> &CStr {
        let name = field!(self.tp_name);
        // SAFETY: a type's name lives as long as the type.
        if name.is_null() { c"?" } else { unsafe { CStr::from_ptr(name) } }
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.c_name().to_string_lossy()
    }

    #[inline]
    #[allow(clippy::useless_conversion, reason = "`long` has 32 bits on Windows")]
    pub fn flags(&self) -> u64 {
        // SAFETY: CPython reads the field in the same way.
        unsafe { *flags_in(self.raw()) }.into()
    }

    #[inline]
    pub fn has(&self, flags: u64) -> bool {
        self.flags() & flags != 0
    }

    /// The base whose layout it extends.
    #[inline]
    pub fn base(&self) -> Option<&Self> {
        // SAFETY: a type keeps its base alive.
        unsafe { Self::maybe((*self.raw()).tp_base) }
    }

    /// Itself, its base, and so on.
    #[inline]
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |class| class.base())
    }

    pub fn bases(&self) -> impl Iterator<Item = &Self> {
        // SAFETY: a type keeps the tuple of its bases alive.
        let bases = unsafe { Object::maybe((*self.raw()).tp_bases) }.and_then(Object::as_tuple);
        bases.unwrap_or_default().iter().filter_map(|base| Self::cast(base))
    }

    /// The address of the function in a slot, or 0.
    #[inline]
    pub fn function(&self, place: Place) -> usize {
        // SAFETY: it is a field of this type's.
        self.slot(place).map_or(0, |slot| unsafe { *slot })
    }

    /// Sets what calling the type runs, which no other type inherits.
    ///
    /// # Safety
    /// The entry is right for this type, for as long as it is set.
    pub unsafe fn set_vectorcall(&self, entry: Option<super::Entry>) {
        // SAFETY: the type is alive. CPython reads the field once for each call.
        let field = unsafe { AtomicUsize::from_ptr((&raw mut (*self.raw()).tp_vectorcall).cast()) };
        field.store(entry.map_or(0, |entry| entry as usize), Ordering::Relaxed);
    }

    /// A word of a heap type that CPython zeroes, and neither uses nor hands on to a subclass.
    #[inline(always)]
    pub fn reserved_slot(&self) -> Option<*mut *const ()> {
        // SAFETY: the flag says that it is a heap type.
        let word = || unsafe { &raw mut (*self.raw().cast::<ffi::PyHeapTypeObject>()).as_number.nb_reserved };
        self.has(ffi::Py_TPFLAGS_HEAPTYPE as _).then(|| word().cast())
    }

    /// `tp_cache`, which CPython never reads, subclasses do not inherit, and a heap type releases at its very end.
    #[inline(always)]
    fn cache(&self) -> &super::ObjectCell {
        // SAFETY: the type owns what is in the field.
        unsafe { super::ObjectCell::at((&raw mut (*self.raw()).tp_cache).cast()) }
    }

    /// Gives the type an object for good, unless it has one.
    pub fn attach(&self, object: &Object) {
        self.cache().set_once(object.to_owned());
    }

    #[inline(always)]
    pub fn attachment(&self) -> Option<&Object> {
        // SAFETY: it is set once.
        unsafe { self.cache().peek() }
    }

    /// The real `__mro__`, for a use in which no code runs.
    pub fn resolution_order(&self) -> impl Iterator<Item = &Self> + Clone {
        // SAFETY: only running code replaces the tuple, and without the GIL only while all threads are stopped.
        let order = unsafe { Object::maybe((*self.raw()).tp_mro) }.and_then(Object::as_tuple);
        order.unwrap_or_default().iter().filter_map(|class| Self::cast(class))
    }

    /// Changes a slot that is not empty.
    ///
    /// # Safety
    /// The function has the slot's prototype, and no other thread has the type yet.
    pub unsafe fn replace_function(&self, place: Place, function: usize) {
        // SAFETY: the slot is this type's, no other thread has the type yet, and the function has its prototype.
        self.slot(place).inspect(|&slot| unsafe { *slot = function });
    }

    #[inline]
    fn slot(&self, place: Place) -> Option<*mut usize> {
        let class = self.raw().cast::<u8>();
        // SAFETY: the offsets are those of pointer fields in these structs.
        let holder = place.suite.map_or(class, |suite| unsafe { class.add(suite.layout().0).cast::<*mut u8>().read() });
        (!holder.is_null()).then(|| holder.wrapping_add(place.offset).cast())
    }

    /// The dict behind `__dict__`. The type must be ready.
    pub fn namespace(&self) -> PyResult<Owned> {
        // SAFETY: each gives a new reference, or NULL.
        unsafe {
            #[cfg(Py_3_12)]
            return Owned::from_raw(ffi::PyType_GetDict(self.raw()));
            #[cfg(not(Py_3_12))]
            Owned::from_raw(ffi::Py_XNewRef(field!(self.tp_dict)))
        }
    }

    /// Whether the type itself, and not a base, has this attribute.
    pub fn defines(&self, name: &str) -> PyResult<bool> {
        api::PySequence_Contains(&*self.namespace()?, &*string(name)?)
    }

    /// Sets an attribute of a new type, even an immutable one. No slot changes.
    pub fn define(&self, name: &Object, value: &Object) -> PyResult<()> {
        self.namespace()?.set_item(name, value)?;
        api::PyType_Modified(self);
        Ok(())
    }

    /// As [`Self::define`], for each item of a dict.
    pub fn define_all(&self, attributes: &Object) -> PyResult<()> {
        api::PyDict_Update(&*self.namespace()?, attributes)?;
        api::PyType_Modified(self);
        Ok(())
    }

    /// Has its `tp_new` make an instance of a subclass, with no arguments.
    pub fn call_new(&self, subclass: &Self) -> PyResult<Owned> {
        let new = field!(self.tp_new).filter(|_| subclass.chain().any(|base| base.is(self)));
        let new = new.ok_or_else(|| super::raise!(PyExc_TypeError, "its base cannot be instantiated"))?;
        let nothing = tuple_of(&[])?;
        // SAFETY: the subclass extends this layout, and a `tp_new` is made for subclasses too.
        unsafe { Owned::from_raw(super::park_on_thread_exit(|| new(subclass.raw(), nothing.ptr(), null_mut()))) }
    }

    /// The nearest class in the chain that adds to the layout. Two bases combine if one's derives from the other's.
    pub fn solid_base(&self) -> &Self {
        let adds_fields = |class: &&Self| {
            let Some(base) = class.base() else { return true };
            let mut size = field!(class.tp_basicsize);
            if cfg!(not(Py_3_12)) && class.has(ffi::Py_TPFLAGS_HEAPTYPE as _) {
                // A dict and a weak reference list at the very end can be put elsewhere in a subclass.
                let weaklist = (field!(class.tp_weaklistoffset), field!(base.tp_weaklistoffset));
                for (own, inherited) in [weaklist, (field!(class.tp_dictoffset), field!(base.tp_dictoffset))] {
                    if inherited == 0 && own + size_of::<usize>() as isize == size {
                        size = own;
                    }
                }
            }
            size != field!(base.tp_basicsize) || field!(class.tp_itemsize) != field!(base.tp_itemsize)
        };
        self.chain().find(adds_fields).unwrap_or(self)
    }
}

/// The functions that CPython gives to every class written in Python, and does not export.
#[derive(Clone, Copy)]
pub struct ClassFunctions {
    pub dealloc: usize,
    pub traverse: usize,
    pub clear: usize,
    /// The `tp_iternext` of a class that has no `__next__`.
    pub no_next: usize,
}

impl ClassFunctions {
    pub fn get() -> PyResult<Self> {
        static FOUND: OnceLock<ClassFunctions> = OnceLock::new();
        if let Some(found) = FOUND.get() {
            return Ok(*found);
        }
        // A slot lookup can come with an exception raised.
        let make = || builtin!(PyType_Type).call(&[&*string("typereg_sample")?, &*tuple_of(&[])?, &*dict()?]);
        let sample = with_error_saved(make)?;
        let sample = TypeObject::expect(&sample);
        Ok(*FOUND.get_or_init(|| Self {
            dealloc: field!(sample.tp_dealloc).map_or(0, |function| function as usize),
            traverse: field!(sample.tp_traverse).map_or(0, |function| function as usize),
            clear: field!(sample.tp_clear).map_or(0, |function| function as usize),
            no_next: field!(sample.tp_iternext).map_or(0, |function| function as usize),
        }))
    }
}
