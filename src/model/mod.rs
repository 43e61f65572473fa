//! What registration means, as plain data: no Python and no `unsafe`.
#![forbid(unsafe_code)]

pub mod declaration;
pub mod expression;
pub mod extent;
pub mod flags;
pub mod form;
pub mod kind;
mod lengths;
pub mod linearize;
pub mod literal;
pub mod mistake;
pub mod names;
pub mod plan;
mod reach;
mod remedy;
pub mod signature;
pub mod slots;
mod spelled;
pub mod words;
