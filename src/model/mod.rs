//! What registration means, as plain data: no Python and no `unsafe`.
#![forbid(unsafe_code)]

pub mod ctype;
pub mod declaration;
pub mod expression;
pub mod extent;
pub mod flags;
mod lengths;
pub mod linearize;
pub mod literal;
pub mod mistake;
pub mod signature;
pub mod slots;
mod spelled;
