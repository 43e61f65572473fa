//! Using an object again once nothing else holds it, in place of freeing it and making another.

use super::inline::Long;
use super::{FREE_THREADED, Object, Owned, PyResult, ffi, float, int};
use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// Debug builds count every object, and without the GIL a count of one proves nothing.
pub(crate) const RECYCLES: bool = !FREE_THREADED && !cfg!(py_sys_config = "Py_REF_DEBUG");

/// Whoever sets `PYTHONMALLOC` wants to watch every allocation.
pub fn may_recycle() -> bool {
    static WATCHED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("PYTHONMALLOC").is_some());
    RECYCLES && !*WATCHED
}

/// Sets the reference count, which with a GIL is an object's first word, and takes over one reference.
///
/// # Safety
/// [`RECYCLES`] is true, and the count is right.
#[inline(always)]
unsafe fn with_count(object: *mut ffi::PyObject, count: isize) -> Owned {
    // SAFETY: the caller's promise.
    unsafe {
        *object.cast::<isize>() = count;
        Owned::new(object).unwrap_unchecked()
    }
}

/// Brings back an object whose count fell to zero, and whose type is still set.
///
/// # Safety
/// [`may_recycle`] is true, and nothing else refers to the object.
#[inline(always)]
pub unsafe fn revive(object: *mut ffi::PyObject) -> Owned {
    // SAFETY: the caller's promise.
    unsafe { with_count(object, 1) }
}

/// From 3.12, the ints from -5 to 256 are one immortal array for the whole process. This is its zero.
static SMALL_INTS: AtomicPtr<ffi::PyObject> = AtomicPtr::new(std::ptr::null_mut());
const SMALL_INT_SIZE: isize = size_of::<Long>() as isize + 8;

/// Makes the numbers that one function or member gives out. It keeps the last two, and gives one of them a new value
/// once nothing else holds it: two, so that a caller who keeps each result until the next has one to spare.
///
/// One source makes either floats or ints, not both.
pub struct Numbers([Cell<Owned>; 2]);

impl Default for Numbers {
    fn default() -> Self {
        // `None` never has a count of one.
        Self([(); 2].map(|()| super::none().to_owned().into()))
    }
}

impl Numbers {
    #[inline(always)]
    fn spare(&self) -> Option<*mut ffi::PyObject> {
        // SAFETY: the GIL keeps other threads from the cells.
        let [first, second] = self.0.each_ref().map(|cell| unsafe { &*cell.as_ptr() });
        let is_spare = |object: &Object| RECYCLES && object.count() == 1;
        if is_spare(first) {
            return Some(first.ptr());
        }
        std::hint::cold_path();
        is_spare(second).then(|| second.ptr())
    }

    #[inline(always)]
    fn keep(&self, made: PyResult<Owned>) -> PyResult<Owned> {
        made.inspect(|made| drop(RECYCLES.then(|| self.0[1].replace(self.0[0].replace(made.clone())))))
    }

    #[inline(always)]
    pub fn float(&self, value: f64) -> PyResult<Owned> {
        let Some(spare) = self.spare() else { return super::rarely(self.new_float(value)) };
        // SAFETY: it is a float, and nobody else can see it.
        unsafe {
            (*spare.cast::<ffi::PyFloatObject>()).ob_fval = value;
            Ok(with_count(spare, 2))
        }
    }

    #[inline(never)]
    fn new_float(&self, value: f64) -> PyResult<Owned> {
        self.keep(float(value))
    }

    #[inline(always)]
    pub fn int(&self, value: i64) -> PyResult<Owned> {
        let zero = SMALL_INTS.load(Relaxed);
        if cfg!(Py_3_12) && (-5..=256).contains(&value) && !zero.is_null() {
            return Owned::new(zero.wrapping_byte_offset(value as isize * SMALL_INT_SIZE));
        }
        self.other_int(value)
    }

    #[inline(never)]
    fn other_int(&self, value: i64) -> PyResult<Owned> {
        // Every version's shared ints lie below this range, in which an int has one digit.
        if cfg!(target_pointer_width = "32") || !(1025..1 << 30).contains(&value) {
            find_small_ints();
            return int(value);
        }
        let Some(spare) = self.spare() else { return self.keep(int(value)) };
        // SAFETY: it is a positive int of one digit, and nobody else can see it.
        unsafe {
            *(&raw mut (*spare.cast::<Long>()).digits).cast() = value as u32;
            Ok(with_count(spare, 2))
        }
    }
}

#[inline(always)]
fn find_small_ints() {
    if cfg!(all(Py_3_12, target_pointer_width = "64")) && SMALL_INTS.load(Relaxed).is_null() {
        let [least, zero, greatest] = [-5, 0, 256].map(|value| int(value).map_or(std::ptr::null_mut(), |it| it.ptr()));
        let at = |value| zero.wrapping_byte_offset(value * SMALL_INT_SIZE);
        if (least, greatest) == (at(-5), at(256)) {
            SMALL_INTS.store(zero, Relaxed);
        }
    }
}
