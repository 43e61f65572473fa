//! The general path of a function: choosing among its overloads, and saying why none takes the arguments.

use super::Function;
use crate::host::{self, Arguments, Object, Owned, PyResult, Raised, raise};
use crate::runtime::call::{Body, Bound, Implementation, Miss, Purpose};
use crate::runtime::convert::{Param, Reject};
use smallvec::SmallVec;

impl Function {
    #[inline(never)]
    pub fn call_generally(&self, arguments: Arguments) -> Option<Owned> {
        host::trampoline(|| match (self.first.resolved(), &self.source().implementation) {
            (None, Implementation::Builtin(builtin)) => arguments.pass_to(builtin),
            _ if self.is_overloaded() => choose(self, arguments),
            _ => {
                let body = self.first.body()?;
                body.attempt(arguments).or_else(|miss| explain(self, body, miss, arguments))
            }
        })
    }
}

#[cold]
fn explain(function: &Function, body: &Body, miss: Miss, arguments: Arguments) -> PyResult<Owned> {
    match miss {
        // An operator leaves such an operand to its own type.
        Miss::Rejected { index: 1.., reject: Reject::Type | Reject::Unsuitable(_), .. }
            if body.source.is_operator() =>
        {
            Ok(host::not_implemented().to_owned())
        }
        Miss::Raised => Err(Raised),
        Miss::Unbound => function.twin().and_then(|twin| host::with_recursion_check(|| arguments.pass_to(&twin))),
        Miss::Rejected { index, reject, object } => {
            let (param, name) = (&body.parameters.list[index], body.source.qualified_name());
            let subject = std::fmt::from_fn(|out| match body.source.purpose {
                Purpose::Setter if index == 1 => write!(out, "{name}"),
                _ => write!(out, "{name}() argument '{}'", param.written.name),
            });
            Err(param.conversion.refuse(reject, subject, &object))
        }
    }
}

/// The sum of the arguments' distances from the parameters' types, if they bind and might convert.
fn distance(body: &Body, arguments: Arguments) -> PyResult<Option<u32>> {
    const COLLECTED: u32 = 4;
    let is_given = |index: usize, param: &Param| {
        let names = if param.keyword == 0 { &[][..] } else { arguments.names() };
        let by_position = index < arguments.positional().len().min(body.parameters.positional);
        names.iter().try_fold(by_position, |found, name| PyResult::Ok(found || name.equals(&param.name)?))
    };
    let of_each = |(index, (param, object)): (usize, (&Param, &&Object))| {
        Ok(match param.written.passing.is_extra() {
            true => Some(if object.is_true()? { COLLECTED } else { 0 }),
            false if param.is_omitted(object) || !is_given(index, param)? => Some(0),
            false => param.conversion.distance(object),
        })
    };
    let sum = |objects: &[&Object]| {
        body.parameters.list.iter().zip(objects).enumerate().skip(body.source.has_receiver().into()).map(of_each).sum()
    };
    body.parameters.with_objects(arguments, &Bound::default(), &mut |_, _| Ok(false), sum)?.unwrap_or(Ok(None))
}

/// Tries the overloads from the nearest to the furthest, and among equals in the order of registration.
fn choose(function: &Function, arguments: Arguments) -> PyResult<Owned> {
    let mut candidates = SmallVec::<[(u32, &Body); 4]>::new();
    let (mut closest, mut unsuitable) = (None, None);
    // A value of the right type that is out of range, or a buffer of the wrong items, says more than a list of
    // signatures does.
    let mut run = |body| match Body::attempt(body, arguments) {
        Ok(result) => Some(Ok(result)),
        Err(Miss::Raised | Miss::Rejected { reject: Reject::Raised, .. }) => Some(Err(Raised)),
        Err(miss @ Miss::Rejected { reject: Reject::Range(_) | Reject::Value(_), .. }) => {
            closest.get_or_insert((body, miss));
            None
        }
        Err(miss @ Miss::Rejected { reject: Reject::Unsuitable(_), .. }) => {
            unsuitable.get_or_insert((body, miss));
            None
        }
        Err(_) => None,
    };
    for overload in function.overloads() {
        let body = overload.body()?;
        match distance(body, arguments)? {
            Some(0) => {
                if let Some(outcome) = run(body) {
                    return outcome;
                }
            }
            distance => candidates.extend(distance.map(|distance| (distance, body))),
        }
    }
    candidates.sort_by_key(|&(distance, _)| distance);
    if let Some(outcome) = candidates.into_iter().find_map(|(_, body)| run(body)) {
        return outcome;
    }
    match closest.or(unsuitable) {
        Some((body, miss)) => explain(function, body, miss, arguments),
        None => no_overload(function, arguments),
    }
}

#[cold]
fn no_overload(function: &Function, arguments: Arguments) -> PyResult<Owned> {
    let first = function.source();
    if first.is_operator() && arguments.positional().len() == 2 {
        return Ok(host::not_implemented().to_owned());
    }
    const MOST_SHOWN: usize = 64;
    let mut given: Vec<_> = arguments.positional().iter().take(MOST_SHOWN).map(|it| it.type_name()).collect();
    for (name, value) in arguments.keywords().take(MOST_SHOWN - given.len()) {
        given.push(format!("{:.200}={}", name.repr()?.text()?.trim_matches('\''), value.type_name()));
    }
    given.extend((arguments.all().len() > MOST_SHOWN).then(|| "...".into()));
    let mut message =
        format!("no overload of {}() takes ({}); the candidates are:", first.qualified_name(), given.join(", "));
    for overload in function.overloads() {
        message = format!("{message}\n    {}", overload.body()?.describe());
    }
    Err(raise!(PyExc_TypeError, "{message}"))
}
