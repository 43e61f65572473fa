//! The merge that Python 2.2 implemented, which never fails.
//!
//! Each base's order is merged into the result so far. A class that is new goes in just ahead of the earliest of
//! the known classes that follow it in the base's order, or at the end if none does.

use super::limits::{collect, with_room};
use super::{Error, Node, c3::END};

/// `lists` and `scratch` are as for [`super::c3::Merge::new`].
pub fn merge(lists: &[Node], scratch: &mut [u32]) -> Result<Vec<Node>, Error> {
    let mut result = Sequence::with_room(lists.len())?;
    for list in lists.split(|&class| class == END) {
        let mut earliest_known = LAST;
        let mut ahead_of = LAST;
        for &class in list.iter().rev() {
            let item = scratch[class as usize] as usize;
            if result.items.get(item).is_none_or(|known| known.class != class) {
                ahead_of = result.insert(class, ahead_of);
                scratch[class as usize] = ahead_of as u32;
            } else if result.items[item].rank < result.items[earliest_known].rank {
                (earliest_known, ahead_of) = (item, item);
            }
        }
    }
    let items = std::iter::successors(Some(&result.items[FIRST]), |item| Some(&result.items[item.next as usize]));
    collect(items.skip(1).map(|item| item.class).take_while(|&class| class != END))
}

/// A linked list whose items compare by position in constant time, since their ranks rise along it.
struct Sequence {
    items: Vec<Item>,
}

#[derive(Clone, Copy)]
struct Item {
    class: Node,
    previous: u32,
    next: u32,
    rank: u64,
}

/// The two items that enclose all others.
const FIRST: usize = 0;
const LAST: usize = 1;

impl Sequence {
    fn with_room(count: usize) -> Result<Self, Error> {
        let mut items = with_room(count + 2)?;
        items.extend([0, u64::MAX].map(|rank| Item { class: END, previous: FIRST as u32, next: LAST as u32, rank }));
        Ok(Self { items })
    }

    fn insert(&mut self, class: Node, ahead_of: usize) -> usize {
        let new = self.items.len();
        let previous = std::mem::replace(&mut self.items[ahead_of].previous, new as u32);
        self.items[previous as usize].next = new as u32;
        self.items.push(Item { class, previous, next: ahead_of as u32, rank: 0 });
        self.spread_ranks(previous as usize, ahead_of);
        new
    }

    /// Ranks the one new item between `low` and `high`. Where ranks are crowded, it widens that window until n items
    /// have n * n ranks to share, which keeps the amortised cost logarithmic.
    fn spread_ranks(&mut self, mut low: usize, mut high: usize) {
        let mut gaps = 2;
        while self.items[high].rank - self.items[low].rank < gaps * gaps {
            gaps += u64::from(low != FIRST) + u64::from(high != LAST);
            (low, high) = (self.items[low].previous as usize, self.items[high].next as usize);
        }
        let gap = (self.items[high].rank - self.items[low].rank) / gaps;
        for _ in 1..gaps {
            let Item { next, rank, .. } = self.items[low];
            low = next as usize;
            self.items[low].rank = rank + gap;
        }
    }
}
