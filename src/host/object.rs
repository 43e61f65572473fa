//! References to Python objects: `&Object` is borrowed and [`Owned`] is counted.

use super::{PyResult, Raised, api, exception, ffi, park_on_thread_exit, py, status, string};
use std::cell::{Cell, UnsafeCell};
use std::ffi::c_int;
use std::ptr::{NonNull, null_mut};

#[repr(transparent)]
pub struct Object(UnsafeCell<ffi::PyObject>);

#[repr(transparent)]
pub struct Owned(NonNull<ffi::PyObject>);

impl Owned {
    /// # Safety
    /// It is a reference that the caller owns, or NULL, which stands for a raised exception.
    #[inline(always)]
    pub unsafe fn from_raw(new_reference: *mut ffi::PyObject) -> PyResult<Self> {
        NonNull::new(new_reference).map(Self).ok_or(Raised)
    }

    #[inline(always)]
    pub fn borrow_all(all: &[Self]) -> &[&Object] {
        // SAFETY: each is a pointer to an object that it keeps alive.
        unsafe { std::slice::from_raw_parts(all.as_ptr().cast(), all.len()) }
    }

    #[inline(always)]
    pub fn into_ptr(self) -> *mut ffi::PyObject {
        std::mem::ManuallyDrop::new(self).0.as_ptr()
    }
}

impl std::ops::Deref for Owned {
    type Target = Object;

    #[inline(always)]
    fn deref(&self) -> &Object {
        // SAFETY: the reference that we count keeps it alive.
        unsafe { Object::at(self.0.as_ptr()) }
    }
}

impl Clone for Owned {
    #[inline(always)]
    fn clone(&self) -> Self {
        Object::to_owned(self)
    }
}

impl Drop for Owned {
    #[inline(always)]
    fn drop(&mut self) {
        let object = self.0.as_ptr();
        match self.narrow_count() {
            Some(count) if count.get() > 1 => return count.set(count.get() - 1),
            Some(count) if count.get() < 0 => return,
            Some(count) => {
                std::hint::cold_path();
                count.set(0);
                // SAFETY: that was the last reference.
                return unsafe { ffi::_Py_Dealloc(object) };
            }
            None => {}
        }
        // SAFETY: we own this reference. Only the last one can run code, and so can end the thread.
        let release = || unsafe { ffi::Py_DECREF(object) };
        if cfg!(not(Py_3_14)) && self.count() == 1 { park_on_thread_exit(release) } else { release() }
    }
}

impl Object {
    /// # Safety
    /// `pointer` is a Python object that lives for `'a`.
    #[inline(always)]
    pub unsafe fn at<'a>(pointer: *mut ffi::PyObject) -> &'a Self {
        // SAFETY: `pointer` is an object that lives for `'a`, and `Object` has the layout of `PyObject`.
        unsafe { &*pointer.cast() }
    }

    /// # Safety
    /// `pointer` is NULL, or a Python object that lives for `'a`.
    #[inline(always)]
    pub unsafe fn maybe<'a>(pointer: *mut ffi::PyObject) -> Option<&'a Self> {
        // SAFETY: `pointer` is NULL or an object that lives for `'a`, and `Object` has the layout of `PyObject`.
        unsafe { pointer.cast::<Self>().as_ref() }
    }

    #[inline(always)]
    pub fn ptr(&self) -> *mut ffi::PyObject {
        self.0.get()
    }

    #[inline(always)]
    pub fn to_owned(&self) -> Owned {
        // SAFETY: the object is alive, so its address is not NULL.
        unsafe {
            match self.narrow_count() {
                Some(count) if count.get() >= 0 => count.set(count.get().wrapping_add(1)),
                Some(_) => {}
                None => ffi::Py_INCREF(self.ptr()),
            }
            Owned(NonNull::new_unchecked(self.ptr()))
        }
    }

    #[inline(always)]
    pub fn count(&self) -> isize {
        // SAFETY: the object is alive.
        self.narrow_count().map_or_else(|| unsafe { ffi::Py_REFCNT(self.ptr()) }, |count| count.get() as u32 as isize)
    }

    /// From 3.14 the count has 32 bits, and is negative for an immortal object. pyo3-ffi reads the whole word, which
    /// stalls the processor when CPython has just written half of it.
    #[inline(always)]
    fn narrow_count(&self) -> Option<&Cell<i32>> {
        let is_narrow = cfg!(all(Py_3_14, target_endian = "little")) && super::RECYCLES;
        // SAFETY: on such a build the count comes first, and the GIL protects it.
        is_narrow.then(|| unsafe { &*self.ptr().cast() })
    }

    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.is(super::none())
    }

    #[inline(always)]
    pub fn type_ptr(&self) -> *mut ffi::PyTypeObject {
        // SAFETY: the object is alive.
        unsafe { ffi::Py_TYPE(self.ptr()) }
    }

    #[inline(always)]
    pub fn class(&self) -> &Self {
        // SAFETY: an object keeps its type alive.
        unsafe { Self::at(self.type_ptr().cast()) }
    }

    /// Whether the real type, whatever `__class__` claims, is the type `class` or derives from it.
    #[inline]
    pub fn has_type(&self, class: &Self) -> bool {
        // SAFETY: both are alive, and `class` is only compared by address.
        unsafe { ffi::PyObject_TypeCheck(self.ptr(), class.ptr().cast()) != 0 }
    }

    /// Tests one of the `Py_TPFLAGS_*` on this object's type.
    #[inline(always)]
    pub fn type_has(&self, flag: std::ffi::c_ulong) -> bool {
        // SAFETY: the type is alive.
        unsafe { ffi::PyType_HasFeature(self.type_ptr(), flag) != 0 }
    }

    /// The name of this object's type, for messages. A long one is cut short, as CPython does.
    pub fn type_name(&self) -> String {
        let name = super::TypeObject::of(self).name();
        name[..name.floor_char_boundary(200)].to_owned()
    }

    pub fn attr(&self, name: &str) -> PyResult<Owned> {
        self.get(&*super::intern(name)?)
    }

    pub fn optional_attr(&self, name: &str) -> PyResult<Option<Owned>> {
        self.attr(name).map(Some).or_else(|raised| raised.catch(exception!(PyExc_AttributeError)).map(|()| None))
    }

    pub fn set_attr(&self, name: &str, value: &Self) -> PyResult<()> {
        api::PyObject_SetAttr(self, &*string(name)?, value)
    }

    /// Looks a key up in a dict.
    pub fn entry(&self, key: &Self) -> PyResult<Option<Owned>> {
        let mut found = null_mut();
        // SAFETY: both are alive, and anything but a dict raises. What it finds is a new reference.
        unsafe {
            status(park_on_thread_exit(|| ffi::compat::PyDict_GetItemRef(self.ptr(), key.ptr(), &mut found)))?;
            Ok(Owned::from_raw(found).ok())
        }
    }

    /// Adds to a dict, unless it has the key already. Then it returns what is there.
    pub fn add_entry(&self, key: &Self, value: &Self) -> PyResult<Option<Owned>> {
        let mut found = null_mut();
        // SAFETY: all three are alive, and anything but a dict raises. What it finds is a new reference.
        unsafe {
            let add = || ffi::compat::PyDict_SetDefaultRef(self.ptr(), key.ptr(), value.ptr(), &mut found);
            let was_there = status(park_on_thread_exit(add))?;
            Ok(Owned::from_raw(found).ok().filter(|_| was_there))
        }
    }

    #[inline]
    pub fn call(&self, arguments: &[&Self]) -> PyResult<Owned> {
        super::Arguments::of(arguments).pass_to(self)
    }

    /// Calls with a dict of keyword arguments, if any.
    pub fn call_with(&self, arguments: &[&Self], keywords: Option<&Self>) -> PyResult<Owned> {
        if let Some(other) = keywords.filter(|it| !it.type_has(ffi::Py_TPFLAGS_DICT_SUBCLASS)) {
            return Err(super::raise!(PyExc_TypeError, "keywords must be a dict, not {}", other.type_name()));
        }
        let (arguments, keywords) = (super::tuple_of(arguments)?, keywords.map_or(null_mut(), Self::ptr));
        // SAFETY: they are a tuple, and a dict or NULL.
        unsafe { Owned::from_raw(py!(PyObject_Call(self.ptr(), arguments.ptr(), keywords))) }
    }

    pub fn call_method(&self, name: &str, arguments: &[&Self]) -> PyResult<Owned> {
        self.attr(name)?.call(arguments)
    }

    /// Applies one of `Py_LT` to `Py_GE`.
    pub fn compare(&self, other: &Self, operator: c_int) -> PyResult<Owned> {
        assert!((ffi::Py_LT..=ffi::Py_GE).contains(&operator));
        // SAFETY: that is an operator.
        unsafe { Owned::from_raw(py!(PyObject_RichCompare(self.ptr(), other.ptr(), operator))) }
    }

    /// Identity or `==`, as containers compare.
    #[inline]
    pub fn equals(&self, other: &Self) -> PyResult<bool> {
        // SAFETY: both are alive.
        Ok(self.is(other) || status(unsafe { py!(PyObject_RichCompareBool(self.ptr(), other.ptr(), ffi::Py_EQ)) })?)
    }

    /// An iterator's next item, if it has one.
    pub fn next_item(&self) -> PyResult<Option<Owned>> {
        if !api::PyIter_Check(self) {
            return Err(super::raise!(PyExc_TypeError, "'{}' object is not an iterator", self.type_name()));
        }
        // SAFETY: it is an iterator.
        let next = unsafe { Owned::from_raw(py!(PyIter_Next(self.ptr()))) };
        next.map(Some).or_else(|_| super::check_raised().map(|()| None))
    }

    /// The UTF-8 of a `str`, which is followed by a NUL. Anything else raises.
    #[inline]
    pub fn text(&self) -> PyResult<&str> {
        let mut size = 0;
        // SAFETY: it checks the type itself.
        let data = unsafe { py!(PyUnicode_AsUTF8AndSize(self.ptr(), &mut size)) };
        if data.is_null() {
            return Err(Raised);
        }
        // SAFETY: the string caches this valid UTF-8 for as long as it lives.
        Ok(unsafe { std::str::from_utf8_unchecked(std::slice::from_raw_parts(data.cast(), size as usize)) })
    }

    /// The items of a tuple, or `None` for anything else.
    #[inline(always)]
    pub fn as_tuple(&self) -> Option<&[&Self]> {
        // SAFETY: the flag says that it is a tuple.
        self.type_has(ffi::Py_TPFLAGS_TUPLE_SUBCLASS).then(|| unsafe { self.tuple_items() })
    }

    /// # Safety
    /// The object is a finished tuple.
    #[inline(always)]
    pub unsafe fn tuple_items(&self) -> &[&Self] {
        // SAFETY: a tuple's items are inline, never NULL, and never change.
        unsafe {
            let items = &raw const (*self.ptr().cast::<ffi::PyTupleObject>()).ob_item;
            std::slice::from_raw_parts(items.cast(), ffi::Py_SIZE(self.ptr()) as usize)
        }
    }
}
