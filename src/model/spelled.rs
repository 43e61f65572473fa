//! The kind that a declaration's words spell, against the kind that its descriptor gives.

use super::{Base, CType, Declared, Indirection, Mistake, Scalar};
use std::ffi::c_long;

/// What the words of a declaration say of its kind.
#[derive(Clone, Copy)]
pub struct Spelled {
    /// `None` unless the type is C's own or typereg's.
    pub base: Option<Base>,
    /// False if a word may be a macro, and stand for `const`, `long` or a star.
    pub is_exact: bool,
}

impl Spelled {
    /// A descriptor that was filled by hand could give a kind that its thunk would then misread.
    #[inline]
    pub fn check_kind(self, c: &Declared) -> Result<(), Mistake> {
        let (Self { base, is_exact }, text, kind) = (self, c.text, c.ctype);
        if c.stars > 0 && kind.is_value() && !matches!(kind.base, Base::Other | Base::Object) {
            refuse!("`{text}` is a pointer but its kind is not", "add TR_KIND_POINTER or TR_KIND_CONST_POINTER");
        }
        let Some(base) = base else { return Ok(()) };
        let indirection = match c.stars.checked_sub(usize::from(base == Base::Object)) {
            Some(0) => Some(Indirection::Value),
            // C++ has a kind for `TrObject *const *`, whose `const` is not the first star's.
            Some(1) if base == Base::Object && !kind.is_value() => Some(kind.indirection),
            Some(1) if c.constant => Some(Indirection::ConstPointer),
            Some(1) => Some(Indirection::Pointer),
            _ => None,
        };
        let expected = indirection.filter(|_| base != Base::Other).map(|indirection| CType { base, indirection });
        let is_real = |base| matches!(base, Base::Scalar(Scalar::F32 | Scalar::F64) | Base::Complex(_));
        let fits = match kind.base {
            _ if expected == Some(kind) => true,
            // A pointer that is left unclassified converts only if its type is registered.
            Base::Other => c.stars > 0 || expected.is_none() || !is_exact,
            _ => !is_exact && is_real(base) == is_real(kind.base),
        };
        if !fits {
            let expected = expected.unwrap_or(CType { base: Base::Other, indirection: Indirection::Value });
            refuse!(
                "`{text}` is {expected}, but its descriptor says {kind}",
                "make the declaration and the kind both say what the thunk takes"
            );
        }
        Ok(())
    }
}

/// What the compiler makes of a standard type's words.
#[inline]
pub fn base_of(words: &[&str]) -> Option<Base> {
    use Scalar::*;
    let sized = |size: usize, is_unsigned| Scalar::ALL[size.ilog2() as usize + if is_unsigned { 4 } else { 0 }];
    let count = |word| words.iter().filter(|&&each| each == word).count();
    Some(Base::Scalar(match *words {
        ["double"] => F64,
        ["float"] => F32,
        ["bool" | "_Bool"] => Bool,
        ["int" | "int32_t"] => I32,
        ["int64_t"] => I64,
        ["int16_t"] => I16,
        ["int8_t"] => I8,
        ["uint64_t"] => U64,
        ["uint32_t"] => U32,
        ["uint16_t"] => U16,
        ["uint8_t"] => U8,
        ["size_t" | "uintptr_t"] => sized(size_of::<usize>(), true),
        ["ssize_t" | "intptr_t" | "ptrdiff_t"] => sized(size_of::<usize>(), false),
        ["double", "_Complex"] | ["_Complex", "double"] => return Some(Base::Complex(F64)),
        ["float", "_Complex"] | ["_Complex", "float"] => return Some(Base::Complex(F32)),
        ["char"] => return Some(Base::Char),
        ["void"] => return Some(Base::Void),
        ["TrObject"] => return Some(Base::Object),
        ["TrText"] => return Some(Base::Text),
        ["TrBytes"] => return Some(Base::Bytes),
        ["TrView" | "TrCall" | "TrCallback"] => return Some(Base::Other),
        [] => return None,
        _ => {
            let size = match (count("char"), count("short"), count("long")) {
                (1, ..) => 1,
                (_, 1, _) => 2,
                (.., 0) => 4,
                (.., 1) => size_of::<c_long>(),
                _ => 8,
            };
            let is_integer = |word: &&str| matches!(*word, "int" | "char" | "short" | "long" | "signed" | "unsigned");
            words.iter().all(is_integer).then(|| sized(size, count("unsigned") > 0))?
        }
    }))
}
