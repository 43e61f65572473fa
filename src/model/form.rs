//! Pairing one C type with one annotation: how the value converts, or why it cannot.

use super::declaration::{Declared, is_standard};
use super::expression::{Alternative, Alternatives, alternatives};
use super::kind::{Base, Indirection, Scalar};
use super::mistake::Mistake;
use super::names::{Entry, Handles, Named, Names, Unfit};
use crate::refuse;

/// How C knows where text or bytes end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// At a NUL.
    Terminated,
    /// By the size in a `TrText` or `TrBytes`.
    Sized,
    /// By the next parameter.
    Counted(Scalar),
    /// At a NUL, or at the end of an array of this size.
    Inline(u32),
}

#[derive(Clone, Copy)]
pub enum Form<H: Handles> {
    Nothing,
    Number(Scalar),
    /// A C integer that Python sees as a `bool`.
    Flag(Scalar),
    Enum(H::Enum, Scalar),
    Text(Framing),
    Bytes(Framing),
    Path,
    /// Contiguous memory. Without an item type, it is bytes of any format.
    Buffer {
        item: Option<Scalar>,
        writable: bool,
        framing: Framing,
    },
    View {
        writable: bool,
    },
    Object,
    Instance(H::Class),
    /// With the scalar that it is, if it is passed by value.
    Converted(H::Converter, Option<Scalar>),
}

#[derive(Clone, Copy)]
pub struct Shape<'a, H: Handles> {
    pub form: Form<H>,
    /// Whether `None` is admitted. Except for an object, C sees it as NULL.
    pub nullable: bool,
    /// Whether C has a pointer to a value of this form, where the form does not imply one.
    pub by_reference: bool,
    pub annotation: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// With the type of the length that follows it, if one does.
    Argument(Option<Scalar>),
    Result,
    /// With its size.
    Member(usize),
}

/// Whoever can look up a name in an annotation.
pub trait Aliases {
    /// The annotation that an alternative stands for, with no alias in it. `None` if it has no other spelling.
    fn expand(&'static self, alternative: &Alternative) -> Result<Option<&'static str>, Mistake>;
}

/// The names that a declaration can use.
#[derive(Clone, Copy)]
pub struct Scope<'s, 'a, H: Handles> {
    pub names: &'s Names<'a, H>,
    pub aliases: Option<&'static dyn Aliases>,
    /// Whether the module has registered all that it will.
    pub complete: bool,
}

/// What an annotation asks for, apart from `None`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Anything,
    Nothing,
    Int,
    Float,
    Bool,
    Str,
    Bytes,
    Buffer,
    Path,
    Other,
}

impl Wanted {
    fn of(alternative: &Alternative) -> Self {
        match alternative.name {
            "int" => Self::Int,
            "float" => Self::Float,
            "bool" => Self::Bool,
            "str" => Self::Str,
            "bytes" => Self::Bytes,
            "bytearray" | "memoryview" | "array.array" | "mmap.mmap" => Self::Buffer,
            "os.PathLike" | "PathLike" | "pathlib.Path" | "Path" => Self::Path,
            _ if matches!(alternative.short_name(), "Buffer" | "ndarray") => Self::Buffer,
            _ => Self::Other,
        }
    }

    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, other) => other,
            (Self::Int, Self::Float) | (Self::Float, Self::Int) => Self::Float,
            (Self::Bytes | Self::Buffer, Self::Bytes | Self::Buffer) => Self::Buffer,
            (Self::Str | Self::Bytes | Self::Path, Self::Path) | (Self::Path, Self::Str | Self::Bytes) => Self::Path,
            _ => Self::Other,
        }
    }
}

/// An annotation, taken apart.
#[derive(Default)]
pub struct Annotation<'a> {
    pub text: Option<&'a str>,
    pub nullable: bool,
    /// Without `None`.
    pub alternatives: Alternatives<'a>,
}

impl<'a> Annotation<'a> {
    pub fn parse(text: Option<&'a str>) -> Result<Self, Mistake> {
        let Some(written) = text else { return Ok(Self::default()) };
        let Ok(mut alternatives) = alternatives(written) else {
            refuse!("`{written}` is not an annotation", "name a type, or a union of types");
        };
        let before = alternatives.len();
        alternatives.retain(|alternative| alternative.name != "None");
        Ok(Self { text, nullable: alternatives.len() < before, alternatives })
    }

    pub fn wanted(&self) -> Wanted {
        let each = || self.alternatives.iter().map(Wanted::of);
        match self.text {
            None => Wanted::Anything,
            // Beside a path, `str` and `bytes` are paths too, in whatever order they come.
            Some(_) if each().any(|wanted| wanted == Wanted::Path) => each().fold(Wanted::Path, Wanted::or),
            Some(_) => each().fold(Wanted::Nothing, Wanted::or),
        }
    }

    /// The name, if there is exactly one.
    pub fn name(&self) -> Option<&'a str> {
        if let [only] = self.alternatives[..] { Some(only.name) } else { None }
    }

    fn names<H: Handles>(&self, entry: &Entry<H>) -> bool {
        let spelling = |alternatives: &Alternatives| {
            let letters =
                alternatives.iter().flat_map(|each| [each.name, "[", each.subscript, "]"]).flat_map(str::chars);
            letters.filter(|letter| !letter.is_whitespace()).collect::<String>()
        };
        match converter_annotation(entry) {
            Some(own) => spelling(&own.alternatives) == spelling(&self.alternatives),
            None => self.name().is_some_and(|name| entry.python_name == name || entry.short_name() == name),
        }
    }

    /// False if it names a buffer that is never of the items that C takes, or never writable.
    fn can_supply<H: Handles>(&self, form: Form<H>) -> bool {
        let has = |names: &[&str]| self.alternatives.iter().any(|alternative| names.contains(&alternative.name));
        match form {
            Form::Buffer { item: Some(_), .. } => !has(&["bytes", "bytearray", "mmap.mmap"]),
            Form::Buffer { writable: true, .. } | Form::View { writable: true } => !has(&["bytes"]),
            _ => true,
        }
    }
}

fn converter_annotation<'a, H: Handles>(entry: &Entry<'a, H>) -> Option<Annotation<'a>> {
    let Named::Converter(_) = entry.named else { return None };
    Annotation::parse(Some(entry.python_name)).ok()
}

impl<H: Handles> Scope<'_, '_, H> {
    /// Pairs a C type with its annotation.
    pub fn pair<'a>(&self, c: &Declared, annotation: &Annotation<'a>, role: Role) -> Result<Shape<'a, H>, Unfit> {
        let (mut entry, mut annotation, expanded) = (self.entry(c, annotation)?, annotation, &mut None);
        // An object converts in the same way whatever its annotation means.
        if entry.is_none() && c.kind.base != Base::Object && annotation.wanted() == Wanted::Other {
            annotation = expanded.insert(self.without_aliases(annotation)?);
            entry = self.entry(c, annotation)?;
        }
        let found = match entry {
            Some(entry) => registered(entry, c, role),
            None => self.builtin(c, annotation, role)?,
        };
        let Some((form, by_reference)) = found.filter(|&(form, _)| annotation.can_supply(form)) else {
            return Err(disagreement(c, annotation, self.remedy(c, role)).into());
        };
        // A converter whose own annotation admits None is given it, and C never sees NULL.
        let converts_none = entry.and_then(converter_annotation).is_some_and(|own| own.nullable);
        let nullable = annotation.nullable && !converts_none;
        let shape = Shape { form, nullable, by_reference, annotation: annotation.text };
        if nullable && role != Role::Result && !shape.has_null() {
            return Err(disagreement(c, annotation, "drop `None`, or take a const pointer, which gets NULL").into());
        }
        Ok(shape)
    }

    /// Replaces each alias among the alternatives. The text stays as it was written.
    pub fn without_aliases<'a>(&self, annotation: &Annotation<'a>) -> Result<Annotation<'a>, Unfit> {
        let mut whole = Annotation { alternatives: Alternatives::new(), ..*annotation };
        for alternative in &annotation.alternatives {
            let is_known =
                Wanted::of(alternative) != Wanted::Other || self.names.with_python_name(alternative.name).is_some();
            let expanded = match self.aliases.filter(|_| !is_known) {
                Some(_) if !self.complete => return Err(Unfit::Later),
                Some(aliases) => aliases.expand(alternative)?,
                None => None,
            };
            let meaning = Annotation::parse(expanded)?;
            whole.nullable |= meaning.nullable;
            whole
                .alternatives
                .extend(expanded.is_none().then_some(*alternative).into_iter().chain(meaning.alternatives));
        }
        Ok(whole)
    }

    /// The registered type that the C type and the annotation agree on, if there is one.
    fn entry(&self, c: &Declared, annotation: &Annotation) -> Result<Option<&Entry<'_, H>>, Unfit> {
        if c.kind.base == Base::Object
            && c.kind.is_value()
            && c.stars > 0
            && !matches!(c.type_name, "TrObject" | "PyObject")
        {
            return match self.names.with_c_name(c.type_name).next() {
                Some(_) => Err(not_an_object(c).into()),
                None if self.complete => Ok(None),
                None => Err(Unfit::Later),
            };
        }
        let is_typedef = c.kind.scalar().is_some() && !is_standard(c.type_name);
        if !is_typedef && (c.kind.base != Base::Other || c.points_to("TrView")) {
            return Ok(None);
        }
        let entry = match annotation.text {
            None => self.names.assume(c.type_name)?,
            Some(_) => self.names.with_c_name(c.type_name).find(|entry| annotation.names(entry)),
        };
        let is_new_to_c = self.names.with_c_name(c.type_name).next().is_none() && !is_standard(c.type_name);
        let is_new_to_python = annotation.wanted() == Wanted::Other && self.named(annotation).is_none();
        if entry.is_none() && !self.complete && (is_new_to_c || is_new_to_python) {
            return Err(Unfit::Later);
        }
        Ok(entry)
    }

    fn named(&self, annotation: &Annotation) -> Option<&Entry<'_, H>> {
        self.names.with_python_name(annotation.name()?)
    }

    /// The form of a C type that converts by its kind, and whether C has a pointer to it.
    fn builtin(&self, c: &Declared, annotation: &Annotation, role: Role) -> Result<Option<(Form<H>, bool)>, Unfit> {
        let named = self.named(annotation);
        let wanted = if named.is_some() { Wanted::Other } else { annotation.wanted() };
        if c.kind.base == Base::Object && c.kind.is_value() {
            return Ok(Some((Form::Object, false)));
        }
        if let Some(form) = memory(c, wanted, role).filter(|_| c.stars <= 1) {
            return Ok(Some((form, false)));
        }
        let by_reference = c.kind.indirection == Indirection::ConstPointer;
        let is_one = c.points_to_one_number() && wanted != Wanted::Anything && role == Role::Argument(None);
        let Some(scalar) = c.kind.scalar().filter(|_| c.kind.is_value() || by_reference && is_one) else {
            return Ok(None);
        };
        let form = match (wanted, scalar, named) {
            (Wanted::Anything, ..)
            | (Wanted::Float, Scalar::F32 | Scalar::F64, _)
            | (Wanted::Bool, Scalar::Bool, _) => Form::Number(scalar),
            _ if !scalar.is_integer() => return Ok(None),
            (Wanted::Int, ..) => Form::Number(scalar),
            (Wanted::Bool, ..) => Form::Flag(scalar),
            (.., Some(entry @ &Entry { named: Named::Enum(class), .. })) if self.may_stand_for(entry, c) => {
                Form::Enum(class, scalar)
            }
            (Wanted::Other, _, None) if !self.complete && annotation.name().is_some() => return Err(Unfit::Later),
            _ => return Ok(None),
        };
        Ok(Some((form, by_reference)))
    }

    /// Whether an enum may annotate an integer of another name, which must not be some other enum.
    fn may_stand_for(&self, entry: &Entry<H>, c: &Declared) -> bool {
        is_standard(c.type_name) || entry.c_name.is_empty() && self.names.with_c_name(c.type_name).next().is_none()
    }
}

impl<H: Handles> Shape<'_, H> {
    pub fn of(form: Form<H>) -> Self {
        Self { form, nullable: false, by_reference: false, annotation: None }
    }

    /// Whether C can tell that there is no value.
    pub fn has_null(&self) -> bool {
        match self.form {
            Form::Number(_) | Form::Flag(_) | Form::Enum(..) | Form::Converted(_, Some(_)) => self.by_reference,
            Form::Text(Framing::Inline(_)) => false,
            _ => true,
        }
    }
}

/// For a descriptor that was filled by hand.
pub fn not_an_object(c: &Declared) -> Mistake {
    let problem = format!("`{}` points to a registered struct, but its descriptor says TR_KIND_OBJECT", c.text);
    Mistake::new(problem, "use TR_KIND_OTHER, or declare a `TrObject *` if that is what the thunk takes")
}

fn disagreement(c: &Declared, annotation: &Annotation, remedy: impl Into<Box<str>>) -> Mistake {
    let problem = match annotation.text {
        Some(written) => format!("the annotation `{written}` does not fit the C type `{}`", c.text),
        None => format!("the C type `{}` has no conversion", c.text),
    };
    Mistake::new(problem, remedy)
}

/// The form of a C type whose name the module has registered.
fn registered<H: Handles>(entry: &Entry<H>, c: &Declared, role: Role) -> Option<(Form<H>, bool)> {
    let scalar = c.kind.scalar();
    let integer = scalar.filter(|scalar| scalar.is_integer());
    let by_value = c.stars == 0 && c.kind.is_value();
    Some(match (entry.named, role, c.stars) {
        (Named::Enum(class), ..) if by_value => (Form::Enum(class, integer?), false),
        (Named::Enum(class), Role::Argument(None), 1) if c.constant => (Form::Enum(class, integer?), true),
        (Named::Class(class), Role::Argument(None), 1) => (Form::Instance(class), false),
        (Named::Class(class), Role::Result, stars @ (0 | 1)) => (Form::Instance(class), stars == 1),
        (Named::Converter(converter), Role::Argument(None), 1) => (Form::Converted(converter, None), false),
        (Named::Converter(converter), Role::Result, 0) => (Form::Converted(converter, None), false),
        (Named::Converter(converter), Role::Argument(None), _) if by_value => {
            (Form::Converted(converter, Some(scalar.filter(|scalar| scalar.size() == entry.size)?)), false)
        }
        _ => return None,
    })
}

/// The form of text, bytes, buffers and `void`.
fn memory<H: Handles>(c: &Declared, wanted: Wanted, role: Role) -> Option<Form<H>> {
    use {Indirection::*, Wanted::*};
    let writable = c.kind.indirection == Pointer;
    let is_buffer = matches!(wanted, Anything | Buffer | Bytes);
    Some(match (c.kind.base, c.kind.indirection, role, wanted) {
        (Base::Void, Value, Role::Result, Anything | Nothing) => Form::Nothing,
        (Base::Other, _, Role::Argument(None), _) if is_buffer && c.points_to("TrView") => {
            Form::View { writable: !c.constant }
        }
        (Base::CharArray, Value, Role::Member(size), Anything | Str) => Form::Text(Framing::Inline(size as u32)),
        (Base::Text, Value, _, Anything | Str) => Form::Text(Framing::Sized),
        (Base::Bytes, Value, Role::Argument(_), _) if is_buffer => {
            Form::Buffer { item: None, writable, framing: Framing::Sized }
        }
        (Base::Bytes, Value, _, Anything | Bytes) => Form::Bytes(Framing::Sized),
        (Base::Char, ConstPointer, Role::Argument(Some(length)), Anything | Str) => {
            Form::Text(Framing::Counted(length))
        }
        (Base::Void | Base::Char | Base::Scalar(_), Pointer | ConstPointer, Role::Argument(Some(length)), _)
            if is_buffer =>
        {
            let item = c.kind.scalar().filter(|&item| item != Scalar::U8 && c.kind.base != Base::Char);
            Form::Buffer { item, writable, framing: Framing::Counted(length) }
        }
        (Base::Char, Pointer, Role::Argument(_), _) | (Base::Char, _, Role::Argument(Some(_)), _) => return None,
        (Base::Char, Pointer | ConstPointer, _, Anything | Str) => Form::Text(Framing::Terminated),
        (Base::Char, Pointer | ConstPointer, _, Bytes) => Form::Bytes(Framing::Terminated),
        (Base::Char, Pointer | ConstPointer, _, Path) => Form::Path,
        _ => return None,
    })
}
