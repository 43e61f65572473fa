//! A function once its signature is known to fit its C declaration: all that a call needs.

use super::result::{self, Common, Results};
use super::run::Care;
use super::source::Thunk;
use super::{Definition, Overload, Owner, Parameters, Purpose};
use crate::model::declaration::{Declaration, Declared};
use crate::model::expression::unquoted;
use crate::model::flags::*;
use crate::model::form::{Annotation, Form, Shape};
use crate::model::kind::Scalar;
use crate::model::literal::Literal;
use crate::model::mistake::Mistake;
use crate::model::plan::{Input, Plan, Receiver, plan};
use crate::model::signature::{Parameter, Passing, Signature};
use crate::refuse;
use crate::runtime::class::{Class, Guard, Member};
use crate::runtime::convert::{Conversion, Param};
use crate::runtime::derive;
use crate::runtime::failure::Failure;
use crate::runtime::interpreter::Lazy;
use crate::runtime::keeper::Kept;
use crate::runtime::module::{Attempt, Live, Registry, builtin_class};

pub enum Action {
    Thunk(Thunk),
    /// Stores each argument after `self` in its member.
    Initialize(Box<[(Kept<Class>, Kept<Member>)]>),
}

pub struct Body {
    pub parameters: Parameters,
    pub action: Action,
    pub results: Results,
    pub(super) care: Care,
    pub takes_call: bool,
    /// The number of C parameters.
    pub width: usize,
    pub overload: Kept<Overload>,
    pub(super) traceback_frame: Lazy,
}

impl Body {
    /// If it `may_wait`, gives `None` where all has been checked and building the body later cannot fail.
    pub(super) fn new(overload: Kept<Overload>, complete: bool, may_wait: bool) -> Attempt<Option<Kept<Self>>> {
        match (overload.source.definition(), overload.owner) {
            (Some(definition), _) => Self::of_c(overload, definition, complete, may_wait),
            // Each member checks itself, and only names outside ASCII can turn out to be the same.
            (None, Owner::Class(class))
                if may_wait && class.lineage().flat_map(|it| &it.members).all(|member| member.name().is_ascii()) =>
            {
                Ok(None)
            }
            (None, Owner::Class(class)) => {
                let (list, members) = derive::init::parameters(class, complete)?;
                let (width, results) = (list.len(), Results::nothing(overload.registry));
                let action = Action::Initialize(members);
                let parameters = Parameters::new(list)?;
                Ok(Some(overload.registry.keep(Self {
                    parameters,
                    action,
                    results,
                    care: Care::default(),
                    takes_call: false,
                    width,
                    overload,
                    traceback_frame: Lazy::default(),
                })))
            }
            _ => unreachable!("only a class derives a function"),
        }
    }

    fn of_c(
        overload: Kept<Overload>,
        definition: Definition<'static>,
        complete: bool,
        may_wait: bool,
    ) -> Attempt<Option<Kept<Self>>> {
        let (registry, flags) = (overload.registry, overload.source.flags);
        let class_with_struct = |name: &str| overload.owner.classes().find(|class| class.struct_name == name);
        let receiver = match overload.owner {
            Owner::Module => Receiver::None,
            _ if flags.has(TR_STATIC_METHOD) => Receiver::None,
            _ if flags.has(TR_CLASS_METHOD) => Receiver::Class,
            Owner::Class(_) => Receiver::Instance(&class_with_struct),
            Owner::Foreign(..) => Receiver::Foreign,
        };
        let (scope, prototype) = (registry.scope(complete), definition.prototype);
        let (signature, declaration) = (Signature::parse(overload.source.signature())?, Declaration::parse(prototype)?);
        let plan = plan(scope, &signature, &declaration, receiver, flags)?;
        check_purpose(overload, &plan)?;
        check_special_result(overload, &plan, &declaration.result)?;
        let common = result::classify(overload, &plan, &signature, &declaration.result, definition.result_size)?;
        let is_named = |Input { parameter, .. }: &Input<Live>| !parameter.name.is_empty() && parameter.name.is_ascii();
        if may_wait && !flags.has(TR_RELEASE_GIL) && plan.inputs.iter().all(is_named) && is_settled(&plan, registry) {
            registry.promise(plan.inputs.iter().filter(|input| input.parameter.default.is_some()).count());
            return Ok(None);
        }
        Self::of_plan(overload, &definition, &plan, common, complete).map(Some)
    }

    #[inline(never)]
    fn of_plan(
        overload: Kept<Overload>,
        definition: &Definition,
        plan: &Plan<'static, Live>,
        common: Common,
        complete: bool,
    ) -> Attempt<Kept<Self>> {
        let mut list = Vec::with_capacity(plan.inputs.len());
        for (index, input) in plan.inputs.iter().enumerate() {
            let within = |failure: Failure| failure.within("parameter", input.parameter.name);
            list.push(param(overload, index, input, complete).map_err(|unfit| unfit.map(within))?);
        }
        Ok(overload.registry.keep(Self {
            care: Care::of(&list, plan, definition.prototype.kinds.len(), overload.purpose, overload.source.flags),
            parameters: Parameters::new(list.into())?,
            action: Action::Thunk(definition.thunk),
            results: Results::new(overload.registry, plan, common, complete)?,
            takes_call: plan.takes_call,
            width: definition.prototype.kinds.len(),
            overload,
            traceback_frame: Lazy::default(),
        }))
    }

    #[inline(always)]
    pub fn flags(&self) -> Flags {
        self.overload.source.flags
    }

    /// Whether the first parameter is `self` or `cls`.
    pub fn has_receiver(&self) -> bool {
        !matches!(self.overload.owner, Owner::Module) && !self.flags().has(TR_STATIC_METHOD)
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
            let is_receiver = index == 0 && self.has_receiver();
            let annotation = if is_receiver { String::new() } else { format!(": {}", conversion.expected()) };
            let default = written.default.map_or(String::new(), |default| format!(" = {default}"));
            words.push(format!("{stars}{}{annotation}{default}", written.name));
            if index + 1 == self.parameters.positional_only {
                words.push("/".into());
            }
        }
        format!("{}({}) -> {}", self.overload.source.name(), words.join(", "), self.results.expected())
    }
}

impl Owner {
    /// The class and its registered ancestors, in resolution order.
    pub fn classes(self) -> impl Iterator<Item = Kept<Class>> {
        if let Self::Class(class) = self { Some(class.lineage()) } else { None }.into_iter().flatten()
    }
}

/// Whether a plan has neither a default nor a name that could turn out to be wrong.
fn is_settled(plan: &Plan<'static, Live>, registry: &Registry) -> bool {
    let is_builtin = |name: &str| {
        (builtin_class(name).is_some() || matches!(name, "Any" | "Callable")) && registry.registered(name).is_none()
    };
    let names_builtin = |annotation| {
        is_builtin(annotation) || Annotation::parse(Some(annotation)).is_ok_and(|it| it.name().is_some_and(is_builtin))
    };
    let is_known = |shape: &Shape<'static, Live>| match shape.form {
        Form::Number(_) | Form::Flag(_) | Form::Text(_) | Form::Nothing | Form::Instance(_) => true,
        Form::Converted(..) => false,
        Form::Object => shape.annotation.is_none_or(names_builtin),
        _ => shape.annotation.is_none(),
    };
    let fits = |default, shape: &Shape<Live>| {
        let annotation = shape.annotation.filter(|&annotation| annotation != "object");
        Literal::parse(default).is_some_and(|literal| literal.surely_fits(&Shape { annotation, ..*shape }))
    };
    let is_simple = |Input { parameter, shape, is_owner, .. }: &Input<'static, Live>| {
        is_known(shape) && !is_owner && parameter.default.is_none_or(|default| fits(default, shape))
    };
    plan.inputs.iter().all(is_simple) && is_known(&plan.result) && plan.outputs.is_empty()
}

fn param(overload: Kept<Overload>, index: usize, input: &Input<'static, Live>, complete: bool) -> Attempt<Param> {
    let registry = overload.registry;
    let conversion = match (input.is_owner, overload.owner) {
        (true, Owner::Class(class)) => Conversion::instance_of(registry, class.public),
        (true, Owner::Foreign(&(_, name))) if input.shape.annotation.is_some_and(|it| unquoted(it) != name) => {
            refuse!("C takes an instance of '{name}' there", "annotate it `{name}`, or take a `TrObject *`")
        }
        (true, Owner::Foreign(&(class, _))) => Conversion::instance_of(registry, class),
        _ => Conversion::new(registry, input.shape, complete)?,
    };
    if let (Form::Instance(class), true) = (input.shape.form, overload.source.flags.has(TR_RELEASE_GIL))
        && class.guard != Guard::Locked
        && overload.purpose != Purpose::Destructor
    {
        let name = class.name;
        refuse!("it releases the GIL, but '{name}' has no lock", "give that type the flag TR_TYPE_LOCK");
    }
    let mut written = input.parameter;
    if written.name.is_empty() {
        let is_self =
            index == 0 && !matches!(overload.owner, Owner::Module) && !overload.source.flags.has(TR_STATIC_METHOD);
        written = Parameter { name: if is_self { "self" } else { registry.copy(&format!("arg{index}")) }, ..written };
    }
    Param::new(written, conversion, input.place, complete)
}

/// The functions that typereg itself calls have fixed shapes.
fn check_purpose(overload: &Overload, plan: &Plan<Live>) -> Result<(), Mistake> {
    if matches!(overload.purpose, Purpose::Plain | Purpose::Operator | Purpose::InPlace) {
        return Ok(());
    }
    let form = |index: usize| plan.inputs.get(index).map(|input| input.shape.form);
    let takes_own =
        matches!((form(0), overload.owner), (Some(Form::Instance(first)), Owner::Class(own)) if first.is(own));
    let is_void = matches!(plan.result.form, Form::Nothing) && plan.outputs.is_empty();
    let (count, name) = (plan.inputs.len(), overload.owner.classes().next().map_or("", |class| class.struct_name));
    let holds_gil = !overload.source.flags.has(TR_RELEASE_GIL);
    let shape = match overload.purpose {
        Purpose::Constructor if !(takes_own && is_void) => format!("`void ({name} *self, ...)`"),
        Purpose::Destructor if !(takes_own && is_void && count == 1) => format!("`void ({name} *self)`"),
        Purpose::Traverser if !(takes_own && is_void && count == 1 && plan.takes_call && holds_gil) => {
            format!("`void (TrCall *call, const {name} *self)`, with no flag")
        }
        Purpose::Exporter
            if !(takes_own && is_void && count == 2 && matches!(form(1), Some(Form::View { writable: true }))) =>
        {
            format!("`void ({name} *self, TrView *view)`")
        }
        Purpose::Getter if count != 1 || is_void => "a getter that takes `self` alone and returns the value".into(),
        Purpose::Setter if count != 2 || !is_void => "a setter that takes `self` and the value and returns void".into(),
        _ => return Ok(()),
    };
    let declaration = overload.source.definition().map_or("", |definition| definition.prototype.text);
    let declaration = declaration.split_once(';').map_or(declaration, |(written, _expanded)| written);
    refuse!("`{declaration}` has the wrong shape for it", "write it as {shape}")
}

/// Python would refuse such a result at every use.
fn check_special_result(overload: &Overload, plan: &Plan<Live>, c: &Declared) -> Result<(), Mistake> {
    let form = plan.result.form;
    let (fits, wanted) = match overload.source.name() {
        "__bool__" => (matches!(form, Form::Flag(_) | Form::Number(Scalar::Bool)), "bool"),
        "__len__" | "__hash__" | "__index__" | "__int__" => {
            (matches!(form, Form::Number(scalar) | Form::Enum(_, scalar) if scalar.is_integer()), "int")
        }
        "__float__" => (matches!(form, Form::Number(Scalar::F32 | Scalar::F64)), "float"),
        "__str__" | "__repr__" | "__format__" => (matches!(form, Form::Text(_)), "str"),
        _ => return Ok(()),
    };
    let is_open = matches!(form, Form::Object | Form::Converted(..)) || plan.takes_call || !plan.outputs.is_empty();
    if fits || is_open || matches!(overload.owner, Owner::Module) {
        return Ok(());
    }
    let text = c.text;
    refuse!("Python needs a {wanted} from it, which `{text}` does not give", "return one, or annotate it `-> {wanted}`")
}
