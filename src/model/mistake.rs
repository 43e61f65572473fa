//! An author's mistake in registration.

/// What is wrong and how to mend it. Whoever knows the type and the item adds them with [`Mistake::within`].
///
/// It is boxed to keep the `Result`s of registration small.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}; {}", .0.place, .0.problem, .0.remedy)]
pub struct Mistake(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    place: Box<str>,
    problem: Box<str>,
    remedy: Box<str>,
}

impl Mistake {
    #[cold]
    pub fn new(problem: impl Into<Box<str>>, remedy: impl Into<Box<str>>) -> Self {
        Self(Box::new(Parts { place: "".into(), problem: problem.into(), remedy: remedy.into() }))
    }

    /// For `refuse!`, whose every use would otherwise hold the code that formats.
    #[cold]
    #[inline(never)]
    pub fn formatted(problem: std::fmt::Arguments, remedy: std::fmt::Arguments) -> Self {
        Self::new(problem.to_string(), remedy.to_string())
    }

    /// Whether it already names its outermost place, and that is a `noun`.
    pub fn is_within(&self, noun: &str) -> bool {
        self.0.place.starts_with(noun)
    }

    /// Names where the mistake was made, from the inside out: `member 'x'`, then `type 'geometry.Vec'`.
    #[cold]
    pub fn within(self, noun: &str, name: &str) -> Self {
        // What stands for a name may be a whole signature that is past the limit.
        let name = &name[..name.floor_char_boundary(200)];
        self.at(&if name.is_empty() { format!("unnamed {noun}") } else { format!("{noun} '{name}'") })
    }

    /// As [`Self::within`], for a place that has no name.
    #[cold]
    pub fn at(mut self, place: &str) -> Self {
        self.0.place = format!("{place}: {}", self.0.place).into();
        self
    }
}
