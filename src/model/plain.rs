//! A short cut to the [`Plan`] of a function that is spelled in the commonest way.
//!
//! Importing a module checks every function, and most take numbers, text, objects and registered structs, one C
//! parameter each. This reads such a signature and its declaration side by side, in one pass. It finds no mistakes:
//! whatever it is not sure of it leaves to [`plan`](super::plan::plan). The fuzz target checks that the two agree.

use super::declaration::{Declared, Prototype, is_fundamental, is_qualifier, is_standard};
use super::expression::{MAX_NESTING, is_keyword};
use super::flags::Flags;
use super::form::{Form, Framing, Role, Scope, Shape};
use super::kind::*;
use super::names::{Handles, Named};
use super::plan::{Input, Plan, Receiver, check_result};
use super::signature::{MAX_TEXT, Parameter, Passing};
use super::words::ascii_word;

/// Fills an empty plan. `written` is what follows the name in the signature.
#[inline]
pub fn fill<'a, H: Handles>(
    plan: &mut Plan<'a, H>,
    scope: Scope<'_, 'a, H>,
    written: &'a str,
    prototype: Prototype<'a>,
    receiver: Receiver<H>,
    flags: Flags,
) -> Option<()> {
    let (mut c, mut python, is_bare) = (Reader::new(prototype.text), Reader::new(written), written.is_empty());
    ensure(prototype.text.len() <= MAX_TEXT && (is_bare || python.eat("(")))?;
    plan.declared = c.declared(prototype.result)?;
    ensure(c.eat("("))?;
    // The last parameter, if a length after it would make it an array.
    let (mut pointer, mut passing) = (None, Passing::Either);
    for (place, &kind) in prototype.kinds.iter().enumerate() {
        ensure(place == 0 || c.eat(", "))?;
        let declared = c.declared(kind)?;
        if place == 0 && declared.points_to("TrCall") {
            plan.takes_call = true;
            continue;
        }
        let is_receiver = plan.inputs.is_empty() && !matches!(receiver, Receiver::None);
        let (parameter, annotation) = if is_bare {
            (Parameter::named(declared.name), None)
        } else {
            python.separator(&mut plan.inputs, &mut passing)?;
            let (parameter, annotation) = python.parameter(passing)?;
            ensure(may_follow(&plan.inputs, &parameter))?;
            (parameter, annotation)
        };
        let is_renamed = !is_bare && !is_receiver && parameter.name != declared.name;
        ensure(!is_renamed || !has_word(prototype.text, parameter.name))?;
        ensure(!is_bare && !is_renamed || pointer.is_none_or(|pointer| !may_be_length(declared, pointer)))?;
        ensure(!is_keyword(parameter.name))?;
        let mut shape = if is_receiver {
            ensure(parameter.passing == Passing::Either && annotation.is_none() && parameter.default.is_none())?;
            receive(receiver, &declared)?
        } else {
            pair(scope, &declared, annotation, Role::Argument(None))?
        };
        shape.nullable |= annotation.is_none() && parameter.default == Some("None") && shape.has_null();
        let may_be_array = match shape.form {
            Form::Instance(_) => !is_receiver && declared.name.ends_with('s'),
            form => matches!(form, Form::Text(Framing::Terminated)),
        };
        pointer = may_be_array.then_some(declared);
        plan.inputs.push(Input { parameter, shape, place, is_owner: false });
    }
    ensure((!prototype.kinds.is_empty() || c.eat("void")) && c.rest == b")")?;
    ensure(!plan.inputs.is_empty() || matches!(receiver, Receiver::None))?;
    let returns = if is_bare { None } else { python.ending(&mut plan.inputs, passing)? };
    plan.returns = returns.map(|returns| returns.text);
    plan.result = pair(scope, &plan.declared, returns, Role::Result)?;
    check_result(&plan.declared, &plan.result, plan.takes_call, flags).ok()
}

fn ensure(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// `name` or `name[...]`, and perhaps `| None`.
#[derive(Clone, Copy)]
struct Annotation<'a> {
    text: &'a str,
    name: &'a str,
    has_subscript: bool,
    nullable: bool,
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn new(text: &'a str) -> Self {
        Self { text, rest: text.as_bytes() }
    }

    #[inline(always)]
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    /// What has been read since `start` was the rest.
    #[inline(always)]
    fn since(&self, start: &[u8]) -> &'a str {
        self.text.get(self.text.len() - start.len()..self.text.len() - self.rest.len()).unwrap_or_default()
    }

    #[inline(always)]
    fn name(&mut self) -> Option<&'a str> {
        let (start, length) = (self.rest, ascii_word(self.rest));
        self.rest = &start[length..];
        (length > 0 && !start[0].is_ascii_digit()).then(|| self.since(start))
    }

    /// The name of a struct, or a standard one.
    #[inline(always)]
    fn type_name(&mut self, kind: u8) -> Option<&'a str> {
        // The kind tells what to expect, which is quicker to see than to look up.
        Some(match kind {
            TR_KIND_OTHER => {
                self.eat("struct ");
                self.name()?
            }
            TR_KIND_DOUBLE if self.eat("double ") => "double",
            TR_KIND_INT32 if self.eat("int ") => "int",
            TR_KIND_INT64 if self.eat("int64_t ") => "int64_t",
            TR_KIND_BOOL if self.eat("bool ") => "bool",
            TR_KIND_VOID if self.eat("void ") => "void",
            TR_KIND_OBJECT if self.eat("TrObject ") => "TrObject",
            _ => self.name().filter(|name| is_standard(name))?,
        })
    }

    /// `TYPE name` or `const TYPE *name`, with the star on either side of the space.
    #[inline(always)]
    fn declared(&mut self, kind: u8) -> Option<Declared<'a>> {
        let (start, constant) = (self.rest, self.eat("const "));
        let (type_name, kind) = (self.type_name(kind)?, Kind::decode(kind)?);
        loop {
            self.eat(" ");
            let stars = usize::from(self.eat("* ") || self.eat("*"));
            let name = self.name()?;
            if !is_fundamental(name) {
                ensure(!is_qualifier(name))?;
                return Some(Declared { text: self.since(start), kind, type_name, name, stars, constant });
            }
            ensure(stars == 0)?;
        }
    }

    #[inline(always)]
    fn annotation(&mut self) -> Option<Annotation<'a>> {
        let (start, name) = (self.rest, self.name()?);
        let has_subscript = self.eat("[");
        if has_subscript {
            ensure(!matches!(name, "Union" | "Optional" | "Annotated"))?;
            self.rest = after_subscript(self.rest)?;
        }
        let nullable = self.eat(" | None");
        Some(Annotation { text: self.since(start), name, has_subscript, nullable })
    }

    #[inline(always)]
    fn parameter(&mut self, passing: Passing) -> Option<(Parameter<'a>, Option<Annotation<'a>>)> {
        let name = self.name()?;
        let annotation = if self.eat(": ") { Some(self.annotation()?) } else { None };
        let default = if self.eat(" = ") || self.eat("=") { Some(self.default()?) } else { None };
        Some((Parameter { name, passing, annotation: annotation.map(|it| it.text), default }, annotation))
    }

    /// A name, a number, or a string with no escape.
    fn default(&mut self) -> Option<&'a str> {
        let length = match *self.rest {
            [quote @ (b'\'' | b'"'), ref rest @ ..] => {
                2 + rest.iter().position(|&byte| byte == quote || byte == b'\\').filter(|&end| rest[end] == quote)?
            }
            ref all => {
                all.iter().position(|&byte| !(byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-')))?
            }
        };
        let start = self.rest;
        self.rest = &start[length..];
        Some(self.since(start)).filter(|default| !matches!(*default, "" | "..."))
    }

    /// A `/` after the parameters so far, if there is one and it may be there.
    #[inline(always)]
    fn slash<H: Handles>(&mut self, inputs: &mut [Input<H>], passing: Passing) {
        let is_due = passing == Passing::Either && inputs.first().is_some_and(|it| it.parameter.passing == passing);
        if is_due && self.eat(", /") {
            inputs.iter_mut().for_each(|input| input.parameter.passing = Passing::PositionalOnly);
        }
    }

    /// What comes before a parameter.
    #[inline(always)]
    fn separator<H: Handles>(&mut self, inputs: &mut [Input<H>], passing: &mut Passing) -> Option<()> {
        self.slash(inputs, *passing);
        ensure(inputs.is_empty() || self.eat(", "))?;
        if *passing == Passing::Either && self.eat("*, ") {
            *passing = Passing::KeywordOnly;
        }
        Some(())
    }

    /// What follows the last parameter, and the result's annotation in that.
    fn ending<H: Handles>(&mut self, inputs: &mut [Input<H>], passing: Passing) -> Option<Option<Annotation<'a>>> {
        self.slash(inputs, passing);
        ensure(self.eat(")"))?;
        let returns = if self.eat(" -> ") { Some(self.annotation()?) } else { None };
        self.rest.is_empty().then_some(returns)
    }
}

/// What follows the bracket that closes a list of names and of such lists.
#[inline(never)]
fn after_subscript(text: &[u8]) -> Option<&[u8]> {
    ensure(!matches!(text.first()?, b' ' | b']'))?;
    let mut depth = 1;
    for (index, byte) in text.iter().enumerate() {
        match byte {
            b']' if depth == 1 => return Some(&text[index + 1..]),
            b']' => depth -= 1,
            b'[' if depth < MAX_NESTING => depth += 1,
            _ => ensure(byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b',' | b' ' | b'|'))?,
        }
    }
    None
}

#[inline(never)]
fn has_word(text: &str, word: &str) -> bool {
    text.as_bytes().split(|byte| matches!(byte, b' ' | b',' | b'*' | b'(' | b')')).any(|each| each == word.as_bytes())
}

#[inline(never)]
fn may_be_length(c: Declared, pointer: Declared) -> bool {
    c.measures(&pointer) || c.is_size_t()
}

#[inline(always)]
fn may_follow<H: Handles>(earlier: &[Input<H>], next: &Parameter) -> bool {
    let needs_default =
        next.passing == Passing::Either && earlier.last().is_some_and(|it| it.parameter.default.is_some());
    (next.default.is_some() || !needs_default) && earlier.iter().all(|it| it.parameter.name != next.name)
}

#[inline(always)]
fn receive<'a, H: Handles>(receiver: Receiver<H>, c: &Declared) -> Option<Shape<'a, H>> {
    Some(Shape::of(match (receiver, c.kind.base, c.stars) {
        (Receiver::Instance(class_of), Base::Other, 1) => Form::Instance(class_of(c.type_name)?),
        (Receiver::Class, Base::Object, _) if c.kind.is_value() => Form::Object,
        _ => return None,
    }))
}

#[inline(always)]
fn pair<'a, H: Handles>(
    scope: Scope<'_, 'a, H>,
    c: &Declared,
    annotation: Option<Annotation<'a>>,
    role: Role,
) -> Option<Shape<'a, H>> {
    let name = annotation.map(|it| it.name);
    let names_builtin = |builtin| name.is_none_or(|it| it == builtin && !scope.names.hides(it));
    let mut nullable = annotation.is_some_and(|it| it.nullable);
    ensure(c.kind.base == Base::Object || annotation.is_none_or(|it| !it.has_subscript))?;
    let form = match (c.kind.base, c.kind.indirection, c.stars) {
        (Base::Scalar(scalar), Indirection::Value, 0) => {
            let fits = match scalar {
                Scalar::F32 | Scalar::F64 => names_builtin("float"),
                Scalar::Bool => names_builtin("bool"),
                _ => names_builtin("int"),
            };
            (fits && !nullable).then_some(Form::Number(scalar))?
        }
        (Base::Void, Indirection::Value, 0) if role == Role::Result && matches!(name, None | Some("None")) => {
            nullable = name.is_some();
            Form::Nothing
        }
        (Base::Char, Indirection::ConstPointer, 1) if names_builtin("str") => Form::Text(Framing::Terminated),
        (Base::Text, Indirection::Value, 0) if names_builtin("str") => Form::Text(Framing::Sized),
        (Base::Object, Indirection::Value, _) if name != Some("None") => Form::Object,
        (Base::Other, Indirection::Value, stars) if stars == usize::from(role != Role::Result) => {
            ensure(c.type_name != "TrView")?;
            let entry = match name {
                None => scope.names.assume(c.type_name).ok()?,
                Some(name) => scope.names.with_c_name(c.type_name).next().filter(|it| it.python_name == name),
            };
            let Named::Class(class) = entry?.named else { return None };
            Form::Instance(class)
        }
        _ => return None,
    };
    Some(Shape { nullable, annotation: annotation.map(|it| it.text), ..Shape::of(form) })
}
