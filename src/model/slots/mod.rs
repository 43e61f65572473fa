//! The slot table, which says everything about a slot, and the rules for a type that is built from slots.

mod entries;
pub mod ids;
mod method;
mod outline;
mod shape;
mod table;

use super::Mistake;
pub use entries::{Entries, Member, OFFSET_MEMBERS, c_string};
pub use method::{Method, as_static};
pub use outline::{Outline, TR_METH_FUNCTION};
pub(crate) use shape::{Proposal, Shape, flag};
pub use table::SLOTS;

#[derive(Debug)]
pub struct Slot {
    pub id: u32,
    /// As CPython spells it: `nb_add`.
    pub name: &'static str,
    /// `None` for a slot that holds data.
    pub function: Option<Function>,
}

#[derive(Debug)]
pub struct Function {
    pub prototype: Prototype,
    /// The special methods that the slot implements. An operator's reflected form comes second.
    pub dunders: &'static [&'static str],
    pub instead: Instead,
    /// The `TypeError` of a type that has no answer. `{0}` and `{1}` stand for the types of the first two arguments.
    pub error: &'static str,
}

/// What answers for a slot that a type leaves empty.
#[derive(Clone, Copy, Debug)]
pub enum Instead {
    Nothing,
    /// The function in this other slot, if the type has one.
    Sibling(u32),
    /// What Python itself would do. If slots are listed, that takes one of them.
    Generic(&'static [u32]),
}

/// A slot function's C type, by CPython's name for it without `func` or `proc`. A `hashfunc` is a `Len`, and an
/// `initproc` an `ObjObjArg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prototype {
    Unary,
    Binary,
    Ternary,
    Inquiry,
    Len,
    SsizeArg,
    SsizeObjArg,
    ObjObj,
    ObjObjArg,
    RichCmp,
    GetAttr,
    SetAttr,
    New,
    Alloc,
    Vectorcall,
    Destructor,
    Free,
    Traverse,
    Send,
    GetBuffer,
    ReleaseBuffer,
}

/// CPython numbers its own slots from 1, and has not come near this.
const CPYTHON_IDS: std::ops::Range<u32> = 1..200;

impl Slot {
    /// The position in [`SLOTS`] of an id that is known to be there.
    pub const fn index(id: u32) -> usize {
        id.wrapping_sub(SLOTS[0].id) as usize
    }

    pub fn find(id: u32) -> Option<&'static Self> {
        SLOTS.get(Self::index(id))
    }

    /// The first slot that implements a special method.
    pub fn with_dunder(name: &str) -> Option<&'static Self> {
        /// For each hash, the slots that have such a name, as bits.
        static CANDIDATES: [u128; 64] = {
            let (mut candidates, mut slot) = ([0; 64], 0);
            while slot < SLOTS.len() {
                let mut names = SLOTS[slot].dunders();
                while let [name, rest @ ..] = names {
                    candidates[hash(name)] |= 1 << slot;
                    names = rest;
                }
                slot += 1;
            }
            candidates
        };
        const fn hash(name: &str) -> usize {
            match *name.as_bytes() {
                [b'_', b'_', first, .., last, b'_', b'_'] => (first as usize * 7 + last as usize + name.len()) % 63 + 1,
                _ => 0,
            }
        }
        let without_lowest = |bits: &u128| Some(bits & bits.wrapping_sub(1));
        let candidates = std::iter::successors(Some(CANDIDATES[hash(name)]), without_lowest);
        let mut slots = candidates.take_while(|&bits| bits != 0).map(|bits| &SLOTS[bits.trailing_zeros() as usize]);
        slots.find(|slot| slot.dunders().contains(&name))
    }

    pub const fn dunders(&self) -> &'static [&'static str] {
        if let Some(function) = &self.function { function.dunders } else { &[] }
    }

    /// Takes `TR_SLOT_OPTIONAL` off an id. It is a whole pattern of bits, so that a wild id is not taken for optional.
    pub fn split_optional(id: u32) -> (u32, bool) {
        if id & !0xffff == ids::TR_SLOT_OPTIONAL { (id & 0xffff, true) } else { (id, false) }
    }

    pub fn require(id: u32) -> Result<&'static Self, Mistake> {
        match Self::find(id) {
            Some(slot) => Ok(slot),
            None if CPYTHON_IDS.contains(&id) => refuse!(
                "unknown slot {id}, which looks like one of CPython's own ids",
                "write it in capitals, as in PY_TP_REPR for Py_tp_repr"
            ),
            None => refuse!("unknown slot {id}", "use one of the PY_* ids, or upgrade typereg if it is a newer one"),
        }
    }

    /// As the author writes it: `PY_NB_ADD`.
    pub fn constant(&self) -> String {
        format!("PY_{}", self.name.to_uppercase())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SlotSet(u128);

const _: () = assert!(SLOTS.len() <= u128::BITS as usize);

impl SlotSet {
    pub fn contains(self, id: u32) -> bool {
        self.0 >> Slot::index(id) & 1 != 0
    }

    pub fn insert(&mut self, id: u32) {
        self.0 |= 1 << Slot::index(id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_at_its_id_and_has_its_name() {
        let ids = include_str!("ids.rs");
        for (index, slot) in SLOTS.iter().enumerate() {
            assert_eq!(Slot::index(slot.id), index);
            assert!(ids.contains(&format!("const {}: u32 = {};", slot.constant(), slot.id)), "{}", slot.name);
        }
        assert_eq!(ids.matches("const PY_").count(), SLOTS.len());
    }

    #[test]
    fn a_sibling_has_the_same_prototype() {
        for function in SLOTS.iter().filter_map(|slot| slot.function.as_ref()) {
            if let Instead::Sibling(id) = function.instead {
                assert_eq!(SLOTS[Slot::index(id)].function.as_ref().unwrap().prototype, function.prototype);
            }
        }
    }

    #[test]
    fn only_a_slot_that_always_has_an_answer_lacks_an_error() {
        for function in SLOTS.iter().filter_map(|slot| slot.function.as_ref()) {
            assert_eq!(function.error.is_empty(), matches!(function.instead, Instead::Generic([])));
        }
    }
}
