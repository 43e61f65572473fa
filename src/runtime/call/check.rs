//! What a function's flags and purpose ask of a plan that is otherwise right.

use super::{Definition, Owner, Purpose, Source, plan::Plan};
use crate::model::{Declaration, Declared, Described, Indirection, Mistake, flags::*};
use crate::runtime::convert::{Conversion, kinds::*};
use crate::runtime::instance::{Protection, Storage};

impl Plan {
    pub(super) fn check(
        &self,
        source: &Source,
        definition: &Definition,
        declaration: &Declaration,
    ) -> Result<(), Mistake> {
        let c = &declaration.result;
        self.check_ownership(source, c).map_err(|mistake| mistake.at("result"))?;
        self.check_purpose(source, definition)?;
        self.check_special_result(source, c)?;
        self.check_result(source, definition.raw.result_size, c)?;
        self.inputs.iter().filter(|input| input.place < definition.raw.count.into()).try_for_each(|input| {
            let (c, kind) = (&declaration.parameters[input.place], definition.raw.kinds[input.place]);
            let described = definition.types.get(input.place).and_then(Option::as_ref);
            let checked = described.map_or(Ok(()), |described| check_type(c, kind, described, &input.conversion));
            checked
                .and_then(|()| check_input(source, &input.conversion))
                .map_err(|mistake| mistake.within("parameter", input.parameter.name))
        })
    }

    fn check_ownership(&self, source: &Source, c: &Declared) -> Result<(), Mistake> {
        let flags = source.flags;
        let (text, result, says_who_frees) = (c.text, &self.result, flags.has(TR_RESULT_OWNED | TR_RESULT_BORROWED));
        if says_who_frees && !result.is::<Text>() {
            refuse!("`{text}` returns no text or bytes", "drop TR_RESULT_OWNED or TR_RESULT_BORROWED");
        }
        let is_given =
            |class: &Storage| self.inputs.iter().filter_map(|it| it.conversion.kind.storage()).any(|it| it.is(class));
        if result.downcast::<StructPointer>().is_some_and(|it| !self.takes_call && !is_given(&it.0)) {
            refuse!(
                "`{text}` points to a struct that is in no instance",
                "add `where result is copied`, or register the type with TR_HANDLE and say who owns the result"
            );
        }
        if c.ctype.indirection == Indirection::Pointer && result.is::<Text>() && !says_who_frees && !self.states_owner {
            refuse!(
                "`{text}` does not say who frees its result",
                "pass TR_RESULT_OWNED if the caller must pass it to `free`, or TR_RESULT_BORROWED if it is not the \
                 caller's; if the library frees it, add `where result is freed by HELPER`"
            );
        }
        let may_be_null = result.c.has_null && !result.is::<Converted>();
        if let Some(annotation) = result.annotation.filter(|_| result.nullable && !may_be_null && !self.takes_call) {
            refuse!(
                "the annotation `{annotation}` admits None, which `{text}` cannot return",
                "drop `None`, or take a `TrCall *` and use TrCall_Return"
            );
        }
        Ok(())
    }

    /// The functions that typereg itself calls have fixed shapes.
    fn check_purpose(&self, source: &Source, definition: &Definition) -> Result<(), Mistake> {
        let Some(own) = source.classes().next().filter(|_| source.purpose != Purpose::Plain) else { return Ok(()) };
        let input = |index: usize| self.inputs.get(index).map(|input| &input.conversion);
        let takes_own = input(0).and_then(|first| first.kind.storage()).is_some_and(|first| first.is(own));
        let takes_view = input(1).and_then(|it| it.downcast::<ShapedView>()).is_some_and(|view| view.is_writable);
        let is_void = self.result.is::<Nothing>() && self.outputs.is_empty();
        let (count, name, holds_gil) = (self.inputs.len(), own.struct_name, !source.flags.has(TR_RELEASE_GIL));
        let shape = match source.purpose {
            Purpose::Constructor if own.handles.is_some() && !is_void => {
                "one with no other result, or say that `result is a status` or `is ignored`".into()
            }
            Purpose::Constructor if !(takes_own && is_void) => format!("`void ({name} *self, ...)`"),
            Purpose::Destructor | Purpose::Retainer if !(takes_own && is_void && count == 1) => {
                format!("`void ({name} *self)`")
            }
            Purpose::Traverser if !(takes_own && is_void && count == 1 && self.takes_call && holds_gil) => {
                format!("`void (TrCall *call, const {name} *self)`, with no flag")
            }
            Purpose::Exporter if !(takes_own && is_void && count == 2 && takes_view) => {
                format!("`void ({name} *self, TrView *view)`")
            }
            Purpose::Getter if count != 1 || is_void => "a getter that takes `self` alone and returns the value".into(),
            Purpose::Setter if count != 2 || !is_void => {
                "a setter that takes `self` and the value and returns void".into()
            }
            _ => return Ok(()),
        };
        let written = definition.declaration.split(';').next().unwrap_or_default();
        refuse!("`{written}` has the wrong shape for it", "write it as {shape}")
    }

    /// Python would refuse such a result at every use.
    fn check_special_result(&self, source: &Source, c: &Declared) -> Result<(), Mistake> {
        let (text, result) = (c.text, &self.result);
        let wanted = match source.name {
            "__bool__" => "bool",
            "__len__" | "__hash__" | "__index__" | "__int__" => "int",
            "__float__" => "float",
            "__str__" | "__repr__" | "__format__" => "str",
            _ => return Ok(()),
        };
        let given = if result.is::<EnumValue>() { "int" } else { result.kind.name() };
        let is_open =
            result.is::<AnyObject>() || result.is::<Converted>() || self.takes_call || !self.outputs.is_empty();
        if given == wanted || is_open || matches!(source.owner, Owner::Module) {
            return Ok(());
        }
        refuse!(
            "Python needs a {wanted} from it, which `{text}` does not give",
            "return one, or annotate it `-> {wanted}`"
        )
    }

    /// `size` is what the compiler gave it.
    fn check_result(&self, source: &Source, size: u32, c: &Declared) -> Result<(), Mistake> {
        let (text, expected) = (c.text, self.result.c.extent.size);
        if self.result.downcast::<Converted>().is_some_and(|it| it.0.functions.to_python.is_none()) {
            refuse!("the converter for the result `{text}` has no to_python", "give it one")
        }
        if size as usize != expected && !(self.drops_result && size as usize <= size_of::<crate::abi::TrValue>()) {
            refuse!("the result `{text}` has {size} bytes where {expected} are expected", "return the registered type");
        }
        if source.purpose == Purpose::InPlace && self.result.is::<Nothing>() && self.result.annotation.is_some() {
            refuse!("an in-place operator that returns void gives back `self`", "drop the result's annotation");
        }
        if self.outputs.iter().any(|(_, output)| output.is::<Converted>() || output.kind.storage().is_some()) {
            refuse!("an output cannot be a registered type", "return it");
        }
        Ok(())
    }
}

fn check_input(source: &Source, conversion: &Conversion) -> Result<(), Mistake> {
    let releases_gil = source.flags.has(TR_RELEASE_GIL) && source.purpose != Purpose::Destructor;
    if let Some(unlocked) = conversion.kind.storage().filter(|it| releases_gil && it.protection != Protection::Locked) {
        let name = unlocked.name;
        refuse!("it releases the GIL, but '{name}' has no lock", "give that type the flag TR_TYPE_LOCK");
    }
    if conversion.downcast::<Converted>().is_some_and(|it| it.0.functions.from_python.is_none()) {
        let annotation = conversion.kind.name();
        refuse!("the converter for `{annotation}` has no from_python", "give it one");
    }
    Ok(())
}

/// Holds what a `TrTypeDef` says of a parameter against what C will be given.
fn check_type(c: &Declared, kind: u8, described: &Described, conversion: &Conversion) -> Result<(), Mistake> {
    let (text, remedy) = (c.text, "make the declaration, the kind and the type all say what the thunk takes");
    let named = if c.stars > 0 { described.item.as_deref() } else { Some(described) };
    let other_name = named.and_then(|it| it.name).filter(|&name| name != c.type_name);
    if described.kind != kind || other_name.is_some() {
        let other =
            other_name.map_or(format!("has the kind {}, not {kind}", described.kind), |it| format!("names `{it}`"));
        refuse!("`{text}` is not the type that its descriptor describes, which {other}", "{remedy}");
    }
    if let Some(count) = [Some(described), named].into_iter().flatten().map(|it| it.count).find(|&count| count > 1) {
        refuse!("`{text}` is an array of {count}", "wrap the function in one that takes a pointer and a length");
    }
    let given = match (conversion.kind.storage(), conversion.c.scalar) {
        (Some(storage), _) => storage.extent.size,
        (_, Some(scalar)) => scalar.size(),
        _ if c.stars == 0 || conversion.is::<Converted>() => conversion.c.extent.size,
        _ => return Ok(()),
    };
    match named.map_or(0, |it| it.bytes) {
        bytes if bytes == 0 || bytes == given => Ok(()),
        bytes => {
            refuse!("`{text}` takes {bytes} bytes, but would be given {given}", "build with one definition of the type")
        }
    }
}
