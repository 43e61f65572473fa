//! Resolution orders on any inheritance graph, and why there is none when C3 fails.
//!
//! Nothing here recurses, and whatever grows with the graph is allocated fallibly.

mod c3;
mod conflict;
mod error;
mod graph;
mod limits;
mod python22;
mod resolver;

pub use conflict::{Conflict, Constraint};
pub use error::Error;
pub use graph::{Graph, Node};
pub use limits::collect;
pub use resolver::{Order, Resolver};
