//! The types of the debug information, as far as they say where data lies and what it is.

use std::sync::Arc;

use addr2line::gimli::{self, AttributeValue};
use copresent_formats::variable::{Element, Field, Language, Scalar};

use super::objects::{Expression, Id, Object, Value};

const MAX_FIELDS: usize = 512;
/// Of types inside types, which damaged information could make endless.
pub const MAX_NESTING: usize = 16;

pub enum Type {
    Number(Scalar, usize),
    /// Two reals of this size.
    Complex(usize),
    /// Also a reference, and a Fortran scalar that is allocated.
    Pointer(Option<Id>),
    Struct(usize, Vec<Member>),
    Array(Array),
    Unknown(usize),
}

pub struct Member {
    /// Empty for a base class.
    pub name: String,
    pub offset: usize,
    pub of_type: Id,
}

pub struct Array {
    pub element: Id,
    pub unit: usize,
    /// Leads from a descriptor to its data.
    pub data: Option<Expression>,
    /// As declared.
    pub subranges: Vec<Subrange>,
}

pub struct Subrange {
    pub lower: Option<Bound>,
    pub upper: Option<Bound>,
    pub count: Option<Bound>,
    pub stride: Option<Bound>,
}

#[derive(Clone, Copy)]
pub enum Bound {
    Constant(i64),
    Computed(Expression),
    InVariable(Id),
}

impl Subrange {
    fn constant_extent(&self, language: Language) -> Option<usize> {
        let extent = match (self.count, self.lower, self.upper) {
            (Some(Bound::Constant(count)), ..) => count,
            (_, Some(Bound::Constant(lower)), Some(Bound::Constant(upper))) => {
                upper.checked_sub(lower)?.checked_add(1)?
            }
            (_, None, Some(Bound::Constant(upper))) => {
                upper.checked_add((language == Language::C).into())?
            }
            _ => return None,
        };
        extent.try_into().ok()
    }
}

impl Array {
    fn constant_count(&self, language: Language) -> Option<usize> {
        let mut extents = self.subranges.iter().map(|it| it.constant_extent(language));
        let count = extents.try_fold(1_usize, |count, extent| count.checked_mul(extent?));
        count.filter(|_| self.data.is_none())
    }
}

pub fn member_suffix(language: Language, name: &str) -> String {
    match language {
        _ if name.is_empty() => String::new(),
        Language::C => format!(".{name}"),
        Language::Fortran => format!("%{name}"),
    }
}

impl Object {
    pub fn type_at(&self, id: Id) -> Arc<Type> {
        let read = || Arc::new(self.read_type(id, 0).unwrap_or(Type::Unknown(0)));
        self.types.lock().entry(id).or_insert_with(read).clone()
    }

    fn number(&self, id: Id, name: gimli::DwAt) -> Option<usize> {
        self.own(id, name)?.udata_value()?.try_into().ok()
    }

    fn read_type(&self, id: Id, nesting: usize) -> Option<Type> {
        let bytes = self.number(id, gimli::DW_AT_byte_size).unwrap_or(0);
        Some(match self.tag(id)? {
            gimli::DW_TAG_base_type => match self.own(id, gimli::DW_AT_encoding)? {
                AttributeValue::Encoding(encoding) => base_type(encoding, bytes),
                _ => return None,
            },
            gimli::DW_TAG_enumeration_type => base_type(gimli::DW_ATE_signed, bytes),
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => Type::Pointer(self.type_id(id)),
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type => {
                let children = self.children(id).into_iter();
                let members = children.filter_map(|(id, _)| self.read_member(id));
                Type::Struct(bytes, members.collect())
            }
            gimli::DW_TAG_array_type => Type::Array(self.read_array(id)?),
            gimli::DW_TAG_typedef
            | gimli::DW_TAG_const_type
            | gimli::DW_TAG_volatile_type
            | gimli::DW_TAG_restrict_type
            | gimli::DW_TAG_atomic_type
                if nesting < MAX_NESTING =>
            {
                self.read_type(self.type_id(id)?, nesting + 1)?
            }
            _ => Type::Unknown(bytes),
        })
    }

    fn read_member(&self, id: Id) -> Option<Member> {
        let is_whole_bytes = self.own(id, gimli::DW_AT_bit_size).is_none();
        Some(Member {
            offset: (self.number(id, gimli::DW_AT_data_member_location))
                .filter(|_| is_whole_bytes)?,
            name: self.name(id).unwrap_or_default(),
            of_type: self.type_id(id)?,
        })
    }

    fn read_array(&self, array: Id) -> Option<Array> {
        let as_bound = |value: Value| match value {
            AttributeValue::Sdata(number) => Some(Bound::Constant(number)),
            _ => (value.udata_value().map(|it| Bound::Constant(it as i64)))
                .or_else(|| value.exprloc_value().map(Bound::Computed))
                .or_else(|| self.referent(array.unit, &value).map(Bound::InVariable)),
        };
        let subrange = |(id, tag)| {
            let bound = |name| as_bound(self.own(id, name)?);
            (tag == gimli::DW_TAG_subrange_type).then(|| Subrange {
                lower: bound(gimli::DW_AT_lower_bound),
                upper: bound(gimli::DW_AT_upper_bound),
                count: bound(gimli::DW_AT_count),
                stride: bound(gimli::DW_AT_byte_stride),
            })
        };
        let subranges = self.children(array).into_iter().map(subrange);
        Some(Array {
            element: self.type_id(array)?,
            unit: array.unit,
            data: self.expression(array, gimli::DW_AT_data_location, 0),
            subranges: subranges.collect::<Option<_>>()?,
        })
    }

    /// `None` if it is known only while the program runs.
    pub fn bytes_of(&self, mut id: Id, language: Language) -> Option<usize> {
        let mut count = 1_usize;
        for _ in 0..MAX_NESTING {
            let bytes = match &*self.type_at(id) {
                Type::Number(_, bytes) | Type::Struct(bytes, _) | Type::Unknown(bytes) => *bytes,
                Type::Complex(bytes) => 2 * bytes,
                Type::Pointer(_) => size_of::<usize>(),
                Type::Array(array) => {
                    count = count.checked_mul(array.constant_count(language)?)?;
                    id = array.element;
                    continue;
                }
            };
            return count.checked_mul(bytes).filter(|&bytes| bytes > 0);
        }
        None
    }

    /// Whether data of this type may point at other data.
    pub fn leads_on(&self, id: Id, nesting: usize) -> bool {
        let inner = |id| nesting < MAX_NESTING && self.leads_on(id, nesting + 1);
        match &*self.type_at(id) {
            Type::Pointer(_) => true,
            Type::Array(array) => array.data.is_some() || inner(array.element),
            Type::Struct(_, members) => members.iter().any(|member| inner(member.of_type)),
            _ => false,
        }
    }

    pub fn element(&self, id: Id, language: Language) -> Option<Element> {
        let (bytes, mut fields) = (self.bytes_of(id, language)?, Vec::new());
        self.add_fields(id, language, (String::new(), 0, 0), &mut fields);
        Some(Element { bytes, fields }).filter(Element::is_sound)
    }

    fn add_fields(
        &self,
        id: Id,
        language: Language,
        (suffix, offset, nesting): (String, usize, usize),
        fields: &mut Vec<Field>,
    ) {
        if fields.len() >= MAX_FIELDS || nesting > MAX_NESTING {
            return;
        }
        let field = |suffix, offset, scalar, bytes, count| Field {
            suffix,
            offset,
            scalar,
            bytes,
            count,
        };
        let address = |suffix| field(suffix, offset, Scalar::Address, size_of::<usize>(), 1);
        match &*self.type_at(id) {
            &Type::Number(scalar, bytes) => fields.push(field(suffix, offset, scalar, bytes, 1)),
            &Type::Complex(bytes) => {
                for (part, offset) in [("re", offset), ("im", offset + bytes)] {
                    let suffix = suffix.clone() + &member_suffix(language, part);
                    fields.push(field(suffix, offset, Scalar::Real, bytes, 1));
                }
            }
            Type::Pointer(_) => fields.push(address(suffix)),
            Type::Array(array) if array.data.is_some() => fields.push(address(suffix)),
            Type::Array(array) => {
                let count = array.constant_count(language).unwrap_or(0);
                if let Type::Number(scalar, bytes) = *self.type_at(array.element) {
                    return fields.push(field(suffix, offset, scalar, bytes, count));
                }
                let stride = self.bytes_of(array.element, language).unwrap_or(0);
                for i in 0..count.min(MAX_FIELDS) {
                    let suffix = match language {
                        Language::C => format!("{suffix}[{i}]"),
                        Language::Fortran => format!("{suffix}({})", i + 1),
                    };
                    let at = (suffix, offset + i * stride, nesting + 1);
                    self.add_fields(array.element, language, at, fields);
                }
            }
            Type::Struct(_, members) => {
                for member in members {
                    let suffix = suffix.clone() + &member_suffix(language, &member.name);
                    let at = (suffix, offset + member.offset, nesting + 1);
                    self.add_fields(member.of_type, language, at, fields);
                }
            }
            Type::Unknown(_) => {}
        }
    }
}

fn base_type(encoding: gimli::DwAte, bytes: usize) -> Type {
    match (encoding, bytes) {
        (gimli::DW_ATE_float, 4 | 8) => Type::Number(Scalar::Real, bytes),
        (gimli::DW_ATE_complex_float, 8 | 16) => Type::Complex(bytes / 2),
        (gimli::DW_ATE_float | gimli::DW_ATE_complex_float, _) => Type::Unknown(bytes),
        (gimli::DW_ATE_signed | gimli::DW_ATE_signed_char, 1 | 2 | 4 | 8) => {
            Type::Number(Scalar::Signed, bytes)
        }
        (_, 1 | 2 | 4 | 8) => Type::Number(Scalar::Unsigned, bytes),
        _ => Type::Unknown(bytes),
    }
}
