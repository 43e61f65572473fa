//! The commonest conversions, reduced to what a few instructions can test.

use super::Argument;
use crate::host::{self, Object, builtin, ffi, rarely};
use crate::model::Scalar;
use crate::runtime::instance::{Instance, Storage};
use std::{hint::cold_path, ptr::NonNull};

/// The first three are numbered as shapes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
enum Test {
    Integer,
    Double,
    /// An object, or a struct at a fixed offset in one.
    Pointer,
    TerminatedText,
    /// A struct whose place differs from one object to another.
    Part,
    Text,
    Single,
    /// Only [`super::FromPython::direct`] knows.
    Other,
}

#[derive(Clone, Copy)]
pub struct Fast {
    test: Test,
    /// Whether it is an integer that may be above any signed one.
    is_natural: bool,
    /// The type that it takes with no conversion, or NULL. Its module keeps it.
    class: *mut ffi::PyObject,
    /// The least integer, the offset of the struct, or the address of its [`Storage`].
    start: i64,
    /// How far above the least a signed integer may be.
    span: u64,
}

impl Fast {
    /// A shape is a number by which callers pick specialised code. This one stands for any parameter.
    pub(crate) const ANY: u32 = 3;
    pub(crate) const INTEGER: u32 = Test::Integer as u32;
    pub(crate) const DOUBLE: u32 = Test::Double as u32;
    pub(crate) const POINTER: u32 = Test::Pointer as u32;
    pub(crate) const OTHER: Self =
        Self { test: Test::Other, is_natural: false, class: std::ptr::null_mut(), start: 0, span: 0 };

    #[inline(always)]
    fn taking(test: Test, class: &Object) -> Self {
        Self { test, class: class.ptr(), ..Self::OTHER }
    }

    #[inline(always)]
    pub fn number(scalar: Scalar) -> Self {
        match scalar {
            Scalar::F64 => Self::taking(Test::Double, builtin!(PyFloat_Type)),
            Scalar::F32 => Self::taking(Test::Single, builtin!(PyFloat_Type)),
            Scalar::Bool => Self::within_range(scalar, builtin!(PyBool_Type)),
            _ => Self::within_range(scalar, builtin!(PyLong_Type)),
        }
    }

    /// For exact instances of a subclass of `int`.
    pub fn integer(scalar: Scalar, class: &Object) -> Self {
        if host::class_has(class, ffi::Py_TPFLAGS_LONG_SUBCLASS) {
            Self::within_range(scalar, class)
        } else {
            Self::OTHER
        }
    }

    #[inline(always)]
    fn within_range(scalar: Scalar, class: &Object) -> Self {
        let (start, greatest) = scalar.range();
        let span = greatest.min(i64::MAX as u64).wrapping_sub(start as u64);
        Self { start, span, is_natural: scalar == Scalar::U64, ..Self::taking(Test::Integer, class) }
    }

    pub fn text(is_terminated: bool) -> Self {
        Self::taking(if is_terminated { Test::TerminatedText } else { Test::Text }, builtin!(PyUnicode_Type))
    }

    /// For the address at this offset in instances of a class.
    pub fn pointer(class: &Object, offset: usize) -> Self {
        Self { start: offset as i64, ..Self::taking(Test::Pointer, class) }
    }

    /// The storage must outlast it.
    pub fn part(storage: &Storage) -> Self {
        Self {
            start: std::ptr::from_ref(storage).expose_provenance() as i64,
            ..Self::taking(Test::Part, storage.public())
        }
    }

    pub fn shape(&self) -> u32 {
        (self.test as u32).min(Self::ANY)
    }

    /// Shapes are packed at two bits each, with the first lowest.
    #[inline(always)]
    pub fn shape_in(shapes: u32, index: usize) -> u32 {
        shapes >> (2 * index) & Self::ANY
    }

    #[inline(always)]
    pub fn is_exactly(&self, object: &Object) -> bool {
        object.class().ptr() == self.class
    }

    /// Whether an object that [`Self::is_exactly`] could have no nearer parameter. A `float` rounds, so it could.
    pub fn is_decisive(&self) -> bool {
        !self.class.is_null() && self.test != Test::Single
    }

    /// For a pointer. It looks one level up and no further, since a loop would slow the exact match down.
    #[inline(always)]
    fn admits(&self, object: &Object) -> bool {
        if self.is_exactly(object) {
            return true;
        }
        cold_path();
        let base = || host::TypeObject::of(object).base().map(|base| base.ptr());
        self.class == builtin!(PyBaseObject_Type).ptr() || base() == Some(self.class)
    }

    /// `shape` is this one's own, or [`Self::ANY`].
    #[inline(always)]
    pub fn convert<'a>(&self, shape: u32, object: &'a Object) -> Option<Argument<'a>> {
        let test = [Test::Integer, Test::Double, Test::Pointer, self.test][shape as usize];
        // Tests of ranges, unlike a jump table, cost the commonest next to nothing.
        if test <= Test::Double {
            return if test == Test::Integer {
                self.integer_in(object).map(Argument::integer)
            } else {
                real(object).map(Argument::real)
            };
        }
        if test <= Test::TerminatedText {
            if test == Test::TerminatedText {
                return object.terminated_text().map(Argument::slice);
            }
            let data = object.ptr().wrapping_byte_offset(self.start as isize);
            return self.admits(object).then(|| Argument::within(object, data.cast()));
        }
        if test <= Test::Part {
            // SAFETY: the conversion that has this keeps the storage.
            let storage = unsafe { &*std::ptr::with_exposed_provenance(self.start as usize) };
            return Some(Argument::within(object, struct_in(object, storage)?.as_ptr()));
        }
        match test {
            Test::Text => object.cached_text().map(Argument::slice),
            Test::Single => real(object).filter(|&real| fits_single(real)).map(Argument::real),
            _ => None,
        }
    }

    #[inline(always)]
    fn integer_in(&self, object: &Object) -> Option<u64> {
        // SAFETY: each constructor of an integer test has `int` or a subclass.
        match unsafe { object.compact_int_of(self.class) } {
            Some(integer) if integer.wrapping_sub(self.start) as u64 <= self.span => Some(integer as u64),
            Some(_) => rarely(None),
            None => {
                cold_path();
                let greatest = if self.is_natural { u64::MAX } else { self.span.wrapping_add_signed(self.start) };
                let is_admitted = self.class == builtin!(PyLong_Type).ptr() || self.is_exactly(object);
                is_admitted.then(|| object.int_between(self.start, greatest))?
            }
        }
    }
}

#[inline(never)]
extern "C" fn struct_in(object: &Object, storage: &Storage) -> Option<NonNull<u8>> {
    NonNull::new(Instance::of(object)?.part(storage)?.data())
}

#[inline(always)]
fn real(object: &Object) -> Option<f64> {
    object.exact_float().or_else(|| rarely(object.compact_int()).map(|integer| integer as f64))
}

/// Whether a C `float` can take it without becoming infinite.
#[inline(always)]
pub fn fits_single(real: f64) -> bool {
    (real as f32).is_finite() || rarely(!real.is_finite())
}
