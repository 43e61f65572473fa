//! A handle: a class around a library's pointer. One live pointer has one object, which frees it at most once.

use super::family::{Family, Head};
use super::keeping::Keeping;
use super::{Instance, Part, Phase, Storage};
use crate::host::{self, Object, ObjectCell, Owned, PyResult, Table, raise};
use crate::model::facts::Origin;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::ffi::c_void;
use std::mem::offset_of;
use std::sync::atomic::AtomicUsize;

/// The struct of a handle class. Zeroed, it has no pointer yet.
#[repr(C)]
pub struct Handle {
    pointer: Cell<*mut c_void>,
    owner: ObjectCell,
    family: ObjectCell,
    /// Whether the pointer is this object's to free.
    is_owned: Cell<bool>,
    /// How many others keep it. Its destructor waits for them.
    pub(super) keepers: AtomicUsize,
    pub(super) kept: Keeping,
}

/// What a handle class has besides.
#[derive(Default)]
pub struct Handles {
    /// How C writes the pointer: with a star after the name, or with none for a typedef.
    pub stars: usize,
    /// Whether it has a `__retain__`.
    pub is_counted: bool,
    /// Whether it has a `__del__`.
    pub frees: bool,
    /// The address of the object for each pointer. An object leaves before it is freed.
    pub live: Table<FxHashMap<usize, usize>>,
}

impl Handle {
    /// The offsets of its objects, the owner first.
    pub const OBJECTS: [usize; 2] = [offset_of!(Self, owner), offset_of!(Self, family)];

    #[inline(always)]
    pub fn pointer(&self) -> *mut c_void {
        self.pointer.get()
    }

    pub fn is_owned(&self) -> bool {
        self.is_owned.get()
    }

    pub fn owner(&self) -> Option<Owned> {
        self.owner.get().filter(|owner| !owner.is_none())
    }

    /// `None` until it is being constructed.
    #[inline(always)]
    pub fn head(&self) -> Option<Head<'_>> {
        // SAFETY: once it is filled, only the end of the object changes the cell.
        unsafe { self.family.peek() }.and_then(Head::of)
    }
}

impl<'a> Instance<'a> {
    /// The part that is a handle, if it has one.
    #[inline(always)]
    pub fn handle(self) -> Option<(Part<'a>, &'a Handle)> {
        self.parts().find_map(|part| Some((part, part.handle()?)))
    }
}

impl<'a> Part<'a> {
    #[inline(always)]
    pub fn handle(&self) -> Option<&'a Handle> {
        // SAFETY: that is the struct of such a class.
        self.storage.handles.as_ref().map(|_| unsafe { &*self.data().cast() })
    }

    /// What C gets for it.
    #[inline(always)]
    pub fn for_c(&self) -> *mut u8 {
        self.handle().map_or(self.data(), |handle| handle.pointer().cast())
    }

    fn as_handle(&self) -> (&'a Handle, &'a Handles) {
        self.handle().zip(self.storage.handles.as_ref()).expect("it is a handle")
    }

    /// Gives a blank handle its owner's family, or one of its own. This comes before C runs, as it can fail.
    pub fn join_family(&self, owner: Option<&Object>) -> PyResult<()> {
        let family = match owner.and_then(head_of) {
            Some(head) => head.object().to_owned(),
            None => Family::create(&self.storage.store.interpreter, owner)?,
        };
        self.as_handle().0.family.set_once(family);
        Ok(())
    }

    /// Gives a blank handle, which has its family, a pointer. After a failure it still owns that.
    pub fn fill(&self, pointer: *mut c_void, origin: Origin<&Object>) -> PyResult<()> {
        let handles = self.as_handle().1;
        self.take_pointer(pointer, origin);
        matches!(origin, Origin::Counted).then(|| self.lifecycle().retain(self));
        host::allow_try_to_own(self.object);
        let mut live = handles.live.write();
        let has_room = live.try_reserve(1).is_ok();
        has_room.then(|| live.insert(pointer.addr(), self.object.ptr().expose_provenance()));
        drop(live);
        has_room.then_some(()).ok_or_else(host::no_memory)
    }

    fn take_pointer(&self, pointer: *mut c_void, origin: Origin<&Object>) {
        let handle = self.as_handle().0;
        handle.pointer.set(pointer);
        handle.is_owned.set(!matches!(origin, Origin::Borrowed(_)));
        self.seal();
        self.belong_to(origin.owner());
    }

    /// As [`Self::fill`], from the class's constructor.
    pub fn construct_with(&self, pointer: *mut c_void, origin: Origin<&Object>) -> PyResult<()> {
        let twin = self.storage.object_for(pointer).filter(|_| !self.as_handle().1.is_counted);
        match twin.as_deref().and_then(Instance::of).and_then(Instance::handle) {
            Some((_, twin)) if twin.is_owned.get() => {
                Err(raise!(PyExc_RuntimeError, "another {} already has the pointer that C gave", self.storage.name))
            }
            _ => self.fill(pointer, origin),
        }
    }

    /// Replaces its owner, whose lock it then shares.
    fn belong_to(&self, owner: Option<&Object>) {
        let (handle, whole) = (self.as_handle().0, Instance::of(self.object).expect("it has this part"));
        owner.and_then(Instance::of).into_iter().for_each(Instance::lend);
        handle.head().zip(owner.and_then(head_of)).inspect(|&(own, other)| own.join(other));
        let replace = || drop(host::locked(self.object, || handle.owner.replace(owner.map(Object::to_owned))));
        if handle.owner.is_empty() {
            replace()
        } else {
            whole.leave_owners(&replace)
        }
        self.note_owners();
    }

    /// For a pointer that C gives again while it has this object.
    fn give_again(&self, origin: Origin<&Object>) {
        let (handle, handles) = self.as_handle();
        let is_counted = matches!(origin, Origin::Counted);
        // A borrowed handle that waits for its keepers stands for the pointer still.
        let has_open_owner = || handle.owner().is_some_and(|it| !is_closed(&it));
        if self.phase() == Phase::Closing && !handle.is_owned() && has_open_owner() {
            self.set_phase(Phase::Ready);
        }
        if !origin.is_given() && !is_counted {
            return;
        }
        if !handle.is_owned.get() {
            handle.is_owned.set(true);
            self.keep_as(self.object);
            is_counted.then(|| self.lifecycle().retain(self));
            self.belong_to(origin.owner().filter(|it| !self.is_above(it)));
        } else if handles.is_counted && !is_counted {
            // It has a reference already.
            self.lifecycle().destroy(self);
        }
    }

    /// Refuses unless the caller, who has claimed it, may hand it over to C, or to that `owner`. Only a function that
    /// `removes` it from its present owner gets one that is borrowed.
    pub fn check_transfer(&self, owner: Option<&Object>, removes: bool) -> PyResult<()> {
        let name = self.storage.name;
        if removes && self.as_handle().0.is_owned() {
            return Err(raise!(PyExc_ValueError, "this {name} is not part of another object"));
        } else if !removes && !self.as_handle().0.is_owned() {
            return Err(raise!(PyExc_ValueError, "this {name} belongs to another object, so it cannot be given away"));
        }
        if owner.is_some_and(|owner| self.is_above(owner)) {
            return Err(raise!(PyExc_ValueError, "a {name} cannot be given to itself, or to what it owns"));
        }
        let is_busy = self.state.is_some_and(|state| state.pins.get() > 1) || owner.is_none() && self.is_kept();
        if is_busy { Err(self.in_use()) } else { self.check_not_exported() }
    }

    /// Whether it is that object, or one of its owners.
    fn is_above(&self, object: &Object) -> bool {
        let has_been_an_owner = self.state.is_some_and(|state| state.is_lent.get());
        object.is(self.object) || has_been_an_owner && lineage(object).any(|it| it.is(self.object))
    }

    fn in_use(&self) -> host::Raised {
        raise!(PyExc_RuntimeError, "this {} cannot be given away while it is in use", self.storage.name)
    }

    /// Closes what is under it.
    pub fn clear(&self) -> PyResult<()> {
        let whole = Instance::of(self.object).expect("it has this part");
        self.check_not_exported().and_then(|()| whole.close_holders())?;
        match whole.has_holders() {
            true => Err(raise!(
                PyExc_RuntimeError,
                "something that this {} owns is in use, or is kept by another",
                self.storage.name
            )),
            false => Ok(()),
        }
    }

    /// Closes it for a call that is about to free its pointer.
    pub fn give_up(&self) {
        self.as_handle().0.is_owned.set(false);
        self.leave();
        Instance::of(self.object).into_iter().flat_map(Instance::parts).for_each(|it| it.set_phase(Phase::Closing));
    }

    /// After a call has made it part of `owner`.
    pub fn give_to(&self, owner: &Object) {
        self.as_handle().0.is_owned.set(false);
        self.belong_to(Some(owner));
        self.pass_kept_to(owner);
    }

    fn leave(&self) {
        let (handle, handles) = self.as_handle();
        let (mut live, pointer) = (handles.live.write(), handle.pointer().addr());
        (live.get(&pointer) == Some(&self.object.ptr().addr())).then(|| live.remove(&pointer));
    }

    /// What it keeps outlasts the library's destructor, which may still use that.
    pub(super) fn destroy_handle(&self) {
        let handle = self.as_handle().0;
        self.leave();
        let destroy = || self.lifecycle().destroy(self);
        if handle.is_owned.replace(false)
            && let Some(head) = handle.head()
            && head.if_available(destroy).is_none()
        {
            // With no heir it is never freed, and so what it keeps must stay too.
            self.bequeath(head).map_err(|raised| (raised.clear(), std::mem::forget(handle.kept.entries()))).ok();
        }
        handle.pointer.set(std::ptr::null_mut());
        handle.kept.release_all();
    }

    /// Another thread is using the family. Waiting for it here, wherever a reference was dropped, could deadlock. So
    /// the pointer goes to a new object, which that thread frees.
    #[cold]
    fn bequeath(&self, head: Head) -> PyResult<()> {
        let (handle, heir) = (self.as_handle().0, self.storage.blank_handle(Some(self.object))?);
        let (part, owner) = (self.storage.expect_part(&heir)?, handle.owner());
        part.take_pointer(handle.pointer(), owner.as_deref().map_or(Origin::New, Origin::Child));
        self.pass_kept_to(&heir);
        head.leave(heir.clone());
        Ok(())
    }
}

/// The object, its owner, that one's owner, and so on.
pub fn lineage(object: &Object) -> impl Iterator<Item = Owned> + use<> {
    let owner = |it: &Owned| host::locked(it, || Instance::of(it)?.handle()?.1.owner());
    std::iter::successors(Some(object.to_owned()), owner)
}

fn is_closed(object: &Object) -> bool {
    Instance::of(object).is_some_and(Instance::is_closed)
}

pub fn head_of(object: &Object) -> Option<Head<'_>> {
    Instance::of(object)?.handle()?.1.head()
}

impl Storage {
    /// The object that has this pointer, unless that is being freed.
    pub fn object_for(&self, pointer: *mut c_void) -> Option<Owned> {
        let live = self.handles.as_ref()?.live.read();
        // SAFETY: an object leaves the table before its memory is freed.
        host::try_to_own(unsafe { Object::at(std::ptr::with_exposed_provenance_mut(*live.get(&pointer.addr())?)) })
    }

    /// An object for [`Self::adopt`], made before C runs so that what C gives has somewhere to go.
    pub fn blank_handle(&self, owner: Option<&Object>) -> PyResult<Owned> {
        let made = self.instantiate()?;
        let part = self.expect_part(&made)?;
        part.set_phase(Phase::Blank);
        part.join_family(owner).map(|()| made.clone())
    }

    /// The one object for a pointer that is not NULL.
    pub fn adopt(&self, pointer: *mut c_void, origin: Origin<&Object>, blank: Option<Owned>) -> PyResult<Owned> {
        if let Some(known) = self.object_for(pointer) {
            self.expect_part(&known)?.give_again(origin);
            return Ok(known);
        }
        if matches!(origin, Origin::Known) {
            return Err(raise!(PyExc_RuntimeError, "C gave a {} for which Python has no object", self.name));
        }
        let made = blank.map_or_else(|| self.blank_handle(origin.owner()), Ok)?;
        self.expect_part(&made)?.fill(pointer, origin)?;
        // A callback may have closed the owner meanwhile.
        Instance::of(&made).filter(|_| origin.owner().is_some_and(is_closed)).map(Instance::close).transpose()?;
        Ok(made.clone())
    }
}
