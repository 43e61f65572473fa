//! The little that typereg needs to know of Python's expressions: where one ends, and what an annotation names.

use smallvec::SmallVec;

/// The deepest nesting of brackets or quotes in a signature.
pub(crate) const MAX_NESTING: usize = 32;

/// What was expected, and the text from there on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed<'a> {
    pub expected: &'static str,
    pub rest: &'a str,
}

pub type Scanned<'a, T> = Result<T, Malformed<'a>>;

/// A position in Python source. Every method first passes white space and comments.
#[derive(Clone, Copy)]
pub struct Scanner<'a>(pub &'a str);

impl<'a> Scanner<'a> {
    #[inline(always)]
    pub fn rest(&mut self) -> &'a str {
        self.0 = self.0.strip_prefix(' ').unwrap_or(self.0);
        if !self.is_at_token() {
            self.pass_filler();
        }
        self.0
    }

    /// False also for a token that does not start in ASCII.
    #[inline(always)]
    fn is_at_token(&self) -> bool {
        self.0.as_bytes().first().is_none_or(|&byte| byte.is_ascii_graphic() && byte != b'#' && byte != b'\\')
    }

    #[cold]
    fn pass_filler(&mut self) {
        while !self.is_at_token() {
            let trimmed = self.0.trim_start();
            self.0 = match trimmed.as_bytes() {
                [b'#', ..] => trimmed.trim_start_matches(|character| !matches!(character, '\n' | '\r')),
                [b'\\', b'\r' | b'\n', ..] => &trimmed[1..],
                _ => {
                    self.0 = trimmed;
                    break;
                }
            };
        }
    }

    #[inline(always)]
    pub fn eat(&mut self, token: &str) -> bool {
        self.rest().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    pub fn fail<T>(&mut self, expected: &'static str) -> Scanned<'a, T> {
        Err(Malformed { expected, rest: self.rest() })
    }

    pub fn end(&mut self, expected: &'static str) -> Scanned<'a, ()> {
        if self.rest().is_empty() { Ok(()) } else { self.fail(expected) }
    }

    #[inline]
    pub fn identifier(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let ascii = ascii_word(rest.as_bytes());
        if rest.as_bytes().get(ascii).is_none_or(u8::is_ascii) {
            return (ascii > 0 && !rest.as_bytes()[0].is_ascii_digit()).then(|| self.take(ascii));
        }
        let length = rest[ascii..]
            .find(|letter| !unicode_ident::is_xid_continue(letter))
            .map_or(rest.len(), |more| ascii + more);
        rest.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)).then(|| self.take(length))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    /// Reads a string literal, and gives what is between its quotes.
    fn string(&mut self) -> Scanned<'a, Option<&'a str>> {
        let rest = self.rest();
        if !rest.starts_with(['\'', '"']) {
            return Ok(None);
        }
        let Some(quote) = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| rest.starts_with(quote)) else {
            return Ok(None);
        };
        let mut end = quote.len();
        while let Some(tail) = rest.as_bytes().get(end..).filter(|tail| !tail.is_empty()) {
            if tail.starts_with(quote.as_bytes()) {
                return Ok(Some(&self.take(end + quote.len())[quote.len()..end]));
            }
            end += if tail[0] == b'\\' { 2 } else { 1 };
        }
        self.fail("this string to be closed")
    }

    /// Reads up to the first of `stops`, or a closing bracket, that is outside all brackets and strings.
    pub fn expression(&mut self, stops: &[char]) -> Scanned<'a, &'a str> {
        let start = self.rest();
        let mut length = 0;
        let mut closers = SmallVec::<[char; MAX_NESTING]>::new();
        while let Some(next) = self.rest().chars().next() {
            match next {
                _ if closers.is_empty() && (stops.contains(&next) || matches!(next, ')' | ']' | '}')) => break,
                '(' | '[' | '{' if closers.len() == MAX_NESTING => return self.fail("at most 32 nested brackets"),
                '(' => closers.push(')'),
                '[' => closers.push(']'),
                '{' => closers.push('}'),
                ')' | ']' | '}' if closers.pop() != Some(next) => return self.fail("the matching bracket"),
                _ => {}
            }
            if !matches!(next, '\'' | '"') || self.string()?.is_none() {
                self.take(ascii_word(self.0.as_bytes()).max(next.len_utf8()));
            }
            length = start.len() - self.0.len();
        }
        match (closers.is_empty(), length) {
            (false, _) => self.fail("a closing bracket"),
            (true, 0) => self.fail("an expression"),
            _ => Ok(&start[..length]),
        }
    }

    /// Splits the text at the first `where` that follows something, outside all brackets and strings.
    pub fn split_at_where(mut self) -> (&'a str, Option<&'a str>) {
        let (whole, mut depth, mut previous) = (self.0, 0_usize, "");
        while let Some(next) = self.rest().chars().next() {
            let before = &whole[..whole.len() - self.0.len()];
            let token = match self.string() {
                Ok(None) => self.identifier().unwrap_or_else(|| self.take(next.len_utf8())),
                Ok(Some(_)) => "''",
                Err(_) => break,
            };
            match token {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.saturating_sub(1),
                "where" if depth == 0 && !matches!(previous, "" | "def" | "." | ">" | "|") => {
                    return (before, Some(self.0));
                }
                _ => {}
            }
            previous = token;
        }
        (whole, None)
    }

    fn dotted_name(&mut self) -> Scanned<'a, &'a str> {
        let start = self.rest();
        loop {
            if self.identifier().is_none() {
                return self.fail("the name of a type");
            }
            if !self.0.starts_with('.') {
                return Ok(&start[..start.len() - self.0.len()]);
            }
            self.take(1);
        }
    }

    fn union(&mut self, depth: usize, into: &mut Alternatives<'a>) -> Scanned<'a, ()> {
        if depth == MAX_NESTING {
            return self.fail("at most 32 nested annotations");
        }
        loop {
            if let Some(quoted) = self.string()? {
                Self(quoted).whole_union(depth + 1, into)?;
            } else if self.eat("(") {
                Self(self.expression(&[])?).whole_union(depth + 1, into)?;
                self.eat(")");
            } else {
                self.alternative(depth, into)?;
            }
            if !self.eat("|") {
                return Ok(());
            }
        }
    }

    fn whole_union(mut self, depth: usize, into: &mut Alternatives<'a>) -> Scanned<'a, ()> {
        self.union(depth, into)?;
        self.end("',' or the end of the annotation")
    }

    fn alternative(&mut self, depth: usize, into: &mut Alternatives<'a>) -> Scanned<'a, ()> {
        let mut alternative = Alternative { name: self.dotted_name()?, subscript: "" };
        if self.eat("[") {
            alternative.subscript = self.expression(&[])?;
            if !self.eat("]") {
                return self.fail("']'");
            }
        }
        let (inner, optional) = match alternative.name.strip_prefix("typing.").unwrap_or(alternative.name) {
            "Union" => (usize::MAX, false),
            "Optional" => (1, true),
            "Annotated" => (1, false),
            _ => (0, false),
        };
        if inner == 0 || alternative.subscript.is_empty() {
            into.push(alternative);
            return Ok(());
        }
        for argument in alternative.arguments()?.into_iter().take(inner) {
            Self(argument).whole_union(depth + 1, into)?;
        }
        into.extend(optional.then_some(Alternative { name: "None", subscript: "" }));
        Ok(())
    }
}

/// One member of a union, such as `list[int]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alternative<'a> {
    pub name: &'a str,
    pub subscript: &'a str,
}

pub type Alternatives<'a> = SmallVec<[Alternative<'a>; 2]>;

impl<'a> Alternative<'a> {
    /// The name without its module.
    pub fn short_name(&self) -> &'a str {
        last_name(self.name)
    }

    pub fn arguments(&self) -> Scanned<'a, SmallVec<[&'a str; 4]>> {
        let mut scanner = Scanner(self.subscript);
        let mut arguments = SmallVec::new();
        while !scanner.rest().is_empty() {
            arguments.push(scanner.expression(&[','])?);
            scanner.eat(",");
        }
        Ok(arguments)
    }
}

/// What an annotation admits, through `|`, `Union`, `Optional`, `Annotated` and quotes.
#[inline]
pub fn alternatives(annotation: &str) -> Scanned<'_, Alternatives<'_>> {
    let mut found = Alternatives::new();
    match Scanner(annotation).identifier() {
        Some(name) if name.len() == annotation.len() => found.push(Alternative { name, subscript: "" }),
        _ => Scanner(annotation).whole_union(0, &mut found)?,
    }
    Ok(found)
}

/// The annotation inside any quotes that enclose all of it.
pub fn unquoted(annotation: &str) -> &str {
    let mut scanner = Scanner(annotation);
    match scanner.string() {
        Ok(Some(inner)) if scanner.rest().is_empty() => unquoted(inner),
        _ => annotation,
    }
}

/// The dotted names in an expression, outside its strings.
pub fn names(expression: &str) -> Vec<&str> {
    let mut scanner = Scanner(expression);
    let mut found = Vec::new();
    while let Some(next) = scanner.rest().chars().next() {
        if let Ok(Some(_)) = scanner.string() {
            continue;
        }
        let before = scanner;
        match scanner.dotted_name() {
            Ok(name) => found.push(name),
            Err(_) => {
                scanner = before;
                scanner.take(next.len_utf8());
                // What follows a dot or a digit is an attribute or part of a number.
                if next == '.' || next.is_ascii_digit() {
                    scanner.0 = scanner.0.trim_start_matches(unicode_ident::is_xid_continue);
                }
            }
        }
    }
    found
}

/// What follows the last dot.
pub fn last_name(dotted: &str) -> &str {
    &dotted[dotted.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1)..]
}

/// How many ASCII letters, digits and underscores the text starts with.
#[inline(always)]
pub fn ascii_word(text: &[u8]) -> usize {
    static IS_IN_WORD: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    text.iter().position(|&byte| !IS_IN_WORD[usize::from(byte)]).unwrap_or(text.len())
}

#[inline(always)]
#[rustfmt::skip]
pub fn is_keyword(name: &str) -> bool {
    matches!(
        name,
        "False" | "None" | "True" | "and" | "as" | "assert" | "async" | "await" | "break" | "class" | "continue" | "def"
            | "del" | "elif" | "else" | "except" | "finally" | "for" | "from" | "global" | "if" | "import" | "in" | "is"
            | "lambda" | "nonlocal" | "not" | "or" | "pass" | "raise" | "return" | "try" | "while" | "with" | "yield"
            | "__debug__"
    )
}
