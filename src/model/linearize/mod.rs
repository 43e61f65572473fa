//! Resolution orders on any inheritance graph, and why there is none when C3 fails.
//!
//! Nothing here recurses, and whatever grows with the graph is allocated fallibly.

mod c3;
mod error;
mod graph;
mod limits;
mod python22;
mod resolver;

pub use error::{Conflict, Constraint, Error};
pub use graph::{Graph, Node};
pub use resolver::{Order, Resolver};
