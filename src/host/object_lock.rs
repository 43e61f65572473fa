//! The re-entrant lock of an object whose calls take turns. A wait that could never end is refused.
//!
//! Waiting is rare enough for all objects to share one table of waiters and one condition variable.

mod waiters;

pub use waiters::{ThreadId, serving, this_thread};

use smallvec::SmallVec;
use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;
use waiters::{current, waiters};

type Threads = SmallVec<[ThreadId; 4]>;

/// Zeroed memory is a free lock. The GIL, or else the object's critical section, protects it.
#[derive(Default)]
pub struct ObjectLock {
    /// Atomic, since a search for a deadlock reads it with neither.
    owner: AtomicU64,
    /// A thread for each shared use, if there is any. That search reads it too, so while the lock is awaited it changes
    /// only under the table's mutex.
    sharers: UnsafeCell<Option<Box<Threads>>>,
    depth: Cell<u32>,
    is_awaited: Cell<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Exclusive,
    Shared,
}

/// Why those who hold a lock will never release it.
pub enum Stuck {
    /// One is waiting, directly or through others, for this thread.
    Deadlock,
    /// One ended with a greenlet suspended in a call, or exists only in the parent process.
    Gone,
    /// Python is exiting, and lets no other thread run.
    Exiting,
}

impl ObjectLock {
    #[inline(always)]
    fn sharers(&self) -> &[ThreadId] {
        // SAFETY: the caller has the object's section or, for an awaited lock, the mutex. A change takes both.
        unsafe { &*self.sharers.get() }.as_deref().map_or(&[], |sharers| sharers)
    }

    fn change_sharers(&self, change: impl FnOnce(&mut Threads)) {
        let _table = self.is_awaited.get().then(waiters);
        // SAFETY: this thread has all that a reader could have, and keeps no slice from `sharers`.
        let sharers = unsafe { &mut *self.sharers.get() };
        change(sharers.get_or_insert_default());
        sharers.take_if(|sharers| sharers.is_empty());
    }

    /// The threads whose use rules out this one by `thread`.
    fn rivals(&self, thread: ThreadId, access: Access) -> impl Iterator<Item = ThreadId> {
        let sharers = if access == Access::Exclusive { self.sharers() } else { &[] };
        sharers.iter().copied().chain([self.owner.load(Relaxed)]).filter(move |&holder| holder != 0 && holder != thread)
    }

    /// Whether no other thread has it. Some may be waiting.
    pub fn has_no_rival(&self) -> bool {
        self.rivals(current(), Access::Exclusive).next().is_none()
    }

    pub fn is_held(&self) -> bool {
        self.owner.load(Relaxed) != 0 || !self.sharers().is_empty()
    }

    /// Takes an exclusive use, if that needs no more thought. [`Self::release`] ends it.
    #[inline(always)]
    pub fn try_acquire(&self) -> bool {
        let (thread, owner) = (current(), self.owner.load(Relaxed));
        let is_free = owner == thread || owner == 0 && !self.is_awaited.get() && self.sharers().is_empty();
        if is_free {
            self.owner.store(thread, Relaxed);
            self.depth.update(|depth| depth + 1);
        }
        is_free
    }

    /// `since` is when the thread began to wait. A newcomer lets those who are waiting go first.
    #[inline]
    pub fn is_available(&self, access: Access, since: Option<Instant>) -> bool {
        let is_idle = self.owner.load(Relaxed) == 0 && !self.is_awaited.get() && self.sharers().is_empty();
        is_idle || self.is_available_in_use(access, since)
    }

    fn is_available_in_use(&self, access: Access, since: Option<Instant>) -> bool {
        let thread = current();
        let has_it = self.owner.load(Relaxed) == thread || self.sharers().contains(&thread);
        let is_next = || match access {
            Access::Exclusive => since.is_some(),
            Access::Shared => !waiters().should_yield(thread, self, since),
        };
        self.rivals(thread, access).next().is_none() && (has_it || !self.is_awaited.get() || is_next())
    }

    /// It is available.
    #[inline]
    pub fn acquire(&self, access: Access) {
        let thread = current();
        if access == Access::Shared {
            return self.change_sharers(|sharers| sharers.push(thread));
        }
        self.owner.store(thread, Relaxed);
        self.depth.update(|depth| depth + 1);
    }

    /// Ends an exclusive use.
    #[inline]
    pub fn release(&self) {
        self.depth.update(|depth| depth - 1);
        if self.depth.get() == 0 {
            self.owner.store(0, Relaxed);
            self.is_awaited.get().then(waiters::wake);
        }
    }

    pub fn release_shared(&self) {
        let thread = current();
        self.change_sharers(|sharers| {
            _ = sharers.iter().rposition(|&it| it == thread).map(|at| sharers.swap_remove(at))
        });
        self.is_awaited.get().then(waiters::wake);
    }

    /// Detaches until some lock is released, or until it is time to look for signals. `unlocked` runs its argument
    /// without the object's critical section.
    #[cold]
    pub fn wait(&self, access: Access, since: Instant, unlocked: impl FnOnce(&dyn Fn())) -> Result<(), Stuck> {
        let thread = current();
        let seen = waiters().join(thread, self, access, since)?;
        self.is_awaited.set(true);
        unlocked(&|| super::thread::detached(|| waiters::sleep(seen)));
        self.is_awaited.set(waiters().leave(thread, self));
        Ok(())
    }
}
