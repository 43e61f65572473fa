//! The flags of the typed level. No two kinds of flag share a bit, so one in the wrong place is caught.

use super::Mistake;

/// Member flag: Python code cannot assign it, and a second `__init__` leaves it alone.
pub const TR_READONLY: u32 = 0x1;
/// Member flag: no attribute, and no part in `__init__`, `repr`, comparison or hash. It is still collected, copied
/// and pickled.
pub const TR_PRIVATE: u32 = 0x2;
/// Member flag: the derived `__init__` takes it by keyword only.
pub const TR_KEYWORD_ONLY: u32 = 0x4;

/// Function flag: a class method. Its first parameter is `TrObject *cls`.
pub const TR_CLASS_METHOD: u32 = 0x10;
/// Function flag: a static method.
pub const TR_STATIC_METHOD: u32 = 0x20;
/// Function flag: the GIL is released while the C function runs. The objects whose structs it gets stay locked.
pub const TR_RELEASE_GIL: u32 = 0x40;
/// Function flag: the text or bytes that it returns came from `malloc`, and typereg frees them.
pub const TR_RESULT_OWNED: u32 = 0x80;
/// Function flag: the `char *` that it returns is not typereg's to free.
pub const TR_RESULT_BORROWED: u32 = 0x100;
/// Method flag: it may move memory that `__buffer__` exports, so it raises `BufferError` while a view exists.
pub const TR_RESIZES: u32 = 0x200;

/// Type flag: instances have a `__dict__`.
pub const TR_TYPE_DICT: u32 = 0x1000;
/// Type flag: instances can be weakly referenced.
pub const TR_TYPE_WEAKREF: u32 = 0x2000;
/// Type flag: it cannot be subclassed.
pub const TR_TYPE_FINAL: u32 = 0x4000;
/// Type flag: it and its descendants can be combined with other such types, though each carries data.
pub const TR_TYPE_MIXIN: u32 = 0x8000;
/// Type flag: only C can create instances.
pub const TR_TYPE_NO_NEW: u32 = 0x10000;
/// Type flag: calls on one instance take turns. A type with a `TR_RELEASE_GIL` method has it without asking.
pub const TR_TYPE_LOCK: u32 = 0x20000;

/// Derives `__init__`, `__match_args__` and `__replace__`.
pub const TR_DERIVE_INIT: u32 = 0x100000;
/// Derives `__repr__`.
pub const TR_DERIVE_REPR: u32 = 0x200000;
/// Derives `==` and `!=`. The type is unhashable unless it has a hash too.
pub const TR_DERIVE_EQ: u32 = 0x400000;
/// Derives `<`, `<=`, `>` and `>=`, and implies `TR_DERIVE_EQ`.
pub const TR_DERIVE_ORDER: u32 = 0x800000;
/// Derives `__hash__`, and implies `TR_DERIVE_EQ`.
pub const TR_DERIVE_HASH: u32 = 0x1000000;
/// Derives pickling, `__copy__` and `__deepcopy__`.
pub const TR_DERIVE_PICKLE: u32 = 0x2000000;
/// Derives `close()`, `closed`, `__enter__` and `__exit__`, for a type with a destructor.
pub const TR_DERIVE_CLOSE: u32 = 0x4000000;

/// Module flag: the author's promise that the C code has no unguarded globals. The module then runs without the GIL
/// on free-threaded builds, and in subinterpreters that have their own.
pub const TR_MODULE_THREAD_SAFE: u32 = 0x10000000;

/// Enum flag: its members are bits that combine, as in `enum.IntFlag`.
pub const TR_ENUM_BITS: u32 = 0x40000000;

/// A set of flags, and how to name it to someone who gave another.
pub struct Family(u32, &'static str);

pub(crate) const MEMBER: Family = Family(0x7, "TR_READONLY, TR_PRIVATE or TR_KEYWORD_ONLY");
pub(crate) const METHOD: Family = Family(0x3f0, "the function and method flags, such as TR_CLASS_METHOD");
pub(crate) const FUNCTION: Family = Family(0x1c0, "TR_RELEASE_GIL, TR_RESULT_OWNED or TR_RESULT_BORROWED");
pub(crate) const TYPE: Family = Family(0x3f000, "TR_TYPE_*");
pub(crate) const DERIVE: Family = Family(0x7f00000, "TR_DERIVE_*");
pub(crate) const MODULE: Family = Family(TR_MODULE_THREAD_SAFE, "TR_MODULE_THREAD_SAFE");
pub(crate) const ENUM: Family = Family(TR_ENUM_BITS, "TR_ENUM_BITS");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(pub u32);

impl Flags {
    /// Checks flags from C, and adds those that they imply.
    pub fn of(Family(known, names): Family, bits: u64) -> Result<Self, Mistake> {
        let stray = bits & !u64::from(known);
        if stray != 0 {
            refuse!("the flags {stray:#x} mean nothing here", "pass 0 or {names}");
        }
        let flags = Self(bits as u32);
        if flags.has(TR_CLASS_METHOD) && flags.has(TR_STATIC_METHOD) {
            refuse!("it has both TR_CLASS_METHOD and TR_STATIC_METHOD", "choose one");
        }
        if flags.has(TR_RESULT_OWNED) && flags.has(TR_RESULT_BORROWED) {
            refuse!("it has both TR_RESULT_OWNED and TR_RESULT_BORROWED", "choose one");
        }
        Ok(if flags.has(TR_DERIVE_ORDER | TR_DERIVE_HASH) { Self(flags.0 | TR_DERIVE_EQ) } else { flags })
    }

    /// As in a class statement, two names are class methods without being told.
    pub fn of_method(name: &str, bits: u32) -> Result<Self, Mistake> {
        let implied = if matches!(name, "__init_subclass__" | "__class_getitem__") { TR_CLASS_METHOD } else { 0 };
        Self::of(METHOD, (bits | implied).into())
    }

    /// Whether any of these flags is set.
    #[inline(always)]
    pub fn has(self, flags: u32) -> bool {
        self.0 & flags != 0
    }
}
