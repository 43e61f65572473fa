//! The names that one module's declarations can use: its types, by their C names and their Python names.

use super::kinds::{Converter, Enum, KindRef};
use super::{Annotation, Helper, Wanted, globals::Globals};
use crate::host::{Object, PyResult, Shared, Table};
use crate::model::{Mistake, Scalar, expression::last_name, is_standard};
use crate::runtime::instance::Storage;
use crate::runtime::store::{Failure, GcRef, Store};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Scope {
    pub store: Shared<Store>,
    pub globals: Globals,
    names: Table<Names>,
    pub(super) helpers: Table<FxHashMap<&'static str, Shared<Helper>>>,
    /// The kind of each C number, by what is wanted of it.
    pub(super) numbers: [[OnceLock<Option<KindRef>>; Wanted::Bool as usize + 1]; Scalar::ALL.len()],
}

#[derive(Default)]
struct Names {
    by_c_name: FxHashMap<&'static str, SmallVec<[Shared<Entry>; 1]>>,
    by_python_name: FxHashMap<&'static str, Shared<Entry>>,
    /// Types, enums and exceptions, whatever becomes of the module's dict.
    objects: FxHashMap<&'static str, GcRef>,
    /// The first enum that stands for a C type.
    c_enum: Option<&'static str>,
}

pub enum Named {
    Class(Shared<Storage>),
    Enum(Shared<Enum>),
    Converter(Shared<Converter>),
}

pub struct Entry {
    pub named: Named,
    /// With its module if it is imported. For a converter, its whole annotation.
    pub python_name: &'static str,
    /// Empty if C has no name for it.
    pub c_name: &'static str,
    pub size: usize,
    /// Whether a declaration was matched to it by the C name alone.
    assumed: AtomicBool,
}

impl Entry {
    pub(super) fn converter_annotation(&self) -> Option<Annotation<'static>> {
        matches!(self.named, Named::Converter(_)).then(|| Annotation::parse(Some(self.python_name)).ok())?
    }

    pub(super) fn is_named_by(&self, annotation: &Annotation) -> bool {
        match self.converter_annotation() {
            Some(own) => own.is_spelled_as(annotation),
            None => {
                annotation.name().is_some_and(|name| self.python_name == name || last_name(self.python_name) == name)
            }
        }
    }
}

impl Scope {
    pub fn new(store: Shared<Store>, globals: &Object) -> PyResult<Self> {
        Ok(Self {
            globals: Globals::new(&store.name, globals)?,
            store,
            names: Table::default(),
            helpers: Table::default(),
            numbers: Default::default(),
        })
    }

    pub fn add_type(
        &self,
        named: Named,
        python_name: &'static str,
        c_name: &'static str,
        size: usize,
    ) -> Result<(), Mistake> {
        if is_standard(c_name) && !matches!(named, Named::Class(_)) {
            refuse!("`{c_name}` already has a conversion", "give the type a name of its own with a typedef");
        }
        let mut names = self.names.write();
        for twin in names.by_c_name.get(c_name).into_iter().flatten() {
            let other = twin.python_name;
            if twin.size != size && size != 0 && twin.size != 0 {
                refuse!("'{other}' gave `{c_name}` another size", "give each struct a name of its own");
            }
            if twin.assumed.load(Relaxed) {
                refuse!(
                    "it shares `{c_name}` with '{other}', so an earlier function that uses `{c_name}` is ambiguous",
                    "annotate those parameters and results with the type that is meant"
                );
            }
        }
        let entry = Shared::new(Entry { named, python_name, c_name, size, assumed: AtomicBool::new(false) });
        let is_first = |names: &mut Names| {
            Shared::ptr_eq(names.by_python_name.entry(python_name).or_insert(entry.clone()), &entry)
        };
        if !matches!(entry.named, Named::Converter(_)) && !is_first(&mut names) {
            refuse!("the module already knows a type of that name", "rename one of them");
        }
        if !c_name.is_empty() {
            names.c_enum = names.c_enum.or(matches!(entry.named, Named::Enum(_)).then_some(python_name));
            names.by_c_name.entry(c_name).or_default().push(entry);
        }
        Ok(())
    }

    /// The first type with this C name for which `is_it` holds.
    pub fn with_c_name(&self, name: &str, is_it: impl Fn(&Entry) -> bool) -> Option<Shared<Entry>> {
        self.names.read().by_c_name.get(name)?.iter().find(|entry| is_it(entry)).cloned()
    }

    pub fn has_c_name(&self, name: &str) -> bool {
        self.names.read().by_c_name.contains_key(name)
    }

    pub fn with_python_name(&self, name: &str) -> Option<Shared<Entry>> {
        self.names.read().by_python_name.get(name).cloned()
    }

    pub fn any_c_enum(&self) -> Option<&'static str> {
        self.names.read().c_enum
    }

    /// The one type that has this C name, for a declaration that has no annotation.
    pub(super) fn assume(&self, c_name: &str) -> Result<Option<Shared<Entry>>, Mistake> {
        match self.names.read().by_c_name.get(c_name).map(|entries| &entries[..]) {
            Some([first, second, ..]) => {
                let (first, second) = (first.python_name, second.python_name);
                refuse!("`{c_name}` could be '{first}' or '{second}'", "annotate it with the type that is meant");
            }
            found => Ok(found.and_then(<[_]>::first).inspect(|only| only.assumed.store(true, Relaxed)).cloned()),
        }
    }

    /// Gives the name to an object, unless another has it.
    pub fn add_object(&self, name: &'static str, object: GcRef) {
        self.names.write().objects.entry(name).or_insert(object);
    }

    pub fn registered(&self, name: &str) -> Option<GcRef> {
        self.names.read().objects.get(name).cloned()
    }

    /// Makes a class an attribute, and a name that annotations and `TrCall_Lookup` can count on.
    pub fn publish(&self, name: &'static str, class: GcRef) -> Result<(), Failure> {
        self.add_attribute(name, &class)?;
        self.names.write().objects.insert(name, class);
        Ok(())
    }

    pub fn add_attribute(&self, name: &str, value: &Object) -> Result<(), Failure> {
        let earlier = self.globals.dict().add_entry(&*self.store.interpreter.identifier(name)?, value)?;
        earlier.map_or(Ok(()), |_| Err(Self::taken()))
    }

    pub fn check_free(&self, name: &str) -> Result<(), Failure> {
        self.globals.dict().entry(&*self.store.interpreter.identifier(name)?)?.map_or(Ok(()), |_| Err(Self::taken()))
    }

    pub fn taken() -> Failure {
        Mistake::new("the module already has an attribute of that name", "remove or rename one").into()
    }
}
