//! Reading and writing objects in place, where a call into CPython would cost more than the work.

use super::{FREE_THREADED, Object, Owned, PyResult, api, builtin, ffi};
use std::hint::cold_path;
use std::sync::atomic::{AtomicIsize, AtomicPtr, Ordering};

/// Whether the bit fields of a `str` lie as this file expects.
const READS_TEXT: bool = cfg!(all(target_endian = "little", not(all(windows, Py_GIL_DISABLED))));

/// Marks the path that computes `value` as the unusual one, so that the usual one runs straight through.
#[inline(always)]
pub fn rarely<T>(value: T) -> T {
    cold_path();
    value
}

#[inline(always)]
pub fn has_nul(text: &[u8]) -> bool {
    // SAFETY: the range is the slice's own.
    !unsafe { libc::memchr(text.as_ptr().cast(), 0, text.len()) }.is_null()
}

/// An `int`, as `cpython/longintrepr.h` lays it out.
#[repr(C)]
pub(super) struct Long {
    head: ffi::PyObject,
    pub tag: isize,
    pub digits: [u32; 0],
}

/// A `str` that is not ASCII, as `cpython/unicodeobject.h` lays it out.
#[repr(C)]
struct Compact {
    ascii: Ascii,
    utf8_length: usize,
    utf8: *mut u8,
}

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
    /// The sign and the number of digits, if it is an `int` as `is_int` has it.
    #[inline(always)]
    fn int_size(&self, is_int: bool) -> Option<(i64, usize)> {
        if !is_int {
            cold_path();
            return None;
        }
        // SAFETY: the type says that it is an int.
        let tag = unsafe { (*self.ptr().cast::<Long>()).tag };
        Some(if cfg!(Py_3_12) {
            (1 - (tag as i64 & 3), tag as usize >> 3)
        } else {
            (tag.signum() as i64, tag.unsigned_abs())
        })
    }

    /// # Safety
    /// It is an int that has room for this digit.
    #[inline(always)]
    unsafe fn digit(&self, index: usize) -> *mut u32 {
        // SAFETY: the object is an int with room for the digit at `index`.
        unsafe { (&raw mut (*self.ptr().cast::<Long>()).digits).cast::<u32>().add(index) }
    }

    /// The value of an exact `int` of one digit, which is 30 bits.
    #[inline(always)]
    pub fn compact_int(&self) -> Option<i64> {
        // SAFETY: it is `int` itself.
        unsafe { self.compact_int_of(builtin!(PyLong_Type).ptr()) }
    }

    /// # Safety
    /// `class` is `int` or a subclass, which the object must be exactly.
    #[inline(always)]
    pub unsafe fn compact_int_of(&self, class: *mut ffi::PyObject) -> Option<i64> {
        let (sign, count) = self.int_size(self.class().ptr() == class)?;
        if count > 1 {
            cold_path();
            return None;
        }
        // SAFETY: from 3.11, even zero has room for a digit.
        Some(if count == 0 && cfg!(not(Py_3_11)) { 0 } else { sign * i64::from(unsafe { *self.digit(0) }) })
    }

    /// The value of an `int` that fits.
    #[inline(always)]
    pub fn small_int(&self) -> Option<i64> {
        self.compact_int().or_else(|| self.int_between(i64::MIN, i64::MAX as u64).map(|bits| bits as i64))
    }

    /// The two's complement of an `int` that lies within these bounds, of which the first is not positive. A subclass
    /// counts, since CPython does not ask its `__index__` either.
    #[inline(always)]
    pub fn int_between(&self, least: i64, greatest: u64) -> Option<u64> {
        let (sign, count) =
            self.int_size(self.type_has(ffi::Py_TPFLAGS_LONG_SUBCLASS)).filter(|&(_, count)| count <= 3)?;
        // SAFETY: the size says which digits it has.
        let digit = |index| if index < count { u64::from(unsafe { *self.digit(index) }) } else { 0 };
        let magnitude = digit(0) | digit(1) << 30 | digit(2).checked_mul(1 << 60)?;
        let limit = if sign < 0 { least.unsigned_abs() } else { greatest };
        (magnitude <= limit).then(|| magnitude.wrapping_mul(sign as u64))
    }

    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        self.class().is(builtin!(PyBool_Type)).then(|| self.is(super::boolean(true)))
    }

    /// The value of an exact `float`.
    #[inline(always)]
    pub fn exact_float(&self) -> Option<f64> {
        // SAFETY: the type says that it is a float.
        self.class().is(builtin!(PyFloat_Type)).then(|| unsafe { ffi::PyFloat_AS_DOUBLE(self.ptr()) })
    }

    /// The contents of a `bytes`, which are followed by a NUL.
    #[inline(always)]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        // SAFETY: the flag says that it is one. The contents are inline and never change.
        self.type_has(ffi::Py_TPFLAGS_BYTES_SUBCLASS).then(|| unsafe {
            std::slice::from_raw_parts(ffi::PyBytes_AS_STRING(self.ptr()).cast(), ffi::Py_SIZE(self.ptr()) as usize)
        })
    }

    /// As [`Self::as_bytes`], but not for a subclass.
    #[inline(always)]
    pub fn exact_bytes(&self) -> Option<&[u8]> {
        self.class().is(builtin!(PyBytes_Type)).then(|| self.as_bytes())?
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

    /// As [`Self::cached_text`], if that has no NUL.
    #[inline(always)]
    pub fn terminated_text(&self) -> Option<&[u8]> {
        const SHORT: usize = 16;
        static COVERS: [[u8; SHORT]; 2] = [[u8::MAX; SHORT], [0; SHORT]];
        let text = match self.ready_text() {
            Some(text) if text.len() <= SHORT && !FREE_THREADED => text,
            _ => return rarely(self.cached_text().filter(|text| !has_nul(text))),
        };
        // SAFETY: the bytes before short text, which get covered, are the string's header. The GIL keeps that still.
        let [last, cover] = unsafe {
            let end = self.ptr().byte_add(size_of::<Ascii>() + text.len());
            [end.cast::<[u8; SHORT]>().sub(1).read(), COVERS.as_ptr().byte_add(text.len()).read()]
        };
        let mut found = false;
        for index in 0..SHORT {
            found |= last[index] | cover[index] == 0;
        }
        if found { rarely(None) } else { Some(text) }
    }

    /// As [`Self::ready_text`], and also other text whose UTF-8 has been asked for before.
    #[inline(always)]
    pub fn cached_text(&self) -> Option<&[u8]> {
        if let Some(ascii) = self.ready_text() {
            return Some(ascii);
        }
        cold_path();
        let compact =
            (READS_TEXT && self.class().is(builtin!(PyUnicode_Type))).then_some(self.ptr().cast::<Compact>())?;
        // SAFETY: a string that is not compact ASCII has these fields. The length is stored before the pointer.
        unsafe {
            let utf8 = AtomicPtr::from_ptr(&raw mut (*compact).utf8).load(Ordering::Acquire);
            (!utf8.is_null()).then(|| std::slice::from_raw_parts(utf8, (*compact).utf8_length))
        }
    }

    /// The text of an exact `str` that is ASCII. It is followed by a NUL.
    #[inline(always)]
    pub fn ready_text(&self) -> Option<&[u8]> {
        // `compact` and `ascii` follow two fields, the first of which takes a whole byte without the GIL.
        const COMPACT_ASCII: u32 = 0b11 << if FREE_THREADED { 11 } else { 5 };
        if !READS_TEXT || !self.class().is(builtin!(PyUnicode_Type)) {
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

/// # Safety
/// The object is a `list` or of a subclass.
#[inline(always)]
pub unsafe fn append(list: &Object, item: Owned) -> PyResult<()> {
    // SAFETY: the object is a list, and only a place below `allocated` is filled, under the GIL.
    unsafe {
        let (fields, size) = (list.ptr().cast::<ffi::PyListObject>(), ffi::Py_SIZE(list.ptr()));
        if FREE_THREADED || size >= (*fields).allocated {
            return api::PyList_Append(list, &item);
        }
        ffi::PyList_SET_ITEM(list.ptr(), size, item.into_ptr());
        (*fields).ob_base.ob_size = size + 1;
    }
    Ok(())
}

/// Compares texts with no call. `None` if they are so long that a call would be quicker.
#[inline(always)]
pub fn are_same(left: &[u8], right: &[u8]) -> Option<bool> {
    /// # Safety
    /// Both have a `T` there.
    #[inline(always)]
    unsafe fn match_at<T: Eq>(left: &[u8], right: &[u8], at: usize) -> bool {
        // SAFETY: both slices have a `T` at `at`, and the reads need no alignment.
        unsafe {
            left.as_ptr().add(at).cast::<T>().read_unaligned() == right.as_ptr().add(at).cast::<T>().read_unaligned()
        }
    }
    let size = left.len();
    // SAFETY: the sizes are equal, and each piece lies within them. The last may overlap the one before.
    unsafe {
        Some(match size {
            _ if size != right.len() => false,
            8.. => {
                let mut at = (size <= 128).then(|| size - 8)?;
                while at > 0 && match_at::<u64>(left, right, at) {
                    at = at.saturating_sub(8);
                }
                at == 0 && match_at::<u64>(left, right, 0)
            }
            4.. => match_at::<u32>(left, right, 0) && match_at::<u32>(left, right, size - 4),
            2.. => match_at::<u16>(left, right, 0) && match_at::<u16>(left, right, size - 2),
            _ => size == 0 || match_at::<u8>(left, right, 0),
        })
    }
}
