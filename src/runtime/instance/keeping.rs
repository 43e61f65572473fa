//! The objects that a library points into after a call is over, which a handle or the process keeps for it.

use super::handle::{head_of, lineage};
use super::{Instance, Part};
use crate::host::{self, Object, Owned, Shared, Visitor, trashcan};
use crate::runtime::store::Interpreter;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Whom an object is kept for, by the library's pointer, and which object it is or which place it fills.
pub type Key = (usize, usize);

pub struct Kept {
    object: Owned,
    /// Whether it counts among those that keep a handle or a struct from being destroyed.
    holds_open: AtomicBool,
    /// Whether the library has a reference of its own, which the keeper reports to the collector for it.
    pub is_lent: Option<Shared<AtomicBool>>,
}

/// Zeroed, it is empty. Its handle's critical section protects it.
pub(super) struct Keeping(Cell<Option<Box<All>>>);

type All = FxHashMap<Key, Shared<Kept>>;

impl Kept {
    pub fn new(object: &Object, is_lent: Option<Shared<AtomicBool>>) -> Shared<Self> {
        let holds_open = Instance::of(object).is_some_and(|it| host::locked(object, || it.add_keeper()));
        Shared::new(Self { object: object.to_owned(), holds_open: holds_open.into(), is_lent })
    }

    fn let_close(&self) {
        let instance = Instance::of(&self.object).filter(|_| self.holds_open.swap(false, Relaxed));
        instance.inspect(|it| host::locked(it.object, || it.remove_keeper()));
    }

    fn is_spent(&self) -> bool {
        self.is_lent.as_ref().is_some_and(|it| !it.load(Relaxed))
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.let_close();
        trashcan::release(std::mem::replace(&mut self.object, host::none().to_owned()));
    }
}

impl Instance<'_> {
    /// A struct has no count of keepers, so it is pinned. Says whether there was room for that.
    fn add_keeper(self) -> bool {
        match self.handle() {
            Some((_, handle)) => handle.keepers.fetch_add(1, Relaxed) < usize::MAX,
            None => self.pinned_state().and_then(|state| state.pin(self.object)).map(std::mem::forget).is_some(),
        }
    }

    fn remove_keeper(self) {
        match self.handle() {
            Some((_, handle)) => _ = handle.keepers.fetch_sub(1, Relaxed),
            None => _ = self.pinned_state().inspect(|state| state.pins.update(|pins| pins - 1)),
        }
        self.finish_closing();
    }

    fn pinned_state(&self) -> Option<&super::State> {
        self.parts().find(|part| part.storage.counts_calls())?.state
    }

    /// Before it is closed. What it both owns and keeps must go first, and so cannot wait for it.
    pub(super) fn let_children_close(self) {
        let Some((_, handle)) = self.handle() else { return };
        let is_under = |it: &&Shared<Kept>| lineage(&it.object).any(|owner| owner.is(self.object));
        let all = host::locked(self.object, || handle.kept.entries());
        all.iter().map(|(_, kept)| kept).filter(is_under).for_each(|kept| kept.let_close());
    }
}

impl Keeping {
    /// `work` runs no Python code.
    fn with<R>(&self, work: impl FnOnce(&mut Option<Box<All>>) -> R) -> R {
        let mut all = self.0.take();
        let result = work(&mut all);
        self.0.set(all);
        result
    }

    pub fn entries(&self) -> Vec<(Key, Shared<Kept>)> {
        self.with(|all| all.iter().flat_map(|all| all.iter()).map(|(&key, it)| (key, it.clone())).collect())
    }

    /// Gives what it no longer keeps, to be dropped once nothing is locked.
    fn replace(&self, key: Key, kept: Option<Shared<Kept>>) -> Vec<Shared<Kept>> {
        self.with(|all| {
            let all = all.get_or_insert_default();
            let spent = (all.len() == all.capacity()).then(|| all.extract_if(|_, it| it.is_spent()).map(|(_, it)| it));
            let mut gone = Vec::from_iter(spent.into_iter().flatten());
            match kept {
                None => gone.extend(all.remove(&key)),
                // The library points into it already, so with no room it stays for good.
                Some(kept) if all.try_reserve(1).is_err() => std::mem::forget(kept),
                Some(kept) => gone.extend(all.insert(key, kept)),
            }
            gone
        })
    }

    pub fn traverse(&self, visitor: &Visitor) {
        self.with(|all| {
            for kept in all.iter().flat_map(|all| all.values()) {
                visitor.visit(&kept.object);
                kept.is_lent.iter().filter(|it| it.load(Relaxed)).for_each(|_| visitor.visit(&kept.object));
            }
        });
    }

    pub fn release_all(&self) {
        self.0.take();
    }
}

fn frees(handle: &Owned) -> bool {
    Instance::of(handle).and_then(Instance::handle).is_some_and(|(_, it)| it.is_owned())
}

/// Takes the memory that [`keep`] would, while a failure can still stop C from running.
pub fn prepare_to_keep(keeper: &Object) -> host::PyResult<()> {
    let keeper = lineage(keeper).find(frees).unwrap_or_else(|| keeper.to_owned());
    Instance::of(&keeper).map_or(Ok(()), |it| host::locked(it.object, || it.watch_again()))
}

/// Keeps an object, or with `None` stops keeping one. A borrowed handle may go before the library's object does, so
/// the nearest owner that frees its pointer is the keeper. Where there is none, the process is.
pub fn keep(interpreter: &Interpreter, keeper: Option<&Object>, key: Key, kept: Option<Shared<Kept>>) {
    let keeper = keeper.and_then(|it| lineage(it).find(frees));
    let Some((instance, (_, handle))) =
        keeper.as_deref().and_then(Instance::of).and_then(|it| Some((it, it.handle()?)))
    else {
        let mut all = interpreter.kept.write();
        let old = match kept {
            Some(kept) => all.insert(key, kept),
            None => all.remove(&key),
        };
        return drop((all, old));
    };
    // The keeper's functions use what it keeps, so the two take turns.
    handle.head().zip(kept.as_ref().and_then(|it| head_of(&it.object))).inspect(|&(own, other)| other.join(own));
    // Its destructor may now call back into garbage, so it must learn in time that it is garbage.
    let watched = host::with_error_saved(|| {
        host::locked(instance.object, || instance.watch_again()).map_err(host::Raised::clear)
    });
    watched.is_err().then(|| std::mem::forget(kept.clone()));
    drop(host::locked(instance.object, || handle.kept.replace(key, kept)));
}

impl Part<'_> {
    pub(super) fn is_kept(&self) -> bool {
        self.handle().is_some_and(|handle| handle.keepers.load(Relaxed) > 0)
    }

    /// Once it no longer frees its own pointer.
    pub(super) fn pass_kept_to(&self, other: &Object) {
        let Some(handle) = self.handle() else { return };
        let entries = host::locked(self.object, || handle.kept.entries());
        handle.kept.release_all();
        entries.into_iter().for_each(|(key, kept)| keep(&self.storage.store.interpreter, Some(other), key, Some(kept)));
    }

    /// For a handle that may have been cut out of `other`, or copied from it. Nothing says which of the objects that
    /// are kept for that one it still uses.
    pub fn keep_as(&self, other: &Object) {
        for owner in lineage(other).filter(|it| !it.is(self.object)) {
            let Some((_, theirs)) = Instance::of(&owner).and_then(Instance::handle) else { continue };
            for (key, kept) in host::locked(&owner, || theirs.kept.entries()).iter().filter(|it| !it.1.is_spent()) {
                let kept = Some(Kept::new(&kept.object, None)).filter(|it| !it.object.is(self.object));
                keep(&self.storage.store.interpreter, Some(self.object), *key, kept);
            }
        }
    }
}
