//! What registration means, as plain data: no Python and no `unsafe`.
#![forbid(unsafe_code)]

pub mod declaration;
pub mod expression;
pub mod extent;
pub mod flags;
pub mod form;
pub mod kind;
pub mod linearize;
pub mod literal;
pub mod mistake;
pub mod names;
pub mod plan;
pub mod signature;
pub mod slots;
pub mod words;
