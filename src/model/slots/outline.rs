//! The signature that tools are shown for a slot-level method or function that has typereg's function type.

use super::method::{CLASS, KEYWORDS, NOARGS, ONE, STATIC, as_called, listed, without_signature};
use crate::model::{Mistake, Parameter, Signature};

/// Add it to the `METH_*` flags of a slot-level method or function to give that typereg's function type, with
/// annotations and a source position. Calls are forwarded to the builtin that it would have been.
pub const TR_METH_FUNCTION: i32 = 0x10000;

pub struct Outline {
    /// What follows `def`, with the receiver, and with `/` where the calling convention puts it.
    pub signature: String,
    pub doc: Option<String>,
    pub is_class_method: bool,
    pub is_static: bool,
}

impl Outline {
    /// Takes the signature from the name, or else from the docstring, or else from the calling convention.
    pub fn new(written: &str, flags: i32, doc: Option<&str>) -> Result<Self, Mistake> {
        let name = Signature::name_in(written)?;
        let text = doc.map(|doc| without_signature(name, doc));
        let signature = match written.contains('(') {
            true => completed(written, flags)?,
            false => match doc.zip(text).and_then(|(doc, text)| in_docstring(&doc[..doc.len() - text.len()], flags)) {
                Some(signature) => signature,
                None => completed(&format!("{written}({})", by_convention(flags)), flags)?,
            },
        };
        let doc = text.filter(|text| !text.is_empty()).map(String::from);
        Ok(Self { signature, doc, is_class_method: flags & CLASS != 0, is_static: flags & STATIC != 0 })
    }
}

/// CPython's form marks with `$` the parameter that binding fills, which [`as_called`] supplies anew.
fn in_docstring(heading: &str, flags: i32) -> Option<String> {
    let (name, parameters) = heading.strip_suffix("\n--\n\n")?.split_once('(')?;
    let parameters = parameters.strip_prefix('$').map_or(parameters, |rest| {
        let rest = rest.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
        rest.trim_start_matches(|it: char| it.is_whitespace() || matches!(it, ',' | '/'))
    });
    completed(&format!("{name}({parameters}"), flags).ok()
}

fn by_convention(flags: i32) -> &'static str {
    match flags {
        _ if flags & NOARGS != 0 => "",
        _ if flags & ONE != 0 => "arg",
        _ if flags & KEYWORDS != 0 => "*args, **kwargs",
        _ => "*args",
    }
}

fn completed(written: &str, flags: i32) -> Result<String, Mistake> {
    let Signature { name, parameters, returns, facts: None } = Signature::parse(written)? else {
        refuse!("a builtin converts its own arguments, so it has no facts", "drop `where`")
    };
    // The line break ends any comment.
    let part = |sign: &str, text: Option<&str>| text.map_or(String::new(), |text| format!("{sign}{text}\n"));
    let rest = |parameter: &Parameter| part(": ", parameter.annotation) + &part(" = ", parameter.default);
    let parameters = listed(&as_called(parameters.as_deref().unwrap_or_default(), flags)?, rest);
    Ok(format!("{name}({parameters}){}", part(" -> ", returns)))
}
