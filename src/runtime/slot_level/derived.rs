//! Dealloc, traverse and clear, derived from the object members of a type that registers no flags.
//!
//! A slot function is told the instance but not the class that it runs for. So one call serves a whole run of classes
//! that have the same function, and then hands over to the next base. Where an author's function lies between two
//! runs, they get different copies, each of which finds its own run.

use super::{address, function_of, place, record::Record};
use crate::host::ffi::{self, PyObject};
use crate::host::{BlankType, ClassFunctions, Object, ObjectCell, Owned, TypeObject};
use crate::host::{field, guard, guard_unraisable, park_on_thread_exit, py, trashcan};
use crate::model::slots::{Proposal, flag};
use crate::model::{Mistake, SlotSet, slots::ids::*};
use crate::runtime::store::Failure;
use std::ffi::{c_int, c_void};

const MAX_RUNS: usize = 8;

macro_rules! copies {
    ($function:ident) => { copies!($function: 0 1 2 3 4 5 6 7) };
    ($function:ident: $($copy:literal)*) => { [$($function::<$copy>),*] };
}
static DEALLOC: [extern "C" fn(&Object); MAX_RUNS] = copies!(dealloc);
static TRAVERSE: [extern "C" fn(&Object, ffi::visitproc, *mut c_void) -> c_int; MAX_RUNS] = copies!(traverse);
static CLEAR: [extern "C" fn(&Object) -> c_int; MAX_RUNS] = copies!(clear);

/// Fills the slots that the author left out, and sets the GC flag. Returns those slots, and the fields they look after.
pub fn install(
    blank: &BlankType,
    base: &TypeObject,
    proposal: &mut Proposal,
) -> Result<(SlotSet, Vec<isize>), Failure> {
    let (fields, given) = (proposal.owned_fields()?, proposal.own.slots);
    let is_collected = !fields.is_empty() || given.contains(PY_TP_TRAVERSE) || base.has(flag::HAVE_GC);
    let has_cleanup = [PY_TP_CLEAR, PY_TP_FINALIZE, PY_TP_DEL].into_iter().any(|id| given.contains(id));
    let needs_dealloc = is_collected || has_cleanup || proposal.own.weaklist_offset != 0;
    let python = base.has(flag::HEAPTYPE).then(ClassFunctions::get).transpose()?;
    let candidates = [
        (PY_TP_DEALLOC, needs_dealloc, DEALLOC.map(|it| it as usize), python.map(|it| it.dealloc)),
        (PY_TP_TRAVERSE, is_collected, TRAVERSE.map(|it| it as usize), python.map(|it| it.traverse)),
        (PY_TP_CLEAR, is_collected, CLEAR.map(|it| it as usize), python.map(|it| it.clear)),
    ];
    let mut derived = SlotSet::default();
    for (id, _, copies, pythons) in candidates.into_iter().filter(|&(id, needed, ..)| needed && !given.contains(id)) {
        // The function of a Python class cannot be handed over to, but it looks after a subclass's members too.
        let function = match pythons.filter(|&function| function == function_of(base, id)) {
            Some(function) => proposal.check_like_python_slots().map(|()| function)?,
            None => choose_copy(&copies, base, id)?,
        };
        blank.set_function(place(id), function);
        proposal.own.slots.insert(id);
        derived.insert(id);
    }
    if is_collected {
        proposal.own.flags |= flag::HAVE_GC;
        // The allocator of a base that is not collected may leave no room for the collector's header.
        if !base.has(flag::HAVE_GC) && !given.contains(PY_TP_ALLOC) {
            blank.set_function(place(PY_TP_ALLOC), address!(ffi::PyType_GenericAlloc));
        }
    }
    Ok((derived, fields))
}

fn choose_copy(copies: &[usize], base: &TypeObject, id: u32) -> Result<usize, Mistake> {
    let copy_in = |class| copies.iter().position(|&copy| copy == function_of(class, id));
    let after_nearest = || base.chain().find_map(copy_in).map_or(0, |nearest| nearest + 1);
    match copies.get(copy_in(base).unwrap_or_else(after_nearest)) {
        Some(&copy) => Ok(copy),
        None => refuse!(
            "derived and written functions alternate more than {MAX_RUNS} times among the bases",
            "write this type's dealloc, traverse and clear"
        ),
    }
}

/// The classes of an instance that have one function in a slot.
struct Run<'a> {
    first: &'a TypeObject,
    /// The base that follows them.
    next: &'a TypeObject,
}

impl<'a> Run<'a> {
    #[inline]
    fn find(object: &'a Object, has_it: impl Fn(&TypeObject) -> bool) -> Self {
        let mut chain = TypeObject::of(object).chain();
        let first = chain.find(|class| has_it(class)).expect("the function belongs to a base of the object");
        Self { first, next: chain.find(|class| !has_it(class)).expect("`object` ends every chain") }
    }

    #[inline]
    fn records(&self) -> impl Iterator<Item = (&'a TypeObject, &'a Record)> {
        let classes = self.first.chain().take_while(|class| !class.is(self.next));
        classes.filter_map(|class| Some((class, Record::of(class)?)))
    }

    #[inline]
    fn fields<'o>(&self, object: &'o Object) -> impl Iterator<Item = &'o ObjectCell> {
        self.records().flat_map(|(_, record)| fields(object, record))
    }

    /// Whether the instance's reference to its type is ours to look after, given a base that would.
    fn has_type_reference(&self, next_has_function: bool) -> bool {
        self.first.has(flag::HEAPTYPE) && !(next_has_function && self.next.has(flag::HEAPTYPE))
    }
}

#[inline]
fn fields<'o>(object: &'o Object, record: &Record) -> impl Iterator<Item = &'o ObjectCell> {
    // SAFETY: Ready checked that each field lies in the object, and it holds NULL or a counted reference.
    record.fields.iter().map(|&offset| unsafe { ObjectCell::at(object.ptr().byte_offset(offset).cast()) })
}

extern "C" fn traverse<const COPY: usize>(object: &Object, visit: ffi::visitproc, argument: *mut c_void) -> c_int {
    traverse_run(object, TRAVERSE[COPY] as usize, visit, argument)
}

#[inline(never)]
fn traverse_run(object: &Object, this: usize, visit: ffi::visitproc, argument: *mut c_void) -> c_int {
    guard(|| {
        let run = Run::find(object, |class| function_of(class, PY_TP_TRAVERSE) == this);
        let next = run.next;
        let next = field!(next.tp_traverse);
        let class = run.has_type_reference(next.is_some()).then(|| object.class());
        // SAFETY: the fields lie in the object, and the calls are those that a traverse function makes.
        unsafe {
            let referents = run.fields(object).filter_map(|field| field.peek()).chain(class);
            let stopped = referents.map(|referent| visit(referent.ptr(), argument)).find(|&status| status != 0);
            Ok(stopped.or_else(|| next.map(|next| next(object.ptr(), visit, argument))).unwrap_or(0))
        }
    })
}

extern "C" fn clear<const COPY: usize>(object: &Object) -> c_int {
    clear_run(object, CLEAR[COPY] as usize)
}

#[inline(never)]
fn clear_run(object: &Object, this: usize) -> c_int {
    guard(|| {
        // Releasing a field can run code that gives the object another class.
        let _class = object.class().to_owned();
        let run = Run::find(object, |class| function_of(class, PY_TP_CLEAR) == this);
        run.fields(object).for_each(|field| drop(field.replace(None)));
        let next = run.next;
        // SAFETY: the object is an instance of that base.
        Ok(field!(next.tp_clear).map_or(0, |clear| park_on_thread_exit(|| unsafe { clear(object.ptr()) })))
    })
}

extern "C" fn dealloc<const COPY: usize>(object: &Object) {
    dealloc_run(object, DEALLOC[COPY] as usize)
}

#[inline(never)]
fn dealloc_run(object: &Object, this: usize) {
    guard_unraisable(None, || {
        let is_outermost = function_of(TypeObject::of(object), PY_TP_DEALLOC) == this;
        set_tracked(object, false);
        if is_outermost {
            // SAFETY: it is dead and untracked, so nothing reaches it while it waits.
            unsafe { trashcan::run(destroy_outermost, object.ptr()) }
        } else {
            destroy(object, this, false);
        }
        Ok(())
    })
}

/// # Safety
/// The object is dead and untracked, and its own type has a derived dealloc.
unsafe fn destroy_outermost(object: *mut PyObject) {
    // SAFETY: it has not been freed yet.
    let object = unsafe { Object::at(object) };
    destroy(object, function_of(TypeObject::of(object), PY_TP_DEALLOC), true);
}

#[inline]
fn set_tracked(object: &Object, tracked: bool) {
    if TypeObject::of(object).has(flag::HAVE_GC) {
        // SAFETY: the object has the collector's header, and is tracked only after it was untracked.
        unsafe {
            let set = if tracked { ffi::PyObject_GC_Track } else { ffi::PyObject_GC_UnTrack };
            set(object.ptr().cast())
        }
    }
}

#[inline]
fn destroy(object: &Object, this: usize, is_outermost: bool) {
    if is_resurrected(object, is_outermost) {
        return;
    }
    let run = Run::find(object, |class| function_of(class, PY_TP_DEALLOC) == this);
    let (first, next) = (run.first, run.next);
    if field!(first.tp_weaklistoffset) != 0 {
        // SAFETY: the object is dead, and has such a list.
        unsafe { py!(PyObject_ClearWeakRefs(object.ptr())) };
    }
    for (class, record) in run.records().filter(|(_, record)| record.derived.contains(PY_TP_DEALLOC)) {
        // The author's clear knows of references that are not members.
        if let Some(clear) = field!(class.tp_clear).filter(|_| record.own.contains(PY_TP_CLEAR)) {
            // SAFETY: the object is an instance of that class.
            park_on_thread_exit(|| unsafe { clear(object.ptr()) });
        }
        fields(object, record).for_each(|field| drop(field.replace(None)));
    }
    // SAFETY: the object owns a reference to its type, which no later deallocator releases.
    let _class = run.has_type_reference(true).then(|| unsafe { Owned::from_raw(object.class().ptr()) });
    if next.has(flag::HAVE_GC) {
        set_tracked(object, true);
    }
    // SAFETY: the object is an instance of that base, whose deallocator frees it.
    park_on_thread_exit(|| field!(next.tp_dealloc).map(|dealloc| unsafe { dealloc(object.ptr()) }));
}

/// Runs the finalizers, unless a subclass's deallocator has. The collector itself remembers that of `tp_finalize`.
#[inline]
fn is_resurrected(object: &Object, is_outermost: bool) -> bool {
    let class = TypeObject::of(object);
    let finalizes = field!(class.tp_finalize).is_some() && (is_outermost || class.has(flag::HAVE_GC));
    let delete = field!(class.tp_del).filter(|_| is_outermost);
    if !finalizes && delete.is_none() {
        return false;
    }
    set_tracked(object, true);
    // Either may store a new reference to the object.
    // SAFETY: the object is being deallocated.
    let lives = (finalizes && unsafe { py!(PyObject_CallFinalizerFromDealloc(object.ptr())) } < 0)
        || delete.is_some_and(|delete| {
            // SAFETY: it is the type's own function, called with a count of 0 as CPython calls it.
            park_on_thread_exit(|| unsafe { delete(object.ptr()) });
            object.count() > 0
        });
    if !lives {
        set_tracked(object, false);
    }
    lives
}
