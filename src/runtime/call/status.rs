//! Turning a status code, a NULL or `errno` into an exception.

use super::duties::Frame;
use super::plan::Matcher;
use crate::abi::{TR_MAX_PARAMETERS, TrThunk, TrValue};
use crate::host::{self, Memory, Shared};
use crate::model::ctype::Scalar;
use crate::model::declaration::Declared;
use crate::model::facts::Subject;
use crate::runtime::convert::kinds::Number;
use crate::runtime::convert::{Annotation, Argument};
use crate::runtime::instance::{Instance, Storage, lineage};
use crate::runtime::store::Attempt;
use std::ffi::c_void;

pub struct Check {
    subject: Subject,
    /// `None` for a pointer.
    status: Option<Scalar>,
    /// `None` for `errno`.
    helper: TrThunk,
    takes_call: bool,
    /// For the helper's parameters after the status.
    others: Vec<Wanted>,
}

/// Where a check's parameter gets its value.
enum Wanted {
    /// The C argument of the same name.
    Argument(usize),
    /// What C left in the output of the same name, which is a number or else a pointer.
    Output(usize, Option<Scalar>),
    /// An output of this class, at one of these places; or else an argument, or an owner of one.
    Handle(Shared<Storage>, Vec<Subject>),
    Null,
}

fn number(c: &Declared) -> Option<Scalar> {
    c.ctype.scalar().filter(|_| c.stars == 0 && c.ctype.is_value())
}

impl Matcher<'_> {
    pub(super) fn check(&self, subject: Subject, name: &str) -> Attempt<Check> {
        let (scope, c) = (&self.source.scope, self.given(subject)?);
        let (status, text) = (number(&c), c.text);
        if status.is_none() && !self.is_pointer(&c)? {
            refuse!("`{text}` is neither a number nor a pointer", "drop the fact, or raise in a wrapper");
        }
        let Some(helper) = scope.function(name, "errno", self.complete)? else {
            if status.is_some_and(|it| !it.is_integer()) {
                refuse!("errno goes with -1 or NULL, which `{text}` cannot be", "name a helper of your own");
            }
            return Ok(Check { subject, status, helper: None, takes_call: false, others: Vec::new() });
        };
        let own = &helper.declaration.parameters[usize::from(helper.takes_call())..];
        let fits = |first: &Declared| match (number(first), status) {
            (Some(own), Some(given)) => own.is_integer() == given.is_integer() && own.size() >= given.size(),
            (None, None) => first.stars > 0,
            _ => false,
        };
        if !own.first().is_some_and(fits) {
            refuse!(
                "the first parameter of `{name}` cannot hold `{text}`",
                "take the status first, after any `TrCall *`, and a pointer as `const void *`"
            );
        }
        let others = own[1..].iter().map(|own| self.wanted(own, name)).collect::<Attempt<_>>()?;
        Ok(Check { subject, status, helper: helper.thunk(), takes_call: helper.takes_call(), others })
    }

    fn wanted(&self, own: &Declared, name: &str) -> Attempt<Wanted> {
        let (all, scope, text) = (&self.declaration.parameters, &self.source.scope, own.text);
        if let Some(class) =
            scope.class_of(own, &Annotation::default(), self.complete)?.filter(|it| it.handles.is_some())
        {
            let is_it =
                |it: &Subject| self.given(*it).is_ok_and(|c| (c.type_name, c.stars) == (own.type_name, own.stars));
            let places = (0..all.len()).map(Subject::Parameter).chain([Subject::Result]).filter(is_it);
            return Ok(Wanted::Handle(class, places.collect()));
        }
        let is_alike = |c: &Declared| (c.type_name, c.stars, number(c)) == (own.type_name, own.stars, number(own));
        let place = all.iter().position(|c| c.name == own.name && !c.name.is_empty());
        Ok(match place.map(|place| (place, self.given(Subject::Parameter(place)))) {
            Some((place, _)) if is_alike(&all[place]) => Wanted::Argument(place),
            Some((place, Ok(c))) if is_alike(&c) => Wanted::Output(place, number(&c)),
            _ if own.stars > 0 => Wanted::Null,
            _ => refuse!(
                "the function has nothing for `{text}` of `{name}`",
                "give one of its parameters that name and type"
            ),
        })
    }
}

impl Check {
    /// # Safety
    /// The function has just returned, with no exception raised.
    #[inline(always)]
    pub(super) unsafe fn run(&self, frame: &Frame, call: *mut c_void, errno: errno::Errno) {
        // SAFETY: the plan gave each subject and place a value of that type.
        unsafe {
            let read = |subject, scalar: Option<Scalar>| match scalar {
                Some(scalar) => Number(scalar).widen(Memory::new(frame.given(subject), scalar.size())).raw(),
                None => TrValue { pointer: *frame.given(subject).cast() },
            };
            let status = read(self.subject, self.status);
            let Some(thunk) = self.helper else {
                let is_all_ones = |it: Scalar| status.natural == if it.is_signed() { u64::MAX } else { it.range().1 };
                let has_failed = self.status.map_or(status.pointer.is_null(), is_all_ones);
                has_failed.then(|| host::raise_errno(errno.0, frame.path()));
                return;
            };
            let mut values = [const { std::mem::MaybeUninit::uninit() }; TR_MAX_PARAMETERS];
            let first = usize::from(self.takes_call);
            values[0].write(TrValue { pointer: call });
            values[first].write(status);
            for (wanted, value) in self.others.iter().zip(&mut values[first + 1..]) {
                value.write(match wanted {
                    Wanted::Argument(place) => *frame.values.add(*place),
                    Wanted::Output(place, scalar) => read(Subject::Parameter(*place), *scalar),
                    Wanted::Handle(class, places) => {
                        let given = places.iter().map(|&it| read(it, None).pointer).find(|it| !it.is_null());
                        TrValue { pointer: given.or_else(|| frame.handle(class)).unwrap_or_default() }
                    }
                    Wanted::Null => Argument::NULL.raw(),
                });
            }
            errno::set_errno(errno);
            let mut room = Argument::NULL.raw();
            host::call_author(|| thunk(call.cast(), values.as_ptr().cast(), (&raw mut room).cast()));
        }
    }
}

impl Frame<'_> {
    /// The pointer of the nearest handle of this class, among the arguments and then their owners.
    #[inline]
    fn handle(&self, class: &Storage) -> Option<*mut c_void> {
        let pointer = |object: &host::Object| {
            let handle = class.part_of(object)?.handle()?;
            Some(handle.pointer()).filter(|pointer| !pointer.is_null() && !self.is_taken(object))
        };
        let owner = |object| Instance::of(object)?.handle()?.1.owner();
        let arguments = || self.objects_with_structs();
        arguments().find_map(pointer).or_else(|| {
            arguments()
                .filter_map(owner)
                .find_map(|it| pointer(&it).or_else(|| lineage(&it).find_map(|it| pointer(&it))))
        })
    }
}
