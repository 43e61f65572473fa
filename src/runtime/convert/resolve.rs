//! What the names in annotations and defaults mean.
//!
//! In order: what the module registered, its other attributes, builtins, the usual typing names, and for a dotted
//! name an import.

use super::Scope;
use crate::host::{self, Object, Owned, PyResult, builtin, exception, ffi, raise};
use crate::model::Literal;
use crate::model::expression::{MAX_NESTING, is_keyword, names};
use crate::runtime::store::{Failure, blame, identifier};

impl Scope {
    /// The meaning of a name that is registered, or that is one of the commonest builtins.
    pub(super) fn settled(&self, name: &str) -> Option<Owned> {
        self.registered(name)
            .map(|registered| registered.to_owned())
            .or_else(|| builtin_class(name).map(Object::to_owned))
    }

    /// A class by its name in the module's namespace, as it is at this point.
    pub fn class_named(&self, name: &str) -> Result<Owned, Failure> {
        let found =
            self.resolve(name).map_err(|raised| blame(raised, name, "name a class, with its module if need be"))?;
        if !found.type_has(ffi::Py_TPFLAGS_TYPE_SUBCLASS) {
            refuse!("`{name}` is not a class", "name a class");
        }
        Ok(found)
    }

    pub fn resolve(&self, name: &str) -> PyResult<Owned> {
        if let Some(settled) = self.settled(name) {
            return Ok(settled);
        }
        let Some((outer, inner)) = name.rsplit_once('.') else {
            return self.resolve_word(name)?.ok_or_else(|| raise!(PyExc_NameError, "name '{name}' is not defined"));
        };
        if name.matches('.').count() > MAX_NESTING {
            return Err(raise!(PyExc_NameError, "a name may have at most {MAX_NESTING} dots"));
        }
        if name == "collections.abc.Buffer" {
            return self.store.interpreter.support("Buffer");
        }
        let container = self.resolve_container(outer)?;
        match container.get(&*identifier(inner)?) {
            Err(raised) if container.has_type(builtin!(PyModule_Type)) => {
                raised.catch(exception!(PyExc_AttributeError)).and_then(|()| host::import(name))
            }
            outcome => outcome,
        }
    }

    /// What a name means when a dot follows it.
    pub fn resolve_container(&self, name: &str) -> PyResult<Owned> {
        if name.contains('.') { self.resolve(name) } else { self.resolve_module(name) }
    }

    /// What comes before a dot: a class of this module's, or else a module, even if a function has its name.
    fn resolve_module(&self, name: &str) -> PyResult<Owned> {
        match self.resolve_word(name)? {
            Some(found) if found.has_type(builtin!(PyType_Type)) || found.has_type(builtin!(PyModule_Type)) => {
                Ok(found)
            }
            _ => host::import(name),
        }
    }

    fn resolve_word(&self, name: &str) -> PyResult<Option<Owned>> {
        if let Some(settled) = self.settled(name) {
            return Ok(Some(settled));
        }
        if let Some(own) = host::global(&self.globals.dict(), &*identifier(name)?)? {
            return Ok(Some(own));
        }
        let homes = match name {
            "Buffer" => return self.store.interpreter.support("Buffer").map(Some),
            "Path" => &["pathlib"][..],
            "PathLike" => &["os"],
            _ if name.starts_with(char::is_uppercase) => &["builtins", "collections.abc", "typing"],
            _ => &["builtins"],
        };
        homes.iter().find_map(|home| host::import(home).and_then(|it| it.optional_attr(name)).transpose()).transpose()
    }

    pub fn evaluate(&self, expression: &str) -> PyResult<Owned> {
        if let Some(value) = literal(expression) {
            return value;
        }
        let scope = host::dict()?;
        for name in names(expression).into_iter().filter(|name| !is_keyword(name)) {
            let (head, found) = match name.split_once('.') {
                Some((head, _)) => (head, Some(self.resolve(name).and_then(|_| self.resolve_module(head))?)),
                // It may be a keyword argument or a lambda's parameter. If not, evaluating will say so.
                None => (name, self.resolve_word(name)?),
            };
            found.map(|found| scope.set_item(&*identifier(head)?, &found)).transpose()?;
        }
        host::execute(&format!("({expression}\n)"), c"<signature>", ffi::Py_eval_input, &scope)
    }
}

/// The builtin classes that annotations name most. Only a registered type can hide one.
#[inline]
fn builtin_class(name: &str) -> Option<&'static Object> {
    Some(match name {
        "object" => builtin!(PyBaseObject_Type),
        "int" => builtin!(PyLong_Type),
        "float" => builtin!(PyFloat_Type),
        "bool" => builtin!(PyBool_Type),
        "str" => builtin!(PyUnicode_Type),
        "bytes" => builtin!(PyBytes_Type),
        "list" => builtin!(PyList_Type),
        "tuple" => builtin!(PyTuple_Type),
        "dict" => builtin!(PyDict_Type),
        _ => return None,
    })
}

/// The value of a [`Literal`].
pub fn literal(text: &str) -> Option<PyResult<Owned>> {
    Some(match Literal::parse(text)? {
        Literal::None => Ok(host::none().to_owned()),
        Literal::Ellipsis => Ok(host::ellipsis().to_owned()),
        Literal::Bool(value) => Ok(host::boolean(value).to_owned()),
        Literal::Int(value) => host::int(value),
        Literal::Float(value) => host::float(value),
        Literal::Str(value) => host::string(value),
    })
}
