//! A function once its signature is known to fit its C declaration: all that a call needs.

use super::duties::Duties;
use super::plan::{Input, plan};
use super::{Implementation, Miss, Parameters, Source, result::Results, run::CallNeeds};
use crate::abi::TrThunk;
use crate::host::{self, Arguments, Frame, Owned, Raised, Shared, api, exception};
use crate::model::{Declaration, Passing, Signature};
use crate::runtime::convert::{Conversion, Param, kinds::Nothing};
use crate::runtime::store::{Attempt, Failure};
use std::{ffi::CString, sync::OnceLock};

/// What a function that typereg supplies does with a call.
pub type Action = dyn Fn(&Body, Arguments) -> Result<Owned, Miss>;

pub struct Body {
    /// One of these two is there.
    pub(super) thunk: TrThunk,
    pub(super) action: Option<Box<Action>>,
    pub results: Results,
    pub parameters: Parameters,
    pub(super) needs: CallNeeds,
    pub(super) takes_call: bool,
    pub(super) duties: Option<Box<Duties>>,
    pub source: Shared<Source>,
    traceback_frame: OnceLock<Frame>,
}

impl Body {
    /// Unless the module is `complete`, an unknown name only puts it off.
    pub fn new(source: &Shared<Source>, complete: bool) -> Attempt<Box<Self>> {
        let definition = match &source.implementation {
            Implementation::C(definition) => definition,
            Implementation::Derived(derive) => return derive(source, complete),
            Implementation::Builtin(_) => unreachable!("a builtin takes its calls itself"),
        };
        let (signature, kinds) =
            (Signature::parse(source.signature)?, &definition.raw.kinds[..definition.raw.count.into()]);
        let mut declaration = Declaration::parse(definition.declaration, definition.raw.result, kinds)?;
        let plan = plan(source, &signature, &mut declaration, complete)?;
        plan.check(source, definition, &declaration)?;
        let needs = CallNeeds::of(source, &plan, kinds.len());
        let mut list = Vec::with_capacity(plan.inputs.len());
        for (index, Input { mut parameter, conversion, place, .. }) in plan.inputs.into_iter().enumerate() {
            let name = parameter.name;
            if name.is_empty() {
                let is_self = index == 0 && source.has_receiver();
                parameter.name = if is_self { "self" } else { source.scope.store.text(&format!("arg{index}")) };
            }
            let within = |failure: Failure| failure.within("parameter", name);
            list.push(Param::new(parameter, conversion, place, complete).map_err(|unfit| unfit.map(within))?);
        }
        Ok(Box::new(Self {
            needs,
            parameters: Parameters::new(list)?,
            thunk: definition.raw.thunk,
            action: None,
            results: Results::new(source, plan.result, plan.outputs),
            takes_call: plan.takes_call,
            duties: plan.duties,
            source: source.clone(),
            traceback_frame: OnceLock::new(),
        }))
    }

    /// One that returns `None`.
    pub fn derived(source: &Shared<Source>, list: Vec<Param>, action: Box<Action>) -> Attempt<Box<Self>> {
        Ok(Box::new(Self {
            parameters: Parameters::new(list)?,
            thunk: None,
            action: Some(action),
            results: Results::new(source, Conversion::new(&source.scope, Shared::new(Nothing)), Vec::new()),
            needs: CallNeeds::default(),
            takes_call: false,
            duties: None,
            source: source.clone(),
            traceback_frame: OnceLock::new(),
        }))
    }

    /// Adds the C function's file and line to the traceback of what it raised.
    #[cold]
    #[inline(never)]
    pub fn trace(&self, raised: Raised) -> Raised {
        let Source { scope, name, file, line, .. } = &*self.source;
        if file.is_empty() || *name == "__next__" && raised.is(exception!(PyExc_StopIteration)) {
            return raised;
        }
        let make = || {
            let [file, name] = [&*scope.locate(file), name].map(|text| CString::new(text).unwrap_or_default());
            // Better the exception without this line than another exception.
            let frame = Frame::new(&scope.store.name, &file, &name, *line as i32).map_err(Raised::clear).ok()?;
            Some(self.traceback_frame.get_or_init(|| frame))
        };
        self.traceback_frame.get().or_else(|| host::with_error_saved(make)).map(api::PyTraceBack_Here);
        raised
    }

    /// The signature as one line of text.
    pub fn describe(&self) -> String {
        let (list, mut words) = (&self.parameters.list, Vec::new());
        for (index, Param { written, conversion, .. }) in list.iter().enumerate() {
            let before = index.checked_sub(1).map(|before| list[before].written.passing);
            if written.passing == Passing::KeywordOnly && before < Some(Passing::ExtraPositional) {
                words.push("*".into());
            }
            let stars = match written.passing {
                Passing::ExtraPositional => "*",
                Passing::ExtraKeywords => "**",
                _ => "",
            };
            let is_receiver = index == 0 && self.source.has_receiver();
            let annotation = if is_receiver { String::new() } else { format!(": {}", conversion.expected()) };
            let default = written.default.map_or(String::new(), |default| format!(" = {default}"));
            words.push(format!("{stars}{}{annotation}{default}", written.name));
            if index + 1 == self.parameters.positional_only {
                words.push("/".into());
            }
        }
        format!("{}({}) -> {}", self.source.name, words.join(", "), self.results.expected())
    }
}
