//! One class's struct in one object, and its life: constructed, used, closed, destroyed.

use super::{Class, Guard, Instance, Offsets};

use crate::host::{self, Object, PyResult, aside, aside_if, ffi, guard_unraisable, raise, trashcan};
use crate::model::flags::TR_READONLY;
use crate::runtime::abi::TrValue;
use crate::runtime::function::Call;
use crate::runtime::keeper::{Kept, Visitor};
use smallvec::SmallVec;
use std::cell::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Phase {
    /// Its constructor has not run. This is what zeroed memory says.
    Blank,
    Constructing,
    /// It needs no constructor, but has not been through `__init__` either.
    Fresh,
    Ready,
    /// Closed, and to be destroyed when the calls that are using it end.
    Closing,
    Closed,
}

/// The private word of a class that needs one. The GIL, or else the object's critical section, protects it.
#[repr(C)]
pub struct State {
    pub phase: Cell<Phase>,
    /// Whether [`Part::prepare`] has run.
    is_prepared: Cell<bool>,

    /// Calls that are using the struct.
    pub pins: Cell<u16>,
    /// Buffer views that are held, in the three bytes that are left.
    exports: Cell<[u8; 3]>,
    /// Whether C has had both the struct and its object, and so may have left a pointer to one beside the other.
    is_lent: Cell<bool>,
}

impl State {
    pub fn ready() -> Self {
        let (pins, exports, is_lent) = Default::default();
        Self { phase: Phase::Ready.into(), is_prepared: true.into(), pins, exports, is_lent }
    }

    pub fn is_exported(&self) -> bool {
        self.exports.get() != [0; 3]
    }

    /// Says whether the count had room for the change.
    pub fn count_exports(&self, change: i32) -> bool {
        let [low, middle, high] = self.exports.get();
        let [count @ .., excess] = (i32::from_le_bytes([low, middle, high, 0]) + change).to_le_bytes();
        (excess == 0).then(|| self.exports.set(count)).is_some()
    }
}

#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub object: &'a Object,
    pub class: Kept<Class>,
    pub data: *mut u8,
    pub state: Option<&'a State>,
}

impl<'a> Part<'a> {
    /// # Safety
    /// The object has the class's struct at these offsets from `base`.
    #[inline(always)]
    pub unsafe fn at(object: &'a Object, class: Kept<Class>, base: *mut u8, offsets: Offsets) -> Self {
        let slack = class.extent.alignment - 1;
        let data = base.wrapping_add(offsets.data).map_addr(|address| (address + slack) & !slack);
        // SAFETY: the caller's promise.
        Self { object, class, data, state: offsets.state.map(|offset| unsafe { &*base.add(offset).cast() }) }
    }

    #[inline(always)]
    pub fn phase(&self) -> Phase {
        self.state.map_or(Phase::Ready, |state| state.phase.get())
    }

    #[inline(always)]
    pub fn set_phase(&self, phase: Phase) {
        self.state.inspect(|state| state.phase.set(phase));
    }

    #[inline(always)]
    pub fn is_ready(&self) -> bool {
        self.phase() == Phase::Ready
    }

    /// Whether it is, or could still be, in use.
    pub fn is_alive(&self) -> bool {
        matches!(self.phase(), Phase::Fresh | Phase::Ready)
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.phase(), Phase::Closing | Phase::Closed)
    }

    pub(super) fn is_prepared(&self) -> bool {
        self.state.is_some_and(|state| state.is_prepared.get())
    }

    pub fn is_exported(&self) -> bool {
        self.state.is_some_and(State::is_exported)
    }

    /// Notes that the members have been given their values, so that the read-only ones now keep them.
    pub fn seal(&self) {
        if matches!(self.phase(), Phase::Blank | Phase::Fresh) {
            self.set_phase(Phase::Ready);
        }
    }

    #[inline(always)]
    pub fn object_slots(&self) -> impl Iterator<Item = *mut *mut ffi::PyObject> + use<> {
        let data = self.data;
        self.class.objects.iter().map(move |&offset| data.wrapping_add(offset).cast())
    }

    #[cold]
    pub fn unusable(&self) -> host::Raised {
        let (name, own) = (self.object.type_name(), self.class.name);
        if self.is_closed() {
            return raise!(PyExc_ValueError, "operation on a closed {name}");
        }
        raise!(PyExc_RuntimeError, "this {name} is not initialised: {own}.__init__() has not completed")
    }

    /// Checks that C would find no NULL in it.
    pub fn check_members(&self) -> PyResult<()> {
        let mut members = self.class.members.iter().filter(|_| self.phase() == Phase::Fresh);
        members.find(|member| member.is_unset(self)).map_or(Ok(()), |member| Err(member.unset(self)))
    }

    pub fn check_not_exported(&self) -> PyResult<()> {
        match self.is_exported() {
            true => Err(raise!(PyExc_BufferError, "views of this {}'s memory still exist", self.object.type_name())),
            false => Ok(()),
        }
    }

    /// Gives a zeroed struct its members' defaults.
    #[inline]
    pub fn prepare(&self) -> PyResult<()> {
        self.set_phase(if self.class.has_constructor() { Phase::Blank } else { Phase::Fresh });
        let prepared = self.class.members.iter().try_for_each(|member| member.prepare(self));
        self.state.inspect(|state| state.is_prepared.set(prepared.is_ok()));
        prepared.inspect_err(|_| self.set_phase(Phase::Blank))
    }

    /// Does for a struct on a foreign base what `__new__` does for the others. Its object is locked.
    #[inline]
    pub(super) fn prepare_if_late(&self) -> PyResult<()> {
        if !self.class.is_prepared_late || self.is_prepared() {
            return Ok(());
        }
        let instance = host::rarely(Instance::of(self.object)).expect("it has this struct");
        instance.watch_again()?;
        self.prepare()?;
        (!instance.layout.is_creatable).then(|| self.set_phase(Phase::Blank));
        Ok(())
    }

    /// Makes a new struct C's to fill, in place of its constructor.
    pub fn hand_to_c(&self) {
        self.fill_unset();
        self.seal();
    }

    fn fill_unset(&self) {
        // SAFETY: each slot is an object member.
        let unset = self.object_slots().filter(|&slot| unsafe { (*slot).is_null() });
        // SAFETY: as above.
        unset.for_each(|slot| drop(unsafe { host::replace(slot, Some(host::none().to_owned())) }));
    }

    /// The caller has claimed it.
    #[inline(always)]
    pub fn begin_construction(&self) -> PyResult<()> {
        if self.phase() != Phase::Blank || self.state.is_some_and(|it| it.pins.get() > 1 || it.is_lent.get()) {
            self.renew()?;
        }
        self.set_phase(Phase::Constructing);
        Ok(())
    }

    /// A constructor that failed may have taken something already, so the destructor runs then too.
    #[inline(always)]
    pub fn end_construction(&self, succeeded: bool) {
        if !succeeded {
            aside(|| self.start_over().map_err(host::Raised::clear)).ok();
        } else if self.phase() == Phase::Constructing {
            self.set_phase(Phase::Ready);
        }
    }

    /// A second construction starts by ending the first. The caller has claimed it.
    pub fn renew(&self) -> PyResult<()> {
        let name = self.class.name;
        if self.state.is_some_and(|state| state.pins.get() > 1) {
            return Err(raise!(PyExc_RuntimeError, "a {name} cannot be initialised while it is in use"));
        }
        self.check_not_exported()?;
        if let Some(state) = self.state.filter(|state| state.is_lent.get() && self.phase() != Phase::Fresh) {
            if self.is_held_by_an_instance()? {
                return Err(raise!(
                    PyExc_RuntimeError,
                    "a {name} cannot be initialised again while an instance may hold it"
                ));
            }
            state.is_lent.set(false);
            // The search can run code.
            return self.renew();
        }
        if !matches!(self.phase(), Phase::Blank | Phase::Fresh) {
            if self.class.members.iter().any(|member| member.flags.has(TR_READONLY)) {
                return Err(raise!(
                    PyExc_RuntimeError,
                    "a {name} has read-only members, so it is initialised only once"
                ));
            }
            Instance::of(self.object).map_or(Ok(()), Instance::watch_again)?;
            self.start_over()?;
        }
        Ok(())
    }

    fn start_over(&self) -> PyResult<()> {
        self.destroy();
        // SAFETY: each slot is an object member. They are released last, since that can run code.
        let old: SmallVec<[_; 4]> = self.object_slots().map(|slot| unsafe { host::replace(slot, None) }).collect();
        // SAFETY: the struct has this size, and now owns nothing.
        unsafe { self.data.write_bytes(0, self.class.extent.size) };
        let prepared = self.prepare();
        drop(old);
        prepared
    }

    /// Runs the destructor, unless it has run or there is nothing to destroy.
    pub fn destroy(&self) {
        let Some(destructor) = self.class.destructor.get() else { return };
        if matches!(self.phase(), Phase::Blank | Phase::Closed) {
            return;
        }
        self.set_phase(Phase::Closed);
        self.fill_unset();
        let indicator = self.class.registry.interpreter.indicator;
        aside_if(indicator.check().is_err(), || {
            guard_unraisable(Some(self.class.public), || {
                Call::hook(destructor.finished()?, *self, None, TrValue::ZERO);
                indicator.check().map_err(|raised| destructor.trace(raised))
            })
        });
    }

    pub fn traverse(&self, visitor: &Visitor) {
        // SAFETY: each slot is an object member.
        self.object_slots().filter_map(|slot| unsafe { Object::maybe(*slot) }).for_each(|it| visitor.visit(it));
        // A call may be halfway through changing a container. It also keeps the object alive, so nothing is lost.
        let is_idle = || self.is_alive() && self.state.is_some_and(|state| state.pins.get() == 0);
        if let Some(body) = self.class.traverser.get().filter(|_| is_idle()).and_then(|it| it.resolved())
            && self.class.members.iter().all(|member| !member.is_unset(self))
        {
            Call::hook(body, *self, Some(visitor), TrValue::ZERO);
        }
    }

    /// Leaves `None` in the members that hold anything but an instance with a destructor, which must come later.
    pub(super) fn release_foreign_members(&self) {
        let is_foreign = |it: &Object| !Instance::of(it).is_some_and(|instance| instance.layout.has_destructors);
        // SAFETY: each slot is an object member.
        let foreign = self.object_slots().filter(|&slot| unsafe { Object::maybe(*slot) }.is_some_and(is_foreign));
        // SAFETY: as above.
        foreign.for_each(|slot| drop(unsafe { host::replace(slot, Some(host::none().to_owned())) }));
    }

    /// Lets go of the object members, leaving `None` in them or, once nothing can look, NULL.
    #[inline]
    pub fn release_members(&self, leaving: Option<&Object>) {
        for slot in self.object_slots() {
            // SAFETY: each slot is an object member.
            if let Some(old) = unsafe { host::replace(slot, leaving.map(Object::to_owned)) } {
                trashcan::release(old);
            }
        }
    }
}

impl Instance<'_> {
    /// Notes that C has both the object and its structs. The object is claimed.
    pub fn lend(self) {
        self.parts().filter_map(|part| part.state).for_each(|state| state.is_lent.set(true));
    }
}

impl Guard {
    #[inline(always)]
    pub fn counts_calls(self) -> bool {
        self >= Self::Pinned
    }
}
