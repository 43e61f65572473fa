//! Freeing the classes of a dropped module whose constants or defaults are instances of them.
//!
//! A plain instance has no header for the collector, which cannot see its reference to its class. The registry reports
//! that reference for an instance that it alone holds, since nothing can then reach the instance unless the registry is
//! alive. It looks only inside its own objects, and inside tuples, lists and dicts that it alone holds. Those have no
//! finalizer and no weak references, and report exactly the references that they count.

use super::Registry;
use crate::host::{Object, builtin, ffi};
use crate::runtime::class::Layout;
use crate::runtime::function::Function;
use crate::runtime::keeper::Visitor;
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
            self.references().for_each(|held| search.meet(held, 0));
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
        let plain = self.own_layout(object.class()).filter(|_| !object.is_collected());
        if plain.is_some_and(|layout| met == object.count() && !layout.frame.has_weak_references(object)) {
            self.visitor.visit(object.class());
        } else if is_container && met == object.count() || met == 1 && self.leads_back(object) {
            object.for_each_referent(&mut |referent| self.meet(referent, depth + 1));
        }
    }

    /// Whether the collector knows that it keeps the registry alive.
    fn leads_back(&self, object: &Object) -> bool {
        [object, object.class()].into_iter().any(|class| self.own_layout(class).is_some())
            || Function::of(object).is_some_and(|function| function.belongs_to(self.registry))
    }

    fn own_layout<'a>(&self, class: &'a Object) -> Option<&'a Layout> {
        let layout = class.type_has(ffi::Py_TPFLAGS_TYPE_SUBCLASS).then(|| Layout::on(class.ptr().cast()))??;
        layout.own.is_some_and(|own| std::ptr::eq(own.registry, self.registry)).then_some(layout)
    }
}
