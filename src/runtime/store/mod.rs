//! What every other part builds on: who owns a module's objects and texts, and how a registration fails.

mod c_text;
mod failure;
mod gc_ref;
mod interpreter;
mod py_box;
mod state;

pub use c_text::{file_name, optional_text, required_text};
pub use failure::{Attempt, Failure, Unfit, blame};
pub use gc_ref::GcRef;
pub use interpreter::{Cached, Interpreter, Lazy, identifier, one_per_interpreter};
pub use py_box::{Boxed, Mark, PyBox};
pub use state::ModuleState;

use crate::host::{self, Object, Owned, Shared};
use std::sync::OnceLock;

/// Their table grows in one piece, which must fit in the allocator's reserve.
const MAX_HELD: usize = 1 << 20;

/// One module's share of memory. Rust values count their references to it, and so never outlive it. The objects that
/// those values need are listed here, so that the collector hears of each exactly once.
pub struct Store {
    pub name: Box<str>,
    pub interpreter: Shared<Interpreter>,
    pub state: OnceLock<Shared<ModuleState>>,
    /// The object that reports `held` to the collector.
    owner: OnceLock<GcRef>,
    held: boxcar::Vec<GcRef>,
    literals: host::Literals,
}

impl Store {
    pub fn new(name: &str, interpreter: Shared<Interpreter>, literals: host::Literals) -> Self {
        let (state, owner, held) = Default::default();
        Self { name: name.into(), interpreter, state, owner, held, literals }
    }

    pub fn set_owner(&self, owner: &Object) {
        self.owner.get_or_init(|| self.hold(owner.to_owned()));
    }

    /// Whatever needs the held objects keeps this alive. It is `None` once they are gone.
    pub fn owner(&self) -> &Object {
        self.owner.get().map_or(host::none(), |owner| owner)
    }

    pub fn hold(&self, object: Owned) -> GcRef {
        self.held[self.held.push(GcRef::new(object))].clone()
    }

    pub fn held(&self) -> impl Iterator<Item = &GcRef> {
        self.held.iter().map(|(_, held)| held)
    }

    /// Comes before each step of registration that may hold more objects.
    #[inline]
    pub fn check_room(&self) -> Result<(), Failure> {
        if self.held.count() > MAX_HELD {
            refuse!("the module holds more than {MAX_HELD} objects", "split it into several");
        }
        Ok(host::check_headroom()?)
    }

    /// Text that lasts: the extension's own literal, or else an interned copy.
    #[inline]
    pub fn text(&self, text: &str) -> &'static str {
        self.literals.find(text).unwrap_or_else(|| c_text::intern(text))
    }
}
