//! Destructors in a garbage cycle.
//!
//! The collector first runs finalizers and then clears objects, after which a function, say, crashes when it is called.
//! So an instance whose destructor could reach garbage never gets to the second step open: it is closed in the first,
//! after every other finalizer, or else spared until the next collection.

use super::sentinel::{Doomed, awaits_other_finalizer};
use super::{Instance, Layout, Phase, Place, export};
use crate::host::{self, Object, Owned, PyResult, api, collector, garbage::Resurrected};
use rustc_hash::FxHashSet;
use std::collections::TryReserveError;

impl Layout {
    fn destructor_reaches_garbage(&self) -> bool {
        self.places.iter().any(|Place { storage, .. }| {
            let features = storage.features;
            features.traverser
                || features.object_members
                || features.destructor_takes_call && collector::is_garbage(storage.store.owner())
        })
    }
}

/// Runs the finalizers that the collector has not come to yet, since any of them may use an instance or save it.
pub(super) fn run_finalizers<'a>(
    garbage: Vec<Owned>,
    doomed: impl Iterator<Item = &'a Doomed> + Clone,
) -> Result<Resurrected, TryReserveError> {
    let doomed = doomed.map(|it| &*it.object);
    let finalize = |object: &Object| awaits_other_finalizer(object).then(|| api::PyObject_CallFinalizer(object));
    garbage.iter().for_each(|object| _ = finalize(object));
    // There may have been no memory for that list.
    doomed.clone().for_each(|object| _ = finalize(object));
    let is_watched =
        |object: &Object| Instance::of(object).is_some_and(|it| it.sentinel().is_some_and(|slot| !slot.is_empty()));
    Resurrected::among(&garbage, doomed, |newer| awaits_other_finalizer(newer) || is_watched(newer))
}

/// Closes each instance that is still garbage, before those that it holds.
pub(super) fn close_all(doomed: &[Doomed], is_resurrected: &dyn Fn(&Object) -> bool) {
    let objects = || doomed.iter().map(|it| &*it.object);
    // Any reference orders them, as it would outside garbage. Where those form a cycle, members decide.
    let order = holders_first(objects(), Object::for_each_referent)
        .and_then(|order| holders_first(order.iter().map(|it| &**it), for_each_member));
    let (mut waiting, mut postponed) = (rustc_hash::FxHashMap::default(), FxHashSet::default());
    let mut close = |object: &Object, was_spared: Option<bool>| {
        let is_postponed = postponed.contains(&object.ptr());
        let is_open = was_spared.map_or(is_postponed, |was_spared| {
            !close_or_spare(object, was_spared, is_postponed, is_resurrected(object))
        });
        if is_open {
            for_each_member(object, &mut |member| _ = postponed.insert(member.ptr()));
        }
    };
    match order {
        Ok(order) if waiting.try_reserve(doomed.len()).is_ok() => {
            waiting.extend(doomed.iter().map(|it| (it.object.ptr(), it.was_spared)));
            order.iter().for_each(|object| close(object, waiting.remove(&object.ptr())));
            // Handles that keep each other are still waiting. One that only its children hold up is safest to go first.
            let stuck = || order.iter().filter_map(|it| Instance::of(it)).filter(|it| !is_resurrected(it.object));
            stuck().filter(|it| !it.parts().any(|part| part.is_kept())).chain(stuck()).for_each(Instance::stop_waiting);
        }
        _ => doomed.iter().for_each(|it| close(&it.object, Some(it.was_spared))),
    }
}

type Edges = fn(&Object, &mut dyn FnMut(&Object));

fn for_each_member(object: &Object, visit: &mut dyn FnMut(&Object)) {
    let members = Instance::of(object).into_iter().flat_map(Instance::parts).flat_map(|part| part.objects());
    members.filter_map(|member| member.get()).for_each(|member| visit(&member));
}

/// The garbage that the roots lead to, each object before those that it leads to unless they lead back. Roots that
/// are in such an order already stay in it.
fn holders_first<'a>(
    roots: impl DoubleEndedIterator<Item = &'a Object>,
    edges: Edges,
) -> Result<Vec<Owned>, TryReserveError> {
    fn push<T>(list: &mut Vec<T>, item: T) -> Result<(), TryReserveError> {
        list.try_reserve(1).map(|()| list.push(item))
    }
    let (mut met, mut stack, mut order) = (FxHashSet::default(), Vec::new(), Vec::new());
    for root in roots.rev() {
        push(&mut stack, (root.to_owned(), false))?;
        while let Some((object, is_expanded)) = stack.pop() {
            met.try_reserve(1)?;
            if is_expanded {
                push(&mut order, object)?;
            } else if met.insert(object.ptr()) {
                let mut outcome = push(&mut stack, (object.clone(), true));
                edges(&object, &mut |next| {
                    if outcome.is_ok() && collector::is_garbage(next) && !met.contains(&next.ptr()) {
                        outcome = push(&mut stack, (next.to_owned(), false));
                    }
                });
                outcome?;
            }
        }
    }
    order.reverse();
    Ok(order)
}

/// Says whether nothing that it holds has to wait for it.
fn close_or_spare(object: &Object, was_spared: bool, is_postponed: bool, is_resurrected: bool) -> bool {
    let Some(instance) = Instance::of(object) else { return true };
    host::locked(object, || instance.unwatch());
    let is_due = !is_postponed && !is_resurrected && instance.layout.destructor_reaches_garbage();
    let closed = is_due.then(|| close(instance, was_spared));
    if let Some(Ok(())) = closed {
        return true;
    }
    // A view that it does not lead to is cleared while it is spared.
    let failure = closed.and_then(|closed| closed.or_else(|it| it.catch(host::exception!(PyExc_BufferError))).err());
    failure.inspect(|raised| raised.report(Some(object)));
    if let Err(raised) = host::locked(object, || instance.watch(is_due)) {
        raised.clear();
        // Nothing would close it in time, so it is never cleared.
        object.to_owned().into_ptr();
    } else if is_due || is_resurrected {
        // What resurrected it may let go again before the collector looks.
        collector::spare(object);
    }
    !is_due && !is_postponed && !is_resurrected
}

fn close(instance: Instance, was_spared: bool) -> PyResult<()> {
    host::end_weak_references(instance.object);
    export::release_views_in_cycle(instance, was_spared);
    if was_spared && host::locked(instance.object, || instance.parts().any(|part| part.is_exported())) {
        // What views are left cannot be released, but are garbage that no finalizer will read.
        // A destructor with only members to use cannot even find one.
        let uses_only_members = instance.parts().all(|part| !part.storage.features.traverser);
        // An instance with a destructor stays, since that must come later.
        let may_go = |it: Owned| !Instance::of(&it).is_some_and(|instance| instance.layout.has_destructors);
        let members = instance.parts().filter(|_| uses_only_members).flat_map(|part| part.objects());
        let members = members.filter(|member| member.get().is_some_and(may_go));
        host::locked(instance.object, || members.for_each(|it| drop(it.replace(Some(host::none().to_owned())))));
        instance.close_if(|| Ok(()))?;
    } else {
        instance.close()?;
    }
    // Another finalizer may yet construct it, and only what was closed is then watched again.
    let blank = instance.parts().filter(|part| part.phase() == Phase::Blank && part.storage.features.destructor);
    host::locked(instance.object, || blank.for_each(|part| part.set_phase(Phase::Closed)));
    Ok(())
}
