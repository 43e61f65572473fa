//! What registration means, as plain data: no Python and no `unsafe`.
#![forbid(unsafe_code)]

pub mod declaration;
pub mod expression;
pub mod kind;
pub mod linearize;
pub mod mistake;
pub mod signature;
pub mod slots;
