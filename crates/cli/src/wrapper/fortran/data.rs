//! The data that can cross, and how each compiler lays it out.

use super::names::{as_written, is_intrinsic};
use super::types::{Class, Record, Type};

/// What something is that keeps it from crossing: "a pointer".
pub type Obstacle = String;

/// A size or an offset for gfortran, for flang, and in the shim's record of what it last saw.
pub type Sides = [usize; 3];

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub count: usize,
    pub data: Data,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Number(Class, usize),
    Character(usize),
    Record { name: String, members: Vec<Member> },
    Allocatable { rank: usize, element: Box<Data> },
}

fn record(record: &Record) -> Result<Data, Obstacle> {
    let module = regex!(r"^_QM([a-z0-9_]+)").captures(&record.name);
    let name = as_written(&record.name);
    if module.is_some_and(|module| is_intrinsic(&module[1])) && !record.is_c_pointer() {
        return Err(format!("of the compiler's own type `{name}`"));
    }
    let member = |(component, kind): &(String, Type)| {
        let (data, count) = Data::array(kind).map_err(|obstacle| {
            format!("of type `{name}`, whose component `{component}` is {obstacle}")
        })?;
        Ok(Member {
            name: component.clone(),
            count,
            data,
        })
    };
    let members: Result<_, Obstacle> = record.components.iter().map(member).collect();
    Ok(Data::Record {
        name: record.name.clone(),
        members: members?,
    })
}

impl Data {
    pub fn scalar(kind: &Type) -> Result<Data, Obstacle> {
        match kind {
            Type::Number(Class::Real | Class::Complex, size) if ![4, 8].contains(size) => {
                Err(format!("of kind {size}"))
            }
            Type::Number(class, size) => Ok(Data::Number(*class, *size)),
            Type::Character(Some(length)) => Ok(Data::Character(*length)),
            Type::Character(None) => Err("a string of deferred length".into()),
            Type::Record(it) => record(it),
            Type::Descriptor(inner) => match &**inner {
                Type::Heap(content) => {
                    let (extents, element) = content.shape();
                    Ok(Data::Allocatable {
                        rank: extents.len(),
                        element: Box::new(Data::scalar(element)?),
                    })
                }
                other => Data::scalar(other).and(Err("described by a descriptor".into())),
            },
            Type::Procedure => Err("a procedure pointer".into()),
            Type::Unknown(obstacle) => Err((*obstacle).into()),
            _ => Err("of a kind that is not known to cross".into()),
        }
    }

    /// A scalar or an array of constant shape, and the number of its elements.
    pub fn array(kind: &Type) -> Result<(Data, usize), Obstacle> {
        let (extents, element) = kind.shape();
        let data = Data::scalar(element)?;
        let count: Option<usize> = extents.iter().copied().product();
        let unknown = "an array of a type with allocatable components, whose size is not constant \
                       and whose shape is not assumed";
        Ok((data, count.ok_or(unknown)?))
    }

    /// Whether both compilers lay it out alike.
    pub fn is_plain(&self) -> bool {
        match self {
            Data::Number(..) | Data::Character(_) => true,
            Data::Record { members, .. } => members.iter().all(|member| member.data.is_plain()),
            Data::Allocatable { .. } => false,
        }
    }

    fn alignment(&self) -> usize {
        match self {
            Data::Number(_, kind) => *kind,
            Data::Character(_) => 1,
            Data::Record { members, .. } => {
                let alignments = members.iter().map(|member| member.data.alignment());
                alignments.max().unwrap_or(1)
            }
            Data::Allocatable { .. } => 8,
        }
    }

    /// The offset of each member, and the end of the last.
    pub fn offsets(members: &[Member]) -> (Vec<Sides>, Sides) {
        let mut end: Sides = [0; 3];
        let place = |member: &Member| {
            let start = end.map(|end| end.next_multiple_of(member.data.alignment()));
            let size = member.data.size();
            end = [0, 1, 2].map(|side| start[side] + member.count * size[side]);
            start
        };
        (members.iter().map(place).collect(), end)
    }

    pub fn size(&self) -> Sides {
        match self {
            Data::Number(Class::Complex, kind) => [2 * kind; 3],
            Data::Number(_, size) | Data::Character(size) => [*size; 3],
            Data::Record { members, .. } => {
                let end = Data::offsets(members).1;
                end.map(|end| end.next_multiple_of(self.alignment()))
            }
            // The three structs of shim.h.
            Data::Allocatable { rank, element } => {
                let addendum = 16 * usize::from(matches!(**element, Data::Record { .. }));
                let gfortran = if *rank == 0 { 8 } else { 40 + 24 * rank };
                [gfortran, 24 + 24 * rank + addendum, 24 + 16 * rank]
            }
        }
    }

    /// Itself and all the data inside it, the innermost first.
    pub fn parts(&self) -> Vec<&Data> {
        let mut parts = match self {
            Data::Record { members, .. } => members.iter().flat_map(|it| it.data.parts()).collect(),
            Data::Allocatable { element, .. } => element.parts(),
            _ => Vec::new(),
        };
        parts.push(self);
        parts
    }
}
