//! Telling the collector of the references that plain instances hold to their class.
//!
//! An instance of a plain class has no collector's header. So one that its own module keeps, as a constant or a
//! default or deep in some container, would keep its class and that module alive for ever.
//!
//! The registry therefore reports such an instance's reference as its own. That is right if the instance cannot be
//! reachable unless the registry is. Call such an object *bound*. The module's functions and classes are bound, since
//! they lead back to the registry, and so is any object all of whose references come from bound ones.

use super::Registry;
use crate::host::{Object, builtin, ffi};
use crate::runtime::class::Layout;
use crate::runtime::function::Function;
use crate::runtime::keeper::{Keeper, Visitor};
use rustc_hash::FxHashMap;

/// Keeps the walk's stack small. Whatever it does not reach just stays alive.
const MAX_DEPTH: usize = 32;

struct Walk<'a> {
    registry: &'a Registry,
    visitor: &'a Visitor,
    /// How many of each shared object's references have been met.
    met: FxHashMap<*mut ffi::PyObject, isize>,
}

impl Registry {
    pub(super) fn report_unseen(&self, visitor: &Visitor) {
        let has_plain_class = self.classes.iter().any(|(_, class)| {
            !class.native.is_none() && !crate::host::class_has(class.native, ffi::Py_TPFLAGS_HAVE_GC)
        });
        if has_plain_class {
            let mut walk = Walk { registry: self, visitor, met: FxHashMap::default() };
            self.references().for_each(|held| walk.meet(held, 0));
            let natives = self.classes.iter().map(|(_, class)| class.native).filter(|native| !native.is_none());
            natives.for_each(|native| walk.meet(crate::host::dict_of(native), 1));
        }
    }
}

impl Walk<'_> {
    /// Follows one reference from a bound object.
    #[inline(always)]
    fn meet(&mut self, object: &Object, depth: usize) {
        // These are most of what a module holds, and lead nowhere but back.
        let is_descriptor =
            [builtin!(PyGetSetDescr_Type), builtin!(PyMethodDescr_Type)].iter().any(|it| object.class().is(it));
        if !is_descriptor && !Function::of(object).is_some_and(Function::is_bare) {
            self.examine(object, depth);
        }
    }

    fn examine(&mut self, object: &Object, depth: usize) {
        // Each of these has its dict walked once, and holds nothing else of interest.
        if self.own_layout(object).and_then(|layout| layout.own).is_some_and(|class| object.is(class.native)) {
            return;
        }
        let is_collected = object.is_collected();
        // Only the class's own registry speaks for an instance, or the reference could be reported twice.
        let is_plain = !is_collected && Layout::on(object.type_ptr()).is_some_and(|it| self.owns(it));
        let is_container = is_collected && depth < MAX_DEPTH && Keeper::<Registry>::inside(object).is_none();
        if is_plain && self.is_now_bound(object) {
            self.visitor.visit(object.class());
        } else if is_container && self.is_now_bound(object) {
            object.for_each_referent(&mut |referent| self.meet(referent, depth + 1));
        }
    }

    /// True at most once for each object.
    fn is_now_bound(&mut self, object: &Object) -> bool {
        let count = object.count_in_traversal(&self.registry.witness);
        if count == 1 {
            return true;
        } else if self.met.try_reserve(1).is_err() {
            return false;
        }
        let met = self.met.entry(object.ptr()).and_modify(|met| *met += 1).or_insert(1);
        let is_bound = match *met {
            ..=0 => false,
            1 => self.leads_back(object),
            met => met == count,
        };
        if is_bound {
            self.met.insert(object.ptr(), isize::MIN);
        }
        is_bound
    }

    fn leads_back(&self, object: &Object) -> bool {
        let is_own = |it: &Object| {
            self.own_layout(it).is_some() || Function::of(it).is_some_and(|function| function.belongs_to(self.registry))
        };
        let mut found = is_own(object);
        if object.is(&self.registry.globals) {
            object.for_each_referent(&mut |value| found = found || is_own(value));
        }
        found
    }

    /// The layout of one of the registry's classes, or of a subclass.
    fn own_layout<'a>(&self, object: &'a Object) -> Option<&'a Layout> {
        let layout = object.type_has(ffi::Py_TPFLAGS_TYPE_SUBCLASS).then(|| Layout::serving(object.ptr().cast()));
        layout.flatten().filter(|layout| self.owns(layout))
    }

    fn owns(&self, layout: &Layout) -> bool {
        layout.registry().is_some_and(|registry| std::ptr::eq(registry, self.registry))
    }
}
