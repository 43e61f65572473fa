//! Reading and writing objects in place, where a call into CPython would cost more than the work.

use super::{FREE_THREADED, Object, Owned, PyResult, builtin, ffi, float};
use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicIsize, AtomicPtr, Ordering};

/// Whether objects may be used again in place of being freed. Debug builds count every object, and whoever sets
/// `PYTHONMALLOC` wants to watch every allocation.
pub fn may_recycle() -> bool {
    static WATCHED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("PYTHONMALLOC").is_some());
    RECYCLES && !*WATCHED
}

pub(crate) const RECYCLES: bool = !FREE_THREADED && !cfg!(py_sys_config = "Py_REF_DEBUG");

/// The start of every `str`.
#[repr(C)]
struct Ascii {
    head: ffi::PyObject,
    length: usize,
    hash: isize,
    state: u32,
    #[cfg(not(Py_3_12))]
    wide: *mut libc::wchar_t,
}

impl Object {
    /// The value of an exact `int` of up to two digits, which is 60 bits.
    #[inline(always)]
    pub fn small_int(&self) -> Option<i64> {
        #[repr(C)]
        struct Long {
            head: ffi::PyObject,
            tag: isize,
            digits: [u32; 0],
        }
        if cfg!(target_pointer_width = "32") || !self.class().is(builtin!(PyLong_Type)) {
            return None;
        }
        let long = self.ptr().cast::<Long>();
        // SAFETY: this is how `cpython/longintrepr.h` lays an int out, and only digits that it has are read.
        unsafe {
            let digit = |index| i64::from(*(&raw const (*long).digits).cast::<u32>().add(index));
            let tag = (*long).tag as i64;
            let (sign, count) = if cfg!(Py_3_12) { (1 - (tag & 3), tag >> 3) } else { (tag.signum(), tag.abs()) };
            if count == 1 || count == 0 && cfg!(Py_3_11) {
                return Some(sign * digit(0));
            }
            (count <= 2).then(|| if count == 0 { 0 } else { sign * (digit(0) | digit(1) << 30) })
        }
    }

    /// The value of an exact `float`.
    #[inline(always)]
    pub fn exact_float(&self) -> Option<f64> {
        // SAFETY: the type says that it is a float.
        self.class().is(builtin!(PyFloat_Type)).then(|| unsafe { ffi::PyFloat_AS_DOUBLE(self.ptr()) })
    }

    /// The contents of an exact `bytes`, which are followed by a NUL.
    #[inline(always)]
    pub fn exact_bytes(&self) -> Option<&[u8]> {
        // SAFETY: the type says that it is a bytes object.
        self.class().is(builtin!(PyBytes_Type)).then(|| unsafe { self.bytes_contents() })
    }

    /// # Safety
    /// The object is a `bytes` or of a subclass.
    #[inline(always)]
    pub unsafe fn bytes_contents(&self) -> &[u8] {
        // SAFETY: the contents are inline and never change.
        unsafe {
            std::slice::from_raw_parts(ffi::PyBytes_AS_STRING(self.ptr()).cast(), ffi::Py_SIZE(self.ptr()) as usize)
        }
    }

    /// Whether it is of an immutable builtin type that refers to no other object.
    #[inline(always)]
    pub fn is_atom(&self) -> bool {
        let atoms = [
            builtin!(PyUnicode_Type),
            builtin!(PyLong_Type),
            builtin!(PyFloat_Type),
            builtin!(PyBool_Type),
            builtin!(PyBytes_Type),
        ];
        atoms.iter().any(|atom| self.class().is(atom)) || self.is_none()
    }

    /// The hash of an exact `str`, if that has been worked out.
    #[inline(always)]
    pub fn known_text_hash(&self) -> Option<isize> {
        // SAFETY: the type says that it is a string, whose hash is written atomically.
        let hash =
            || unsafe { AtomicIsize::from_ptr(&raw mut (*self.ptr().cast::<Ascii>()).hash) }.load(Ordering::Relaxed);
        self.class().is(builtin!(PyUnicode_Type)).then(hash).filter(|&hash| hash != -1)
    }

    /// The UTF-8 of an exact `str`, where that can be had with no allocation. It is followed by a NUL.
    #[inline(always)]
    pub fn ready_text(&self) -> Option<&[u8]> {
        // `compact` and `ascii` follow two fields, the first of which takes a whole byte without the GIL.
        const COMPACT_ASCII: u32 = 0b11 << if FREE_THREADED { 11 } else { 5 };
        let known = cfg!(all(target_endian = "little", not(all(windows, Py_GIL_DISABLED))));
        if !known || !self.class().is(builtin!(PyUnicode_Type)) {
            return None;
        }
        let ascii = self.ptr().cast::<Ascii>();
        // SAFETY: this is how `cpython/unicodeobject.h` lays a string out. ASCII text follows the header.
        unsafe {
            ((*ascii).state & COMPACT_ASCII == COMPACT_ASCII)
                .then(|| std::slice::from_raw_parts(ascii.add(1).cast(), (*ascii).length))
        }
    }
}

/// Brings back an object whose count fell to zero, and whose type is still set.
///
/// # Safety
/// [`may_recycle`] is true, and nothing else refers to the object.
#[inline(always)]
pub unsafe fn revive(object: *mut ffi::PyObject) -> Owned {
    // SAFETY: the caller's promise. With a GIL, the count is the object's first word.
    unsafe {
        *object.cast::<isize>() = 1;
        Owned::new(object).unwrap_unchecked()
    }
}

/// Keeps the last float that it made, and gives it a new value once nothing else holds it.
#[derive(Default)]
pub struct FloatSource(Cell<Option<Owned>>);

impl FloatSource {
    #[inline(always)]
    pub fn make(&self, value: f64) -> PyResult<Owned> {
        if !RECYCLES {
            return float(value);
        }
        // SAFETY: the GIL keeps other threads from the cell, and a float that only we hold can be seen by nobody.
        unsafe {
            if let Some(last) = &*self.0.as_ptr()
                && last.count() == 1
            {
                (*last.ptr().cast::<ffi::PyFloatObject>()).ob_fval = value;
                *last.ptr().cast::<isize>() = 2;
                return Ok(Owned::new(last.ptr()).unwrap_unchecked());
            }
        }
        self.replace(value)
    }

    #[inline(never)]
    fn replace(&self, value: f64) -> PyResult<Owned> {
        float(value).inspect(|made| self.0.set(Some(made.clone())))
    }
}

/// Swaps the reference in a field, which the interpreter may be reading with no lock.
///
/// # Safety
/// The field owns what it holds, or holds NULL, and nothing else is writing it.
#[inline(always)]
pub unsafe fn replace(field: *mut *mut ffi::PyObject, value: Option<Owned>) -> Option<Owned> {
    // SAFETY: the caller's promise.
    let field = unsafe { AtomicPtr::from_ptr(field) };
    let old = field.load(Ordering::Relaxed);
    field.store(value.map_or(std::ptr::null_mut(), Owned::into_ptr), Ordering::Release);
    Owned::new(old).ok()
}
