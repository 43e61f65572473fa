//! Destroying a holder before its owner, even when the owner is closed first.
//!
//! A holder has a destructor, and its owner in a member that Python cannot assign. C stores that unseen, so the member
//! is read when C has filled a struct. `close()` closes an owner's holders. One that is busy is left alone, and the
//! owner's destructor waits for it.

use super::{Instance, Part, Phase, State};
use crate::host::{self, Object, Owned, PyResult, trashcan};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Who holds whom, by address, with no cycle. A holder leaves when it is destroyed, but may let go of an owner before.
struct Ties {
    /// Each holder, by its owner and the order in which they were tied.
    holders: BTreeMap<(usize, usize), usize>,
    /// That order, by holder and owner.
    owners: BTreeMap<(usize, usize), usize>,
    count: usize,
}

fn ties() -> MutexGuard<'static, Ties> {
    static TIES: Mutex<Ties> = Mutex::new(Ties { holders: BTreeMap::new(), owners: BTreeMap::new(), count: 0 });
    TIES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn of(object: usize) -> std::ops::RangeInclusive<(usize, usize)> {
    (object, 0)..=(object, usize::MAX)
}

impl Ties {
    /// Whether `other` is the owner, or holds it through any number of others.
    fn depends_on(&self, other: usize, owner: usize) -> bool {
        let (mut waiting, mut met) = (vec![owner], BTreeSet::from([owner]));
        while let Some(next) = waiting.pop() {
            waiting.extend(self.holders.range(of(next)).map(|(_, &holder)| holder).filter(|&it| met.insert(it)));
        }
        met.contains(&other)
    }
}

impl<'a> Part<'a> {
    fn owners(&self) -> impl Iterator<Item = Owned> + use<'a> {
        self.objects().take(self.storage.features.owner_members).filter_map(|member| member.get())
    }

    /// Comes after C may have filled the struct. The caller has the right to it.
    #[inline(always)]
    pub fn note_owners(&self) {
        #[inline(never)]
        fn tie(part: &Part) {
            let holder = Instance::of(part.object).filter(|it| it.awaits_destructor());
            holder.inspect(|it| part.owners().for_each(|owner| it.tie_to(&owner)));
        }
        (self.storage.features.owner_members > 0).then(|| tie(self));
    }
}

impl Instance<'_> {
    fn awaits_destructor(self) -> bool {
        self.parts()
            .any(|part| part.storage.features.destructor && !matches!(part.phase(), Phase::Blank | Phase::Closed))
    }

    fn is_lent(self) -> bool {
        self.parts().filter_map(|part| part.state).any(|state| state.is_lent.get())
    }

    fn tie_to(self, owner: &Object) {
        let Some(owner) = Instance::of(owner).filter(|it| it.layout.has_destructors && it.is_lent()) else { return };
        let ([own, owner], mut ties) = ([self, owner].map(|it| it.object.ptr().expose_provenance()), ties());
        // A handle is never given an owner that is under it.
        if !ties.owners.contains_key(&(own, owner)) && (self.handle().is_some() || !ties.depends_on(owner, own)) {
            host::allow_try_to_own(self.object);
            ties.count += 1;
            let order = ties.count;
            ties.owners.insert((own, owner), order);
            ties.holders.insert((owner, order), own);
        }
    }

    /// Its holders, oldest first. One that is being freed is `None`.
    fn holders(self) -> PyResult<Vec<Option<Owned>>> {
        let mut found = Vec::new();
        if self.is_lent() {
            let ties = ties();
            let tied = ties.holders.range(of(self.object.ptr().addr())).map(|(_, &holder)| holder);
            let room = found.try_reserve(tied.clone().count());
            // SAFETY: a holder leaves before its memory is freed.
            let own = |holder| host::try_to_own(unsafe { Object::at(std::ptr::with_exposed_provenance_mut(holder)) });
            room.is_ok().then(|| found.extend(tied.map(own)));
            drop(ties);
            room.map_err(|_| host::no_memory())?;
        }
        let holds = |it: &Object| {
            Instance::of(it)
                .into_iter()
                .flat_map(Instance::parts)
                .flat_map(|part| part.owners())
                .any(|it| it.is(self.object))
        };
        found.retain(|holder| holder.as_deref().is_none_or(|it| host::locked(it, || holds(it))));
        Ok(found)
    }

    /// With no memory to find out, it does.
    pub(super) fn waits_for_a_holder(self) -> bool {
        self.has_holders() || self.parts().any(|part| part.is_kept())
    }

    pub(super) fn has_holders(self) -> bool {
        self.is_lent()
            && host::with_error_saved(|| self.holders().map_err(host::Raised::clear)).map_or(true, |it| !it.is_empty())
    }

    /// Destroys a closed handle in garbage, after its holders, whoever keeps them.
    pub(super) fn stop_waiting(self) {
        let is_waiting = |it: &Instance| it.handle().is_some_and(|(part, _)| part.phase() == Phase::Closing);
        let (mut all, mut next) = (Vec::from_iter(is_waiting(&self).then(|| self.object.to_owned())), 0);
        while let Some(holders) = all.get(next).and_then(|it| Instance::of(it)).map(Instance::holders) {
            all.extend(holders.map_err(host::Raised::clear).unwrap_or_default().into_iter().flatten());
            next += 1;
        }
        for instance in all.iter().rev().filter_map(|it| Instance::of(it)).filter(is_waiting) {
            instance.parts().for_each(|part| part.destroy(instance));
        }
    }

    /// Closes its idle holders, the youngest first, and theirs. Each one's destructor waits for those of its own.
    pub(super) fn close_holders(self) -> PyResult<()> {
        // A handle is closed even in a call, whose end then runs its destructor.
        let is_idle = |it: Instance| {
            let is_free = |state: &State| (state.pins.get() == 0 || it.handle().is_some()) && !state.is_exported();
            it.parts().filter_map(|part| part.state).all(is_free)
        };
        let (mut found, mut waiting) = (Vec::new(), self.holders()?);
        while let Some(next) = waiting.pop() {
            let Some(holder) = next.as_deref().and_then(Instance::of).filter(|&it| is_idle(it)) else { continue };
            let more = holder.holders()?;
            found.try_reserve(1).and(waiting.try_reserve(more.len())).map_err(|_| host::no_memory())?;
            waiting.extend(more);
            found.extend(next);
        }
        let found = found.iter().filter_map(|it| Instance::of(it));
        found.clone().chain([self]).for_each(Instance::let_children_close);
        found.into_iter().try_for_each(|it| it.close_if(|| Ok(())))
    }

    /// Runs a possible holder's destructor, or a change of a handle's owner. Then runs the destructors of the owners
    /// that were waiting for it.
    pub(super) fn leave_owners(self, change: &dyn Fn()) {
        // They are read first, since the destructor may let go of them.
        let owners: Vec<_> =
            self.parts().flat_map(|part| part.owners()).filter(|it| Instance::of(it).is_some()).collect();
        change();
        if !self.awaits_destructor() || self.handle().is_some() {
            let Ties { holders, owners, .. } = &mut *ties();
            owners
                .extract_if(of(self.object.ptr().addr()), |_, _| true)
                .for_each(|((_, owner), order)| _ = holders.remove(&(owner, order)));
        }
        for owner in owners {
            // SAFETY: the step takes over the reference.
            unsafe { trashcan::run(finish_closing, owner.into_ptr()) };
        }
    }
}

/// # Safety
/// The caller gives up a reference to the object.
unsafe fn finish_closing(owner: *mut host::ffi::PyObject) {
    // SAFETY: it is that reference.
    let Ok(owner) = (unsafe { Owned::from_raw(owner) }) else { return };
    host::locked(&owner, || Instance::of(&owner).into_iter().for_each(Instance::finish_closing));
}
