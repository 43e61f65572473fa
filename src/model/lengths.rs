//! What names say of how far C goes through a pointer.
//!
//! Only [`Declared::is_length_of`] makes an integer a length, and built extensions depend on its exact words. All else
//! here can only refuse, so it may be as suspicious as it likes.

use super::{Base, CType, Declared, Indirection, Scalar};

// Each list is in lower case and without underscores.
const LENGTHS: &str = "size len length count n num";
const BYTE_COUNTS: &str = "nbytes numbytes bytecount";
const ITEM_COUNTS: &str = "nmemb nitems numitems itemcount";
const ITEM_SIZES: &str = "itemsize elemsize elementsize";

/// A word that starts or ends with one of these counts something, and so does one of the next.
const COUNT_STEMS: &str = "len length size siz sz count cnt num bytes capacity";
const COUNTS: &str = "n nb nr cb cch cap max limit nbyte nmemb nel nelem nitem total dim extent many howmany avail \
                      available remaining room used chars";
const POSITIONS: &str = "i j k l m index idx offset off loff pos position at start begin first end last stop from to \
                         upto skip stride inc incx incy ptrdiff";
/// The last word of an integer that has nothing to do with memory, or of its type.
const ORDINARY: &str = "fontsize pointsize flag oflag flags mode mask option options style level priority seed salt \
                        crc adler checksum hash init initial value val key fill byte c ch wchar base radix threshold \
                        times repeat indent color colour id uid gid pid dev fd fildes sockfd dirfd handle port code \
                        status error errnum version timeout time seconds ms age year account";
/// The last word of text that may be as long as something else says.
const MEMORY: &str = "data buf buffer ptr mem bytes blob text str string src input key value message msg";
/// The last word of text that is whole, and ends at its NUL.
const WHOLE_TEXT: &str = "name path pathname filename file dir directory url uri host label title font mode format \
                          fmt encoding key value message msg";
/// The last word of a pointer to structs that may be several, though it is no plural.
const ARRAYS: &str = "data buf ptr base array arr";
/// The last word of a pointer that is no plain run of items, whatever follows it.
const NOT_A_RUN: &str = "handle ctx context opaque user userdata cookie self result counter matrix grid";

type Letters = smallvec::SmallVec<[u8; 32]>;

fn letters(name: &str) -> Letters {
    name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase()).collect()
}

/// The words of `snake_case` or `camelCase`, without digits or the `t` of a typedef.
fn words(name: &str) -> impl Iterator<Item = Letters> {
    let is_joined = |a: &u8, b: &u8| a.is_ascii_uppercase() || !b.is_ascii_uppercase();
    let parts = name.trim_end_matches("_t").as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    parts.flat_map(move |part| part.chunk_by(is_joined)).map(|word| word.iter().map(u8::to_ascii_lowercase).collect())
}

fn each(list: &str) -> impl Iterator<Item = &[u8]> {
    list.as_bytes().split(|&byte| byte == b' ')
}

fn has(list: &str, word: &[u8]) -> bool {
    each(list).any(|each| each == word)
}

fn ends_in(list: &str, name: &str) -> bool {
    words(name).last().is_some_and(|word| has(list, &word))
}

fn is_plural(name: &str) -> bool {
    words(name).last().is_some_and(|word| matches!(word[..], [.., before, b's'] if !b"su".contains(&before)))
}

/// What an integer may be to C, from the least harmful to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Meaning {
    Unknown,
    Ordinary,
    Position,
    Count,
}

impl Meaning {
    fn of(name: &str) -> Self {
        let is_count = |word: Letters| {
            has(COUNTS, &word)
                || matches!(word[..], [b'n', _, _, .., b's'])
                || each(COUNT_STEMS).any(|stem| word.starts_with(stem) || word.ends_with(stem))
        };
        match name {
            "" => Self::Unknown,
            _ if has(ORDINARY, &letters(name)) => Self::Ordinary,
            _ if words(name).any(is_count) => Self::Count,
            _ if words(name).any(|word| has(POSITIONS, &word)) => Self::Position,
            _ if ends_in(ORDINARY, name) => Self::Ordinary,
            _ => Self::Unknown,
        }
    }
}

impl Declared<'_> {
    /// Whether it is an integer that is named like the length of `pointer`: `size`, `data_size` or `n_items`, but not
    /// `block_size`.
    pub fn is_length_of(&self, pointer: &Self) -> bool {
        // After bytes, `nmemb` counts elements whose size is another parameter, as in `qsort`.
        self.is_integer_named(pointer, LENGTHS)
            || self.is_integer_named(pointer, if pointer.has_wide_items() { ITEM_COUNTS } else { BYTE_COUNTS })
            || self.name.is_empty() && self.is_integer() && self.type_name == "size_t"
    }

    /// Whether it multiplies the length of raw bytes that it follows, as in `fwrite`.
    pub fn is_factor_after(&self, pointer: &Self) -> bool {
        !pointer.has_wide_items() && [ITEM_COUNTS, ITEM_SIZES].iter().any(|it| self.is_integer_named(pointer, it))
    }

    /// Whether a length by name may be a number in its own right, as in `repeat(text, n)` and `truncate(path, length)`.
    pub fn is_ambiguous_after(&self, pointer: &Self) -> bool {
        let is_named = |list| self.is_integer_named(pointer, list);
        let counts_bytes = || is_named("len") || is_named(BYTE_COUNTS);
        let is_text = pointer.ctype == CType { base: Base::Char, indirection: Indirection::ConstPointer };
        let is_sure = match Meaning::of(self.type_name) {
            Meaning::Position | Meaning::Ordinary => false,
            _ if !is_text => self.is_named_after(pointer) || !ends_in(NOT_A_RUN, pointer.name),
            _ if !counts_bytes() && !is_named("size length") => false,
            // `font_size` and `file_length` measure what the text names.
            _ if self.is_named_after(pointer) => counts_bytes() || !ends_in("font file", pointer.name),
            _ if ends_in(MEMORY, pointer.name) || pointer.name.len() <= 1 => true,
            _ => !ends_in(WHOLE_TEXT, pointer.name) && (counts_bytes() || self.type_name == "size_t"),
        };
        !is_sure
    }

    /// Whether it is an integer that reads like a number of items. A `size_t` is one unless it is named as a position.
    pub fn may_count(&self) -> bool {
        self.is_integer() && self.meaning() == Meaning::Count
    }

    /// Whether C may take this integer, which is no length, for a count or a position in what `pointer` points to.
    pub fn may_reach_into(&self, pointer: &Self, is_counted: bool, follows: bool) -> bool {
        let is_one = !is_counted && pointer.reads_like_one();
        match self.meaning() {
            _ if !self.is_integer() => false,
            Meaning::Count => true,
            Meaning::Position => follows || !is_one,
            Meaning::Ordinary => false,
            // As in `const Vec *polygon, int corners`.
            Meaning::Unknown if is_one => {
                follows && (self.name.is_empty() || pointer.ctype.base != Base::Char && is_plural(self.name))
            }
            Meaning::Unknown => self.ctype.base != Base::Char,
        }
    }

    /// Whether this length of `owner` may be that of `pointer` too, as in `memcmp`.
    pub fn may_be_shared(&self, owner: &Self, pointer: &Self) -> bool {
        let is_alike = match pointer.ctype.base {
            Base::Char => ends_in(MEMORY, pointer.name) || pointer.ctype == owner.ctype && owner.reads_like_one(),
            _ => owner.has_wide_items(),
        };
        !pointer.reads_like_one() || is_alike && !self.is_named_after(owner)
    }

    fn has_wide_items(&self) -> bool {
        self.ctype.number_size() > Some(1)
    }

    /// Whether a pointer is named as one whole text or one struct, and not as memory or an array.
    fn reads_like_one(&self) -> bool {
        match self.ctype.base {
            Base::Char => ends_in(WHOLE_TEXT, self.name),
            _ => !self.name.is_empty() && !is_plural(self.name) && !ends_in(ARRAYS, self.name),
        }
    }

    fn meaning(&self) -> Meaning {
        match (Meaning::of(self.name), Meaning::of(self.type_name)) {
            (Meaning::Position, _) => Meaning::Position,
            (by_name, by_type) => by_name.max(by_type),
        }
    }

    fn is_integer(&self) -> bool {
        self.ctype.is_value() && self.ctype.scalar().is_some_and(Scalar::is_integer)
    }

    fn is_named_after(&self, pointer: &Self) -> bool {
        let name = letters(self.name);
        ![LENGTHS, BYTE_COUNTS, ITEM_COUNTS].iter().any(|list| has(list, &name)) && !pointer.name.is_empty()
    }

    fn is_integer_named(&self, pointer: &Self, list: &str) -> bool {
        self.is_integer() && {
            let (name, own) = (letters(self.name), letters(pointer.name));
            let spellings = [Some(&*name), name.strip_prefix(&*own), name.strip_suffix(&*own)];
            spellings.into_iter().flatten().any(|spelling| has(list, spelling))
        }
    }
}
