//! How one parameter, result or member converts: a kind, and what its annotation adds.

use super::kinds::{AnyObject, KindRef, Nothing};
use super::{Argument, CValue, Fast, Kind, Reject, Scope, Temporaries, Value, accept::Accept, kind::distance::EXACT};
use crate::host::{self, Memory, Object, Owned, PyResult, Raised, Shared, raise};
use crate::runtime::store::GcRef;
use std::{any::Any, fmt::Display};

#[derive(Clone)]
pub struct Conversion {
    pub kind: KindRef,
    pub c: CValue,
    /// Whether `None` is admitted. Except for an object, C sees it as NULL.
    pub nullable: bool,
    pub annotation: Option<&'static str>,
    /// The classes that the annotation admits, where the kind leaves that to it. Empty for anything.
    pub(super) accepts: Vec<Accept>,
    /// Where the names in the annotation belong.
    pub(super) scope: Shared<Scope>,
}

impl Conversion {
    pub fn new(scope: &Shared<Scope>, kind: KindRef) -> Self {
        Self { c: kind.c_value(), kind, nullable: false, annotation: None, accepts: Vec::new(), scope: scope.clone() }
    }

    /// An object that must be an instance of `class`.
    pub fn instance_of(scope: &Shared<Scope>, class: GcRef) -> Self {
        Self { accepts: vec![Accept::Type(class)], ..Self::new(scope, Shared::new(AnyObject)) }
    }

    pub fn set_kind(&mut self, kind: KindRef) {
        (self.c, self.kind) = (kind.c_value(), kind);
    }

    #[inline]
    pub fn downcast<K: Kind>(&self) -> Option<&K> {
        (&*self.kind as &dyn Any).downcast_ref()
    }

    #[inline]
    pub fn is<K: Kind>(&self) -> bool {
        self.downcast::<K>().is_some()
    }

    pub(super) fn fast(&self) -> Option<Fast> {
        match (self.kind.fast()?, &self.accepts[..]) {
            (_, [Accept::Type(class), ..]) if self.is::<AnyObject>() => Some(Fast::pointer(class, 0)),
            (fast, []) => Some(fast),
            _ => Some(Fast::OTHER),
        }
    }

    /// Whether one class is all that matches it exactly.
    pub fn has_one_class(&self) -> bool {
        !self.nullable && self.accepts.len() <= 1
    }

    /// `None` if the object cannot convert.
    pub fn distance(&self, object: &Object) -> Option<u32> {
        match &self.accepts[..] {
            _ if self.nullable && object.is_none() => Some(EXACT),
            [] => self.kind.distance(object),
            accepts => accepts.iter().filter_map(|accept| accept.distance(object)).min(),
        }
    }

    /// What C gets for `None`, if that is admitted.
    pub(super) fn none(&self) -> Option<Argument<'static>> {
        self.nullable.then(|| if self.is::<AnyObject>() { Argument::object(host::none()) } else { Argument::NULL })
    }

    #[inline(always)]
    pub fn admits_anything(&self) -> bool {
        self.accepts.is_empty()
    }

    /// Whether the annotation admits the object, if that can be told without running any code.
    #[inline]
    pub(super) fn plainly_admits(&self, object: &Object) -> bool {
        self.accepts.is_empty() || self.accepts.iter().any(|accept| accept.plainly_admits(object))
    }

    fn admits(&self, object: &Object) -> PyResult<bool> {
        let known = self.plainly_admits(object) || self.nullable && object.is_none();
        self.accepts.iter().try_fold(known, |found, accept| Ok(found || accept.admits(object)?))
    }

    pub(super) fn convert<'a>(&self, object: &'a Object, temporaries: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        if self.admits(object)? { self.kind.convert(object, temporaries) } else { Err(Reject::Type) }
    }

    /// Raises the error for a rejected object. `subject` names the argument or the member.
    #[cold]
    pub fn refuse(&self, reject: Reject, subject: impl Display, object: &Object) -> Raised {
        match reject {
            Reject::Raised => Raised,
            Reject::Type if matches!(self.accepts[..], [Accept::Among(_), ..]) => {
                raise!(PyExc_TypeError, "{subject} must be {}", self.expected())
            }
            Reject::Type => {
                let given = if object.is_none() { "None".into() } else { object.type_name() };
                let expected = self.expected();
                let is_namesake =
                    expected.as_bytes().split(|byte| b"|. ".contains(byte)).any(|it| it == given.as_bytes());
                let note = if is_namesake { " (a different class of the same name)" } else { "" };
                raise!(PyExc_TypeError, "{subject} must be {expected}, not {given}{note}")
            }
            Reject::Unsuitable(problem) => raise!(PyExc_TypeError, "{subject} {problem}"),
            Reject::Value(problem) => raise!(PyExc_ValueError, "{subject} {problem}"),
            Reject::Range(problem) => raise!(PyExc_OverflowError, "{subject} {problem}"),
        }
    }

    /// A result or an output, which must be what its annotation says. The C value keeps what it owns.
    #[inline]
    pub fn returned(&self, value: Memory, subject: impl Display) -> PyResult<Value> {
        match self.kind.load(value)? {
            Some(Value::Object(object)) => {
                self.check_returned(self.kind.check_result(object)?, subject).map(Value::Object)
            }
            Some(number) => Ok(number),
            None => self.null(subject).map(Value::Object),
        }
    }

    /// What NULL from C means.
    #[cold]
    pub fn null(&self, subject: impl Display) -> PyResult<Owned> {
        if self.nullable {
            return Ok(host::none().to_owned());
        }
        Err(raise!(PyExc_SystemError, "{subject} is NULL with no exception raised; if that means None, annotate it so"))
    }

    #[inline]
    pub fn check_returned(&self, object: Owned, subject: impl Display) -> PyResult<Owned> {
        if self.plainly_admits(&object) || self.admits(&object)? || object.is(host::not_implemented()) {
            return Ok(object);
        }
        Err(self.refuse(Reject::Type, subject, &object))
    }

    /// Whether a result with this annotation may be this object, which no C value stands behind.
    pub fn could_give(&self, object: &Object) -> PyResult<bool> {
        match () {
            () if self.is::<AnyObject>() => self.admits(object),
            () if self.is::<Nothing>() => Ok(object.is_none()),
            () => Ok(self.distance(object).is_some()),
        }
    }
}
