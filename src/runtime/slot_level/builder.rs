//! What the Register calls do to a builder.

use super::{join::Joined, place, tables::Tables};
use crate::host::{BlankType, Caught, Object, Owned, PyResult, TypeObject, builtin, field, fill, spec};
use crate::model::slots::{Entries, c_string, flag};
use crate::model::{Mistake, Slot, SlotSet, slots::ids::*};
use crate::runtime::store::{Failure, optional_text};
use std::ptr::null;

/// Stands in `tp_flags` until flags are given, so that an assignment of 0 shows too. CPython does not use this bit.
pub(super) const NO_FLAGS: u64 = 1 << 15;

/// Nothing is mapped at so low an address, so such a value is a number passed by mistake.
const LOWEST_ADDRESS: usize = 4096;

pub struct Builder {
    pub(super) name: String,
    /// The first one.
    pub(super) failure: Option<Failure>,
    pub(super) registered: SlotSet,
    pub(super) entries: Entries,
    pub(super) tables: Tables,
    pub(super) joined: Joined,
    pub(super) attributes: Vec<(String, Owned)>,
    /// Kept out of `tp_flags`, where it would make the collector look for a header that the builder does not have.
    pub(super) is_heap: bool,
    pub(super) module: Option<Owned>,
    pub(super) token: usize,
    /// The base and the metaclass, which the blank only borrows.
    pub(super) held: Vec<Owned>,
    /// It has no name until it is finished, so that CPython refuses it if it gets there by another way.
    pub(super) blank: BlankType,
}

impl Builder {
    pub(super) fn new(name: String, size: isize) -> PyResult<Self> {
        let blank = BlankType::new()?;
        blank.set_flags(NO_FLAGS);
        fill!(blank.tp_basicsize = size);
        let (failure, registered, entries, tables, joined, attributes, is_heap, module, token, held) =
            Default::default();
        Ok(Self { name, failure, registered, entries, tables, joined, attributes, is_heap, module, token, held, blank })
    }

    /// # Safety
    /// `value` is what the slot takes.
    pub unsafe fn set_slot(&mut self, id: u32, value: isize) -> Result<(), Failure> {
        let (id, is_optional) = Slot::split_optional(id);
        let slot = Slot::require(id).and_then(|slot| match slot.id {
            PY_TP_TOKEN if !spec::HAS_TOKENS => {
                refuse!("slot 'PY_TP_TOKEN' needs Python 3.14", "register PY_TP_TOKEN | TR_SLOT_OPTIONAL to do without")
            }
            _ => Ok(slot),
        });
        match slot {
            Err(_) if is_optional => Ok(()),
            Err(mistake) => Err(mistake.into()),
            // SAFETY: `value` is what this slot takes: a function of its prototype, or its text, table or object.
            Ok(slot) => unsafe { self.store(slot, value) }.map_err(|why| why.within("slot", &slot.constant())),
        }
    }

    /// # Safety
    /// As for [`Self::set_slot`].
    unsafe fn store(&mut self, slot: &Slot, value: isize) -> Result<(), Failure> {
        let is_table = matches!(slot.id, PY_TP_METHODS | PY_TP_MEMBERS | PY_TP_GETSET);
        if value == 0 && (is_table || slot.function.is_some() || slot.id == PY_TP_DOC) {
            return Ok(());
        } else if self.registered.contains(slot.id) && !is_table {
            refuse!("it is registered twice", "remove one of the two calls");
        }
        self.registered.insert(slot.id);
        let blank = &self.blank;
        match slot.id {
            PY_TP_FLAGS => {
                // A flag in bit 31 may have passed through an `int`.
                let flags = i32::try_from(value).map_or(value as u64, |flags| u64::from(flags as u32));
                self.is_heap |= flags & flag::HEAPTYPE != 0;
                blank.set_flags((blank.flags() & !NO_FLAGS) | (flags & !flag::HEAPTYPE));
            }
            PY_TP_ITEMSIZE => fill!(blank.tp_itemsize = value),
            PY_TP_WEAKLISTOFFSET => fill!(blank.tp_weaklistoffset = value),
            PY_TP_DICTOFFSET => fill!(blank.tp_dictoffset = value),
            PY_TP_VECTORCALL_OFFSET => fill!(blank.tp_vectorcall_offset = value),
            _ if value == 0 => return Err(null_object("make it before this call, or leave the call out")),
            PY_TP_TOKEN => self.token = value as usize,
            _ if (value as usize) < LOWEST_ADDRESS => {
                refuse!("the value {value} is a number, where a pointer belongs", "check the slot's id")
            }
            id if slot.function.is_some() => blank.set_function(place(id), value as usize),
            // SAFETY: it is the text, the table or the object that the slot takes.
            id => unsafe {
                match id {
                    PY_TP_DOC => {
                        let doc = optional_text(value as _, "docstring")?;
                        fill!(blank.tp_doc = self.tables.keep(doc.map(c_string)));
                    }
                    PY_TP_METHODS => self.add_tables(value as _, null(), null())?,
                    PY_TP_MEMBERS => self.add_tables(null(), value as _, null())?,
                    PY_TP_GETSET => self.add_tables(null(), null(), value as _)?,
                    _ => self.store_object(id, Object::at(value as _))?,
                }
            },
        }
        Ok(())
    }

    fn store_object(&mut self, id: u32, object: &Object) -> Result<(), Mistake> {
        let blank = &self.blank;
        match (id, TypeObject::cast(object)) {
            (PY_TP_MODULE, None) if object.has_type(builtin!(PyModule_Type)) => {
                self.module = Some(object.to_owned());
                self.is_heap = true;
                return Ok(());
            }
            (PY_TP_MODULE, _) => refuse!("the value is not a module", "pass the module object, not its PyModuleDef"),
            (PY_TP_BASES, None) if object.as_tuple().is_some() => {
                drop(blank.take_bases());
                fill!(blank.tp_bases = object.to_owned().into_ptr());
                return Ok(());
            }
            (_, None) => {
                let kind = object.type_name();
                refuse!("the value is an instance of '{kind}'", "pass a class, or a tuple of them as PY_TP_BASES")
            }
            (PY_TP_METACLASS, Some(metaclass)) => blank.set_metaclass(metaclass),
            (_, Some(base)) => fill!(blank.tp_base = base.raw()),
        }
        // A builder is not counted: when it goes, it tells those that point to it.
        if !super::open::is_open(object) {
            self.held.push(object.to_owned());
        }
        Ok(())
    }

    /// Replaces a builder that is this one's base or metaclass with the heap type that it became, if it did.
    pub(super) fn follow(&mut self, gone: &Builder, successor: Option<&TypeObject>) {
        let blank = &self.blank;
        let (is_base, is_metaclass) = (field!(blank.tp_base) == gone.blank.raw(), blank.class().is(&gone.blank));
        if is_base {
            fill!(blank.tp_base = successor.unwrap_or(TypeObject::object()).raw());
        }
        if is_metaclass {
            blank.set_metaclass(successor.unwrap_or(TypeObject::of(TypeObject::object())));
        }
        match successor {
            _ if !is_base && !is_metaclass => {}
            Some(successor) => self.held.push(Object::to_owned(successor)),
            None => {
                let problem = format!("it needs the type '{}', whose Ready failed", gone.name);
                self.failure.get_or_insert(Mistake::new(problem, "mend that type first").into());
            }
        }
    }

    /// Puts an attribute in the dict of the finished type.
    pub fn add_attribute(&mut self, name: &str, value: Option<&Object>) -> Result<(), Failure> {
        let value = value.ok_or_else(|| null_object("pass an object").within("attribute", name))?;
        self.entries.claim("attribute", &c_string(name)).map_err(|mistake| mistake.within("attribute", name))?;
        self.attributes.push((name.into(), value.to_owned()));
        Ok(())
    }
}

/// A NULL is usually the result of a call that failed, whose exception says more than we can.
fn null_object(remedy: &str) -> Failure {
    Caught::take().map_or_else(|| Mistake::new("the value is NULL", remedy).into(), |it| Failure::Exception(Some(it)))
}
