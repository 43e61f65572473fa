//! Typed classes and their instances.
//!
//! A [`Class`] is one registered type with its struct. A [`Layout`] says where each class's struct sits in the
//! instances of one concrete type, and a [`Part`] is one such struct in one object.

mod accessor;
mod ancestry;
mod attributes;
mod builder;
mod calling;
mod claims;
mod construct;
mod create;
mod describe;
mod export;
mod field;
mod finalize;
mod header;
mod holders;
mod layout;
mod member;
pub mod mixin;
mod namespace;
mod part;
mod sentinel;
mod short_cuts;
mod special;
mod subclass_calls;
mod teardown;

pub use ancestry::as_type;
pub use builder::{Builder, Draft, once};
pub use claims::{Claim, Claimable, Claims, Intent, claiming};
pub use construct::new_instance;
pub use describe::{describe, registered};
pub use field::{Field, Glimpse, Spot};
pub use layout::{Instance, Layout};
pub use member::{Member, Value};
pub use namespace::Namespace;
pub use part::{Part, Phase};
pub use sentinel::Sentinels;

use super::failure::Failure;
use super::function::Overload;
use super::keeper::{Held, Kept};
use super::module::Registry;
use crate::host::{self, Object, type_object::TypeObject};
use crate::model::extent::Extent;
use crate::model::flags::*;
use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::OnceLock;

/// What stands between a struct and the code that wants to use it. Each level includes the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    Open,
    /// Some object members have no value until they are given one.
    Members,
    /// It may be unconstructed or closed, and must not be destroyed while in use.
    Pinned,
    /// Calls take turns.
    Locked,
}

/// Where a class's struct sits, counted from the object or, for mixins, from its block.
#[derive(Clone, Copy)]
pub struct Offsets {
    pub state: Option<usize>,
    pub data: usize,
}

/// The special methods that a class registered for itself, where that changes more than one slot.
#[derive(Clone, Copy, Default)]
pub struct Defines {
    pub init: bool,
    pub post_init: bool,
    pub destructor: bool,
    pub destructor_takes_call: bool,
    pub traverser: bool,
    pub exporter: bool,
    pub pickling: bool,
    pub comparison: bool,
    /// Whether it has any method for which CPython has a slot.
    pub slot: bool,
    /// Whether it has any other method.
    pub method: bool,
}

pub struct Class {
    /// The type that holds the struct. It is `public` itself, unless that has a Python base.
    pub native: Kept<Held>,
    /// `None` for a mixin, which each layout places anew.
    pub offsets: Option<Offsets>,
    pub guard: Guard,
    pub extent: Extent,
    pub public: Kept<Held>,
    pub registry: Kept<Registry>,
    pub name: Kept<str>,
    pub struct_name: Kept<str>,
    pub flags: Flags,
    /// With those that it inherits.
    pub derives: Flags,
    pub defines: Defines,
    pub members: Box<[Member]>,
    /// How many bytes belong to fields that are not members, if that is known.
    pub unregistered: Option<usize>,
    /// The offsets of the object members.
    objects: Box<[usize]>,
    has_state: bool,
    /// Whether its struct is on a foreign base, which makes instances as it likes. It gets its defaults at first use.
    is_prepared_late: bool,
    /// Those with room for a [header](header).
    early_instances: RefCell<FxHashSet<*mut c_void>>,
    /// Whether an instance is nothing but the object header and a struct that needs no care.
    plain: bool,
    /// The registered ones, in resolution order.
    ancestors: Box<[Kept<Class>]>,
    destructor: OnceLock<Kept<Overload>>,
    traverser: OnceLock<Kept<Overload>>,
    exporter: OnceLock<Kept<Overload>>,
}

impl Class {
    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    pub fn is_mixin(&self) -> bool {
        self.offsets.is_none()
    }

    fn is_first_mixin(&self) -> bool {
        self.is_mixin() && !self.ancestors.iter().any(|ancestor| ancestor.is_mixin())
    }

    /// Whether its struct needs no claim, and starts right at its offset.
    fn is_direct(&self) -> bool {
        !self.guard.counts_calls() && !self.extent.is_over_aligned()
    }

    /// Whether `close()` ends its struct's use. Even with no destructor, it may point into a base's resource.
    fn is_closable(&self) -> bool {
        let Defines { init, destructor, exporter, .. } = self.defines;
        self.guard == Guard::Locked || self.guard == Guard::Pinned && (init || destructor || exporter)
    }

    fn has_data(&self) -> bool {
        self.extent.size > 0 || self.has_state
    }

    fn starts_zeroed(&self) -> bool {
        let has_value = |member: &Member| member.is_object() || member.written.default.is_some();
        (!self.has_state || self.has_constructor()) && !self.members.iter().any(has_value)
    }

    /// Whether it has or inherits a typed `__init__`.
    fn has_init(&'static self) -> bool {
        self.derives.has(TR_DERIVE_INIT) || self.lineage().any(|class| class.defines.init)
    }

    pub fn has_constructor(&self) -> bool {
        self.defines.init && self.extent.size > 0
    }

    pub fn lineage(&'static self) -> impl DoubleEndedIterator<Item = Kept<Self>> + Clone {
        [self].into_iter().chain(self.ancestors.iter().copied())
    }

    pub fn full_name(&self) -> String {
        format!("{}.{}", self.registry.name, self.name)
    }

    /// This class's struct in an object, if it has one.
    #[inline]
    pub fn part_of<'a>(&'static self, object: &'a Object) -> Option<Part<'a>> {
        match self.offsets {
            // A class without data may be a base that the layout knows nothing of.
            Some(offsets) if object.class().is(self.native) || !self.has_data() && object.has_type(self.native) => {
                // SAFETY: every instance has the struct at these offsets.
                Some(unsafe { Part::at(object, self, object.ptr().cast(), offsets) })
            }
            _ => Instance::of(object)?.part(self),
        }
    }

    /// Resolves what had to wait for the rest of the module, and picks the code that constructs instances.
    pub fn finish(&'static self) -> Result<(), Failure> {
        let annotations = host::dict()?;
        for member in &self.members {
            let param = member.finished(self)?;
            if !member.flags.has(TR_PRIVATE) {
                annotations.set_item(&param.name, &*param.conversion.annotation(true)?)?;
            }
        }
        if !self.members.is_empty() {
            namespace::define(self.public, &*self.registry.interpreter.identifier("__annotations__")?, &annotations)?;
        }
        for hook in [&self.destructor, &self.traverser, &self.exporter].into_iter().filter_map(OnceLock::get) {
            hook.finished()?;
        }
        self.fixed_layout().inspect(|layout| attributes::install(self, layout));
        self.choose_construction()
    }

    pub fn choose_construction(&'static self) -> Result<(), Failure> {
        self.fixed_layout().map_or(Ok(()), |layout| calling::install(self, layout))
    }

    /// Its layout, if the class cannot change.
    fn fixed_layout(&self) -> Option<&Layout> {
        Layout::on(TypeObject::cast(self.native)?.raw()).filter(|_| self.native.is(self.public))
    }

    /// Lets go of the plain addresses that the collector is about to make stale.
    pub fn retire(&self) {
        calling::uninstall(self);
    }
}
