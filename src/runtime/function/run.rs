//! How a quick path ends: with its arguments converted, it claims their structs and runs the C function.

use super::result::{ANY_RESULT, NO_RESULT, Outcome};
use super::{Action, Body, Purpose, general};
use crate::host::{self, Object, Owned, PyResult, catching, exit::parking, rarely};
use crate::model::flags::*;
use crate::model::form::Form;
use crate::model::plan::Plan;
use crate::runtime::abi::TrValue;
use crate::runtime::class::{Claim, Claimable};
use crate::runtime::convert::Param;
use crate::runtime::keeper::Kept;
use crate::runtime::module::Live;

/// What a quick call has to do around the C function.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Need {
    Nothing,
    /// Claim one struct or two.
    Pins,
    /// Claim `self` alone, and construct it.
    Construction,
    /// More than that, for which it takes a [`super::Call`].
    #[default]
    Call,
}

#[derive(Clone, Copy, Default)]
pub struct Care {
    pub need: Need,
    /// An in-place operator that returns `void`.
    returns_receiver: bool,
    /// The arguments to claim, by their place.
    claims: [Option<(usize, Claimable)>; 2],
}

impl Care {
    pub fn of(list: &[Param], plan: &Plan<Live>, width: usize, purpose: Purpose, flags: Flags) -> Self {
        let returns_receiver = purpose == Purpose::InPlace && matches!(plan.result.form, Form::Nothing);
        let is_bare = width == list.len() && !plan.result.by_reference && !flags.has(TR_RELEASE_GIL | TR_RESIZES);
        let mut claimed = list.iter().filter_map(|param| match param.conversion.shape.form {
            Form::Instance(class) if Claimable::is_needed(class) => {
                Some(Claimable::of(class).map(|it| (param.place, it)))
            }
            _ => None,
        });
        let claims = [claimed.next(), claimed.next()];
        let need = match (claims, purpose) {
            _ if !is_bare || claimed.next().is_some() => Need::Call,
            ([Some(Some((0, _))), None], Purpose::Constructor) => Need::Construction,
            ([None, _], _) if !returns_receiver => Need::Nothing,
            ([Some(None), _] | [_, Some(None)], _) | (_, Purpose::Constructor) => Need::Call,
            _ => Need::Pins,
        };
        Self { need, returns_receiver, claims: claims.map(Option::flatten) }
    }

    /// Whether pins are all that it needs, of which one is on the first argument.
    pub fn pins_first(&self) -> bool {
        self.need == Need::Pins && matches!(self.claims[0], Some((0, _)))
    }

    /// # Safety
    /// `values` are the arguments of the function that this is for, and outlive `'a`. Unless `N` is 0, there are `N`
    /// of them, at most two, and [`Self::pins_first`] holds.
    #[inline(always)]
    unsafe fn claim<'a, const N: usize>(&self, index: usize, values: *const TrValue) -> Option<Claim<'a>> {
        // SAFETY: the caller's promise. A place has an instance of its class, or NULL for `None`.
        unsafe {
            let (place, claimable) = match (N, index) {
                (1.., 0) => self.claims[0].as_ref().unwrap_unchecked(),
                (1, _) => return None,
                _ => self.claims[index].as_ref()?,
            };
            claimable.claim(&*values.add(if N == 0 { *place } else { index }))
        }
    }
}

/// Runs a function that needs no care, or has had it.
///
/// # Safety
/// The body is quick, `values` are its arguments, and `RESULT` is its result's shape or any.
#[inline(always)]
pub(super) unsafe fn plainly<const RESULT: usize, T: Outcome>(
    body: &Body,
    values: *const TrValue,
    operand: Option<&Object>,
) -> PyResult<T> {
    // SAFETY: the caller's promise.
    unsafe {
        let Action::Thunk(thunk) = body.action else { std::hint::unreachable_unchecked() };
        body.results.produce::<RESULT, T>(
            body,
            operand,
            #[inline(always)]
            move |result| {
                parking(|| thunk(std::ptr::null_mut(), values, result.cast()));
                None
            },
        )
    }
}

/// Runs a function that needs pins.
///
/// # Safety
/// As for [`plainly`], and for [`Care::claim`].
#[inline(always)]
pub(super) unsafe fn pinning<const N: usize, const RESULT: usize, T: Outcome>(
    body: Kept<Body>,
    values: *const TrValue,
) -> PyResult<T> {
    // SAFETY: the caller's promise. The C function ends any critical section that it begins.
    unsafe {
        let (first, second) = (body.care.claim::<N>(0, values), body.care.claim::<N>(1, values));
        let mut room = host::Room::default();
        let held = room.lock(first.map(|it| it.0.object), second.map(|it| it.0.object));
        if !(first.is_none_or(|it| it.is_free(false)) && second.is_none_or(|it| it.is_free(false))) {
            let _ = { held };
            return rarely(general::run_converted(body, values)).map(T::of_object);
        }
        first.inspect(Claim::pin);
        second.inspect(Claim::pin);
        let result = plainly::<RESULT, T>(body, values, None);
        first.inspect(Claim::unpin);
        second.inspect(Claim::unpin);
        if (RESULT == NO_RESULT || RESULT == ANY_RESULT) && body.care.returns_receiver {
            return result.map(|_| T::of_object(Object::at((*values).object()).to_owned()));
        }
        result
    }
}

/// # Safety
/// As for [`plainly`], and it needs a construction.
#[inline(always)]
unsafe fn constructing(body: Kept<Body>, values: *const TrValue) -> PyResult<Owned> {
    // SAFETY: as for `pinning`. `self` is never `None`.
    unsafe {
        let claim @ Claim(part) = body.care.claim::<1>(0, values).unwrap_unchecked();
        let mut room = host::Room::default();
        let held = room.lock(Some(part.object), None);
        if !claim.is_free(true) {
            let _ = { held };
            return rarely(general::run_converted(body, values));
        }
        claim.pin();
        let result = catching(|| {
            let result = part.begin_construction().map(|()| plainly::<NO_RESULT, Owned>(body, values, None))?;
            part.end_construction(result.is_ok());
            result
        });
        claim.unpin();
        result
    }
}

/// Runs any quick function.
///
/// # Safety
/// As for [`plainly`].
#[inline(always)]
pub(super) unsafe fn anyhow(body: Kept<Body>, values: *const TrValue) -> PyResult<Owned> {
    #[inline(never)]
    unsafe extern "C" fn with_pins(body: Kept<Body>, values: *const TrValue) -> Option<Owned> {
        // SAFETY: as for `anyhow`.
        unsafe { pinning::<0, ANY_RESULT, Owned>(body, values) }.ok()
    }
    #[inline(never)]
    unsafe extern "C" fn with_construction(body: Kept<Body>, values: *const TrValue) -> Option<Owned> {
        // SAFETY: as for `anyhow`.
        unsafe { constructing(body, values) }.ok()
    }
    // SAFETY: the caller's promise.
    unsafe {
        if body.care.need == Need::Nothing {
            return plainly::<ANY_RESULT, Owned>(body, values, None);
        }
        std::hint::cold_path();
        match body.care.need {
            Need::Pins => with_pins(body, values).ok_or(host::Raised),
            Need::Construction => with_construction(body, values).ok_or(host::Raised),
            _ => general::run_converted(body, values),
        }
    }
}
