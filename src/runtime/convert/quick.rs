//! The commonest conversions, reduced to what a few instructions can test.

use super::{Accept, Conversion, Param};
use crate::host::{Object, builtin, ffi, rarely};
use crate::model::form::{Form, Framing};
use crate::model::kind::Scalar;
use crate::runtime::abi::TrValue;
use crate::runtime::class::{Class, Instance};
use std::hint::cold_path;
use std::mem::MaybeUninit;

/// The first three are numbered as shapes.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
enum Sort {
    Integer,
    Double,
    /// An object, or a struct at a fixed offset in one.
    Pointer,
    TerminatedText,
    Bool,
    Text,
    /// A struct that has to be looked for, as a mixin's has.
    Mixed,
    /// A member of an enum.
    Listed,
    Single,
    Bytes,
    Other,
}

#[derive(Clone, Copy)]
pub struct Quick {
    sort: Sort,
    /// Whether it is an integer that may be above any signed one.
    is_natural: bool,
    /// The type that it takes with no conversion. For a pointer, its own subclasses count too.
    class: *mut ffi::PyTypeObject,
    /// The least integer, the offset of the struct, or the address of the mixin's [`Class`].
    start: i64,
    /// How far above the least a signed integer may be.
    span: u64,
}

impl Quick {
    /// The shape that stands for any parameter.
    pub(crate) const ANY: u32 = 3;
    pub(crate) const DOUBLE: u32 = Sort::Double as u32;
    pub(crate) const POINTER: u32 = Sort::Pointer as u32;
    pub(crate) const NONE: Self =
        Self { sort: Sort::Other, is_natural: false, class: std::ptr::null_mut(), start: 0, span: 0 };

    pub(super) fn of(conversion: &Conversion) -> Self {
        let taking = |sort, class: &Object| Self { sort, class: class.ptr().cast(), ..Self::NONE };
        match (conversion.shape.form, conversion.accepts) {
            (Form::Number(Scalar::F64), _) => taking(Sort::Double, builtin!(PyFloat_Type)),
            (Form::Number(Scalar::F32), _) => taking(Sort::Single, builtin!(PyFloat_Type)),
            (Form::Number(Scalar::Bool) | Form::Flag(_), _) => taking(Sort::Bool, builtin!(PyBool_Type)),
            (Form::Number(scalar), _) => taking(Sort::Integer, builtin!(PyLong_Type)).within_range_of(scalar),
            (Form::Enum(known, scalar), _) => taking(Sort::Listed, known.class).within_range_of(scalar),
            (Form::Text(Framing::Terminated), _) => taking(Sort::TerminatedText, builtin!(PyUnicode_Type)),
            (Form::Text(Framing::Sized | Framing::Counted(_)), _) => taking(Sort::Text, builtin!(PyUnicode_Type)),
            (Form::Buffer { item: None, writable: false, .. }, [] | [Accept::Buffer]) => {
                Self { sort: Sort::Bytes, ..Self::NONE }
            }
            (Form::Instance(class), _) => match class.offsets {
                Some(offsets) if !class.extent.is_over_aligned() => {
                    Self { start: offsets.data as i64, ..taking(Sort::Pointer, class.native) }
                }
                _ => Self {
                    start: std::ptr::from_ref(class).expose_provenance() as i64,
                    ..taking(Sort::Mixed, class.public)
                },
            },
            (Form::Object, []) => taking(Sort::Pointer, builtin!(PyBaseObject_Type)),
            (Form::Object, [Accept::Type(class), ..]) => taking(Sort::Pointer, class),
            _ => Self::NONE,
        }
    }

    fn within_range_of(self, scalar: Scalar) -> Self {
        let (start, greatest) = scalar.range();
        let span = greatest.min(i64::MAX as u64).wrapping_sub(start as u64);
        Self { start, span, is_natural: scalar == Scalar::U64, ..self }
    }

    /// A number up to [`Self::ANY`], by which callers pick code that is specialised for it.
    pub fn shape(&self) -> u32 {
        (self.sort as u32).min(Self::ANY)
    }

    /// The shapes of a few parameters, at two bits each with the first lowest.
    pub fn shapes(list: &[Param]) -> u32 {
        list.iter().rev().fold(0, |shapes, param| shapes << 2 | param.quick.shape())
    }

    #[inline(always)]
    pub fn shape_in(shapes: u32, index: usize) -> u32 {
        shapes >> (2 * index) & Self::ANY
    }

    /// Whether this names one type as what the parameter asks for, and the object is of exactly that type.
    #[inline(always)]
    pub fn is_exactly(&self, object: &Object) -> bool {
        object.type_ptr() == self.class
    }

    /// Whether [`Self::is_exactly`] holds for all objects that match the parameter exactly.
    pub fn is_decisive(param: &Param) -> bool {
        let conversion = &param.conversion;
        let is_nearest = conversion.scalar() != Some(Scalar::F32);
        is_nearest && !param.quick.class.is_null() && !conversion.shape.nullable && conversion.accepts.len() <= 1
    }

    #[inline(always)]
    fn greatest(&self) -> u64 {
        if self.is_natural { u64::MAX } else { self.span.wrapping_add_signed(self.start) }
    }

    /// For a parameter that takes an object. It looks one level up and no further, since a loop would slow the exact
    /// match down.
    #[inline(always)]
    pub fn admits_object(&self, object: &Object) -> bool {
        if self.is_exactly(object) {
            return true;
        }
        cold_path();
        // SAFETY: the type is alive.
        let is_base = || !self.class.is_null() && unsafe { (*object.type_ptr()).tp_base } == self.class;
        self.class == builtin!(PyBaseObject_Type).ptr().cast() || is_base()
    }

    /// `shape` is this one's own, or [`Self::ANY`].
    #[inline(always)]
    pub fn fill(&self, shape: u32, object: &Object, value: &mut MaybeUninit<TrValue>) -> bool {
        let sort = [Sort::Integer, Sort::Double, Sort::Pointer, self.sort][shape as usize];
        let mut word = |natural: u64| put(value, TrValue { natural });
        // Tests, unlike a jump table, cost the commonest sorts next to nothing.
        if sort as u8 <= Sort::Double as u8 {
            if sort == Sort::Integer {
                return match object.compact_int() {
                    Some(integer) if integer.wrapping_sub(self.start) as u64 <= self.span => word(integer as u64),
                    Some(_) => rarely(false),
                    None => rarely(object.int_between(self.start, self.greatest()).is_some_and(word)),
                };
            }
            return real(object).is_some_and(|real| word(real.to_bits()));
        }
        if sort as u8 <= Sort::TerminatedText as u8 {
            if sort == Sort::TerminatedText {
                return object.terminated_text().is_some_and(|text| put(value, TrValue::of_slice(text)));
            }
            let data = object.ptr().wrapping_byte_offset(self.start as isize);
            return self.admits_object(object) && put(value, TrValue::within(object, data));
        }
        if sort as u8 <= Sort::Text as u8 {
            if sort == Sort::Text {
                return object.cached_text().is_some_and(|text| put(value, TrValue::of_slice(text)));
            }
            return object.as_bool().is_some_and(|truth| word(truth.into()));
        }
        match sort {
            Sort::Mixed => {
                // SAFETY: `of` took the address from a class that the parameter's module keeps.
                let class = unsafe { &*std::ptr::with_exposed_provenance::<Class>(self.start as usize) };
                Instance::of(object)
                    .and_then(|it| it.part(class))
                    .is_some_and(|it| put(value, TrValue::within(object, it.data)))
            }
            Sort::Listed => {
                self.is_exactly(object) && object.int_between(self.start, self.greatest()).is_some_and(word)
            }
            Sort::Single => real(object).is_some_and(|real| (real as f32).is_finite() && word(real.to_bits())),
            Sort::Bytes => object.exact_bytes().is_some_and(|bytes| put(value, TrValue::of_slice(bytes))),
            _ => false,
        }
    }
}

#[inline(always)]
fn real(object: &Object) -> Option<f64> {
    if let Some(real) = object.exact_float() {
        return Some(real);
    }
    cold_path();
    object.compact_int().map(|integer| integer as f64)
}

#[inline(always)]
fn put(place: &mut MaybeUninit<TrValue>, value: TrValue) -> bool {
    place.write(value);
    true
}
