//! Calls from C to Python. A [`Callback`] is a C prototype with its conversions, and a [`Closure`] gives one a callable.

mod closure;
mod directory;
mod run;

pub use closure::Closure;
pub use run::{release, run};

use super::helper::{Helper, Work};
use super::kinds::{Encoding, HandlePointer, Number, StructPointer, Text};
use super::{Annotation, Argument, Conversion, Param, Role, Scope, Wanted};
use crate::host::{NumberCache, Shared};
use crate::model::ctype::{Base, CType, Indirection, Scalar};
use crate::model::declaration::{Declaration, Declared};
use crate::model::facts::{Fact, Facts, Subject};
use crate::model::signature::{Parameter, Signature};
use crate::runtime::convert::Site;
use crate::runtime::instance::Storage;
use crate::runtime::store::{Attempt, Failure, blame};
use directory::Locator;

pub struct Callback {
    pub helper: Shared<Helper>,
    pub function: *const u8,
    site: Site,
    /// As an annotation.
    pub shown: String,
    locator: Locator,
    /// Whether a struct is copied back.
    has_outputs: bool,
    arguments: Vec<Passed>,
    /// `None` for `void`.
    result: Option<Param>,
}

/// One argument for Python.
struct Passed {
    place: usize,
    form: Form,
    conversion: Conversion,
    /// Spares the commonest arguments from asking their kind.
    number: Option<Number>,
    numbers: NumberCache,
}

/// How C gives it.
enum Form {
    Value,
    /// Through a pointer to one value.
    Pointer,
    /// As a pointer, with a length of this type after it.
    Counted(Scalar),
    Handle(Shared<Storage>),
    StructValue(Shared<Storage>),
    /// A pointer to a struct, which is copied, and if it is not `const` is copied back.
    Struct {
        storage: Shared<Storage>,
        is_written: bool,
    },
}

impl Callback {
    pub fn new(scope: &Shared<Scope>, name: &str, complete: bool) -> Attempt<Self> {
        let helper = scope.helper(name, complete)?;
        let Some((helper, &Work::Callback { function, site, signature })) = helper.as_ref().map(|it| (it, &it.work))
        else {
            refuse!("the module has no callback `{name}`", "register a TR_CALLBACK with TrModule_RegisterCallback")
        };
        let made = Self::plan(scope, helper, (function, site), signature, complete);
        made.map_err(|unfit| unfit.map(|failure| failure.within("callback", name)))
    }

    fn plan(
        scope: &Shared<Scope>,
        helper: &Shared<Helper>,
        (function, site): (*const u8, Site),
        signature: &'static str,
        complete: bool,
    ) -> Attempt<Self> {
        let (signature, declaration) = (Signature::parse(signature)?, &helper.declaration);
        let facts = Facts::parse(signature.facts, declaration, None)?;
        let is_known = |fact, subject| {
            matches!((fact, subject), (Fact::Ignored, Subject::Parameter(_)) | (Fact::Fixed(_), Subject::Failure))
        };
        if let Some(text) = facts.0.iter().find(|it| !is_known(it.fact, it.subject)).map(|it| it.text) {
            refuse!("`{text}` says nothing of a callback", "write `failure = VALUE` or `NAME is ignored`");
        }
        let mut written = signature.parameters.as_ref().map(|all| all.iter());
        let (mut arguments, mut data, mut place) = (Vec::new(), None, 0);
        while let Some(c) = declaration.parameters.get(place) {
            let next = declaration.parameters.get(place + 1);
            let is_listed = |c: &Declared| signature.parameters.iter().flatten().any(|it| it.name == c.name);
            let is_data = c.type_name == "void" && c.stars == 1 && !c.constant;
            let is_counted = !is_data && is_bytes(c) && !scope.has_c_name(c.type_name);
            let length = next.filter(|next| is_counted && next.is_length_of(c) && !is_listed(next));
            if let Some(number) = length.filter(|it| written.is_none() && it.is_ambiguous_after(c)).map(|it| it.text) {
                let text = c.text;
                refuse!(
                    "`{number}` may or may not be the length of `{text}`",
                    "write a signature that leaves it out if it is, and lists it by its C name if it is not"
                );
            }
            match (facts.hides(Subject::Parameter(place)), is_data, data) {
                (true, ..) => {}
                (_, true, None) => data = Some(place),
                (_, true, Some(_)) => {
                    let name = c.name;
                    refuse!("it has more than one `void *`", "mark all but its data, as in `where {name} is ignored`")
                }
                _ => {
                    let (text, parameter) = (c.text, written.as_mut().map(Iterator::next));
                    let Some(annotation) = parameter.map_or(Some(None), |it| it.map(|it| it.annotation)) else {
                        refuse!("the signature has no parameter for `{text}`", "add one, or say that it `is ignored`")
                    };
                    let length = length.and_then(|it| it.ctype.scalar());
                    let passed = Passed::new(scope, (place, c), length, &Annotation::parse(annotation)?, complete);
                    arguments.push(passed.map_err(|it| it.map(|it: Failure| it.within("parameter", c.name)))?);
                    place += usize::from(length.is_some());
                }
            }
            place += 1;
        }
        if let Some(Parameter { name, .. }) = written.and_then(|mut rest| rest.next()) {
            refuse!("C has no parameter for '{name}'", "remove it; the `void *` and lengths are not arguments");
        }
        let result = result(scope, helper, &Annotation::parse(signature.returns)?, complete);
        let result = result.map_err(|it| it.map(|failure| failure.map(|mistake| mistake.at("result"))))?;
        let handle = arguments.iter().find(|it| matches!(it.form, Form::Handle(_))).map(|it| it.place);
        let locator = data.map(Locator::Data).or(handle.map(Locator::Handle)).unwrap_or(Locator::Alone);
        directory::describe(site, locator, helper.result_size, failure(scope, &facts, declaration, &result)?)?;
        let has_outputs = arguments.iter().any(|it| matches!(it.form, Form::Struct { is_written: true, .. }));
        let each: Vec<_> = arguments.iter().map(|it| it.conversion.expected()).collect();
        let returned = result.as_ref().map_or("object".into(), |it| it.conversion.expected());
        let shown = format!("collections.abc.Callable[[{}], {returned}]", each.join(", "));
        Ok(Self { helper: helper.clone(), function, site, shown, locator, has_outputs, arguments, result })
    }

    pub fn takes_data(&self) -> bool {
        matches!(self.locator, Locator::Data(_))
    }

    /// The class of the handle by which it finds its callable, if it has no data and takes one.
    pub fn found_by(&self) -> Option<&Shared<Storage>> {
        let Locator::Handle(place) = self.locator else { return None };
        self.arguments.iter().find(|it| it.place == place)?.conversion.kind.storage()
    }
}

fn is_bytes(c: &Declared) -> bool {
    c.stars == 1 && (c.ctype.base == Base::Void || c.ctype.number_size() == Some(1))
}

impl Passed {
    fn new(
        scope: &Shared<Scope>,
        (place, c): (usize, &Declared),
        length: Option<Scalar>,
        annotation: &Annotation<'static>,
        complete: bool,
    ) -> Attempt<Self> {
        let (text, role) = (c.text, Role::Result(false));
        let by_value = |base| Declared { ctype: CType { base, indirection: Indirection::Value }, stars: 0, ..*c };
        let class = scope.class_of(c, annotation, complete)?;
        let (form, conversion) = match (length, class) {
            (Some(length), _) => {
                let is_text = c.ctype.base == Base::Char && annotation.wanted() != Wanted::Bytes;
                let whole =
                    Declared { type_name: "TrText", ..by_value(if is_text { Base::Text } else { Base::Bytes }) };
                (Form::Counted(length), scope.pair(&whole, annotation, role, complete)?)
            }
            (_, Some(storage)) => {
                let is_by_value = storage.handles.is_none() && c.stars == 0;
                let pointer = Declared { stars: c.stars + usize::from(is_by_value), ..*c };
                let conversion = scope.pair(&pointer, annotation, Role::Argument(None), complete)?;
                if storage.handles.is_some() {
                    (Form::Handle(storage), conversion)
                } else {
                    storage.check_copyable(text)?;
                    (
                        if is_by_value {
                            Form::StructValue(storage)
                        } else {
                            Form::Struct { storage, is_written: !c.constant }
                        },
                        conversion,
                    )
                }
            }
            _ if c.points_to_one_number() || c.stars == 1 && scope.has_c_name(c.type_name) => {
                if annotation.text.is_none() && c.ctype.is_number() || !c.constant {
                    refuse!(
                        "`{text}` may be an array, or a place for an answer",
                        "if C gives one value to read there, declare it `const` and annotate it with its type"
                    );
                }
                (Form::Pointer, scope.pair(&by_value(c.ctype.base), annotation, role, complete)?)
            }
            _ if c.ctype.base == Base::Char && c.stars == 1 && !c.constant => {
                refuse!("`{text}` may be a buffer for the callback to fill", "declare it `const` if it is text")
            }
            _ => (Form::Value, scope.pair(c, annotation, role, complete)?),
        };
        Ok(Self { place, form, number: conversion.downcast().copied(), conversion, numbers: NumberCache::default() })
    }
}

fn result(
    scope: &Shared<Scope>,
    helper: &Helper,
    annotation: &Annotation<'static>,
    complete: bool,
) -> Attempt<Option<Param>> {
    let c = &helper.declaration.result;
    if c.ctype.base == Base::Void && c.ctype.is_value() {
        return scope.pair(c, annotation, Role::Result(false), complete).map(|_| None);
    }
    // A struct by value converts as a pointer to it does, and is then copied.
    let copied = scope.class_of(c, annotation, complete)?.filter(|it| it.handles.is_none() && c.stars == 0);
    copied.as_ref().map(|storage| storage.check_copyable(c.text)).transpose()?;
    let c = &Declared { stars: c.stars + usize::from(copied.is_some()), ..*c };
    let conversion = scope.pair(c, annotation, Role::Argument(None), complete)?;
    let (text, size) = (c.text, copied.as_ref().map_or(conversion.c.extent.size, |storage| storage.extent.size));
    let is_known =
        conversion.kind.is_writable() || conversion.is::<HandlePointer>() || conversion.is::<StructPointer>();
    let is_text =
        conversion.c.is_plain_pointer && conversion.downcast::<Text>().is_some_and(|it| it.encoding != Encoding::Path);
    let is_inner_pointer = conversion.is::<StructPointer>() && copied.is_none();
    if !(is_known || is_text)
        || is_inner_pointer
        || size != helper.result_size
        || copied.is_some() && conversion.nullable
    {
        refuse!("a callback cannot return `{text}`", "return a number, `const char *`, a handle or a plain struct");
    }
    Param::new(Parameter::named("result"), conversion, 0, complete).map(Some)
}

/// What C gets when the callable raises, as it lies in memory.
fn failure(scope: &Scope, facts: &Facts, declaration: &Declaration, result: &Option<Param>) -> Attempt<u64> {
    let stated =
        facts.about(Subject::Failure).find_map(|it| if let Fact::Fixed(text) = it { Some(text) } else { None });
    let number = result.as_ref().and_then(|it| it.conversion.c.scalar);
    match (stated, number) {
        (None, None) => Ok(0),
        (None, Some(_)) => {
            let text = declaration.result.text;
            refuse!(
                "nothing says what `{text}` returns if Python raises",
                "add `where failure = 0`, or the value that stops C"
            )
        }
        (Some(_), None) => refuse!("only a number has a value for failure", "drop `failure`; C gets zeros"),
        (Some(text), Some(scalar)) => {
            let remedy = "give a number that the C result can hold";
            let value = scope.constant(text, scalar).map_err(|raised| blame(raised, text, remedy))?;
            Ok(Argument::written(|it| Number(scalar).write(it, value)).bits())
        }
    }
}
