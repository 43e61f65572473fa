//! The commonest defaults, which can be read without Python's compiler.

#[derive(Clone, Copy)]
pub enum Literal<'a> {
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'a str),
}

impl<'a> Literal<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
        Some(match (text, digits) {
            ("None", _) => Self::None,
            ("True" | "False", _) => Self::Bool(text == "True"),
            ("...", _) => Self::Ellipsis,
            (_, [b'0'..=b'9', ..]) if digits.iter().any(|byte| matches!(byte, b'.' | b'e')) => {
                Self::Float(text.parse().ok()?)
            }
            (_, [b'0'] | [b'1'..=b'9', ..]) => Self::Int(text.parse().ok()?),
            _ => {
                let quote = text.chars().next().filter(|quote| matches!(quote, '\'' | '"'))?;
                let is_plain =
                    |inner: &&str| !inner.bytes().any(|byte| matches!(byte, b'\'' | b'"' | b'\\' | b'\n' | b'\r'));
                Self::Str(text[1..].strip_suffix(quote).filter(is_plain)?)
            }
        })
    }
}
