//! What the names in annotations and defaults mean.
//!
//! In order: what the module registered, its other attributes, builtins, the usual typing names, and for a dotted
//! name an import.

use super::Registry;
use crate::host::{self, Caught, Object, Owned, PyResult, Raised, builtin, exception, py, raise};
use crate::model::expression::{MAX_NESTING, is_keyword, names};
use crate::model::literal::Literal;
use crate::model::mistake::Mistake;
use crate::model::names::Unfit;
use crate::runtime::failure::Failure;

/// A step that may have to wait for the module's other registrations.
pub type Attempt<T> = Result<T, Unfit<Failure>>;

impl From<Raised> for Unfit<Failure> {
    fn from(raised: Raised) -> Self {
        Self::Wrong(raised.into())
    }
}

/// Interns a Python name in the form that the compiler gives it.
pub fn identifier(name: &str) -> PyResult<Owned> {
    if name.is_ascii() {
        return host::intern(name);
    }
    let arguments = [host::string("NFKC")?, host::string(name)?];
    host::intern(host::import("unicodedata")?.call_method("normalize", &[&arguments[0], &arguments[1]])?.text()?)
}

/// Turns an exception from the author's own text into a mistake that says where. Running out of memory, or being
/// interrupted, is no mistake of theirs.
pub fn blame(raised: Raised, text: &str, remedy: &str) -> Failure {
    if raised.is(exception!(PyExc_MemoryError)) || !raised.is(exception!(PyExc_Exception)) {
        return raised.into();
    }
    let Some(caught) = Caught::take() else { return raised.into() };
    if let Some(lack) = caught.chain().find(|it| it.value().has_type(exception!(PyExc_MemoryError))) {
        return Failure::Exception(Some(lack));
    }
    let described = caught.value().str().and_then(|message| {
        Ok(Mistake::new(format!("`{text}` raises {}: {:.2000}", caught.value().type_name(), message.text()?), remedy))
    });
    described.map_or_else(Failure::from, Failure::from)
}

impl Registry {
    /// The meaning of a name that is registered, or that is one of the commonest builtins.
    pub fn settled(&self, name: &str) -> Option<&Object> {
        self.registered(name).map(|registered| &**registered).or_else(|| builtin_class(name))
    }

    pub fn resolve(&self, name: &str) -> PyResult<Owned> {
        if let Some(settled) = self.settled(name) {
            return Ok(settled.to_owned());
        }
        let Some((outer, inner)) = name.rsplit_once('.') else {
            return self.resolve_word(name)?.ok_or_else(|| raise!(PyExc_NameError, "name '{name}' is not defined"));
        };
        if name.matches('.').count() > MAX_NESTING {
            return Err(raise!(PyExc_NameError, "a name may have at most {MAX_NESTING} dots"));
        }
        if name == "collections.abc.Buffer" {
            return self.interpreter.support("Buffer");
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
            return Ok(Some(settled.to_owned()));
        }
        if let Some(own) = host::global(&self.globals.dict(), &*identifier(name)?)? {
            return Ok(Some(own));
        }
        let homes = match name {
            "Buffer" => return self.interpreter.support("Buffer").map(Some),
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
        let scope = host::record(&[("__builtins__", &*host::import("builtins")?)])?;
        for name in names(expression).into_iter().filter(|name| !is_keyword(name)) {
            let (head, found) = match name.split_once('.') {
                Some((head, _)) => (head, Some(self.resolve(name).and_then(|_| self.resolve_module(head))?)),
                // It may be a keyword argument or a lambda's parameter. If not, evaluating will say so.
                None => (name, self.resolve_word(name)?),
            };
            found.map(|found| scope.set_item(&*identifier(head)?, &found)).transpose()?;
        }
        let source = format!("({expression}\n)\0");
        let code = host::made_or_no_memory(py!(Py_CompileString(
            source.as_ptr().cast(),
            c"<signature>".as_ptr(),
            host::ffi::Py_eval_input
        )))?;
        Owned::new(py!(PyEval_EvalCode(code.ptr(), scope.ptr(), scope.ptr())))
    }
}

/// The builtin classes that annotations name most. Only a registered type can hide one.
#[inline]
pub fn builtin_class(name: &str) -> Option<&'static Object> {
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
