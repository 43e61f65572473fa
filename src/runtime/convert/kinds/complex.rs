//! `double _Complex` and `float _Complex`: two reals side by side, in memory and in an argument alike.

use super::distance::*;
use super::*;
use crate::runtime::convert::fast::fits_single;
use crate::runtime::convert::numpy::{self, NumPy};

/// With the type of each part.
pub struct Complex(Number);

pub(super) fn find(Pairing { c, wanted, annotation, .. }: Pairing) -> Option<KindRef> {
    let Base::Complex(part) = c.ctype.base else { return None };
    let fits = annotation.has_any(&["complex"])
        && annotation.alternatives.iter().all(|it| matches!(it.name, "complex" | "float" | "int"));
    (c.ctype.is_value() && (wanted == Wanted::Anything || fits)).then(|| found(Complex(Number(part))))?
}

impl Complex {
    /// `None` if a part is too large.
    #[inline]
    fn argument(&self, parts: [f64; 2]) -> Option<Argument<'static>> {
        let is_double = self.0.0 == Scalar::F64;
        (is_double || parts.into_iter().all(fits_single)).then(|| {
            Argument::written(|it| if is_double { it.write(parts) } else { it.write(parts.map(|part| part as f32)) })
        })
    }

    /// Each part converts as a real would, so that a wider type overflows in the same way.
    fn parts_of(&self, number: &Object) -> Result<[f64; 2], Reject> {
        let part = |name| Ok::<_, Reject>(f64::from_bits(self.0.convert_any(&*number.attr(name)?)?.bits()));
        Ok([part("real")?, part("imag")?])
    }

    fn parts(&self, object: &Object) -> Result<[f64; 2], Reject> {
        match NumPy::of(object.class()) {
            Some(NumPy::Array) if numpy::scalar_class(object)?.is_none() => Err(Reject::Type),
            Some(NumPy::Array) if numpy::has_objects(object)? => {
                host::with_recursion_check(|| Ok(self.parts(&*object.call_method("item", &[])?)))?
            }
            Some(_) => self.parts_of(object),
            // A `Decimal` would round to infinity without a word.
            None if has_protocol(object)? && !number::is_named(object.class(), "decimal.Decimal") => {
                self.parts_of(&*host::with_recursion_check(|| builtin!(PyComplex_Type).call(&[object]))?)
            }
            None => Ok([f64::from_bits(self.0.convert_any(object)?.bits()), 0.0]),
        }
    }
}

/// Before 3.11, `complex` itself has no `__complex__`.
fn has_protocol(object: &Object) -> PyResult<bool> {
    Ok(object.has_type(builtin!(PyComplex_Type))
        || host::lookup(TypeObject::of(object), &*host::intern("__complex__")?).is_some())
}

impl Kind for Complex {
    fn name(&self) -> &str {
        "complex"
    }

    fn c_value(&self) -> CValue {
        if self.0.0 == Scalar::F64 { CValue::of::<[f64; 2]>() } else { CValue::of::<[f32; 2]>() }
    }
}

impl FromPython for Complex {
    fn distance(&self, object: &Object) -> Option<u32> {
        // Where that cannot be told, converting will say why.
        let may_convert = || has_protocol(object).inspect_err(|_| api::PyErr_Clear()).unwrap_or(true);
        let as_complex = || to_class(builtin!(PyComplex_Type), object).or_else(|| may_convert().then_some(CONVERTED));
        // A real goes to a parameter for a real, if there is one.
        let as_real = |real: u32| if real < LAST { (real + CONVERTED).min(FAR) } else { real + CONVERTED };
        let nearness = Number(Scalar::F64).distance(object).map(as_real).or_else(as_complex)?;
        Some(nearness + u32::from(self.0.0 == Scalar::F32))
    }

    fn fast(&self) -> Option<Fast> {
        Some(Fast::OTHER)
    }

    fn direct<'a>(&self, object: &'a Object) -> Option<Argument<'a>> {
        if !object.class().is(builtin!(PyComplex_Type)) {
            return self.argument([f64::from_bits(self.0.fast()?.convert(Fast::ANY, object)?.bits()), 0.0]);
        }
        // SAFETY: of an exact `complex` this only reads the value.
        let ffi::Py_complex { real, imag } = unsafe { ffi::PyComplex_AsCComplex(object.ptr()) };
        self.argument([real, imag])
    }

    fn convert<'a>(&self, object: &'a Object, _: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        self.argument(self.parts(object)?).ok_or_else(|| self.0.out_of_range())
    }
}

impl ToPython for Complex {
    fn load(&self, value: Memory) -> PyResult<Option<Value>> {
        let [real, imag] = if self.0.0 == Scalar::F64 { value.read() } else { value.read::<[f32; 2]>().map(f64::from) };
        // SAFETY: that returns a new reference, or NULL.
        unsafe { Owned::from_raw(ffi::PyComplex_FromDoubles(real, imag)) }.map(|it| Some(Value::Object(it)))
    }

    fn release(&self, _: Memory) {}
}

impl Stored for Complex {
    fn store(&self, member: Memory, value: Argument) -> Option<Owned> {
        let mut value = value.raw();
        // SAFETY: `argument` wrote both parts there.
        unsafe { Memory::new((&raw mut value).cast(), 2 * self.0.0.size()) }.inspect(|parts| member.fill(parts));
        None
    }
}
