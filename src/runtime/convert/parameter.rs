//! A named value that Python supplies: a function's parameter, or a member.

use super::{Accept, Conversion};
use crate::host::{self, Object, Owned, PyResult, ffi};
use crate::model::form::Form;
use crate::model::kind::Scalar;
use crate::model::names::Unfit;
use crate::model::signature::Parameter;
use crate::refuse;
use crate::runtime::abi::TrValue;
use crate::runtime::keeper::{Held, Kept};
use crate::runtime::module::{Attempt, blame, identifier, literal};
use std::mem::MaybeUninit;

/// The commonest conversions, reduced to what a few instructions can test.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Quick {
    Integer {
        least: i64,
        greatest: i64,
    },
    Double,
    /// Exactly this type, whose struct is always usable.
    Instance {
        class: *mut ffi::PyTypeObject,
        offset: usize,
    },
    /// Exactly this type, or with NULL any.
    Object {
        class: *mut ffi::PyTypeObject,
    },
    Other,
}

#[derive(Clone)]
pub struct Param {
    pub quick: Quick,
    pub name: Owned,
    /// The default as C receives it, if that never changes.
    pub preset: Option<TrValue>,
    pub default: Option<Kept<Held>>,
    /// Its place among the C parameters.
    pub place: usize,
    pub written: Parameter<'static>,
    pub conversion: Conversion,
}

impl Param {
    pub fn new(written: Parameter<'static>, conversion: Conversion, place: usize, complete: bool) -> Attempt<Self> {
        let name = identifier(written.name)?;
        let mut param =
            Self { quick: conversion.quick(), name, preset: None, default: None, place, written, conversion };
        if let Form::Converted(converter, _) = conversion.shape.form
            && converter.functions.from_python.is_none()
        {
            let annotation = converter.annotation;
            refuse!("the converter for `{annotation}` has no from_python", "give it one");
        }
        let Some(text) = written.default else { return Ok(param) };
        let default = match literal(text) {
            None if !complete => return Err(Unfit::Later),
            literal => literal.unwrap_or_else(|| conversion.registry.evaluate(text)),
        };
        let checked = default.and_then(|default| param.check_default(&default).map(|()| default));
        let default = checked.map_err(|raised| blame(raised, text, "give a default that the parameter admits"))?;
        let is_fixed = !matches!(conversion.shape.form, Form::Instance(_)) || default.is_none();
        param.preset = param.direct(&default).filter(|_| is_fixed);
        param.default = Some(conversion.registry.hold(default));
        Ok(param)
    }

    fn check_default(&self, default: &Object) -> PyResult<()> {
        let outcome = match self.conversion.shape.form {
            _ if self.direct(default).is_some() => Ok(()),
            Form::Instance(class) => class.part_of(default).map(drop).ok_or(super::Reject::Type),
            _ => self.conversion.convert(default, &mut Vec::new()).map(drop),
        };
        outcome.map_err(|reject| self.conversion.refuse(reject, "the default", default))
    }

    /// [`Conversion::direct`], knowing that `...` stands for an argument left out.
    #[inline]
    pub fn direct(&self, object: &Object) -> Option<TrValue> {
        if self.is_omitted(object) { Some(TrValue::NULL) } else { self.conversion.direct(object) }
    }

    #[inline(always)]
    pub fn is_omitted(&self, object: &Object) -> bool {
        object.is(host::ellipsis()) && self.written.is_omittable()
    }

    /// [`Self::direct`] for a hot path. `SHAPE` is this parameter's [`Quick::shape`], or [`Quick::ANY`].
    #[inline(always)]
    pub fn fill(&self, shape: u32, object: &Object, value: &mut MaybeUninit<TrValue>) -> bool {
        // SAFETY: the caller chose the shape from this parameter.
        unsafe { std::hint::assert_unchecked(shape == Quick::ANY || shape == self.quick.shape()) };
        let quick = match self.quick {
            Quick::Integer { least, greatest } => {
                object.small_int().filter(|it| (least..=greatest).contains(it)).map(|integer| TrValue { integer })
            }
            Quick::Double => object.exact_float().map(|real| TrValue { real }),
            Quick::Instance { class, offset } => {
                (object.type_ptr() == class).then(|| TrValue::of_pointer(object.ptr().wrapping_byte_add(offset)))
            }
            quick => quick.admits_object(object).then(|| TrValue::of_pointer(object)),
        };
        quick.map(|quick| value.write(quick)).is_some() || self.fill_directly(object, value)
    }

    #[inline(never)]
    fn fill_directly(&self, object: &Object, value: &mut MaybeUninit<TrValue>) -> bool {
        self.direct(object).map(|direct| value.write(direct)).is_some()
    }
}

impl Quick {
    pub(crate) const ANY: u32 = 3;

    #[inline(always)]
    pub fn admits_object(self, object: &Object) -> bool {
        matches!(self, Self::Object { class } if object.type_ptr() == class || class.is_null() && !object.is(host::ellipsis()))
    }

    /// The shapes of a few parameters, at two bits each with the first lowest.
    pub fn shapes(list: &[Param]) -> u32 {
        list.iter().rev().fold(0, |shapes, param| shapes << 2 | param.quick.shape())
    }

    #[inline(always)]
    pub fn shape_in(shapes: u32, index: usize) -> u32 {
        shapes >> (2 * index) & Self::ANY
    }

    /// A number from 0 to [`Self::ANY`], by which callers pick code that is specialised for it.
    #[inline(always)]
    pub fn shape(self) -> u32 {
        match self {
            Self::Integer { .. } => 0,
            Self::Double => 1,
            Self::Instance { .. } => 2,
            _ => Self::ANY,
        }
    }
}

impl Conversion {
    fn quick(&self) -> Quick {
        match (self.shape.form, self.accepts) {
            (Form::Number(Scalar::F64), _) => Quick::Double,
            (Form::Number(scalar), _) if scalar.is_integer() => {
                let (least, greatest) = scalar.range();
                Quick::Integer { least, greatest: greatest.try_into().unwrap_or(i64::MAX) }
            }
            (Form::Instance(class), _) => match class.open_offset() {
                Some(offset) => Quick::Instance { class: class.native.ptr().cast(), offset },
                None => Quick::Other,
            },
            (Form::Object, []) => Quick::Object { class: std::ptr::null_mut() },
            (Form::Object, [Accept::Type(class), ..]) => Quick::Object { class: class.ptr().cast() },
            _ => Quick::Other,
        }
    }
}
