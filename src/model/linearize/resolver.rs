//! Works out the order of a class from the orders of its ancestors.

use super::c3::{END, Link, Merge};
use super::graph::{Direction, Walker};
use super::limits::{Budget, collect, filled, push};
use super::{Conflict, Constraint, Error, Graph, Node, python22};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    C3,
    /// Depth first and left to right, keeping the first occurrence of each class.
    Classic,
    /// The same walk keeping the last occurrence, as Python 2.2 was documented.
    Python22Documented,
    Python22Implemented,
}

/// Answers one question about a graph.
pub struct Resolver<'a> {
    graph: &'a Graph,
    order: Order,
    walker: Walker<'a>,
    /// The orders found so far. That of a class with one base is not stored, so that a chain takes linear room.
    orders: Vec<Option<Vec<Node>>>,
    scratch: Vec<u32>,
    budget: Budget,
}

impl<'a> Resolver<'a> {
    pub fn new(graph: &'a Graph, order: Order) -> Result<Self, Error> {
        let (walker, orders, scratch) = (Walker::new(graph)?, filled(graph.size(), None)?, filled(graph.size(), 0)?);
        Ok(Self { graph, order, walker, orders, scratch, budget: Budget::default() })
    }

    /// Takes the order of a class as given, as it must be where a metaclass overrides `mro()`.
    pub fn assume(&mut self, class: Node, order: Vec<Node>) {
        self.orders[class as usize] = Some(order);
    }

    /// The class and its ancestors, in the order in which they are searched.
    pub fn linearize(mut self, class: Node) -> Result<Vec<Node>, Error> {
        self.prepare(class)?;
        self.order_of(class)
    }

    /// Fails with [`Error::NotMonotonic`] unless the order of the class keeps the order of each ancestor.
    pub fn check_monotonic(mut self, class: Node) -> Result<(), Error> {
        let ancestors = self.prepare(class)?;
        let mut positions = filled(self.graph.size(), 0)?;
        for (position, ancestor) in self.order_of(class)?.into_iter().enumerate() {
            positions[ancestor as usize] = position;
        }
        for imposed_by in ancestors {
            // What follows an only base was checked with that base.
            let order = match self.continues_in(imposed_by) {
                Some(base) => vec![imposed_by, base],
                None => self.order_of(imposed_by)?,
            };
            if let Some(pair) = order.windows(2).find(|pair| positions[pair[0] as usize] > positions[pair[1] as usize])
            {
                let broken = Constraint { before: pair[0], after: pair[1], imposed_by };
                return Err(Error::NotMonotonic { class, broken });
            }
        }
        Ok(())
    }

    /// Checks the ancestry, merges what needs merging, and returns the class and its ancestors, bases first.
    fn prepare(&mut self, class: Node) -> Result<Vec<Node>, Error> {
        let ancestors = self.walker.walk(class, Direction::LeftToRight, &self.budget)?.left;
        if matches!(self.order, Order::C3 | Order::Python22Implemented) {
            for &ancestor in &ancestors {
                if self.graph.bases(ancestor).len() > 1 && self.orders[ancestor as usize].is_none() {
                    let rest = self.merge_bases(ancestor)?;
                    self.assume(ancestor, collect([ancestor].into_iter().chain(rest))?);
                }
            }
        }
        Ok(ancestors)
    }

    fn order_of(&mut self, class: Node) -> Result<Vec<Node>, Error> {
        match self.order {
            Order::C3 | Order::Python22Implemented => collect(self.merged_order(class)),
            Order::Classic => Ok(self.walker.walk(class, Direction::LeftToRight, &self.budget)?.entered),
            // Read backwards, the walk with repeats leaves classes from right to left, and last becomes first.
            Order::Python22Documented => {
                let mut order = self.walker.walk(class, Direction::RightToLeft, &self.budget)?.left;
                order.reverse();
                Ok(order)
            }
        }
    }

    /// The only base of a class whose order is just itself and then that base's order.
    fn continues_in(&self, class: Node) -> Option<Node> {
        match (&self.orders[class as usize], self.graph.bases(class)) {
            (None, &[base]) => Some(base),
            _ => None,
        }
    }

    fn merged_order(&self, class: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(class), |&class| self.continues_in(class)).flat_map(|class| {
            let stored = self.orders[class as usize].as_deref();
            stored.is_none().then_some(class).into_iter().chain(stored.unwrap_or_default().iter().copied())
        })
    }

    fn merge_bases(&mut self, class: Node) -> Result<Vec<Node>, Error> {
        let bases = self.graph.bases(class);
        let mut lists = Vec::new();
        for &base in bases {
            append(&mut lists, self.merged_order(base), &self.budget)?;
        }
        if self.order == Order::Python22Implemented {
            return python22::merge(&lists, &mut self.scratch);
        }
        let inherited = lists.len();
        append(&mut lists, bases.iter().copied(), &self.budget)?;
        let mut merge = Merge::new(&lists, &mut self.scratch)?;
        if let Some(order) = merge.run()? {
            return Ok(order);
        }
        let mut cycle = Vec::new();
        for Link { list, before, after } in merge.shortest_cycle(&self.budget)? {
            let imposed_by = bases.get(list).map_or(Ok(class), |&base| self.origin(base, before, after))?;
            push(&mut cycle, Constraint { before, after, imposed_by })?;
        }
        let suggestion = self.suggest(bases, &lists[..inherited])?;
        Err(Error::Conflict(Conflict { class, cycle, suggestion }))
    }

    /// Follows a constraint in the order of `class` up to the ancestor that introduced it.
    fn origin(&self, mut class: Node, before: Node, after: Node) -> Result<Node, Error> {
        'climb: while class != before {
            if let Some(base) = self.continues_in(class) {
                self.budget.spend(1)?;
                class = base;
                continue;
            }
            for &base in self.graph.bases(class) {
                let mut steps = 0;
                let order = self.merged_order(base).inspect(|_| steps += 1);
                let inherited = order.skip_while(|&other| other != before).skip(1).any(|other| other == after);
                self.budget.spend(steps)?;
                if inherited {
                    class = base;
                    continue 'climb;
                }
            }
            break;
        }
        Ok(class)
    }

    /// Some order of the bases works exactly if their own orders merge, and then the order in that merge does.
    fn suggest(&mut self, bases: &[Node], their_orders: &[Node]) -> Result<Option<Vec<Node>>, Error> {
        let Some(merged) = Merge::new(their_orders, &mut self.scratch)?.run()? else { return Ok(None) };
        for (position, class) in (0..).zip(merged) {
            self.scratch[class as usize] = position;
        }
        let mut bases = collect(bases.iter().copied())?;
        bases.sort_unstable_by_key(|&base| self.scratch[base as usize]);
        Ok(Some(bases))
    }
}

fn append(lists: &mut Vec<Node>, list: impl Iterator<Item = Node>, budget: &Budget) -> Result<(), Error> {
    let start = lists.len();
    list.chain([END]).try_for_each(|class| push(lists, class))?;
    budget.spend(lists.len() - start)
}
