//! What registration means, as plain data: no Python and no `unsafe`.
#![forbid(unsafe_code)]

pub mod ctype;
pub mod declaration;
pub mod expression;
pub mod extent;
pub mod facts;
pub mod flags;
mod lengths;
pub mod linearize;
pub mod literal;
mod mistake;
pub mod signature;
pub mod slots;
mod spelled;

pub use ctype::{Base, CType, Described, Indirection, Scalar};
pub use declaration::{Declaration, Declared, is_standard, type_name};
pub use expression::{Alternative, Alternatives, is_keyword, unquoted};
pub use extent::{Cursor, Extent, Span};
pub use flags::Flags;
pub use literal::Literal;
pub use mistake::Mistake;
pub use signature::{Parameter, Parameters, Passing, Signature, parse_name};
pub use slots::{SLOTS, Slot, SlotSet};
