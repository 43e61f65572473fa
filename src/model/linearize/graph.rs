//! Classes and their bases, and the depth-first walk over them.

use super::Error;
use super::limits::{Budget, MAX_CLASSES, collect, filled, push};

/// A class, numbered from 0 in the order of addition.
pub type Node = u32;

/// A base may be added after its subclass, so nothing is checked until a walk reaches it.
#[derive(Default)]
pub struct Graph {
    classes: Vec<Class>,
}

struct Class {
    name: String,
    bases: Vec<Node>,
}

impl Graph {
    pub fn add(&mut self, name: &str, bases: &[Node]) -> Result<Node, Error> {
        Self::check_count(bases.len().max(self.size() + 1))?;
        let mut class = Class { name: String::new(), bases: collect(bases.iter().copied())? };
        class.name.try_reserve_exact(name.len())?;
        class.name.push_str(name);
        push(&mut self.classes, class)?;
        Ok(self.size() as Node - 1)
    }

    /// Refuses a number of classes or of bases that is past the limit.
    pub fn check_count(count: usize) -> Result<(), Error> {
        if count > MAX_CLASSES { Err(Error::TooManyClasses) } else { Ok(()) }
    }

    pub fn size(&self) -> usize {
        self.classes.len()
    }

    pub(super) fn name(&self, class: Node) -> &str {
        &self.classes[class as usize].name
    }

    pub(super) fn bases(&self, class: Node) -> &[Node] {
        &self.classes[class as usize].bases
    }
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    LeftToRight,
    RightToLeft,
}

/// A class and each of its ancestors, once.
#[derive(Default)]
pub(super) struct Walk {
    pub entered: Vec<Node>,
    /// Each class comes after all of its bases.
    pub left: Vec<Node>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Ahead,
    Inside,
    Over,
}

/// Walks one graph many times, each time at a cost that depends only on what it reaches.
pub(super) struct Walker<'a> {
    graph: &'a Graph,
    visits: Vec<Visit>,
    /// The class whose bases were last seen to include this one.
    listed_by: Vec<Option<Node>>,
}

impl<'a> Walker<'a> {
    pub fn new(graph: &'a Graph) -> Result<Self, Error> {
        Ok(Self { graph, visits: filled(graph.size(), Visit::Ahead)?, listed_by: filled(graph.size(), None)? })
    }

    /// After an error the walker must not be used again.
    pub fn walk(&mut self, start: Node, direction: Direction, budget: &Budget) -> Result<Walk, Error> {
        if start as usize >= self.graph.size() {
            return Err(Error::UnknownClass(start));
        }
        let mut walk = Walk::default();
        // Each class that the walk is inside, and how many of its bases it has followed.
        let mut path: Vec<(Node, usize)> = Vec::new();
        let mut next = Some(start);
        loop {
            match next.map(|class| (class, self.visits[class as usize])) {
                Some((class, Visit::Ahead)) => {
                    budget.spend(1 + self.graph.bases(class).len())?;
                    self.check_bases(class)?;
                    self.visits[class as usize] = Visit::Inside;
                    push(&mut walk.entered, class)?;
                    push(&mut path, (class, 0))?;
                }
                Some((class, Visit::Inside)) => {
                    let circle = path.iter().map(|step| step.0).skip_while(|&outer| outer != class);
                    return Err(Error::Circular(collect(circle)?));
                }
                Some((_, Visit::Over)) | None => {}
            }
            let Some((class, followed)) = path.last_mut() else { break };
            let mut bases = self.graph.bases(*class).iter();
            next = match direction {
                Direction::LeftToRight => bases.nth(*followed).copied(),
                Direction::RightToLeft => bases.nth_back(*followed).copied(),
            };
            *followed += 1;
            if next.is_none() {
                self.visits[*class as usize] = Visit::Over;
                push(&mut walk.left, *class)?;
                path.pop();
            }
        }
        for &class in &walk.entered {
            self.visits[class as usize] = Visit::Ahead;
            self.listed_by[class as usize] = None;
        }
        Ok(walk)
    }

    fn check_bases(&mut self, class: Node) -> Result<(), Error> {
        for &base in self.graph.bases(class) {
            let listed_by = self.listed_by.get_mut(base as usize).ok_or(Error::UnknownBase { class, base })?;
            if listed_by.replace(class) == Some(class) {
                return Err(Error::RepeatedBase { class, base });
            }
        }
        Ok(())
    }
}
