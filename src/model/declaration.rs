//! The text of a C declaration, read for what the compiler cannot tell us: the names of structs and parameters.

use super::kind::{Base, Kind, Scalar};
use super::mistake::Mistake;
use super::signature::MAX_TEXT;
use super::words::{ByteSet, Words, ascii_word};
use crate::refuse;
use smallvec::SmallVec;

/// Names of a length that say what it counts, in lower case and without underscores.
const BYTE_COUNTS: &[&str] = &["nbytes", "numbytes", "bytecount"];
const ITEM_COUNTS: &[&str] = &["nmemb", "nitems", "numitems", "itemcount"];
const ITEM_SIZES: &[&str] = &["itemsize", "elemsize", "elementsize"];

/// A parameter, a result or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declared<'a> {
    pub text: &'a str,
    pub kind: Kind,
    /// The first word of the type, without `const` or `struct`.
    pub type_name: &'a str,
    /// Empty if it has none.
    pub name: &'a str,
    pub stars: usize,
    /// Whether what the first star points to is `const`.
    pub constant: bool,
}

/// A C function as its descriptor has it.
#[derive(Clone, Copy)]
pub struct Prototype<'a> {
    /// `RESULT NAME(PARAMETERS)`.
    pub text: &'a str,
    /// The compiler's view of the result, and of each parameter.
    pub result: u8,
    pub kinds: &'a [u8],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration<'a> {
    /// Named after the function.
    pub result: Declared<'a>,
    pub parameters: SmallVec<[Declared<'a>; 4]>,
}

impl<'a> Declaration<'a> {
    #[inline(always)]
    pub fn parse(Prototype { text, result, kinds }: Prototype<'a>) -> Result<Self, Mistake> {
        if text.len() > MAX_TEXT {
            refuse!("the C declaration is longer than {MAX_TEXT} bytes", "shorten it");
        }
        let split = |text: &'a str| text.bytes().position(|byte| byte == b'(').map(|at| (&text[..at], &text[at + 1..]));
        let Some((head, list)) = text.trim_ascii_end().strip_suffix(')').and_then(split) else {
            refuse!("`{text}` is not a C function declaration", "write it as `RESULT NAME(PARAMETERS)`");
        };
        let (mut texts, mut depth, mut start) = (SmallVec::<[_; 8]>::new(), 0_usize, 0);
        for (index, byte) in list.bytes().enumerate().filter(|&(_, byte)| byte.wrapping_sub(b'(') <= b',' - b'(') {
            match byte {
                b'(' => depth += 1,
                b')' => depth = depth.saturating_sub(1),
                b',' if depth == 0 => texts.push(&list[std::mem::replace(&mut start, index + 1)..index]),
                _ => {}
            }
        }
        if start > 0 || !matches!(list.trim_ascii(), "void" | "") {
            texts.push(&list[start..]);
        }
        if texts.len() != kinds.len() {
            let (written, described) = (texts.len(), kinds.len());
            refuse!(
                "`{text}` has {written} parameters but its descriptor has {described}",
                "write each parameter out, with no macro for several"
            );
        }
        let mut declaration =
            Self { result: Declared::parse(head, result)?.check_kind()?, parameters: SmallVec::new() };
        for (text, &kind) in texts.iter().zip(kinds) {
            declaration.parameters.push(Declared::parse(text, kind)?.check_kind()?);
        }
        Ok(declaration)
    }
}

impl<'a> Declared<'a> {
    #[inline]
    pub fn parse(text: &'a str, kind: u8) -> Result<Self, Mistake> {
        let text = text.trim_ascii();
        let Some(kind) = Kind::decode(kind) else {
            refuse!("`{text}` has the unknown kind {kind}", "use one of the TR_KIND_* values");
        };
        let mut declared = Self { text, kind, type_name: "", name: "", stars: 0, constant: false };
        let mut rest = text;
        let after = |rest: &'a str, end| rest.split_once(end).map_or("", |(_, after)| after).trim_start();
        while let Some(&first) = rest.as_bytes().first() {
            if !is_word(first) {
                rest = &rest[1..];
                match first {
                    b'*' => declared.stars += 1,
                    b'[' if rest.trim_ascii_start().starts_with('[') => rest = after(rest, "]]"),
                    b'[' => refuse!("`{text}` is an array", "take a pointer followed by a length"),
                    _ if first.is_ascii_whitespace() => {}
                    _ => refuse!("`{text}` is not a type that typereg converts", "wrap the function"),
                }
                continue;
            }
            let word;
            (word, rest) = rest.split_at(rest.bytes().position(|byte| !is_word(byte)).unwrap_or(rest.len()));
            match word {
                "const" => declared.constant |= declared.stars == 0,
                _ if !is_qualifier(word) && declared.type_name.is_empty() => declared.type_name = word,
                _ if !is_qualifier(word) && !is_fundamental(word) => declared.name = word,
                "__attribute__" => rest = after(rest, "))"),
                "Py_UNUSED" => {
                    declared.name = std::mem::take(&mut rest).trim_ascii_start().trim_matches(['(', ')', ' '])
                }
                _ => {}
            }
        }
        if declared.type_name.is_empty() {
            refuse!("`{text}` names no type", "write the type out");
        }
        Ok(declared)
    }

    /// Whether it is `NAME *` for one of typereg's own structs, which the compiler leaves unclassified.
    pub fn points_to(&self, type_name: &str) -> bool {
        self.kind.base == Base::Other && self.stars == 1 && self.type_name == type_name
    }

    /// A pointer to bytes is nearly always an array, which one value's room would not hold.
    pub fn points_to_one_number(&self) -> bool {
        self.stars == 1 && self.kind.scalar().is_some_and(|scalar| scalar.size() > 1 || scalar == Scalar::Bool)
    }

    /// Whether it is an integer that is named like the length of `pointer`: `size`, `data_size` or `n_items`, but not
    /// `block_size`.
    pub fn is_length_of(&self, pointer: &Self) -> bool {
        // After bytes, `nmemb` counts elements whose size is another parameter, as in `qsort`.
        let has_wide_items = pointer.kind.scalar().is_some_and(|scalar| scalar.size() > 1);
        self.is_integer_named(pointer, &["size", "len", "length", "count", "n", "num"])
            || self.is_integer_named(pointer, if has_wide_items { ITEM_COUNTS } else { BYTE_COUNTS })
            || self.name.is_empty() && self.is_size_t()
    }

    /// Whether it says how far `pointer` reaches, even in a unit that a length cannot have.
    pub fn measures(&self, pointer: &Self) -> bool {
        self.is_length_of(pointer) || [BYTE_COUNTS, ITEM_COUNTS].iter().any(|it| self.is_integer_named(pointer, it))
    }

    /// Whether it multiplies the length of raw bytes that it follows, as in `fwrite`.
    pub fn is_factor_after(&self, pointer: &Self) -> bool {
        pointer.kind.scalar().is_none_or(|scalar| scalar.size() == 1)
            && [ITEM_COUNTS, ITEM_SIZES].iter().any(|it| self.is_integer_named(pointer, it))
    }

    /// Whether nothing tells if it is the length of `text` or a number in its own right, as in `repeat(text, n)`.
    pub fn is_ambiguous_after(&self, text: &Self) -> bool {
        let is_size = [&["size", "len", "length"], BYTE_COUNTS].iter().any(|it| self.is_integer_named(text, it));
        (self.measures(text) || self.is_size_t()) && !is_size
    }

    fn is_size_t(&self) -> bool {
        self.type_name == "size_t" && self.kind.is_value() && self.kind.scalar().is_some_and(Scalar::is_integer)
    }

    fn is_integer_named(&self, pointer: &Self, words: &[&str]) -> bool {
        if !self.kind.is_value() || !self.kind.scalar().is_some_and(Scalar::is_integer) {
            return false;
        }
        let letters = |name: &str| -> SmallVec<[u8; 32]> {
            name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase()).collect()
        };
        let (name, own) = (letters(self.name), letters(pointer.name));
        let spellings = [Some(&*name), name.strip_prefix(&*own), name.strip_suffix(&*own)];
        spellings.into_iter().flatten().any(|spelling| words.iter().any(|word| word.as_bytes() == spelling))
    }

    /// A descriptor that was filled by hand could call a pointer a number, which its thunk would then misread.
    fn check_kind(self) -> Result<Self, Mistake> {
        let text = self.text;
        if self.stars > 0 && self.kind.is_value() && !matches!(self.kind.base, Base::Other | Base::Object) {
            refuse!("`{text}` is a pointer but its kind is not", "add TR_KIND_POINTER or TR_KIND_CONST_POINTER");
        }
        Ok(self)
    }
}

/// Whether a type's name is C's own or typereg's, so that no enum or converter can stand behind it.
#[inline]
pub fn is_standard(type_name: &str) -> bool {
    is_fundamental(type_name)
        || matches!(type_name, "int8_t" | "int16_t" | "int32_t" | "int64_t" | "intptr_t")
        || matches!(type_name, "uint8_t" | "uint16_t" | "uint32_t" | "uint64_t" | "uintptr_t")
        || matches!(type_name, "void" | "size_t" | "ssize_t" | "ptrdiff_t")
        || matches!(type_name, "TrObject" | "TrText" | "TrBytes" | "TrView" | "TrCall")
}

/// The name of a type, as `TR_STRUCT` spells it, in the form that declarations are matched against.
pub fn type_name(text: &str) -> Result<&str, Mistake> {
    if !text.is_empty() && ascii_word(text.as_bytes()) == text.len() && !is_qualifier(text) {
        return Ok(text);
    }
    match Declared::parse(text, 0)? {
        Declared { type_name, stars: 0, name: "", .. } => Ok(type_name),
        _ => refuse!("`{text}` is not the name of a C type", "name the struct itself, with no star"),
    }
}

#[inline(always)]
fn is_word(byte: u8) -> bool {
    static IS_IN_WORD: ByteSet = ByteSet::words(b":$", true);
    IS_IN_WORD.has(byte)
}

/// Whether it is a word in a declaration that names neither the type nor what is declared.
#[inline(always)]
fn is_qualifier(word: &str) -> bool {
    #[rustfmt::skip]
    static QUALIFIERS: Words = Words::new(&[
        "const", "struct", "enum", "union", "volatile", "register", "restrict", "__restrict", "__restrict__",
        "_Nonnull", "_Nullable", "__attribute__", "Py_UNUSED",
    ]);
    QUALIFIERS.has(word)
}

#[inline(always)]
fn is_fundamental(word: &str) -> bool {
    static FUNDAMENTAL: Words =
        Words::new(&["int", "double", "char", "bool", "float", "long", "unsigned", "short", "signed", "_Bool"]);
    FUNDAMENTAL.has(word)
}
