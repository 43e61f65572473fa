//! What to do about a C type that does not convert. Advice that is safe for only some functions says for which.

use super::{Named, Role, Scope, Wanted};
use crate::model::{Base, Declared, Indirection, Scalar, is_standard};

impl Scope {
    pub(super) fn remedy(&self, c: &Declared, role: Role, wanted: Wanted) -> String {
        const FOR_A_BUFFER: &str = "for a buffer, follow it with a length named `size` or `count` that counts its \
                                    items and is all that C goes by, in a wrapper if need be";
        const FOR_A_HANDLE: &str = "; for an opaque pointer, register a class with TR_HANDLE";
        let registered = self.with_c_name(c.type_name, |_| true);
        let remedy = match (c.ctype.base, c.ctype.is_value(), role) {
            (Base::Other, _, Role::Member(_)) => "a member is a number, a bool, text or a `TrObject *`",
            _ if let Some(Named::Class(class)) = registered.as_ref().map(|it| &it.named)
                && let Some(handles) = &class.handles =>
            {
                let (name, class) = (if c.name.is_empty() { "NAME" } else { c.name }, class.name);
                return match c.stars.checked_sub(handles.stars) {
                    Some(0) => format!("annotate it `{class}`"),
                    Some(1) => format!("if C gives a handle there, say whose, as in `where {name} is new`"),
                    _ => "wrap the function in one that takes a single handle".into(),
                };
            }
            (Base::Other, _, Role::Argument(_)) if c.stars > 1 && !c.name.is_empty() => {
                let name = c.name;
                return format!(
                    "if C accepts NULL there, add `where {name} = NULL`; otherwise wrap the function in one that takes a single pointer"
                );
            }
            (Base::Other, ..) if c.stars > 1 => "wrap the function in one that takes a single pointer",
            _ if c.points_to("TrCall") => "make it the first parameter, and leave it out of the signature",
            _ if c.points_to("TrView") => "take it as an argument annotated `Buffer`",
            _ if c.points_to("TrObject") => "take a plain `TrObject *`, whose kind is TR_KIND_OBJECT",
            (Base::Other, ..) if is_standard(c.type_name) => "wrap the function in one that uses another type",
            _ if registered.is_some() => {
                let name = registered.map_or("", |entry| entry.python_name);
                return format!("annotate it `{name}`; a struct is taken by pointer and returned by value");
            }
            // A registered struct starts zeroed, which a library would take for one of its own handles.
            (Base::Other, ..) => {
                let (name, handle) = (c.type_name, if c.stars == 1 { FOR_A_HANDLE } else { "" });
                return format!(
                    "register a type or a converter for `{name}`, or import it, if it is plain data{handle}"
                );
            }
            (Base::Void, false, Role::Result(_)) => return format!("for a buffer, return `TrBytes`{FOR_A_HANDLE}"),
            (Base::Void, false, Role::Argument(None)) => return format!("{FOR_A_BUFFER}{FOR_A_HANDLE}"),
            (_, true, _) if c.ctype.scalar().is_some_and(Scalar::is_integer) => {
                "annotate it `int`, `bool` or with a registered enum"
            }
            (Base::Bytes, true, Role::Argument(_)) => "annotate it `Buffer` or `bytes`",
            (_, true, _) if let Some(kind) = role.plain_kind(c) => return format!("annotate it `{}`", kind.name()),
            (Base::Char, _, Role::Argument(None)) if c.ctype.indirection == Indirection::Pointer => {
                return format!("if C never writes there, take a `const char *`; {FOR_A_BUFFER}");
            }
            (Base::Scalar(Scalar::U8 | Scalar::I8), false, _) if wanted == Wanted::Str => {
                "text is taken as `const char *`, so wrap the function in one that casts"
            }
            (.., Role::Argument(Some(_))) if role.plain_kind(c).is_none() => {
                "wrap the function in one that takes a `TrView *` and checks its format"
            }
            (.., Role::Argument(Some(_))) => "annotate it `Buffer`",
            (Base::Char, ..) => "annotate it `str`, `bytes` or `os.PathLike`",
            (.., Role::Argument(None)) if !c.points_to_one_number() => FOR_A_BUFFER,
            (.., Role::Argument(None)) => {
                let one = match c.ctype.indirection {
                    Indirection::Pointer => {
                        "writes just one value, leave it out of a written signature and annotate the result"
                    }
                    _ => "reads just one value, annotate it with that value's type",
                };
                return format!("{FOR_A_BUFFER}; only if C {one}");
            }
            _ => "use a number, text, `TrBytes`, `TrObject *` or a registered struct",
        };
        remedy.to_owned()
    }
}
