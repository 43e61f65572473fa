//! Ready: checking a builder, and making its type.

use super::builder::{Builder, NO_FLAGS};
use super::{PLACES, address, ancestry::Ancestry, derived, function_of, place, record::Record};
use crate::host::slots::Suite;
use crate::host::spec::{self, Spec};
use crate::host::{Caught, Object, Owned, PyResult, Raised, TypeObject, exception, ffi, field, fill, intern};
use crate::model::slots::{Member, OFFSET_MEMBERS, Proposal, Shape, c_string, flag};
use crate::model::{Mistake, SLOTS, SlotSet, slots::ids::*};
use crate::runtime::store::{Failure, optional_text};
use std::mem::{forget, take};
use std::ptr::null;

impl Builder {
    /// Returns the blank, now a static type, or a new reference to a heap type.
    pub(super) fn finish(&mut self, depth: u32) -> Result<*mut ffi::PyTypeObject, Failure> {
        match self.failure.take().map_or_else(|| self.build(depth), Err) {
            Err(Failure::Mistake(mistake)) => {
                self.failure = Some(mistake.clone().into());
                // A typed method names its own type.
                let is_named = mistake.is_within(&format!("type '{}'", self.name));
                Err(if is_named { mistake } else { mistake.within("type", &self.name) }.into())
            }
            outcome => outcome,
        }
    }

    pub(super) fn finish_in_place(&mut self, depth: u32) -> Result<(), Failure> {
        if self.failure.is_none() && (self.is_heap || self.blank.has(flag::HEAPTYPE)) {
            let problem = "a heap type is a new object, so it cannot be finished where its builder stands";
            let mistake = Mistake::new(problem, "call PyType_Ready(&pointer), with the &, before using it");
            return Err(mistake.within("type", &self.name).into());
        }
        self.finish(depth).map(drop)
    }

    fn build(&mut self, depth: u32) -> Result<*mut ffi::PyTypeObject, Failure> {
        self.absorb_assignments()?;
        let ancestry = Ancestry::of(self, depth)?;
        let (flags, mut record) = self.plan(&ancestry)?;
        let blank = &self.blank;
        let preset = blank.take_dict();
        let made = if self.is_heap { self.make_heap(&ancestry, flags) } else { self.make_static(&ancestry, flags) };
        if !blank.has(flag::READY) {
            fill!(blank.tp_name = null());
        }
        let made = match made {
            Ok(made) => made,
            Err(raised) => return Err(Self::refused(raised, record)),
        };
        let class = TypeObject::expect(&made);
        if field!(blank.tp_basicsize) < 0 {
            record.fields.iter_mut().for_each(|offset| *offset += spec::added_fields_offset(class));
        }
        record.attach(class)?;
        preset.map(|preset| class.define_all(&preset)).transpose()?;
        for (name, value) in take(&mut self.attributes) {
            class.define(&*intern(&name)?, &value)?;
        }
        take(&mut self.joined).install(class, &self.name, self.module.as_deref())?;
        Ok(if self.is_heap { made.into_ptr().cast() } else { class.raw() })
    }

    /// Takes in what the author assigned to the fields, as to those of a static struct.
    fn absorb_assignments(&mut self) -> Result<(), Failure> {
        let blank = &self.blank;
        Suite::ALL.into_iter().for_each(|suite| blank.adopt(suite));
        self.is_heap |= blank.has(flag::HEAPTYPE);
        blank.set_flags(blank.flags() & !flag::HEAPTYPE);
        let name = field!(blank.tp_name);
        fill!(blank.tp_name = null());
        let (methods, members, getsets) = (field!(blank.tp_methods), field!(blank.tp_members), field!(blank.tp_getset));
        // SAFETY: each field is NULL, or what CPython would expect there.
        unsafe {
            if let Some(name) = optional_text(name, "type name")? {
                self.name = name.into();
            }
            self.add_tables(methods, members, getsets)
        }
    }

    /// Checks everything, and fills in the rest of the blank. Returns the flags, and what the blank now points into.
    fn plan(&mut self, ancestry: &Ancestry) -> Result<(u64, Record), Failure> {
        let (mut own, base) = (shape(&self.blank), ancestry.base());
        let has_conveniences = own.flags == NO_FLAGS;
        own.flags = if has_conveniences { flag::BASETYPE } else { own.flags & !NO_FLAGS };
        own.flags |= if self.is_heap { flag::HEAPTYPE } else { 0 };
        self.check_support(&own, has_conveniences)?;
        self.settle_offsets(&mut own)?;
        if own.dict_offset == 0 && !own.has(flag::MANAGED_DICT) {
            ancestry.check_dicts()?;
        }

        let (members, base_name, header) = (&self.entries.members, &base.name(), size_of::<ffi::PyObject>() as isize);
        let mut proposal = Proposal { own, members, base: shape(base), base_name, header };
        proposal.check_layout()?;
        let (derived, fields) =
            if has_conveniences { derived::install(&self.blank, base, &mut proposal)? } else { Default::default() };
        proposal.check_flags()?;
        self.complete_collection(&proposal, base)?;

        let (blank, flags) = (&self.blank, proposal.own.flags);
        // SAFETY: the field is NULL or a text.
        let doc = unsafe { optional_text(field!(blank.tp_doc), "docstring") }?.map(c_string);
        let mut tables = take(&mut self.tables);
        fill!(blank.tp_doc = tables.keep(doc));
        fill!(blank.tp_name = tables.keep(Some(c_string(&self.name))));
        tables.install(take(&mut self.entries), blank);
        Ok((flags, Record { own: own.slots, derived, fields, _tables: tables }))
    }

    fn check_support(&self, own: &Shape, has_conveniences: bool) -> Result<(), Mistake> {
        let mut offset_members = self.entries.members.iter().filter(|member| member.gives_offset().is_some());
        let has_offsets = own.weaklist_offset != 0 || own.dict_offset != 0 || own.vectorcall_offset != 0;
        let allows = |member: &Member| member.is_relative() && spec::HAS_RELATIVE_OFFSETS && !has_conveniences;
        if own.size < 0 && !spec::HAS_OPAQUE_LAYOUTS {
            refuse!("a negative size needs Python 3.12", "pass sizeof a struct that starts with the base's");
        } else if own.has(flag::MANAGED_DICT | flag::MANAGED_WEAKREF) && !spec::HAS_OPAQUE_LAYOUTS {
            refuse!("the Py_TPFLAGS_MANAGED_* flags need Python 3.12", "register an offset instead");
        } else if own.size < 0 && (has_offsets || !offset_members.all(allows)) {
            refuse!(
                "a type with a negative size has no fixed offsets",
                "use the Py_TPFLAGS_MANAGED_* flags or, from Python 3.14, PY_TP_FLAGS and a Py_RELATIVE_OFFSET member"
            );
        } else if self.token != 0 && !self.is_heap {
            refuse!("only a heap type has a PY_TP_TOKEN", "register PY_TP_MODULE or Py_TPFLAGS_HEAPTYPE");
        }
        Ok(())
    }

    /// An offset may be given as a slot or as a member. A static type wants the one, and a spec the other.
    fn settle_offsets(&mut self, own: &mut Shape) -> Result<(), Mistake> {
        let members = &mut self.entries.members;
        let offsets = [&mut own.weaklist_offset, &mut own.dict_offset, &mut own.vectorcall_offset];
        for ((_, name), offset) in OFFSET_MEMBERS.into_iter().zip(offsets) {
            match members.iter().find(|member| *member.name == *name) {
                Some(member) if *offset == 0 || *offset == member.offset => *offset = member.offset,
                Some(_) => {
                    let name = name.to_string_lossy();
                    refuse!("the member '{name}' and its slot give different offsets", "keep one of them")
                }
                None if *offset != 0 => members.push(Member::for_offset(name, *offset)),
                None => {}
            }
        }
        if !self.is_heap {
            let blank = &self.blank;
            members.retain(|member| member.gives_offset().is_none());
            fill!(blank.tp_weaklistoffset = own.weaklist_offset);
            fill!(blank.tp_dictoffset = own.dict_offset);
            fill!(blank.tp_vectorcall_offset = own.vectorcall_offset);
        }
        Ok(())
    }

    fn complete_collection(&self, proposal: &Proposal, base: &TypeObject) -> Result<(), Mistake> {
        let free = function_of(&self.blank, PY_TP_FREE);
        if proposal.is_collected() && free == address!(ffi::PyObject_Free) {
            refuse!("the type is collected, but PY_TP_FREE is for objects that are not", "use PyObject_GC_Del");
        } else if !proposal.is_collected() && free == address!(ffi::PyObject_GC_Del) {
            refuse!("PY_TP_FREE is for collected objects", "add Py_TPFLAGS_HAVE_GC, or use PyObject_Free");
        }
        // CPython lets a type inherit these only if it does not set the flag itself.
        if proposal.own.has(flag::HAVE_GC) && function_of(&self.blank, PY_TP_TRAVERSE) == 0 {
            for id in [PY_TP_TRAVERSE, PY_TP_CLEAR].into_iter().filter(|&id| function_of(&self.blank, id) == 0) {
                self.blank.set_function(place(id), function_of(base, id));
            }
        }
        Ok(())
    }

    fn make_static(&self, ancestry: &Ancestry, flags: u64) -> PyResult<Owned> {
        let (blank, base) = (&self.blank, ancestry.base());
        let metaclass = ancestry.metaclass().unwrap_or(TypeObject::of(base));
        forget(metaclass.has(flag::HEAPTYPE).then(|| Object::to_owned(metaclass)));
        blank.set_metaclass(metaclass);
        blank.set_flags(flags);
        fill!(blank.tp_base = base.raw());
        // With a metaclass, CPython compares layouts before it has inherited the size.
        fill!(blank.tp_basicsize = field!(blank.tp_basicsize).max(field!(base.tp_basicsize)));
        fill!(blank.tp_bases = ancestry.bases.clone().into_ptr());
        blank.ready().map(|()| Object::to_owned(blank))
    }

    fn make_heap(&self, ancestry: &Ancestry, flags: u64) -> PyResult<Owned> {
        let (blank, bases, module, metaclass) =
            (&self.blank, &ancestry.bases, self.module.as_deref(), ancestry.metaclass());
        Spec { blank, flags, bases, module, metaclass, token: self.token }.create(PLACES.into_iter().flatten())
    }

    /// Names the type in CPython's own `TypeError`, which comes before anything points into the record. After any
    /// other failure a half-made type may be left behind, so the record has to stay.
    fn refused(raised: Raised, record: Record) -> Failure {
        if !raised.is(exception!(PyExc_TypeError)) {
            forget(record);
            return raised.into();
        }
        let reason = Caught::take().ok_or(raised).and_then(|caught| Ok(caught.value().str()?.text()?.to_owned()));
        reason.map_or_else(Failure::from, |reason| {
            let problem = format!("CPython refuses it ({})", reason.trim_end_matches('.'));
            Mistake::new(problem, "check its bases and its metaclass").into()
        })
    }
}

fn shape(class: &TypeObject) -> Shape {
    let mut slots = SlotSet::default();
    let functions = SLOTS.iter().filter(|slot| slot.function.is_some());
    functions.filter(|slot| function_of(class, slot.id) != 0).for_each(|slot| slots.insert(slot.id));
    Shape {
        size: field!(class.tp_basicsize),
        item_size: field!(class.tp_itemsize),
        weaklist_offset: field!(class.tp_weaklistoffset),
        dict_offset: field!(class.tp_dictoffset),
        vectorcall_offset: field!(class.tp_vectorcall_offset),
        flags: class.flags(),
        slots,
    }
}
