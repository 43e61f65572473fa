//! One call in progress: what it holds until it is over, and what `TrCall *` gives the C function.

use super::failure::{Cause, FirstFailure};
use super::{Body, Owner, Purpose, run::Claimed};
use crate::abi::{TrValue, TrView};
use crate::host::{self, Block, FREE_THREADED, Object, Owned, PyResult, Shared, Visitor};
use crate::host::{builtin, call_author, check_raised, raise};
use crate::model::flags::*;
use crate::runtime::convert::{Named, Scope, Temporaries, Temporary};
use crate::runtime::instance::{Claims, Instance, Part, Protection, Storage};
use crate::runtime::store::identifier;
use std::cell::{Cell, OnceCell};
use std::{ffi::c_void, ptr::null_mut};

pub struct Call<'a> {
    body: &'a Body,
    /// `self` or `cls`.
    pub(super) receiver: Option<&'a Object>,
    claims: OnceCell<Claims<'a>>,
    temporaries: &'a Temporaries,
    /// What `TrCall_Return` gave.
    pub(super) instead: Cell<Option<Owned>>,
    visitor: Option<&'a Visitor>,
    /// Whether C has had an instance as an object, or a new one, and so may have stored an owner.
    pub(super) may_have_stored: Cell<bool>,
    /// Whether C has asked for a struct that has no lock.
    has_unlocked_struct: Cell<bool>,
    detachment: host::thread::Detachment,
    /// All that other threads may use.
    failure: FirstFailure,
}

impl Body {
    /// Runs a destructor, a traverser with its visitor, or an exporter with its view. The caller has the right to the
    /// part. It panics unless the function is one of those, for that struct.
    #[inline(always)]
    pub fn run_hook(&self, part: Part, visitor: Option<&Visitor>, view: Option<&mut TrView>) {
        let is_hook = matches!(
            self.source.purpose,
            Purpose::Destructor | Purpose::Retainer | Purpose::Traverser | Purpose::Exporter
        );
        assert!(
            is_hook
                && self.needs.structs[0].storage.is(part.storage)
                && view.is_some() == (self.parameters.list.len() == 2)
        );
        let view = view.map_or(null_mut(), |view| std::ptr::from_mut(view).cast());
        let mut values = [null_mut(), part.for_c().cast(), view].map(|pointer| TrValue { pointer });
        // A handle's library may return a status.
        let mut room = std::mem::MaybeUninit::<TrValue>::uninit();
        // SAFETY: registration checked the shape: an optional call, the struct, and for an exporter its view.
        unsafe {
            if !self.takes_call && !self.source.flags.has(TR_RELEASE_GIL) {
                return call_author(|| {
                    self.thunk.unwrap_unchecked()(null_mut(), &raw const values[1..] as _, room.as_mut_ptr().cast())
                });
            }
            let temporaries = Temporaries::default();
            let mut call = Call::new(self, Some(part.object), &temporaries);
            call.visitor = visitor;
            self.takes_call.then(|| call.claims().add_entered(part));
            call.run(values[usize::from(!self.takes_call)..].as_mut_ptr(), room.as_mut_ptr().cast());
        }
    }
}

impl<'a> Call<'a> {
    #[inline(always)]
    pub(super) fn new(body: &'a Body, receiver: Option<&'a Object>, temporaries: &'a Temporaries) -> Self {
        Self {
            body,
            receiver,
            claims: OnceCell::new(),
            temporaries,
            instead: Cell::new(None),
            visitor: None,
            may_have_stored: Cell::new(false),
            has_unlocked_struct: Cell::new(false),
            detachment: Default::default(),
            failure: FirstFailure::default(),
        }
    }

    /// Many calls need none, so they are set up at their first use.
    #[inline(always)]
    pub(super) fn claims(&self) -> &Claims<'a> {
        self.claims.get_or_init(Claims::default)
    }

    /// # Safety
    /// It is a C function. `values` has an argument for each C parameter, and `result` has room for the C result.
    #[inline(always)]
    pub(super) unsafe fn run(&self, values: *mut TrValue, result: *mut u8) {
        // SAFETY: registration matched the values to the thunk's declaration.
        let run = || unsafe {
            let call = if self.body.takes_call { std::ptr::from_ref(self).cast_mut() } else { null_mut() };
            self.body.takes_call.then(|| values.write(TrValue { pointer: call.cast() }));
            call_author(|| self.body.thunk.unwrap_unchecked()(call.cast(), values, result.cast()));
        };
        if self.body.source.flags.has(TR_RELEASE_GIL) {
            host::thread::detached(run)
        } else {
            run()
        }
        self.detachment.has_begun().then(|| self.detachment.end());
        self.has_failed().then(|| self.failure.raise());
    }

    /// Has the call raise when C returns, unless it has failed already. This needs no interpreter.
    ///
    /// # Safety
    /// `class` is NULL, or an object that outlives the call.
    pub unsafe fn fail_with(&self, class: *mut host::ffi::PyObject, message: Option<&[u8]>) {
        // The collector cannot take an exception.
        // SAFETY: the two have one condition.
        self.visitor.is_none().then(|| self.failure.set(unsafe { Cause::message(class, message) }));
    }

    #[inline(always)]
    pub fn has_failed(&self) -> bool {
        self.failure.is_set()
    }

    /// The rule is that of `TR_RELEASE_GIL`.
    pub fn check_may_release(&self) -> PyResult<()> {
        let (source, mut structs) =
            (&self.body.source, self.body.needs.structs.iter().map(|Claimed { storage: it, .. }| it));
        let unlocked = structs.find(|it| it.protection != Protection::Locked && source.purpose != Purpose::Destructor);
        let why = match unlocked {
            _ if self.visitor.is_some() => "the collector is running".into(),
            Some(unlocked) => format!("'{}' needs TR_TYPE_LOCK", unlocked.name),
            None if self.has_unlocked_struct.get() => "a struct from TR_AS or TR_SELF_AS needs TR_TYPE_LOCK".into(),
            None => return Ok(()),
        };
        Err(raise!(PyExc_RuntimeError, "{}() cannot release the GIL: {why}", source.qualified_name()))
    }

    pub fn release_gil(&self) {
        (!self.body.source.flags.has(TR_RELEASE_GIL)).then(|| self.detachment.begin());
    }

    pub fn acquire_gil(&self) {
        self.detachment.end();
    }

    pub fn scope(&self) -> &'a Scope {
        &self.body.source.scope
    }

    pub fn user_data(&self) -> *mut c_void {
        self.body.source.definition().map_or(null_mut(), |definition| definition.raw.data)
    }

    pub fn visitor(&self) -> Option<&Visitor> {
        self.visitor
    }

    pub fn return_instead(&self, object: &Object) -> PyResult<()> {
        self.body.results.check_instead(&self.body.source, object)?;
        self.instead.set(Some(object.to_owned()));
        Ok(())
    }

    /// Memory that lasts until the result is converted. This needs no interpreter.
    pub fn allocate(&self, size: usize) -> Option<*mut u8> {
        let block = Block::try_new(size, align_of::<u128>().max(16))?;
        let address = block.ptr();
        self.temporaries.try_push(Temporary::Memory(block)).ok().map(|()| address)
    }

    fn claim(&self, part: Part<'a>) -> PyResult<*mut u8> {
        // Under the collector no other thread runs, and nothing may wait.
        // SAFETY: a call stays in place, and the C function has closed any section that it began.
        self.visitor.map_or_else(|| unsafe { self.claims().enter_another(part) }, |_| Ok(())).map(|()| part.for_c())
    }

    fn any_receiver(&self) -> PyResult<&'a Object> {
        self.receiver.ok_or_else(|| raise!(PyExc_SystemError, "{}() has no self", self.body.source.qualified_name()))
    }

    /// An object that is being freed must gain no reference, so its destructor never sees it.
    pub fn receiver(&self) -> PyResult<&'a Object> {
        if matches!(self.body.source.purpose, Purpose::Destructor | Purpose::Traverser) {
            return Err(raise!(PyExc_SystemError, "{}() cannot have its object", self.body.source.qualified_name()));
        }
        self.any_receiver()
    }

    /// An object that C gets along with its structs.
    pub fn lend<'b>(&self, object: &'b Object) -> &'b Object {
        Instance::of(object).filter(|_| self.visitor.is_none()).into_iter().for_each(Instance::lend);
        self.may_have_stored.set(true);
        object
    }

    /// The object around a struct that this call was given, or made.
    pub fn object_around(&self, class: Option<&Storage>, data: *const u8) -> PyResult<&'a Object> {
        match self.claims().part_at(data).filter(|part| class.is_none_or(|class| class.is(part.storage))) {
            Some(part) if self.receiver.is_some_and(|receiver| receiver.is(part.object)) => self.receiver(),
            Some(part) => Ok(part.object),
            None => Err(raise!(
                PyExc_SystemError,
                "{}() used a pointer that is not one of its arguments or from TR_NEW or TR_AS",
                self.body.source.qualified_name()
            )),
        }
    }

    /// The class that a struct's name and size mean to the C function, among those for which `is_it` holds.
    fn class_of(&self, name: &str, size: usize, is_it: impl Fn(&Storage) -> bool) -> Option<Shared<Storage>> {
        let is_it = |class: &Storage| is_it(class) && class.struct_name == name && class.size_in_c() == size;
        self.body.source.classes().find(|class| is_it(class)).cloned().or_else(|| {
            let entry =
                self.scope().with_c_name(name, |it| matches!(&it.named, Named::Class(class) if is_it(class)))?;
            if let Named::Class(class) = &entry.named { Some(class.clone()) } else { None }
        })
    }

    /// The struct of one class in an object, or by default in `self`. It is good until the call ends.
    pub fn struct_in(&self, object: Option<&Object>, name: &str, size: usize) -> PyResult<*mut u8> {
        let name = if size == 0 { name.trim_end_matches(['*', ' ']).rsplit(' ').next().unwrap_or(name) } else { name };
        let receiver = object.is_none().then(|| self.any_receiver()).transpose()?;
        // SAFETY: the receiver outlives the call, and any other object is kept below.
        let object: &'a Object = unsafe { Object::at(receiver.or(object).expect("one of the two").ptr()) };
        let is_meant = |part: &Part| {
            part.storage.struct_name == name && self.class_of(name, size, |it| it.is(part.storage)).is_some()
        };
        let part = Instance::of(object).and_then(|it| it.parts().find(is_meant));
        let part =
            part.ok_or_else(|| raise!(PyExc_TypeError, "'{}' object has no {name} struct", object.type_name()))?;
        // `TR_SELF_AS` gives C no object, unless it took `self` as one.
        let takes_object = || !matches!(self.body.needs.structs[..], [Claimed { index: 0, .. }, ..]);
        (receiver.is_none() || takes_object()).then(|| self.lend(object));
        if self.claims().has(&part) {
            return Ok(part.for_c());
        }
        let lacks_lock = part.storage.protection != Protection::Locked;
        if lacks_lock && (self.body.source.flags.has(TR_RELEASE_GIL) || self.detachment.has_begun()) {
            return Err(raise!(
                PyExc_RuntimeError,
                "'{}' needs TR_TYPE_LOCK to be used without the GIL",
                part.storage.name
            ));
        }
        self.has_unlocked_struct.update(|earlier| earlier || lacks_lock);
        if receiver.is_none() && self.visitor.is_none() {
            self.temporaries.keep_object(object.to_owned())?;
        }
        self.claim(part)
    }

    /// Makes an instance for the C function to fill, and gives its struct.
    pub fn new_struct(&self, name: &str, size: usize) -> PyResult<*mut u8> {
        let class = self.class_of(name, size, |it| it.handles.is_none());
        let class = class.ok_or_else(|| raise!(PyExc_TypeError, "the module has no type with the struct {name}"))?;
        let made = Instance::of(self.temporaries.keep_object(class.instantiate()?)?);
        let part = made.and_then(|made| made.part(&class)).expect("it is of that class");
        part.hand_to_c();
        self.may_have_stored.set(true);
        self.claim(part)
    }

    #[inline(always)]
    fn find_state(&self, is_named: impl Fn(&str) -> bool, size: usize) -> Option<*mut u8> {
        let state = self.scope().store.state.get().filter(|state| state.memory.size() == size && is_named(state.name));
        state.map(|state| state.memory.ptr())
    }

    /// As [`Self::module_state`], where that has nothing to lock or to refuse. This needs no interpreter.
    #[inline(always)]
    pub fn state_at_hand(&self, is_named: impl Fn(&str) -> bool, size: usize) -> Option<*mut u8> {
        if FREE_THREADED { None } else { self.find_state(is_named, size) }
    }

    pub fn module_state(&self, name: &str, size: usize) -> PyResult<*mut u8> {
        let (store, state) = (&self.scope().store, self.find_state(|own| own == name, size));
        let state = state.ok_or_else(|| raise!(PyExc_SystemError, "module '{}' has no state {name}", store.name))?;
        FREE_THREADED.then(|| self.claims().lock_too(store.owner()));
        self.enter().map(|()| state)
    }

    /// Takes the claims that were added.
    #[inline(always)]
    pub(super) fn enter(&self) -> PyResult<()> {
        // The collector has stopped every other thread, and nothing may wait or run under it.
        if self.visitor.is_some() {
            return Ok(());
        }
        // SAFETY: a call stays in place, and the C function has closed any section that it began.
        self.claims.get().map_or(Ok(()), |claims| unsafe { claims.enter() })
    }

    /// Calls the method of the same name that comes next in the receiver's resolution order.
    pub fn next_method(&self) -> PyResult<Owned> {
        let class = match &self.body.source.owner {
            Owner::Class(class) => class.public(),
            Owner::Foreign(class, _) => class,
            Owner::Module => return self.any_receiver().map(Object::to_owned),
        };
        check_raised()?;
        let name = identifier(self.body.source.name)?;
        let receiver = self.receiver()?;
        let accessor = match self.body.source.purpose {
            Purpose::Getter => "__get__",
            Purpose::Setter => "__set__",
            _ => return builtin!(PySuper_Type).call(&[class, receiver])?.get(&name),
        };
        let descriptor = builtin!(PySuper_Type).call(&[class, receiver.class()])?.get(&name)?;
        host::bound_method(&*descriptor.attr(accessor)?, receiver)
    }
}
