//! How each argument and result crosses. What has no case here is refused.

use super::data::{Data, Obstacle};
use super::declarations::Dummy;
use super::hlfir::{Argument, Signature};
use super::types::{Class, Type};

#[derive(Debug, PartialEq)]
pub enum Passing {
    Address,
    Procedure,
    /// An address, and a hidden length.
    String,
    /// A number by value.
    Value(Data),
    /// gfortran passes the value, and flang its address.
    RecordValue(Data),
    /// Assumed shape. gfortran adds a hidden length for characters.
    Array {
        rank: usize,
        element: Data,
        optional: bool,
    },
    /// Allocatable, or with allocatable components: the callee gets a copy in its own layout.
    Mirror {
        data: Data,
        count: usize,
        /// gfortran leaves it to the caller to deallocate an `intent(out)` dummy.
        deallocate: bool,
    },
}

#[derive(Debug, PartialEq)]
pub enum Returning {
    Nothing,
    Value(Data),
    /// gfortran returns it as C does, and flang through a hidden first argument.
    Record(Data),
}

#[derive(Debug)]
pub struct Call {
    pub arguments: Vec<Passing>,
    pub result: Returning,
}

const WORD: Data = Data::Number(Class::Integer, 8);

fn by_value(argument: &Argument) -> Result<Passing, Obstacle> {
    match &argument.kind {
        _ if argument.optional => Err("both `optional` and `value`".into()),
        // Only `bind(C)` passes a character so.
        Type::Character(Some(1)) => Ok(Passing::Value(Data::Number(Class::Integer, 1))),
        number @ Type::Number(..) => Data::scalar(number).map(Passing::Value),
        // This is how flang writes a `c_ptr` by value.
        Type::Reference(inner) if **inner == Type::Number(Class::Integer, 8) => {
            Ok(Passing::Address)
        }
        Type::Reference(inner) if matches!(**inner, Type::Record(_)) => {
            let data = Some(Data::scalar(inner)?).filter(Data::is_plain);
            let obstacle = "a `value` with allocatable components";
            data.map(Passing::RecordValue).ok_or(obstacle.into())
        }
        _ => Err("a `value` that is no number, logical or derived type".into()),
    }
}

fn by_reference(kind: &Type, dummy: Option<&Dummy>) -> Result<Passing, Obstacle> {
    let element = kind.shape().1;
    if matches!(element, Type::Untyped | Type::Character(_)) || Data::scalar(element)?.is_plain() {
        return Ok(Passing::Address);
    }
    let dummy = dummy.ok_or("of a type with allocatable components, and has no interface")?;
    let (data, count) = Data::array(kind)?;
    let mut deallocate = false;
    if let Data::Allocatable { element, .. } = &data {
        if matches!(**element, Data::Character(_)) {
            return Err("an allocatable of characters".into());
        }
        if dummy.intent_out && !element.is_plain() {
            return Err("an `intent(out)` allocatable with allocatable components".into());
        }
        deallocate = dummy.intent_out;
    }
    Ok(Passing::Mirror {
        data,
        count,
        deallocate,
    })
}

fn argument(argument: &Argument, dummy: Option<&Dummy>) -> Result<Passing, Obstacle> {
    if dummy.is_some_and(|dummy| dummy.value) {
        return by_value(argument);
    }
    let passing = match &argument.kind {
        Type::Number(..) => return by_value(argument),
        Type::Procedure => Passing::Procedure,
        Type::String => Passing::String,
        Type::Reference(inner) => by_reference(inner, dummy)?,
        Type::Descriptor(inner) => match &**inner {
            Type::Array(extents, element) => Passing::Array {
                rank: extents.len(),
                optional: argument.optional,
                element: match **element {
                    // The length comes with each call.
                    Type::Character(_) => Data::Character(0),
                    _ => Data::scalar(element)?,
                },
            },
            _ => return Data::scalar(&argument.kind).and(Err("allocatable".into())),
        },
        other => return Data::scalar(other).and(Err("passed in an unknown way".into())),
    };
    if argument.target && passing.mirrored().is_some() {
        return Err("a `target` that is allocatable or has allocatable components".into());
    }
    Ok(passing)
}

fn result(kind: &Type) -> Result<Returning, Obstacle> {
    match kind {
        Type::Record(record) if record.is_c_pointer() => Ok(Returning::Value(WORD)),
        Type::Character(Some(1)) => Ok(Returning::Value(Data::Number(Class::Integer, 1))),
        Type::Array(..) => Err("an array".into()),
        Type::Index => Err("an alternate return".into()),
        _ => match Data::scalar(kind)? {
            number @ Data::Number(..) => Ok(Returning::Value(number)),
            record @ Data::Record { .. } if record.is_plain() => Ok(Returning::Record(record)),
            _ => Err("allocatable, or has allocatable components".into()),
        },
    }
}

impl Passing {
    pub fn mirrored(&self) -> Option<&Data> {
        match self {
            Passing::Mirror { data, .. } | Passing::Array { element: data, .. } => {
                Some(data).filter(|data| !data.is_plain())
            }
            _ => None,
        }
    }
}

impl Call {
    /// `dummies` is `None` for an implicit interface. The error is a clause about the procedure.
    pub fn new(signature: &Signature, dummies: Option<&[Dummy]>) -> Result<Call, String> {
        let mut given = &signature.arguments[..];
        let mut call = Call {
            arguments: Vec::new(),
            result: Returning::Nothing,
        };
        match (&signature.result, given) {
            (None, _) => {}
            // Both compilers pass the result's address and length first.
            (Some(Type::String), [_, length, rest @ ..]) if length.kind == Type::Index => {
                call.arguments = vec![Passing::Address, Passing::Value(WORD)];
                given = rest;
            }
            (Some(kind), _) => {
                call.result = result(kind).map_err(|it| format!("its result is {it}"))?;
            }
        }
        if dummies.is_some_and(|dummies| dummies.len() != given.len()) {
            return Err("its interface could not be matched with its arguments".into());
        }
        for (position, given) in given.iter().enumerate() {
            let dummy = dummies.map(|dummies| &dummies[position]);
            let passing = argument(given, dummy).map_err(|obstacle| match dummy {
                Some(dummy) => format!("its argument `{}` is {obstacle}", dummy.name),
                None => format!("its argument {} is {obstacle}", position + 1),
            });
            call.arguments.push(passing?);
        }
        call.check_registers()?;
        Ok(call)
    }

    /// flang may split a complex value between the last register and the stack, and C does not.
    fn check_registers(&self) -> Result<(), String> {
        let (mut registers, mut has_complex) = (0, false);
        for passing in &self.arguments {
            if let Passing::Value(Data::Number(class @ (Class::Real | Class::Complex), _)) = passing
            {
                has_complex |= *class == Class::Complex;
                registers += if *class == Class::Complex { 2 } else { 1 };
            }
        }
        if has_complex && registers > 8 {
            return Err("it takes a complex `value` among too many real ones".into());
        }
        Ok(())
    }

    /// Whether the two compilers make this call in the same way.
    pub fn is_direct(&self) -> bool {
        use Passing::{Address, Procedure, String, Value};
        let is_alike = |it: &Passing| matches!(it, Address | Procedure | String | Value(_));
        self.arguments.iter().all(is_alike) && !matches!(self.result, Returning::Record(_))
    }
}
