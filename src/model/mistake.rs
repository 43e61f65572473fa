//! An author's mistake in registration, and the deferral that lets only Ready be checked.

/// What is wrong and how to mend it. Whoever knows the type and the item adds them with [`Mistake::within`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}{problem}; {remedy}")]
pub struct Mistake {
    place: Box<str>,
    problem: Box<str>,
    remedy: Box<str>,
}

impl Mistake {
    #[cold]
    pub fn new(problem: impl Into<Box<str>>, remedy: impl Into<Box<str>>) -> Self {
        Self { place: "".into(), problem: problem.into(), remedy: remedy.into() }
    }

    /// Whether it already names its outermost place, and that is a `noun`.
    pub fn is_within(&self, noun: &str) -> bool {
        self.place.starts_with(noun)
    }

    /// Names where the mistake was made, from the inside out: `member 'x'`, then `type 'geometry.Vec'`.
    #[cold]
    pub fn within(self, noun: &str, name: &str) -> Self {
        Self { place: format!("{noun} '{name}': {}", self.place).into(), ..self }
    }
}

/// Returns a [`Mistake`] from the enclosing function. Both texts are format strings.
#[macro_export]
macro_rules! refuse {
    ($problem:literal, $remedy:literal $(,)?) => {
        return Err($crate::model::mistake::Mistake::new(format!($problem), format!($remedy)).into())
    };
}
