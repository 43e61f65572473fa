//! The call path that handles any argument, and all that a function can need.

use super::{Body, Bound, Call, binding::inlined, result::ANY_RESULT};
use super::{duties::Frame, run::Claimed};
use crate::abi::{TR_MAX_PARAMETERS, TrValue};
use crate::host::{self, Arguments, Memory, Object, Owned, PyResult, Raised};
use crate::model::{Passing, flags::TR_RESIZES};
use crate::runtime::convert::{Argument, Param, Reject, Temporaries, kinds::StructPointer};
use crate::runtime::instance::{Head, Instance, Intent};
use smallvec::SmallVec;
use std::mem::MaybeUninit;

/// Where the outputs' cells start, past the C arguments and the `self` that a handle's constructor lacks.
pub(super) const CELLS: usize = TR_MAX_PARAMETERS + 1;

/// Why a body did not take the arguments.
pub enum Miss {
    Unbound,
    Rejected { index: usize, reject: Reject, object: Owned },
    Raised,
}

impl From<Raised> for Miss {
    fn from(_: Raised) -> Self {
        Self::Raised
    }
}

impl Miss {
    #[cold]
    pub fn rejected(index: usize, reject: Reject, object: &Object) -> Self {
        Self::Rejected { index, reject, object: object.to_owned() }
    }
}

impl Body {
    #[inline(always)]
    pub fn attempt(&self, arguments: Arguments) -> Result<Owned, Miss> {
        if let Some(action) = &self.action {
            return action(self, arguments);
        }
        let (bound, temporaries) = (Bound::default(), Temporaries::default());
        let run = |objects: &[&Object]| {
            let mut room = [MaybeUninit::uninit(); CELLS];
            for (index, ((param, &object), value)) in
                self.parameters.list.iter().zip(objects).zip(&mut room).enumerate()
            {
                value.write(match param.written.passing.is_extra() {
                    true => check_each(index, param, object).map(|()| Argument::object(object))?,
                    false => {
                        param.convert(object, &temporaries).map_err(|reject| Miss::rejected(index, reject, object))?
                    }
                });
            }
            // SAFETY: a C function has no more parameters than there is room for, and each has been converted.
            Ok(unsafe {
                self.perform(std::slice::from_raw_parts(room.as_ptr().cast(), objects.len()), objects, &temporaries)
            }?)
        };
        self.parameters.with_objects(arguments, &bound, &mut |_, _| Ok(false), run)?.ok_or(Miss::Unbound)?
    }

    /// # Safety
    /// As for [`Self::perform`].
    #[inline(never)]
    pub(super) unsafe fn run_converted(&self, arguments: &[Argument]) -> PyResult<Owned> {
        // SAFETY: the body is a C function, and each argument was converted for its parameter from one of `objects`, if it has those.
        host::catching(|| unsafe { self.perform(arguments, &[], &Temporaries::default()) })
    }

    /// Claims the structs, now that no conversion can close one, and runs the C function.
    ///
    /// # Safety
    /// It is a C function, and each argument was converted for its parameter.
    #[inline(always)]
    unsafe fn perform<'a>(
        &'a self,
        arguments: &'a [Argument<'a>],
        objects: &'a [&'a Object],
        temporaries: &'a Temporaries,
    ) -> PyResult<Owned> {
        let mut room = MaybeUninit::<[TrValue; 2 * CELLS]>::uninit();
        let (values, source, mut constructed) = (room.as_mut_ptr().cast::<TrValue>(), &*self.source, None);
        // SAFETY: every place is below the limit, and an output has its cell past that. An argument of a kind that has
        // a length has a size, and a receiver or a struct remembers its object. The call stays in place.
        unsafe {
            let call = Call::new(self, source.has_receiver().then(|| arguments[0].owner()).flatten(), temporaries);
            for (param, argument) in self.parameters.list.iter().zip(arguments) {
                values.add(param.place).write(argument.raw());
                if param.conversion.c.length.is_some() {
                    values.add(param.place + 1).write(TrValue { natural: argument.raw().bytes.size as u64 });
                }
            }
            let cell = |place: usize| values.add(CELLS + place);
            let hidden = self.duties.iter().flat_map(|it| &it.hidden);
            for &place in self.results.outputs.iter().map(|(place, _)| place).chain(hidden) {
                cell(place).write(Argument::NULL.raw());
                values.add(place).write(TrValue { pointer: cell(place).cast() });
            }
            let mut handles = SmallVec::<[_; 4]>::new();
            for Claimed { index, storage, intent } in &self.needs.structs {
                let Some(object) = arguments[*index].owner() else { continue };
                let part = storage.expect_part(object)?;
                call.claims().add(part, *intent);
                constructed = constructed.or((*intent == Intent::Construct).then_some(part));
                part.handle().inspect(|&handle| handles.push((self.parameters.list[*index].place, handle, *intent)));
            }
            let instance = || call.receiver.and_then(Instance::of);
            if let Err(raised) = call.enter() {
                return instance().ok_or(raised)?.answer_if_closed(source.name, raised);
            }
            if source.flags.has(TR_RESIZES) {
                instance().into_iter().flat_map(Instance::parts).try_for_each(|part| part.check_not_exported())?;
            }
            handles
                .iter()
                .for_each(|&(place, handle, _)| values.add(place).write(TrValue { pointer: handle.pointer() }));
            let has_turn = handles.iter().filter(|(.., intent)| *intent != Intent::Unlocked);
            let collect_mail = || has_turn.clone().filter_map(|(_, it, _)| it.head()).for_each(Head::collect_mail);
            let run = inlined(
                #[inline(always)]
                || {
                    let mut is_replaced = false;
                    let main = self.produce(
                        ANY_RESULT,
                        None,
                        #[inline(always)]
                        |result| {
                            match self.duties.as_deref() {
                                Some(duties) => Frame { body: self, duties, objects, arguments, values, result }
                                    .run(&call, &collect_mail),
                                None => {
                                    call.run(values, result);
                                    collect_mail();
                                }
                            }
                            let instead = call.instead.take();
                            is_replaced = instead.is_some();
                            instead.or_else(|| self.object_for(&call, result))
                        },
                    );
                    call.may_have_stored.get().then(|| call.claims().note_owners());
                    if self.results.outputs.is_empty() {
                        return main;
                    }
                    self.gather(main, is_replaced, |place| Memory::new(cell(place).cast(), size_of::<TrValue>()))
                },
            );
            match constructed {
                Some(part) => host::rarely(part.construct(run)),
                None => run(),
            }
        }
    }

    /// The object that a result stands for, where only the call knows it.
    ///
    /// # Safety
    /// The thunk has written its result there.
    #[inline(always)]
    unsafe fn object_for(&self, call: &Call, result: *mut u8) -> Option<Owned> {
        if self.needs.returns_receiver {
            return call.receiver.map(Object::to_owned);
        }
        let main = &self.results.main;
        let StructPointer(storage) = main.c.is_plain_pointer.then(|| main.downcast())??;
        // SAFETY: such a result is a pointer.
        let data = Some(unsafe { *result.cast::<*const u8>() }).filter(|data| !data.is_null())?;
        host::check_raised().and_then(|()| call.object_around(Some(storage), data)).ok().map(Object::to_owned)
    }
}

/// The annotation of `*args` or `**kwargs` is that of each item.
fn check_each(index: usize, param: &Param, extras: &Object) -> Result<(), Miss> {
    if param.conversion.admits_anything() {
        return Ok(());
    }
    let items = match param.written.passing {
        Passing::ExtraKeywords => host::builtin!(PyTuple_Type).call(&[&*extras.call_method("values", &[])?])?,
        _ => extras.to_owned(),
    };
    items.as_tuple().unwrap_or_default().iter().try_for_each(|&item| {
        param.convert(item, &Temporaries::default()).map(drop).map_err(|reject| Miss::rejected(index, reject, item))
    })
}
