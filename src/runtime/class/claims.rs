//! The right to use structs for the length of a call: checked, kept from being destroyed, and locked.

use super::part::{Phase, State};
use super::{Class, Guard, Instance, Offsets, Part};
use crate::host::{self, FREE_THREADED, Locks, Object, ObjectLock, PyResult, Stuck, py, raise, status};
use crate::runtime::abi::{TR_MAX_PARAMETERS, TrValue};
use crate::runtime::keeper::Kept;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// C will see the struct.
    Use,
    /// One member is read or written, whatever the others hold.
    Member,
    /// All members are written, in place of the constructor.
    Restore,
    /// It is constructed or closed, in whatever phase it is.
    Construct,
}

/// More than arguments can be, so that only the structs that C asks for are indexed.
const SEARCHED: usize = TR_MAX_PARAMETERS + 1;

#[derive(Default)]
pub struct Claims<'a> {
    parts: RefCell<SmallVec<[(Part<'a>, Intent); 2]>>,
    /// The place in `parts` of each struct past the first [`SEARCHED`].
    places: RefCell<Option<Box<FxHashMap<*const u8, usize>>>>,
    /// Those from `borrowed` up to `entered` are pinned by these claims.
    borrowed: Cell<usize>,
    entered: Cell<usize>,
    locks: Locks,
    /// Whether any of the parts needs more than to be listed.
    has_work: Cell<bool>,
    takes_turns: Cell<bool>,
}

/// Runs `work` with the parts claimed.
#[inline(always)]
pub fn claiming<'a, T>(
    parts: impl Iterator<Item = Part<'a>> + Clone,
    intent: Intent,
    work: impl FnOnce() -> PyResult<T>,
) -> PyResult<T> {
    if !FREE_THREADED && intent != Intent::Use && parts.clone().all(|part| !part.class.guard.counts_calls()) {
        return work();
    }
    let mut each = parts.clone();
    if let (Some(only), None) = (each.next(), each.next())
        && !FREE_THREADED
        && only.class.guard == Guard::Pinned
    {
        only.pin(intent)?;
        let _pinned = Pinned(only);
        return work();
    }
    let claims = Claims::default();
    parts.for_each(|part| claims.add(part, intent));
    // SAFETY: the claims stay here until they are dropped.
    unsafe { claims.enter() }?;
    work()
}

/// All the claim that one part needs, where it has no lock and there is a GIL.
struct Pinned<'a>(Part<'a>);

impl Drop for Pinned<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.unpin();
    }
}

impl<'a> Claims<'a> {
    /// Takes effect at the next [`Self::enter`].
    #[inline]
    pub fn add(&self, part: Part<'a>, intent: Intent) {
        self.has_work.update(|has| has | Claimable::is_needed(part.class));
        self.takes_turns.update(|takes| takes | (part.class.guard == Guard::Locked));
        self.parts.borrow_mut().push((part, intent));
        self.locks.add(part.object);
    }

    /// Claims a part that C asks for, as it may do any number of times.
    ///
    /// # Safety
    /// As for [`Self::enter`].
    pub unsafe fn enter_another(&self, part: Part<'a>) -> PyResult<()> {
        let (place, mut places) = (self.parts.borrow().len(), self.places.borrow_mut());
        let is_indexed = place >= SEARCHED;
        let has_room = self.parts.borrow_mut().try_reserve(1).is_ok()
            && (!is_indexed || places.get_or_insert_default().try_reserve(1).is_ok())
            && self.locks.make_room();
        drop(places);
        has_room.then(|| self.add(part, Intent::Use));
        // SAFETY: the caller's promise. Making room may have let locks go, so this comes first.
        unsafe { self.enter() }?;
        has_room.then_some(()).ok_or_else(host::no_memory)?;
        is_indexed.then(|| self.places.borrow_mut().get_or_insert_default().insert(part.data, place));
        Ok(())
    }

    /// Notes, before any other, a part that the caller already has the right to.
    pub fn add_entered(&self, part: Part<'a>) {
        self.parts.borrow_mut().push((part, Intent::Construct));
        self.borrowed.set(1);
        self.entered.set(1);
    }

    pub fn lock_too(&self, object: &Object) {
        self.has_work.set(true);
        self.locks.add(object);
    }

    pub fn first(&self) -> Option<Part<'a>> {
        self.parts.borrow().first().map(|&(part, _)| part)
    }

    /// The part whose struct is at this address.
    pub fn part_at(&self, data: *const u8) -> Option<Part<'a>> {
        let parts = self.parts.borrow();
        let searched = parts.iter().take(SEARCHED).position(|(part, _)| part.data.cast_const() == data);
        searched.or_else(|| self.places.borrow().as_ref()?.get(&data).copied()).map(|place| parts[place].0)
    }

    /// Waits until all the new parts are free and takes them at once, so that two calls cannot each hold one.
    ///
    /// # Safety
    /// As for [`Locks::hold`], until the claims are dropped.
    #[inline(always)]
    pub unsafe fn enter(&self) -> PyResult<()> {
        if self.has_work.get() {
            // SAFETY: the caller's promise.
            return unsafe { self.take_all() };
        }
        self.entered.set(self.parts.borrow().len());
        Ok(())
    }

    /// # Safety
    /// As for [`Self::enter`].
    unsafe fn take_all(&self) -> PyResult<()> {
        // SAFETY: the caller's promise.
        unsafe { self.locks.hold() };
        // SAFETY: the caller's promise.
        let waited = if self.takes_turns.get() { unsafe { self.wait_until_free() } } else { Ok(()) };
        let mut parts = self.parts.borrow_mut();
        waited.inspect_err(|_| parts.truncate(self.entered.get()))?;
        while let Some(&(ref part, intent)) = parts.get(self.entered.get()) {
            // A destructor may use its bases' structs, which were closed along with its own but are destroyed later.
            let is_closing_with_first =
                || self.borrowed.get() > 0 && part.phase() == Phase::Closing && parts[0].0.object.is(part.object);
            if let Err(raised) = part.pin(if is_closing_with_first() { Intent::Construct } else { intent }) {
                parts.truncate(self.entered.get());
                return Err(raised);
            }
            self.entered.set(self.entered.get() + 1);
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::enter`], which has taken the locks.
    #[inline]
    unsafe fn wait_until_free(&self) -> PyResult<()> {
        let mut has_waited = false;
        while let Some((object, lock)) = self.first_unavailable(has_waited) {
            let unlocked = |sleep: &dyn Fn()| {
                self.locks.release();
                sleep();
                // SAFETY: the caller's promise.
                unsafe { self.locks.hold() };
            };
            lock.wait(unlocked).map_err(|stuck| refuse_to_wait(object, stuck))?;
            status(py!(PyErr_CheckSignals()))?;
            // SAFETY: the caller's promise. A signal handler may have let some of them go.
            unsafe { self.locks.hold() };
            has_waited = true;
        }
        Ok(())
    }

    #[inline]
    fn first_unavailable(&self, has_waited: bool) -> Option<(&'a Object, &'a ObjectLock)> {
        let parts = self.parts.borrow();
        let mut locks = parts[self.entered.get()..].iter().filter_map(|(part, _)| Some((part.object, part.lock()?)));
        locks.find(|(_, lock)| !lock.is_available(has_waited))
    }
}

#[cold]
fn refuse_to_wait(object: &Object, stuck: Stuck) -> host::Raised {
    let name = object.type_name();
    match stuck {
        Stuck::Deadlock => {
            raise!(PyExc_RuntimeError, "deadlock: the thread that is using this {name} is waiting for this thread")
        }
        Stuck::Forked => raise!(PyExc_RuntimeError, "another thread was using this {name} when the process forked"),
        Stuck::Exiting => raise!(PyExc_RuntimeError, "another thread was using this {name} when Python began to exit"),
    }
}

impl Drop for Claims<'_> {
    #[inline]
    fn drop(&mut self) {
        let pinned = &self.parts.get_mut()[self.borrowed.get()..self.entered.get()];
        if self.has_work.get() && !pinned.is_empty() {
            // SAFETY: they were entered, so they have not moved.
            unsafe { self.locks.hold() };
            pinned.iter().for_each(|(part, _)| part.unpin());
        }
        self.locks.release();
    }
}

/// Finds a class's part from a pointer to its struct.
#[derive(Clone, Copy)]
pub struct Claimable {
    class: Kept<Class>,
    /// How far before the struct its state is, or 0 if a call need not look at that.
    state: usize,
}

impl Claimable {
    /// Whether a call has to do anything before C sees a struct of this class.
    pub fn is_needed(class: &Class) -> bool {
        FREE_THREADED || class.guard != Guard::Open
    }

    /// For a class that needs it. `None` if calls take turns, or the distance differs from one instance to another.
    pub fn of(class: Kept<Class>) -> Option<Self> {
        let state = match (class.guard, class.offsets) {
            (Guard::Open, _) => FREE_THREADED.then_some(0)?,
            (Guard::Locked, _) => return None,
            _ if class.is_prepared_late && class.has_constructor() => return None,
            (_, Some(Offsets { state: Some(state), data })) if !class.extent.is_over_aligned() => data - state,
            _ => (class.extent.alignment <= size_of::<State>()).then_some(size_of::<State>())?,
        };
        Some(Self { class, state })
    }

    /// # Safety
    /// The value is NULL, or points to this class's struct within an object that lives for `'a`.
    #[inline(always)]
    pub unsafe fn claim<'a>(&self, value: &TrValue) -> Option<Claim<'a>> {
        // SAFETY: the caller's promise.
        unsafe {
            let (object, data) = (Object::maybe(value.object())?, value.pointer.cast::<u8>());
            let state = (!FREE_THREADED || self.state != 0).then(|| &*data.sub(self.state).cast());
            Some(Claim(Part { object, class: self.class, data, state }))
        }
    }
}

/// A quick call's claim on a part that does not take turns. Its object is locked while these methods run.
#[derive(Clone, Copy)]
pub struct Claim<'a>(pub Part<'a>);

impl Claim<'_> {
    /// Whether it is in the phase that the call expects, and has room for the two pins that one call can take.
    #[inline(always)]
    pub fn is_free(&self, constructs: bool) -> bool {
        let (phase, most) = if constructs { (Phase::Blank, 0) } else { (Phase::Ready, u16::MAX - 2) };
        self.0.state.is_none_or(|state| state.phase.get() == phase && state.pins.get() <= most)
    }

    #[inline(always)]
    pub fn pin(&self) {
        self.0.state.inspect(|state| state.pins.update(|pins| pins + 1));
    }

    #[inline(always)]
    pub fn unpin(&self) {
        self.0.state.inspect(|state| state.unpin(self.0.object));
    }
}

impl<'a> Part<'a> {
    /// Its object's one lock, if calls on this struct take turns.
    #[inline]
    fn lock(&self) -> Option<&'a ObjectLock> {
        let instance = (self.class.guard == Guard::Locked).then(|| Instance::of(self.object))??;
        // SAFETY: the layout placed a lock there, in memory that began zeroed.
        Some(unsafe { &*instance.base.add(instance.layout.frame.lock?).cast() })
    }
    #[inline]
    fn pin(&self, intent: Intent) -> PyResult<()> {
        let Some(state) = self.state else { return Ok(()) };
        self.prepare_if_late()?;
        match (state.phase.get(), intent) {
            (Phase::Ready, _) | (_, Intent::Construct) | (Phase::Blank, Intent::Restore) => {}
            (Phase::Fresh, Intent::Use) => self.check_members()?,
            (Phase::Fresh, _) => {}
            _ => return Err(self.unusable()),
        }
        if self.class.guard.counts_calls() {
            let pins = state.pins.get().checked_add(1);
            state.pins.set(pins.ok_or_else(|| raise!(PyExc_RecursionError, "too many calls at once on one object"))?);
        }
        self.lock().inspect(|lock| lock.acquire());
        Ok(())
    }

    #[inline]
    fn unpin(&self) {
        let Some(state) = self.state.filter(|_| self.class.guard.counts_calls()) else { return };
        self.lock().inspect(|lock| lock.release());
        state.unpin(self.object);
    }
}

impl State {
    #[inline(always)]
    fn unpin(&self, object: &Object) {
        #[cold]
        #[inline(never)]
        fn finish_closing(object: &Object) {
            host::guard_unraisable(None, || {
                Instance::of(object).into_iter().for_each(Instance::finish_closing);
                Ok(())
            });
        }
        self.pins.update(|pins| pins - 1);
        if self.phase.get() == Phase::Closing {
            finish_closing(object);
        }
    }
}

impl Instance<'_> {
    /// Runs the destructors of a closed object, in resolution order, once no call is using any of their structs.
    #[cold]
    fn finish_closing(self) {
        let closing: SmallVec<[_; 4]> = self.parts().filter(|part| part.phase() == Phase::Closing).collect();
        if closing.iter().filter_map(|part| part.state).all(|state| state.pins.get() == 0) {
            // They stay pinned, since a destructor can run code that would construct them again.
            closing.iter().for_each(|part| part.pin(Intent::Construct).expect("it has no other pin"));
            for part in &closing {
                part.destroy();
                part.set_phase(Phase::Closed);
            }
            closing.iter().for_each(Part::unpin);
        }
    }

    /// Ends the object's use. Its destructors run now, or when the calls that are using their structs have returned.
    pub fn close(self) -> PyResult<()> {
        self.close_if(|| self.parts().try_for_each(|part| part.check_not_exported()))
    }

    pub(super) fn close_despite_views(self) -> PyResult<()> {
        self.close_if(|| Ok(()))
    }

    fn close_if(self, check: impl FnOnce() -> PyResult<()>) -> PyResult<()> {
        let closable = self.parts().filter(|part| part.class.is_closable());
        claiming(closable.clone(), Intent::Construct, || {
            check()?;
            let open = closable.filter(|part| part.is_alive() || part.phase() == Phase::Constructing);
            open.for_each(|part| part.set_phase(Phase::Closing));
            Ok(())
        })
    }
}
