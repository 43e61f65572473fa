//! A field of an author's struct that typereg knows of.

use super::{Class, Guard, Intent, Part, claiming};
use crate::host::{self, Object, Owned, PyResult, Raised, raise};
use crate::model::declaration::Declared;
use crate::model::expression::names;
use crate::model::extent::Span;
use crate::model::flags::*;
use crate::model::form::{Annotation, Form, Role};
use crate::model::kind::{Base, Kind, Scalar, TR_KIND_CHAR_ARRAY};
use crate::model::mistake::Mistake;
use crate::model::names::{Named, Unfit};
use crate::model::signature::{Parameter, Passing};
use crate::refuse;
use crate::runtime::abi::{TR_KIND_ENUM, TrBytes, TrValue};
use crate::runtime::convert::{Conversion, Param, number};
use crate::runtime::failure::Failure;
use crate::runtime::keeper::Kept;
use crate::runtime::module::Attempt;
use std::ffi::CStr;
use std::sync::OnceLock;

pub struct Member {
    pub span: Span,
    pub kind: Kind,
    pub flags: Flags,
    pub written: Parameter<'static>,
    pub doc: Option<Kept<CStr>>,
    /// Whether it is an object with no default, for which `None` will not do.
    pub is_required: bool,
    /// Whether its C type is an enum. A compiler cannot say which.
    is_enum: bool,
    /// The bytes after it that may be padding or an unregistered field, as a private array that has no conversion.
    pub gap: Option<Box<Member>>,
    param: OnceLock<Param>,
}

/// A member's value. Numbers stay numbers until someone needs an object.
pub enum Value {
    Integer(i64),
    Real(f64),
    Object(Owned),
}

impl Value {
    pub fn into_object(self) -> PyResult<Owned> {
        match self {
            Self::Integer(integer) => host::int(integer),
            Self::Real(real) => host::float(real),
            Self::Object(object) => Ok(object),
        }
    }
}

impl Member {
    pub fn new(
        mut written: Parameter<'static>,
        offset: usize,
        size: usize,
        kind: u8,
        flags: Flags,
        doc: Option<Kept<CStr>>,
    ) -> Result<Self, Mistake> {
        let is_enum = kind & TR_KIND_ENUM != 0;
        let fits = |kind: &Kind| !is_enum || kind.is_value() && kind.scalar().is_some();
        let Some(kind) = Kind::decode(kind & !TR_KIND_ENUM).filter(fits) else {
            refuse!("its kind {kind} is unknown", "use TR_FIELD")
        };
        let pointer = size_of::<usize>();
        let (expected, alignment) = match (kind.base, kind.scalar(), kind.is_value()) {
            (_, Some(Scalar::I64 | Scalar::U64 | Scalar::F64), true) => (8, align_of::<u64>()),
            (_, Some(scalar), true) => (scalar.size(), scalar.size()),
            (Base::Object, _, true) | (Base::Char, _, false) => (pointer, pointer),
            (Base::Text | Base::Bytes, _, true) => (size_of::<TrBytes>(), pointer),
            (Base::CharArray, _, true) => (size.max(1), 1),
            _ => refuse!(
                "its C type is not one that a member can have",
                "use a number, a bool, text or a `TrObject *`, none of them const; or leave the field unregistered, as C's own"
            ),
        };
        if size != expected {
            refuse!("it has {size} bytes where its kind has {expected}", "use TR_FIELD");
        }
        if flags.has(TR_KEYWORD_ONLY) {
            written.passing = Passing::KeywordOnly;
        }
        let takes_none =
            |it: Annotation| it.text.is_none() || it.nullable || matches!(it.name(), Some("object" | "Any"));
        let is_required = kind.base == Base::Object
            && written.default.is_none()
            && !flags.has(TR_PRIVATE)
            && !takes_none(Annotation::parse(written.annotation)?);
        let span = Span { offset, size, alignment };
        let member = Self { span, kind, flags, written, doc, is_required, is_enum, gap: None, param: OnceLock::new() };
        if !member.is_storable() && (!flags.has(TR_READONLY) || written.default.is_some()) {
            refuse!(
                "it points to memory that only C can own",
                "pass TR_READONLY and no default, or hold a `TrObject *`"
            );
        }
        if written.is_omittable() {
            refuse!("a member cannot be left without a value", "give a default such as None");
        }
        Ok(member)
    }

    /// `next` is the offset of the next member, or the end of the struct.
    pub(super) fn set_gap(&mut self, next: usize) {
        let (offset, written) = (self.span.offset + self.span.size, Parameter { default: None, ..self.written });
        let array = || Self::new(written, offset, next - offset, TR_KIND_CHAR_ARRAY, Flags(TR_PRIVATE), None).ok();
        self.gap = (offset < next).then(array).flatten().map(Box::new);
    }

    pub fn name(&self) -> Kept<str> {
        self.written.name
    }

    #[inline(always)]
    pub fn is_object(&self) -> bool {
        self.kind.base == Base::Object
    }

    /// The C number that it is, if Python sees it as that and not as a flag or an enum.
    pub(super) fn number(&self) -> Option<Scalar> {
        let is_as_is = |scalar: &Scalar| !scalar.is_integer() || matches!(self.written.annotation, None | Some("int"));
        self.kind.scalar().filter(|_| self.kind.is_value() && self.name_in_default().is_none()).filter(is_as_is)
    }

    /// For an enum with no annotation, the name that its default starts with: `Pace` in `Pace.SLOW`.
    fn name_in_default(&self) -> Option<&'static str> {
        let default = self.written.default.filter(|_| self.is_enum && self.written.annotation.is_none())?;
        names(default).first().and_then(|dotted| dotted.split('.').next())
    }

    /// The annotation as written, or the registered enum that the default stands for.
    fn annotation(&self, class: &Class, complete: bool) -> Attempt<Option<&'static str>> {
        if !self.is_enum || self.written.annotation.is_some() {
            return Ok(self.written.annotation);
        }
        if !complete {
            return Err(Unfit::Later);
        }
        let known = class.registry.scope(complete).names;
        let is_enum = |name: &&str| known.with_python_name(name).is_some_and(|it| matches!(it.named, Named::Enum(_)));
        let named = self.name_in_default().filter(is_enum);
        // Even a module's only enum would be a guess, since the field may be of one that is not registered.
        if let (None, false, Some(example)) = (named, self.flags.has(TR_PRIVATE), known.c_enums().next()) {
            let (name, example) = (self.name(), example.python_name);
            refuse!(
                "its C type is an enum, and the compiler cannot say which",
                "annotate it with that enum, as in `{name}: {example}`, or with `int`"
            );
        }
        Ok(named)
    }

    /// Whether typereg can write it, and not only read it.
    pub fn is_storable(&self) -> bool {
        self.kind.is_value() && !matches!(self.kind.base, Base::Text | Base::Bytes)
    }

    pub fn resolve(&self, class: &Class, complete: bool) -> Attempt<&Param> {
        if let Some(param) = self.param.get() {
            return Ok(param);
        }
        class.registry.check_room()?;
        let place = |failure: Failure| failure.within("member", self.name()).within("type", &class.full_name());
        let param = self.make_param(class, complete).map_err(|unfit| unfit.map(place))?;
        Ok(self.param.get_or_init(|| param))
    }

    pub fn c_type(&self) -> &'static str {
        match self.kind.base {
            Base::Scalar(scalar) => scalar.c_name(),
            Base::Char if self.kind.is_value() => "char",
            Base::Char => "const char *",
            Base::CharArray => "char[]",
            Base::Text => "TrText",
            Base::Bytes => "TrBytes",
            _ => "TrObject *",
        }
    }

    #[inline(always)]
    pub fn resolved(&self) -> Option<&Param> {
        self.param.get()
    }

    fn make_param(&self, class: &Class, complete: bool) -> Attempt<Param> {
        let c =
            Declared { text: self.c_type(), kind: self.kind, type_name: "int", name: "", stars: 0, constant: false };
        let annotation = Annotation::parse(self.annotation(class, complete)?)?;
        let mut shape = class.registry.scope(complete).pair(&c, &annotation, Role::Member(self.span.size))?;
        shape.nullable |= !self.kind.is_value() && annotation.text.is_none();
        let param = Param::new(self.written, Conversion::new(class.registry, shape, complete)?, 0, complete)?;
        if let Some(default) = param.default
            && let Err(raised) = default.hash()
        {
            raised.catch(host::exception!(PyExc_TypeError))?;
            let name = default.type_name();
            refuse!("every instance would share one mutable {name} as its default", "use None, or write an __init__");
        }
        Ok(param)
    }

    #[inline(always)]
    pub fn finished(&self, class: &Class) -> Result<&Param, Failure> {
        self.param.get().map_or_else(|| self.resolve(class, true).map_err(Unfit::into_final), Ok)
    }

    #[inline(always)]
    fn address(&self, part: &Part) -> *mut u8 {
        part.data.wrapping_add(self.span.offset)
    }

    pub fn is_unset(&self, part: &Part) -> bool {
        // SAFETY: the part has this member.
        self.is_object() && unsafe { *self.address(part).cast::<usize>() } == 0
    }

    #[cold]
    pub fn unset(&self, part: &Part) -> Raised {
        raise!(PyExc_AttributeError, "'{}' object has no attribute '{}'", part.object.type_name(), self.name())
    }

    /// Gives it its value in a zeroed struct.
    #[inline]
    pub(super) fn prepare(&self, part: &Part) -> PyResult<()> {
        if self.written.default.is_none() && !self.is_object() {
            return Ok(());
        }
        let value = match self.finished(part.class)?.default {
            Some(default) if !self.is_object() => self.convert(part.class, default)?,
            Some(default) => TrValue::of_pointer::<Object>(&**default),
            None if part.class.guard > Guard::Open && !part.class.has_constructor() && self.is_required => {
                return Ok(());
            }
            None => TrValue::of_pointer(host::none()),
        };
        // SAFETY: the value was made for this member.
        drop(unsafe { self.store(part, &value) });
        Ok(())
    }

    /// The value points into `object`, at most.
    #[inline]
    pub fn convert(&self, class: &Class, object: &Object) -> PyResult<TrValue> {
        let param = self.finished(class)?;
        let refuse = |reject| param.conversion.refuse(reject, format_args!("{}.{}", class.name, self.name()), object);
        param.convert_alone(object).map_err(refuse)
    }

    /// Returns the object that it held, to be released once the part is no longer claimed.
    ///
    /// # Safety
    /// The value was converted for this member, and the part has the member and is claimed or not yet shared.
    #[inline(always)]
    pub unsafe fn store(&self, part: &Part, value: &TrValue) -> Option<Owned> {
        let at = self.address(part);
        // SAFETY: the caller's promise. Text was checked to leave room for its NUL.
        unsafe {
            match self.kind.scalar() {
                Some(scalar) => number::store(scalar, at, value),
                None if self.is_object() => {
                    return host::replace(at.cast(), Some(Object::at(value.pointer.cast()).to_owned()));
                }
                None => {
                    at.write_bytes(0, self.span.size);
                    at.copy_from_nonoverlapping(value.bytes.data, value.bytes.size);
                }
            }
        }
        None
    }

    pub fn write(&self, part: Part, object: &Object) -> PyResult<()> {
        // Converting can run code, so the part is claimed only afterwards.
        let value = self.convert(part.class, object)?;
        // SAFETY: converted for this member, and claimed.
        claiming([part].into_iter(), Intent::Member, || Ok(unsafe { self.store(&part, &value) })).map(drop)
    }

    #[inline(always)]
    pub fn read(&self, part: Part) -> PyResult<Value> {
        let (conversion, at) = (&self.finished(part.class)?.conversion, self.address(&part));
        // SAFETY: the part has this member, of this form, and is claimed.
        claiming([part].into_iter(), Intent::Member, || unsafe {
            Ok(match conversion.shape.form {
                Form::Object => Value::Object(Object::maybe(*at.cast()).ok_or_else(|| self.unset(&part))?.to_owned()),
                Form::Number(scalar @ (Scalar::F32 | Scalar::F64)) => Value::Real(number::load(scalar, at).real),
                Form::Number(scalar) if !matches!(scalar, Scalar::U64 | Scalar::Bool) => {
                    Value::Integer(number::load(scalar, at).integer)
                }
                _ => Value::Object(conversion.to_python(at, format_args!("{}.{}", part.class.name, self.name()))?),
            })
        })
    }
}
