//! One class's struct in one object, and its life: constructed, used, closed, destroyed.

use super::{Instance, Lifecycle, Offsets, Phase, State, Storage};
use crate::host::{self, Memory, Object, ObjectCell, PyResult, Visitor, raise, trashcan};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub object: &'a Object,
    pub storage: &'a Storage,
    pub state: Option<&'a State>,
    data: *mut u8,
}

impl Storage {
    /// This struct in an object, if it has one.
    #[inline(always)]
    pub fn part_of<'a>(&'a self, object: &'a Object) -> Option<Part<'a>> {
        match self.offsets {
            // A class without data may be a base that the layout knows nothing of.
            Some(offsets) if object.class().is(&self.native) || !self.has_data() && object.has_type(&self.native) => {
                // SAFETY: every instance of the type has the struct at these offsets.
                Some(unsafe { Part::at(object, self, object.ptr().cast(), offsets) })
            }
            _ => Instance::of(object)?.part(self),
        }
    }

    #[inline(always)]
    pub fn expect_part<'a>(&'a self, object: &'a Object) -> PyResult<Part<'a>> {
        self.part_of(object).ok_or_else(|| raise!(PyExc_TypeError, "this object was not made as a {}", self.name))
    }
}

impl Storage {
    /// A new instance with a copy of a struct that owns nothing.
    ///
    /// # Safety
    /// It points to a struct of this class.
    pub unsafe fn copy_of(&self, original: *const u8) -> PyResult<host::Owned> {
        let made = self.instantiate()?;
        let part = self.expect_part(&made)?;
        // SAFETY: both have this size.
        unsafe { part.data.copy_from_nonoverlapping(original, self.extent.size) };
        part.seal();
        Ok(made.clone())
    }
}

impl<'a> Part<'a> {
    /// # Safety
    /// The object has this struct at these offsets from `base`, and its type keeps a layout that has the struct.
    #[inline(always)]
    pub(super) unsafe fn at(object: &'a Object, storage: &'a Storage, base: *mut u8, offsets: Offsets) -> Self {
        let slack = storage.extent.alignment - 1;
        let data = base.wrapping_add(offsets.data).map_addr(|address| (address + slack) & !slack);
        // SAFETY: the offset is that of a state, for which zeroed memory is a start.
        Self { object, storage, data, state: offsets.state.map(|offset| unsafe { &*base.add(offset).cast() }) }
    }

    #[inline(always)]
    pub fn data(&self) -> *mut u8 {
        self.data
    }

    #[inline(always)]
    pub(super) fn lifecycle(&self) -> &'a dyn Lifecycle {
        // SAFETY: the object's type keeps a layout, whose place for this struct holds the class.
        unsafe { &*self.storage.lifecycle.as_ptr() }
    }

    #[inline(always)]
    pub fn objects(&self) -> impl Iterator<Item = &'a ObjectCell> + use<'a> {
        let data = self.data;
        // SAFETY: each offset is that of an object member, which the instance owns.
        self.storage.objects.iter().map(move |&offset| unsafe { ObjectCell::at(data.add(offset)) })
    }

    #[inline(always)]
    pub fn phase(&self) -> Phase {
        self.state.map_or(Phase::Ready, |state| state.phase.get())
    }

    #[inline(always)]
    pub fn set_phase(&self, phase: Phase) {
        self.state.inspect(|state| state.phase.set(phase));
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

    /// Whether every object member has a value.
    pub fn is_complete(&self) -> bool {
        self.objects().all(|member| !member.is_empty())
    }

    /// Notes that the members have been given their values, so that the read-only ones now keep them.
    pub fn seal(&self) {
        if matches!(self.phase(), Phase::Blank | Phase::Fresh) {
            self.set_phase(Phase::Ready);
        }
    }

    #[cold]
    pub fn unusable(&self) -> host::Raised {
        let (name, own) = (self.object.type_name(), self.storage.name);
        if self.is_closed() {
            return raise!(PyExc_ValueError, "operation on a closed {name}");
        }
        raise!(PyExc_RuntimeError, "this {name} is not initialised: {own}.__init__() has not completed")
    }

    /// Gives a zeroed struct its members' defaults.
    #[inline]
    pub(super) fn prepare(&self) -> PyResult<()> {
        let prepared = self.lifecycle().set_defaults(*self);
        self.state.inspect(|state| state.is_prepared.set(prepared.is_ok()));
        self.set_phase(if self.storage.features.constructor || prepared.is_err() {
            Phase::Blank
        } else {
            Phase::Fresh
        });
        prepared
    }

    /// Does for a struct on a foreign base what `__new__` does for the others. Its object is locked.
    #[inline]
    pub(super) fn prepare_if_late(&self) -> PyResult<()> {
        if !self.storage.is_prepared_late || self.is_prepared() {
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
        self.objects().for_each(ObjectCell::fill_with_none);
        self.seal();
    }

    /// Takes over a struct that C returned, in a new instance. An object member left NULL keeps its default.
    ///
    /// # Safety
    /// `value` holds a struct of this class, which is not used again.
    pub unsafe fn move_in(&self, value: Memory) {
        // SAFETY: both are such structs. After the swap, `value` has the defaults.
        unsafe {
            std::ptr::swap_nonoverlapping(self.data, value.ptr(), self.storage.extent.size);
            for (member, &offset) in self.objects().zip(&self.storage.objects) {
                let default = ObjectCell::at(value.ptr().add(offset)).replace(None);
                member.is_empty().then(|| member.replace(default));
            }
        }
        self.hand_to_c();
        self.note_owners();
    }

    /// Runs a constructor. One that fails may have taken something already, so the destructor runs then too. The
    /// caller has claimed it.
    #[inline(always)]
    pub fn construct<T>(&self, constructor: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
        if self.phase() != Phase::Blank || self.state.is_some_and(|it| it.pins.get() > 1 || it.is_lent.get()) {
            self.renew()?;
        }
        self.set_phase(Phase::Constructing);
        let result = constructor();
        if result.is_err() {
            host::with_error_saved(|| self.start_over().map_err(host::Raised::clear)).ok();
        } else if self.phase() == Phase::Constructing {
            self.set_phase(Phase::Ready);
            self.note_owners();
        }
        result
    }

    /// A second construction starts by ending the first. The caller has claimed it.
    pub fn renew(&self) -> PyResult<()> {
        let refuse = |why: &str| Err(raise!(PyExc_RuntimeError, "a {} {why}", self.storage.name));
        let Some(state) = self.state else { return Ok(()) };
        if state.pins.get() > 1 {
            return refuse("cannot be initialised while it is in use");
        }
        self.check_not_exported()?;
        if self.handle().is_some() && self.phase() != Phase::Blank {
            return refuse("is initialised only once");
        }
        if state.is_lent.get() && self.phase() != Phase::Fresh {
            if self.is_held_by_an_instance()? {
                return refuse("cannot be initialised again while an instance may hold it");
            }
            state.is_lent.set(false);
            // The search can run code.
            return self.renew();
        }
        match self.phase() {
            Phase::Blank | Phase::Fresh => Ok(()),
            _ if self.storage.features.readonly_members => {
                refuse("has read-only members, so it is initialised only once")
            }
            _ => Instance::of(self.object).map_or(Ok(()), Instance::watch_again).and_then(|()| self.start_over()),
        }
    }

    pub fn check_not_exported(&self) -> PyResult<()> {
        match self.is_exported() {
            true => Err(raise!(PyExc_BufferError, "views of this {}'s memory still exist", self.object.type_name())),
            false => Ok(()),
        }
    }

    #[cold]
    fn start_over(&self) -> PyResult<()> {
        Instance::of(self.object).inspect(|&whole| self.destroy(whole));
        if self.handle().is_some() {
            // Other threads may be waiting for its family's lock.
            self.set_phase(Phase::Blank);
            return Ok(());
        }
        // They are released last, since that can run code.
        let _old: SmallVec<[_; 4]> = self.objects().map(|member| member.replace(None)).collect();
        // SAFETY: the struct has this size, and now owns nothing.
        unsafe { self.data.write_bytes(0, self.storage.extent.size) };
        self.prepare()
    }

    /// Runs the destructor, unless it has run or there is nothing to destroy.
    #[inline(always)]
    pub(super) fn destroy(&self, whole: Instance) {
        if !self.storage.features.destructor || matches!(self.phase(), Phase::Blank | Phase::Closed) {
            return;
        }
        self.set_phase(Phase::Closed);
        if whole.layout.may_hold {
            return self.destroy_holder(whole);
        }
        self.objects().for_each(ObjectCell::fill_with_none);
        self.lifecycle().destroy(self);
    }

    #[inline(never)]
    fn destroy_holder(&self, whole: Instance) {
        host::with_error_saved(|| match self.handle() {
            Some(handle) if handle.owner().is_none() => self.destroy_handle(),
            Some(_) => whole.leave_owners(&|| self.destroy_handle()),
            None => {
                self.objects().for_each(ObjectCell::fill_with_none);
                whole.leave_owners(&|| self.lifecycle().destroy(self));
            }
        });
    }

    pub(super) fn traverse(&self, visitor: &Visitor) {
        self.objects().for_each(|member| visitor.visit_cell(member));
        self.handle().inspect(|handle| handle.kept.traverse(visitor));
        // A call may be halfway through changing a container. It also keeps the object alive, so nothing is lost.
        let is_unused = || self.is_alive() && self.state.is_some_and(|state| state.pins.get() == 0);
        if self.storage.features.traverser && is_unused() && self.is_complete() {
            self.lifecycle().traverse(*self, visitor);
        }
    }

    /// Lets go of the object members, leaving `None` in them or, once nothing can look, NULL.
    #[inline]
    pub(super) fn release_members(&self, leaving: Option<&Object>) {
        self.objects().filter_map(|member| member.replace(leaving.map(Object::to_owned))).for_each(trashcan::release);
    }
}
