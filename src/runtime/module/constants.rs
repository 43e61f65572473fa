//! Freeing the classes of a dropped module whose constants or defaults are instances of them.
//!
//! A plain instance has no header for the collector, which cannot see its reference to its class. The registry reports
//! that reference for an instance that it alone holds, since nothing can then reach the instance unless the registry is
//! alive. It looks only inside its own objects, and inside tuples, lists and dicts that it alone holds. Those have no
//! finalizer and no weak references, and report exactly the references that they count.

use super::Registry;
use crate::host::{Object, TypeObject, Visitor, builtin, ffi};
use crate::runtime::function::Function;
use crate::runtime::instance::{Instance, Layout};
use rustc_hash::FxHashMap;

/// Keeps the stack small. Whatever lies deeper just stays alive.
const MAX_DEPTH: usize = 32;

struct Search<'a> {
    registry: &'a Registry,
    visitor: &'a Visitor,
    /// How many of each object's references have been met.
    met: FxHashMap<*mut ffi::PyObject, isize>,
}

impl Registry {
    pub(super) fn report_plain_constants(&self, visitor: &Visitor) {
        if self.is_dropped.get() && self.has_plain_class() {
            let mut search = Search { registry: self, visitor, met: FxHashMap::default() };
            self.scope.store.held().for_each(|held| search.meet(held, 0));
        }
    }
}

impl Search<'_> {
    fn meet(&mut self, object: &Object, depth: usize) {
        if depth == MAX_DEPTH || self.met.try_reserve(1).is_err() {
            return;
        }
        let met = *self.met.entry(object.ptr()).and_modify(|met| *met += 1).or_insert(1);
        let containers = [builtin!(PyTuple_Type), builtin!(PyList_Type), builtin!(PyDict_Type)];
        let is_container = containers.iter().any(|it| object.class().is(it));
        let plain =
            (self.is_own_class(object.class()) && !object.is_collected()).then(|| Instance::of(object)).flatten();
        if plain.is_some_and(|instance| met == object.count() && !instance.has_weak_references()) {
            self.visitor.visit(object.class());
        } else if is_container && met == object.count() || met == 1 && self.leads_back(object) {
            object.for_each_referent(&mut |referent| self.meet(referent, depth + 1));
        }
    }

    /// Whether the collector knows that it keeps the registry alive.
    fn leads_back(&self, object: &Object) -> bool {
        [object, object.class()].into_iter().any(|class| self.is_own_class(class))
            || Function::of(object).is_some_and(|function| function.belongs_to(self.registry.scope.store.owner()))
    }

    fn is_own_class(&self, class: &Object) -> bool {
        let own = TypeObject::cast(class).and_then(Layout::on).and_then(Layout::own);
        own.is_some_and(|own| std::ptr::eq(&*own.store, &*self.registry.scope.store))
    }
}
