//! Resolution orders on a graph of plain numbers. Nothing here touches Python, so a graph keeps its own error.

use super::boundary::required_text;
use crate::host::is_short_of_memory;
use crate::model::linearize::{Constraint, Error, Graph, Node, Order, Resolver};
use std::alloc::{Layout, alloc};
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null, null_mut};

/// C3, the order of Python since 2.3 and of every live type. It alone refuses some hierarchies.
pub const TR_ORDER_C3: u32 = 0;
/// Depth first and left to right, keeping the first occurrence of each class: the order of classic classes.
pub const TR_ORDER_CLASSIC: u32 = 1;
/// The same walk keeping the last occurrence: what Python 2.2 was documented to do.
pub const TR_ORDER_22_DOCUMENTED: u32 = 2;
/// What Python 2.2 did: it merged each base's order into the result so far.
pub const TR_ORDER_22_IMPLEMENTED: u32 = 3;

/// A bad argument, an unknown class or base, a repeated base, or a class that is its own ancestor.
pub const TR_GRAPH_INVALID: u32 = 1;
/// C3 has no order for the class or for one of its ancestors.
pub const TR_GRAPH_CONFLICT: u32 = 2;
/// The order of the class reverses two classes in the order of an ancestor.
pub const TR_GRAPH_NOT_MONOTONIC: u32 = 3;
/// The graph is past a limit, or memory ran out.
pub const TR_GRAPH_TOO_LARGE: u32 = 4;

/// An inheritance graph, whose classes are numbered from 0 in the order in which they were added.
#[derive(Default)]
pub struct TrGraph {
    graph: Graph,
    order: Vec<Node>,
    failure: Option<Failure>,
}

/// A demand that one class be searched before another.
#[repr(C)]
pub struct TrGraphConstraint {
    pub before: i32,
    pub after: i32,
    /// The class whose order has the two in this way.
    pub imposed_by: i32,
}

/// Why a call on a graph failed. Only the library makes one, and a later release may add fields at the end.
#[repr(C)]
pub struct TrGraphError {
    /// One of the `TR_GRAPH_` constants.
    pub code: u32,
    /// The class at fault, or -1.
    pub node: i32,
    /// The problem and its remedy, in UTF-8.
    pub message: *const c_char,
    /// For a conflict, a shortest cycle, in which each `after` is the next `before`. For an order that is not
    /// monotonic, one constraint that it breaks.
    pub constraints: *const TrGraphConstraint,
    pub constraint_count: usize,
    /// For a conflict, the bases of `node` in an order that works. The count is 0 if none does.
    pub suggestion: *const i32,
    pub suggestion_count: usize,
}

const NO_GRAPH: &TrGraphError = &TrGraphError {
    code: TR_GRAPH_INVALID,
    node: -1,
    message: c"the graph is NULL; pass one from TrGraph_New".as_ptr(),
    constraints: null(),
    constraint_count: 0,
    suggestion: null(),
    suggestion_count: 0,
};

/// An error, and what it points to.
struct Failure {
    error: TrGraphError,
    _kept: (CString, Vec<Constraint>, Vec<Node>),
}

impl Failure {
    fn new(code: u32, node: i32, message: String, constraints: Vec<Constraint>, suggestion: Vec<Node>) -> Self {
        let message = CString::new(message).expect("names come from C strings");
        let error = TrGraphError {
            code,
            node,
            message: message.as_ptr(),
            constraints: constraints.as_ptr().cast(),
            constraint_count: constraints.len(),
            suggestion: suggestion.as_ptr().cast(),
            suggestion_count: suggestion.len(),
        };
        Self { error, _kept: (message, constraints, suggestion) }
    }

    fn invalid(message: &str) -> Self {
        Self::new(TR_GRAPH_INVALID, -1, message.into(), Vec::new(), Vec::new())
    }

    fn of(error: Error, graph: &Graph) -> Self {
        let message = error.explain(graph).to_string();
        let (code, node, constraints, suggestion) = match error {
            Error::Conflict(conflict) => (TR_GRAPH_CONFLICT, Some(conflict.class), conflict.cycle, conflict.suggestion),
            Error::NotMonotonic { class, broken } => (TR_GRAPH_NOT_MONOTONIC, Some(class), vec![broken], None),
            Error::UnknownClass(_) => (TR_GRAPH_INVALID, None, vec![], None),
            Error::UnknownBase { class, .. } | Error::RepeatedBase { class, .. } => {
                (TR_GRAPH_INVALID, Some(class), vec![], None)
            }
            Error::Circular(circle) => (TR_GRAPH_INVALID, Some(circle[0]), vec![], None),
            Error::TooManyClasses | Error::TooManySteps | Error::NoMemory => (TR_GRAPH_TOO_LARGE, None, vec![], None),
        };
        Self::new(code, node.map_or(-1, |node| node as i32), message, constraints, suggestion.unwrap_or_default())
    }
}

/// The way in for these exports. It keeps the failure, or a panic, on the graph and returns -1.
///
/// # Safety
/// `graph` is NULL or a live graph that no other thread is using.
unsafe fn enter(graph: *mut TrGraph, work: impl FnOnce(&mut TrGraph) -> Result<i32, Failure>) -> i32 {
    // SAFETY: `graph` is NULL or a graph not yet freed, which one thread uses at a time.
    let Some(graph) = (unsafe { graph.as_mut() }) else { return -1 };
    let work = || if is_short_of_memory() { Err(Failure::of(Error::NoMemory, &graph.graph)) } else { work(graph) };
    let result = catch_unwind(AssertUnwindSafe(work));
    let result = result.unwrap_or_else(|_| Err(Failure::invalid("internal error in typereg")));
    let status = *result.as_ref().unwrap_or(&-1);
    graph.failure = result.err();
    status
}

fn resolve<T>(graph: &Graph, order: u32, ask: impl FnOnce(Resolver) -> Result<T, Error>) -> Result<T, Failure> {
    let order = match order {
        TR_ORDER_C3 => Order::C3,
        TR_ORDER_CLASSIC => Order::Classic,
        TR_ORDER_22_DOCUMENTED => Order::Python22Documented,
        TR_ORDER_22_IMPLEMENTED => Order::Python22Implemented,
        _ => return Err(Failure::invalid(&format!("there is no order {order}; pass one of the TR_ORDER_ constants"))),
    };
    Resolver::new(graph, order).and_then(ask).map_err(|error| Failure::of(error, graph))
}

/// Makes an empty graph.
///
/// Ownership: the caller frees it with `TrGraph_Free`.
///
/// Errors: returns NULL if memory runs out.
///
/// Threads: any, with or without an interpreter. A graph is for one thread at a time.
#[unsafe(no_mangle)]
pub extern "C" fn TrGraph_New() -> *mut TrGraph {
    // SAFETY: the layout is not empty, and the memory is written before anyone reads it.
    unsafe {
        let graph: *mut TrGraph =
            if is_short_of_memory() { null_mut() } else { alloc(Layout::new::<TrGraph>()).cast() };
        if !graph.is_null() {
            graph.write(TrGraph::default());
        }
        graph
    }
}

/// Frees a graph, with the last order and error that it gave out.
///
/// NULL: does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrGraph_Free(graph: *mut TrGraph) {
    if !graph.is_null() {
        // SAFETY: `TrGraph_New` allocated it as a box would, and the caller gives it up.
        drop(unsafe { Box::from_raw(graph) });
    }
}

/// Adds a class and returns its number. `bases` are the numbers of its bases, in order. They may be added later, and
/// are checked when an order needs them. The name, in UTF-8, is only for messages and need not be unique.
///
/// Ownership: the name and the bases are copied.
///
/// NULL: `bases` may be NULL if `base_count` is 0. Any other NULL is an error.
///
/// Errors: returns -1; see `TrGraph_Error`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrGraph_Add(
    graph: *mut TrGraph,
    name: *const c_char,
    bases: *const i32,
    base_count: usize,
) -> i32 {
    let add = |TrGraph { graph, .. }: &mut TrGraph| {
        // SAFETY: the caller passes a C string or NULL.
        let name = unsafe { required_text(name, "name") }.map_err(|mistake| Failure::invalid(&mistake.to_string()))?;
        Graph::check_count(base_count).map_err(|error| Failure::of(error, graph))?;
        let bases = match base_count {
            0 => &[],
            _ if bases.is_null() => return Err(Failure::invalid("the bases are NULL; pass them, or a count of 0")),
            // SAFETY: the caller passes this many numbers. A negative one becomes a number that no class has.
            _ => unsafe { std::slice::from_raw_parts(bases.cast(), base_count) },
        };
        graph.add(name, bases).map(|node| node as i32).map_err(|error| Failure::of(error, graph))
    };
    // SAFETY: the caller passes a graph or NULL.
    unsafe { enter(graph, add) }
}

/// Works out the order, one of the `TR_ORDER_` constants, in which a class and its ancestors are searched. Stores
/// their numbers in `*classes` and returns how many there are.
///
/// Ownership: the graph keeps the numbers until this function is next called on it.
///
/// NULL: a NULL graph is an error. `classes` may be NULL.
///
/// Errors: returns -1 and stores NULL; see `TrGraph_Error`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrGraph_Linearize(
    graph: *mut TrGraph,
    node: i32,
    order: u32,
    classes: *mut *const i32,
) -> i32 {
    let mut found = null();
    let linearize = |graph: &mut TrGraph| {
        graph.order = resolve(&graph.graph, order, |resolver| resolver.linearize(node as Node))?;
        found = graph.order.as_ptr().cast();
        Ok(graph.order.len() as i32)
    };
    // SAFETY: the caller passes a graph or NULL.
    let count = unsafe { enter(graph, linearize) };
    if !classes.is_null() {
        // SAFETY: the caller passes a place for a pointer.
        unsafe { classes.write(found) };
    }
    count
}

/// Returns 0 if the order of a class is monotonic: it keeps the order of each of its ancestors.
///
/// NULL: a NULL graph is an error.
///
/// Errors: returns -1; see `TrGraph_Error`, whose code is `TR_GRAPH_NOT_MONOTONIC` if there is an order and it is not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrGraph_CheckMonotonic(graph: *mut TrGraph, node: i32, order: u32) -> i32 {
    let check = |graph: &mut TrGraph| {
        resolve(&graph.graph, order, |resolver| resolver.check_monotonic(node as Node)).map(|()| 0)
    };
    // SAFETY: the caller passes a graph or NULL.
    unsafe { enter(graph, check) }
}

/// Returns why the last call on the graph failed, or NULL if it succeeded.
///
/// Ownership: the graph keeps the error until any other function is called on it.
///
/// NULL: gives an error that says so, which covers a failed `TrGraph_New`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn TrGraph_Error(graph: *const TrGraph) -> *const TrGraphError {
    // SAFETY: the caller passes a graph or NULL.
    match unsafe { graph.as_ref() } {
        Some(graph) => graph.failure.as_ref().map_or(null(), |failure| &failure.error),
        None => NO_GRAPH,
    }
}
