//! How a ladder ends for a C function: with its arguments converted, it claims their structs and runs it.

use super::plan::{Input, Plan};
use super::result::{ANY_RESULT, NO_RESULT, Outcome};
use super::{Body, Purpose, Source};
use crate::host::{self, FREE_THREADED, Object, Owned, PyResult, Shared, call_author, catching, rarely, unrolled};
use crate::model::flags::*;
use crate::runtime::convert::Argument;
use crate::runtime::convert::kinds::{Nothing, StructPointer};
use crate::runtime::instance::{Head, Intent, Protection, State, Storage, claiming};
use smallvec::SmallVec;

/// What a call has to do around the C function.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Need {
    Nothing,
    /// Pin one struct or two.
    Pins,
    /// Take the turn of one struct or handle.
    Turn,
    /// Claim `self` alone, and construct it.
    Construction,
    /// More than that, for which it takes a [`super::Call`].
    #[default]
    Call,
}

#[derive(Default)]
pub struct CallNeeds {
    need: Need,
    /// An in-place operator that returns `void`.
    pub returns_receiver: bool,
    /// The arguments to pin: their places, and how far before each struct its state is. That is 0 if only its object
    /// has to be locked.
    pins: [Option<(usize, usize)>; 2],
    /// Every argument that is a struct or a handle.
    pub structs: SmallVec<[Claimed; 2]>,
}

pub struct Claimed {
    /// Its place among the parameters.
    pub index: usize,
    pub storage: Shared<Storage>,
    pub intent: Intent,
}

/// `None` if calls take turns, or the distance differs from one instance to another.
fn distance_to_state(storage: &Storage) -> Option<usize> {
    match (storage.protection, storage.fixed_offsets()) {
        (Protection::Open, _) => Some(0),
        (Protection::Locked, _) => None,
        (_, Some(offsets)) => Some(offsets.data - offsets.state?),
        (_, None) => (storage.extent.alignment <= size_of::<State>()).then_some(size_of::<State>()),
    }
}

impl CallNeeds {
    /// `width` is the number of C parameters.
    pub fn of(source: &Source, Plan { inputs, result, duties, .. }: &Plan, width: usize) -> Self {
        let returns_receiver = source.purpose == Purpose::InPlace && result.is::<Nothing>();
        let is_bare = width == inputs.len()
            && duties.is_none()
            && !result.is::<StructPointer>()
            && !source.flags.has(TR_RELEASE_GIL | TR_RESIZES);
        let claim = |(index, input): (usize, &Input)| {
            let intent =
                if index == 0 && source.purpose == Purpose::Constructor { Intent::Construct } else { input.intent };
            Some(Claimed { index, storage: input.conversion.kind.storage()?.clone(), intent })
        };
        let structs: SmallVec<[Claimed; 2]> = inputs.iter().enumerate().filter_map(claim).collect();
        let mut claimed = structs
            .iter()
            .filter(|it| it.storage.needs_claim())
            .map(|it| Some((it.index, distance_to_state(&it.storage)?)));
        let pins = [claimed.next(), claimed.next()];
        let need = match (pins, source.purpose) {
            _ if !is_bare || claimed.next().is_some() => Need::Call,
            ([Some(Some((0, _))), None], Purpose::Constructor) => Need::Construction,
            ([None, _], _) if !returns_receiver => Need::Nothing,
            ([Some(None), None], _)
                if matches!(structs[..], [Claimed { intent: Intent::Use, .. }]) && !returns_receiver =>
            {
                Need::Turn
            }
            ([Some(None), _] | [_, Some(None)], _) | (_, Purpose::Constructor) => Need::Call,
            _ => Need::Pins,
        };
        Self { need, returns_receiver, pins: pins.map(Option::flatten), structs }
    }
}

/// The numbers by which a ladder picks the code that ends it: a shape of result, and whether there are pins.
pub mod ending {
    pub(crate) const RESULTS: usize = super::ANY_RESULT + 1;

    /// What is known only of its pins.
    pub const fn with_any_result(has_pins: bool) -> usize {
        super::ANY_RESULT + RESULTS * has_pins as usize
    }
}

impl Body {
    /// Whether a ladder can take its usual calls.
    pub fn is_direct(&self) -> bool {
        // Only the general path has the objects behind text and buffers, which may have to be kept.
        self.thunk.is_some()
            && self.parameters.are_direct()
            && self.duties.as_ref().is_none_or(|it| it.keeps.is_empty())
    }

    /// Its [`ending`], if it needs nothing, or else only pins, of which one is on the first argument.
    pub fn ending(&self) -> Option<usize> {
        match (self.needs.need, self.needs.pins[0]) {
            (Need::Nothing, _) => Some(self.results.shape()),
            (Need::Pins, Some((0, _))) => Some(self.results.shape() + ending::RESULTS),
            _ => None,
        }
    }

    /// Runs it. The result is likely to be of the type of `operand`.
    ///
    /// # Safety
    /// It is direct and `values` are its arguments. `ENDING` is its own for at most two arguments, or stands for any.
    #[inline(always)]
    pub unsafe fn finish<const ENDING: usize, T: Outcome>(
        &self,
        values: &[Argument],
        operand: Option<&Object>,
    ) -> PyResult<T> {
        // Apart, since a jump table over all the needs would cost the commonest as much as a call.
        #[inline(never)]
        unsafe extern "C" fn with_needs(body: &Body, values: *const Argument) -> Option<Owned> {
            // SAFETY: they are its arguments, and each way is the one that its needs call for.
            unsafe {
                let values = std::slice::from_raw_parts(values, body.parameters.list.len());
                match body.needs.need {
                    Need::Pins => body.with_pins(values),
                    Need::Turn => body.in_turn(values),
                    Need::Construction => body.constructing(values),
                    _ => body.run_converted(values),
                }
                .ok()
            }
        }
        // SAFETY: each way is the one that its needs call for.
        unsafe {
            match (ENDING / ending::RESULTS, self.needs.need) {
                (0, _) => self.plainly(ENDING, values, operand),
                (1, _) => self.pinning(ENDING % ending::RESULTS, true, values),
                (_, Need::Nothing) => self.plainly(ANY_RESULT, values, None),
                _ => T::of_object(rarely(with_needs(self, values.as_ptr())).ok_or(host::Raised)),
            }
        }
    }

    /// # Safety
    /// It needs no claims or has them, `values` are its arguments, and `shape` is its result's or any.
    #[inline(always)]
    unsafe fn plainly<T: Outcome>(&self, shape: usize, values: &[Argument], operand: Option<&Object>) -> PyResult<T> {
        let values = values.as_ptr().cast();
        // SAFETY: registration matched the values and the result to the thunk's declaration.
        unsafe {
            self.produce(
                shape,
                operand,
                #[inline(always)]
                move |result| {
                    call_author(
                        #[inline(always)]
                        || self.thunk.unwrap_unchecked()(std::ptr::null_mut(), values, result.cast()),
                    );
                    None
                },
            )
        }
    }

    /// # Safety
    /// As for [`Self::plainly`], but it needs pins. If `are_in_place`, they are on the first of at most two arguments,
    /// and perhaps on the second.
    #[inline(always)]
    unsafe fn pinning<T: Outcome>(&self, shape: usize, are_in_place: bool, values: &[Argument]) -> PyResult<T> {
        // SAFETY: each place has NULL for `None`, or a struct with its object, and its state at that distance.
        unsafe {
            let find = |index: usize| {
                let (place, distance) = match (are_in_place, index) {
                    (true, 0) => self.needs.pins[0].unwrap_unchecked(),
                    (true, _) if values.len() == 1 => return None,
                    _ => self.needs.pins[index]?,
                };
                let value = values.get_unchecked(if are_in_place { index } else { place });
                let object = value.owner()?;
                Some((
                    object,
                    (!FREE_THREADED || distance != 0).then(|| &*value.raw().pointer.byte_sub(distance).cast::<State>()),
                ))
            };
            let (first, second) = (find(0), find(1));
            let pinned = host::locked_pair(
                first.map(|it| it.0),
                second.map(|it| it.0),
                #[inline(always)]
                || {
                    let _pins = (State::pin_ready(first)?, State::pin_ready(second)?);
                    Some(self.plainly::<T>(shape, values, None))
                },
            );
            let Some(result) = pinned else { return T::of_object(rarely(self.run_converted(values))) };
            if (shape == NO_RESULT || shape == ANY_RESULT) && self.needs.returns_receiver {
                return T::of_object(result.map(|_| values.get_unchecked(0).owner().unwrap_unchecked().to_owned()));
            }
            result
        }
    }

    /// # Safety
    /// As for [`Self::pinning`], of any arguments.
    #[inline(never)]
    unsafe fn with_pins(&self, values: &[Argument]) -> PyResult<Owned> {
        // SAFETY: the constants stand for any.
        unsafe { self.pinning(ANY_RESULT, false, values) }
    }

    /// # Safety
    /// As for [`Self::plainly`], but it needs a turn.
    #[inline(never)]
    unsafe fn in_turn(&self, values: &[Argument]) -> PyResult<Owned> {
        let (Claimed { index, storage, .. }, mut own) = (&self.needs.structs[0], super::ladder::room());
        // SAFETY: the argument is NULL or has its object, and a direct function's values fit the room.
        unsafe {
            let part = values.get_unchecked(*index).owner().and_then(|object| storage.part_of(object));
            let outcome = part.and_then(|part| {
                part.if_free(
                    #[inline(always)]
                    |head| {
                        unrolled!(at < host::MAX_UNROLLED => if at < values.len() { own[at].write(values[at]); });
                        own.get_unchecked_mut(*index).write(Argument::within(part.object, part.for_c()));
                        let values = std::slice::from_raw_parts(own.as_ptr().cast(), values.len());
                        self.produce(
                            ANY_RESULT,
                            None,
                            #[inline(always)]
                            |result| {
                                call_author(|| {
                                    self.thunk.unwrap_unchecked()(std::ptr::null_mut(), values.as_ptr(), result.cast())
                                });
                                head.into_iter().for_each(Head::collect_mail);
                                None
                            },
                        )
                    },
                )
            });
            outcome.unwrap_or_else(|| rarely(self.run_converted(values)))
        }
    }

    /// # Safety
    /// As for [`Self::plainly`], but it needs a construction.
    #[inline(never)]
    unsafe fn constructing(&self, values: &[Argument]) -> PyResult<Owned> {
        // SAFETY: `self` is a struct with its object, and is claimed before C sees it.
        catching(|| unsafe {
            let part = self.needs.structs[0].storage.expect_part(values[0].owner().unwrap_unchecked())?;
            claiming(
                [part],
                Intent::Construct,
                #[inline(always)]
                || part.construct(|| self.plainly(NO_RESULT, values, None)),
            )
        })
    }
}
