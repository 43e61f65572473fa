//! A slot-level method: its calling convention, and the signature that its name may carry.

use crate::model::{Mistake, Parameter, Passing, Signature, expression::names};
use std::ffi::CString;

// The `METH_*` flags, which CPython's stable ABI fixes.
const VARARGS: i32 = 0x1;
pub(super) const KEYWORDS: i32 = 0x2;
pub(super) const NOARGS: i32 = 0x4;
pub(super) const ONE: i32 = 0x8;
pub(super) const CLASS: i32 = 0x10;
pub(super) const STATIC: i32 = 0x20;
const COEXIST: i32 = 0x40;
const FASTCALL: i32 = 0x80;
const METHOD: i32 = 0x200;

const CONVENTIONS: [i32; 7] =
    [NOARGS, ONE, VARARGS, VARARGS | KEYWORDS, FASTCALL, FASTCALL | KEYWORDS, METHOD | FASTCALL | KEYWORDS];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Method {
    pub name: CString,
    pub function: usize,
    pub flags: i32,
    /// With the signature in front, where CPython looks for `__text_signature__`.
    pub doc: Option<CString>,
}

impl Method {
    pub fn new(written: &str, function: usize, flags: i32, doc: Option<&str>) -> Result<Self, Mistake> {
        if function == 0 {
            refuse!("the function is NULL", "pass the C function that implements it");
        }
        check_flags(flags)?;
        let c_string = super::entries::c_string;
        // CPython takes any text for a name, so a table that it accepted is not parsed.
        if !written.contains('(') {
            return Ok(Self { name: c_string(written), function, flags, doc: doc.map(c_string) });
        }
        let Signature { name, parameters, .. } = Signature::parse(written)?;
        let parameters = text_signature(parameters.as_deref().unwrap_or_default(), flags)?;
        let doc = format!("{name}({parameters})\n--\n\n{}", doc.map_or("", |doc| without_signature(name, doc)));
        Ok(Self { name: c_string(name), function, flags, doc: Some(c_string(&doc)) })
    }
}

/// The flags with which a module's function is read as a method: it has no receiver that callers see.
pub fn as_static(flags: i32) -> Result<i32, Mistake> {
    if flags & (CLASS | STATIC | COEXIST | METHOD) != 0 {
        refuse!("its flags are a method's", "drop METH_CLASS, METH_STATIC, METH_COEXIST and METH_METHOD");
    }
    Ok(flags | STATIC)
}

fn check_flags(flags: i32) -> Result<(), Mistake> {
    if !CONVENTIONS.contains(&(flags & !(CLASS | STATIC | COEXIST))) {
        refuse!(
            "the flags {flags:#x} are not a calling convention",
            "use METH_NOARGS, METH_O, METH_VARARGS or METH_FASTCALL (the last two with or without METH_KEYWORDS), \
             or METH_METHOD | METH_FASTCALL | METH_KEYWORDS"
        );
    } else if flags & STATIC != 0 && flags & CLASS != 0 {
        refuse!("the flags have both METH_CLASS and METH_STATIC", "keep one of them");
    } else if flags & STATIC != 0 && flags & METHOD != 0 {
        refuse!(
            "a METH_STATIC method is given no defining class",
            "use METH_CLASS, or drop METH_METHOD and its C parameter"
        );
    }
    Ok(())
}

/// The parameters as `inspect` reads them from a builtin: no annotations, and `$` on the one that binding fills.
fn text_signature(parameters: &[Parameter], flags: i32) -> Result<String, Mistake> {
    let default = |parameter: &Parameter| parameter.default.map_or(String::new(), |it| format!("={}", readable(it)));
    let mark = if flags & STATIC == 0 { "$" } else { "" };
    Ok(format!("{mark}{}", listed(&as_called(parameters, flags)?, default)))
}

/// Adds the receiver if the author left it out, and makes positional-only what the convention takes no keyword for.
pub(super) fn as_called<'a>(parameters: &[Parameter<'a>], flags: i32) -> Result<Vec<Parameter<'a>>, Mistake> {
    let is_receiver = |first: &Parameter| {
        let names: &[&str] = if flags & CLASS != 0 { &["cls", "type", "self"] } else { &["self"] };
        flags & STATIC == 0 && first.passing <= Passing::Either && names.contains(&first.name)
    };
    let (receiver, parameters) = match parameters {
        [first, rest @ ..] if is_receiver(first) => (first.name, rest),
        all => (if flags & CLASS != 0 { "cls" } else { "self" }, all),
    };
    check_convention(parameters, flags)?;
    let by_position = |parameter| Parameter { passing: Passing::PositionalOnly, ..parameter };
    let receiver = (flags & STATIC == 0).then(|| by_position(Parameter::named(receiver)));
    let has_no_keyword = |it: Parameter| flags & KEYWORDS == 0 && it.passing == Passing::Either;
    let others = parameters.iter().map(|&it| if has_no_keyword(it) { by_position(it) } else { it });
    Ok(receiver.into_iter().chain(others).collect())
}

/// Writes a parameter list. `rest` gives what follows each name.
pub(super) fn listed(parameters: &[Parameter], rest: impl Fn(&Parameter) -> String) -> String {
    let (mut parts, mut previous) = (Vec::new(), Passing::Either);
    for (index, parameter) in parameters.iter().enumerate() {
        let stars = match parameter.passing {
            Passing::ExtraPositional => "*",
            Passing::ExtraKeywords => "**",
            Passing::KeywordOnly if previous <= Passing::Either => "*, ",
            _ => "",
        };
        parts.push(format!("{stars}{}{}", parameter.name, rest(parameter)));
        previous = parameter.passing;
        if previous == Passing::PositionalOnly && parameters.get(index + 1).is_none_or(|it| it.passing != previous) {
            parts.push("/".into());
        }
    }
    parts.join(", ")
}

fn check_convention(parameters: &[Parameter], flags: i32) -> Result<(), Mistake> {
    let by_keyword = parameters.iter().find(|parameter| parameter.passing >= Passing::KeywordOnly);
    let is_one =
        matches!(parameters, [Parameter { passing: Passing::PositionalOnly | Passing::Either, default: None, .. }]);
    if flags & NOARGS != 0 && !parameters.is_empty() {
        refuse!(
            "the signature has parameters, but METH_NOARGS takes none",
            "correct the signature, or the flags together with the C function"
        );
    } else if flags & ONE != 0 && !is_one {
        refuse!(
            "METH_O takes exactly one argument, but the signature does not",
            "correct the signature, or the flags together with the C function"
        );
    } else if let (0, Some(Parameter { name, .. })) = (flags & KEYWORDS, by_keyword) {
        refuse!(
            "'{name}' is passed by keyword, but the flags allow none",
            "correct the signature, or add METH_KEYWORDS and the C parameter that goes with it"
        );
    }
    Ok(())
}

/// `inspect` reads a builtin's default only if it is a literal on one line of ASCII. One that cannot be written so
/// with the same value is shown as `...`.
fn readable(default: &str) -> String {
    let has_strings = default.contains(['\'', '"']);
    let is_known = |name: &&str| match *name {
        "b" | "r" | "br" | "rb" => has_strings,
        name => matches!(name, "None" | "True" | "False" | "sys.maxsize"),
    };
    let is_literal = names(default).iter().all(is_known)
        && (has_strings || !default.contains(['*', '/', '%', '<', '>', '&', '|', '^', '~']));
    let is_plain_string =
        ['\'', '"'].iter().any(|&quote| default.starts_with(quote) && default.matches(quote).count() == 2);
    let can_be_escaped = default.is_ascii() || (is_plain_string && !default.contains('\\'));
    let can_be_joined =
        !default.contains(['\n', '\r']) || !["#", "\\", "'''", "\"\"\""].iter().any(|it| default.contains(it));
    if !(is_literal && can_be_escaped && can_be_joined) {
        return "...".into();
    }
    let line = default.split(['\n', '\r']).map(str::trim).collect::<Vec<_>>().join(" ");
    line.chars().map(|it| if it.is_ascii() { it.into() } else { format!("\\U{:08x}", u32::from(it)) }).collect()
}

/// Drops the signature that a docstring written for CPython may start with.
pub(super) fn without_signature<'a>(name: &str, doc: &'a str) -> &'a str {
    let parameters = doc.strip_prefix(name).filter(|rest| rest.starts_with('('));
    parameters.and_then(|rest| rest.split_once(")\n--\n\n")).map_or(doc, |(_, text)| text)
}
