//! Using an object again once nothing else holds it, in place of freeing it and making another.

use super::{FREE_THREADED, Object, Owned, PyResult, ffi, float, inline::Long, int};
use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// Debug builds count every object, and without the GIL a count of one proves nothing.
pub(crate) const RECYCLES: bool = !FREE_THREADED && !cfg!(py_sys_config = "Py_REF_DEBUG");

/// Whoever sets `PYTHONMALLOC` wants to watch every allocation. To CPython, an empty one is not set.
fn may_recycle() -> bool {
    static WATCHED: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os("PYTHONMALLOC").is_some_and(|it| !it.is_empty()));
    RECYCLES && !*WATCHED
}

/// Sets the reference count, which with a GIL is an object's first word, and takes over one reference.
///
/// # Safety
/// [`RECYCLES`] is true, and the count is right.
#[inline(always)]
unsafe fn with_count(object: *mut ffi::PyObject, count: isize) -> Owned {
    // SAFETY: `object` is not NULL, and where `RECYCLES` is true its first word is its count.
    unsafe {
        *object.cast::<isize>() = count;
        Owned::from_raw(object).unwrap_unchecked()
    }
}

/// Freed instances of exactly one heap type, kept to be used again. They are linked through their reference counts.
///
/// The list lives in the two fields of the type's sequence table that CPython no longer uses or inherits, since each
/// further pointer to follow would cost a construction about a nanosecond.
#[derive(Clone, Copy)]
pub struct FreeList<'a>(*mut ffi::PyHeapTypeObject, std::marker::PhantomData<&'a Object>);

impl<'a> FreeList<'a> {
    const MOST: usize = 64;
    const LARGEST: usize = 256;

    /// # Safety
    /// It is a heap type, and whoever takes an instance from the list fills it before it can be seen or dropped.
    #[inline(always)]
    pub unsafe fn of(class: &'a Object) -> Self {
        Self(class.ptr().cast(), std::marker::PhantomData)
    }

    #[inline(always)]
    fn first(&self) -> &Cell<*mut ffi::PyObject> {
        // SAFETY: the type is alive, and the GIL protects the field.
        unsafe { &*(&raw mut (*self.0).as_sequence.was_sq_slice).cast() }
    }

    #[inline(always)]
    fn room(&self) -> &Cell<usize> {
        // SAFETY: the type is alive, and the GIL protects the field.
        unsafe { &*(&raw mut (*self.0).as_sequence.was_sq_ass_slice).cast() }
    }

    /// The same list. Where it is of this object's type, the processor can go on from there, and need not wait for
    /// whatever `self` is loaded through.
    #[inline(always)]
    pub fn reached_from(self, object: &Object) -> Self {
        let own = object.type_ptr().cast();
        if own == self.0 { Self(own, self.1) } else { super::rarely(std::hint::black_box(self)) }
    }

    /// Starts keeping instances of this size.
    pub fn open(self, size: usize) {
        self.room().set(if size <= Self::LARGEST && may_recycle() { Self::MOST } else { 0 });
    }

    /// Frees them, and keeps no more. This must come before the type is freed.
    pub fn close(self) {
        while let Some(spare) = self.pop() {
            // SAFETY: a spare is dead, and a ready type has `tp_free`.
            unsafe { (*self.0).ht_type.tp_free.map(|free| free(spare.cast())) };
        }
        self.room().set(0);
    }

    /// If there is room, keeps the object and releases its reference to the type.
    ///
    /// # Safety
    /// The object is dead, untracked, holds nothing else, and is of exactly this type.
    #[inline(always)]
    pub unsafe fn keep(self, object: *mut ffi::PyObject) -> bool {
        if !RECYCLES || self.room().get() == 0 {
            std::hint::cold_path();
            return false;
        }
        self.room().update(|room| room - 1);
        // SAFETY: a dead object's count is free to be a link, and it owned a reference to its type.
        unsafe {
            *object.cast() = self.first().replace(object);
            drop(Owned::from_raw(self.0.cast()));
        }
        true
    }

    #[inline(always)]
    fn pop(self) -> Option<*mut ffi::PyObject> {
        let spare = self.first().get();
        if !RECYCLES || spare.is_null() {
            std::hint::cold_path();
            return None;
        }
        self.room().update(|room| room + 1);
        // SAFETY: `keep` put the link there.
        self.first().set(unsafe { *spare.cast() });
        Some(spare)
    }

    /// An instance with nothing set after its header. One of a collected type is not yet tracked.
    #[inline(always)]
    pub fn allocate(self) -> PyResult<Owned> {
        // SAFETY: the type is alive. A spare is dead and still names its type, to which it gets a reference again.
        unsafe {
            let class = Object::at(self.0.cast());
            let Some(spare) = self.pop() else { return super::rarely(super::allocate(class)) };
            class.to_owned().into_ptr();
            Ok(with_count(spare, 1))
        }
    }
}

/// From 3.12, the ints from -5 to 256 are one immortal array for the whole process.
#[derive(Clone, Copy)]
pub(super) struct SmallInts {
    least: *mut ffi::PyObject,
    /// 0 if they were not found.
    count: u64,
}

impl SmallInts {
    const EXIST: bool = cfg!(Py_3_12);
    const SIZE: usize = size_of::<Long>() + 8;

    #[inline(always)]
    pub fn find() -> Self {
        static LEAST: AtomicPtr<ffi::PyObject> = AtomicPtr::new(std::ptr::null_mut());
        #[cold]
        fn look() {
            // SAFETY: the thread is attached. These are immortal, so there is nothing to release.
            let [least, greatest] = [-5, 256].map(|value| unsafe { ffi::PyLong_FromLong(value) });
            (greatest == least.wrapping_byte_add(261 * SmallInts::SIZE)).then(|| LEAST.store(least, Relaxed));
        }
        let least = LEAST.load(Relaxed);
        if least.is_null() {
            Self::EXIST.then(look);
            let least = LEAST.load(Relaxed);
            return Self { least, count: if least.is_null() { 0 } else { 262 } };
        }
        Self { least, count: 262 }
    }

    #[inline(always)]
    pub fn get(&self, value: i64) -> Option<Owned> {
        let index = value.wrapping_add(5) as u64;
        // SAFETY: it is in the array.
        let at = || unsafe { Owned::from_raw(self.least.byte_add(index as usize * Self::SIZE)).unwrap_unchecked() };
        (Self::EXIST && index < self.count).then(at)
    }
}

/// Makes the numbers that one function or member gives out. It keeps the last two, and gives one of them a new value
/// once nothing else holds it: two, so that a caller who keeps each result until the next has one to spare.
///
/// One source makes either floats or ints, not both.
pub struct NumberCache {
    kept: [Cell<Owned>; 2],
    misses: Cell<u8>,
    small: SmallInts,
}

impl Default for NumberCache {
    fn default() -> Self {
        // `None` never has a count of one.
        Self { kept: [(); 2].map(|()| super::none().to_owned().into()), misses: 0.into(), small: SmallInts::find() }
    }
}

impl NumberCache {
    #[inline(always)]
    fn spare(&self) -> Option<*mut ffi::PyObject> {
        // SAFETY: the GIL keeps other threads from the cells.
        let [first, second] = self.kept.each_ref().map(|cell| unsafe { &*cell.as_ptr() });
        let is_spare = |object: &Object| RECYCLES && object.count() == 1;
        if is_spare(first) {
            return Some(first.ptr());
        }
        std::hint::cold_path();
        is_spare(second).then(|| second.ptr())
    }

    /// Only now and then, to cost little where the caller keeps every result.
    #[inline(always)]
    fn keep(&self, make: impl FnOnce() -> PyResult<Owned>) -> PyResult<Owned> {
        if !RECYCLES || !self.misses.replace(self.misses.get().wrapping_add(1)).is_multiple_of(16) {
            return make();
        }
        self.replace_older(make())
    }

    #[cold]
    #[inline(never)]
    fn replace_older(&self, made: PyResult<Owned>) -> PyResult<Owned> {
        made.inspect(|made| drop(may_recycle().then(|| self.kept[1].replace(self.kept[0].replace(made.clone())))))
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
        self.keep(|| float(value))
    }

    #[inline(always)]
    pub fn int(&self, value: i64) -> PyResult<Owned> {
        match self.small.get(value) {
            Some(small) => Ok(small),
            None => super::rarely(self.other_int(value)),
        }
    }

    #[inline(never)]
    fn other_int(&self, value: i64) -> PyResult<Owned> {
        // Every version's shared ints lie below this range, in which an int has one digit.
        if !(1025..1 << 30).contains(&value) {
            return int(value);
        }
        let Some(spare) = self.spare() else { return self.keep(|| int(value)) };
        // SAFETY: it is a positive int of one digit, and nobody else can see it.
        unsafe {
            *(&raw mut (*spare.cast::<Long>()).digits).cast() = value as u32;
            Ok(with_count(spare, 2))
        }
    }
}
