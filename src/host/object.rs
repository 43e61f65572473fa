//! References to Python objects: `&Object` is borrowed and [`Owned`] is counted.

use super::{PyResult, Raised, exception, exit::shield, ffi, py, status, string, tuple};
use std::cell::{Cell, UnsafeCell};
use std::ffi::{CStr, c_int};
use std::ptr::{NonNull, null_mut};

#[repr(transparent)]
pub struct Object(UnsafeCell<ffi::PyObject>);

#[repr(transparent)]
pub struct Owned(NonNull<ffi::PyObject>);

impl Owned {
    /// Takes over what a CPython call returned: a new reference, or NULL with an exception raised.
    #[inline(always)]
    pub(crate) fn new(new_reference: *mut ffi::PyObject) -> PyResult<Self> {
        NonNull::new(new_reference).map(Self).ok_or(Raised)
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
        unsafe extern "C" {
            fn _Py_Dealloc(object: *mut ffi::PyObject);
        }
        let object = self.0.as_ptr();
        match self.narrow_count() {
            Some(count) if count.get() > 1 => return count.set(count.get() - 1),
            Some(count) if count.get() < 0 => return,
            Some(count) => {
                std::hint::cold_path();
                count.set(0);
                // SAFETY: that was the last reference.
                return unsafe { _Py_Dealloc(object) };
            }
            None => {}
        }
        // SAFETY: we own this reference. Only the last one can run code, and so needs the shield.
        let release = || unsafe { ffi::Py_DECREF(object) };
        if cfg!(not(Py_3_14)) && self.count() == 1 { shield(release) } else { release() }
    }
}

impl Object {
    /// # Safety
    /// `pointer` is a Python object that lives for `'a`.
    #[inline(always)]
    pub unsafe fn at<'a>(pointer: *mut ffi::PyObject) -> &'a Self {
        // SAFETY: the caller's promise, and the two types have one layout.
        unsafe { &*pointer.cast() }
    }

    /// # Safety
    /// `pointer` is NULL, or a Python object that lives for `'a`.
    #[inline(always)]
    pub unsafe fn maybe<'a>(pointer: *mut ffi::PyObject) -> Option<&'a Self> {
        // SAFETY: as for `at`.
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
        let is_narrow = cfg!(all(Py_3_14, target_pointer_width = "64", target_endian = "little")) && super::RECYCLES;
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
        // SAFETY: every type has a name.
        let name = unsafe { CStr::from_ptr((*self.type_ptr()).tp_name) }.to_string_lossy();
        name[..name.floor_char_boundary(200)].to_owned()
    }

    pub fn is_instance(&self, class: &Self) -> PyResult<bool> {
        status(py!(PyObject_IsInstance(self.ptr(), class.ptr())))
    }

    pub fn is_true(&self) -> PyResult<bool> {
        status(py!(PyObject_IsTrue(self.ptr())))
    }

    pub fn get(&self, name: &Self) -> PyResult<Owned> {
        Owned::new(py!(PyObject_GetAttr(self.ptr(), name.ptr())))
    }

    pub fn attr(&self, name: &str) -> PyResult<Owned> {
        self.get(&*super::intern(name)?)
    }

    pub fn optional_attr(&self, name: &str) -> PyResult<Option<Owned>> {
        self.attr(name).map(Some).or_else(|raised| raised.catch(exception!(PyExc_AttributeError)).map(|()| None))
    }

    pub fn set_attr(&self, name: &str, value: &Self) -> PyResult<()> {
        let name = string(name)?;
        status(py!(PyObject_SetAttr(self.ptr(), name.ptr(), value.ptr()))).map(drop)
    }

    pub fn item(&self, key: &Self) -> PyResult<Owned> {
        Owned::new(py!(PyObject_GetItem(self.ptr(), key.ptr())))
    }

    /// Looks a key up in a dict.
    pub fn entry(&self, key: &Self) -> PyResult<Option<Owned>> {
        let mut found = null_mut();
        // SAFETY: both are alive. Anything but a dict raises.
        status(shield(|| unsafe { ffi::compat::PyDict_GetItemRef(self.ptr(), key.ptr(), &mut found) }))?;
        Ok(Owned::new(found).ok())
    }

    /// Adds to a dict, unless it has the key already. Then it returns what is there.
    pub fn add_entry(&self, key: &Self, value: &Self) -> PyResult<Option<Owned>> {
        let mut found = null_mut();
        // SAFETY: all three are alive. Anything but a dict raises.
        let add = || unsafe { ffi::compat::PyDict_SetDefaultRef(self.ptr(), key.ptr(), value.ptr(), &mut found) };
        let was_there = status(shield(add))?;
        Ok(Owned::new(found).ok().filter(|_| was_there))
    }

    pub fn set_item(&self, key: &Self, value: &Self) -> PyResult<()> {
        status(py!(PyObject_SetItem(self.ptr(), key.ptr(), value.ptr()))).map(drop)
    }

    #[inline]
    pub fn call(&self, arguments: &[&Self]) -> PyResult<Owned> {
        Owned::new(py!(PyObject_Vectorcall(self.ptr(), arguments.as_ptr().cast(), arguments.len(), null_mut())))
    }

    /// Calls with a dict of keyword arguments.
    pub fn call_with(&self, arguments: &[&Self], keywords: &Self) -> PyResult<Owned> {
        let arguments = tuple(arguments.iter().map(|argument| Ok(Self::to_owned(argument))))?;
        Owned::new(py!(PyObject_Call(self.ptr(), arguments.ptr(), keywords.ptr())))
    }

    pub fn call_method(&self, name: &str, arguments: &[&Self]) -> PyResult<Owned> {
        self.attr(name)?.call(arguments)
    }

    /// Applies one of `Py_LT` to `Py_GE`.
    pub fn compare(&self, other: &Self, operator: c_int) -> PyResult<Owned> {
        Owned::new(py!(PyObject_RichCompare(self.ptr(), other.ptr(), operator)))
    }

    /// Identity or `==`, as containers compare.
    #[inline]
    pub fn equals(&self, other: &Self) -> PyResult<bool> {
        Ok(self.is(other) || status(py!(PyObject_RichCompareBool(self.ptr(), other.ptr(), ffi::Py_EQ)))?)
    }

    pub fn hash(&self) -> PyResult<isize> {
        Some(py!(PyObject_Hash(self.ptr()))).filter(|&hash| hash != -1).ok_or(Raised)
    }

    pub fn repr(&self) -> PyResult<Owned> {
        Owned::new(py!(PyObject_Repr(self.ptr())))
    }

    pub fn str(&self) -> PyResult<Owned> {
        Owned::new(py!(PyObject_Str(self.ptr())))
    }

    pub fn iter(&self) -> PyResult<Owned> {
        Owned::new(py!(PyObject_GetIter(self.ptr())))
    }

    /// The UTF-8 of a `str`, which is followed by a NUL. Anything else raises.
    #[inline]
    pub fn text(&self) -> PyResult<&str> {
        let mut size = 0;
        let data = py!(PyUnicode_AsUTF8AndSize(self.ptr(), &mut size));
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
