//! Signatures and member declarations, which are written in Python's own syntax.

use super::Mistake;
use super::expression::{Malformed, Scanned, Scanner, alternatives, ascii_word, is_keyword};

/// The longest signature or declaration, in bytes.
pub(crate) const MAX_TEXT: usize = 16_384;
pub(crate) const MAX_PARAMETERS: usize = 255;

/// In the order in which they may appear, and numbered like `inspect.Parameter`'s kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Passing {
    PositionalOnly,
    Either,
    ExtraPositional,
    KeywordOnly,
    ExtraKeywords,
}

impl Passing {
    /// Whether this is `*args` or `**kwargs`.
    pub fn is_extra(self) -> bool {
        matches!(self, Self::ExtraPositional | Self::ExtraKeywords)
    }
}

/// `name: annotation = default`, in a signature or alone as a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter<'a> {
    pub name: &'a str,
    pub passing: Passing,
    pub annotation: Option<&'a str>,
    pub default: Option<&'a str>,
}

pub type Parameters<'a> = smallvec::SmallVec<[Parameter<'a>; 4]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature<'a> {
    pub name: &'a str,
    /// `None` for a bare name.
    pub parameters: Option<Parameters<'a>>,
    pub returns: Option<&'a str>,
    /// What follows `where`.
    pub facts: Option<&'a str>,
}

impl<'a> Signature<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Mistake> {
        // Most have no facts, and one that has is no Python signature.
        Self::with_facts(text, None).or_else(|mistake| match split_facts(text) {
            (_, None) => Err(mistake),
            (text, facts) => Self::with_facts(text, facts),
        })
    }

    fn with_facts(text: &'a str, facts: Option<&'a str>) -> Result<Self, Mistake> {
        parse(text, |scanner| {
            let mut signature = Self { name: function_name(scanner)?, parameters: None, returns: None, facts };
            if scanner.eat("(") {
                signature.parameters = Some(parameters(scanner)?);
                signature.returns = scanner.eat("->").then(|| annotation(scanner, &[':', ','])).transpose()?;
                scanner.eat(":");
                scanner.end("'->' or the end")?;
            }
            scanner.end("'(' or the end")?;
            Ok(signature)
        })
    }

    /// Reads no further than the name.
    #[inline]
    pub fn name_in(text: &'a str) -> Result<&'a str, Mistake> {
        let (name, rest) = text.split_at(ascii_word(text.as_bytes()));
        let is_plain = matches!((name.as_bytes(), rest.as_bytes()), ([b'A'..=b'z', ..], [] | [b'(', ..]));
        if is_plain && text.len() <= MAX_TEXT && !is_keyword(name) { Ok(name) } else { parse(text, function_name) }
    }
}

impl<'a> Parameter<'a> {
    pub fn named(name: &'a str) -> Self {
        Self { name, passing: Passing::Either, annotation: None, default: None }
    }

    pub fn parse(text: &'a str) -> Result<Self, Mistake> {
        parse(text, |scanner| {
            let member = parameter(scanner, Passing::Either)?;
            scanner.end("':', '=' or the end").map(|()| member)
        })
    }

    /// The default `...` lets the caller leave the argument out, which C sees as NULL.
    pub fn is_omittable(&self) -> bool {
        self.default == Some("...")
    }
}

pub fn split_facts(text: &str) -> (&str, Option<&str>) {
    if text.len() <= MAX_TEXT { Scanner(text).split_at_where() } else { (text, None) }
}

/// Checks that the text is one Python name and no more.
pub fn parse_name(text: &str) -> Result<&str, Mistake> {
    parse(text, |scanner| name(scanner).and_then(|name| scanner.end("the end of the name").map(|()| name)))
}

/// Where `part`, a slice of `text`, begins: "column 7" or "line 2, column 5".
pub fn position(text: &str, part: &str) -> String {
    let before = text.get(..part.as_ptr().addr().wrapping_sub(text.as_ptr().addr())).unwrap_or(text);
    let column = before.rsplit('\n').next().unwrap_or(before).chars().count() + 1;
    match before.matches('\n').count() {
        0 => format!("column {column}"),
        breaks => format!("line {}, column {column}", breaks + 1),
    }
}

fn parse<'a, T>(text: &'a str, rule: impl FnOnce(&mut Scanner<'a>) -> Scanned<'a, T>) -> Result<T, Mistake> {
    if text.len() > MAX_TEXT {
        refuse!("the text is longer than {MAX_TEXT} bytes", "shorten it");
    }
    rule(&mut Scanner(text)).or_else(|Malformed { expected, rest }| {
        let position = position(text, rest);
        refuse!("expected {expected} at {position} of `{text}`", "write it as Python would take it")
    })
}

fn function_name<'a>(scanner: &mut Scanner<'a>) -> Scanned<'a, &'a str> {
    if scanner.rest().strip_prefix("def").is_some_and(|rest| rest.starts_with(char::is_whitespace)) {
        scanner.eat("def");
    }
    name(scanner)
}

fn name<'a>(scanner: &mut Scanner<'a>) -> Scanned<'a, &'a str> {
    match scanner.identifier() {
        None => scanner.fail("a name"),
        Some(name) if is_keyword(name) => Err(Malformed { expected: "a name that is not a keyword", rest: name }),
        Some(name) => Ok(name),
    }
}

fn annotation<'a>(scanner: &mut Scanner<'a>, stops: &[char]) -> Scanned<'a, &'a str> {
    let text = scanner.expression(stops)?;
    alternatives(text).map(|_| text)
}

fn parameter<'a>(scanner: &mut Scanner<'a>, passing: Passing) -> Scanned<'a, Parameter<'a>> {
    let name = name(scanner)?;
    let annotation = scanner.eat(":").then(|| annotation(scanner, &[',', '='])).transpose()?;
    let default = (!passing.is_extra() && scanner.eat("=")).then(|| scanner.expression(&[','])).transpose()?;
    Ok(Parameter { name, passing, annotation, default })
}

fn parameters<'a>(scanner: &mut Scanner<'a>) -> Scanned<'a, Parameters<'a>> {
    let mut found = Parameters::new();
    let mut passing = Passing::Either;
    let mut lone_star = false;
    while lone_star || !scanner.eat(")") {
        let here = scanner.rest();
        let fail = |expected| Err(Malformed { expected, rest: here });
        if passing == Passing::ExtraKeywords {
            return fail("')' after the '**' parameter");
        } else if found.len() == MAX_PARAMETERS {
            return fail("at most 255 parameters");
        } else if std::mem::take(&mut lone_star) && here.starts_with([')', '*', '/']) {
            return fail("a keyword-only parameter after '*'");
        } else if scanner.eat("/") {
            if passing != Passing::Either || found.first().is_none_or(|first| first.passing != Passing::Either) {
                return fail("a parameter ('/' comes once, after a parameter and before '*')");
            }
            found.iter_mut().for_each(|parameter| parameter.passing = Passing::PositionalOnly);
        } else if scanner.eat("**") {
            passing = Passing::ExtraKeywords;
            found.push(parameter(scanner, passing)?);
        } else if scanner.eat("*") {
            if passing == Passing::KeywordOnly {
                return fail("a parameter ('*' comes once)");
            }
            passing = Passing::KeywordOnly;
            lone_star = scanner.rest().starts_with([',', ')']);
            if !lone_star {
                found.push(parameter(scanner, Passing::ExtraPositional)?);
            }
        } else {
            let next = parameter(scanner, passing)?;
            let follows_default = found.last().is_some_and(|last| last.default.is_some());
            if passing == Passing::Either && follows_default && next.default.is_none() {
                return fail("a default, like the parameter before,");
            }
            found.push(next);
        }
        if let [earlier @ .., last] = &found[..]
            && earlier.iter().any(|parameter| parameter.name == last.name)
        {
            return Err(Malformed { expected: "a name that is not yet used", rest: last.name });
        }
        if !scanner.eat(",") && !scanner.rest().starts_with(')') {
            return scanner.fail("',' or ')'");
        }
    }
    Ok(found)
}
