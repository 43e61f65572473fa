//! What a kind of value has to say about itself.
//!
//! A kind is one way to convert one C type. It takes all three roles below, or opts out of one with a marker, so that
//! the compiler lists what a new kind lacks.

use super::{Argument, Fast, Temporaries};
use crate::host::{self, Memory, NumberCache, Object, Owned, PyResult, Raised};
use crate::model::{Extent, Scalar};
use crate::runtime::instance::Storage;

pub trait Kind: std::any::Any + FromPython + ToPython + Stored {
    /// Its annotation where none is written, in words that a module's namespace resolves.
    fn name(&self) -> &str;

    fn c_value(&self) -> CValue;

    /// What tools are shown whatever is written, if the two would differ.
    fn shown(&self, _is_result: bool) -> Option<&str> {
        None
    }

    /// The registered struct that it is or points to, which a call claims.
    fn storage(&self) -> Option<&host::Shared<Storage>> {
        None
    }
}

/// What C has, for a value of some kind.
#[derive(Clone, Copy)]
pub struct CValue {
    /// As a result or a member.
    pub extent: Extent,
    /// Whether C can tell that there is no value.
    pub has_null: bool,
    /// Whether it is a pointer with no size in it, through which C could go too far.
    pub is_plain_pointer: bool,
    /// The number that it points to, or that it is and an argument has widened.
    pub scalar: Option<Scalar>,
    /// The type of the next C parameter, if that is its length.
    pub length: Option<Scalar>,
    /// Whether an annotation names the classes that it admits.
    pub is_checked_by_annotation: bool,
}

impl CValue {
    pub const fn of<T>() -> Self {
        Self {
            extent: Extent::of::<T>(),
            has_null: false,
            is_plain_pointer: false,
            scalar: None,
            length: None,
            is_checked_by_annotation: false,
        }
    }

    pub(crate) const POINTER: Self = Self { has_null: true, is_plain_pointer: true, ..Self::of::<usize>() };
    /// A pointer to what knows its own size, and may be of any class that the annotation names.
    pub(crate) const OBJECT: Self = Self { is_plain_pointer: false, is_checked_by_annotation: true, ..Self::POINTER };
}

/// As an argument, or on its way into a member.
pub trait FromPython {
    /// How far the object's type is from this one, to order overloads by. `None` if it cannot convert.
    fn distance(&self, object: &Object) -> Option<u32>;

    /// How its usual arguments convert with no code run and nothing to release, if they do.
    fn fast(&self) -> Option<Fast> {
        None
    }

    /// For such arguments that [`Fast`] leaves to it.
    fn direct<'a>(&self, _object: &'a Object) -> Option<Argument<'a>> {
        None
    }

    fn convert<'a>(&self, object: &'a Object, temporaries: &'a Temporaries) -> Result<Argument<'a>, Reject>;
}

/// As a result, an output, or a member that is read.
pub trait ToPython {
    /// `None` for NULL. The C value keeps what it owns.
    fn load(&self, value: Memory) -> PyResult<Option<Value>>;

    /// Frees what a result or an output owns.
    fn release(&self, value: Memory);

    /// Refuses as a result what a member may show.
    fn check_result(&self, object: Owned) -> PyResult<Owned> {
        Ok(object)
    }
}

/// As a member that typereg writes.
pub trait Stored: ToPython {
    fn is_writable(&self) -> bool {
        true
    }

    /// Gives back an object that the member held, to be released once its struct is no longer claimed.
    fn store(&self, member: Memory, value: Argument) -> Option<Owned>;

    /// For a pickle or a copy: as `load`, but with nothing left out that C can store.
    fn save(&self, member: Memory) -> PyResult<Option<Value>> {
        self.load(member)
    }

    /// Takes what only `save` gives.
    fn restore<'a>(&self, _saved: &'a Object, _is_public: bool) -> Option<Argument<'a>> {
        None
    }
}

pub trait NeverAnArgument {}
pub trait NeverAResult {}
pub trait NeverStored: ToPython {}

impl<T: NeverAnArgument> FromPython for T {
    fn distance(&self, _: &Object) -> Option<u32> {
        None
    }

    fn convert<'a>(&self, _: &'a Object, _: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        Err(Reject::Type)
    }
}

impl<T: NeverAResult> ToPython for T {
    fn load(&self, _: Memory) -> PyResult<Option<Value>> {
        unreachable!("it is paired only with arguments")
    }

    fn release(&self, _: Memory) {}
}

impl<T: NeverStored> Stored for T {
    fn is_writable(&self) -> bool {
        false
    }

    fn store(&self, _: Memory, _: Argument) -> Option<Owned> {
        unreachable!("it is not writable")
    }
}

/// Why an object does not convert. Only the last has raised anything, so trying another overload is cheap. Each text
/// follows the name of what was given.
pub enum Reject {
    Type,
    /// An `OverflowError`.
    Range(String),
    /// A `TypeError`.
    Unsuitable(String),
    /// A `ValueError`.
    Value(String),
    Raised,
}

impl From<Raised> for Reject {
    fn from(_: Raised) -> Self {
        Self::Raised
    }
}

/// A value for Python. Numbers stay numbers until someone needs an object.
pub enum Value<O = Owned> {
    Int(i64),
    Float(f64),
    Object(O),
}

impl Value<&Object> {
    #[inline(always)]
    pub fn owned(self) -> Value {
        match self {
            Self::Int(integer) => Value::Int(integer),
            Self::Float(real) => Value::Float(real),
            Self::Object(object) => Value::Object(object.to_owned()),
        }
    }
}

impl Value {
    #[inline(always)]
    pub fn into_object(self) -> PyResult<Owned> {
        match self {
            Self::Int(integer) => host::int(integer),
            Self::Float(real) => host::float(real),
            Self::Object(object) => Ok(object),
        }
    }

    /// As [`Self::into_object`], for a source that gives one sort of number again and again.
    #[inline(always)]
    pub fn cached(self, numbers: &NumberCache) -> PyResult<Owned> {
        match self {
            Self::Int(integer) => numbers.int(integer),
            Self::Float(real) => numbers.float(real),
            Self::Object(object) => Ok(object),
        }
    }
}

/// The values of [`FromPython::distance`].
pub mod distance {
    use crate::host::Object;

    pub(crate) const EXACT: u32 = 0;
    /// A subclass, or a protocol that loses nothing.
    pub(crate) const NEAR: u32 = 1;
    pub(crate) const CONVERTED: u32 = 2;
    pub(crate) const FAR: u32 = 3;
    /// After even a parameter that takes anything.
    pub(crate) const LAST: u32 = 4;

    pub fn to_class(class: &Object, object: &Object) -> Option<u32> {
        if object.class().is(class) { Some(EXACT) } else { object.has_type(class).then_some(NEAR) }
    }
}
