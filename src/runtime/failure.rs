//! Why a registration failed: the author's mistake, or an exception from Python.

use crate::host::{Caught, Raised, raise};
use crate::model::mistake::Mistake;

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
        match self {
            Self::Mistake(mistake) => Self::Mistake(mistake.within(noun, name)),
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
