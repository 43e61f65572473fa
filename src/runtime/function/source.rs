//! What one Register call gave. A module keeps one for each function, so it is packed.

use crate::model::declaration::Prototype;
use crate::model::flags::Flags;
use crate::model::mistake::Mistake;
use crate::model::signature::MAX_TEXT;
use crate::refuse;
use crate::runtime::abi::{TR_MAX_PARAMETERS, TrCall, TrFunctionDef, TrValue};
use crate::runtime::keeper::Kept;
use crate::runtime::module::Registry;
use std::ffi::c_void;
use std::ptr::NonNull;

pub type Thunk = unsafe extern "C-unwind" fn(*mut TrCall, *const TrValue, *mut c_void);

/// A `TrFunctionDef`, checked, with its texts read.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub prototype: Prototype<'a>,
    pub result_size: u32,
    pub thunk: Thunk,
    pub file: &'a str,
    pub line: u32,
    pub data: *mut c_void,
}

impl<'a> Definition<'a> {
    #[inline]
    pub fn new(raw: &'a TrFunctionDef, declaration: &'a str, file: &'a str) -> Result<Self, Mistake> {
        let &TrFunctionDef { count, result, result_size, line, data, .. } = raw;
        let Some(kinds) = raw.kinds.get(..count.into()) else {
            refuse!("it has {count} C parameters, and the limit is {TR_MAX_PARAMETERS}", "pass some in an object");
        };
        let Some(thunk) = raw.thunk else { refuse!("the descriptor's thunk is NULL", "use TR_FUNCTION and TR_DEF") };
        Ok(Self { prototype: Prototype { text: declaration, result, kinds }, result_size, thunk, file, line, data })
    }
}

/// What most functions have in common with the one before.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub file: &'a str,
    pub data: *mut c_void,
}

/// A slice in a registry, with a length of a narrower type.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Slim<Length: Copy>(NonNull<u8>, Length);

impl<Length: Copy + TryFrom<usize> + Into<u32>> Slim<Length> {
    #[inline(always)]
    fn new(bytes: Kept<[u8]>) -> Self {
        Self(NonNull::from(bytes).cast(), bytes.len().try_into().ok().expect("its length has been checked"))
    }

    #[inline(always)]
    fn bytes(self) -> Kept<[u8]> {
        // SAFETY: `new` took them apart.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr(), { self.1 }.into() as usize) }
    }

    /// # Safety
    /// It was made from text.
    #[inline(always)]
    unsafe fn text(self) -> Kept<str> {
        // SAFETY: the caller's promise.
        unsafe { str::from_utf8_unchecked(self.bytes()) }
    }
}

#[derive(Clone, Copy)]
struct Packed {
    thunk: Thunk,
    origin: Kept<Origin<'static>>,
    line: u32,
    result_size: u32,
    declaration: Slim<u32>,
    kinds: Slim<u8>,
    result: u8,
}

#[derive(Clone, Copy)]
pub struct Source {
    pub flags: Flags,
    signature: Slim<u16>,
    /// Where the name starts in that, and its length.
    name: (u16, u16),
    doc: Option<Slim<u32>>,
    definition: Option<Packed>,
}

const _: () = assert!(MAX_TEXT <= u16::MAX as usize);

impl Source {
    /// `name` is the part of `signature` that `Signature::name_in` gave. There is no definition where typereg supplies
    /// the behaviour.
    #[inline]
    pub fn new(
        registry: Kept<Registry>,
        name: &str,
        signature: &str,
        definition: Option<Definition>,
        flags: Flags,
        doc: Option<&str>,
    ) -> Self {
        let definition = definition.map(|Definition { prototype, result_size, thunk, file, line, data }| Packed {
            thunk,
            origin: registry.origin(Origin { file, data }),
            line,
            result_size,
            declaration: Slim::new(registry.copy(prototype.text).as_bytes()),
            kinds: Slim::new(registry.copy_slice(prototype.kinds)),
            result: prototype.result,
        });
        Self {
            flags,
            signature: Slim::new(registry.copy(signature).as_bytes()),
            name: ((name.as_ptr().addr() - signature.as_ptr().addr()) as u16, name.len() as u16),
            doc: doc.map(|doc| Slim::new(registry.copy(doc).as_bytes())),
            definition,
        }
    }

    #[inline]
    pub fn signature(&self) -> Kept<str> {
        // SAFETY: it is text.
        unsafe { self.signature.text() }
    }

    #[inline]
    pub fn name(&self) -> Kept<str> {
        let (start, length) = (usize::from(self.name.0), usize::from(self.name.1));
        self.signature().get(start..start + length).unwrap_or_default()
    }

    pub fn doc(&self) -> Option<Kept<str>> {
        // SAFETY: it is text.
        self.doc.map(|doc| unsafe { doc.text() })
    }

    #[inline(always)]
    pub fn definition(&self) -> Option<Definition<'static>> {
        let &Packed { thunk, origin, line, result_size, declaration, kinds, result } = self.definition.as_ref()?;
        // SAFETY: it is text.
        let prototype = Prototype { text: unsafe { declaration.text() }, result, kinds: kinds.bytes() };
        Some(Definition { prototype, result_size, thunk, file: origin.file, line, data: origin.data })
    }
}
