//! The right to use structs for the length of a call: checked, kept from being destroyed, and locked.

use super::{Handle, Head, Instance, Part, Phase, Pin, Protection, State};
use crate::abi::TR_MAX_PARAMETERS;
use crate::host::{self, Access, FREE_THREADED, Locks, Object, ObjectLock, Owned, PyResult, Raised, Stuck, api, raise};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::time::Instant;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// C will see the struct.
    Use,
    /// As `Use`, together with other calls that share the object's lock.
    Share,
    /// As `Use`, whoever has the object's lock.
    Unlocked,
    /// One member is read or written, whatever the others hold.
    Member,
    /// All members are written, in place of the constructor.
    Restore,
    /// It is constructed or closed, in whatever phase it is.
    Construct,
}

impl Intent {
    #[inline(always)]
    fn shows_c(self) -> bool {
        matches!(self, Self::Use | Self::Share | Self::Unlocked)
    }

    #[inline(always)]
    fn access(self) -> Access {
        if self == Self::Share { Access::Shared } else { Access::Exclusive }
    }
}

/// More than arguments can be, so that only the structs that C asks for are indexed.
const SEARCHED: usize = TR_MAX_PARAMETERS + 1;

struct Claim<'a> {
    part: Part<'a>,
    intent: Intent,
    lock: Option<&'a ObjectLock>,
    pin: Option<Pin<'a>>,
}

#[derive(Default)]
pub struct Claims<'a> {
    list: RefCell<SmallVec<[Claim<'a>; 2]>>,
    /// The place in `list` of each struct past the first [`SEARCHED`].
    places: RefCell<Option<Box<FxHashMap<*const u8, usize>>>>,
    /// How many of `list` are in effect.
    entered: Cell<usize>,
    /// The struct whose destructor or exporter is being called, if any.
    borrowed: Cell<Option<Part<'a>>>,
    sections: Locks,
}

/// Runs `work` with the parts claimed.
#[inline(always)]
pub fn claiming<'a, T>(
    parts: impl IntoIterator<Item = Part<'a>, IntoIter: Clone>,
    intent: Intent,
    work: impl FnOnce() -> PyResult<T>,
) -> PyResult<T> {
    let parts = parts.into_iter();
    let mut each = parts.clone().filter(|part| intent.shows_c() || part.storage.counts_calls());
    match (each.next(), each.next()) {
        (None, _) if !FREE_THREADED => work(),
        (Some(only), None) if !FREE_THREADED && only.storage.protection != Protection::Locked => {
            only.pin(intent).and_then(|_pin| work())
        }
        _ => {
            let claims = Claims::default();
            parts.for_each(|part| claims.add(part, intent));
            // SAFETY: the claims stay here until they are dropped, and `work` ends any section that it begins.
            unsafe { claims.enter() }.and_then(|()| work())
        }
    }
}

impl<'a> Claims<'a> {
    /// Takes effect at the next [`Self::enter`].
    #[inline]
    pub fn add(&self, part: Part<'a>, intent: Intent) {
        let turn = part.turn();
        let lock = turn.filter(|_| intent != Intent::Unlocked).map(|(_, lock)| lock);
        self.list.borrow_mut().push(Claim { part, intent, lock, pin: None });
        self.sections.add(part.object);
        turn.filter(|(keeper, _)| !keeper.is(part.object)).inspect(|(keeper, _)| self.sections.add(keeper));
    }

    /// Notes, before any other, a part that the caller already has the right to.
    pub fn add_entered(&self, part: Part<'a>) {
        self.list.borrow_mut().push(Claim { part, intent: Intent::Construct, lock: None, pin: None });
        self.borrowed.set(Some(part));
        self.entered.set(1);
    }

    pub fn lock_too(&self, object: &'a Object) {
        self.sections.add(object);
    }

    /// Claims a part that C asks for, as it may do any number of times.
    ///
    /// # Safety
    /// As for [`Self::enter`].
    pub unsafe fn enter_another(&self, part: Part<'a>) -> PyResult<()> {
        let (place, mut places) = (self.list.borrow().len(), self.places.borrow_mut());
        let is_indexed = place >= SEARCHED;
        let has_room = self.list.borrow_mut().try_reserve(1).is_ok()
            && (!is_indexed || places.get_or_insert_default().try_reserve(1).is_ok())
            && self.sections.make_room();
        drop(places);
        // What the call has stated of an object holds for all its structs.
        let is_stated = |claim: &&Claim| claim.part.object.is(part.object) && claim.intent.shows_c();
        let intent = self.list.borrow().iter().take(SEARCHED).find(is_stated).map_or(Intent::Use, |claim| claim.intent);
        has_room.then(|| self.add(part, intent));
        // SAFETY: its conditions are this function's. Making room may have let sections go, so it comes first.
        unsafe { self.enter() }?;
        has_room.then_some(()).ok_or_else(host::no_memory)?;
        is_indexed.then(|| self.places.borrow_mut().get_or_insert_default().insert(part.for_c(), place));
        Ok(())
    }

    pub fn note_owners(&self) {
        self.list.borrow().iter().for_each(|claim| claim.part.note_owners());
    }

    pub fn has(&self, part: &Part) -> bool {
        self.part_at(part.for_c()).is_some_and(|it| it.object.is(part.object))
    }

    /// The part for which C has this pointer.
    pub fn part_at(&self, data: *const u8) -> Option<Part<'a>> {
        let list = self.list.borrow();
        let searched = list.iter().take(SEARCHED).position(|claim| claim.part.for_c().cast_const() == data);
        searched.or_else(|| self.places.borrow().as_ref()?.get(&data).copied()).map(|place| list[place].part)
    }

    /// Waits until all the new parts are free and takes them at once, so that two calls cannot each hold one.
    ///
    /// # Safety
    /// The claims do not move until they are dropped, and no critical section that began after them is open.
    #[inline]
    pub unsafe fn enter(&self) -> PyResult<()> {
        // SAFETY: the claimed objects live for `'a`, and the rest is this function's condition.
        let hold = || unsafe { self.sections.hold() };
        hold();
        let waited = self.wait_until_free(hold);
        let mut list = self.list.borrow_mut();
        let entered = waited.and_then(|()| list[self.entered.get()..].iter_mut().try_for_each(|it| self.take(it)));
        entered.inspect_err(|_| list.truncate(self.entered.get()))
    }

    #[inline]
    fn take(&self, claim: &mut Claim<'a>) -> PyResult<()> {
        // A destructor may use the structs of its bases and its owners, which are closed but are destroyed later.
        let is_own =
            self.borrowed.get().is_some_and(|own| own.object.is(claim.part.object) || own.phase() == Phase::Closed);
        let is_closing_too = is_own && claim.part.phase() == Phase::Closing;
        claim.pin = claim.part.pin(if is_closing_too { Intent::Construct } else { claim.intent })?;
        claim.lock.inspect(|lock| lock.acquire(claim.intent.access()));
        self.entered.update(|entered| entered + 1);
        Ok(())
    }

    /// The call that was awaited may have given a handle to another family.
    fn follow_families(&self) {
        for claim in &mut self.list.borrow_mut()[self.entered.get()..] {
            let is_other = |&(_, lock): &(_, &ObjectLock)| claim.lock.is_some_and(|own| !std::ptr::eq(own, lock));
            let Some((keeper, lock)) = claim.part.turn().filter(is_other) else { continue };
            claim.lock = Some(lock);
            self.sections.add(keeper);
        }
    }

    #[inline]
    fn wait_until_free(&self, hold: impl Fn()) -> PyResult<()> {
        let unavailable = |since| {
            let list = self.list.borrow();
            let mut locks =
                list[self.entered.get()..].iter().filter_map(|it| Some((it.part.object, it.lock?, it.intent.access())));
            locks.find(|&(_, lock, access)| !lock.is_available(access, since))
        };
        let mut since = None;
        while let Some((object, lock, access)) = unavailable(since) {
            let unlocked = |sleep: &dyn Fn()| {
                self.sections.release();
                sleep();
                hold();
            };
            let since = *since.get_or_insert_with(Instant::now);
            lock.wait(access, since, unlocked).map_err(|stuck| refuse_to_wait(object, stuck))?;
            api::PyErr_CheckSignals()?;
            self.follow_families();
            // A signal handler may have let some of the sections go.
            hold();
        }
        Ok(())
    }
}

#[cold]
fn refuse_to_wait(object: &Object, stuck: Stuck) -> Raised {
    let name = object.type_name();
    match stuck {
        Stuck::Deadlock => {
            raise!(PyExc_RuntimeError, "deadlock: the thread that is using this {name} is waiting for this thread")
        }
        Stuck::Gone => raise!(PyExc_RuntimeError, "a thread was using this {name} when it ended or the process forked"),
        Stuck::Exiting => raise!(PyExc_RuntimeError, "another thread was using this {name} when Python began to exit"),
    }
}

impl Drop for Claims<'_> {
    #[inline]
    fn drop(&mut self) {
        for claim in self.list.get_mut().iter_mut().filter(|claim| claim.pin.is_some()) {
            // SAFETY: they were entered, so they have not moved. An earlier destructor may have let sections go.
            unsafe { self.sections.hold() };
            // The lock outlasts the pin, whose end may run the destructors.
            claim.pin = None;
            claim
                .lock
                .inspect(|lock| if claim.intent == Intent::Share { lock.release_shared() } else { lock.release() });
        }
        self.sections.release();
    }
}

impl<'a> Part<'a> {
    /// The lock under which its calls take turns, with the object whose critical section protects that.
    #[inline]
    pub fn turn(&self) -> Option<(&'a Object, &'a ObjectLock)> {
        let instance = (self.storage.protection == Protection::Locked).then(|| Instance::of(self.object))??;
        instance
            .handle()
            .and_then(|(_, it)| it.head())
            .map_or_else(|| Some((self.object, instance.lock()?)), |it| Some(it.turn()))
    }

    /// Runs `work` with the whole claim on a part that has a lock, if that takes no waiting and no thought.
    #[inline(always)]
    pub fn if_free<R>(&self, work: impl FnOnce(Option<Head<'a>>) -> R) -> Option<R> {
        struct Turn<'a>(&'a ObjectLock);
        impl Drop for Turn<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                self.0.release();
            }
        }
        let head = self.handle().and_then(Handle::head);
        let (keeper, lock) = head.map_or_else(|| self.turn(), |it| Some(it.turn()))?;
        host::locked_pair(
            Some(self.object),
            Some(keeper),
            #[inline(always)]
            || {
                // The lock outlasts the pin, whose end may run the destructors.
                let _turn = lock.try_acquire().then(|| Turn(lock))?;
                let _pin = State::pin_ready(Some((self.object, self.state)))?;
                Some(work(head))
            },
        )
    }

    /// Checks the phase, and pins a struct that could be destroyed.
    #[inline(always)]
    fn pin(&self, intent: Intent) -> PyResult<Option<Pin<'a>>> {
        let Some(state) = self.state else { return Ok(None) };
        self.prepare_if_late()?;
        match (state.phase.get(), intent) {
            (Phase::Ready, _) | (_, Intent::Construct) | (Phase::Blank, Intent::Restore) => {}
            (Phase::Fresh, _) if intent.shows_c() => self.lifecycle().check_members(*self)?,
            (Phase::Fresh, _) => {}
            _ => return Err(self.unusable()),
        }
        let too_many = || raise!(PyExc_RecursionError, "too many calls at once on one object");
        self.storage.counts_calls().then(|| state.pin(self.object).ok_or_else(too_many)).transpose()
    }
}

impl Instance<'_> {
    /// Runs the destructors of a closed object, in resolution order, once no call or holder is using their structs.
    #[cold]
    pub(super) fn finish_closing(self) {
        let closing: SmallVec<[_; 4]> = self.parts().filter(|part| part.phase() == Phase::Closing).collect();
        let states = || closing.iter().filter_map(|part| part.state);
        if states().all(|state| state.pins.get() == 0) && !closing.is_empty() && !self.waits_for_a_holder() {
            // They stay pinned, since a destructor can run code that would construct them again.
            let _pins: SmallVec<[_; 4]> = states().map(|state| state.pin(self.object)).collect();
            for part in &closing {
                part.destroy(self);
                part.set_phase(Phase::Closed);
            }
        }
    }

    /// Ends the object's use. Its destructors run now, or when the calls that are using their structs have returned.
    pub fn close(self) -> PyResult<()> {
        let check = || self.parts().try_for_each(|part| part.check_not_exported());
        host::locked(self.object, check).and_then(|()| self.close_holders())?;
        // The call that this waits for may make more.
        self.close_if(check).and_then(|()| self.close_holders())
    }

    pub(super) fn close_if(self, check: impl FnOnce() -> PyResult<()>) -> PyResult<()> {
        let closable = self.parts().filter(|part| part.storage.is_closable());
        claiming(closable.clone(), Intent::Construct, || {
            check()?;
            let open = closable.filter(|part| part.is_alive() || part.phase() == Phase::Constructing);
            open.for_each(|part| part.set_phase(Phase::Closing));
            Ok(())
        })
    }

    /// For a method that could not claim the struct. `__repr__` and `close` need none once it is closed.
    #[cold]
    pub fn answer_if_closed(self, method: &str, raised: Raised) -> PyResult<Owned> {
        let is_close = method == "close" && self.parts().any(|part| part.storage.features.close);
        if !(is_close || method == "__repr__") || !self.is_closed() {
            return Err(raised);
        }
        raised.catch(host::exception!(PyExc_ValueError))?;
        if is_close {
            return Ok(host::none().to_owned());
        }
        host::string(&format!("<closed {:.200}>", self.object.class().attr("__qualname__")?.str()?.text()?))
    }
}
