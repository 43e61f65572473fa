//! C's numbers: at their own width in memory, and widened in an argument.

use super::distance::*;
use super::*;
use crate::host::{exception, slots::Place};
use crate::runtime::convert::fast::fits_single;
use crate::runtime::convert::numpy::{self, NumPy};

#[derive(Clone, Copy)]
pub struct Number(pub Scalar);

pub(super) fn find(Pairing { c, wanted, .. }: Pairing) -> Option<KindRef> {
    let scalar = c.ctype.scalar().filter(|_| c.ctype.is_value())?;
    (wanted == Wanted::Anything || wanted == Number(scalar).wanted()).then(|| found(Number(scalar)))?
}

impl Number {
    fn wanted(self) -> Wanted {
        match self.0 {
            Scalar::F32 | Scalar::F64 => Wanted::Float,
            Scalar::Bool => Wanted::Bool,
            _ => Wanted::Int,
        }
    }

    /// As an argument would have it.
    #[inline(always)]
    pub fn widen(self, value: Memory) -> Argument<'static> {
        Argument::integer(match self.0 {
            Scalar::I8 => value.read::<i8>() as u64,
            Scalar::I16 => value.read::<i16>() as u64,
            Scalar::I32 => value.read::<i32>() as u64,
            Scalar::U8 | Scalar::Bool => value.read::<u8>().into(),
            Scalar::U16 => value.read::<u16>().into(),
            Scalar::U32 => value.read::<u32>().into(),
            Scalar::F32 => f64::from(value.read::<f32>()).to_bits(),
            Scalar::I64 | Scalar::U64 | Scalar::F64 => value.read(),
        })
    }

    /// For a number that is widened. `None` if it is above any signed one, and so needs a new object.
    #[inline(always)]
    pub fn to_plain(self, widened: Argument) -> Option<Value<&'static Object>> {
        let bits = widened.bits();
        Some(match self.0 {
            Scalar::F32 | Scalar::F64 => Value::Float(f64::from_bits(bits)),
            Scalar::Bool => Value::Object(host::boolean(bits != 0)),
            Scalar::U64 if (bits as i64) < 0 => return None,
            _ => Value::Int(bits as i64),
        })
    }

    #[inline(always)]
    pub fn to_value(self, widened: Argument) -> PyResult<Value> {
        match self.to_plain(widened) {
            Some(plain) => Ok(plain.owned()),
            None => host::rarely(host::unsigned(widened.bits())).map(Value::Object),
        }
    }

    #[inline(always)]
    pub fn read(self, value: Memory) -> PyResult<Value> {
        self.to_value(self.widen(value))
    }

    #[inline(always)]
    pub fn write(self, place: Memory, value: Argument) {
        const WORDS: u32 = 1 << Scalar::I64 as u32 | 1 << Scalar::U64 as u32 | 1 << Scalar::F64 as u32;
        // A jump table would cost the commonest as much as a call.
        match self.0.size() {
            _ if 1 << self.0 as u32 & WORDS != 0 => place.write(value.bits()),
            _ if self.0 == Scalar::F32 => place.write(f64::from_bits(value.bits()) as f32),
            4 => place.write(value.bits() as u32),
            2 => place.write(value.bits() as u16),
            _ => place.write(value.bits() as u8),
        }
    }

    /// Takes whatever has the right protocol. The argument points into nothing.
    pub fn convert_any(self, object: &Object) -> Result<Argument<'static>, Reject> {
        let plainly =
            |number: &Object| Fast::number(self.0).convert(Fast::ANY, number).map(|it| Argument::integer(it.bits()));
        if let Some(argument) = plainly(object) {
            return Ok(argument);
        }
        let item_class = || host::with_recursion_check(|| numpy::scalar_class(object))?.ok_or(Reject::Type);
        let item = (NumPy::of(object.class()) == Some(NumPy::Array)).then(item_class).transpose()?;
        let class = item.as_deref().unwrap_or(object.class());
        match self.wanted() {
            _ if item.is_some() && is_named(class, "numpy.object_") => {
                let held = host::with_recursion_check(|| object.call_method("item", &[]))?;
                return host::with_recursion_check(|| Ok(self.convert_any(&held)))?;
            }
            _ if !self.is_convertible(class) => return Err(Reject::Type),
            Wanted::Float => {
                let real = real(object, class)?.filter(|&real| self.0 == Scalar::F64 || fits_single(real));
                real.map(Argument::real)
            }
            _ if NumPy::of(class) == Some(NumPy::Bool) => {
                plainly(host::boolean(host::with_recursion_check(|| object.is_true())?))
            }
            _ => plainly(&*host::with_recursion_check(|| api::PyNumber_Index(object))?),
        }
        .ok_or_else(|| self.out_of_range())
    }

    #[cold]
    pub(super) fn out_of_range(self) -> Reject {
        let (least, greatest) = self.0.range();
        Reject::Range(match self.0.is_integer() {
            true => format!("must be between {least} and {greatest}"),
            false => format!("is too large for a C {}", self.0.c_name()),
        })
    }

    /// Whether the class has what a conversion needs. A `bool` takes no other number.
    pub(super) fn is_convertible(self, class: &Object) -> bool {
        let has = |place: Place| TypeObject::cast(class).is_some_and(|class| class.function(place) != 0);
        let (index, float) = const { (Place::named("nb_index").unwrap(), Place::named("nb_float").unwrap()) };
        match (self.wanted(), NumPy::of(class)) {
            (_, Some(NumPy::Bool)) => true,
            (_, Some(NumPy::NotReal)) => false,
            (Wanted::Bool, _) => class.is(builtin!(PyBool_Type)),
            (wanted, _) => has(index) || wanted == Wanted::Float && has(float),
        }
    }
}

pub(super) fn is_named(class: &Object, name: &str) -> bool {
    TypeObject::cast(class).is_some_and(|class| class.chain().any(|base| base.name() == name))
}

/// `None` for a number that is too large. What objects other than an `int` raise is their own affair.
fn real(object: &Object, class: &Object) -> PyResult<Option<f64>> {
    let convert = || {
        let real = api::PyFloat_AsDouble(object)?;
        // These two round to infinity without a word.
        let may_overflow =
            real.is_infinite() && (is_named(class, "numpy.longdouble") || is_named(class, "decimal.Decimal"));
        Ok((!may_overflow || object.equals(&*host::float(real)?)?).then_some(real))
    };
    host::with_recursion_check(convert).or_else(|raised| {
        let is_int = object.type_has(ffi::Py_TPFLAGS_LONG_SUBCLASS);
        if is_int { raised.catch(exception!(PyExc_OverflowError)).map(|()| None) } else { Err(raised) }
    })
}

impl Kind for Number {
    fn name(&self) -> &str {
        match self.wanted() {
            Wanted::Float => "float",
            Wanted::Bool => "bool",
            _ => "int",
        }
    }

    fn c_value(&self) -> CValue {
        let extent = Extent { size: self.0.size(), alignment: self.0.size().min(align_of::<u64>()) };
        CValue { extent, scalar: Some(self.0), ..CValue::of::<()>() }
    }
}

impl FromPython for Number {
    fn distance(&self, object: &Object) -> Option<u32> {
        let to_double = || to_class(builtin!(PyFloat_Type), object).unwrap_or(CONVERTED);
        // Only converting an array tells whether it is one number, and of what sort.
        let may_convert = NumPy::of(object.class()) == Some(NumPy::Array) || self.is_convertible(object.class());
        let nearness = may_convert.then(|| match self.0 {
            Scalar::Bool => EXACT,
            Scalar::F64 => to_double(),
            // It rounds, so a double comes first.
            Scalar::F32 => to_double() + 1,
            _ => to_class(builtin!(PyLong_Type), object).unwrap_or(NEAR),
        });
        Some(nearness? + if api::PySequence_Check(object) { LAST } else { 0 })
    }

    fn fast(&self) -> Option<Fast> {
        Some(Fast::number(self.0))
    }

    fn convert<'a>(&self, object: &'a Object, _: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        self.convert_any(object)
    }
}

impl ToPython for Number {
    fn load(&self, value: Memory) -> PyResult<Option<Value>> {
        self.read(value).map(Some)
    }

    fn release(&self, _: Memory) {}
}

impl Stored for Number {
    fn store(&self, member: Memory, value: Argument) -> Option<Owned> {
        self.write(member, value);
        None
    }
}

/// For a kind that shows an integer as something else: takes the plain `int` that was saved in place of that.
pub(super) fn restore_int(number: Number, saved: &Object) -> Option<Argument<'static>> {
    saved.class().is(builtin!(PyLong_Type)).then(|| number.convert_any(saved).ok())?
}
