//! Every kind of value. A new one is a file here, and its `find` in one of the two lists below.

mod buffer;
mod callable;
mod char_array;
mod complex;
mod converter;
mod enumeration;
mod flag;
mod handle;
mod instance;
mod nothing;
pub mod number;
mod object;
mod reference;
mod text;
mod view;

pub use buffer::Buffer;
pub(super) use buffer::distance_to_buffer;
pub use callable::Callable;
pub use converter::{Converted, Converter};
pub use enumeration::{Enum, EnumValue};
pub use handle::{HandlePointer, Made};
pub use instance::{Struct, StructPointer};
pub use nothing::Nothing;
pub use number::Number;
pub use object::AnyObject;
pub use reference::Reference;
pub use text::{Encoding, Text};
pub use view::ShapedView;

use super::{Argument, Fast, FromPython, Named, Role, Temporaries, Wanted, kind::*, pairing::Pairing};
use crate::host::{self, Memory, Object, Owned, PyResult, Shared, TypeObject, api, builtin, ffi, raise};
use crate::model::{Base, Extent, Indirection, Scalar};

pub type KindRef = Shared<dyn Kind>;

type Finder = fn(Pairing) -> Option<KindRef>;

/// For the types that C and typereg define.
const BUILTIN: &[Finder] = &[
    number::find,
    complex::find,
    flag::find,
    nothing::find,
    object::find,
    text::find,
    char_array::find,
    buffer::find,
    view::find,
    reference::find,
];

/// For the types that a module registers.
const REGISTERED: &[Finder] = &[handle::find, instance::find, enumeration::find, converter::find, reference::find];

pub(super) fn find(pairing: Pairing) -> Option<KindRef> {
    if pairing.named.is_some() { REGISTERED } else { BUILTIN }.iter().find_map(|find| find(pairing))
}

fn found(kind: impl Kind) -> Option<KindRef> {
    Some(Shared::new(kind))
}

/// Refuses more items than the C parameter for their number can be told.
fn check_length(count: usize, length: Option<Scalar>) -> Result<(), Reject> {
    match length.is_some_and(|length| count as u64 > length.range().1) {
        true => Err(Reject::Range("is longer than the C function can be told".into())),
        false => Ok(()),
    }
}
