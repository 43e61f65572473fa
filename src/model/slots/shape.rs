//! Whether a type's sizes, offsets, flags and slots agree with each other and with its base.

use super::{SLOTS, Slot, SlotSet, entries::Member, ids::*};
use crate::model::Mistake;
use rustc_hash::FxHashSet;

/// CPython's `Py_TPFLAGS_*`. Each has had the one value since it appeared.
pub(crate) mod flag {
    pub(crate) const MANAGED_WEAKREF: u64 = 1 << 3;
    pub(crate) const MANAGED_DICT: u64 = 1 << 4;
    pub(crate) const SEQUENCE: u64 = 1 << 5;
    pub(crate) const MAPPING: u64 = 1 << 6;
    pub(crate) const HEAPTYPE: u64 = 1 << 9;
    pub(crate) const BASETYPE: u64 = 1 << 10;
    pub(crate) const HAVE_VECTORCALL: u64 = 1 << 11;
    pub(crate) const READY: u64 = 1 << 12;
    pub(crate) const READYING: u64 = 1 << 13;
    pub(crate) const HAVE_GC: u64 = 1 << 14;
    pub(crate) const METHOD_DESCRIPTOR: u64 = 1 << 17;
    pub(crate) const ITEMS_AT_END: u64 = 1 << 23;
    pub(crate) const TYPE_SUBCLASS: u64 = 1 << 31;
    /// `Py_TPFLAGS_LONG_SUBCLASS` and its like.
    pub(crate) const BUILTIN_SUBCLASS: u64 = 0xff << 24;
    /// Those that only the interpreter may set: static builtin, inline values, and the two above.
    pub(crate) const INTERNAL: u64 = 1 << 1 | 1 << 2 | READY | READYING | !0xffff_ffff;
}

const POINTER: isize = size_of::<usize>() as isize;
/// A `PyType_Spec` holds sizes as `int`.
const MAX_SIZE: isize = i32::MAX as isize;

/// What the rules need to know of a type or of its base.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    /// 0 inherits the base's size. A negative size adds that many bytes to a base of unknown size.
    pub size: isize,
    pub item_size: isize,
    pub weaklist_offset: isize,
    pub dict_offset: isize,
    pub vectorcall_offset: isize,
    pub flags: u64,
    /// The function slots that are filled.
    pub slots: SlotSet,
}

impl Shape {
    pub fn has(&self, flags: u64) -> bool {
        self.flags & flags != 0
    }
}

/// A type that is about to be made.
pub struct Proposal<'a> {
    pub own: Shape,
    pub members: &'a [Member],
    /// The base whose layout it extends.
    pub base: Shape,
    pub base_name: &'a str,
    /// `sizeof(PyObject)`
    pub header: isize,
}

impl Proposal<'_> {
    pub fn is_collected(&self) -> bool {
        let traverses = self.own.slots.contains(PY_TP_TRAVERSE) || self.own.slots.contains(PY_TP_CLEAR);
        self.own.has(flag::HAVE_GC) || (self.base.has(flag::HAVE_GC) && !traverses)
    }

    pub fn check_layout(&self) -> Result<(), Mistake> {
        self.check_sizes()?;
        self.check_offsets()?;
        let mut members = self.members.iter().filter(|member| member.gives_offset().is_none());
        members.try_for_each(|it| self.check_member(it).map_err(|why| it.blame(why)))
    }

    fn check_sizes(&self) -> Result<(), Mistake> {
        let Self { own: Shape { size, item_size, .. }, base: Shape { size: base_size, .. }, base_name, header, .. } =
            *self;
        if !(-MAX_SIZE..=MAX_SIZE).contains(&size) {
            refuse!("the size {size} is beyond the limit of {MAX_SIZE} bytes", "pass sizeof the instance struct");
        } else if !(0..=MAX_SIZE).contains(&item_size) {
            refuse!("PY_TP_ITEMSIZE is {item_size}", "pass sizeof one item");
        } else if size < 0 && !self.own.has(flag::HEAPTYPE) {
            refuse!("the size {size} is negative, which only a heap type's may be", "pass sizeof the instance struct");
        } else if (1..header).contains(&size) {
            refuse!(
                "the size {size} is too small for an object, whose header takes {header} bytes",
                "start the struct with PyObject_HEAD, and pass its sizeof"
            );
        } else if (1..base_size).contains(&size) {
            refuse!(
                "the size {size} is smaller than the {base_size} bytes of the base '{base_name}'",
                "start the struct with the base's struct, or pass 0 to add no field"
            );
        } else if item_size > 0 && size >= 0 && self.end() < header + POINTER {
            refuse!("PY_TP_ITEMSIZE is set, but the struct has no item count", "start it with PyObject_VAR_HEAD");
        }
        Ok(())
    }

    /// Where the fields end. With a negative size, offsets count from the end of the base.
    fn end(&self) -> isize {
        if self.own.size == 0 { self.base.size } else { self.own.size.abs() }
    }

    fn has_items(&self) -> bool {
        self.own.item_size > 0 || self.base.item_size > 0
    }

    fn check_field(&self, offset: isize, size: isize, end: isize) -> Result<(), Mistake> {
        if offset < 0 || offset > end - size {
            let end = self.end();
            refuse!(
                "{size} bytes at offset {offset} lie outside the struct, which has {end}",
                "pass offsetof a field of the struct whose sizeof was given to Setup"
            );
        } else if self.own.size >= 0 && offset < self.header {
            refuse!(
                "the offset {offset} lies in the object's header",
                "start the struct with PyObject_HEAD, and pass offsetof a field"
            );
        }
        Ok(())
    }

    fn check_offsets(&self) -> Result<(), Mistake> {
        let Shape { weaklist_offset, dict_offset, vectorcall_offset, .. } = self.own;
        // A variable-size object may keep its dict behind its items, and count from there.
        let from_end = self.has_items() && (self.header - self.end()..0).contains(&dict_offset);
        let offsets = [
            (PY_TP_WEAKLISTOFFSET, weaklist_offset),
            (PY_TP_DICTOFFSET, if from_end { 0 } else { dict_offset }),
            (PY_TP_VECTORCALL_OFFSET, vectorcall_offset),
        ];
        for (id, offset) in offsets.into_iter().filter(|&(_, offset)| offset != 0) {
            let checked = self.check_field(offset, POINTER, self.end()).and_then(|()| {
                if offset % POINTER != 0 {
                    refuse!("the offset {offset} is not that of a pointer", "pass offsetof a pointer field");
                } else if offsets.iter().any(|other| other.0 != id && other.1 == offset) {
                    refuse!("another slot has the offset {offset} too", "give each a field of its own");
                }
                Ok(())
            });
            checked.map_err(|mistake| mistake.within("slot", &SLOTS[Slot::index(id)].constant()))?;
        }
        Ok(())
    }

    fn check_member(&self, member: &Member) -> Result<(), Mistake> {
        let (offset, size, base_name) = (member.offset, member.size(), self.base_name);
        if member.is_relative() != (self.own.size < 0) {
            refuse!("Py_RELATIVE_OFFSET and a negative size go together", "use both or neither");
        } else if size == 0 {
            return Ok(());
        }
        // A member may show one of the items, as those of a named tuple do.
        self.check_field(offset, size, if self.has_items() { MAX_SIZE } else { self.end() })?;
        let hidden = [(self.base.dict_offset, c"__dict__"), (self.base.weaklist_offset, c"__weakref__")];
        let covered = hidden
            .iter()
            .find(|(at, name)| (offset + 1 - POINTER..offset + size).contains(at) && **name != *member.name);
        if let (Some((_, name)), true, 1..) = (covered, self.base.has(flag::HEAPTYPE), self.own.size) {
            let name = name.to_string_lossy();
            refuse!(
                "the offset {offset} is where the base '{base_name}' keeps {name}",
                "give the base `__slots__ = ()`, or place the fields after its __basicsize__"
            );
        }
        Ok(())
    }

    pub fn check_flags(&self) -> Result<(), Mistake> {
        let Self { own, base, base_name, .. } = self;
        let provides = |id| own.slots.contains(id) || base.slots.contains(id);
        let in_members = self.members.iter().any(|member| member.gives_offset() == Some(PY_TP_VECTORCALL_OFFSET));
        let has_offset = in_members || own.vectorcall_offset > 0 || base.vectorcall_offset > 0;
        let managed = own.has(flag::MANAGED_DICT | flag::MANAGED_WEAKREF);
        if own.has(flag::INTERNAL) {
            let bits = own.flags & flag::INTERNAL;
            refuse!("PY_TP_FLAGS has the bits {bits:#x}, which are not the author's to set", "leave them out");
        } else if own.has(flag::HAVE_GC) && !provides(PY_TP_TRAVERSE) {
            refuse!(
                "Py_TPFLAGS_HAVE_GC is set, but there is no traverse function",
                "register PY_TP_TRAVERSE, or register no PY_TP_FLAGS to have one derived from the object members"
            );
        } else if base.has(flag::HAVE_GC) && !self.is_collected() && !own.slots.contains(PY_TP_DEALLOC) {
            refuse!(
                "the base '{base_name}' is collected, but a type with its own traverse or clear does not inherit that",
                "add Py_TPFLAGS_HAVE_GC to PY_TP_FLAGS"
            );
        } else if own.has(flag::SEQUENCE) && own.has(flag::MAPPING) {
            refuse!("PY_TP_FLAGS has both Py_TPFLAGS_SEQUENCE and Py_TPFLAGS_MAPPING", "keep one of them");
        } else if own.has(flag::HAVE_VECTORCALL) && !(has_offset && provides(PY_TP_CALL)) {
            refuse!(
                "Py_TPFLAGS_HAVE_VECTORCALL is set without both an offset and a call function",
                "register PY_TP_VECTORCALL_OFFSET, and PyVectorcall_Call as PY_TP_CALL"
            );
        } else if own.has(flag::METHOD_DESCRIPTOR) && !provides(PY_TP_DESCR_GET) {
            refuse!("Py_TPFLAGS_METHOD_DESCRIPTOR is set, but instances do not bind", "register PY_TP_DESCR_GET");
        } else if own.has(flag::BUILTIN_SUBCLASS & !base.flags) {
            refuse!(
                "a Py_TPFLAGS_*_SUBCLASS flag names a builtin that the base '{base_name}' does not derive from",
                "register that builtin as PY_TP_BASE, or drop the flag"
            );
        } else if managed && !(own.has(flag::HEAPTYPE) && self.is_collected()) {
            refuse!(
                "a Py_TPFLAGS_MANAGED_* flag is set on what is not a collected heap type",
                "add Py_TPFLAGS_HEAPTYPE and Py_TPFLAGS_HAVE_GC, or register an offset instead"
            );
        } else if (own.has(flag::MANAGED_DICT) && (own.dict_offset != 0 || base.dict_offset > 0))
            || (own.has(flag::MANAGED_WEAKREF) && (own.weaklist_offset != 0 || base.weaklist_offset > 0))
        {
            refuse!("a Py_TPFLAGS_MANAGED_* flag is set, but the type or its base has that offset", "keep one of them");
        }
        Ok(())
    }

    /// The object members that this type adds to its base's struct.
    fn own_object_members(&self) -> impl Iterator<Item = &Member> {
        let start = if self.own.size < 0 { 0 } else { self.base.size };
        let is_weaklist = move |member: &Member| member.offset != 0 && member.offset == self.own.weaklist_offset;
        self.members.iter().filter(move |it| it.is_object() && it.offset >= start && !is_weaklist(it))
    }

    /// Checks that CPython's own functions for a Python class would look after each object member, once.
    pub fn check_like_python_slots(&self) -> Result<(), Mistake> {
        let (base_name, mut seen) = (self.base_name, FxHashSet::default());
        let own: FxHashSet<_> = self.own_object_members().map(|member| member.offset).collect();
        let mut check = |member: &Member| {
            if !own.contains(&member.offset) || !seen.insert(member.offset) {
                refuse!(
                    "CPython frees instances of the base '{base_name}', and would count this field twice",
                    "show it through a getset instead"
                );
            } else if !member.is_like_python_slot() {
                refuse!(
                    "CPython frees instances of the base '{base_name}', and would not release it",
                    "make it a writable T_OBJECT_EX"
                );
            }
            Ok(())
        };
        let mut members = self.members.iter().filter(|member| member.is_object());
        members.try_for_each(|member| check(member).map_err(|mistake| member.blame(mistake)))
    }

    /// The offsets of the references that derived functions look after, each once.
    pub fn owned_fields(&self) -> Result<Vec<isize>, Mistake> {
        let items_follow_base = self.base.item_size > 0 && !self.base.has(flag::ITEMS_AT_END | flag::TYPE_SUBCLASS);
        let is_fixed = |offset| !items_follow_base && offset % POINTER == 0 && offset <= self.end() - POINTER;
        let mut fields = Vec::new();
        for member in self.own_object_members() {
            if !is_fixed(member.offset) {
                let problem = "it is not an aligned field that every instance has, so its release cannot be derived";
                let mistake = Mistake::new(problem, "register PY_TP_FLAGS and write the type's own functions");
                return Err(member.blame(mistake));
            }
            fields.push(member.offset);
        }
        match self.own.dict_offset {
            0 => {}
            offset if offset < 0 || items_follow_base => refuse!(
                "PY_TP_DICTOFFSET lies among the items, so the dict's release cannot be derived",
                "register PY_TP_FLAGS and write the type's own functions"
            ),
            offset => fields.extend((offset >= self.base.size).then_some(offset)),
        }
        fields.sort_unstable();
        fields.dedup();
        Ok(fields)
    }
}
