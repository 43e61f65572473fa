//! CPython's method, member and getset tables: reading the author's, and writing those of the finished type.

use super::{builder::Builder, join::Position};
use crate::host::ffi::{PyGetSetDef, PyMemberDef, PyMethodDef, PyMethodDefPointer};
use crate::host::{BlankType, END_OF_MEMBERS, check_headroom, fill};
use crate::model::Mistake;
use crate::model::slots::{Entries, Member, Method, Outline, TR_METH_FUNCTION, c_string};
use crate::runtime::store::{Failure, optional_text, required_text};
use rustc_hash::FxHashMap;
use std::ffi::{CStr, CString, c_char};
use std::mem::{ManuallyDrop, transmute};
use std::ptr::{null, null_mut};
use std::sync::{LazyLock, Mutex, PoisonError};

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
    // SAFETY: `name` and `doc` are each NULL or a C string.
    let (name, doc) = unsafe { (required_text(name, &format!("{noun} name"))?, optional_text(doc, "docstring")) };
    doc.and_then(|doc| add(name, doc)).map_err(|mistake| mistake.within(noun, name).into())
}

/// The rows before the one with no name.
///
/// # Safety
/// `table` is NULL or such a table, and a row starts with its name.
unsafe fn rows<'a, T: 'a>(table: *const T) -> impl Iterator<Item = &'a T> {
    let all = (0..).map(move |index| table.wrapping_add(index));
    // SAFETY: each row up to the last starts with a name. Only that is read, as the last may be cut short.
    all.take_while(|row| !row.is_null() && unsafe { !row.cast::<*const c_char>().read().is_null() })
        .map(|row| unsafe { &*row })
}

/// Each of these takes texts that are NULL or NUL-terminated, and tables that end as CPython's do.
impl Builder {
    pub unsafe fn add_method(&mut self, row: &PyMethodDef, (file, line): Position) -> Result<(), Failure> {
        // SAFETY: the row's texts are NULL or C strings, and each field of the union is an address.
        unsafe {
            named("method", (row.ml_name, row.ml_doc), |name, doc| {
                let function = transmute::<PyMethodDefPointer, usize>(row.ml_meth);
                let method = Method::new(name, function, row.ml_flags & !TR_METH_FUNCTION, doc)?;
                self.entries.claim("method", &method.name)?;
                self.entries.methods.push(method);
                if row.ml_flags & TR_METH_FUNCTION != 0 {
                    self.joined.forwarded.push((Outline::new(name, row.ml_flags, doc)?, file.into(), line));
                }
                Ok(())
            })
        }
    }

    pub unsafe fn add_member(&mut self, row: &PyMemberDef) -> Result<(), Failure> {
        let add = |name: &str, doc: Option<&str>| {
            let member = Member::new(name, row.type_code, row.offset, row.flags, doc)?;
            self.entries.claim("member", &member.name).map(|()| self.entries.members.push(member))
        };
        // SAFETY: the row's name and docstring are each NULL or a C string.
        unsafe { named("member", (row.name, row.doc), add) }
    }

    pub unsafe fn add_getset(&mut self, row: &PyGetSetDef) -> Result<(), Failure> {
        let add = |name: &str, doc: Option<&str>| {
            if row.get.is_none() && row.set.is_none() {
                refuse!("the getter and the setter are both NULL", "pass at least one");
            }
            self.entries.claim("getset", &c_string(name))?;
            let [name, doc] = [Some(name), doc].map(|text| self.tables.keep(text.map(c_string)));
            self.tables.getsets.push(PyGetSetDef { name, doc, ..*row });
            Ok(())
        };
        // SAFETY: the row's name and docstring are each NULL or a C string.
        unsafe { named("getset", (row.name, row.doc), add) }
    }

    pub(super) unsafe fn add_tables(
        &mut self,
        methods: *const PyMethodDef,
        members: *const PyMemberDef,
        getsets: *const PyGetSetDef,
    ) -> Result<(), Failure> {
        // SAFETY: each table is NULL or ends in a row with no name, and its texts are NULL or C strings.
        unsafe {
            rows(methods).try_for_each(|row| self.add_method(row, ("", 0)))?;
            rows(members).try_for_each(|row| self.add_member(row))?;
            rows(getsets).try_for_each(|row| self.add_getset(row))
        }
    }
}

/// What the text and table pointers of a type lead to. It must outlive the type.
#[derive(Default)]
pub struct Tables {
    texts: Vec<CString>,
    members: Vec<PyMemberDef>,
    getsets: Vec<PyGetSetDef>,
}

impl Tables {
    pub fn keep(&mut self, text: Option<CString>) -> *const c_char {
        text.map_or(null(), |text| self.texts.push_mut(text).as_ptr())
    }

    pub fn install(&mut self, Entries { methods, members, .. }: Entries, blank: &BlankType) {
        for Member { name, kind, offset, flags, doc } in members {
            let [name, doc] = [Some(name), doc].map(|text| self.keep(text));
            self.members.push(PyMemberDef { name, type_code: kind, offset, flags, doc });
        }
        fill!(blank.tp_methods = shared_methods(methods));
        fill!(blank.tp_members = terminated(&mut self.members, END_OF_MEMBERS));
        fill!(blank.tp_getset = terminated(&mut self.getsets, PyGetSetDef::default()));
    }
}

fn terminated<T>(rows: &mut Vec<T>, end: T) -> *mut T {
    if rows.is_empty() {
        return null_mut();
    }
    rows.push(end);
    rows.as_mut_ptr()
}

/// A bound builtin method points to its row but keeps only the instance alive, whose `__class__` can change. So, as
/// static ones do, method tables last as long as the process. Types with the same methods share one.
pub(super) fn shared_methods(methods: Vec<Method>) -> *mut PyMethodDef {
    static TABLES: LazyLock<Mutex<FxHashMap<Vec<Method>, usize>>> = LazyLock::new(Mutex::default);
    let mut tables = TABLES.lock().unwrap_or_else(PoisonError::into_inner);
    let address = tables.entry(methods).or_insert_with_key(|methods| {
        let rows = methods.iter().map(|method| PyMethodDef {
            ml_name: method.name.as_ptr(),
            // SAFETY: each field of the union is an address.
            ml_meth: unsafe { transmute::<usize, PyMethodDefPointer>(method.function) },
            ml_flags: method.flags,
            ml_doc: method.doc.as_deref().map_or(null(), CStr::as_ptr),
        });
        terminated(&mut ManuallyDrop::new(Vec::from_iter(rows)), PyMethodDef::zeroed()) as usize
    });
    *address as _
}
