//! How a callback finds its closure: through its `void *`, or else by where and for whom it runs.

use crate::model::Mistake;
use crate::runtime::convert::Site;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Locator {
    /// The place of the `void *`.
    Data(usize),
    /// The place of a handle, on which a closure may have been set.
    Handle(usize),
    Alone,
}

pub fn describe(site: Site, locator: Locator, size: usize, failure: u64) -> Result<(), Mistake> {
    let code = match locator {
        Locator::Data(place) => 1 | place << 8,
        Locator::Handle(place) => 2 | place << 8,
        Locator::Alone => 3,
    };
    let ([first, second], word) = (site, code as u64 | (size as u64) << 16);
    if first.load(Relaxed) != 0 && (first.load(Relaxed), second.load(Relaxed)) != (word, failure) {
        refuse!("it is registered again with other facts", "write a TR_CALLBACK for each");
    }
    second.store(failure, Relaxed);
    first.store(word, Relaxed);
    Ok(())
}

/// What [`describe`] was given. `None` before that.
#[inline(always)]
pub fn described(site: Site) -> Option<(Locator, usize, u64)> {
    let [word, failure] = site.each_ref().map(|it| it.load(Relaxed));
    let place = usize::from((word >> 8) as u8);
    let locator =
        [None, Some(Locator::Data(place)), Some(Locator::Handle(place)), Some(Locator::Alone)][word as usize & 3];
    Some((locator?, (word >> 16) as usize, failure))
}

/// For whom a closure with no data serves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Client {
    /// A call that is in progress.
    Call,
    Process,
    /// The library's pointer.
    Handle(usize),
}

/// The addresses of a closure and of its interpreter. It leaves before it is freed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Entry(pub usize, pub usize);

type Listed = FxHashMap<(usize, Client), SmallVec<[Entry; 1]>>;

thread_local! {
    /// The closures of this thread's calls, by their definitions. The one that C is running for comes last.
    static IN_CALL: RefCell<SmallVec<[(usize, Entry); 4]>> = const { RefCell::new(SmallVec::new_const()) };
}

fn listed() -> MutexGuard<'static, Listed> {
    static LISTED: LazyLock<Mutex<Listed>> = LazyLock::new(Mutex::default);
    LISTED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn address(site: Site) -> usize {
    std::ptr::from_ref(site).addr()
}

pub fn enter(site: Site, client: Client, entry: Entry) {
    listed().entry((address(site), client)).or_default().push(entry);
    (client == Client::Call).then(|| IN_CALL.with_borrow_mut(|all| all.push((address(site), entry))));
}

/// For [`Client::Call`], on the thread that entered.
pub fn leave(site: Site, client: Client, closure: usize) {
    let (mut listed, key) = (listed(), (address(site), client));
    listed.get_mut(&key).into_iter().for_each(|all| all.retain(|it| it.0 != closure));
    listed.get(&key).is_some_and(SmallVec::is_empty).then(|| listed.remove(&key));
    listed.is_empty().then(|| listed.shrink_to_fit());
    (client == Client::Call).then(|| IN_CALL.with_borrow_mut(|all| all.retain(|(_, it)| it.0 != closure)));
}

/// The closure of the innermost call on this thread, which lasts until that returns.
#[inline(always)]
pub fn in_call(site: Site) -> Option<Entry> {
    let find = |all: &RefCell<SmallVec<_>>| {
        all.borrow().iter().rfind(|it: &&(usize, Entry)| it.0 == address(site)).map(|it| it.1)
    };
    IN_CALL.try_with(find).ok()?
}

/// Greenlets may have taken turns while Python ran. Now C goes on for this closure.
#[inline(always)]
pub fn resume(closure: usize) {
    IN_CALL.with_borrow_mut(|all| {
        let is_it = |it: &(usize, Entry)| it.1.0 == closure;
        if let Some(place) = all.iter().rposition(is_it).filter(|place| place + 1 < all.len()) {
            all[place..].rotate_left(1);
        }
    });
}

/// Shows `take` the closure for a callback that [`in_call`] does not know, while that cannot be freed. Where several
/// calls on other threads could be meant, none is.
pub fn find<R>(site: Site, handle: Option<usize>, take: impl FnOnce(Entry) -> Option<R>) -> Option<R> {
    let listed = listed();
    let of = |client| listed.get(&(address(site), client)).map(|all| &all[..]);
    let kept = handle.and_then(|it| of(Client::Handle(it))).or_else(|| of(Client::Process)).and_then(<[_]>::last);
    take(*kept.or_else(|| of(Client::Call).filter(|all| all.len() == 1)?.first())?)
}
