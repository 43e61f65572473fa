//! How a quick path ends: with its arguments converted, it claims their structs and runs the C function.

use super::result::{ANY_RESULT, Outcome};
use super::{Action, Body, Purpose};
use crate::host::{self, FREE_THREADED, Object, Owned, PyResult, catching, exit::parking};
use crate::model::form::Form;
use crate::runtime::abi::TrValue;
use crate::runtime::class::{Claimable, Guard, Intent, Part, claiming};
use crate::runtime::convert::Param;

/// What a quick call has to do around the C function.
#[derive(Clone, Copy, Default)]
pub struct Care {
    /// Whether there is anything at all.
    pub is_needed: bool,
    /// Whether it takes more than a pin even when every struct is ready.
    is_heavy: bool,
    /// An in-place operator that returns `void`.
    returns_receiver: bool,
    /// The arguments to claim, by their place.
    claims: [Option<(usize, Claimable)>; 2],
}

impl Care {
    /// `None` if it is more than a quick path can do.
    pub fn of(list: &[Param], purpose: Purpose, is_void: bool) -> Option<Self> {
        let (returns_receiver, constructs) = (purpose == Purpose::InPlace && is_void, purpose == Purpose::Constructor);
        let mut care = Self { is_needed: returns_receiver, is_heavy: constructs, returns_receiver, ..Self::default() };
        let mut room = care.claims.iter_mut().take(if constructs { 1 } else { 2 });
        for param in list {
            if let Form::Instance(class) = param.conversion.shape.form
                && (FREE_THREADED || class.guard != Guard::Open)
            {
                *room.next()? = Some((param.place, Claimable::of(class)?));
                care.is_needed = true;
                care.is_heavy |= class.guard == Guard::Locked;
            }
        }
        Some(care)
    }

    /// # Safety
    /// `values` are the arguments of the function that this is for, and outlive `'a`.
    #[inline(always)]
    unsafe fn parts<'a>(&self, values: *const TrValue) -> [Option<Part<'a>>; 2] {
        // SAFETY: the caller's promise. A place has an instance of its class, or NULL for `None`.
        let part = |claim: &Option<(usize, Claimable)>| unsafe {
            claim.as_ref().and_then(|(place, claimable)| claimable.part(&*values.add(*place)))
        };
        [part(&self.claims[0]), part(&self.claims[1])]
    }
}

/// # Safety
/// The body is quick.
#[inline(always)]
pub(super) unsafe fn care_of(body: &Body) -> &Care {
    // SAFETY: the caller's promise.
    unsafe { body.care.as_ref().unwrap_unchecked() }
}

/// Runs a function that needs no care, or has had it.
///
/// # Safety
/// The body is quick, `values` are its arguments, and `RESULT` is its result's shape or any.
#[inline(always)]
pub(super) unsafe fn plainly<const RESULT: usize, T: Outcome>(body: &Body, values: *const TrValue) -> PyResult<T> {
    // SAFETY: the caller's promise.
    unsafe {
        let Action::Thunk(thunk) = body.action else { std::hint::unreachable_unchecked() };
        body.results.produce::<RESULT, T>(
            body,
            #[inline(always)]
            move |result| {
                parking(|| thunk(std::ptr::null_mut(), values, result.cast()));
                None
            },
        )
    }
}

/// Runs any quick function.
///
/// # Safety
/// As for [`plainly`].
#[inline(always)]
pub(super) unsafe fn carefully<T: Outcome>(body: &Body, values: *const TrValue) -> PyResult<T> {
    // SAFETY: the caller's promise.
    unsafe {
        let care = care_of(body);
        let [first, second] = care.parts(values);
        let pinned = {
            #[inline(always)]
            || {
                Part::pinning(
                    [first, second],
                    #[inline(always)]
                    || plainly::<ANY_RESULT, T>(body, values),
                )
            }
        };
        let [first, second] = [first.map(|part| part.object), second.map(|part| part.object)];
        let result = if care.is_heavy { None } else { host::locked_some(first, second, pinned) };
        let result = result.unwrap_or_else(|| host::rarely(with_claims(body, values)).map(T::of_object))?;
        Ok(if care.returns_receiver { T::of_object(Object::at((*values).object()).to_owned()) } else { result })
    }
}

/// # Safety
/// As for [`plainly`].
#[inline(never)]
unsafe fn with_claims(body: &Body, values: *const TrValue) -> PyResult<Owned> {
    // SAFETY: the caller's promise.
    let (parts, run) = unsafe { (care_of(body).parts(values), || plainly::<ANY_RESULT, Owned>(body, values)) };
    catching(|| match parts {
        [Some(part), _] if body.overload.purpose == Purpose::Constructor => {
            claiming([part].into_iter(), Intent::Construct, || {
                let result = part.begin_construction().map(|()| run())?;
                part.end_construction(result.is_ok());
                result
            })
        }
        _ => claiming(parts.into_iter().flatten(), Intent::Use, run),
    })
}
