//! Any text is refused, or read as a signature that Python's rules allow and that survives being written out.

use typereg::model::expression::{alternatives, is_keyword, names, unquoted};
use typereg::model::signature::{Parameter, Passing, Signature, parse_name};

/// Returns whether the input is a signature.
pub fn check(input: &[u8]) -> bool {
    let text = &*String::from_utf8_lossy(input);
    check_expression(text);
    if let Ok(name) = parse_name(text) {
        assert_eq!(Parameter::parse(text), Ok(Parameter::named(name)));
    }
    if let Ok(member) = Parameter::parse(text) {
        assert_eq!(Parameter::parse(&write_parameter(&member)), Ok(member));
    }
    let Ok(signature) = Signature::parse(text) else { return false };
    assert_eq!(Signature::name_in(text), Ok(signature.name));
    let written = write(&signature);
    let again = Signature::parse(&written).unwrap();
    assert_eq!((again.name, again.returns), (signature.name, signature.returns));
    assert_eq!(again.parameters.as_deref(), signature.parameters.as_deref());
    let parameters = signature.parameters.as_deref().unwrap_or_default();
    for (index, later) in parameters.iter().enumerate() {
        assert!(!is_keyword(later.name));
        for earlier in &parameters[..index] {
            assert_ne!(earlier.name, later.name);
            assert!(earlier.passing < later.passing || earlier.passing == later.passing && !later.passing.is_extra());
            assert!(later.passing > Passing::Either || later.default.is_some() || earlier.default.is_none());
        }
        later.annotation.into_iter().chain(later.default).for_each(check_expression);
    }
    true
}

fn check_expression(text: &str) {
    assert!(names(text).iter().all(|name| !name.is_empty()));
    assert!(text.contains(unquoted(text)));
    if let Ok(found) = alternatives(text) {
        assert!(!found.is_empty());
        found.iter().for_each(|alternative| _ = (alternative.arguments(), alternative.short_name()));
    }
}

/// With no spaces, so that it is never longer than what it was read from.
fn write(signature: &Signature) -> String {
    let Some(parameters) = &signature.parameters else { return signature.name.into() };
    let mut words = Vec::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let before = parameters[..index].last().map(|before| before.passing);
        if parameter.passing == Passing::KeywordOnly && before < Some(Passing::ExtraPositional) {
            words.push("*".into());
        }
        words.push(write_parameter(parameter));
        let after = parameters.get(index + 1).map(|after| after.passing);
        if parameter.passing == Passing::PositionalOnly && after != Some(Passing::PositionalOnly) {
            words.push("/".into());
        }
    }
    format!("{}({}){}", signature.name, words.join(","), after("->", signature.returns))
}

fn write_parameter(Parameter { name, passing, annotation, default }: &Parameter) -> String {
    let stars = match passing {
        Passing::ExtraPositional => "*",
        Passing::ExtraKeywords => "**",
        _ => "",
    };
    format!("{stars}{name}{}{}", after(":", *annotation), after("=", *default))
}

fn after(mark: &str, text: Option<&str>) -> String {
    text.map_or_else(String::new, |text| format!("{mark}{text}"))
}
