//! Matching a whole signature to a whole C declaration. Whatever disagrees is found here, before any call.

use super::{Owner, Purpose, Source, duties::Duties};
use crate::host::Shared;
use crate::model::facts::{Fact, Facts, Subject};
use crate::model::{Base, CType, Declaration, Declared, Indirection, Mistake, Parameter, Parameters};
use crate::model::{Passing, Scalar, Signature, flags::*, is_keyword, unquoted};
use crate::runtime::convert::kinds::{AnyObject, Callable, HandlePointer, Made, Reference, StructPointer};
use crate::runtime::convert::{Annotation, Conversion, Role, Wanted, not_an_object};
use crate::runtime::instance::{Intent, Storage};
use crate::runtime::store::{Attempt, Failure, Unfit};

pub struct Input {
    pub parameter: Parameter<'static>,
    pub conversion: Conversion,
    /// Its place among the C parameters.
    pub place: usize,
    /// Whether it must be an instance of the type that the method belongs to.
    pub is_owner: bool,
    pub intent: Intent,
}

pub struct Plan {
    pub takes_call: bool,
    pub inputs: Vec<Input>,
    /// Pointers that the function fills, by their place among the C parameters.
    pub outputs: Vec<(usize, Conversion)>,
    pub result: Conversion,
    /// Whether C has a result that Python does not get.
    pub drops_result: bool,
    /// Whether a fact says who frees that.
    pub states_owner: bool,
    pub duties: Option<Box<Duties>>,
}

pub(super) struct Matcher<'s> {
    pub source: &'s Source,
    pub declaration: &'s Declaration<'static>,
    pub written: Option<&'s Parameters<'static>>,
    /// Whether the module has registered all that it will.
    pub complete: bool,
    pub facts: &'s Facts<'static>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<usize>,
    /// The outputs that Python does not get.
    pub hidden: Vec<usize>,
    /// Where the constructor of a handle gets its pointer.
    pub constructs: Option<Subject>,
}

pub fn plan(
    source: &Source,
    signature: &Signature<'static>,
    declaration: &mut Declaration<'static>,
    complete: bool,
) -> Attempt<Plan> {
    declaration.has_macros.then(|| respell(source, declaration, complete)).transpose()?;
    let takes_call = declaration.parameters.first().is_some_and(|first| first.points_to("TrCall"));
    let (mut place, count) = (usize::from(takes_call), declaration.parameters.len());
    // A handle's constructor has no `self` in C, so that gets a place after the last.
    let receiver = source.constructs_handle().map(|(own, stars)| {
        let ctype = CType { base: Base::Other, indirection: Indirection::Value };
        let this = Declared { text: "self", ctype, type_name: own.struct_name, name: "self", stars, constant: false };
        declaration.parameters.push(this);
        count
    });
    let facts = &Facts::parse(signature.facts, declaration, receiver.or(source.has_receiver().then_some(place)))?;
    let (written, inputs, (outputs, hidden)) =
        (signature.parameters.as_ref(), Vec::with_capacity(count), Default::default());
    let mut matcher =
        Matcher { source, declaration, written, complete, facts, inputs, outputs, hidden, constructs: None };
    matcher.constructs = matcher.constructed()?;
    receiver.map(|place| matcher.step(place)).transpose()?;
    while place < count {
        place += matcher.step(place)?;
    }
    matcher.finish()?;
    matcher.check_reach()?;
    let in_result = |failure: Failure| failure.map(|mistake| mistake.at("result"));
    let (result, outputs) = matcher.results(signature.returns).map_err(|unfit| unfit.map(in_result))?;
    let has_duties = signature.facts.is_some()
        || receiver.is_some()
        || !outputs.is_empty()
        || result.is::<Made>()
        || matcher.inputs.iter().any(|it| it.conversion.is::<Callable>());
    let all = || outputs.iter().map(|(place, it)| (Subject::Parameter(*place), it)).chain([(Subject::Result, &result)]);
    let duties = has_duties.then(|| matcher.duties(&Vec::from_iter(all()))).transpose()?.flatten();
    let states_owner = facts.has(Subject::Result, |it| matches!(it, Fact::From(_) | Fact::FreedBy(_)));
    Ok(Plan {
        takes_call,
        drops_result: matcher.drops_result(),
        states_owner,
        inputs: matcher.inputs,
        outputs,
        result,
        duties,
    })
}

/// Puts each type under the name that the module knows it by.
#[cold]
fn respell(source: &Source, declaration: &mut Declaration, complete: bool) -> Attempt<()> {
    let is_known = |name: &str| source.scope.has_c_name(name) || source.classes().any(|it| it.struct_name == name);
    for c in declaration.parameters.iter_mut().chain([&mut declaration.result]) {
        match c.as_written(is_known) {
            Some(written) if is_known(written.type_name) => *c = written,
            Some(_) if !complete => return Err(Unfit::Later),
            _ => {}
        }
    }
    Ok(())
}

impl Matcher<'_> {
    /// Matches the C parameter at `place`, and says how many C parameters that used.
    fn step(&mut self, place: usize) -> Attempt<usize> {
        let c = &self.declaration.parameters[place];
        if self.facts.supplies(place) {
            return Ok(1);
        } else if self.facts.is_output(place) && place < self.count_in_c()
            || self.constructs == Some(Subject::Parameter(place))
        {
            return Ok(self.add_stated_output(place).map(|()| 1)?);
        }
        let parameter = match self.written {
            Some(written) => written.get(self.inputs.len()).copied(),
            None => Some(Parameter::named(c.name)),
        };
        let annotation = Annotation::parse(parameter.and_then(|parameter| parameter.annotation))?;
        let is_receiver = self.inputs.is_empty() && self.source.has_receiver();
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
            let lacks_receiver = self.source.has_receiver()
                && !self.inputs.first().is_some_and(|first| matches!(first.parameter.name, "self" | "cls"));
            let follows_pointer = self.arguments().iter().any(|it| it.conversion.c.is_plain_pointer);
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
        let input = if is_receiver {
            self.receive(parameter, place)
        } else {
            self.input(parameter, place, &annotation, length)
        };
        self.inputs.push(input.map_err(|unfit| unfit.map(|failure| failure.within("parameter", parameter.name)))?);
        Ok(1 + usize::from(length.is_some()))
    }

    fn count_in_c(&self) -> usize {
        self.declaration.parameters.len() - usize::from(self.constructs.is_some())
    }

    /// The inputs so far, without `self` or `cls`.
    pub(super) fn arguments(&self) -> &[Input] {
        self.inputs.get(usize::from(self.source.has_receiver())..).unwrap_or_default()
    }

    pub(super) fn has_c_name(&self, parameter: Option<Parameter>) -> bool {
        parameter.is_some_and(|parameter| self.declaration.parameters.iter().any(|c| c.name == parameter.name))
    }

    /// An input that must be an instance of the type that the method belongs to.
    fn owner(&self, parameter: Parameter<'static>, place: usize) -> Input {
        let class = match &self.source.owner {
            Owner::Class(own) => own.public.get().unwrap_or(&own.native),
            Owner::Foreign(class, _) => class,
            Owner::Module => unreachable!("only a method has an owner"),
        };
        Input {
            parameter,
            conversion: Conversion::instance_of(&self.source.scope, class.clone()),
            place,
            is_owner: true,
            intent: Intent::Use,
        }
    }

    fn receive(&self, parameter: Parameter<'static>, place: usize) -> Attempt<Input> {
        let c = &self.declaration.parameters[place];
        let (text, is_object) = (c.text, c.ctype.base == Base::Object && c.ctype.is_value());
        if parameter.passing > Passing::Either || parameter.default.is_some() {
            refuse!("a method's first parameter is `self` or `cls`", "make it positional, with no default");
        }
        // A destructor such as `free` takes any pointer.
        let is_hook = matches!(self.source.purpose, Purpose::Destructor | Purpose::Retainer);
        let takes_any = |class: &Storage| is_hook && class.handles.is_some() && (c.type_name, c.stars) == ("void", 1);
        let own = self.source.classes().find(|class| class.struct_name == c.type_name || takes_any(class));
        let of = |kind| {
            Ok(Input {
                parameter,
                conversion: Conversion::new(&self.source.scope, kind),
                place,
                is_owner: false,
                intent: Intent::Use,
            })
        };
        match (self.source.flags.has(TR_CLASS_METHOD), own) {
            (true, _) if is_object => of(Shared::new(AnyObject)),
            (true, _) => refuse!("a class method cannot take `{text}` first", "take `TrObject *cls`"),
            (_, Some(_)) if is_object => Err(not_an_object(c).into()),
            (_, Some(own)) if own.handles.as_ref().is_some_and(|it| it.stars == c.stars) || takes_any(own) => {
                // A library has other names for it.
                let is_free = self.written.is_none() && self.declaration.parameters.iter().all(|it| it.name != "self");
                let parameter = if is_free { Parameter::named("self") } else { parameter };
                of(Shared::new(HandlePointer::new(own))).map(|input| Input { parameter, ..input })
            }
            (_, Some(own)) if c.stars == 1 && own.handles.is_none() => of(Shared::new(StructPointer(own.clone()))),
            _ if !is_object && matches!(self.source.owner, Owner::Class(_)) => refuse!(
                "`{text}` is not this type's struct or a base's",
                "take a pointer to that struct first, or pass TR_STATIC_METHOD"
            ),
            _ if is_object || c.ctype.base == Base::Other && c.stars == 1 => Ok(self.owner(parameter, place)),
            _ => refuse!("`{text}` is not an instance", "take a pointer to this type's struct first"),
        }
    }

    fn input(
        &self,
        parameter: Parameter<'static>,
        place: usize,
        annotation: &Annotation<'static>,
        length: Option<Scalar>,
    ) -> Attempt<Input> {
        let c = &self.declaration.parameters[place];
        let (Parameter { name, passing, default, .. }, text) = (parameter, c.text);
        if name != c.name && self.has_c_name(Some(parameter)) {
            refuse!("it stands where C has `{text}`, but C has its name elsewhere", "list them in the same order");
        }
        let own = self.inputs.first().filter(|first| first.is_owner).map(|it| &self.declaration.parameters[it.place]);
        if let Owner::Foreign(_, name) = self.source.owner
            && own.is_some_and(|own| own.ctype.base == Base::Other && c.points_to(own.type_name))
            && !annotation.nullable
        {
            if annotation.text.is_some_and(|it| unquoted(it) != name) {
                refuse!("C takes an instance of '{name}' there", "annotate it `{name}`, or take a `TrObject *`")
            }
            return Ok(self.owner(parameter, place));
        }
        if let Some(callable) = self.callable(parameter, place, annotation)? {
            return Ok(callable);
        }
        let lists_length = || {
            length.is_none()
                && self.declaration.parameters.get(place + 1).is_some_and(|next| next.is_length_of(c))
                && self.has_items(c)
                && matches!(annotation.wanted(), Wanted::Anything | Wanted::Buffer)
        };
        let mut conversion = match self.source.scope.pair(c, annotation, Role::Argument(length), self.complete) {
            Err(Unfit::Wrong(Failure::Mistake(_))) if lists_length() => {
                let length = self.declaration.parameters[place + 1].name;
                refuse!("`{text}` and its length are one argument", "leave `{length}` out of the signature")
            }
            paired => paired?,
        };
        if conversion.is::<Reference>() && self.is_array(place) {
            let annotation = annotation.text.unwrap_or_default();
            refuse!(
                "`{text}` goes with a count, so it is not one `{annotation}`",
                "wrap the function in one that takes a single value, or a buffer followed by its length"
            );
        }
        let has_null = conversion.c.has_null;
        conversion.nullable |= default == Some("None") && annotation.text.is_none() && has_null;
        if passing.is_extra() && !conversion.is::<AnyObject>() {
            refuse!("it collects arguments, which `{text}` cannot hold", "take a `TrObject *`");
        }
        if parameter.is_omittable() && (!has_null || conversion.nullable && !conversion.is::<AnyObject>()) {
            refuse!(
                "`{text}` cannot tell that it was left out",
                "take a `TrObject *`, or a pointer that is never None"
            );
        }
        Ok(Input { parameter, conversion, place, is_owner: false, intent: Intent::Use })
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
        if self.inputs.is_empty() && self.source.has_receiver() {
            refuse!("it has no parameter for `self`", "take a pointer to the struct first, or pass TR_STATIC_METHOD");
        }
        // Where C gives no name that Python could pass it by, an argument goes by position.
        let is_nameless = |&Input { parameter: Parameter { name, .. }, .. }: &Input| {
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
}
