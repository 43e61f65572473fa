//! Matching a whole signature to a whole C declaration. Whatever disagrees is found here, before any call.

use super::declaration::{Declaration, Declared};
use super::expression::{Alternative, is_keyword};
use super::flags::*;
use super::form::{Annotation, Form, Framing, Role, Scope, Shape, Wanted, not_an_object};
use super::kind::{Base, Indirection, Kind, Scalar};
use super::mistake::Mistake;
use super::names::{Handles, Unfit};
use super::reach::points_to_items;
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

pub(super) struct Matcher<'s, 'a, H: Handles> {
    pub scope: Scope<'s, 'a, H>,
    pub declaration: &'s Declaration<'a>,
    pub written: Option<&'s Parameters<'a>>,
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
    let respelled = declaration.has_macros.then(|| respell(scope, declaration, receiver)).transpose()?;
    let declaration = respelled.as_ref().unwrap_or(declaration);
    let mut matcher = Matcher { scope, declaration, written, receiver, inputs: SmallVec::new(), outputs: Vec::new() };
    let takes_call = declaration.parameters.first().is_some_and(|first| first.points_to("TrCall"));
    let mut place = usize::from(takes_call);
    while place < declaration.parameters.len() {
        place += matcher.step(place)?;
    }
    matcher.finish()?;
    matcher.check_reach()?;
    let (result, outputs) = matcher.results(signature.returns).map_err(|unfit| unfit.map(in_result))?;
    check_result(&declaration.result, &result, takes_call, flags).map_err(in_result)?;
    Ok(Plan { takes_call, inputs: matcher.inputs, outputs, result })
}

/// The declaration with each type under the name that the module knows it by.
#[cold]
fn respell<'a, H: Handles>(
    scope: Scope<H>,
    declaration: &Declaration<'a>,
    receiver: Receiver<H>,
) -> Result<Declaration<'a>, Unfit> {
    let is_known = |name: &str| {
        scope.names.with_c_name(name).next().is_some()
            || matches!(receiver, Receiver::Instance(class_of) if class_of(name).is_some())
    };
    let mut declaration = declaration.clone();
    for c in declaration.parameters.iter_mut().chain([&mut declaration.result]) {
        match c.as_written(is_known) {
            Some(written) if is_known(written.type_name) => *c = written,
            Some(_) if !scope.complete => return Err(Unfit::Later),
            _ => {}
        }
    }
    Ok(declaration)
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
        if !is_receiver && self.is_output(c, parameter, &annotation) {
            if !self.is_array(place) {
                self.outputs.push(place);
                return Ok(1);
            } else if self.length_after(place)?.is_none() {
                let text = c.text;
                refuse!(
                    "`{text}` goes with a count, so it is not one output",
                    "wrap the function in one that gives C the room that it needs"
                );
            }
        }
        let Some(parameter) = parameter else {
            let text = c.text;
            let lacks_receiver = !matches!(self.receiver, Receiver::None)
                && !self.inputs.first().is_some_and(|first| matches!(first.parameter.name, "self" | "cls"));
            let follows_pointer = self.arguments().iter().any(|it| points_to_items(&it.shape));
            let remedy = if lacks_receiver {
                "list `self` or `cls` first"
            } else if follows_pointer || !self.outputs.is_empty() {
                "wrap the function if that says how far C goes in a pointer, and only otherwise add one"
            } else {
                "add one"
            };
            refuse!("the signature has no parameter for `{text}`", "{remedy}");
        };
        let length = self.length_after(place)?;
        let shape = Shape { annotation: parameter.annotation, ..Shape::of(Form::Object) };
        let input = Input { parameter, shape, place, is_owner: false };
        let input = if is_receiver { self.receive(c, input) } else { self.input(c, input, &annotation, length) };
        self.inputs.push(input.map_err(|unfit| unfit.map(|mistake| mistake.within("parameter", parameter.name)))?);
        Ok(1 + usize::from(length.is_some()))
    }

    /// The inputs so far, without `self` or `cls`.
    pub(super) fn arguments(&self) -> &[Input<'a, H>] {
        self.inputs.get(usize::from(!matches!(self.receiver, Receiver::None))..).unwrap_or_default()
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

    fn receive(&self, c: &Declared, mut input: Input<'a, H>) -> Result<Input<'a, H>, Unfit> {
        let (text, is_object) = (c.text, c.kind.base == Base::Object && c.kind.is_value());
        if input.parameter.passing > Passing::Either || input.parameter.default.is_some() {
            refuse!("a method's first parameter is `self` or `cls`", "make it positional, with no default");
        }
        if matches!(self.receiver, Receiver::Instance(class_of) if is_object && class_of(c.type_name).is_some()) {
            return Err(not_an_object(c).into());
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
                "`{text}` goes with a count, so it is not one `{annotation}`",
                "wrap the function in one that takes a single value, or a buffer followed by its length"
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
                "remove it, or add it in C; what looks like a length or an output is an argument only by its C name, which \
                 is safe only if C never goes by it in a pointer"
            );
        }
        if self.inputs.is_empty() && !matches!(self.receiver, Receiver::None) {
            refuse!("it has no parameter for `self`", "take a pointer to the struct first, or pass TR_STATIC_METHOD");
        }
        // Where C gives no name that Python could pass it by, an argument goes by position.
        let is_nameless = |&Input { parameter: Parameter { name, .. }, .. }: &Input<H>| {
            name.is_empty() || is_keyword(name) || name.bytes().any(|byte| matches!(byte, b'$' | b':'))
        };
        let positional = self.inputs.iter().rposition(is_nameless).map_or(0, |last| last + 1);
        for input in &mut self.inputs[..positional] {
            input.parameter.passing = Passing::PositionalOnly;
            if is_nameless(input) {
                input.parameter.name = "";
            }
        }
        for (index, name) in self.inputs.iter().map(|input| input.parameter.name).enumerate() {
            if !name.is_empty() && self.inputs[..index].iter().any(|earlier| earlier.parameter.name == name) {
                refuse!("the C declaration has two parameters named `{name}`", "give each a name of its own");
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
        let is_tuple = |it: &Alternative| it.short_name().eq_ignore_ascii_case("tuple");
        let is_spelled_out = count == 1 || annotation.alternatives.iter().any(is_tuple);
        let annotation = if is_spelled_out { annotation } else { self.scope.without_aliases(&annotation)? };
        let parts = match annotation.alternatives[..] {
            _ if count == 1 => returns.into_iter().collect(),
            [only] if is_tuple(&only) && !annotation.nullable => only.arguments().unwrap_or_default(),
            _ => SmallVec::new(),
        };
        if parts.len() != count {
            let (text, whole) = (self.declaration.parameters[first].text, returns.unwrap_or("missing"));
            refuse!(
                "`{text}` is not in the signature, so it is an output and there are {count} results, but the \
                 annotation is `{whole}`",
                "if C writes just one value there, annotate each result, several as `tuple[...]`; otherwise wrap the \
                 function"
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
        refuse!(
            "`{text}` does not say who frees its result",
            "pass TR_RESULT_OWNED if the caller must pass it to `free`, or TR_RESULT_BORROWED if it is not the \
             caller's; wrap the function if something else frees it"
        );
    }
    if let Some(annotation) = shape.annotation.filter(|_| shape.nullable && !is_pointer && !takes_call) {
        refuse!(
            "the annotation `{annotation}` admits None, which `{text}` cannot return",
            "drop `None`, or take a `TrCall *` and use TrCall_Return"
        );
    }
    Ok(())
}
