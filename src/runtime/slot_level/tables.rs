//! CPython's method, member and getset tables: reading the author's, and writing those of the finished type.

use super::builder::Builder;
use super::join::Position;
use crate::host::blank_type::{BlankType, fill};
use crate::host::ffi::{PyGetSetDef, PyMemberDef, PyMethodDef, getter, setter};
use crate::host::{END_OF_MEMBERS, check_headroom};
use crate::model::mistake::Mistake;
use crate::model::slots::entries::{Entries, GetSet, Member};
use crate::model::slots::method::Method;
use crate::model::slots::outline::{Outline, TR_METH_FUNCTION};
use crate::runtime::store::Failure;
use crate::runtime::store::c_text::{optional_text, required_text};
use rustc_hash::FxHashMap;
use std::ffi::{CString, c_char, c_int};
use std::mem::transmute;
use std::ptr::{null, null_mut};
use std::sync::{LazyLock, Mutex, PoisonError};

/// A `PyMethodDef` whose function may be NULL.
#[repr(C)]
pub struct MethodRow {
    name: *const c_char,
    function: usize,
    flags: c_int,
    doc: *const c_char,
}

const _: () = assert!(size_of::<MethodRow>() == size_of::<PyMethodDef>());

/// Reads the name and the docstring of a `noun`, and names it in any mistake.
///
/// # Safety
/// Each text is NULL or NUL-terminated.
unsafe fn named(
    noun: &str,
    (name, doc): (*const c_char, *const c_char),
    add: impl FnOnce(&str, Option<&str>) -> Result<(), Mistake>,
) -> Result<(), Failure> {
    check_headroom()?;
    // SAFETY: the caller's promise.
    let (name, doc) = unsafe { (required_text(name, &format!("{noun} name"))?, optional_text(doc, "docstring")) };
    doc.and_then(|doc| add(name, doc)).map_err(|mistake| mistake.within(noun, name).into())
}

/// The rows before the one with no name.
///
/// # Safety
/// `table` is NULL or such a table, and a row starts with its name.
unsafe fn rows<'a, T: 'a>(table: *const T) -> impl Iterator<Item = &'a T> {
    let all = (0..).map(move |index| table.wrapping_add(index));
    // SAFETY: the caller's promise. Some tables end with less than a whole row.
    all.take_while(|row| !row.is_null() && unsafe { !row.cast::<*const c_char>().read().is_null() })
        .map(|row| unsafe { &*row })
}

/// Each of these takes texts that are NULL or NUL-terminated, and tables that end as CPython's do.
impl Builder {
    pub unsafe fn add_method(
        &mut self,
        name: *const c_char,
        function: usize,
        flags: c_int,
        doc: *const c_char,
        position: Position,
    ) -> Result<(), Failure> {
        let add = |name: &str, doc: Option<&str>| {
            self.entries.add_method(Method::new(name, function, flags & !TR_METH_FUNCTION, doc)?)?;
            if flags & TR_METH_FUNCTION != 0 {
                self.joined.add_forwarded(Outline::new(name, flags, doc)?, position);
            }
            Ok(())
        };
        // SAFETY: the caller's promise.
        unsafe { named("method", (name, doc), add) }
    }

    pub unsafe fn add_member(&mut self, row: &PyMemberDef) -> Result<(), Failure> {
        let add = |name: &str, doc: Option<&str>| {
            self.entries.add_member(Member::new(name, row.type_code, row.offset, row.flags, doc)?)
        };
        // SAFETY: the caller's promise.
        unsafe { named("member", (row.name, row.doc), add) }
    }

    pub unsafe fn add_getset(
        &mut self,
        name: *const c_char,
        (get, set): (usize, usize),
        doc: *const c_char,
        closure: usize,
    ) -> Result<(), Failure> {
        // SAFETY: the caller's promise.
        unsafe {
            named("getset", (name, doc), |name, doc| {
                self.entries.add_getset(GetSet::new(name, get, set, doc, closure)?)
            })
        }
    }

    pub(super) unsafe fn add_methods(&mut self, table: *const PyMethodDef) -> Result<(), Failure> {
        // SAFETY: the caller's promise.
        unsafe {
            rows(table.cast::<MethodRow>())
                .try_for_each(|row| self.add_method(row.name, row.function, row.flags, row.doc, ("", 0)))
        }
    }

    pub(super) unsafe fn add_members(&mut self, table: *const PyMemberDef) -> Result<(), Failure> {
        // SAFETY: the caller's promise.
        unsafe { rows(table).try_for_each(|row| self.add_member(row)) }
    }

    pub(super) unsafe fn add_getsets(&mut self, table: *const PyGetSetDef) -> Result<(), Failure> {
        let functions =
            |row: &PyGetSetDef| (row.get.map_or(0, |get| get as usize), row.set.map_or(0, |set| set as usize));
        // SAFETY: the caller's promise.
        unsafe {
            rows(table).try_for_each(|row| self.add_getset(row.name, functions(row), row.doc, row.closure as usize))
        }
    }
}

/// What the table pointers of a type lead to. It must outlive the type.
pub struct Tables {
    _texts: (Vec<Member>, Vec<GetSet>),
    _rows: (Vec<PyMemberDef>, Vec<PyGetSetDef>),
}

impl Tables {
    pub fn install(Entries { methods, members, getsets, .. }: Entries, blank: &BlankType) -> Self {
        let member_rows = members.iter().map(|member| PyMemberDef {
            name: member.name.as_ptr(),
            type_code: member.kind,
            offset: member.offset,
            flags: member.flags,
            doc: text(&member.doc),
        });
        let mut member_rows: Vec<_> = member_rows.chain([END_OF_MEMBERS]).collect();
        let getset_rows = getsets.iter().map(|getset| PyGetSetDef {
            name: getset.name.as_ptr(),
            // SAFETY: the author's function of this type, or 0.
            get: unsafe { transmute::<usize, Option<getter>>(getset.get) },
            // SAFETY: likewise.
            set: unsafe { transmute::<usize, Option<setter>>(getset.set) },
            doc: text(&getset.doc),
            closure: getset.closure as _,
        });
        let mut getset_rows: Vec<_> = getset_rows.chain([Default::default()]).collect();
        fill!(blank.tp_methods = shared_methods(methods));
        fill!(blank.tp_members = if members.is_empty() { null_mut() } else { member_rows.as_mut_ptr() });
        fill!(blank.tp_getset = if getsets.is_empty() { null_mut() } else { getset_rows.as_mut_ptr() });
        Self { _texts: (members, getsets), _rows: (member_rows, getset_rows) }
    }
}

/// A bound builtin method points to its row but keeps only the instance alive, whose `__class__` can change. So, as
/// static ones do, method tables last as long as the process. Types with the same methods share one.
pub(super) fn shared_methods(methods: Vec<Method>) -> *mut PyMethodDef {
    static TABLES: LazyLock<Mutex<FxHashMap<Vec<Method>, Vec<MethodRow>>>> = LazyLock::new(Mutex::default);
    if methods.is_empty() {
        return null_mut();
    }
    let mut tables = TABLES.lock().unwrap_or_else(PoisonError::into_inner);
    let rows = tables.entry(methods).or_insert_with_key(|methods| {
        let rows = methods.iter().map(|method| MethodRow {
            name: method.name.as_ptr(),
            function: method.function,
            flags: method.flags,
            doc: text(&method.doc),
        });
        rows.chain([MethodRow { name: null(), function: 0, flags: 0, doc: null() }]).collect()
    });
    rows.as_ptr().cast_mut().cast()
}

// SAFETY: a row's texts never change.
unsafe impl Send for MethodRow {}

fn text(text: &Option<CString>) -> *const c_char {
    text.as_ref().map_or(null(), |text| text.as_ptr())
}
