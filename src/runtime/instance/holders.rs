//! Finding out whether another instance may point into a struct that is about to start over.

use super::{Instance, Part, Phase};
use crate::host::{self, Object, PyResult, Visitor, collector};

impl Part<'_> {
    /// Whether an open instance holds its object, in a member or a C container. C stores those references unseen, so
    /// this searches the heap. Where the search cannot see every holder, the answer is yes.
    #[cold]
    pub(super) fn is_held_by_an_instance(&self) -> PyResult<bool> {
        // The class is older than any holder. If the search finds it, `gc.freeze` has hidden none.
        let (class, order) = (&*self.storage.native, host::resolution_order(&self.storage.native)?);
        let found = host::import("gc")?.call_method("get_referrers", &[self.object, &order])?;
        let found = host::builtin!(PyTuple_Type).call(&[&found])?;
        let found = found.as_tuple().unwrap_or_default();
        let is_complete = found.iter().any(|it| it.is(class)) && !collector::is_garbage(self.object);
        Ok(!is_complete || found.iter().any(|it| !it.is(self.object) && holds(it, self.object)))
    }
}

fn holds(holder: &Object, held: &Object) -> bool {
    let mut is_held = false;
    let open = Instance::of(holder).into_iter().flat_map(Instance::parts).filter(|part| part.phase() != Phase::Closed);
    let mut visit = |it: &Object| is_held |= it.is(held);
    host::locked(holder, || Visitor::calling(&mut visit, |it| open.for_each(|part| part.traverse(it))));
    is_held
}
