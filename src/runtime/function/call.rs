//! One call in progress: what it holds until it is over, and what `TrCall *` gives the C function.

use super::{Action, Body, Owner, Purpose};
use crate::host::{self, Block, FREE_THREADED, Object, Owned, PyResult, builtin, check_raised, exit::parking, raise};
use crate::model::flags::*;
use crate::model::form::Form;
use crate::runtime::abi::TrValue;
use crate::runtime::class::{Claims, Class, Guard, Instance, Part};
use crate::runtime::convert::{Leftover, Leftovers};
use crate::runtime::keeper::{Kept, Visitor};
use crate::runtime::module::Registry;
use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::ffi::c_void;
use std::ptr::null_mut;

pub struct Call<'a> {
    body: Kept<Body>,
    /// `self` or `cls`.
    pub(super) receiver: Option<&'a Object>,
    /// Before `leftovers`, which keep some of the claimed objects alive.
    claims: OnceCell<Claims<'a>>,
    leftovers: OnceCell<RefCell<Leftovers>>,
    /// What `TrCall_Return` gave.
    pub(super) instead: Cell<Option<Owned>>,
    visitor: Option<&'a Visitor>,
}

impl<'a> Call<'a> {
    #[inline(always)]
    pub(super) fn new(body: Kept<Body>) -> Self {
        let (claims, leftovers) = (OnceCell::new(), OnceCell::new());
        Self { body, receiver: None, claims, leftovers, instead: Cell::new(None), visitor: None }
    }

    /// Many calls need neither this nor the next, so each is set up at its first use.
    #[inline(always)]
    pub(super) fn claims(&self) -> &Claims<'a> {
        self.claims.get_or_init(Claims::default)
    }

    #[inline(always)]
    pub(super) fn leftovers(&self) -> RefMut<'_, Leftovers> {
        self.leftovers.get_or_init(RefCell::default).borrow_mut()
    }

    /// # Safety
    /// `values` has an argument for each C parameter, and `result` has room for the C result.
    #[inline(always)]
    pub(super) unsafe fn run(&self, values: *mut TrValue, result: *mut u8) {
        let Action::Thunk(thunk) = self.body.action else { unreachable!("only C functions are run") };
        // SAFETY: the caller's promise, and registration matched the values to the thunk's declaration.
        let run = || unsafe {
            let call = if self.body.takes_call { std::ptr::from_ref(self) } else { std::ptr::null() };
            if self.body.takes_call {
                values.write(TrValue::of_pointer(call));
            }
            parking(|| thunk(call.cast_mut().cast(), values, result.cast()));
        };
        if self.body.flags().has(TR_RELEASE_GIL) { host::thread::detached(run) } else { run() }
    }

    /// Runs a destructor, a traverser or an exporter on a part that the caller has the right to.
    #[inline(always)]
    pub fn hook(body: Kept<Body>, part: Part<'a>, visitor: Option<&'a Visitor>, extra: TrValue) {
        match body.action {
            Action::Thunk(thunk) if !body.takes_call && !body.flags().has(TR_RELEASE_GIL) => {
                let values = [TrValue::of_pointer(part.data), extra];
                // SAFETY: registration checked the shape: the struct, and for an exporter its view.
                parking(|| unsafe { thunk(null_mut(), values.as_ptr(), null_mut()) })
            }
            _ => Self::hook_with_call(body, part, visitor, extra),
        }
    }

    #[inline(never)]
    fn hook_with_call(body: Kept<Body>, part: Part<'a>, visitor: Option<&'a Visitor>, extra: TrValue) {
        let mut call = Self::new(body);
        (call.receiver, call.visitor) = (Some(part.object), visitor);
        body.takes_call.then(|| call.claims().add_entered(part));
        let mut values = [TrValue::ZERO, TrValue::of_pointer(part.data), extra];
        // SAFETY: as for `hook`, after an optional call.
        unsafe { call.run(values[usize::from(!body.takes_call)..].as_mut_ptr(), null_mut()) };
    }

    pub fn registry(&self) -> Kept<Registry> {
        self.body.overload.registry
    }

    pub fn user_data(&self) -> *mut c_void {
        self.body.overload.source.definition().map_or(null_mut(), |definition| definition.data)
    }

    pub fn visitor(&self) -> Option<&Visitor> {
        self.visitor
    }

    pub fn return_instead(&self, object: &Object) -> PyResult<()> {
        self.body.results.check_instead(self.body.overload, object)?;
        self.instead.set(Some(object.to_owned()));
        Ok(())
    }

    /// Memory that lasts until the result is converted. This needs no interpreter.
    pub fn allocate(&self, size: usize) -> Option<*mut u8> {
        let block = Block::try_new(size, align_of::<u128>().max(16))?;
        let address = block.ptr();
        let mut leftovers = self.leftovers();
        leftovers.make_room().then(|| leftovers.push(Leftover::Memory(block))).map(|_| address)
    }

    fn keep(&self, object: Owned) -> PyResult<()> {
        let mut leftovers = self.leftovers();
        if !leftovers.make_room() {
            return Err(host::no_memory());
        }
        leftovers.push(Leftover::Object(object));
        Ok(())
    }

    fn claim(&self, part: Part<'a>) -> PyResult<*mut u8> {
        // Under the collector no other thread runs, and nothing may wait.
        // SAFETY: a call stays in place, and the C function has closed any section that it began.
        self.visitor.map_or_else(|| unsafe { self.claims().enter_another(part) }, |_| Ok(())).map(|()| part.data)
    }

    fn any_receiver(&self) -> PyResult<&'a Object> {
        self.receiver.ok_or_else(|| raise!(PyExc_SystemError, "{}() has no self", self.body.overload.qualified_name()))
    }

    /// An object that is being freed must gain no reference, so its destructor never sees it.
    pub fn receiver(&self) -> PyResult<&'a Object> {
        if matches!(self.body.overload.purpose, Purpose::Destructor | Purpose::Traverser) {
            return Err(raise!(PyExc_SystemError, "{}() cannot have its object", self.body.overload.qualified_name()));
        }
        self.any_receiver()
    }

    /// An object that C gets along with its structs.
    pub fn lend<'b>(&self, object: &'b Object) -> &'b Object {
        Instance::of(object).filter(|_| self.visitor.is_none()).into_iter().for_each(Instance::lend);
        object
    }

    /// The object around a struct that this call was given, or made.
    pub fn object_around(&self, class: Option<Kept<Class>>, data: *const u8) -> PyResult<&'a Object> {
        match self.claims().part_at(data).filter(|part| class.is_none_or(|class| class.is(part.class))) {
            Some(part) if self.receiver.is_some_and(|receiver| receiver.is(part.object)) => self.receiver(),
            Some(part) => Ok(part.object),
            None => Err(raise!(
                PyExc_SystemError,
                "{}() used a pointer that is not one of its arguments or from TR_NEW or TR_AS",
                self.body.overload.qualified_name()
            )),
        }
    }

    /// Whether a struct's name and size, as the C function knows them, mean this class.
    fn means(&self, name: &str, size: usize, class: Kept<Class>) -> bool {
        let is_it = |other: Kept<Class>| other.is(class);
        class.struct_name == name
            && class.extent.size == size
            && (self.body.overload.owner.classes().any(is_it) || self.registry().classes_of_struct(name).any(is_it))
    }

    /// The struct of one class in an object, or by default in `self`. It is good until the call ends.
    pub fn struct_in(&self, object: Option<&Object>, name: &str, size: usize) -> PyResult<*mut u8> {
        let receiver = object.is_none().then(|| self.any_receiver()).transpose()?;
        let object = receiver.or(object).expect("one of the two");
        // SAFETY: the receiver outlives the call, and any other object is kept below.
        let object: &'a Object = unsafe { Object::at(object.ptr()) };
        let part = Instance::of(object).and_then(|it| it.parts().find(|part| self.means(name, size, part.class)));
        let part =
            part.ok_or_else(|| raise!(PyExc_TypeError, "'{}' object has no {name} struct", object.type_name()))?;
        // `TR_SELF_AS` gives C no object, unless it took `self` as one.
        let takes_object = || !matches!(self.body.parameters.list[0].conversion.shape.form, Form::Instance(_));
        (receiver.is_none() || takes_object()).then(|| self.lend(object));
        if self.claims().part_at(part.data).is_some() {
            return Ok(part.data);
        }
        if self.body.flags().has(TR_RELEASE_GIL) && part.class.guard != Guard::Locked {
            return Err(raise!(
                PyExc_RuntimeError,
                "'{}' needs TR_TYPE_LOCK to be used without the GIL",
                part.class.name
            ));
        }
        if receiver.is_none() && self.visitor.is_none() {
            self.keep(object.to_owned())?;
        }
        self.claim(part)
    }

    /// Makes an instance for the C function to fill, and gives its struct.
    pub fn new_struct(&self, name: &str, size: usize) -> PyResult<*mut u8> {
        let own = self.body.overload.owner.classes().take(1);
        let class = own.chain(self.registry().classes_of_struct(name)).find(|&class| self.means(name, size, class));
        let class = class.ok_or_else(|| raise!(PyExc_TypeError, "the module has no type with the struct {name}"))?;
        let made = class.instantiate()?;
        // SAFETY: the call keeps it.
        let part = class.part_of(unsafe { Object::at(made.ptr()) }).expect("it is of that class");
        self.keep(made)?;
        part.hand_to_c();
        self.claim(part)
    }

    #[inline(always)]
    fn find_state(&self, is_named: impl Fn(&str) -> bool, size: usize) -> Option<*mut u8> {
        let state = self.registry().state.get().filter(|state| state.memory.size() == size && is_named(state.name));
        state.map(|state| state.memory.ptr())
    }

    /// As [`Self::module_state`], where that has nothing to lock or to refuse. This needs no interpreter.
    #[inline(always)]
    pub fn state_at_hand(&self, is_named: impl Fn(&str) -> bool, size: usize) -> Option<*mut u8> {
        if FREE_THREADED { None } else { self.find_state(is_named, size) }
    }

    pub fn module_state(&self, name: &str, size: usize) -> PyResult<*mut u8> {
        let (registry, state) = (self.registry(), self.find_state(|own| own == name, size));
        let state = state.ok_or_else(|| raise!(PyExc_SystemError, "module '{}' has no state {name}", registry.name))?;
        FREE_THREADED.then(|| self.claims().lock_too(registry.object()));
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
        let class = match self.body.overload.owner {
            Owner::Class(class) => class.public,
            Owner::Foreign(&(class, _)) => class,
            Owner::Module => return self.any_receiver().map(Object::to_owned),
        };
        check_raised()?;
        let name = crate::runtime::module::identifier(self.body.overload.source.name())?;
        let receiver = self.receiver()?;
        let accessor = match self.body.overload.purpose {
            Purpose::Getter => "__get__",
            Purpose::Setter => "__set__",
            _ => return builtin!(PySuper_Type).call(&[class, receiver])?.get(&name),
        };
        let descriptor = builtin!(PySuper_Type).call(&[class, receiver.class()])?.get(&name)?;
        host::bound_method(&*descriptor.attr(accessor)?, receiver)
    }

    /// What to return in place of the C result at `result`, if anything.
    ///
    /// # Safety
    /// The thunk has written its result there.
    #[inline(always)]
    pub(super) unsafe fn replacement(&self, result: *mut u8) -> Option<Owned> {
        let shape = &self.body.results.main.shape;
        if let Some(instead) = self.instead.take() {
            return Some(instead);
        }
        match shape.form {
            Form::Nothing if self.body.overload.purpose == Purpose::InPlace => self.receiver.map(Object::to_owned),
            Form::Instance(class) if shape.by_reference => {
                // SAFETY: the caller's promise.
                let data = Some(unsafe { *result.cast::<*const u8>() }).filter(|data| !data.is_null())?;
                check_raised().and_then(|()| self.object_around(Some(class), data)).ok().map(Object::to_owned)
            }
            _ => None,
        }
    }
}
