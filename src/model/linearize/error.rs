//! What can go wrong, and how to say it.

use super::limits::{MAX_CLASSES, MAX_STEPS};
use super::{Graph, Node};
use crate::model::Mistake;
use std::collections::TryReserveError;

#[derive(Debug, PartialEq, Eq)]
pub enum Error {
    UnknownClass(Node),
    UnknownBase {
        class: Node,
        base: Node,
    },
    RepeatedBase {
        class: Node,
        base: Node,
    },
    /// Each of these derives from the next, and the last from the first.
    Circular(Vec<Node>),
    Conflict(Conflict),
    NotMonotonic {
        class: Node,
        broken: Constraint,
    },
    TooManyClasses,
    TooManySteps,
    NoMemory,
}

/// A demand that one class be searched before another. C reads it as a `TrGraphConstraint`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub before: Node,
    pub after: Node,
    /// The class that first made the demand: none of its bases has both classes in this order.
    pub imposed_by: Node,
}

/// Why C3 has no order for a class.
#[derive(Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The class that has no order, though all its bases have one.
    pub class: Node,
    /// As few constraints as contradict each other. Each one's `after` is the next one's `before`.
    pub cycle: Vec<Constraint>,
    /// An order of the same bases that works, if any does.
    pub suggestion: Option<Vec<Node>>,
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        Self::NoMemory
    }
}

/// A message stays short whatever the graph: it has this many items of a list, and characters of a name.
const SHOWN_ITEMS: usize = 20;
const SHOWN_CHARACTERS: usize = 200;

impl Error {
    pub fn explain(&self, graph: &Graph) -> Mistake {
        let name = |class: &Node| shown_name(graph, *class);
        // An unknown number is shown as C gave it, which may be the -1 of a failed call.
        let (problem, remedy) = match self {
            Self::UnknownClass(class) => (format!("the graph has no class number {}", *class as i32), "add it first"),
            Self::UnknownBase { class, base } => (
                format!("{} has base number {}, which the graph does not have", name(class), *base as i32),
                "add that base first",
            ),
            Self::RepeatedBase { class, base } => {
                (format!("{} has the duplicate base {}", name(class), name(base)), "list each base once")
            }
            Self::Circular(circle) => {
                let start = name(&circle[0]);
                (format!("{start} is its own ancestor: {} -> {start}", list(circle, " -> ", name)), "remove a base")
            }
            Self::Conflict(Conflict { class, cycle, suggestion }) => {
                let demands = list(cycle, ", ", |constraint| demand(graph, constraint));
                let remedy = match suggestion {
                    Some(bases) => &format!("list the bases as ({})", list(bases, ", ", name)),
                    None => "no order of these bases works: drop one, or reorder the bases of a class named here",
                };
                let problem = format!("{} has no consistent method resolution order (MRO): {demands}", name(class));
                return Mistake::new(problem, remedy);
            }
            Self::NotMonotonic { class, broken } => (
                format!("{}, but the order of {} reverses them", demand(graph, broken), name(class)),
                "use C3, which is always monotonic",
            ),
            Self::TooManyClasses => {
                (format!("a graph has at most {MAX_CLASSES} classes, and a class as many bases"), "split the graph")
            }
            Self::TooManySteps => (
                format!("the answer takes more than {MAX_STEPS} steps"),
                "give fewer of the ancestors more than one base",
            ),
            Self::NoMemory => ("out of memory".into(), "use a smaller graph"),
        };
        Mistake::new(problem, remedy)
    }
}

fn demand(graph: &Graph, constraint: &Constraint) -> String {
    let [by, before, after] =
        [constraint.imposed_by, constraint.before, constraint.after].map(|c| shown_name(graph, c));
    let reason = if constraint.imposed_by == constraint.before { " (a class precedes its ancestors)" } else { "" };
    format!("{by} puts {before} before {after}{reason}")
}

fn shown_name(graph: &Graph, class: Node) -> String {
    let name = graph.name(class);
    name.char_indices().nth(SHOWN_CHARACTERS).map_or_else(|| name.into(), |(end, _)| format!("{}...", &name[..end]))
}

fn list<T>(items: &[T], separator: &str, show: impl Fn(&T) -> String) -> String {
    let mut shown: Vec<_> = items.iter().take(SHOWN_ITEMS).map(show).collect();
    if items.len() > SHOWN_ITEMS {
        shown.push(format!("... {} more", items.len() - SHOWN_ITEMS));
    }
    shown.join(separator)
}
