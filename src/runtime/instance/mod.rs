//! The memory of typed instances, and its life: allocated, constructed, claimed, closed, freed.
//!
//! A [`Storage`] is one registered class's struct. A [`Layout`] says where each struct sits in the instances of one
//! concrete type, and a [`Part`] is one struct in one object. What a class does with its struct is its [`Lifecycle`].

mod allocate;
mod claims;
pub mod export;
mod family;
mod finalize;
mod handle;
pub mod header;
mod holders;
mod keeping;
mod layout;
pub mod mixin;
mod owners;
mod part;
mod sentinel;
mod state;
pub mod teardown;

pub use allocate::allocate;
pub use claims::{Claims, Intent, claiming};
pub use family::Head;
pub use handle::{Handle, Handles, head_of, lineage};
pub use keeping::{Kept, keep, prepare_to_keep};
pub use layout::{Extension, Extras, Instance, Layout, Place};
pub use part::Part;
pub use state::{Phase, Pin, State};

use super::store::{GcRef, Store};
use crate::abi::TrView;
use crate::host::{self, FREE_THREADED, Object, Owned, PyResult, Shared, Visitor, Weak, ffi, raise};
use crate::model::Extent;
use crate::model::Mistake;
use rustc_hash::FxHashSet;
use std::{cell::RefCell, sync::OnceLock};

/// What stands between a struct and the code that wants to use it. Each level includes the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protection {
    Open,
    /// Some object members have no value until they are given one.
    Members,
    /// It may be unconstructed or closed, and must not be destroyed while in use.
    Pinned,
    /// Calls take turns.
    Locked,
}

/// Where a struct sits, counted from the object or, for mixins, from its block.
#[derive(Clone, Copy)]
pub struct Offsets {
    pub state: Option<usize>,
    pub data: usize,
}

/// What a class registered that bears on its instances' memory.
#[derive(Clone, Copy, Default)]
pub struct Features {
    pub constructor: bool,
    pub destructor: bool,
    pub destructor_takes_call: bool,
    pub traverser: bool,
    pub exporter: bool,
    pub object_members: bool,
    /// How many of those Python cannot assign. They come first.
    pub owner_members: usize,
    pub readonly_members: bool,
    /// Whether a zeroed struct is not yet a new one.
    pub defaults: bool,
    /// Whether only C makes instances.
    pub no_new: bool,
    /// Whether it has or inherits the derived `close`.
    pub close: bool,
    pub handle: bool,
}

impl Features {
    /// Whether a destructor among these has objects to use: the instance's own, or through its call the module's.
    /// A handle's has those that it comes to keep.
    pub fn need_sentinel(mut all: impl Iterator<Item = Self> + Clone) -> bool {
        all.clone().any(|it| it.destructor)
            && all.any(|it| it.object_members || it.traverser || it.destructor_takes_call)
    }
}

/// What only a class knows of its struct. The caller has the right to the part.
pub trait Lifecycle {
    /// An instance as `__new__` leaves it, even of a class that only C can create.
    fn instantiate(&self) -> PyResult<Owned>;
    fn set_defaults(&self, part: Part) -> PyResult<()>;
    /// Raises for an object member that has no value.
    fn check_members(&self, part: Part) -> PyResult<()>;
    /// Reports what the destructor raises, and keeps any exception that was there.
    fn destroy(&self, part: &Part);
    /// Takes a reference to a handle's pointer.
    fn retain(&self, part: &Part);
    /// Reports the references outside the members.
    fn traverse(&self, part: Part, visitor: &Visitor);
    fn export(&self, part: Part, view: &mut TrView) -> PyResult<()>;
}

pub struct Storage {
    /// The type that holds the struct. It is the public class itself, unless that has a Python base.
    pub native: GcRef,
    /// `None` for a mixin, which each layout places anew.
    pub offsets: Option<Offsets>,
    pub protection: Protection,
    pub extent: Extent,
    pub features: Features,
    pub has_state: bool,
    /// Whether an instance is nothing but the object header and a struct that needs no care.
    pub is_plain: bool,
    /// Whether it is on a foreign base, which makes instances as it likes. It gets its defaults at first use.
    pub is_prepared_late: bool,
    pub name: &'static str,
    pub struct_name: &'static str,
    /// Only a class whose struct is a [`Handle`] has them.
    pub handles: Option<Handles>,
    /// The offsets of the object members.
    pub objects: Box<[usize]>,
    /// The registered ones, in resolution order.
    pub ancestors: Box<[Shared<Storage>]>,
    pub store: Shared<Store>,
    pub public: OnceLock<GcRef>,
    pub lifecycle: Weak<dyn Lifecycle>,
    /// The addresses of those with room for a [header].
    pub early_instances: RefCell<FxHashSet<usize>>,
}

impl Storage {
    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    /// The class as Python sees it. It is `None` until it is finished, and once its module is gone.
    #[inline]
    pub fn public(&self) -> &Object {
        self.public.get().map_or(host::none(), |public| public)
    }

    pub fn is_mixin(&self) -> bool {
        self.offsets.is_none()
    }

    /// A handle's type has none that C could state.
    pub fn size_in_c(&self) -> usize {
        if self.handles.is_some() { 0 } else { self.extent.size }
    }

    pub fn has_data(&self) -> bool {
        self.extent.size > 0 || self.has_state
    }

    #[inline(always)]
    pub fn counts_calls(&self) -> bool {
        self.protection >= Protection::Pinned
    }

    /// Whether a call has to do anything before C sees the struct.
    pub fn needs_claim(&self) -> bool {
        FREE_THREADED || self.protection != Protection::Open
    }

    /// Where the struct is in every instance, if that is one place.
    pub fn fixed_offsets(&self) -> Option<Offsets> {
        self.offsets.filter(|_| !self.extent.is_over_aligned())
    }

    /// Whether its members can be used where they lie, with no claim.
    pub fn is_direct(&self) -> bool {
        !self.counts_calls() && !self.extent.is_over_aligned()
    }

    /// Whether `close()` ends its struct's use. Even with no destructor, it may point into a base's resource.
    fn is_closable(&self) -> bool {
        let Features { constructor, destructor, exporter, .. } = self.features;
        self.protection == Protection::Locked || self.counts_calls() && (constructor || destructor || exporter)
    }

    pub fn is_collected(&self) -> bool {
        self.native.is_none() || host::class_has(&self.native, ffi::Py_TPFLAGS_HAVE_GC)
    }

    pub fn lineage(self: &Shared<Self>) -> impl Iterator<Item = &Shared<Self>> + Clone {
        [self].into_iter().chain(&self.ancestors)
    }

    /// Refuses a struct that owns something, which C has as `text`.
    pub fn check_copyable(&self, text: &str) -> Result<(), Mistake> {
        let (name, Features { destructor, object_members, .. }) = (self.name, self.features);
        if destructor || object_members {
            refuse!(
                "`{text}` would be copied, but a '{name}' owns something",
                "make it a handle, or wrap the function"
            );
        }
        Ok(())
    }

    /// See [`Lifecycle::instantiate`].
    pub fn instantiate(&self) -> PyResult<Owned> {
        let class = self.lifecycle.upgrade().filter(|_| !self.public().is_none());
        let gone = || raise!(PyExc_RuntimeError, "the type {} is not finished, or its module is gone", self.name);
        class.ok_or_else(gone)?.instantiate()
    }
}
