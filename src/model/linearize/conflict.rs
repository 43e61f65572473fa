//! Why C3 has no order for a class.

use super::Node;

/// A demand that one class be searched before another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub before: Node,
    pub after: Node,
    /// The class that first made the demand: none of its bases has both classes in this order.
    pub imposed_by: Node,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The class that has no order, though all its bases have one.
    pub class: Node,
    /// As few constraints as contradict each other. Each one's `after` is the next one's `before`.
    pub cycle: Vec<Constraint>,
    /// An order of the same bases that works, if any does.
    pub suggestion: Option<Vec<Node>>,
}
