//! The call path that handles everything: any argument, overloads, and every error.

use super::result::ANY_RESULT;
use super::{Action, Arguments, Body, Call, Function, Overload, Purpose};
use crate::host::{self, Object, Owned, PyResult, Raised, ffi, guard, py, raise};
use crate::model::flags::TR_RESIZES;
use crate::model::form::{Form, Framing};
use crate::model::signature::Passing;
use crate::runtime::abi::{TR_MAX_PARAMETERS, TrValue};
use crate::runtime::class::{Class, Instance, Intent, Member};
use crate::runtime::convert::{Leftovers, Param, Quick, Reject, number};
use crate::runtime::derive;
use crate::runtime::keeper::Kept;
use smallvec::SmallVec;
use std::fmt;
use std::mem::MaybeUninit;

/// Why a body did not take the arguments.
enum Miss {
    Unbound,
    Rejected { index: usize, reject: Reject, object: Owned },
    Raised,
}

impl From<Raised> for Miss {
    fn from(_: Raised) -> Self {
        Self::Raised
    }
}

#[inline(never)]
pub unsafe extern "C" fn entry(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a function.
    let (function, arguments) = unsafe { (Function::at(function), Arguments::new(start, count, names)) };
    guard(|| {
        if function.is_overloaded() {
            return choose(function, arguments).map(Owned::into_ptr);
        }
        let body = function.first.finished()?;
        attempt(body, arguments).or_else(|miss| explain(function, body, miss, arguments)).map(Owned::into_ptr)
    })
}

#[inline(always)]
fn attempt(body: Kept<Body>, arguments: Arguments) -> Result<Owned, Miss> {
    if let Action::Initialize(members) = &body.action {
        return initialize(body, members, arguments);
    }
    let mut bound = None;
    let objects = body.parameters.bind(arguments, &mut bound, &mut |_, _| Ok(false))?.ok_or(Miss::Unbound)?;
    let mut call = Call::new(body);
    call.receiver = objects.first().copied().filter(|_| body.has_receiver());
    let mut room = Room::uninit();
    let (values, cells) = values_and_cells(body, &mut room);
    for (index, (param, &object)) in body.parameters.list.iter().zip(objects).enumerate() {
        // SAFETY: each parameter's places are below the width.
        if param.is_bare && param.quick.fill(Quick::ANY, object, unsafe { &mut *values.add(param.place).cast() }) {
            continue;
        }
        // SAFETY: as above.
        let outcome = unsafe {
            supply(&call, param, object, intent(body, index), values.add(param.place), cells.add(param.place))
        };
        outcome.map_err(|(reject, object)| Miss::Rejected { index, reject, object })?;
    }
    // SAFETY: every input has its value now, and the call stays in place.
    Ok(unsafe { perform(body, &call, values, cells) }?)
}

/// Finishes a call whose arguments a quick path has converted.
///
/// # Safety
/// The body is quick, and `converted` has a value for each of its parameters.
#[inline(never)]
pub(super) unsafe fn run_converted(body: Kept<Body>, converted: *const TrValue) -> PyResult<Owned> {
    // SAFETY: the caller's promise. An object's value remembers it, and each parameter's places are below the width.
    host::catching(|| unsafe {
        let mut call = Call::new(body);
        call.receiver = body.has_receiver().then(|| Object::maybe((*converted).object())).flatten();
        let mut room = Room::uninit();
        let (values, cells) = values_and_cells(body, &mut room);
        for (index, param) in body.parameters.list.iter().enumerate() {
            let (value, place) = (*converted.add(index), values.add(param.place));
            *place = value;
            if let Form::Instance(class) = param.conversion.shape.form {
                let part = Object::maybe(value.object()).map(|it| class.part_of(it).expect("it was converted"));
                part.inspect(|&part| call.claims().add(part, intent(body, index)));
            } else if param.conversion.is_counted() {
                *place.add(1) = TrValue { natural: value.bytes.size as u64 };
            }
        }
        perform(body, &call, values, cells)
    })
}

type Room = MaybeUninit<[TrValue; 2 * TR_MAX_PARAMETERS]>;

/// The cells are what pointers to single values point to.
#[inline(always)]
fn values_and_cells(body: &Body, room: &mut Room) -> (*mut TrValue, *mut TrValue) {
    let values = room.as_mut_ptr().cast::<TrValue>();
    (values, values.wrapping_add(body.width))
}

#[inline(always)]
fn intent(body: &Body, index: usize) -> Intent {
    if index == 0 && body.overload.purpose == Purpose::Constructor { Intent::Construct } else { Intent::Use }
}

#[inline(never)]
fn initialize(body: &Body, members: &[(Kept<Class>, Kept<Member>)], arguments: Arguments) -> Result<Owned, Miss> {
    let (mut bound, mut strays) = (None, Vec::new());
    let mut stray = |name, value| derive::init::take_stray(arguments, name, value, &mut strays);
    let objects = body.parameters.bind(arguments, &mut bound, &mut stray)?.ok_or(Miss::Unbound)?;
    let mut values = SmallVec::<[TrValue; 8]>::new();
    for (index, (param, &object)) in body.parameters.list.iter().zip(objects).enumerate() {
        let converted = param.convert_alone(object);
        values.push(converted.map_err(|reject| Miss::Rejected { index, reject, object: object.to_owned() })?);
    }
    // SAFETY: the values after `self` were converted for these members.
    Ok(unsafe { derive::init::assign(body, objects[0], members, values[1..].as_ptr(), &strays) }?)
}

/// Converts one argument. An instance is only noted: converting a later argument could still close it.
///
/// # Safety
/// `value` and `cell` are this parameter's, and a length has its place after `value`.
#[inline(always)]
unsafe fn supply<'a>(
    call: &Call<'a>,
    param: &Param,
    object: &'a Object,
    intent: Intent,
    value: *mut TrValue,
    cell: *mut TrValue,
) -> Result<(), (Reject, Owned)> {
    let (conversion, rejected) = (&param.conversion, |reject| (reject, object.to_owned()));
    let shape = &conversion.shape;
    let is_absent =
        || param.is_omitted(object) || object.is_none() && shape.nullable && !matches!(shape.form, Form::Object);
    let mut quick = MaybeUninit::uninit();
    let converted = match shape.form {
        Form::Instance(class) if !is_absent() => {
            let part = class.part_of(object).ok_or_else(|| rejected(Reject::Type))?;
            call.claims().add(part, intent);
            TrValue::of_pointer(part.data)
        }
        _ if param.written.passing.is_extra() => check_each(param, object).map(|()| TrValue::of_pointer(object))?,
        // SAFETY: it has just been filled.
        _ if !param.is_bare && param.quick.fill(Quick::ANY, object, &mut quick) => unsafe { quick.assume_init() },
        _ if is_absent() => TrValue::NULL,
        _ => conversion.convert(object, &mut call.leftovers()).map_err(rejected)?,
    };
    // SAFETY: the caller's promise, and a counted form converts to a pointer and a size.
    unsafe {
        *value = converted;
        match shape.form {
            Form::Number(scalar) | Form::Flag(scalar) | Form::Enum(_, scalar) if shape.by_reference && !is_absent() => {
                number::store(scalar, cell.cast(), &converted);
                *value = TrValue::of_pointer(cell);
            }
            Form::Text(Framing::Counted(length)) | Form::Buffer { framing: Framing::Counted(length), .. } => {
                let natural = converted.bytes.size as u64;
                if natural > length.range().1 {
                    return Err(rejected(Reject::Range));
                }
                *value.add(1) = TrValue { natural };
            }
            _ => {}
        }
    }
    Ok(())
}

/// The annotation of `*args` or `**kwargs` is that of each item.
fn check_each(param: &Param, extras: &Object) -> Result<(), (Reject, Owned)> {
    if param.conversion.shape.annotation.is_none() {
        return Ok(());
    }
    let items = match param.written.passing {
        Passing::ExtraKeywords => {
            extras.call_method("values", &[]).and_then(|it| host::builtin!(PyTuple_Type).call(&[&it]))
        }
        _ => Ok(extras.to_owned()),
    };
    let items = items.map_err(|raised| (raised.into(), extras.to_owned()))?;
    items.as_tuple().unwrap_or_default().iter().try_for_each(|&item| {
        param.conversion.convert(item, &mut Leftovers::default()).map(drop).map_err(|reject| (reject, item.to_owned()))
    })
}

/// # Safety
/// As for [`Call::run`], but for the outputs, which have room in `cells`. The call does not move until it is dropped.
#[inline(always)]
unsafe fn perform(body: Kept<Body>, call: &Call, values: *mut TrValue, cells: *mut TrValue) -> PyResult<Owned> {
    let overload = body.overload;
    for &(place, _) in &body.results.outputs {
        // SAFETY: the caller's promise.
        unsafe { (*cells.add(place), *values.add(place)) = (TrValue::NULL, TrValue::of_pointer(cells.add(place))) };
    }
    if let Err(raised) = call.enter() {
        return call.receiver.and_then(Instance::of).ok_or(raised)?.answer_if_closed(overload.source.name(), raised);
    }
    if body.flags().has(TR_RESIZES)
        && let Some(instance) = call.receiver.and_then(Instance::of)
    {
        instance.parts().try_for_each(|part| part.check_not_exported())?;
    }
    let constructed = (overload.purpose == Purpose::Constructor).then(|| call.claims().first()).flatten();
    constructed.map(|part| part.begin_construction()).transpose()?;
    let mut replaced = false;
    // SAFETY: the caller's promise, and `produce` gives room for the result.
    let mut result = unsafe {
        body.results.produce::<ANY_RESULT, Owned>(
            body,
            None,
            #[inline(always)]
            |result| {
                call.run(values, result);
                let instead = call.replacement(result);
                replaced = instead.is_some() && !body.results.main.shape.by_reference;
                instead
            },
        )
    };
    if !body.results.outputs.is_empty() {
        // SAFETY: the caller's promise.
        result = unsafe { body.results.gather(overload, result, cells, replaced) };
    }
    constructed.inspect(|part| part.end_construction(result.is_ok()));
    result
}

impl Miss {
    /// Whether an operator should leave this operand to its own type.
    fn is_foreign_operand(&self, overload: &Overload) -> bool {
        matches!(overload.purpose, Purpose::Operator | Purpose::InPlace)
            && matches!(self, Self::Rejected { index: 1.., reject: Reject::Type | Reject::Unsuitable(_), .. })
    }
}

#[cold]
fn explain(function: &Function, body: &Body, miss: Miss, arguments: Arguments) -> PyResult<Owned> {
    match miss {
        _ if miss.is_foreign_operand(body.overload) => Ok(host::not_implemented().to_owned()),
        Miss::Raised => Err(Raised),
        Miss::Unbound => {
            let twin = function.twin()?;
            let (start, count, names) = (arguments.start(), arguments.positional(), arguments.names_ptr());
            host::deeper(|| Owned::new(py!(PyObject_Vectorcall(twin.ptr(), start, count, names))))
        }
        Miss::Rejected { index, reject, object } => {
            let (param, name) = (&body.parameters.list[index], body.overload.qualified_name());
            let subject = fmt::from_fn(|out| match body.overload.purpose {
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
    let mut bound = None;
    let Some(objects) = body.parameters.bind(arguments, &mut bound, &mut |_, _| Ok(false))? else { return Ok(None) };
    let is_given = |index: usize, param: &Param| {
        let names = if param.keyword == 0 { &[][..] } else { arguments.names() };
        let by_position = index < arguments.positional().min(body.parameters.positional);
        names.iter().try_fold(by_position, |found, name| PyResult::Ok(found || name.equals(&param.name)?))
    };
    let each = body.parameters.list.iter().zip(objects).enumerate().skip(body.has_receiver().into());
    each.map(|(index, (param, object))| {
        Ok(match param.written.passing.is_extra() {
            true => Some(if object.is_true()? { COLLECTED } else { 0 }),
            false if param.is_omitted(object) || !is_given(index, param)? => Some(0),
            false => param.conversion.distance(object),
        })
    })
    .sum()
}

/// Tries the overloads from the nearest to the furthest, and among equals in the order of registration.
fn choose(function: &Function, arguments: Arguments) -> PyResult<Owned> {
    let mut candidates = SmallVec::<[(u32, Kept<Body>); 4]>::new();
    let (mut closest, mut unsuitable) = (None, None);
    // A value of the right type that is out of range, or a buffer of the wrong items, says more than a list of
    // signatures does.
    let mut run = |body| match attempt(body, arguments) {
        Ok(result) => Some(Ok(result)),
        Err(Miss::Raised | Miss::Rejected { reject: Reject::Raised, .. }) => Some(Err(Raised)),
        Err(miss @ Miss::Rejected { reject: Reject::Range | Reject::Value(_), .. }) => {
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
        let body = overload.finished()?;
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
    let first = function.first;
    if matches!(first.purpose, Purpose::Operator | Purpose::InPlace) && arguments.positional() == 2 {
        return Ok(host::not_implemented().to_owned());
    }
    const MOST_SHOWN: usize = 64;
    let mut given: Vec<_> =
        arguments.all()[..arguments.positional()].iter().take(MOST_SHOWN).map(|it| it.type_name()).collect();
    for (name, value) in arguments.keywords().take(MOST_SHOWN - given.len()) {
        given.push(format!("{:.200}={}", name.repr()?.text()?.trim_matches('\''), value.type_name()));
    }
    given.extend((arguments.all().len() > MOST_SHOWN).then(|| "...".into()));
    let mut message =
        format!("no overload of {}() takes ({}); the candidates are:", first.qualified_name(), given.join(", "));
    for overload in function.overloads() {
        message = format!("{message}\n    {}", overload.finished()?.describe());
    }
    Err(raise!(PyExc_TypeError, "{message}"))
}
