//! The re-entrant lock of an object whose calls take turns. A wait that could never end is refused.
//!
//! Waiting is rare enough for all objects to share one table of waiters and one condition variable.

use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A number that no other thread of the process has had. It is never 0.
type ThreadId = u64;

static NEXT_THREAD: AtomicU64 = AtomicU64::new(1);

thread_local! {
    static THIS_THREAD: Cell<ThreadId> = const { Cell::new(0) };
    static THREAD_END: ThreadEnd = const { ThreadEnd };
}

struct ThreadEnd;

impl Drop for ThreadEnd {
    fn drop(&mut self) {
        // If a later destructor takes a lock, it does so as a new thread, which stays listed.
        let ended = THIS_THREAD.take();
        waiters().living.retain(|&thread| thread != ended);
    }
}

#[inline]
fn this_thread() -> ThreadId {
    if THIS_THREAD.get() == 0 {
        enlist_thread();
    }
    THIS_THREAD.get()
}

#[cold]
fn enlist_thread() {
    #[cfg(unix)]
    watch_forks();
    THIS_THREAD.set(NEXT_THREAD.fetch_add(1, Relaxed));
    waiters().living.push(THIS_THREAD.get());
    _ = THREAD_END.try_with(|_| ());
}

/// Zeroed memory is a free lock. The GIL, or else the object's critical section, protects it.
pub struct ObjectLock {
    /// Atomic, since a search for a deadlock reads it with neither.
    owner: AtomicU64,
    depth: Cell<u32>,
    is_awaited: Cell<bool>,
}

/// Why a lock's owner will never release it.
pub enum Stuck {
    /// It is waiting, directly or through others, for this thread.
    Deadlock,
    /// It ended with a greenlet suspended in a call, or exists only in the parent process.
    Gone,
    /// Python is exiting, and lets no other thread run.
    Exiting,
}

impl ObjectLock {
    /// A newcomer lets those who are waiting go first.
    #[inline]
    pub fn is_available(&self, has_waited: bool) -> bool {
        match self.owner.load(Relaxed) {
            0 => has_waited || !self.is_awaited.get(),
            owner => owner == this_thread(),
        }
    }

    /// It is available.
    #[inline]
    pub fn acquire(&self) {
        self.owner.store(this_thread(), Relaxed);
        self.depth.update(|depth| depth + 1);
    }

    #[inline]
    pub fn release(&self) {
        self.depth.update(|depth| depth - 1);
        if self.depth.get() == 0 {
            self.owner.store(0, Relaxed);
            if self.is_awaited.get() {
                waiters().releases += 1;
                shared().1.notify_all();
            }
        }
    }

    /// Detaches until some lock is released, or until it is time to look for signals. `unlocked` runs its argument
    /// without the object's critical section.
    #[cold]
    pub fn wait(&self, unlocked: impl FnOnce(&dyn Fn())) -> Result<(), Stuck> {
        let thread = this_thread();
        let seen = waiters().join(thread, self)?;
        self.is_awaited.set(true);
        let sleep = || drop(shared().1.wait_timeout_while(waiters(), SIGNAL_INTERVAL, |now| now.releases == seen));
        unlocked(&|| super::thread::detached(sleep));
        let list = &mut waiters().list;
        list.retain(|&(waiter, _)| waiter != thread);
        self.is_awaited.set(list.iter().any(|&(_, lock)| std::ptr::eq(lock, self)));
        list.shrink_to_fit();
        Ok(())
    }
}

const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);

struct Waiters {
    /// Each thread with the lock that it wants. It acquires and releases nothing while it is listed.
    list: Vec<(ThreadId, *const ObjectLock)>,
    /// Counts the releases that somebody was waiting for.
    releases: u64,
    living: Vec<ThreadId>,
}

impl Waiters {
    const fn new(living: Vec<ThreadId>) -> (Mutex<Self>, Condvar) {
        (Mutex::new(Self { list: Vec::new(), releases: 0, living }), Condvar::new())
    }

    /// Lists the thread, and gives the count of releases so far.
    fn join(&mut self, thread: ThreadId, lock: &ObjectLock) -> Result<u64, Stuck> {
        let owner = lock.owner.load(Relaxed);
        let waited_for = |&owner: &ThreadId| {
            let (_, lock) = self.list.iter().find(|&&(waiter, _)| waiter == owner)?;
            // SAFETY: a listed thread is inside `wait`, which borrows the lock.
            Some(unsafe { &**lock }.owner.load(Relaxed))
        };
        // SAFETY: callable from any thread at any time.
        let is_exiting = unsafe { super::ffi::Py_IsInitialized() } == 0;
        if owner != 0 && !self.living.contains(&owner) {
            return Err(Stuck::Gone);
        } else if owner != 0 && is_exiting {
            return Err(Stuck::Exiting);
        } else if std::iter::successors(Some(owner), waited_for).take(self.list.len() + 1).any(|it| it == thread) {
            return Err(Stuck::Deadlock);
        }
        self.list.push((thread, lock));
        Ok(self.releases)
    }
}

struct Shared(UnsafeCell<(Mutex<Waiters>, Condvar)>);

// SAFETY: it is replaced only where no other thread exists, and only an atomic is read through its pointers.
unsafe impl Sync for Shared {}

static SHARED: Shared = Shared(UnsafeCell::new(Waiters::new(Vec::new())));

fn shared() -> &'static (Mutex<Waiters>, Condvar) {
    // SAFETY: it is replaced only in a child just forked, whose one thread holds no guard.
    unsafe { &*SHARED.0.get() }
}

fn waiters() -> MutexGuard<'static, Waiters> {
    shared().0.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn watch_forks() {
    unsafe extern "C" fn in_child() {
        // SAFETY: the child has one thread, which holds no guard. A waiter in the parent may have had the mutex.
        unsafe { SHARED.0.get().write(Waiters::new(vec![THIS_THREAD.get()])) };
    }
    static WATCH: std::sync::Once = std::sync::Once::new();
    // SAFETY: the handler is fit to run in a child.
    WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}
