//! The named things of a slot-level type, copied out of the author's tables.

use super::ids::{PY_TP_DICTOFFSET, PY_TP_VECTORCALL_OFFSET, PY_TP_WEAKLISTOFFSET};
use super::method::Method;
use crate::model::Mistake;
use rustc_hash::FxHashMap;
use std::ffi::{CStr, CString, c_int, c_long, c_longlong, c_short};

/// The most methods, members, getsets and attributes that one type may have, in all.
pub(crate) const MAX_ENTRIES: usize = 65_535;

// Member kinds and flags, which CPython's stable ABI fixes.
const T_OBJECT: i32 = 6;
const T_OBJECT_EX: i32 = 16;
const T_PYSSIZET: i32 = 19;
const READONLY: i32 = 1;
const RELATIVE_OFFSET: i32 = 8;
const MEMBER_FLAGS: i32 = 15;

/// The members by which a `PyType_Spec` gives the offsets that have no slot there.
pub const OFFSET_MEMBERS: [(u32, &CStr); 3] = [
    (PY_TP_WEAKLISTOFFSET, c"__weaklistoffset__"),
    (PY_TP_DICTOFFSET, c"__dictoffset__"),
    (PY_TP_VECTORCALL_OFFSET, c"__vectorcalloffset__"),
];

/// Copies text that came from C, and so holds no NUL.
pub fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

#[derive(Debug)]
pub struct Member {
    pub name: CString,
    pub kind: i32,
    pub offset: isize,
    pub flags: i32,
    pub doc: Option<CString>,
}

impl Member {
    pub fn new(name: &str, kind: i32, offset: isize, flags: i32, doc: Option<&str>) -> Result<Self, Mistake> {
        let member = Self { name: c_string(name), kind, offset, flags, doc: doc.map(c_string) };
        if field_size(kind).is_none() {
            refuse!("{kind} is not a member kind", "use one of the T_* or Py_T_* constants");
        } else if flags & !MEMBER_FLAGS != 0 {
            refuse!("{flags:#x} is not a set of member flags", "use 0 or READONLY");
        } else if member.gives_offset().is_some() && (kind != T_PYSSIZET || flags & !RELATIVE_OFFSET != READONLY) {
            refuse!("this name gives one of the type's offsets", "declare it T_PYSSIZET and READONLY");
        }
        Ok(member)
    }

    /// One of [`OFFSET_MEMBERS`].
    pub fn for_offset(name: &CStr, offset: isize) -> Self {
        Self { name: name.into(), kind: T_PYSSIZET, offset, flags: READONLY, doc: None }
    }

    /// The slot that this member stands for, if it is one of [`OFFSET_MEMBERS`].
    pub fn gives_offset(&self) -> Option<u32> {
        OFFSET_MEMBERS.iter().find(|(_, name)| *name == &*self.name).map(|&(id, _)| id)
    }

    pub fn blame(&self, mistake: Mistake) -> Mistake {
        mistake.within("member", &self.name.to_string_lossy())
    }

    pub fn size(&self) -> isize {
        field_size(self.kind).unwrap_or(0) as isize
    }

    pub fn is_object(&self) -> bool {
        matches!(self.kind, T_OBJECT | T_OBJECT_EX)
    }

    pub fn is_relative(&self) -> bool {
        self.flags & RELATIVE_OFFSET != 0
    }

    /// Whether it is like an entry of `__slots__`, which CPython's own deallocator releases.
    pub fn is_like_python_slot(&self) -> bool {
        self.kind == T_OBJECT_EX && self.flags & READONLY == 0
    }
}

fn field_size(kind: i32) -> Option<usize> {
    Some(match kind {
        20 => 0,                                                       // T_NONE
        7 | 8 | 9 | 13 | 14 => 1,           // T_CHAR, T_BYTE, T_UBYTE, T_STRING_INPLACE, T_BOOL
        0 | 10 => size_of::<c_short>(),     // T_SHORT, T_USHORT
        1 | 11 => size_of::<c_int>(),       // T_INT, T_UINT
        2 | 12 => size_of::<c_long>(),      // T_LONG, T_ULONG
        17 | 18 => size_of::<c_longlong>(), // T_LONGLONG, T_ULONGLONG
        3 => size_of::<f32>(),              // T_FLOAT
        4 => size_of::<f64>(),              // T_DOUBLE
        5 | T_OBJECT | T_OBJECT_EX | T_PYSSIZET => size_of::<usize>(), // T_STRING too
        _ => return None,
    })
}

#[derive(Debug, Default)]
pub struct Entries {
    pub methods: Vec<Method>,
    pub members: Vec<Member>,
    /// What kind of thing has each name.
    names: FxHashMap<CString, &'static str>,
}

impl Entries {
    /// Reserves a name for a `noun`. CPython would silently keep only one of two things with the same name.
    pub fn claim(&mut self, noun: &'static str, name: &CStr) -> Result<(), Mistake> {
        if self.names.len() == MAX_ENTRIES {
            refuse!("the type already has {MAX_ENTRIES} methods, members, getsets and attributes", "split it up");
        }
        if let Some(earlier) = self.names.insert(name.into(), noun) {
            refuse!("the name duplicates an earlier {earlier}", "remove or rename one of them");
        }
        Ok(())
    }
}
