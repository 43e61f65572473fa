//! Matching a whole signature to a whole C declaration. Whatever disagrees is found here, before any call.

use super::declaration::{Declaration, Declared};
use super::expression::is_keyword;
use super::flags::*;
use super::form::{Annotation, Form, Framing, Role, Scope, Shape, Wanted};
use super::kind::{Base, Indirection, Kind, Scalar};
use super::mistake::Mistake;
use super::names::{Handles, Unfit};
use super::signature::{Parameter, Parameters, Passing, Signature};
use crate::refuse;
use smallvec::SmallVec;

/// What a function's first parameter is.
#[derive(Clone, Copy)]
pub enum Receiver<'a, H: Handles> {
    None,
    /// An instance. Each class that it may be taken as, nearest first, with the name of its struct.
    Instance(&'a dyn Fn(&str) -> Option<H::Class>),
    /// An instance of a slot-level type, whose struct is the object.
    Foreign,
    Class,
}

pub struct Input<'a, H: Handles> {
    pub parameter: Parameter<'a>,
    pub shape: Shape<'a, H>,
    /// Its place among the C parameters.
    pub place: usize,
    /// Whether it must be an instance of the type that the method belongs to.
    pub is_owner: bool,
}

type Inputs<'a, H> = SmallVec<[Input<'a, H>; 6]>;

pub struct Plan<'a, H: Handles> {
    pub takes_call: bool,
    pub inputs: Inputs<'a, H>,
    /// Pointers that the function fills, by their place among the C parameters.
    pub outputs: Vec<(usize, Shape<'a, H>)>,
    pub result: Shape<'a, H>,
}

struct Matcher<'s, 'a, H: Handles> {
    scope: Scope<'s, 'a, H>,
    declaration: &'s Declaration<'a>,
    written: Option<&'s Parameters<'a>>,
    receiver: Receiver<'s, H>,
    inputs: Inputs<'a, H>,
    outputs: Vec<usize>,
}

pub fn plan<'a, H: Handles>(
    scope: Scope<'_, 'a, H>,
    signature: &Signature<'a>,
    declaration: &Declaration<'a>,
    receiver: Receiver<H>,
    flags: Flags,
) -> Result<Plan<'a, H>, Unfit> {
    let written = signature.parameters.as_ref();
    let mut matcher = Matcher { scope, declaration, written, receiver, inputs: SmallVec::new(), outputs: Vec::new() };
    let takes_call = declaration.parameters.first().is_some_and(|first| first.points_to("TrCall"));
    let mut place = usize::from(takes_call);
    while place < declaration.parameters.len() {
        place += matcher.step(place)?;
    }
    matcher.finish()?;
    let (result, outputs) = matcher.results(signature.returns).map_err(|unfit| unfit.map(in_result))?;
    check_result(&declaration.result, &result, takes_call, flags).map_err(in_result)?;
    Ok(Plan { takes_call, inputs: matcher.inputs, outputs, result })
}

fn in_result(mistake: Mistake) -> Mistake {
    mistake.at("result")
}

impl<'a, H: Handles> Matcher<'_, 'a, H> {
    /// Matches the C parameter at `place`, and says how many C parameters that used.
    fn step(&mut self, place: usize) -> Result<usize, Unfit> {
        let c = &self.declaration.parameters[place];
        let parameter = match self.written {
            Some(written) => written.get(self.inputs.len()).copied(),
            None => Some(Parameter::named(c.name)),
        };
        let annotation = Annotation::parse(parameter.and_then(|parameter| parameter.annotation))?;
        let is_receiver = self.inputs.is_empty() && !matches!(self.receiver, Receiver::None);
        if !is_receiver && self.is_output(c, parameter, &annotation) && !self.is_array(place) {
            self.outputs.push(place);
            return Ok(1);
        }
        let Some(parameter) = parameter else {
            let text = c.text;
            let lacks_receiver = !matches!(self.receiver, Receiver::None)
                && !self.inputs.first().is_some_and(|first| matches!(first.parameter.name, "self" | "cls"));
            let remedy = if lacks_receiver { "list `self` or `cls` first" } else { "add one" };
            refuse!("the signature has no parameter for `{text}`", "{remedy}, or register the bare name");
        };
        let length = self.length_after(place)?;
        let shape = Shape { annotation: parameter.annotation, ..Shape::of(Form::Object) };
        let input = Input { parameter, shape, place, is_owner: false };
        let input = if is_receiver { self.receive(c, input) } else { self.input(c, input, &annotation, length) };
        self.inputs.push(input.map_err(|unfit| unfit.map(|mistake| mistake.within("parameter", parameter.name)))?);
        Ok(1 + usize::from(length.is_some()))
    }

    /// Whether a length follows the pointer, which then cannot stand for one value.
    fn is_array(&self, place: usize) -> bool {
        matches!(&self.declaration.parameters[place..], [c, next, ..] if c.stars > 0 && next.measures(c))
    }

    /// An output is a pointer to one value that a written signature leaves out.
    fn is_output(&self, c: &Declared, parameter: Option<Parameter>, annotation: &Annotation) -> bool {
        let holds_one = match c.kind.base {
            Base::Scalar(_) => c.points_to_one_number(),
            Base::Object | Base::Text | Base::Bytes => true,
            _ => false,
        };
        let is_registered = || self.scope.names.with_c_name(c.type_name).any(|entry| entry.size != 0);
        let is_taken = || {
            parameter.is_some_and(|parameter| parameter.name == c.name)
                || annotation.wanted() == Wanted::Buffer && !self.has_c_name(parameter)
        };
        self.written.is_some()
            && c.kind.indirection == Indirection::Pointer
            && holds_one
            && !is_registered()
            && !is_taken()
    }

    fn has_c_name(&self, parameter: Option<Parameter>) -> bool {
        parameter.is_some_and(|parameter| self.declaration.parameters.iter().any(|c| c.name == parameter.name))
    }

    /// Whether a written signature has it by its C name.
    fn is_listed(&self, c: &Declared) -> bool {
        self.written.is_some_and(|written| written.iter().any(|each| each.name == c.name))
    }

    /// Whether it could point to a run of numbers or bytes.
    fn has_items(&self, c: &Declared) -> bool {
        !c.kind.is_value()
            && (c.kind.scalar().is_some() || c.kind.base == Base::Void)
            && self.scope.names.with_c_name(c.type_name).next().is_none()
    }

    /// The type of the next C parameter, if that is the length of what this one points to.
    fn length_after(&self, place: usize) -> Result<Option<Scalar>, Mistake> {
        let [c, next, ..] = &self.declaration.parameters[place..] else { return Ok(None) };
        if !self.has_items(c) {
            return Ok(None);
        }
        let is_text = c.kind == Kind { base: Base::Char, indirection: Indirection::ConstPointer };
        if is_text && self.written.is_none() && next.is_ambiguous_after(c) {
            let (text, number) = (c.text, next.text);
            refuse!(
                "`{number}` may or may not be the length of `{text}`",
                "name it `size` if it is, and otherwise list it by its C name in a written signature"
            );
        }
        let length = next.kind.scalar().filter(|_| !self.is_listed(next) && next.is_length_of(c));
        if let (Some(_), Some(third)) = (length, self.declaration.parameters.get(place + 2)) {
            self.check_after_length(c, third)?;
        }
        Ok(length)
    }

    /// Python must not choose a number by which C multiplies a length.
    fn check_after_length(&self, pointer: &Declared, c: &Declared) -> Result<(), Mistake> {
        let (pointer_text, text) = (pointer.text, c.text);
        if c.is_factor_after(pointer) {
            refuse!(
                "`{text}` multiplies the length of `{pointer_text}`",
                "wrap the function in one that takes a single length in bytes"
            );
        }
        if pointer.kind.base == Base::Void && c.is_length_of(pointer) && !self.is_listed(c) {
            refuse!(
                "`{text}` may or may not multiply the length of `{pointer_text}`",
                "wrap the function if it does, and otherwise list it by its C name in a written signature"
            );
        }
        Ok(())
    }

    fn receive(&self, c: &Declared, mut input: Input<'a, H>) -> Result<Input<'a, H>, Unfit> {
        let (text, is_object) = (c.text, c.kind.base == Base::Object && c.kind.is_value());
        if input.parameter.passing > Passing::Either || input.parameter.default.is_some() {
            refuse!("a method's first parameter is `self` or `cls`", "make it positional, with no default");
        }
        input.shape.annotation = None;
        match self.receiver {
            Receiver::Class if is_object => {}
            Receiver::Class => refuse!("a class method cannot take `{text}` first", "take `TrObject *cls`"),
            Receiver::Instance(class_of) if !is_object => match class_of(c.type_name).filter(|_| c.stars == 1) {
                Some(class) => input.shape.form = Form::Instance(class),
                None => refuse!(
                    "`{text}` is not this type's struct or a base's",
                    "take a pointer to that struct first, or pass TR_STATIC_METHOD"
                ),
            },
            _ if is_object || c.kind.base == Base::Other && c.stars == 1 => input.is_owner = true,
            _ => refuse!("`{text}` is not an instance", "take a pointer to this type's struct first"),
        }
        Ok(input)
    }

    fn input(
        &self,
        c: &Declared,
        mut input: Input<'a, H>,
        annotation: &Annotation<'a>,
        length: Option<Scalar>,
    ) -> Result<Input<'a, H>, Unfit> {
        let (Parameter { name, passing, default, .. }, text) = (input.parameter, c.text);
        if name != c.name && self.has_c_name(Some(input.parameter)) {
            refuse!("it stands where C has `{text}`, but C has its name elsewhere", "list them in the same order");
        }
        let own = self.inputs.first().map(|first| &self.declaration.parameters[first.place]);
        input.is_owner = matches!(self.receiver, Receiver::Foreign)
            && own.is_some_and(|own| own.kind.base == Base::Other && c.points_to(own.type_name));
        if input.is_owner && !annotation.nullable {
            return Ok(input);
        }
        let lists_length = || {
            length.is_none()
                && self.declaration.parameters.get(input.place + 1).is_some_and(|next| next.is_length_of(c))
                && self.has_items(c)
                && matches!(annotation.wanted(), Wanted::Anything | Wanted::Buffer)
        };
        input.shape = match self.scope.pair(c, annotation, Role::Argument(length)) {
            Err(Unfit::Wrong(_)) if lists_length() => {
                let length = self.declaration.parameters[input.place + 1].name;
                refuse!("`{text}` and its length are one argument", "leave `{length}` out of the signature")
            }
            paired => paired?,
        };
        if input.shape.by_reference && self.is_array(input.place) {
            let annotation = annotation.text.unwrap_or_default();
            refuse!(
                "`{text}` is followed by a length, so it is not one `{annotation}`",
                "annotate it `Buffer` and leave the length out, or rename the length"
            );
        }
        let is_struct = matches!(input.shape.form, Form::Instance(_) | Form::Converted(_, None));
        if is_struct && self.written.is_none() && name.ends_with('s') && self.is_array(input.place) {
            refuse!(
                "`{text}` reads like an array, but C would get one struct",
                "take a `TrObject *` and use TR_AS on each item, or write a signature to say that one is meant"
            );
        }
        let is_object = matches!(input.shape.form, Form::Object);
        input.shape.nullable |= default == Some("None") && annotation.text.is_none() && input.shape.has_null();
        if passing.is_extra() && !is_object {
            refuse!("it collects arguments, which `{text}` cannot hold", "take a `TrObject *`");
        }
        if input.parameter.is_omittable() && (!input.shape.has_null() || input.shape.nullable && !is_object) {
            refuse!(
                "`{text}` cannot tell that it was left out",
                "take a `TrObject *`, or a pointer that is never None"
            );
        }
        Ok(input)
    }

    fn finish(&mut self) -> Result<(), Mistake> {
        if let Some(extra) = self.written.and_then(|written| written.get(self.inputs.len())) {
            let (name, function) = (extra.name, self.declaration.result.name);
            refuse!(
                "the C function `{function}` has no parameter for '{name}'",
                "remove it, or add it in C; what looks like a length or an output is an argument only by its C name"
            );
        }
        if self.inputs.is_empty() && !matches!(self.receiver, Receiver::None) {
            refuse!("it has no parameter for `self`", "take a pointer to the struct first, or pass TR_STATIC_METHOD");
        }
        // Where C gives no name that Python could pass it by, an argument goes by position.
        let is_nameless = |input: &Input<H>| input.parameter.name.is_empty() || is_keyword(input.parameter.name);
        let positional = self.inputs.iter().rposition(is_nameless).map_or(0, |last| last + 1);
        for input in &mut self.inputs[..positional] {
            input.parameter.passing = Passing::PositionalOnly;
            if is_nameless(input) {
                input.parameter.name = "";
            }
        }
        Ok(())
    }

    /// Shares the return annotation out between the C result and the outputs.
    #[allow(clippy::type_complexity, reason = "the two fields of the plan")]
    fn results(&self, returns: Option<&'a str>) -> Result<(Shape<'a, H>, Vec<(usize, Shape<'a, H>)>), Unfit> {
        let (c, annotation) = (&self.declaration.result, Annotation::parse(returns)?);
        let Some(&first) = self.outputs.first() else {
            return Ok((self.scope.pair(c, &annotation, Role::Result)?, Vec::new()));
        };
        let is_void = c.kind.base == Base::Void && c.kind.is_value();
        let count = self.outputs.len() + usize::from(!is_void);
        let parts = match annotation.alternatives[..] {
            _ if count == 1 => returns.into_iter().collect(),
            [only] if only.short_name().eq_ignore_ascii_case("tuple") && !annotation.nullable => {
                only.arguments().unwrap_or_default()
            }
            _ => SmallVec::new(),
        };
        if parts.len() != count {
            let (text, whole) = (self.declaration.parameters[first].text, returns.unwrap_or("missing"));
            refuse!(
                "`{text}` is not in the signature, so it is an output and there are {count} results, but the \
                 annotation is `{whole}`",
                "annotate each result, several as `tuple[...]`, or give that parameter its C name in the signature"
            );
        }
        let mut parts = parts.into_iter();
        let mut pair = |c: &Declared, annotated: bool| {
            self.scope.pair(c, &Annotation::parse(if annotated { parts.next() } else { None })?, Role::Result)
        };
        let result = pair(c, !is_void)?;
        let outputs = self.outputs.iter().map(|&place| {
            let pointer = self.declaration.parameters[place];
            let kind = Kind { indirection: Indirection::Value, ..pointer.kind };
            let shape = pair(&Declared { kind, stars: 0, ..pointer }, true)?;
            if shape.nullable && !shape.has_null() {
                let (text, whole) = (pointer.text, returns.unwrap_or_default());
                refuse!("the annotation `{whole}` admits None, which `{text}` cannot hold", "drop `None`");
            }
            Ok((place, shape))
        });
        Ok((result, outputs.collect::<Result<_, Unfit>>()?))
    }
}

#[inline]
fn check_result<H: Handles>(c: &Declared, shape: &Shape<H>, takes_call: bool, flags: Flags) -> Result<(), Mistake> {
    let text = c.text;
    let is_memory = matches!(shape.form, Form::Text(_) | Form::Bytes(_) | Form::Path);
    let is_pointer = is_memory || shape.by_reference || matches!(shape.form, Form::Object | Form::Nothing);
    if flags.has(TR_RESULT_OWNED | TR_RESULT_BORROWED) && !is_memory {
        refuse!("`{text}` returns no text or bytes", "drop TR_RESULT_OWNED or TR_RESULT_BORROWED");
    }
    if c.kind.indirection == Indirection::Pointer
        && matches!(shape.form, Form::Text(Framing::Terminated) | Form::Bytes(Framing::Terminated) | Form::Path)
        && !flags.has(TR_RESULT_OWNED | TR_RESULT_BORROWED)
    {
        refuse!("`{text}` does not say who frees its result", "pass TR_RESULT_OWNED or TR_RESULT_BORROWED");
    }
    if let Some(annotation) = shape.annotation.filter(|_| shape.nullable && !is_pointer && !takes_call) {
        refuse!(
            "the annotation `{annotation}` admits None, which `{text}` cannot return",
            "drop `None`, or take a `TrCall *` and use TrCall_Return"
        );
    }
    Ok(())
}
