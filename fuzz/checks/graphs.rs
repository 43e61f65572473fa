//! Any graph is refused with a true reason, or ordered as the textbook C3 orders it.
//!
//! Each line of the input is a class, and each byte on it a base. The question is about the last class.

use typereg::model::linearize::{Conflict, Error, Graph, Node, Order, Resolver};

const MAX_CLASSES: usize = 40;

/// Returns whether C3 has an order.
pub fn check(input: &[u8]) -> bool {
    let lines = input.split(|&byte| byte == b'\n').take(MAX_CLASSES);
    let mut bases: Vec<Vec<_>> = lines.map(|line| line.iter().map(|byte| Node::from(byte % 48)).collect()).collect();
    let (graph, class) = (build(&bases), bases.len() as Node - 1);
    let resolver = |order| Resolver::new(&graph, order).unwrap();

    let classic = resolver(Order::Classic).linearize(class);
    for order in [Order::C3, Order::Classic, Order::Python22Documented, Order::Python22Implemented] {
        match resolver(order).linearize(class) {
            Ok(found) => assert_eq!((found[0], sorted(&found)), (class, sorted(classic.as_ref().unwrap()))),
            Err(error) => assert!(classic.is_err() || order == Order::C3, "{}", error.explain(&graph)),
        }
        if let Err(error) = resolver(order).check_monotonic(class) {
            assert!(order != Order::C3 || !matches!(error, Error::NotMonotonic { .. }));
            error.explain(&graph);
        }
    }
    if classic.is_err() {
        return false;
    }
    let found = resolver(Order::C3).linearize(class);
    assert_eq!(found.as_ref().ok(), textbook(&bases, class, &mut vec![None; bases.len()]).as_ref());
    let Err(Error::Conflict(Conflict { class, cycle, suggestion })) = found else { return true };
    assert!(cycle.len() > 1);
    assert!(cycle.iter().zip(cycle.iter().cycle().skip(1)).all(|(one, next)| one.after == next.before));
    if let Some(suggestion) = suggestion {
        assert_eq!(sorted(&suggestion), sorted(&bases[class as usize]));
        bases[class as usize] = suggestion;
        assert!(textbook(&bases, class, &mut vec![None; bases.len()]).is_some());
    }
    false
}

fn build(bases: &[Vec<Node>]) -> Graph {
    let mut graph = Graph::default();
    bases.iter().for_each(|bases| _ = graph.add("C", bases).unwrap());
    graph
}

fn sorted(classes: &[Node]) -> Vec<Node> {
    let mut classes = classes.to_vec();
    classes.sort_unstable();
    classes
}

fn textbook(bases: &[Vec<Node>], class: Node, known: &mut [Option<Vec<Node>>]) -> Option<Vec<Node>> {
    if let Some(order) = &known[class as usize] {
        return Some(order.clone());
    }
    let own = &bases[class as usize];
    let mut lists = own.iter().map(|&base| textbook(bases, base, known)).collect::<Option<Vec<_>>>()?;
    lists.push(own.clone());
    let mut order = vec![class];
    while lists.iter().any(|list| !list.is_empty()) {
        let is_free = |head: &&Node| !lists.iter().any(|list| list.iter().skip(1).any(|other| other == *head));
        let next = *lists.iter().filter_map(|list| list.first()).find(is_free)?;
        lists.iter_mut().for_each(|list| list.retain(|&other| other != next));
        order.push(next);
    }
    known[class as usize] = Some(order.clone());
    Some(order)
}
