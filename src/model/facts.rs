//! What follows `where` in a signature: the facts that a C prototype leaves out.

use super::declaration::Declaration;
use super::expression::{Malformed, Scanned, Scanner};
use super::mistake::Mistake;
use super::signature::position;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Result,
    /// By its place among the C parameters.
    Parameter(usize),
    /// What lasts as long as the process.
    Module,
    /// What C gets from a callback that raises.
    Failure,
}

/// Who owns what a result or an output points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin<Owner> {
    New,
    /// Another has a reference to it, and typereg takes one more.
    Counted,
    Child(Owner),
    /// With no owner, it is static.
    Borrowed(Option<Owner>),
    /// It has an object already.
    Known,
    Copied,
}

/// When a keeper lets go, if that is before it is destroyed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    Dropped,
    /// The same function gives it another.
    Replaced,
    /// C calls the hook that it gets in this parameter, or else `TrCallback_Release`.
    Released(Option<usize>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact<'a> {
    Fixed(&'a str),
    Output,
    Ignored,
    From(Origin<Subject>),
    FreedBy(&'a str),
    Checked { by: &'a str, is_dropped: bool },
    Taken(Option<Subject>),
    Removed,
    Kept(Subject, Until),
    DroppedBy(Subject),
    Cleared,
    Shared,
    Unlocked,
    Calls { callback: &'a str, data: Option<usize> },
    Temporary,
}

/// With its text, for messages.
#[derive(Clone, Copy)]
pub struct Stated<'a> {
    pub subject: Subject,
    pub fact: Fact<'a>,
    pub text: &'a str,
}

#[derive(Default)]
pub struct Facts<'a>(pub Vec<Stated<'a>>);

/// The helper that `is checked` and `is a status` mean, if they name none.
const DEFAULT_CHECK: &str = "check";

impl<'a> Facts<'a> {
    /// `receiver` is the place of `self`.
    pub fn parse(
        text: Option<&'a str>,
        declaration: &Declaration<'a>,
        receiver: Option<usize>,
    ) -> Result<Self, Mistake> {
        let Some(text) = text else { return Ok(Self::default()) };
        let sentences = sentences(&mut Scanner(text)).map_err(|Malformed { expected, rest }| {
            let problem = format!("expected {expected} at {} of `{text}`", position(text, rest));
            Mistake::new(problem, "write facts such as `result is new, flags = 0`")
        })?;
        let names = Names { declaration, receiver };
        let stated = |Sentence { text, subject, words, value }: Sentence<'a>| {
            let fact = value.map_or_else(|| names.fact(&words), |value| Ok(Fact::Fixed(value)));
            let both = names.subject(subject).and_then(|subject| Ok(Stated { subject, fact: fact?, text }));
            both.map_err(|mistake| mistake.within("fact", text))
        };
        Ok(Self(sentences.into_iter().map(stated).collect::<Result<_, _>>()?))
    }

    pub fn about(&self, subject: Subject) -> impl Iterator<Item = Fact<'a>> {
        self.0.iter().filter(move |it| it.subject == subject).map(|it| it.fact)
    }

    pub fn has(&self, subject: Subject, is_it: impl Fn(Fact<'a>) -> bool) -> bool {
        self.about(subject).any(is_it)
    }

    pub fn origin(&self, subject: Subject) -> Option<Origin<Subject>> {
        self.about(subject).find_map(|fact| if let Fact::From(origin) = fact { Some(origin) } else { None })
    }

    /// Whether typereg gives this C parameter its value, so that Python does not.
    pub fn supplies(&self, place: usize) -> bool {
        self.0.iter().any(|it| match it.fact {
            Fact::Fixed(_) => it.subject == Subject::Parameter(place),
            Fact::Calls { data: other, .. } | Fact::Kept(_, Until::Released(other)) => other == Some(place),
            _ => false,
        })
    }

    /// Whether Python never sees this result or output.
    pub fn hides(&self, subject: Subject) -> bool {
        self.has(subject, |fact| matches!(fact, Fact::Ignored | Fact::Checked { is_dropped: true, .. }))
    }

    /// Whether a fact says that C gives a value through this parameter.
    pub fn is_output(&self, place: usize) -> bool {
        use Fact::*;
        self.has(Subject::Parameter(place), |it| matches!(it, Output | Ignored | From(_) | FreedBy(_) | Checked { .. }))
    }
}

struct Sentence<'a> {
    text: &'a str,
    subject: &'a str,
    words: SmallVec<[&'a str; 8]>,
    /// What follows `=`, in place of words.
    value: Option<&'a str>,
}

fn sentences<'a>(scanner: &mut Scanner<'a>) -> Scanned<'a, Vec<Sentence<'a>>> {
    let mut found = Vec::new();
    loop {
        let start = scanner.rest();
        let Some(subject) = scanner.identifier() else { return scanner.fail("a name") };
        let value = scanner.eat("=").then(|| scanner.expression(&[','])).transpose()?;
        let words = std::iter::from_fn(|| scanner.identifier()).collect();
        found.push(Sentence { text: start[..start.len() - scanner.0.len()].trim_end(), subject, words, value });
        if !scanner.eat(",") || scanner.rest().is_empty() {
            return scanner.end("',' or the end").map(|()| found);
        }
    }
}

struct Names<'d, 'a> {
    declaration: &'d Declaration<'a>,
    receiver: Option<usize>,
}

impl Names<'_, '_> {
    fn subject(&self, name: &str) -> Result<Subject, Mistake> {
        let place = self.declaration.parameters.iter().position(|c| c.name == name);
        Ok(match (place.or(self.receiver.filter(|_| name == "self")), name) {
            (Some(place), _) => Subject::Parameter(place),
            (None, "result" | "return") => Subject::Result,
            (None, "failure") => Subject::Failure,
            (None, "module") => Subject::Module,
            _ => refuse!("C has no parameter `{name}`", "use a name from the C declaration, `self` or `result`"),
        })
    }

    fn place(&self, name: &str) -> Result<usize, Mistake> {
        let Subject::Parameter(place) = self.subject(name)? else {
            refuse!("`{name}` is not a parameter", "use a name from the C declaration")
        };
        Ok(place)
    }

    fn fact<'a>(&self, words: &[&'a str]) -> Result<Fact<'a>, Mistake> {
        let other = |name| self.subject(name);
        Ok(match *words {
            ["is", "an", "output"] => Fact::Output,
            ["is", "ignored"] => Fact::Ignored,
            ["is", "new"] => Fact::From(Origin::New),
            ["is", "counted"] => Fact::From(Origin::Counted),
            ["is", "a", "child", "of", owner] => Fact::From(Origin::Child(other(owner)?)),
            ["is", "borrowed", "from", owner] => Fact::From(Origin::Borrowed(Some(other(owner)?))),
            ["is", "static"] => Fact::From(Origin::Borrowed(None)),
            ["is", "known"] => Fact::From(Origin::Known),
            ["is", "copied"] => Fact::From(Origin::Copied),
            ["is", "freed", "by", helper] => Fact::FreedBy(helper),
            ["is", "checked"] => Fact::Checked { by: DEFAULT_CHECK, is_dropped: false },
            ["is", "checked", "by", by] => Fact::Checked { by, is_dropped: false },
            ["is", "a", "status"] => Fact::Checked { by: DEFAULT_CHECK, is_dropped: true },
            ["is", "a", "status", "checked", "by", by] => Fact::Checked { by, is_dropped: true },
            ["is", "taken"] => Fact::Taken(None),
            ["is", "removed"] => Fact::Removed,
            ["is", "taken", "by", owner] => Fact::Taken(Some(other(owner)?)),
            ["is", "kept", "by", keeper] => Fact::Kept(other(keeper)?, Until::Dropped),
            ["is", "kept", "by", keeper, "until", "released"] => Fact::Kept(other(keeper)?, Until::Released(None)),
            ["is", "kept", "by", keeper, "until", hook] => {
                Fact::Kept(other(keeper)?, Until::Released(Some(self.place(hook)?)))
            }
            ["is", "set", "on", keeper] => Fact::Kept(other(keeper)?, Until::Replaced),
            ["is", "dropped", "by", keeper] => Fact::DroppedBy(other(keeper)?),
            ["is", "cleared"] => Fact::Cleared,
            ["is", "shared"] => Fact::Shared,
            ["is", "unlocked"] => Fact::Unlocked,
            ["is", "temporary"] => Fact::Temporary,
            ["calls", callback] => Fact::Calls { callback, data: None },
            ["calls", callback, "with", data] => Fact::Calls { callback, data: Some(self.place(data)?) },
            _ => refuse!("typereg knows no such fact", "choose one from the table in docs/binding.md"),
        })
    }
}

impl<Owner> Origin<Owner> {
    pub fn try_map<T, E>(self, change: impl FnOnce(Owner) -> Result<T, E>) -> Result<Origin<T>, E> {
        Ok(match self {
            Self::New => Origin::New,
            Self::Counted => Origin::Counted,
            Self::Child(owner) => Origin::Child(change(owner)?),
            Self::Borrowed(owner) => Origin::Borrowed(owner.map(change).transpose()?),
            Self::Known => Origin::Known,
            Self::Copied => Origin::Copied,
        })
    }

    pub fn owner(self) -> Option<Owner> {
        match self {
            Self::Child(owner) | Self::Borrowed(Some(owner)) => Some(owner),
            Self::New | Self::Counted | Self::Borrowed(None) | Self::Known | Self::Copied => None,
        }
    }

    /// Whether C hands over something that has to be freed.
    pub fn is_given(&self) -> bool {
        matches!(self, Self::New | Self::Child(_))
    }
}
