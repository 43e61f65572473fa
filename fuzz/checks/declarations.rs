//! A signature and a C declaration are refused, or matched so that each C parameter gets one value of its own type.
//!
//! The input is `SIGNATURE@DECLARATION@BYTES`. The first two bytes choose the receiver and the flags. The others spoil
//! the kinds that a compiler would give, as a descriptor that is filled in by hand may.

use typereg::model::declaration::{Declaration, Declared, Prototype, type_name};
use typereg::model::flags::{Flags, TR_RESULT_BORROWED, TR_RESULT_OWNED};
use typereg::model::form::{Annotation, Form, Framing, Role, Scope, Shape};
use typereg::model::kind::*;
use typereg::model::names::{Handles, Named, Names, Unfit};
use typereg::model::plan::{Plan, Receiver, plan};
use typereg::model::signature::Signature;

/// Each registered type is known by its C name.
#[derive(Clone, Copy)]
struct CNames;

impl Handles for CNames {
    type Class = &'static str;
    type Enum = &'static str;
    type Converter = &'static str;
}

/// Returns whether the two were matched.
pub fn check(input: &[u8]) -> bool {
    let mut parts = input.splitn(3, |&byte| byte == b'@');
    let [signature, text] = [(); 2].map(|()| String::from_utf8_lossy(parts.next().unwrap_or_default()));
    let mut bytes = parts.next().unwrap_or_default().iter().copied();
    let mut byte = || bytes.next().unwrap_or(0);
    let (receiver, options) = (byte(), byte());
    let names = registered();
    let scope = Scope { names: &names, aliases: None, complete: options & 4 == 0 };

    _ = type_name(&text);
    if let (Ok(field), Ok(annotation)) = (Declared::parse(&text, kind(&text)), Annotation::parse(Some(&signature))) {
        _ = scope.pair(&field, &annotation, Role::Member(8));
    }

    let (head, list) = text.rsplit(';').next().and_then(|expanded| expanded.split_once('(')).unwrap_or_default();
    let result = kind(head) ^ byte();
    let pieces = list.split(',').filter(|piece| !matches!(piece.trim(), ")" | "void)"));
    let kinds: Vec<_> = pieces.map(|piece| kind(piece) ^ byte()).collect();
    let prototype = Prototype { text: &text, result, kinds: &kinds };
    let class_of = |name: &str| (name == "Vec").then_some("Vec");
    let receivers = [Receiver::None, Receiver::Instance(&class_of), Receiver::Foreign, Receiver::Class];
    let flags = Flags([0, TR_RESULT_OWNED, TR_RESULT_BORROWED, 0][usize::from(options & 3)]);
    let receiver = receivers[usize::from(receiver & 3)];
    let (Ok(declaration), Ok(signature)) = (Declaration::parse(prototype), Signature::parse(&signature)) else {
        return false;
    };
    check_macro_words(&declaration, prototype);
    match plan(scope, &signature, &declaration, receiver, flags) {
        Ok(plan) => check_plan(&plan, &signature, &as_registered(declaration, &names)),
        Err(unfit) => {
            assert!(!scope.complete || matches!(unfit, Unfit::Wrong(_)), "nothing more can be registered");
            return false;
        }
    }
    true
}

fn as_registered<'a>(mut declaration: Declaration<'a>, names: &Names<CNames>) -> Declaration<'a> {
    let is_known = |name: &str| declaration.has_macros && names.with_c_name(name).next().is_some();
    for c in declaration.parameters.iter_mut().chain([&mut declaration.result]) {
        *c = c.as_written(is_known).filter(|written| is_known(written.type_name)).unwrap_or(*c);
    }
    declaration
}

/// Attributes, and macros that the expansion shows to be empty, change no type and no name.
fn check_macro_words(plain: &Declaration, prototype: Prototype) {
    if plain.has_macros || prototype.text.len() > 1000 {
        return;
    }
    let spell = |before: &str, after: &str| {
        let each: Vec<_> = plain.parameters.iter().map(|c| format!("{before} {} {after}", c.text)).collect();
        format!("{before} {}({})", plain.result.text, each.join(","))
    };
    fn gist<'a>(it: &Declaration<'a>) -> Vec<Declared<'a>> {
        it.parameters.iter().chain([&it.result]).map(|&c| Declared { text: "", ..c }).collect()
    }
    // An attribute that is never closed would take in what is added.
    if !prototype.text.contains(['[', '"', '\\']) && prototype.text.matches(['(', ')']).count() == 2 {
        let text = format!("{};{}", spell("in", "Vec"), spell("[[a(b)]]", "__attribute__((c(1, \")\")))"));
        assert_eq!(gist(&Declaration::parse(Prototype { text: &text, ..prototype }).unwrap()), gist(plain));
    }
}

fn check_plan(plan: &Plan<CNames>, signature: &Signature, declaration: &Declaration) {
    let parameters = &declaration.parameters;
    let mut filled = Vec::from_iter(plan.takes_call.then_some(0));
    for input in &plan.inputs {
        let c = &parameters[input.place];
        filled.push(input.place);
        assert!(input.is_owner || fits(&input.shape, c), "`{}` would be misread", c.text);
        if let Form::Text(Framing::Counted(length)) | Form::Buffer { framing: Framing::Counted(length), .. } =
            input.shape.form
        {
            let next = parameters[input.place + 1].kind;
            assert!(next.is_value() && next.scalar() == Some(length) && length.is_integer());
            filled.push(input.place + 1);
        }
    }
    for (place, shape) in &plan.outputs {
        let c = parameters[*place];
        assert_eq!(c.kind.indirection, Indirection::Pointer);
        assert!(fits(shape, &Declared { kind: Kind { indirection: Indirection::Value, ..c.kind }, stars: 0, ..c }));
        filled.push(*place);
    }
    filled.sort_unstable();
    assert_eq!(filled, Vec::from_iter(0..parameters.len()), "each C parameter is filled once");
    assert!(signature.parameters.as_ref().is_none_or(|written| written.len() == plan.inputs.len()));
    assert!(fits(&plan.result, &declaration.result), "the result would be misread");
}

/// Whether a thunk for this C type reads or writes what the form holds.
fn fits(shape: &Shape<CNames>, c: &Declared) -> bool {
    let is = |base| c.kind.base == base && c.kind.is_value();
    let holds = |scalar| c.kind.scalar() == Some(scalar) && c.kind.is_value() != shape.by_reference;
    match shape.form {
        Form::Nothing => is(Base::Void),
        Form::Object => is(Base::Object),
        Form::Number(scalar) => holds(scalar),
        Form::Flag(scalar) | Form::Enum(_, scalar) => holds(scalar) && scalar.is_integer(),
        Form::Text(Framing::Sized) => is(Base::Text),
        Form::Bytes(Framing::Sized) | Form::Buffer { framing: Framing::Sized, .. } => is(Base::Bytes),
        Form::Text(_) | Form::Bytes(_) | Form::Path => c.kind.base == Base::Char && !c.kind.is_value(),
        Form::Buffer { item, writable, .. } => {
            let items_fit = item.map_or(c.kind.scalar().is_none_or(|it| it.size() == 1), |_| item == c.kind.scalar());
            items_fit && !c.kind.is_value() && writable == (c.kind.indirection == Indirection::Pointer)
        }
        Form::View { .. } => c.points_to("TrView"),
        Form::Converted(name, Some(scalar)) => c.type_name == name && holds(scalar),
        Form::Instance(name) | Form::Converted(name, None) => c.type_name == name && c.stars <= 1,
    }
}

fn registered() -> Names<'static, CNames> {
    let mut names = Names::default();
    for (named, python_name, c_name, size) in [
        (Named::Class("Vec"), "Vec", "Vec", 16),
        (Named::Class("Box"), "shapes.Box", "Box", 8),
        (Named::Class("Box"), "Crate", "Box", 8),
        (Named::Enum("Mode"), "Mode", "Mode", 4),
        (Named::Enum(""), "Colour", "", 0),
        (Named::Converter("Span"), "tuple[int, int] | None", "Span", 16),
        (Named::Converter("Handle"), "int", "Handle", 4),
    ] {
        names.add(named, python_name, c_name, size).unwrap();
    }
    names
}

/// Roughly what the C compiler makes of a declaration.
fn kind(text: &str) -> u8 {
    const BASES: [(&str, u8); 13] = [
        ("void", TR_KIND_VOID),
        ("bool", TR_KIND_BOOL),
        ("char", TR_KIND_CHAR),
        ("int", TR_KIND_INT32),
        ("Handle", TR_KIND_INT32),
        ("Mode", TR_KIND_UINT32),
        ("uint8_t", TR_KIND_UINT8),
        ("size_t", TR_KIND_UINT64),
        ("float", TR_KIND_FLOAT),
        ("double", TR_KIND_DOUBLE),
        ("TrObject", TR_KIND_OBJECT),
        ("TrText", TR_KIND_TEXT),
        ("TrBytes", TR_KIND_BYTES),
    ];
    let has = |word: &str| text.split([' ', '*', ')']).any(|each| each == word);
    let Some(&(_, base)) = BASES.iter().find(|(word, _)| has(word)) else { return TR_KIND_OTHER };
    match text.matches('*').count().checked_sub(usize::from(base == TR_KIND_OBJECT)) {
        Some(0) => base,
        Some(1) if has("const") => base | TR_KIND_CONST_POINTER,
        Some(1) => base | TR_KIND_POINTER,
        _ => TR_KIND_OTHER,
    }
}
