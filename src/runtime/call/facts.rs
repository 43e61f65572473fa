//! The part of a plan that holds each stated fact against the function, and finds what is missing.

use super::Purpose;
use super::duties::{Duties, Hookup, Keep, Keeper, KeptAs, Making, Taking};
use super::plan::{Input, Matcher};
use crate::abi::{TrThunk, TrValue};
use crate::host::Shared;
use crate::model::Mistake;
use crate::model::ctype::{Base, CType, Indirection};
use crate::model::declaration::{Declaration, Declared, FUNCTION_POINTER};
use crate::model::facts::{Fact, Origin, Stated, Subject, Until};
use crate::model::signature::Parameter;
use crate::runtime::convert::callback::Callback;
use crate::runtime::convert::kinds::{AnyObject, Buffer, Callable, Encoding, HandlePointer, Made, StructPointer, Text};
use crate::runtime::convert::{Annotation, Conversion};
use crate::runtime::instance::{Intent, Storage};
use crate::runtime::store::{Attempt, Failure, blame};

impl Matcher<'_> {
    /// The type of what C gives as its result, or through an output.
    pub(super) fn given(&self, subject: Subject) -> Result<Declared<'static>, Mistake> {
        match subject {
            Subject::Result => Ok(self.declaration.result),
            Subject::Parameter(place) if self.outputs.contains(&place) || self.hidden.contains(&place) => {
                Ok(self.declaration.parameters[place].pointee())
            }
            _ => refuse!("it is neither the result nor an output", "state it of one of those"),
        }
    }

    pub(super) fn is_pointer(&self, c: &Declared) -> Attempt<bool> {
        Ok(c.stars > 0 || !c.ctype.is_value() || self.handle_class(c)?.is_some())
    }

    fn handle_class(&self, c: &Declared) -> Attempt<Option<Shared<Storage>>> {
        let class = self.source.scope.class_of(c, &Annotation::default(), self.complete)?;
        Ok(class.filter(|it| it.handles.as_ref().is_some_and(|handles| handles.stars == c.stars)))
    }

    /// Where the constructor of a handle gets its pointer, if this is one.
    pub(super) fn constructed(&self) -> Result<Option<Subject>, Mistake> {
        let Some((own, stars)) = self.source.constructs_handle() else { return Ok(None) };
        let (name, Declaration { result, parameters, .. }) = (own.struct_name, self.declaration);
        let output = parameters.iter().position(|c| c.type_name == name && c.stars == stars + 1 && !c.constant);
        let result = (result.type_name == name && result.stars == stars).then_some(Subject::Result);
        let Some(found) = result.or(output.map(Subject::Parameter)) else {
            refuse!(
                "it gives no `{name}`",
                "construct with a function that returns the pointer, or has an output for it"
            )
        };
        Ok(Some(found))
    }

    /// The input for a parameter that takes a callable, if this is one.
    pub(super) fn callable(
        &self,
        parameter: Parameter<'static>,
        place: usize,
        annotation: &Annotation<'static>,
    ) -> Attempt<Option<Input>> {
        let (scope, c) = (&self.source.scope, &self.declaration.parameters[place]);
        let (text, name) = (c.text, if c.name.is_empty() { "NAME" } else { c.name });
        let called = self.facts.about(Subject::Parameter(place)).find_map(|fact| match fact {
            Fact::Calls { callback, .. } => Some(callback),
            _ => None,
        });
        let callback = match called {
            Some(called) => Some(Shared::new(Callback::new(scope, called, self.complete)?)),
            None if c.points_to("TrCallback") => None,
            None if c.type_name == FUNCTION_POINTER => refuse!(
                "`{text}` is a function pointer",
                "write a TR_CALLBACK for it and add `where {name} calls CALLBACK`, or add `where {name} = NULL`"
            ),
            None => return Ok(None),
        };
        callback.as_ref().map(|it| c.check_calls(&it.helper.declaration)).transpose()?;
        if annotation.alternatives.iter().any(|it| it.short_name() != "Callable") {
            refuse!("`{text}` takes a callable", "annotate it `Callable`, or not at all");
        }
        let mut conversion = Conversion::new(scope, Shared::new(Callable { callback, store: scope.store.clone() }));
        conversion.nullable = annotation.nullable || parameter.default == Some("None");
        conversion.annotation =
            annotation.text.filter(|_| annotation.alternatives.iter().any(|it| !it.subscript.is_empty()));
        Ok(Some(Input { parameter, conversion, place, is_owner: false, intent: Intent::Use }))
    }

    /// The conversion for a result or an output, where a fact changes it.
    pub(super) fn as_stated(&self, subject: Subject, mut conversion: Conversion) -> Attempt<Conversion> {
        for fact in self.facts.about(subject) {
            match (fact, conversion.downcast::<StructPointer>(), conversion.downcast::<Text>()) {
                (Fact::From(Origin::Copied), Some(StructPointer(storage)), _) => {
                    storage.check_copyable(self.given(subject)?.text)?;
                    conversion.set_kind(Shared::new(Made(storage.clone())));
                }
                (Fact::FreedBy(name), _, Some(text)) => {
                    let helper = self.deallocator(name)?;
                    conversion.set_kind(Shared::new(text.freed_by(helper)));
                }
                _ => {}
            }
        }
        Ok(conversion)
    }

    fn deallocator(&self, name: &str) -> Attempt<TrThunk> {
        let helper = self.source.scope.function(name, "free", self.complete)?;
        if helper
            .as_ref()
            .is_some_and(|it| !matches!(it.declaration.parameters[..], [only] if only.stars == 1 && !it.takes_call()))
        {
            refuse!("`{name}` does not take one pointer", "name a function such as `free`");
        }
        Ok(helper.and_then(|it| it.thunk()))
    }

    /// `results` are the conversions of all that Python gets. `None` if there is nothing to do.
    pub(super) fn duties(&mut self, results: &[(Subject, &Conversion)]) -> Attempt<Option<Box<Duties>>> {
        let mut duties = Duties { hidden: self.hidden.clone(), ..Duties::default() };
        if let Some((subject, (own, _))) = self.constructs.zip(self.source.constructs_handle()) {
            let stated = self.facts.origin(subject).or(self.facts.origin(Subject::Parameter(self.inputs[0].place)));
            if matches!(stated, Some(Origin::Known | Origin::Copied)) {
                refuse!("a constructor's pointer is neither known nor copied", "drop the fact");
            }
            let origin = stated.unwrap_or(Origin::New).try_map(|owner| self.owner_input(owner))?;
            duties.made.push(Making { subject, storage: own.clone(), origin, is_receiver: true });
        }
        for &(subject, conversion) in results {
            duties.made.extend(self.making(subject, conversion)?);
        }
        let facts = self.facts;
        for stated in &facts.0 {
            let conversion = results.iter().find(|it| it.0 == stated.subject).map(|it| it.1);
            let within = |failure: Failure| failure.within("fact", stated.text);
            self.apply(stated, conversion, &mut duties).map_err(|unfit| unfit.map(within))?;
        }
        for (index, input) in self.inputs.iter().enumerate().filter(|(_, it)| it.conversion.is::<Callable>()) {
            let hookup = self.hookup(index, input, &duties);
            duties.callables.push(hookup.map_err(|mistake| mistake.within("parameter", input.parameter.name))?);
        }
        let is_hook = matches!(
            self.source.purpose,
            Purpose::Destructor | Purpose::Retainer | Purpose::Traverser | Purpose::Exporter
        );
        if is_hook && !facts.0.is_empty() {
            refuse!(
                "typereg calls it with `self` alone, so it has no facts",
                "drop `where`, and wrap the function if need be"
            );
        }
        let is_intent = |it: &Stated| matches!(it.fact, Fact::Shared | Fact::Unlocked);
        Ok((!facts.0.iter().all(is_intent) || !duties.made.is_empty() || !duties.callables.is_empty())
            .then(|| duties.into()))
    }

    fn making(&self, subject: Subject, conversion: &Conversion) -> Attempt<Option<Making>> {
        let is_stated = self.facts.has(subject, |it| matches!(it, Fact::From(_) | Fact::FreedBy(_)));
        let output = self
            .given(subject)
            .ok()
            .filter(|c| subject != Subject::Result && c.ctype.indirection == Indirection::Pointer);
        if let Some(Declared { text, name, .. }) = output.filter(|_| !is_stated) {
            refuse!("`{text}` does not say who frees its text", "add `where {name} is freed by free`, or `is static`");
        }
        let Some(Made(storage)) = conversion.downcast() else { return Ok(None) };
        let c = self.given(subject)?;
        let (text, name) = (c.text, if subject == Subject::Result { "result" } else { c.name });
        let Some(origin) = self.facts.origin(subject) else {
            let owner = self.inputs.iter().find(|it| it.conversion.is::<HandlePointer>());
            let owner = owner.map_or("OWNER", |it| self.declaration.parameters[it.place].name);
            refuse!(
                "nothing says who owns what `{text}` gives",
                "add `where {name} is new` if the caller frees it, `where {name} is a child of {owner}` if that must \
                 also outlive it, or `where {name} is borrowed from {owner}` if it is not the caller's"
            );
        };
        let class = storage.name;
        match (origin, &storage.handles) {
            (Origin::Copied, Some(_)) => {
                refuse!("a handle cannot be copied", "say that `{name} is new`, or whose it is")
            }
            (Origin::Counted, Some(handles)) if !handles.is_counted => {
                refuse!("'{class}' has no __retain__", "register the function that adds a reference under that name")
            }
            (Origin::New | Origin::Child(_), _) if storage.handles.as_ref().is_some_and(|it| !it.frees) => {
                refuse!("nothing would free a new '{class}'", "register its __del__, or say whose `{name}` is")
            }
            _ => {}
        }
        let origin = origin.try_map(|owner| self.owner_input(owner))?;
        Ok(Some(Making { subject, storage: storage.clone(), origin, is_receiver: false }))
    }

    fn input_for(&self, subject: Subject, what: &str, is_it: impl Fn(&Conversion) -> bool) -> Result<usize, Mistake> {
        let found = self.inputs.iter().position(|it| Subject::Parameter(it.place) == subject && is_it(&it.conversion));
        let name = if let Subject::Parameter(place) = subject { self.declaration.parameters[place].name } else { "it" };
        let Some(found) = found else { refuse!("`{name}` is not {what}", "name a parameter that is") };
        Ok(found)
    }

    fn handle_input(&self, subject: Subject) -> Result<usize, Mistake> {
        self.input_for(subject, "an argument that is a handle", Conversion::is::<HandlePointer>)
    }

    fn owner_input(&self, subject: Subject) -> Result<usize, Mistake> {
        self.input_for(subject, "an argument of a registered class", |it| it.kind.storage().is_some())
    }

    /// `conversion` is the subject's, if Python gets that from C.
    fn apply(
        &mut self,
        &Stated { subject, fact, .. }: &Stated,
        conversion: Option<&Conversion>,
        duties: &mut Duties,
    ) -> Attempt<()> {
        let is_text = conversion.is_some_and(Conversion::is::<Text>);
        let is_constructed =
            self.constructs.is_some_and(|it| it == subject || subject == Subject::Parameter(self.inputs[0].place));
        match fact {
            Fact::Fixed(text) => duties.fixed.push(self.fixed(subject, text)?),
            Fact::Output => _ = self.given(subject)?,
            Fact::Ignored if self.handle_class(&self.given(subject)?)?.is_some() => {
                refuse!("a handle that is ignored might never be freed", "say who owns it, or that it `is known`")
            }
            Fact::Ignored => {}
            Fact::From(_) if self.facts.about(subject).filter(|it| matches!(it, Fact::From(_))).count() > 1 => {
                refuse!("another fact says who owns it", "keep one")
            }
            Fact::From(_) if is_constructed || conversion.is_some_and(Conversion::is::<Made>) => {}
            Fact::From(Origin::Borrowed(_) | Origin::Copied) if is_text => {}
            Fact::From(_) => refuse!(
                "it is not a handle that C gives",
                "say that text `is freed by` a function, or that a struct `is copied`"
            ),
            Fact::FreedBy(_) if is_text => {}
            Fact::FreedBy(name) if self.facts.hides(subject) && self.given(subject)?.stars == 1 => {
                duties.freed.push((subject, self.deallocator(name)?));
            }
            Fact::FreedBy(_) => refuse!("it is not text or bytes that C gives", "drop the fact"),
            Fact::Checked { by, .. } => duties.checks.push(self.check(subject, by)?),
            Fact::Taken(owner) => {
                duties.taken.push(Taking {
                    input: self.handle_input(subject)?,
                    owner: owner.map(|it| self.handle_input(it)).transpose()?,
                    removes: false,
                });
            }
            Fact::Removed => {
                duties.taken.push(Taking { input: self.handle_input(subject)?, owner: None, removes: true })
            }
            Fact::Cleared => duties.cleared.push(self.handle_input(subject)?),
            Fact::Kept(keeper, until) => duties.keeps.push(self.keep(subject, keeper, Some(until), duties)?),
            Fact::DroppedBy(keeper) => duties.keeps.push(self.keep(subject, keeper, None, duties)?),
            Fact::Shared | Fact::Unlocked => {
                let input = self.owner_input(subject)?;
                let is_changed = |it| matches!(it, Fact::Taken(_) | Fact::Removed | Fact::Cleared);
                if is_constructed || self.facts.has(subject, is_changed) {
                    refuse!("the function changes it", "drop the fact");
                }
                self.inputs[input].intent = if fact == Fact::Shared { Intent::Share } else { Intent::Unlocked };
            }
            Fact::Calls { .. } | Fact::Temporary => {
                _ = self.input_for(subject, "a callable", Conversion::is::<Callable>)?
            }
        }
        Ok(())
    }

    fn fixed(&self, subject: Subject, text: &str) -> Attempt<(usize, TrValue)> {
        let Subject::Parameter(place) = subject else { refuse!("only a parameter can be fixed", "drop the fact") };
        let (scope, c) = (&self.source.scope, &self.declaration.parameters[place]);
        if !self.complete && text != "NULL" && crate::model::literal::Literal::parse(text).is_none() {
            return Err(crate::runtime::store::Unfit::Later);
        }
        let value = match c.ctype.scalar().filter(|_| c.stars == 0 && c.ctype.is_value()) {
            Some(scalar) => scope.constant(text, scalar),
            None if c.ctype.is_value() && c.ctype.base != Base::Other => {
                refuse!("only a number or a pointer can be fixed", "wrap the function")
            }
            None => scope
                .constant_pointer(text, c.ctype == CType { base: Base::Char, indirection: Indirection::ConstPointer }),
        };
        Ok((place, value.map_err(|raised| blame(raised, text, "give a value that the C parameter can hold"))?.raw()))
    }

    fn keep(&self, subject: Subject, keeper: Subject, until: Option<Until>, duties: &Duties) -> Result<Keep, Mistake> {
        let form = |it: &Conversion| match it.downcast::<Text>() {
            Some(text) => (text.encoding != Encoding::Path).then_some(KeptAs::Object),
            None if it.is::<Callable>() => Some(KeptAs::Closure),
            None if it.is::<Buffer>() => Some(KeptAs::View),
            None => (it.is::<AnyObject>() || it.kind.storage().is_some()).then_some(KeptAs::Object),
        };
        let input = self.input_for(subject, "an object, a callable, a buffer or text", |it| form(it).is_some())?;
        let form = form(&self.inputs[input].conversion).expect("it was found by that");
        let made = duties.made.iter().position(|it| it.subject == keeper && it.storage.handles.is_some());
        let (keeper, class) = match (keeper, made) {
            (Subject::Module, _) => (Keeper::Process, None),
            (_, Some(index)) => (Keeper::Made(index), Some(&duties.made[index].storage)),
            _ => self.handle_input(keeper).map(|it| (Keeper::Input(it), self.inputs[it].conversion.kind.storage()))?,
        };
        let is_hooked = matches!(until, Some(Until::Released(_)));
        if (is_hooked && form != KeptAs::Closure) || (until.is_none() && form == KeptAs::Closure) {
            refuse!(
                "a callable is released by a hook, and anything else is dropped by a function",
                "state that instead"
            );
        }
        if let Some(class) =
            class.filter(|it| it.handles.as_ref().is_some_and(|it| it.is_counted) && !is_hooked && until.is_some())
        {
            let class = class.name;
            refuse!(
                "a '{class}' is counted, so it may outlive its object",
                "keep it `until` the library's hook, or by `module`"
            );
        }
        let callback = self.inputs[input].conversion.downcast::<Callable>().and_then(|it| it.callback.as_ref());
        if let Some(callback) = callback.filter(|it| !it.takes_data()) {
            let is_found = class.is_none_or(|class| callback.found_by().is_some_and(|it| it.is(class)));
            if until != Some(Until::Replaced) || !is_found {
                refuse!(
                    "the callback has no `void *` by which to find its callable later",
                    "say that it `is set on module`, or on the first handle that the callback takes"
                );
            }
        }
        Ok(Keep { input, keeper, until, form })
    }

    fn hookup(&self, index: usize, input: &Input, duties: &Duties) -> Result<Hookup, Mistake> {
        let (subject, all) = (Subject::Parameter(input.place), &self.declaration.parameters);
        let callback = input.conversion.downcast::<Callable>().and_then(|it| it.callback.as_ref());
        let data = self.facts.about(subject).find_map(|it| if let Fact::Calls { data, .. } = it { data } else { None });
        let (name, takes_data) = (all[input.place].name, callback.is_none_or(|it| it.takes_data()));
        if let Some(callback) = callback.filter(|_| takes_data != data.is_some()).map(|it| it.helper.name) {
            refuse!(
                "the function and the callback disagree on whether there is a `void *` for it",
                "write `{name} calls {callback} with DATA`, or see docs/binding.md for a `void *` that is set apart"
            );
        }
        let mut lifetimes = duties.keeps.iter().filter(|it| it.input == index).map(|it| it.until);
        let until = lifetimes.next().flatten();
        let count = usize::from(until.is_some())
            + lifetimes.count()
            + usize::from(self.facts.has(subject, |it| it == Fact::Temporary));
        if count > 1 || count == 0 && takes_data {
            refuse!(
                "it needs one fact on how long C may call it",
                "write `{name} is temporary` if only during this call, and otherwise `{name} is kept by` or `is set on` a handle"
            );
        }
        let hook = if let Some(Until::Released(hook)) = until { hook } else { None };
        let is_pointer = |c: &Declared| c.stars > 0 || !c.ctype.is_value() || c.ctype.base == Base::Other;
        if let Some(text) = data.into_iter().chain(hook).map(|it| &all[it]).find(|c| !is_pointer(c)).map(|c| c.text) {
            refuse!("`{text}` is not a pointer", "name the `void *`, and the hook that C gives it to");
        }
        Ok(Hookup { input: index, data, is_lent: matches!(until, Some(Until::Released(_))), hook })
    }
}
