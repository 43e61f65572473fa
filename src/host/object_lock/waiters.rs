//! Which threads there are, and which of them wait for which.

use super::{Access, ObjectLock, Stuck, Threads};
use crate::host::ffi;
use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);
/// How long a thread waits if any other might be waiting for it.
const PATIENCE: Duration = Duration::from_secs(5);

/// A number that no other thread of the process has had. It is never 0.
pub type ThreadId = u64;

static NEXT_THREAD: AtomicU64 = AtomicU64::new(1);

/// Whose call a thread is working for.
#[derive(Clone, Copy, PartialEq)]
enum Serves {
    Nobody,
    Unknown,
    /// The table learns of it only when it could matter, which spares most callbacks the mutex.
    Unlisted(ThreadId),
    Listed(ThreadId),
}

thread_local! {
    static THIS_THREAD: Cell<ThreadId> = const { Cell::new(0) };
    static THREAD_END: ThreadEnd = const { ThreadEnd };
    static SERVES: Cell<Serves> = const { Cell::new(Serves::Nobody) };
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
pub(super) fn current() -> ThreadId {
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

/// This thread, for others to be [`serving`].
#[inline]
pub fn this_thread() -> ThreadId {
    let thread = current();
    if let Serves::Unlisted(_) = SERVES.get() {
        waiters().list_service(thread);
    }
    thread
}

/// Runs `work` on a thread for which `caller` is waiting, so that waiting for `caller` in turn is a deadlock. With `None`
/// any thread may be, so a long wait counts as one.
#[inline]
pub fn serving<R>(caller: Option<ThreadId>, work: impl FnOnce() -> R) -> R {
    struct Service(Serves);
    impl Drop for Service {
        #[inline]
        fn drop(&mut self) {
            if let Serves::Listed(caller) = SERVES.replace(self.0) {
                let (service, services) = ((caller, THIS_THREAD.get()), &mut waiters().services);
                services.iter().position(|&it| it == service).map(|place| services.swap_remove(place));
                services.shrink_to_fit();
            }
        }
    }
    let _service = Service(SERVES.replace(caller.map_or(Serves::Unknown, Serves::Unlisted)));
    work()
}

/// It acquires and releases nothing while it is listed.
struct Waiter {
    thread: ThreadId,
    lock: *const ObjectLock,
    access: Access,
    since: Instant,
}

pub(super) struct Waiters {
    list: Vec<Waiter>,
    /// Each caller, with a thread that is [`serving`] it.
    services: Vec<(ThreadId, ThreadId)>,
    /// Counts the releases that somebody was waiting for.
    releases: u64,
    living: Vec<ThreadId>,
}

fn is_exiting() -> bool {
    // SAFETY: callable from any thread at any time.
    unsafe { ffi::Py_IsInitialized() == 0 }
}

impl Waiters {
    const fn new(living: Vec<ThreadId>) -> (Mutex<Self>, Condvar) {
        (Mutex::new(Self { list: Vec::new(), services: Vec::new(), releases: 0, living }), Condvar::new())
    }

    #[cold]
    fn list_service(&mut self, this_thread: ThreadId) {
        if let Serves::Unlisted(caller) = SERVES.get() {
            self.services.push((caller, this_thread));
            SERVES.set(Serves::Listed(caller));
        }
    }

    /// Those who asked for the whole lock before a sharer did.
    fn ahead(&self, lock: *const ObjectLock, since: Option<Instant>) -> impl Iterator<Item = ThreadId> {
        let is_ahead = move |it: &&Waiter| it.access == Access::Exclusive && since.is_none_or(|since| it.since < since);
        self.list.iter().filter(move |it| it.lock == lock).filter(is_ahead).map(|it| it.thread)
    }

    /// Whether one of `threads` is waiting for `target`, directly or through others. With `by_choice`, a sharer counts
    /// as waiting for those [ahead](Self::ahead).
    fn lead_to(&self, mut threads: Threads, target: ThreadId, by_choice: bool) -> bool {
        let mut done = 0;
        while let Some(&thread) = threads.get(done) {
            let mut next: Threads = self.services.iter().filter(|it| it.0 == thread).map(|it| it.1).collect();
            if let Some(waiter) = self.list.iter().find(|it| it.thread == thread) {
                // SAFETY: a listed thread is inside `wait`, which borrows the lock.
                next.extend(unsafe { &*waiter.lock }.rivals(thread, waiter.access));
                let yields = by_choice && waiter.access == Access::Shared;
                next.extend(self.ahead(waiter.lock, Some(waiter.since)).filter(|_| yields));
            }
            next.into_iter().for_each(|it| _ = (!threads.contains(&it)).then(|| threads.push(it)));
            done += 1;
        }
        threads.contains(&target)
    }

    /// Whether this thread, which could share the lock, should let another have it first, so that none is starved.
    /// It does not if that other might be waiting for it.
    pub(super) fn should_yield(&mut self, thread: ThreadId, lock: &ObjectLock, since: Option<Instant>) -> bool {
        self.list_service(thread);
        let ahead: Threads = self.ahead(lock, since).collect();
        !ahead.is_empty() && SERVES.get() != Serves::Unknown && !is_exiting() && !self.lead_to(ahead, thread, true)
    }

    /// Lists this thread, and gives the count of releases so far.
    pub(super) fn join(
        &mut self,
        thread: ThreadId,
        lock: &ObjectLock,
        access: Access,
        since: Instant,
    ) -> Result<u64, Stuck> {
        self.list_service(thread);
        let rivals: Threads = lock.rivals(thread, access).collect();
        let has_given_up = !rivals.is_empty() && SERVES.get() == Serves::Unknown && since.elapsed() >= PATIENCE;
        if rivals.iter().any(|rival| !self.living.contains(rival)) {
            return Err(Stuck::Gone);
        } else if !rivals.is_empty() && is_exiting() {
            return Err(Stuck::Exiting);
        } else if has_given_up || self.lead_to(rivals, thread, false) {
            return Err(Stuck::Deadlock);
        }
        self.list.push(Waiter { thread, lock, access, since });
        Ok(self.releases)
    }

    /// Takes this thread off the list, and says whether others still want the lock.
    pub(super) fn leave(&mut self, thread: ThreadId, lock: &ObjectLock) -> bool {
        self.list.retain(|waiter| waiter.thread != thread);
        self.list.shrink_to_fit();
        self.list.iter().any(|waiter| std::ptr::eq(waiter.lock, lock))
    }
}

/// Returns once there has been a release since `seen`, or it is time to look for signals.
pub(super) fn sleep(seen: u64) {
    drop(shared().1.wait_timeout_while(waiters(), SIGNAL_INTERVAL, |now| now.releases == seen));
}

#[cold]
pub(super) fn wake() {
    waiters().releases += 1;
    shared().1.notify_all();
}

struct Shared(UnsafeCell<(Mutex<Waiters>, Condvar)>);

// SAFETY: it is replaced only where no other thread exists, and its pointers are followed only under the mutex.
unsafe impl Sync for Shared {}

static SHARED: Shared = Shared(UnsafeCell::new(Waiters::new(Vec::new())));

fn shared() -> &'static (Mutex<Waiters>, Condvar) {
    // SAFETY: it is replaced only in a child just forked, whose one thread holds no guard.
    unsafe { &*SHARED.0.get() }
}

pub(super) fn waiters() -> MutexGuard<'static, Waiters> {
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
