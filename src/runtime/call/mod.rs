//! From a registered C function to a call of it: checked once, then bound, converted, claimed and run.

mod binding;
mod body;
mod check;
mod context;
mod duties;
mod facts;
mod failure;
mod general;
pub mod ladder;
mod outputs;
mod plan;
mod reach;
mod result;
mod run;
mod source;
mod status;

pub use binding::{Bound, Parameters};
pub use body::Body;
pub use context::Call;
pub use general::Miss;
pub use run::ending;
pub use source::{Definition, Implementation, Owner, Purpose, Source};
