//! Why a registration failed: the author's mistake, or an exception from Python.

use crate::host::{Caught, Raised, exception, raise};
use crate::model::Mistake;

pub enum Failure {
    Mistake(Mistake),
    /// Off the error indicator, so that registration can go on until Ready.
    Exception(Option<Caught>),
}

impl Failure {
    /// As an exception object, which is not raised.
    pub fn into_caught(self) -> Option<Caught> {
        let _ = Raised::from(self);
        Caught::take()
    }

    /// See [`Mistake::within`].
    pub fn within(self, noun: &str, name: &str) -> Self {
        self.map(|mistake| mistake.within(noun, name))
    }

    pub fn map(self, change: impl FnOnce(Mistake) -> Mistake) -> Self {
        match self {
            Self::Mistake(mistake) => Self::Mistake(change(mistake)),
            exception => exception,
        }
    }
}

impl From<Mistake> for Failure {
    fn from(mistake: Mistake) -> Self {
        Self::Mistake(mistake)
    }
}

impl From<Raised> for Failure {
    fn from(_: Raised) -> Self {
        Self::Exception(Caught::take())
    }
}

/// Every mistake in registration is a `TypeError`.
impl From<Failure> for Raised {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Mistake(mistake) => raise!(PyExc_TypeError, "{mistake}"),
            Failure::Exception(Some(caught)) => caught.restore(),
            Failure::Exception(None) => raise!(PyExc_SystemError, "a call failed without raising an exception"),
        }
    }
}

/// Why a step of registration did not succeed.
pub enum Unfit {
    /// It names a type that may yet be registered.
    Later,
    Wrong(Failure),
}

/// A step that may have to wait for the module's other registrations.
pub type Attempt<T> = Result<T, Unfit>;

impl<E: Into<Failure>> From<E> for Unfit {
    fn from(failure: E) -> Self {
        Self::Wrong(failure.into())
    }
}

impl Unfit {
    pub fn map(self, change: impl FnOnce(Failure) -> Failure) -> Self {
        match self {
            Self::Later => Self::Later,
            Self::Wrong(failure) => Self::Wrong(change(failure)),
        }
    }

    /// For an attempt that was told that nothing more is coming.
    pub fn into_final(self) -> Failure {
        match self {
            Self::Wrong(failure) => failure,
            Self::Later => unreachable!("a complete scope puts nothing off"),
        }
    }
}

/// Turns an exception from the author's own text into a mistake that says where. Running out of memory, or being
/// interrupted, is no mistake of theirs.
pub fn blame(raised: Raised, text: &str, remedy: &str) -> Failure {
    if raised.is(exception!(PyExc_MemoryError)) || !raised.is(exception!(PyExc_Exception)) {
        return raised.into();
    }
    let Some(caught) = Caught::take() else { return raised.into() };
    if let Some(lack) = caught.chain().find(|it| it.value().has_type(exception!(PyExc_MemoryError))) {
        return Failure::Exception(Some(lack));
    }
    let described = caught.value().str().and_then(|message| {
        Ok(Mistake::new(format!("`{text}` raises {}: {:.2000}", caught.value().type_name(), message.text()?), remedy))
    });
    described.map_or_else(Failure::from, Failure::from)
}
