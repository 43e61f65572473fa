//! A field of an author's struct that typereg knows of.

use crate::abi::TR_KIND_ENUM;
use crate::host::{self, Memory, Object, Owned, PyResult, Raised, Shared, raise};
use crate::model::flags::*;
use crate::model::{Base, CType, Declared, Described, Extent, Mistake, Parameter, Passing, Scalar, Span};
use crate::model::{ctype::TR_KIND_CHAR_ARRAY, expression::names};
use crate::runtime::convert::{Annotation, Argument, Fast, Named, Param, Reject, Role, Scope, Stored, Temporaries};
use crate::runtime::convert::{Value, kinds::AnyObject, kinds::Number};
use crate::runtime::instance::{Intent, Part, Protection, claiming};
use crate::runtime::store::{Attempt, Failure, Unfit};
use std::sync::OnceLock;

pub struct Member {
    pub span: Span,
    pub c: Declared<'static>,
    pub flags: Flags,
    pub written: Parameter<'static>,
    pub doc: Option<&'static str>,
    /// Whether it is an object with no default, for which `None` will not do.
    pub is_required: bool,
    /// Whether typereg can write it, and not only read it.
    pub is_writable: bool,
    /// Whether its C type is an enum. A compiler cannot say which.
    is_enum: bool,
    /// The bytes after it that may be padding or an unregistered field, as a private array.
    pub gap: Option<Box<Member>>,
    scope: Shared<Scope>,
    class_name: &'static str,
    param: OnceLock<Param>,
}

/// A value that has been converted for a member of one object.
pub struct Assignment<'a> {
    pub part: Part<'a>,
    pub member: &'a Member,
    kind: &'a dyn Stored,
    value: Argument<'a>,
}

impl Assignment<'_> {
    /// The part is claimed, or not yet shared. Returns the object that it held, to be released after that.
    #[inline(always)]
    pub fn store(&self) -> Option<Owned> {
        self.kind.store(self.member.memory(self.part), self.value)
    }
}

/// Stands for the name of a field's type where that is not known. Nothing can be registered under it.
const UNNAMED: &str = "int";

impl Member {
    pub fn new(
        (scope, class_name): (&Shared<Scope>, &'static str),
        mut written: Parameter<'static>,
        (offset, described): (usize, &Described),
        flags: Flags,
        doc: Option<&'static str>,
    ) -> Result<Self, Mistake> {
        let &Described { kind, bytes: size, name, count, .. } = described;
        let is_enum = kind & TR_KIND_ENUM != 0;
        let fits = |ctype: &CType| !is_enum || ctype.is_value() && ctype.scalar().is_some();
        let Some(ctype) = CType::decode(kind & !TR_KIND_ENUM).filter(fits) else {
            refuse!("its kind {kind} is unknown", "use TR_FIELD")
        };
        let is_other_array = count > 0 && (ctype.base != Base::CharArray || count != size);
        let c = Declared { text: ctype.c_name(), ctype, type_name: UNNAMED, name: "", stars: 0, constant: false };
        let Some(plain) = Role::Member(size).plain_kind(&c).filter(|_| !is_other_array) else {
            refuse!(
                "its C type is not one that a member can have",
                "use a number, a bool, text or a `TrObject *`, none of them const; or leave the field unregistered, as C's own"
            )
        };
        let (Extent { size: expected, alignment }, is_writable) = (plain.c_value().extent, plain.is_writable());
        if size != expected {
            refuse!("it has {size} bytes where its kind has {expected}", "use TR_FIELD");
        }
        if !is_writable && (!flags.has(TR_READONLY) || written.default.is_some()) {
            refuse!(
                "it points to memory that only C can own",
                "pass TR_READONLY and no default, or hold a `TrObject *`"
            );
        }
        if written.is_omittable() {
            refuse!("a member cannot be left without a value", "give a default such as None");
        }
        if flags.has(TR_KEYWORD_ONLY) {
            written.passing = Passing::KeywordOnly;
        }
        let takes_none =
            |it: Annotation| it.text.is_none() || it.nullable || matches!(it.name(), Some("object" | "Any"));
        let is_required = ctype.base == Base::Object
            && written.default.is_none()
            && !flags.has(TR_PRIVATE)
            && !takes_none(Annotation::parse(written.annotation)?);
        let c = Declared { type_name: name.map_or(UNNAMED, |name| scope.store.text(name)), ..c };
        let (span, gap, scope, param) = (Span { offset, size, alignment }, None, scope.clone(), OnceLock::new());
        Ok(Self { span, c, flags, written, doc, is_required, is_writable, is_enum, gap, scope, class_name, param })
    }

    /// `next` is the offset of the next member, or the end of the struct.
    pub(super) fn set_gap(&mut self, next: usize) {
        let (owner, offset) = ((&self.scope, self.class_name), self.span.offset + self.span.size);
        let written = Parameter { annotation: None, default: None, ..self.written };
        let array = Described { kind: TR_KIND_CHAR_ARRAY, bytes: next - offset, ..Described::default() };
        let gap = || Self::new(owner, written, (offset, &array), Flags(TR_PRIVATE), None).ok();
        self.gap = (offset < next).then(gap).flatten().map(Box::new);
    }

    pub fn name(&self) -> &'static str {
        self.written.name
    }

    #[inline(always)]
    pub fn is_object(&self) -> bool {
        self.c.ctype.base == Base::Object
    }

    /// The C number that it is, if Python sees it as that and not as a flag or an enum.
    pub(super) fn number(&self) -> Option<Number> {
        let is_as_is = |scalar: &Scalar| !scalar.is_integer() || matches!(self.written.annotation, None | Some("int"));
        let is_plain = self.c.ctype.is_value() && self.c.type_name == UNNAMED && self.name_in_default().is_none();
        self.c.ctype.scalar().filter(|scalar| is_plain && is_as_is(scalar)).map(Number)
    }

    /// For an enum with no annotation, the name that its default starts with: `Pace` in `Pace.SLOW`.
    fn name_in_default(&self) -> Option<&'static str> {
        let default = self.written.default.filter(|_| self.is_enum && self.written.annotation.is_none())?;
        names(default).first().and_then(|dotted| dotted.split('.').next())
    }

    /// The annotation as written, or the registered enum that the default stands for.
    fn annotation(&self, complete: bool) -> Attempt<Option<&'static str>> {
        if !self.is_enum || self.written.annotation.is_some() || self.c.type_name != UNNAMED {
            return Ok(self.written.annotation);
        }
        if !complete {
            return Err(Unfit::Later);
        }
        let is_enum =
            |name: &&str| self.scope.with_python_name(name).is_some_and(|it| matches!(it.named, Named::Enum(_)));
        let named = self.name_in_default().filter(is_enum);
        // Even a module's only enum would be a guess, since the field may be of one that is not registered.
        if let (None, false, Some(example)) = (named, self.flags.has(TR_PRIVATE), self.scope.any_c_enum()) {
            let name = self.name();
            refuse!(
                "its C type is an enum, and the compiler cannot say which",
                "annotate it with that enum, as in `{name}: {example}`, or with `int`"
            );
        }
        Ok(named)
    }

    /// Unless the module is `complete`, an unknown name only puts it off.
    pub fn resolve(&self, complete: bool) -> Attempt<&Param> {
        if let Some(param) = self.param.get() {
            return Ok(param);
        }
        self.scope.store.check_room()?;
        let class = || format!("{}.{}", self.scope.store.name, self.class_name);
        let place = |failure: Failure| failure.within("member", self.name()).within("type", &class());
        let param = self.make_param(complete).map_err(|unfit| unfit.map(place))?;
        Ok(self.param.get_or_init(|| param))
    }

    fn make_param(&self, complete: bool) -> Attempt<Param> {
        let annotation = Annotation::parse(self.annotation(complete)?)?;
        let mut conversion = self.scope.pair(&self.c, &annotation, Role::Member(self.span.size), complete)?;
        conversion.nullable |= !self.c.ctype.is_value() && annotation.text.is_none();
        let param = Param::new(self.written, conversion, 0, complete)?;
        if let Some(default) = &param.default
            && let Err(raised) = default.hash()
        {
            raised.catch(host::exception!(PyExc_TypeError))?;
            let name = default.type_name();
            refuse!("every instance would share one mutable {name} as its default", "use None, or write an __init__");
        }
        Ok(param)
    }

    #[inline(always)]
    pub fn resolved(&self) -> Option<&Param> {
        self.param.get()
    }

    #[inline(always)]
    pub fn param(&self) -> Result<&Param, Failure> {
        self.resolved().map_or_else(|| host::rarely(self.resolve(true)).map_err(Unfit::into_final), Ok)
    }

    /// Its bytes in a struct of its own class.
    #[inline(always)]
    pub(super) fn memory<'a>(&self, part: Part<'a>) -> Memory<'a> {
        debug_assert!(part.storage.name == self.class_name);
        // SAFETY: registration checked that the member lies in the struct, and what its C type is.
        unsafe { Memory::new(part.data().add(self.span.offset), self.span.size) }
    }

    pub fn is_unset(&self, part: Part) -> bool {
        self.is_object() && AnyObject::cell(self.memory(part)).is_empty()
    }

    #[cold]
    pub fn unset(&self, part: Part) -> Raised {
        raise!(PyExc_AttributeError, "'{}' object has no attribute '{}'", part.object.type_name(), self.name())
    }

    /// Gives it its value in a zeroed struct.
    #[inline]
    pub(super) fn set_default(&self, part: Part) -> PyResult<()> {
        if self.written.default.is_none() && !self.is_object() {
            return Ok(());
        }
        let must_be_given =
            self.is_required && part.storage.protection > Protection::Open && !part.storage.features.constructor;
        match self.param()?.default.as_deref() {
            Some(default) if !self.is_object() => self.assign(part, default, &Temporaries::default())?.store(),
            None if must_be_given => None,
            default => self.assign_object(part, default.unwrap_or(host::none())).store(),
        };
        Ok(())
    }

    /// For an object member, whatever its annotation says.
    pub fn assign_object<'a>(&'a self, part: Part<'a>, object: &'a Object) -> Assignment<'a> {
        assert!(self.is_object());
        Assignment { part, member: self, kind: &AnyObject, value: Argument::object(object) }
    }

    #[inline]
    pub fn try_assign<'a>(
        &'a self,
        part: Part<'a>,
        object: &'a Object,
        temporaries: &'a Temporaries,
    ) -> Result<Assignment<'a>, Reject> {
        let param = self.param().map_err(Raised::from)?;
        Ok(Assignment { part, member: self, kind: &*param.conversion.kind, value: param.convert(object, temporaries)? })
    }

    #[inline]
    pub fn assign<'a>(
        &'a self,
        part: Part<'a>,
        object: &'a Object,
        temporaries: &'a Temporaries,
    ) -> PyResult<Assignment<'a>> {
        let conversion = &self.param()?.conversion;
        self.try_assign(part, object, temporaries).map_err(|reject| conversion.refuse(reject, self, object))
    }

    /// Takes what an assignment takes, and what else [`Self::save`] gives.
    #[inline]
    pub fn restore<'a>(
        &'a self,
        part: Part<'a>,
        saved: &'a Object,
        temporaries: &'a Temporaries,
    ) -> PyResult<Assignment<'a>> {
        // A new instance has `None` there, whatever the annotation says.
        let starts_as_none = self.written.default.is_none() && (!self.is_required || part.storage.features.constructor);
        if self.is_object() && saved.is_none() && starts_as_none {
            return Ok(self.assign_object(part, saved));
        }
        let param = self.param()?;
        let kind = &*param.conversion.kind;
        match param.fast.convert(Fast::ANY, saved).or_else(|| kind.restore(saved, !self.flags.has(TR_PRIVATE))) {
            Some(value) => Ok(Assignment { part, member: self, kind, value }),
            None => self.assign(part, saved, temporaries),
        }
    }

    pub fn write(&self, part: Part, object: &Object) -> PyResult<()> {
        // Converting can run code, so the part is claimed only afterwards.
        let temporaries = Temporaries::default();
        let assignment = self.assign(part, object, &temporaries)?;
        claiming([part], Intent::Member, || Ok(assignment.store())).map(drop)
    }

    #[inline(always)]
    pub fn read(&self, part: Part) -> PyResult<Value> {
        self.read_by(part, |kind, member| kind.load(member))
    }

    /// Its value with nothing left out. C can store more than the attribute shows.
    pub fn save(&self, part: Part) -> PyResult<Value> {
        self.read_by(part, |kind, member| kind.save(member))
    }

    #[inline(always)]
    fn read_by(
        &self,
        part: Part,
        load: impl FnOnce(&dyn Stored, Memory) -> PyResult<Option<Value>>,
    ) -> PyResult<Value> {
        let conversion = &self.param()?.conversion;
        match claiming([part], Intent::Member, || load(&*conversion.kind, self.memory(part)))? {
            Some(value) => Ok(value),
            None if self.is_object() => Err(self.unset(part)),
            None => conversion.null(self).map(Value::Object),
        }
    }
}

impl std::fmt::Display for Member {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}.{}", self.class_name, self.name())
    }
}
