//! The C3 merge: take the first head of a list that is in no list's tail, until nothing is left.
//!
//! Counting each class's occurrences in tails, and keeping the free heads in a heap, makes it O(n log n).

use super::limits::{Budget, collect, filled, push, with_room};
use super::{Error, Node};
use std::{cmp::Reverse, collections::BinaryHeap};

/// Follows each list.
pub(super) const END: Node = Node::MAX;

/// An index into the lists. A class goes by its first place, which is also its priority.
type Place = u32;

/// One step of a cycle: the list of this index has `before` ahead of `after`.
pub struct Link {
    pub list: usize,
    pub before: Node,
    pub after: Node,
}

#[derive(Clone, Default)]
struct Entry {
    /// The first place of the same class.
    first: Place,
    /// Another place of the same class: from `first`, these lead through all of them. 0 ends the chain.
    again: Place,
    /// At a first place: how many of the class's places are still in a tail.
    in_tails: u32,
    /// At a first place: whether the class has left the lists.
    taken: bool,
    is_head: bool,
}

pub struct Merge<'a> {
    lists: &'a [Node],
    entries: Vec<Entry>,
    free: BinaryHeap<Reverse<Place>>,
    remaining: usize,
}

impl<'a> Merge<'a> {
    /// `lists` lie end to end, each followed by [`END`]. `scratch` has a place for each class, with any content.
    pub fn new(lists: &'a [Node], scratch: &mut [u32]) -> Result<Self, Error> {
        let mut entries = filled(lists.len(), Entry::default())?;
        let mut remaining = 0;
        for (place, &class) in (0..).zip(lists).filter(|&(_, &class)| class != END) {
            let first = &mut scratch[class as usize];
            if *first < place && lists[*first as usize] == class {
                entries[place as usize].again = std::mem::replace(&mut entries[*first as usize].again, place);
            } else {
                *first = place;
                remaining += 1;
            }
            entries[place as usize].first = *first;
            entries[*first as usize].in_tails += 1;
        }
        let mut merge = Self { lists, entries, free: with_room(remaining)?.into(), remaining };
        for start in (0..lists.len()).filter(|&place| place == 0 || lists[place - 1] == END) {
            merge.advance_to(start);
        }
        Ok(merge)
    }

    /// The merged order, or `None` if the lists contradict each other.
    pub fn run(&mut self) -> Result<Option<Vec<Node>>, Error> {
        let mut order = with_room(self.remaining)?;
        order.extend(std::iter::from_fn(|| self.take_free()));
        Ok((self.remaining == 0).then_some(order))
    }

    fn take_free(&mut self) -> Option<Node> {
        let Reverse(first) = self.free.pop()?;
        self.take(first as usize);
        Some(self.lists[first as usize])
    }

    fn take(&mut self, first: usize) {
        self.entries[first].taken = true;
        self.remaining -= 1;
        let mut next = Some(first);
        while let Some(place) = next {
            if std::mem::take(&mut self.entries[place].is_head) {
                self.advance_to(place + 1);
            }
            next = self.next_place(place);
        }
    }

    /// Makes the first class from `start` on that is not yet taken the head of its list.
    fn advance_to(&mut self, start: usize) {
        let Some(place) = self.rest_of_list(start).find(|&place| !self.entries[self.first(place)].taken) else {
            return;
        };
        self.entries[place].is_head = true;
        let first = self.first(place);
        self.entries[first].in_tails -= 1;
        if self.entries[first].in_tails == 0 {
            self.free.push(Reverse(first as Place));
        }
    }

    fn first(&self, place: usize) -> usize {
        self.entries[place].first as usize
    }

    fn next_place(&self, place: usize) -> Option<usize> {
        Some(self.entries[place].again as usize).filter(|&again| again != 0)
    }

    fn rest_of_list(&self, start: usize) -> impl Iterator<Item = usize> {
        (start..).take_while(|&place| self.lists[place] != END)
    }

    /// After [`Self::run`] failed: a cycle of as few links as there can be.
    ///
    /// It searches from a blocked head, removes that class by force and lets the merge go on. A class on a cycle
    /// never becomes free, so each cycle is searched while it is still whole.
    pub fn shortest_cycle(mut self, budget: &Budget) -> Result<Vec<Link>, Error> {
        let mut search = Search { marks: filled(self.lists.len(), Mark::default())?, round: 0 };
        let mut shortest: Option<Vec<(usize, usize)>> = None;
        for place in 0..self.lists.len() {
            let to_beat = shortest.as_ref().map_or(usize::MAX, Vec::len);
            if to_beat <= 2 {
                break;
            }
            if self.entries[place].is_head {
                let first = self.first(place);
                shortest = search.cycle_through(&self, first, to_beat, budget)?.or(shortest);
                self.take(first);
                while self.take_free().is_some() {}
            }
        }
        let ends = collect((0..self.lists.len()).filter(|&place| self.lists[place] == END))?;
        let links = shortest.into_iter().flatten().map(|(from, to)| Link {
            list: ends.partition_point(|&end| end < from),
            before: self.lists[from],
            after: self.lists[to],
        });
        collect(links)
    }
}

/// A breadth-first search in which one step leads from a class to any that follows it in some list.
struct Search {
    marks: Vec<Mark>,
    round: u32,
}

#[derive(Clone, Default)]
struct Mark {
    /// The last round that read this place, and with it the rest of its list.
    read: u32,
    /// At a first place: the last round that reached the class, and the place from which it did.
    reached: u32,
    from: Place,
}

impl Search {
    /// A shortest cycle through the class at `start`, as pairs of places, if it has fewer than `to_beat` links.
    fn cycle_through(
        &mut self,
        merge: &Merge,
        start: usize,
        to_beat: usize,
        budget: &Budget,
    ) -> Result<Option<Vec<(usize, usize)>>, Error> {
        self.round += 1;
        let mut level = vec![start];
        for _ in 1..to_beat {
            let classes = std::mem::take(&mut level).into_iter();
            for from in classes.flat_map(|first| std::iter::successors(Some(first), |&at| merge.next_place(at))) {
                budget.spend(1)?;
                for to in merge.rest_of_list(from + 1) {
                    if std::mem::replace(&mut self.marks[to].read, self.round) == self.round {
                        break;
                    }
                    budget.spend(1)?;
                    let first = merge.first(to);
                    if first == start {
                        return self.trace(merge, from, start).map(Some);
                    }
                    let mark = &mut self.marks[first];
                    if !merge.entries[first].taken && mark.reached != self.round {
                        (mark.reached, mark.from) = (self.round, from as Place);
                        push(&mut level, first)?;
                    }
                }
            }
            if level.is_empty() {
                break;
            }
        }
        Ok(None)
    }

    fn trace(&self, merge: &Merge, last: usize, start: usize) -> Result<Vec<(usize, usize)>, Error> {
        let earlier = |&(from, _): &(usize, usize)| {
            let first = merge.first(from);
            (first != start).then(|| (self.marks[first].from as usize, first))
        };
        let mut cycle = collect(std::iter::successors(Some((last, start)), earlier))?;
        cycle.reverse();
        Ok(cycle)
    }
}
