//! Decodes GCC's map lists, which OpenACC and OpenMP share.

use smallvec::SmallVec;

use crate::interpose::gcc::arrays::Columns;
use crate::mapping::{Action, FrontEnd, Origin};
use crate::mapping::{Clause, Flags, MapList, PointerClause, PointerFlags};
use crate::sys::error::{Result, fail};
use crate::sys::host;
use copresent_table::{POINTER_BYTES, Range};

/// Absent data of a kernel up to this size is a scalar, which libgomp packs with the others.
pub const MAX_SCALAR_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Data(Flags),
    /// Data whose size is zero, or a pointer with no section.
    ZeroLength(Flags),
    /// The next `size` items are members of the struct at the address.
    Struct,
    /// A Fortran descriptor, whose pointers follow.
    Descriptor,
    /// A pointer variable that the kernel dereferences; the size is a bias.
    Pointer,
    Attach,
    Detach {
        finalize: bool,
    },
    UseDevice {
        if_present: bool,
    },
    /// A variable that holds a device address, or in Fortran the address itself.
    DevicePointer,
    /// Firstprivate: libgomp's business.
    Value,
}

impl Kind {
    fn decode(code: u16) -> Option<Self> {
        const IMPLICIT: u8 = 0x60;
        const SPECIAL_BITS: u8 = 0x7c;
        let code = code as u8;
        let direction = Flags::from_bits_truncate(u32::from(code & 3));
        if code & SPECIAL_BITS == IMPLICIT {
            return Some(Self::Data(direction | Flags::IMPLICIT));
        }
        Some(match code {
            0..=3 | 0x80..=0x83 => Self::Data(direction),
            4 | 29 | 30 => Self::Pointer,
            5 => Self::Descriptor,
            6 => Self::Data(Flags::PRESENT),
            7 => Self::Data(Flags::FINALIZE),
            8 => Self::DevicePointer,
            11 => Self::Data(Flags::IF_PRESENT),
            12 | 13 => Self::Value,
            14 | 16 => Self::UseDevice {
                if_present: code == 16,
            },
            15 => Self::ZeroLength(Flags::empty()),
            17..=19 => Self::Data(direction | Flags::ALWAYS),
            23 => Self::Data(Flags::empty()),
            28 => Self::Struct,
            31 => Self::ZeroLength(Flags::FINALIZE),
            0x50 | 0x52 => Self::Attach,
            0x51 | 0xd1 => Self::Detach {
                finalize: code == 0xd1,
            },
            // OpenMP's `present`, from GCC 14 on, without and with `always`.
            0x84 => Self::Data(Flags::PRESENT),
            0x91..=0x93 => Self::Data(direction | Flags::ALWAYS | Flags::PRESENT),
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Item {
    pub kind: Kind,
    pub address: usize,
    pub size: usize,
    /// The item's place in the decoded list, if it has one.
    pub clause: Option<usize>,
}

impl Item {
    pub fn range(&self) -> Option<Range> {
        Range::between(self.address, self.address.wrapping_add(self.size))
    }

    /// For an item that names a pointer: an address in its target.
    pub fn anchor(&self) -> usize {
        host::read_pointer(self.address).wrapping_add(self.size)
    }

    /// The device address that a `deviceptr` item stands for.
    pub fn device_pointer(&self) -> Option<usize> {
        (self.kind == Kind::DevicePointer && self.address != 0).then(|| match self.size {
            POINTER_BYTES => host::read_pointer(self.address),
            _ => self.address,
        })
    }

    fn is_link(&self) -> bool {
        matches!(self.kind, Kind::Attach | Kind::Detach { .. })
    }
}

#[derive(Default)]
pub struct Decoded {
    pub items: SmallVec<[Item; 12]>,
    pub list: MapList,
}

/// What the `force` bit of a data item means depends on the directive.
fn forced(code: u16, origin: Origin) -> Flags {
    let is_forced = matches!(code as u8, 0x80..=0x83);
    match origin.action {
        Action::Exit if is_forced => Flags::FINALIZE,
        Action::Update if is_forced => Flags::PRESENT,
        _ => Flags::empty(),
    }
}

/// Fills an empty `decoded` in place: moving its kilobyte would show in the smallest updates.
pub fn decode(given: Columns, origin: Origin, decoded: &mut Decoded) -> Result<()> {
    let Decoded { items, list } = decoded;
    for i in 0..given.kinds.len() {
        let (address, size, code) = (given.addresses[i], given.sizes[i], given.kinds[i]);
        let kind = match Kind::decode(code) {
            Some(Kind::Data(flags)) => Kind::Data(flags | forced(code, origin)),
            Some(kind) => kind,
            None => fail!(
                Invalid,
                "unknown map kind {:#04x} in {origin}: this GCC is newer than copresent knows\n  \
                 try: run with --no-auto and share the data by hand",
                code as u8
            ),
        };
        items.push(Item {
            kind,
            address,
            size,
            clause: None,
        });
    }
    list.once_per_entry = origin.front_end != FrontEnd::OpenAcc;
    let mut decoder = Decoder {
        origin,
        items,
        list,
        members_left: 0,
    };
    for i in 0..given.kinds.len() {
        // An optional argument that is not there has a null address.
        if decoder.items[i].address != 0 {
            decoder.items[i].clause = decoder.item(i)?.map(|clause| decoder.list.push(clause));
        }
        decoder.members_left = decoder.members_left.saturating_sub(1);
    }
    Ok(())
}

struct Decoder<'a> {
    origin: Origin,
    items: &'a mut [Item],
    list: &'a mut MapList,
    /// Above zero inside a struct's group.
    members_left: usize,
}

impl Decoder<'_> {
    #[inline]
    fn item(&mut self, i: usize) -> Result<Option<Clause>> {
        let item = self.items[i];
        Ok(match item.kind {
            Kind::Data(flags) if item.size != 0 => Some(Clause::new(
                Range::new(item.address, item.size)?,
                flags | self.role(i, flags),
            )),
            // OpenACC counts nothing for an empty section; OpenMP counts what it points into.
            Kind::Data(_) if self.origin.action != Action::Kernel => None,
            Kind::ZeroLength(_)
                if self.origin.front_end == FrontEnd::OpenAcc
                    && self.origin.action != Action::Kernel =>
            {
                None
            }
            Kind::Data(flags) | Kind::ZeroLength(flags) => Clause::pointer(item.address, flags),
            Kind::UseDevice { if_present } => {
                let required = !if_present && self.origin.front_end == FrontEnd::OpenAcc;
                Clause::pointer(item.address, Flags::ESCAPES).map(|clause| match required {
                    true => Clause::new(clause.range, Flags::ESCAPES | Flags::PRESENT),
                    false => clause,
                })
            }
            Kind::Struct => self.span(i)?,
            Kind::Pointer | Kind::Attach | Kind::Detach { .. } => {
                self.link(i)?;
                None
            }
            Kind::Descriptor | Kind::DevicePointer | Kind::Value => None,
        })
    }

    /// What the item's neighbours say about it.
    #[inline]
    fn role(&self, i: usize, flags: Flags) -> Flags {
        let is_bare = (flags - Flags::FINALIZE).is_empty();
        if is_bare && self.carries_pointer(i) {
            return Flags::CARRIER;
        }
        let is_scalar = self.origin.action == Action::Kernel
            && self.items[i].size <= MAX_SCALAR_BYTES
            && self.members_left == 0
            && !flags.contains(Flags::PRESENT)
            && !self.is_linked(i);
        if is_scalar {
            Flags::IF_PRESENT
        } else {
            Flags::empty()
        }
    }

    /// Whether the item is a pointer's target, or holds a pointer that gets attached.
    fn is_linked(&self, i: usize) -> bool {
        let holds = |link: &Item| {
            self.items[i]
                .range()
                .is_some_and(|range| range.holds(link.address))
        };
        self.items
            .get(i + 1)
            .is_some_and(|next| next.is_link() || next.kind == Kind::Descriptor)
            || self
                .items
                .iter()
                .any(|other| other.is_link() && holds(other))
    }

    /// For `s.p[0:n]`, GCC adds the pointer, or its descriptor, as a member of `s` with no copy.
    fn carries_pointer(&self, i: usize) -> bool {
        let item = self.items[i];
        let is_carrier_of = |link: usize| {
            let before = &self.items[..link];
            let descriptor = before
                .last()
                .filter(|before| before.kind == Kind::Descriptor);
            let has_target = before[..link - usize::from(descriptor.is_some())]
                .last()
                .is_some_and(|target| {
                    target.address != item.address
                        && matches!(target.kind, Kind::Data(_) | Kind::ZeroLength(_))
                });
            has_target
                && item.size == descriptor.map_or(POINTER_BYTES, |descriptor| descriptor.size)
        };
        // A struct of one pointer looks the same on exit, but then its own clause comes as well.
        let is_repeat = || {
            self.list
                .clauses
                .iter()
                .any(|clause| clause.has(Flags::CARRIER) && Some(clause.range) == item.range())
        };
        (self.members_left > 0 || self.origin.action == Action::Exit)
            && (i + 1..self.items.len()).any(|j| {
                self.items[j].is_link() && self.items[j].address == item.address && is_carrier_of(j)
            })
            && !is_repeat()
    }

    fn span(&mut self, i: usize) -> Result<Option<Clause>> {
        let header = self.items[i];
        let Some(members) = self
            .items
            .get(i + 1..)
            .and_then(|rest| rest.get(..header.size))
        else {
            fail!(
                Invalid,
                "a struct has more members than its map list, in {}",
                self.origin
            );
        };
        self.members_left = header.size + 1;
        let span = members.iter().filter_map(Item::range).reduce(Range::hull);
        // OpenMP's members share one count; OpenACC's come and go one by one.
        let mut flags = Flags::SPAN;
        flags.set(Flags::SPLIT, self.origin.front_end == FrontEnd::OpenAcc);
        Ok(span.map(|span| Clause::new(span, flags)))
    }

    /// The descriptor that a pointer item lies in.
    fn descriptor_of(&self, i: usize) -> Option<Range> {
        let descriptor = self.items[..i]
            .iter()
            .rev()
            .find(|item| item.kind != Kind::Pointer)?;
        descriptor.range().filter(|range| {
            descriptor.kind == Kind::Descriptor && range.holds(self.items[i].address)
        })
    }

    fn link(&mut self, i: usize) -> Result<()> {
        let item = self.items[i];
        let descriptor = self.descriptor_of(i);
        let is_openacc = self.origin.front_end == FrontEnd::OpenAcc;
        let mut flags = PointerFlags::empty();
        match item.kind {
            Kind::Pointer if self.origin.action == Action::Exit => return Ok(()),
            Kind::Pointer => {}
            _ => {
                flags = PointerFlags::COUNTED | PointerFlags::RESTORES;

                flags.set(
                    PointerFlags::FINALIZE,
                    item.kind == Kind::Detach { finalize: true },
                );
                // Only a bare `attach` insists: a descriptor that stands alone is never an entry,
                // and data that comes with its pointer is mapped whether its struct is or not.
                let is_bare = i == 0 || self.items[i - 1].is_link();
                if is_openacc && is_bare && item.kind == Kind::Attach {
                    flags |= PointerFlags::NEEDS_POINTER | PointerFlags::NEEDS_TARGET;
                }
            }
        }
        let slot = Range::new(item.address, POINTER_BYTES)?;
        self.list.links.push(PointerClause {
            slot,
            anchor: item.anchor(),
            descriptor,
            flags,
        });
        Ok(())
    }
}
