//! A named value that Python supplies: a function's parameter, or a member.

use super::{Conversion, Leftovers, Quick, Reject};
use crate::host::{self, Object, Owned, PyResult};
use crate::model::form::{Form, Framing};
use crate::model::names::Unfit;
use crate::model::signature::{Parameter, Passing};
use crate::refuse;
use crate::runtime::abi::TrValue;
use crate::runtime::keeper::{Held, Kept};
use crate::runtime::module::{Attempt, blame, literal};
use std::mem::MaybeUninit;

#[derive(Clone)]
pub struct Param {
    pub quick: Quick,
    /// Whether what that gives is all that a call needs for it.
    pub is_bare: bool,
    /// The address of `name`, or 0 if it cannot be passed by that.
    pub keyword: usize,
    /// The default as C receives it, if that never changes.
    pub preset: Option<TrValue>,
    /// `None` as C receives it, if that is admitted.
    pub none: Option<TrValue>,
    /// Its place among the C parameters.
    pub place: usize,
    pub name: Owned,
    pub default: Option<Kept<Held>>,
    pub written: Parameter<'static>,
    pub conversion: Conversion,
}

impl Conversion {
    /// Whether C takes its length as the next parameter.
    #[inline(always)]
    pub fn is_counted(&self) -> bool {
        matches!(self.shape.form, Form::Text(Framing::Counted(_)) | Form::Buffer { framing: Framing::Counted(_), .. })
    }
}

impl Param {
    pub fn new(written: Parameter<'static>, conversion: Conversion, place: usize, complete: bool) -> Attempt<Self> {
        let name = conversion.registry.interpreter.identifier(written.name)?;
        let keyword =
            if matches!(written.passing, Passing::Either | Passing::KeywordOnly) { name.ptr().addr() } else { 0 };
        let quick = if written.is_omittable() { Quick::NONE } else { Quick::of(&conversion) };
        let none = conversion.direct(host::none());
        let is_instance = matches!(conversion.shape.form, Form::Instance(_));
        let is_bare =
            !(is_instance || conversion.shape.by_reference || conversion.is_counted() || written.passing.is_extra());
        let mut param =
            Self { quick, is_bare, keyword, name, preset: None, none, default: None, place, written, conversion };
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
            Form::Instance(class) => class.part_of(default).map(drop).ok_or(Reject::Type),
            _ => self.conversion.convert(default, &mut Leftovers::default()).map(drop),
        };
        outcome.map_err(|reject| self.conversion.refuse(reject, "the default", default))
    }

    /// For a value that holds nothing but `object`, as a member's does.
    #[inline(always)]
    pub fn convert_alone(&self, object: &Object) -> Result<TrValue, Reject> {
        let mut value = MaybeUninit::uninit();
        match self.quick.fill(Quick::ANY, object, &mut value) {
            // SAFETY: it has just been filled.
            true => Ok(unsafe { value.assume_init() }),
            false => self.conversion.convert(object, &mut Leftovers::default()),
        }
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
}
