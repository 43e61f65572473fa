//! The commonest conversions, reduced to what a few instructions can test.

use super::{Accept, Conversion, Param};
use crate::host::{self, Object, builtin, ffi};
use crate::model::form::{Form, Framing};
use crate::model::kind::Scalar;
use crate::runtime::abi::TrValue;
use crate::runtime::class::{Class, Guard, Instance};
use std::mem::MaybeUninit;

/// The first three are numbered as shapes.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
enum Sort {
    Integer,
    Double,
    /// An object, or a struct at a fixed offset in one.
    Pointer,
    /// A mixin's struct.
    Mixed,
    Bool,
    Text,
    TerminatedText,
    Other,
}

#[derive(Clone, Copy)]
pub struct Quick {
    sort: Sort,
    /// The type that it takes with no conversion. For a pointer, subclasses count too.
    class: *mut ffi::PyTypeObject,
    /// The least integer, the offset of the struct, or the address of the mixin's [`Class`].
    start: i64,
    /// How far above the least an integer may be.
    span: u64,
}

impl Quick {
    /// The shape that stands for any parameter.
    pub(crate) const ANY: u32 = 3;
    pub(crate) const DOUBLE: u32 = Sort::Double as u32;
    pub(crate) const POINTER: u32 = Sort::Pointer as u32;
    pub(crate) const NONE: Self = Self { sort: Sort::Other, class: std::ptr::null_mut(), start: 0, span: 0 };

    pub(super) fn of(conversion: &Conversion) -> Self {
        let taking = |sort, class: &Object| Self { sort, class: class.ptr().cast(), ..Self::NONE };
        match (conversion.shape.form, conversion.accepts) {
            (Form::Number(Scalar::F64), _) => taking(Sort::Double, builtin!(PyFloat_Type)),
            (Form::Number(Scalar::F32), _) => taking(Sort::Other, builtin!(PyFloat_Type)),
            (Form::Number(Scalar::Bool) | Form::Flag(_), _) => taking(Sort::Bool, builtin!(PyBool_Type)),
            (Form::Number(scalar), _) => {
                let (start, greatest) = scalar.range();
                let span = greatest.min(i64::MAX as u64).wrapping_sub(start as u64);
                Self { start, span, ..taking(Sort::Integer, builtin!(PyLong_Type)) }
            }
            (Form::Text(Framing::Terminated), _) => taking(Sort::TerminatedText, builtin!(PyUnicode_Type)),
            (Form::Text(Framing::Sized | Framing::Counted(_)), _) => taking(Sort::Text, builtin!(PyUnicode_Type)),
            (Form::Instance(class), _) => match class.open_offset() {
                Some(offset) => Self { start: offset as i64, ..taking(Sort::Pointer, class.native) },
                None if class.is_mixin() && class.guard == Guard::Open => {
                    let start = std::ptr::from_ref(class).expose_provenance() as i64;
                    Self { start, ..taking(Sort::Mixed, class.public) }
                }
                None => taking(Sort::Other, class.public),
            },
            (Form::Object, []) => taking(Sort::Pointer, builtin!(PyBaseObject_Type)),
            (Form::Object, [Accept::Type(class), ..]) => taking(Sort::Pointer, class),
            _ => Self::NONE,
        }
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
        !param.quick.class.is_null() && !conversion.shape.nullable && conversion.accepts.len() <= 1
    }

    /// For a parameter that takes an object.
    #[inline(always)]
    pub fn admits_object(&self, object: &Object) -> bool {
        let mut class = object.type_ptr();
        while class != self.class {
            // SAFETY: a type keeps its base alive.
            class = unsafe { (*class).tp_base };
            if class.is_null() {
                return false;
            }
        }
        true
    }

    /// `shape` is this one's own, or [`Self::ANY`].
    #[inline(always)]
    pub fn fill(&self, shape: u32, object: &Object, value: &mut MaybeUninit<TrValue>) -> bool {
        let sort = [Sort::Integer, Sort::Double, Sort::Pointer, self.sort][shape as usize];
        let mut word = |natural: u64| put(value, TrValue { natural });
        match sort {
            Sort::Integer => {
                let integer = if shape == Self::ANY { object.small_int() } else { object.compact_int() };
                integer.is_some_and(|it| it.wrapping_sub(self.start) as u64 <= self.span && word(it as u64))
            }
            Sort::Double => match object.exact_float() {
                Some(real) => word(real.to_bits()),
                None => host::rarely(object.compact_int()).is_some_and(|integer| word((integer as f64).to_bits())),
            },
            Sort::Pointer => {
                let data = object.ptr().wrapping_byte_offset(self.start as isize);
                (self.is_exactly(object) || host::rarely(self.admits_object(object)))
                    && put(value, TrValue::of_pointer(data))
            }
            Sort::Mixed => {
                // SAFETY: `of` took the address from a class that the parameter's module keeps.
                let class = unsafe { &*std::ptr::with_exposed_provenance::<Class>(self.start as usize) };
                Instance::of(object)
                    .and_then(|it| it.part(class))
                    .is_some_and(|it| put(value, TrValue::of_pointer(it.data)))
            }
            Sort::Bool => self.is_exactly(object) && word(object.is(host::boolean(true)).into()),
            Sort::Text | Sort::TerminatedText => {
                let text = object.cached_text().filter(|text| sort == Sort::Text || !host::has_nul(text));
                text.is_some_and(|text| put(value, TrValue::of_slice(text)))
            }
            Sort::Other => false,
        }
    }
}

#[inline(always)]
fn put(place: &mut MaybeUninit<TrValue>, value: TrValue) -> bool {
    place.write(value);
    true
}
