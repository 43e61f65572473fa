//! An annotation, taken apart far enough to choose a kind.

use crate::model::{Alternative, Alternatives, Mistake, expression::alternatives};

/// What an annotation asks for, apart from `None`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Anything,
    Nothing,
    Int,
    Float,
    Bool,
    Str,
    Bytes,
    Buffer,
    Path,
    Other,
}

impl Wanted {
    pub(super) fn of(alternative: &Alternative) -> Self {
        match alternative.name {
            "int" => Self::Int,
            "float" => Self::Float,
            "bool" => Self::Bool,
            "str" => Self::Str,
            "bytes" => Self::Bytes,
            "bytearray" | "memoryview" | "array.array" | "mmap.mmap" => Self::Buffer,
            "os.PathLike" | "PathLike" | "pathlib.Path" | "Path" => Self::Path,
            _ if matches!(alternative.short_name(), "Buffer" | "ndarray") => Self::Buffer,
            _ => Self::Other,
        }
    }

    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, other) => other,
            (Self::Int, Self::Float) | (Self::Float, Self::Int) => Self::Float,
            (Self::Bytes | Self::Buffer, Self::Bytes | Self::Buffer) => Self::Buffer,
            (Self::Str | Self::Bytes | Self::Path, Self::Path) | (Self::Path, Self::Str | Self::Bytes) => Self::Path,
            _ => Self::Other,
        }
    }
}

/// An annotation, taken apart.
#[derive(Default)]
pub struct Annotation<'a> {
    pub text: Option<&'a str>,
    pub nullable: bool,
    /// Without `None`.
    pub alternatives: Alternatives<'a>,
}

impl<'a> Annotation<'a> {
    pub fn parse(text: Option<&'a str>) -> Result<Self, Mistake> {
        let Some(written) = text else { return Ok(Self::default()) };
        let Ok(mut alternatives) = alternatives(written) else {
            refuse!("`{written}` is not an annotation", "name a type, or a union of types");
        };
        let before = alternatives.len();
        alternatives.retain(|alternative| alternative.name != "None");
        Ok(Self { text, nullable: alternatives.len() < before, alternatives })
    }

    pub fn wanted(&self) -> Wanted {
        let each = || self.alternatives.iter().map(Wanted::of);
        match self.text {
            None => Wanted::Anything,
            // Beside a path, `str` and `bytes` are paths too, in whatever order they come.
            Some(_) if each().any(|wanted| wanted == Wanted::Path) => each().fold(Wanted::Path, Wanted::or),
            Some(_) => each().fold(Wanted::Nothing, Wanted::or),
        }
    }

    /// The name, if there is exactly one.
    pub fn name(&self) -> Option<&'a str> {
        if let [only] = self.alternatives[..] { Some(only.name) } else { None }
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        self.alternatives.iter().any(|alternative| names.contains(&alternative.name))
    }

    /// Whether the two differ only in white space and `None`.
    pub(super) fn is_spelled_as(&self, other: &Annotation) -> bool {
        let spelling = |it: &Annotation| {
            let letters =
                it.alternatives.iter().flat_map(|each| [each.name, "[", each.subscript, "]"]).flat_map(str::chars);
            letters.filter(|letter| !letter.is_whitespace()).collect::<String>()
        };
        spelling(self) == spelling(other)
    }
}
