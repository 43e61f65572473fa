//! The resolution order of a class that is about to be made from live bases.

use crate::host::{Object, Owned, PyResult, builtin, ffi, no_memory, raise};
use crate::model::linearize::{Error, Graph, Node, Order, Resolver};
use crate::runtime::store::Failure;
use rustc_hash::FxHashMap;

/// The MRO that a new class `name` with these bases would have, without the class itself. No bases means `object`.
pub fn linearize_bases(name: &str, bases: &[&Object]) -> Result<Vec<Owned>, Failure> {
    if let Some(other) = bases.iter().find(|base| !base.type_has(ffi::Py_TPFLAGS_TYPE_SUBCLASS)) {
        let kind = other.type_name();
        refuse!("a base of {name} is an instance of '{kind}'", "pass a class");
    }
    match bases {
        [] => Ok(vec![builtin!(PyBaseObject_Type).to_owned()]),
        [base] => related(base, "__mro__"),
        _ => merge(name, bases),
    }
}

fn merge(name: &str, bases: &[&Object]) -> Result<Vec<Owned>, Failure> {
    let mut met = Classes::default();
    let bases: Vec<_> = bases.iter().map(|base| met.number(base)).collect();
    let mut graph = Graph::default();
    let mut orders = Vec::new();
    while let Some(class) = met.classes.get(graph.size()).cloned() {
        let its_bases = met.numbers(&related(&class, "__bases__")?);
        orders.push(met.numbers(&related(&class, "__mro__")?));
        let its_name = type_attribute(&class, "__name__")?;
        graph.add(its_name.text()?, &its_bases).map_err(|error| failure(error, &graph))?;
    }
    let order = graph.add(name, &bases).and_then(|new| {
        let mut resolver = Resolver::new(&graph, Order::C3)?;
        (0..).zip(orders).for_each(|(class, order)| resolver.assume(class, order));
        resolver.linearize(new)
    });
    let order = order.map_err(|error| failure(error, &graph))?;
    Ok(order[1..].iter().map(|&class| met.classes[class as usize].clone()).collect())
}

fn failure(error: Error, graph: &Graph) -> Failure {
    if error == Error::NoMemory { no_memory().into() } else { error.explain(graph).into() }
}

/// Numbers classes in the order in which they are met.
#[derive(Default)]
struct Classes {
    classes: Vec<Owned>,
    numbers: FxHashMap<*mut ffi::PyObject, Node>,
}

impl Classes {
    fn number(&mut self, class: &Object) -> Node {
        *self.numbers.entry(class.ptr()).or_insert_with(|| {
            self.classes.push(class.to_owned());
            self.classes.len() as Node - 1
        })
    }

    fn numbers(&mut self, classes: &[Owned]) -> Vec<Node> {
        classes.iter().map(|class| self.number(class)).collect()
    }
}

/// Reads through `type`'s own descriptor, which no metaclass can override and which is safe under free threading.
fn type_attribute(class: &Object, name: &str) -> PyResult<Owned> {
    let descriptor = builtin!(PyType_Type).attr("__dict__")?.item(&*crate::host::intern(name)?)?;
    descriptor.call_method("__get__", &[class])
}

fn related(class: &Object, attribute: &str) -> Result<Vec<Owned>, Failure> {
    let classes = type_attribute(class, attribute)?;
    let classes = classes.as_tuple().ok_or_else(|| raise!(PyExc_TypeError, "a base class is not finished yet"))?;
    Ok(classes.iter().map(|&class| class.to_owned()).collect())
}
