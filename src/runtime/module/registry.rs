//! The owner of everything that one module registered.
//!
//! Types and functions keep their registry alive, so the Rust values in it outlive every instance. The references
//! that lead back to them are [`Held`], and those are all that the collector clears.

use super::arena::Arena;
use super::farewell::Roll;
use super::globals::Globals;
use crate::host::{self, Block, Object, Owned, PyResult, exit::parking};
use crate::model::form::Scope;
use crate::model::mistake::Mistake;
use crate::model::names::{Handles, Named, Names};
use crate::refuse;
use crate::runtime::class::Class;
use crate::runtime::convert::{Converter, Enum};
use crate::runtime::failure::Failure;
use crate::runtime::function::{Function, Origin};
use crate::runtime::interpreter::Interpreter;
use crate::runtime::keeper::{Contents, Held, Keeper, Kept, Visitor, mark};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_void};
use std::sync::{Arc, OnceLock};

/// Their table grows in one piece, which must fit in the allocator's reserve.
const MAX_HELD: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Live {}

impl Handles for Live {
    type Class = Kept<Class>;
    type Enum = Kept<Enum>;
    type Converter = Kept<Converter>;
}

/// The author's own per-module struct.
pub struct State {
    pub name: Kept<str>,
    pub memory: Block,
}

pub struct Registry {
    pub name: Box<str>,
    pub globals: Globals,
    pub state: OnceLock<State>,
    pub cleanups: boxcar::Vec<(unsafe extern "C-unwind" fn(*mut c_void), *mut c_void)>,
    /// The object references inside the state.
    pub state_objects: boxcar::Vec<Kept<Held>>,
    pub(super) roll: OnceLock<Arc<Roll>>,
    pub classes: boxcar::Vec<Kept<Class>>,
    pub(super) setup: RefCell<Option<super::Setup>>,
    /// Whether the module object is gone.
    pub(super) is_dropped: Cell<bool>,
    held: boxcar::Vec<Held>,
    /// These four change during setup, when no other thread can reach them, or later under a GIL or its lock.
    pub(super) arena: Arena,
    /// How many more objects it will hold once every function is built.
    promised: Cell<usize>,
    tables: RefCell<Tables>,
    last_origin: Cell<Option<Kept<Origin<'static>>>>,
    imported: boxcar::Vec<Keeper<Registry>>,
    pub interpreter: Keeper<Interpreter>,
}

#[derive(Default)]
struct Tables {
    types: Names<'static, Live>,
    objects: FxHashMap<Kept<str>, Kept<Held>>,
    functions: Vec<Held>,
}

impl Registry {
    pub fn new(name: &str, globals: &Object) -> PyResult<Keeper<Self>> {
        let interpreter = Interpreter::current()?;
        let class = interpreter.registry_type.clone();
        let registry = Self {
            name: name.into(),
            globals: Globals::new(name, globals)?,
            state: OnceLock::new(),
            cleanups: boxcar::Vec::new(),
            state_objects: boxcar::Vec::new(),
            roll: OnceLock::new(),
            classes: boxcar::Vec::new(),
            setup: RefCell::default(),
            is_dropped: Cell::new(false),
            held: boxcar::Vec::new(),
            arena: Arena::default(),
            promised: Cell::new(0),
            tables: RefCell::default(),
            last_origin: Cell::new(None),
            imported: boxcar::Vec::new(),
            interpreter,
        };
        Keeper::new(&class, registry)
    }

    pub fn object(&self) -> &Object {
        Keeper::object_around(self)
    }

    pub fn hold(&'static self, object: Owned) -> Kept<Held> {
        &self.held[self.held.push(Held::new(object))]
    }

    pub fn hold_function(&self, function: Owned) {
        self.tables.borrow_mut().functions.push(Held::new(function));
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = &Function> {
        // Whoever takes them may run Python code, so the table is read afresh each time.
        (0..).map_while(|index| self.tables().functions.get(index)).filter_map(|held| Function::of(held))
    }

    /// Counts objects that it will come to hold after setup.
    pub fn promise(&self, count: usize) {
        self.promised.update(|promised| promised + count);
    }

    /// Comes before each step of registration that may hold more objects.
    #[inline]
    pub fn check_room(&self) -> Result<(), Failure> {
        if self.held.count() + self.tables().functions.len() + self.promised.get() > MAX_HELD {
            refuse!("the module holds more than {MAX_HELD} objects", "split it into several");
        }
        Ok(host::check_headroom()?)
    }

    #[inline(always)]
    pub fn keep<T>(&'static self, value: T) -> Kept<T> {
        self.arena.keep(value)
    }

    #[inline]
    pub fn copy(&'static self, text: &str) -> Kept<str> {
        // SAFETY: they are the same bytes.
        unsafe { str::from_utf8_unchecked(self.arena.copy(text.as_bytes())) }
    }

    #[inline]
    pub fn copy_slice<T: Copy>(&'static self, items: &[T]) -> Kept<[T]> {
        self.arena.copy(items)
    }

    /// `text` came from C, so it has no NUL of its own.
    pub fn copy_for_c(&'static self, text: &str) -> Kept<CStr> {
        self.join_for_c(&[text])
    }

    pub fn join_for_c(&'static self, texts: &[&str]) -> Kept<CStr> {
        let (joined, mut end) = (self.arena.zeros(texts.iter().map(|text| text.len()).sum::<usize>() + 1), 0);
        for text in texts {
            joined[end..][..text.len()].copy_from_slice(text.as_bytes());
            end += text.len();
        }
        CStr::from_bytes_until_nul(joined).unwrap_or_default()
    }

    /// Copies it once for a whole run of functions.
    #[inline]
    pub fn origin(&'static self, origin: Origin) -> Kept<Origin<'static>> {
        let last = self.last_origin.get();
        let file = last.map(|last| last.file).filter(|&file| std::ptr::eq(file, origin.file) || file == origin.file);
        let kept = last.filter(|last| file.is_some() && last.data == origin.data);
        let kept = kept.unwrap_or_else(|| {
            self.keep(Origin { file: file.unwrap_or_else(|| self.copy(origin.file)), data: origin.data })
        });
        self.last_origin.set(Some(kept));
        kept
    }

    /// Keeps another module's registry for as long as this one.
    pub fn depend_on(&self, other: &Self) {
        if !std::ptr::eq(self, other) && !self.imported.iter().any(|(_, known)| std::ptr::eq(&**known, other)) {
            self.imported.push(Keeper::around(other));
        }
    }

    fn tables(&self) -> &Tables {
        // SAFETY: a guard would write to the cell, which threads share. Only the functions in this file change
        // the tables, and no borrow of them lasts across a call to the author's setup code.
        unsafe { &*self.tables.as_ptr() }
    }

    pub fn add_type(&self, named: Named<Live>, name: Kept<str>, c_name: Kept<str>, size: usize) -> Result<(), Mistake> {
        self.tables.borrow_mut().types.add(named, name, c_name, size)
    }

    pub fn add_object(&self, name: Kept<str>, object: Kept<Held>) {
        self.tables.borrow_mut().objects.insert(name, object);
    }

    /// A type, enum or exception by the name that it was registered under, whatever has become of the module's dict.
    pub fn registered(&self, name: &str) -> Option<Kept<Held>> {
        self.tables().objects.get(name).copied()
    }

    pub fn scope(&'static self, complete: bool) -> Scope<'static, 'static, Live> {
        Scope { names: &self.tables().types, aliases: Some(self), complete }
    }

    /// The registered and imported classes that have this struct.
    pub fn classes_of_struct(&self, name: &str) -> impl Iterator<Item = Kept<Class>> {
        let named = self.tables().types.with_c_name(name).map(|entry| entry.named);
        named.filter_map(|named| if let Named::Class(class) = named { Some(class) } else { None })
    }

    /// Whether it leads to a state with objects, and so to anything.
    fn has_state_objects(&self) -> bool {
        !self.state_objects.is_empty() || self.imported.iter().any(|(_, other)| other.has_state_objects())
    }

    pub(super) fn has_plain_class(&self) -> bool {
        self.classes.iter().any(|(_, class)| !class.is_collected())
    }

    /// Sees to it that no plain instance hides a cycle through the module.
    pub(super) fn settle_ownership(&self, module: &Object) -> PyResult<()> {
        let needs_headers = self.has_state_objects();
        self.classes.iter().for_each(|(_, class)| class.settle_header(needs_headers));
        if self.has_plain_class() { self.globals.let_go(module) } else { Ok(()) }
    }

    /// Resolves every signature, and picks the code that each call will run.
    pub fn finish(&'static self) -> Result<(), Failure> {
        self.functions().try_for_each(Function::finish)?;
        self.classes.iter().try_for_each(|(_, class)| class.finish())
    }

    pub(super) fn references(&self) -> impl Iterator<Item = &Held> {
        let state = self.state_objects.iter().map(|(_, held)| *held);
        let held = self.held.iter().map(|(_, held)| held);
        self.tables().functions.iter().chain(held).chain(state)
    }
}

impl Contents for Registry {
    const NAME: &CStr = c"typereg.registry";
    mark!();

    fn traverse(&self, visitor: &Visitor) {
        self.references().for_each(|held| visitor.visit(held));
        self.globals.references().into_iter().for_each(|it| visitor.visit(it));
        self.report_plain_constants(visitor);
        self.imported.iter().for_each(|(_, other)| visitor.visit(other.object()));
        visitor.visit(self.interpreter.object());
    }

    fn clear(&self) {
        // The quick paths keep plain addresses, so they end before anything is freed.
        self.functions().for_each(Function::retire);
        self.classes.iter().for_each(|(_, class)| class.retire());
        self.references().for_each(Held::clear);
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.leave_roll();
        // The collector may have cleared what they refer to, so no cleanup ever sees them.
        self.release_state_objects();
        for &(cleanup, data) in (0..self.cleanups.count()).rev().map(|index| &self.cleanups[index]) {
            // SAFETY: the author registered the two together.
            host::aside_unraisable(None, || parking(|| unsafe { cleanup(data) }));
        }
        // SAFETY: each is a reference in the state, which is not read again.
        self.state_objects.iter().for_each(|(_, &held)| drop(unsafe { std::ptr::read(held) }));
    }
}
