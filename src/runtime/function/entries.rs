//! Which code takes a function's calls: from Python, and from the slots of its class.

use super::Function;
use crate::host::{self, Arguments, Entry, Object, Owned, PyResult, Start, rarely};
use crate::runtime::call::ladder::{self, ANY_ENDING, Callee, Rung, specialised};
use crate::runtime::call::{Body, Parameters, ending};
use crate::runtime::convert::{Argument, Fast, Value};

/// A way in for a slot, which has one operand or two in registers.
type SlotEntry = unsafe extern "C" fn(&Object, Option<&Object>, &Function) -> Option<Owned>;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Entries {
    /// It comes first, where CPython looks for it.
    pub vectorcall: Entry,
    pub slot: SlotEntry,
    /// For a function of `self` alone that needs no more than a pin: whether it needs that.
    pub pins_receiver: Option<bool>,
}

impl Entries {
    pub(super) const GENERAL: Self = Self { vectorcall: general, slot: by_vectorcall, pins_receiver: None };
}

impl Callee for Body {
    #[inline(always)]
    unsafe fn of(function: &Object) -> &Self {
        // SAFETY: only a finished function is given such an entry.
        unsafe { &*Function::at(function).body.get() }
    }

    #[inline(always)]
    fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    #[inline(always)]
    unsafe fn finish<const N: usize, const SHAPES: u32, const ENDING: usize>(
        &self,
        _: &Object,
        values: &[Argument],
    ) -> Option<Owned> {
        // SAFETY: `entries` chose the ending for this body, which is direct.
        unsafe { self.finish::<ENDING, Owned>(values, None) }.ok()
    }

    fn general(function: &Object, arguments: Arguments) -> Option<Owned> {
        Function::of(function)?.call_generally(arguments)
    }
}

/// For a function whose overloads all have their bodies.
pub(super) fn choose(function: &Function) -> Entries {
    let mut bodies = function.overloads().filter_map(|overload| overload.resolved());
    if !function.is_overloaded() {
        let body = bodies.next().filter(|body| body.is_direct());
        return body
            .and_then(|body| specialised!(body.parameters, entries::<N, SHAPES>(body)))
            .unwrap_or(Entries::GENERAL);
    }
    // The arguments' exact types must be enough to choose between them.
    let is_decisive =
        |body: &Body| body.parameters.list.iter().all(|it| it.fast.is_decisive() && it.conversion.has_one_class());
    if !bodies.all(|body| body.is_direct() && is_decisive(body)) {
        return Entries::GENERAL;
    }
    for overload in function.overloads() {
        overload.rung.set(
            overload
                .resolved()
                .and_then(|it| specialised!(it.parameters, ladder::any_order::<Body, N, SHAPES> as Rung<Body>)),
        );
    }
    Entries { vectorcall: overloaded, ..Entries::GENERAL }
}

/// Short lists get code of their own for each ending.
fn entries<const N: usize, const SHAPES: u32>(body: &Body) -> Entries {
    macro_rules! each {
        (slot, $($all:literal)*) => { [$(of_slot::<N, SHAPES, $all> as SlotEntry),*] };
        (call, $($all:literal)*) => { [$(ladder::all_positional::<Body, N, SHAPES, $all> as Entry),*] };
    }
    let (Parameters { positional, required, .. }, mut entries) = (&body.parameters, Entries::GENERAL);
    if *positional != N || *required != N && N > 2 {
        return Entries { vectorcall: ladder::flexible::<Body, N, SHAPES>, ..entries };
    }
    let (ending, mut own) = (body.ending().unwrap_or(ANY_ENDING), None);
    if const { N > 0 && N <= 2 && SHAPES & Fast::ANY == Fast::POINTER } {
        own = each!(call, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17).get(ending).copied();
        entries.slot =
            each!(slot, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17).get(ending).copied().unwrap_or(entries.slot);
        entries.pins_receiver = (N == 1 && own.is_some()).then_some(ending >= ending::RESULTS);
    } else if const { N <= 2 } {
        own = each!(call, 0 1 2 3 4 5 6 7 8).get(ending).copied();
    }
    Entries { vectorcall: own.unwrap_or(ladder::all_positional::<Body, N, SHAPES, ANY_ENDING>), ..entries }
}

unsafe extern "C" fn general(function: &Object, start: Start, count: usize, names: Option<&Object>) -> Option<Owned> {
    // SAFETY: it is a vectorcall of a function.
    unsafe { Function::at(function).call_generally(Arguments::new(start, count, names)) }
}

unsafe extern "C" fn overloaded(
    function: &Object,
    start: Start,
    count: usize,
    names: Option<&Object>,
) -> Option<Owned> {
    // SAFETY: `choose` gave each overload of this function its rung, and each has a body.
    unsafe {
        let (first, given) = (Function::at(function).first(), Arguments::new(start, count, names).positional());
        let (mut next, receiver) = (Some(first).filter(|_| names.is_none()), usize::from(first.source.has_receiver()));
        while let Some(overload) = next {
            let body = overload.resolved().unwrap_unchecked();
            let Parameters { list, positional, required, .. } = &body.parameters;
            if (*required..=*positional).contains(&given.len())
                && list.iter().zip(given).skip(receiver).all(|(param, it)| param.fast.is_exactly(it))
            {
                return overload.rung.get().unwrap_unchecked()(function, start, count, None, body);
            }
            next = overload.next.get().map(|it| &**it);
        }
        general(function, start, count, names)
    }
}

/// As [`ladder::all_positional`], as a [`SlotEntry`].
unsafe extern "C" fn of_slot<const N: usize, const SHAPES: u32, const ENDING: usize>(
    first: &Object,
    second: Option<&Object>,
    function: &Function,
) -> Option<Owned> {
    let (operands, mut room) = ([first, second.unwrap_or(first)], ladder::room());
    // SAFETY: `entries` chose the constants for this function.
    unsafe {
        let body = Body::of(&function.head);
        match (second.is_some() == (N == 2))
            .then(|| body.parameters.fill::<N, SHAPES>(Arguments::of(&operands[..N.min(2)]), &mut room))
        {
            Some(Some(values)) => body.finish::<ENDING, Owned>(values, Some(first)).ok(),
            _ => rarely(by_vectorcall(first, second, function)),
        }
    }
}

#[inline(never)]
extern "C" fn by_vectorcall(first: &Object, second: Option<&Object>, function: &Function) -> Option<Owned> {
    function.call(Arguments::of(&[first, second.unwrap_or(first)][..1 + usize::from(second.is_some())])).ok()
}

impl Function {
    /// Calls it as CPython would.
    #[inline(always)]
    pub fn call(&self, arguments: Arguments) -> PyResult<Owned> {
        let (start, count, names) = arguments.raw();
        // SAFETY: the entry is this function's own.
        unsafe { (self.entries.get().vectorcall)(&self.head, start, count, names) }.ok_or(host::Raised)
    }

    /// As [`Self::call`], with one argument or two.
    #[inline(always)]
    pub fn call_with(&self, first: &Object, second: Option<&Object>) -> Option<Owned> {
        // SAFETY: the entry is this function's own.
        unsafe { (self.entries.get().slot)(first, second, self) }
    }

    /// Calls it with one argument, for a result that need not be an object.
    #[inline(always)]
    pub fn call_on(&self, receiver: &Object) -> PyResult<Value> {
        let (arguments, mut room) = ([receiver], ladder::room());
        // SAFETY: `entries` says this only of a direct function of one pointer, with such an ending.
        unsafe {
            if let Some(has_pin) = self.entries.get().pins_receiver
                && let body = Body::of(&self.head)
                && let Some(values) = body.parameters.fill::<1, { Fast::POINTER }>(Arguments::of(&arguments), &mut room)
            {
                return match has_pin {
                    true => body.finish::<{ ending::with_any_result(true) }, _>(values, None),
                    false => body.finish::<{ ending::with_any_result(false) }, _>(values, None),
                };
            }
        }
        rarely(by_vectorcall(receiver, None, self)).map(Value::Object).ok_or(host::Raised)
    }
}
