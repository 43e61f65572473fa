//! The text of a C declaration, read for what the compiler cannot tell us: the names of structs and parameters.

use super::spelled::{Spelled, base_of};
use super::{Base, CType, Indirection, Mistake, Scalar, expression::ascii_word, signature::MAX_TEXT};
use smallvec::SmallVec;

/// Stands for the type's name in `int (*name)(void *)`.
pub(crate) const FUNCTION_POINTER: &str = "(*)";

/// A parameter, a result or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declared<'a> {
    pub text: &'a str,
    pub ctype: CType,
    /// The first word of the type, without `const` or `struct`.
    pub type_name: &'a str,
    /// Empty if it has none.
    pub name: &'a str,
    pub stars: usize,
    /// Whether what the first star points to is `const`.
    pub constant: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration<'a> {
    /// Named after the function.
    pub result: Declared<'a>,
    pub parameters: SmallVec<[Declared<'a>; 4]>,
    /// Whether a type may be known by another name than was read: see [`Declared::as_written`].
    pub has_macros: bool,
}

impl<'a> Declaration<'a> {
    /// `text` is `RESULT NAME(PARAMETERS)`. If that has macros, `;` and the same with them expanded may follow. The
    /// rest is the compiler's view of the result, and of each parameter.
    #[inline(always)]
    pub fn parse(text: &'a str, result: u8, kinds: &[u8]) -> Result<Self, Mistake> {
        if text.len() > MAX_TEXT {
            refuse!("the C declaration is longer than {MAX_TEXT} bytes", "shorten it");
        }
        let (mut written, rest) = split(text)?;
        let expanded = if rest.trim_ascii().is_empty() { None } else { Some(split(rest)?.0) };
        if expanded.as_ref().is_some_and(|pieces| pieces.len() == 1) {
            // A macro may stand for `void`.
            written.truncate(1);
        }
        let expanded = expanded.as_ref().unwrap_or(&written);
        if written.len() != kinds.len() + 1 || expanded.len() != written.len() {
            let (text, written, described) = (&text[..text.len() - rest.len()], written.len() - 1, kinds.len());
            refuse!(
                "`{text}` has {written} parameters but its descriptor has {described}",
                "write each parameter out, with no macro for several"
            );
        }
        let mut has_macros = false;
        let mut read = |index: usize, kind| {
            let (text, expanded) = (written[index], expanded[index]);
            let is_same = std::ptr::eq(text, expanded) || text == expanded;
            let (declared, spelled) =
                if is_same { Declared::read(text, kind, |_| false) } else { Declared::expand(text, expanded, kind) }?;
            has_macros |= !is_same || !spelled.is_exact;
            spelled.check_kind(&declared).map(|()| declared)
        };
        let (result, mut parameters) = (read(0, decode(written[0], result)?)?, SmallVec::new());
        for (index, &kind) in (1..).zip(kinds) {
            parameters.push(read(index, decode(written[index], kind)?)?);
        }
        Ok(Self { result, parameters, has_macros })
    }
}

/// The result with the function's name, then each parameter; and what follows a `;`.
#[inline(always)]
fn split(text: &str) -> Result<(SmallVec<[&str; 8]>, &str), Mistake> {
    let (mut pieces, mut start, mut end) = (SmallVec::<[&str; 8]>::new(), 0, text.len());
    for (index, byte, depth) in punctuation(text) {
        match (byte, depth) {
            // Brackets before the last belong to attributes.
            (b'(', 0) => {
                pieces.clear();
                pieces.push(&text[..index]);
            }
            (b',', 1) | (b')', 0) => pieces.push(&text[start..index]),
            (b';', 0) => {
                end = index;
                break;
            }
            _ => continue,
        }
        start = index + 1;
    }
    if pieces.len() < 2 || !text[..start].ends_with(')') || !text[start..end].trim_ascii().is_empty() {
        refuse!("`{text}` is not a C function declaration", "write it as `RESULT NAME(PARAMETERS)`");
    }
    if pieces.len() == 2 && matches!(pieces[1].trim_ascii(), "void" | "") {
        pieces.pop();
    }
    Ok((pieces, text.get(end + 1..).unwrap_or_default()))
}

/// Each bracket, comma and semicolon outside string literals, with its index and the number of brackets around it.
#[inline(always)]
fn punctuation(text: &str) -> impl Iterator<Item = (usize, u8, usize)> {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, usize::MAX);
    text.bytes().enumerate().filter(|&(_, byte)| !is_word(byte) && byte != b' ').filter_map(move |(index, byte)| {
        match byte {
            _ if index == escaped => {}
            b'\\' => escaped = index + 1,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'(' | b'[' => {
                depth += 1;
                return Some((index, byte, depth - 1));
            }
            b')' | b']' => {
                depth = depth.saturating_sub(1);
                return Some((index, byte, depth));
            }
            b',' | b';' => return Some((index, byte, depth)),
            _ => {}
        }
        None
    })
}

/// What is inside the bracket that `text` starts with, and what follows its partner.
#[cold]
fn bracketed(text: &str) -> (&str, &str) {
    let close = punctuation(text).skip(1).find(|&(.., depth)| depth == 0);
    close.map_or(("", ""), |(index, ..)| (text[1..index].trim_ascii(), &text[index + 1..]))
}

#[inline(always)]
fn decode(text: &str, kind: u8) -> Result<CType, Mistake> {
    let (text, decoded) = (text.trim_ascii(), CType::decode(kind));
    decoded.map_or_else(|| refuse!("`{text}` has the unknown kind {kind}", "use one of the TR_KIND_* values"), Ok)
}

impl<'a> Declared<'a> {
    pub fn parse(text: &'a str, kind: u8) -> Result<Self, Mistake> {
        Self::read(text, decode(text, kind)?, |_| false).map(|(declared, _)| declared)
    }

    /// Where there are words to spare, a standard type or one that `is_known` is the type.
    #[inline]
    fn read(text: &'a str, kind: CType, is_known: impl Fn(&str) -> bool) -> Result<(Self, Spelled), Mistake> {
        let text = text.trim_ascii();
        let mut declared = Self { text, ctype: kind, type_name: "", name: "", stars: 0, constant: false };
        // The words that are certainly the type's; the others; and how many of those come too early to be the name.
        let (mut types, mut words, mut early) = (SmallVec::<[&str; 4]>::new(), SmallVec::<[&str; 4]>::new(), 0);
        let mut rest = text;
        while let Some(&first) = rest.as_bytes().first() {
            if !is_word(first) {
                match first {
                    b'*' => (declared.stars, early) = (declared.stars + 1, words.len()),
                    b'[' if rest[1..].trim_ascii_start().starts_with('[') => {
                        rest = bracketed(rest).1;
                        continue;
                    }
                    b'(' if let (inside, after) = bracketed(rest)
                        && let Some(name) = inside.strip_prefix('*')
                        && after.trim_ascii_start().starts_with('(') =>
                    {
                        let name = words_of(name).rfind(|word| !is_qualifier(word)).unwrap_or_default();
                        let pointer = Self { type_name: FUNCTION_POINTER, name, stars: 1, constant: false, ..declared };
                        return Ok((pointer, Spelled { base: None, is_exact: true }));
                    }
                    b'[' => refuse!(
                        "`{text}` is an array",
                        "wrap the function in one that takes a pointer and a length, and checks the length"
                    ),
                    _ if first.is_ascii_whitespace() => {}
                    _ => refuse!("`{text}` is not a type that typereg converts", "wrap the function"),
                }
                rest = &rest[1..];
                continue;
            }
            let word;
            (word, rest) = rest.split_at(rest.bytes().position(|byte| !is_word(byte)).unwrap_or(rest.len()));
            rest = rest.trim_ascii_start();
            if rest.starts_with('(') {
                let (inside, after) = bracketed(rest);
                if word.contains("UNUSED") && inside.bytes().all(is_word) {
                    words.push(inside);
                } else if !inside.starts_with('(') && word != "__declspec" {
                    continue;
                }
                rest = after;
            } else if is_qualifier(word) {
                declared.constant |= declared.stars == 0 && word.contains("const");
            } else if types.first().map_or_else(|| is_standard(word) || is_known(word), |&it| continues(it, word)) {
                types.push(word);
                early = words.len();
            } else {
                words.push(word);
            }
        }
        // Without a star or a certain type, the first word at least is the type.
        let early = if types.is_empty() && declared.stars == 0 { words.len().min(1) } else { early };
        let name = least_like_a_macro(&words[early..]).map(|index| early + index);
        let before = &words[..if declared.stars > 0 { early } else { name.unwrap_or(early) }];
        let Some(&type_name) = types.first().or_else(|| least_like_a_macro(before).map(|index| &before[index])) else {
            refuse!("`{text}` names no type", "write the type out");
        };
        (declared.type_name, declared.name) = (type_name, name.map_or("", |index| words[index]));
        let is_spent = words.len() == usize::from(types.is_empty()) + usize::from(name.is_some());
        Ok((declared, Spelled { base: base_of(&types), is_exact: is_spent && !is_in_capitals(declared.name) }))
    }

    /// Reads what the compiler saw, but keeps the author's text, and a name that a macro rewrote.
    #[cold]
    fn expand(text: &'a str, expanded: &'a str, kind: CType) -> Result<(Self, Spelled), Mistake> {
        let Ok((mut declared, spelled)) = Self::read(expanded, kind, |_| false) else {
            return Self::read(text, kind, |_| false)
                .map(|(declared, spelled)| (declared, Spelled { is_exact: false, ..spelled }));
        };
        declared.text = text.trim_ascii();
        // As `Py_UNUSED(x)` makes `_unused_x`.
        if !words_of(text).any(|word| word == declared.name) {
            let whole = format!("_{}_", declared.name);
            let is_part = |&word: &&str| word != declared.type_name && whole.contains(&format!("_{word}_"));
            declared.name = words_of(text).rfind(is_part).unwrap_or(declared.name);
        }
        Ok((declared, spelled))
    }

    /// It with the type's name that the author wrote, if that is another than was read. A type may be registered under
    /// a macro's name, and only the registered names tell the type from the macro in an unexpanded `IN HANDLE h`.
    #[cold]
    pub fn as_written(&self, is_known: impl Fn(&str) -> bool) -> Option<Self> {
        let (written, spelled) = Self::read(self.text, self.ctype, is_known).ok()?;
        // A star that the type's own macro hides is part of that type, but another macro's is not.
        let stars = if spelled.is_exact { written.stars } else { self.stars };
        let name = if written.type_name == self.name { written.name } else { self.name };
        let is_other = written.type_name != self.type_name && !is_standard(written.type_name);
        (is_other && name.is_empty() == self.name.is_empty()).then_some(Self {
            name,
            stars,
            constant: self.constant || written.constant,
            ..written
        })
    }

    /// What it points to, as an output. The compiler's kind says nothing past one star.
    pub fn pointee(&self) -> Self {
        let (stars, pointer) = (
            self.stars.saturating_sub(1),
            if self.constant { Indirection::ConstPointer } else { Indirection::Pointer },
        );
        let ctype = match (self.type_name, stars) {
            ("char", 1) => CType { base: Base::Char, indirection: pointer },
            _ => CType { indirection: Indirection::Value, ..self.ctype },
        };
        Self { ctype, stars: if ctype.base == Base::Object { 0 } else { stars }, ..*self }
    }

    /// Refuses a callback that plainly is not what this function pointer calls. A typedef hides that.
    pub fn check_calls(&self, callback: &Declaration) -> Result<(), Mistake> {
        let (text, name) = (self.text, callback.result.name);
        let Some((result, rest)) =
            text.find('(').map(|at| text.split_at(at)).filter(|_| self.type_name == FUNCTION_POINTER)
        else {
            return if self.ctype.base == Base::Other {
                Ok(())
            } else {
                refuse!("`{text}` is not a function pointer", "name the parameter that is")
            };
        };
        let whole = format!("{result} _{}", bracketed(rest).1);
        let (pieces, own) = (split(&whole)?.0, [&callback.result].into_iter().chain(&callback.parameters));
        let is_alike = |(text, own): (&&str, &Declared)| match Declared::read(text, own.ctype, |_| false) {
            Ok((c, _)) if c.stars > 0 => own.stars > 0 || !is_standard(own.type_name),
            Ok((c, spelled)) => spelled.check_kind(&c).is_ok() && (own.stars == 0 || !is_standard(c.type_name)),
            Err(_) => true,
        };
        if pieces.len() != callback.parameters.len() + 1 || !pieces.iter().zip(own).all(is_alike) {
            refuse!("the callback `{name}` does not have the prototype of `{text}`", "copy that into its TR_CALLBACK");
        }
        Ok(())
    }

    /// Whether it is `NAME *` for one of typereg's own structs, which the compiler leaves unclassified.
    pub fn points_to(&self, type_name: &str) -> bool {
        self.ctype.base == Base::Other && self.stars == 1 && self.type_name == type_name
    }

    /// A pointer to bytes is nearly always an array, which one value's room would not hold.
    pub fn points_to_one_number(&self) -> bool {
        self.stars == 1 && (self.ctype.number_size() > Some(1) || self.ctype.scalar() == Some(Scalar::Bool))
    }
}

/// The index of the likeliest name among words of which all but one are macros, or compilers' keywords.
#[inline(always)]
fn least_like_a_macro(words: &[&str]) -> Option<usize> {
    let is_reserved = |word: &str| matches!(word.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..]);
    match words {
        [_] => Some(0),
        _ => (0..words.len()).max_by_key(|&index| (!is_in_capitals(words[index]), !is_reserved(words[index]))),
    }
}

#[inline(always)]
fn is_in_capitals(word: &str) -> bool {
    word.len() > 1 && !word.bytes().any(|byte| byte.is_ascii_lowercase())
}

fn words_of(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|letter: char| letter.is_ascii() && !is_word(letter as u8)).filter(|word| !word.is_empty())
}

/// Whether a type's name is C's own or typereg's, so that no enum or converter can stand behind it.
#[inline]
#[rustfmt::skip]
pub fn is_standard(type_name: &str) -> bool {
    is_fundamental(type_name) || matches!(
        type_name,
        "TrObject" | "TrCall" | "void" | "size_t" | "int64_t" | "int32_t" | "int16_t" | "int8_t" | "uint64_t"
            | "uint32_t" | "uint16_t" | "uint8_t" | "intptr_t" | "uintptr_t" | "ssize_t" | "ptrdiff_t" | "TrText"
            | "TrBytes" | "TrView" | "TrCallback"
    )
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

/// As [`type_name`], for `TR_HANDLE`. Also gives the number of stars, which is 0 for a typedef of a pointer.
pub fn handle_name(text: &str) -> Result<(&str, usize), Mistake> {
    match Declared::parse(text, 0)? {
        Declared { type_name, stars: stars @ 0..=1, name: "", .. } if !is_standard(type_name) => Ok((type_name, stars)),
        _ => refuse!("`{text}` is not a library's pointer type", "write it as in `sqlite3 *`, or name a typedef of it"),
    }
}

#[inline(always)]
fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | b'$' | 0x80..)
}

/// Whether it is a word in a declaration that names neither the type nor what is declared.
#[inline(always)]
#[rustfmt::skip]
fn is_qualifier(word: &str) -> bool {
    matches!(
        word,
        "const" | "struct" | "enum" | "union" | "volatile" | "register" | "restrict" | "__restrict" | "__restrict__"
            | "__const" | "__const__" | "_Nonnull" | "_Nullable" | "_Null_unspecified"
    )
}

/// Whether `word` is more of the type that starts with `first`, as in `unsigned long`.
#[inline(always)]
fn continues(first: &str, word: &str) -> bool {
    is_fundamental(word) && is_fundamental(first)
}

#[inline(always)]
#[rustfmt::skip]
fn is_fundamental(word: &str) -> bool {
    matches!(
        word,
        "int" | "double" | "char" | "bool" | "float" | "long" | "unsigned" | "short" | "signed" | "_Bool" | "_Complex"
            | "__int64" | "__int128"
    )
}
