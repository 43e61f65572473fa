//! The commonest defaults, which can be read without Python's compiler.

use super::form::{Form, Framing, Shape};
use super::kind::Scalar;
use super::names::Handles;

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

    /// True only if it converts to that shape, whatever the names in an object's annotation mean.
    pub fn surely_fits<H: Handles>(self, shape: &Shape<H>) -> bool {
        match (self, shape.form) {
            (Self::None, _) if shape.nullable => true,
            (Self::Ellipsis, _) => false,
            (_, Form::Object) => shape.annotation.is_none(),
            (Self::Bool(_), Form::Flag(_) | Form::Number(Scalar::Bool)) => true,
            (Self::Int(_), Form::Number(Scalar::F32 | Scalar::F64)) => true,
            (Self::Int(value), Form::Number(scalar)) if scalar.is_integer() => {
                let (least, greatest) = scalar.range();
                (i128::from(least)..=greatest.into()).contains(&value.into())
            }
            (Self::Float(_), Form::Number(Scalar::F64)) => true,
            (Self::Float(value), Form::Number(Scalar::F32)) => value.abs() <= f32::MAX.into(),
            (Self::Str(_), Form::Text(Framing::Terminated | Framing::Sized)) => true,
            _ => false,
        }
    }
}
