//! How the C compiler classifies a type: one byte, made of a base and two bits.

/// A type that the compiler could not classify, such as a struct or a pointer to one. Its name is read from the
/// declaration.
pub const TR_KIND_OTHER: u8 = 0;
/// `void`.
pub const TR_KIND_VOID: u8 = 1;
/// `bool`.
pub const TR_KIND_BOOL: u8 = 2;
/// Plain `char`: a small integer by value, and text behind a pointer.
pub const TR_KIND_CHAR: u8 = 3;
/// `int8_t`. For a signed integer of any width, add the base-2 logarithm of its size.
pub const TR_KIND_INT8: u8 = 4;
/// `int16_t`.
pub const TR_KIND_INT16: u8 = 5;
/// `int32_t`.
pub const TR_KIND_INT32: u8 = 6;
/// `int64_t`.
pub const TR_KIND_INT64: u8 = 7;
/// `uint8_t`. For an unsigned integer of any width, add the base-2 logarithm of its size.
pub const TR_KIND_UINT8: u8 = 8;
/// `uint16_t`.
pub const TR_KIND_UINT16: u8 = 9;
/// `uint32_t`.
pub const TR_KIND_UINT32: u8 = 10;
/// `uint64_t`.
pub const TR_KIND_UINT64: u8 = 11;
/// `float`.
pub const TR_KIND_FLOAT: u8 = 12;
/// `double`.
pub const TR_KIND_DOUBLE: u8 = 13;
/// `TrObject *`, star included.
pub const TR_KIND_OBJECT: u8 = 14;
/// `TrText`.
pub const TR_KIND_TEXT: u8 = 15;
/// `TrBytes`.
pub const TR_KIND_BYTES: u8 = 16;
/// An array of `char` inside a struct.
pub const TR_KIND_CHAR_ARRAY: u8 = 17;
/// `float _Complex`. In a `TrValue` it lies as it does in memory, from the first byte.
pub const TR_KIND_COMPLEX_FLOAT: u8 = 18;
/// `double _Complex`, likewise.
pub const TR_KIND_COMPLEX_DOUBLE: u8 = 19;
/// Added to a kind: a pointer to it.
pub const TR_KIND_POINTER: u8 = 0x40;
/// Added to a kind: a pointer to it as `const`.
pub const TR_KIND_CONST_POINTER: u8 = 0x80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    Bool,
}

impl Scalar {
    /// In the order of their numbers and, but for `Bool`, of their kinds.
    pub(crate) const ALL: [Self; 11] = {
        use Scalar::*;
        [I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, Bool]
    };

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 | Self::Bool => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, Self::F32 | Self::F64 | Self::Bool)
    }

    /// The least and greatest value of an integer type.
    pub fn range(self) -> (i64, u64) {
        let spare = 64 - 8 * self.size();
        if self.is_signed() { (i64::MIN >> spare, i64::MAX as u64 >> spare) } else { (0, u64::MAX >> spare) }
    }

    pub fn c_name(self) -> &'static str {
        const NAMES: [&str; 11] = [
            "int8_t", "int16_t", "int32_t", "int64_t", "uint8_t", "uint16_t", "uint32_t", "uint64_t", "float",
            "double", "bool",
        ];
        NAMES[self as usize]
    }

    /// Whether a buffer's `struct` format describes this type, given that the item sizes agree.
    pub fn has_format(self, format: &[u8]) -> bool {
        let native = if cfg!(target_endian = "little") { "@=<" } else { "@=>!" };
        let code = match format {
            [code] => code,
            [order, code] if native.as_bytes().contains(order) => code,
            _ => return false,
        };
        let codes = match self {
            Self::F32 | Self::F64 => "fd",
            Self::Bool => "?",
            _ if self.is_signed() => "bhilqn",
            _ => "BHILQN",
        };
        codes.as_bytes().contains(code)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Other,
    Void,
    Char,
    Scalar(Scalar),
    /// With the type of each part.
    Complex(Scalar),
    Object,
    Text,
    Bytes,
    CharArray,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indirection {
    Value,
    Pointer,
    ConstPointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CType {
    pub base: Base,
    pub indirection: Indirection,
}

impl CType {
    #[inline]
    pub fn decode(code: u8) -> Option<Self> {
        static KINDS: [Option<CType>; 256] = {
            let (mut kinds, mut code) = ([None; 256], 0);
            while code < kinds.len() {
                kinds[code] = CType::work_out(code as u8);
                code += 1;
            }
            kinds
        };
        KINDS[usize::from(code)]
    }

    const fn work_out(code: u8) -> Option<Self> {
        let indirection = match code & (TR_KIND_POINTER | TR_KIND_CONST_POINTER) {
            0 => Indirection::Value,
            TR_KIND_POINTER => Indirection::Pointer,
            TR_KIND_CONST_POINTER => Indirection::ConstPointer,
            _ => return None,
        };
        let base = match code & (TR_KIND_POINTER - 1) {
            TR_KIND_OTHER => Base::Other,
            TR_KIND_VOID => Base::Void,
            TR_KIND_BOOL => Base::Scalar(Scalar::Bool),
            TR_KIND_CHAR => Base::Char,
            number @ TR_KIND_INT8..=TR_KIND_DOUBLE => Base::Scalar(Scalar::ALL[(number - TR_KIND_INT8) as usize]),
            TR_KIND_OBJECT => Base::Object,
            TR_KIND_TEXT => Base::Text,
            TR_KIND_BYTES => Base::Bytes,
            TR_KIND_CHAR_ARRAY => Base::CharArray,
            TR_KIND_COMPLEX_FLOAT => Base::Complex(Scalar::F32),
            TR_KIND_COMPLEX_DOUBLE => Base::Complex(Scalar::F64),
            _ => return None,
        };
        Some(Self { base, indirection })
    }

    /// The number that it is or points to.
    pub fn scalar(self) -> Option<Scalar> {
        match self.base {
            Base::Scalar(scalar) => Some(scalar),
            Base::Char => Some(if std::ffi::c_char::MIN == 0 { Scalar::U8 } else { Scalar::I8 }),
            _ => None,
        }
    }

    /// The size of the number that it is or points to.
    pub fn number_size(self) -> Option<usize> {
        if let Base::Complex(part) = self.base { Some(2 * part.size()) } else { self.scalar().map(Scalar::size) }
    }

    pub fn is_number(self) -> bool {
        self.number_size().is_some()
    }

    /// As a member's declaration would have it.
    pub fn c_name(self) -> &'static str {
        match self.base {
            Base::Scalar(scalar) => scalar.c_name(),
            Base::Complex(Scalar::F32) => "float _Complex",
            Base::Complex(_) => "double _Complex",
            Base::Char if self.is_value() => "char",
            Base::Char => "const char *",
            Base::CharArray => "char[]",
            Base::Text => "TrText",
            Base::Bytes => "TrBytes",
            Base::Object => "TrObject *",
            Base::Void | Base::Other => "void",
        }
    }

    pub fn is_value(self) -> bool {
        self.indirection == Indirection::Value
    }
}

/// As C would write it, with the `TR_KIND_*` constants.
impl std::fmt::Display for CType {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let base = match self.base {
            Base::Other => "other",
            Base::Void => "void",
            Base::Char => "char",
            Base::Scalar(scalar) => scalar.c_name().trim_end_matches("_t"),
            Base::Complex(part) => &format!("complex_{}", part.c_name()),
            Base::Object => "object",
            Base::Text => "text",
            Base::Bytes => "bytes",
            Base::CharArray => "char_array",
        };
        let indirection = match self.indirection {
            Indirection::Value => "",
            Indirection::Pointer => " | TR_KIND_POINTER",
            Indirection::ConstPointer => " | TR_KIND_CONST_POINTER",
        };
        write!(formatter, "TR_KIND_{}{indirection}", base.to_ascii_uppercase())
    }
}

/// A `TrTypeDef`, with what it leads to.
#[derive(Clone, Default)]
pub struct Described<'a> {
    pub kind: u8,
    /// 0 if it is not known.
    pub bytes: usize,
    pub name: Option<&'a str>,
    pub item: Option<Box<Self>>,
    /// 0 unless it is an array.
    pub count: usize,
}

impl Described<'_> {
    /// The same type, with its names in other memory.
    pub fn with_names<'b>(&self, copy: &impl Fn(&str) -> &'b str) -> Described<'b> {
        let (&Self { kind, bytes, count, .. }, item) = (self, self.item.as_ref().map(|it| it.with_names(copy).into()));
        Described { kind, bytes, name: self.name.map(copy), item, count }
    }
}
