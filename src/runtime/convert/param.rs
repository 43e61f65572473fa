//! A named value that Python supplies: a function's parameter, or a member.

use super::{Argument, Conversion, Fast, Reject, Temporaries, resolve::literal};
use crate::host::{self, Object, Owned, PyResult};
use crate::model::{Parameter, Passing};
use crate::runtime::store::{Attempt, GcRef, Unfit, blame};

#[derive(Clone)]
pub struct Param {
    pub fast: Fast,
    /// Whether its usual arguments convert with no code run and nothing to release.
    pub is_direct: bool,
    /// Whether its kind has the only say in what it admits, but for `None`.
    pub is_up_to_kind: bool,
    /// The address of `name`, or 0 if it cannot be passed by that.
    pub keyword: usize,
    /// The default as C receives it, if that never changes. It is good until the module is cleared.
    pub preset: Option<crate::abi::TrValue>,
    /// `None` as C receives it, if that is admitted.
    pub none: Option<Argument<'static>>,
    /// Its place among the C parameters.
    pub place: usize,
    pub name: Owned,
    pub default: Option<GcRef>,
    pub written: Parameter<'static>,
    pub conversion: Conversion,
}

impl Param {
    pub fn new(written: Parameter<'static>, conversion: Conversion, place: usize, complete: bool) -> Attempt<Self> {
        let name = conversion.scope.store.interpreter.identifier(written.name)?;
        let keyword =
            if matches!(written.passing, Passing::Either | Passing::KeywordOnly) { name.ptr().addr() } else { 0 };
        let (fast, none) = (conversion.fast(), conversion.none());
        let (is_direct, fast) = (fast.is_some(), fast.filter(|_| !written.is_omittable()).unwrap_or(Fast::OTHER));
        let is_up_to_kind = conversion.admits_anything() && !written.is_omittable();
        let mut param = Self {
            fast,
            is_direct,
            is_up_to_kind,
            keyword,
            name,
            preset: None,
            none,
            default: None,
            place,
            written,
            conversion,
        };
        let Some(text) = written.default else { return Ok(param) };
        let default = match literal(text) {
            None if !complete => return Err(Unfit::Later),
            literal => literal.unwrap_or_else(|| param.conversion.scope.evaluate(text)),
        };
        let checked = default.and_then(|default| param.check_default(&default).map(|()| default));
        let default = checked.map_err(|raised| blame(raised, text, "give a default that the parameter admits"))?;
        let is_fixed = param.conversion.kind.storage().is_none() || default.is_none();
        param.preset = param.direct(&default).filter(|_| is_fixed).map(Argument::raw);
        param.default = Some(param.conversion.scope.store.hold(default));
        Ok(param)
    }

    fn check_default(&self, default: &Object) -> PyResult<()> {
        let converted = self.convert(default, &Temporaries::default()).map(drop);
        converted.map_err(|reject| self.conversion.refuse(reject, "the default", default))
    }

    /// Converts where that runs no code and leaves nothing to release. An instance is still to be claimed.
    #[inline(always)]
    pub fn direct<'a>(&self, object: &'a Object) -> Option<Argument<'a>> {
        self.fast.convert(Fast::ANY, object).or_else(|| self.direct_by_kind(object))
    }

    /// The part of [`Self::direct`] that [`Fast`] leaves.
    #[inline(always)]
    pub fn direct_by_kind<'a>(&self, object: &'a Object) -> Option<Argument<'a>> {
        match self.none {
            Some(none) if object.is_none() => Some(none),
            _ if self.is_up_to_kind => self.conversion.kind.direct(object),
            _ => self.direct_if_admitted(object),
        }
    }

    #[inline(never)]
    fn direct_if_admitted<'a>(&self, object: &'a Object) -> Option<Argument<'a>> {
        if self.is_omitted(object) {
            return Some(Argument::NULL);
        }
        self.conversion.plainly_admits(object).then(|| self.conversion.kind.direct(object))?
    }

    #[inline(always)]
    pub fn convert<'a>(&self, object: &'a Object, temporaries: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        self.direct(object).map_or_else(|| self.convert_by_kind(object, temporaries), Ok)
    }

    /// The part of [`Self::convert`] that [`Self::direct`] leaves.
    #[inline]
    pub fn convert_by_kind<'a>(
        &self,
        object: &'a Object,
        temporaries: &'a Temporaries,
    ) -> Result<Argument<'a>, Reject> {
        self.conversion.convert(object, temporaries)
    }

    /// The default `...` stands for an argument left out.
    #[inline(always)]
    pub fn is_omitted(&self, object: &Object) -> bool {
        object.is(host::ellipsis()) && self.written.is_omittable()
    }
}
