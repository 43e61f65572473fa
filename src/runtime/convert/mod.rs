//! Values on their way between Python and C. Each [`Kind`] of value has one file in [`kinds`].

mod accept;
mod alias;
mod annotation;
mod argument;
pub mod callback;
mod conversion;
mod fast;
mod globals;
mod helper;
mod kind;
pub mod kinds;
mod numpy;
mod pairing;
mod param;
mod remedy;
mod resolve;
mod scope;
mod shown;

pub use annotation::{Annotation, Wanted};
pub use argument::{Argument, Temporaries, Temporary};
pub use conversion::Conversion;
pub use fast::Fast;
pub use helper::{Helper, Site, Work};
pub use kind::{CValue, FromPython, Kind, Reject, Stored, Value};
pub use pairing::{Role, not_an_object};
pub use param::Param;
pub use scope::{Entry, Named, Scope};
