use copresent_abi::llvm::{Decoded, Item, Listed, Offsets, Outcome, Type, decode, strided_block};
use copresent_abi::{ConstructKind, DecodeError, Role};
use copresent_table::Range;

use super::input::{Input, WORD};
use super::{Outcomes, assert_sane};

const MEMBER: u64 = 1 << 48;
/// A struct's combined item, its members, and a kernel's usual arguments.
const USUAL: [u64; 8] = [
    0,
    0x20,
    MEMBER,
    MEMBER + 1,
    MEMBER + 0x13,
    0x23,
    0x120,
    0x4000,
];

fn item(input: &mut Input) -> Item {
    let mut kind = input.one_of(&USUAL);
    if input.is_rare() {
        kind = input.wild() as u64 & input.one_of(&[Type::all().bits(), u64::MAX]);
    } else if input.below(4) == 3 {
        kind |= 1 << input.below(16) & Type::all().bits();
    }
    let base = input.address();
    let elsewhere = input.address();
    Item {
        base,
        begin: input.one_of(&[base, elsewhere]),
        size: input.size(),
        kind: Type::from_bits_retain(kind),
        name: None,
    }
}

/// Random items hardly ever make one of flang's groups.
fn descriptor_group(input: &mut Input) -> Vec<Item> {
    let (base, data) = (input.address(), input.address());
    let descriptor = [(0x20, base, 48), (MEMBER + 1, base, 48)];
    let rest: &[_] = match input.below(2) {
        0 => &[(MEMBER + 0x13, data, 32)],
        _ => &[(3, data, 32), (0x4000, data, 48)],
    };
    let item = |&(kind, begin, size)| Item {
        base,
        begin,
        size,
        kind: Type::from_bits_retain(kind),
        name: None,
    };
    descriptor.iter().chain(rest).map(item).collect()
}

fn listed(input: &mut Input) -> Listed {
    let mut listed = Listed::default();
    input.some(16, |input| match input.below(16) {
        0 => listed.items.extend(descriptor_group(input)),
        1 => {
            listed.items.push(item(input));
            listed.expand_last(input.some(6, item));
        }
        _ => listed.items.push(item(input)),
    });
    listed
}

pub fn check(bytes: &[u8]) -> Outcomes {
    let input = &mut Input::new(bytes);
    let (construct, mut process) = (input.construct(), input.process());
    let mapped = Range::new(input.address(), input.size());
    process.mapped.extend(mapped);
    let mut listed = listed(input);
    if construct == ConstructKind::Exit {
        listed.restore_bases();
    }
    let result = decode(&listed, construct, &process);

    let components = listed.expansions.iter().flat_map(|(_, items)| items);
    let all: Vec<&Item> = listed.items.iter().chain(components).collect();
    let pointers = all
        .iter()
        .filter(|item| item.is(Type::POINTER_AND_OBJECT | Type::ATTACH));
    let members = all.iter().filter(|item| item.is(Type::MEMBER_OF));
    let allowed =
        (pointers.map(|item| (item.base, WORD))).chain(members.map(|item| (item.begin, item.size)));
    process.assert_read_only(&Vec::from_iter(allowed));
    assert!(process.calls() <= 3 * all.len());

    let Decoded { list, outcomes } = match result {
        Ok(decoded) => decoded,
        Err(DecodeError::UnknownKind { code, .. }) => {
            assert!(all.iter().any(|item| item.kind.bits() == code));
            return vec!["unknown"];
        }
        Err(_) => return vec!["refused"],
    };
    assert!(all.iter().all(|item| Type::all().contains(item.kind)));
    assert_sane(&list);
    assert_eq!(outcomes.len(), listed.items.len());
    assert!(list.clauses.len() <= 2 * all.len());
    assert!(list.links.len() + list.device_addresses.len() <= all.len());
    assert!(construct != ConstructKind::Update || list.links.is_empty());
    for (item, outcome) in listed.items.iter().zip(&outcomes) {
        match *outcome {
            Outcome::Clause(position) => {
                let range = list.clauses[position].range;
                assert_eq!((range.start(), range.len()), (item.begin, item.size.max(1)));
            }
            Outcome::Descriptor { data } => {
                let data = &listed.items[data];
                assert!(
                    data.is(Type::POINTER_AND_OBJECT | Type::ATTACH) && data.base == item.begin
                );
                assert!(item.size > WORD);
            }
            // No plain data is lost.
            Outcome::None => {
                let is_plain = (Type::TO | Type::FROM | Type::PARAMETER).contains(item.kind);
                let is_data = is_plain && item.is(Type::TO | Type::FROM) && item.range().is_some();
                assert!(!is_data || !listed.expansions.is_empty(), "{item:?}");
            }
        }
    }
    let has = |role| list.clauses.iter().any(|clause| clause.role == role);
    let has_descriptor = list.links.iter().any(|link| link.descriptor.is_some());
    let has_private = outcomes
        .iter()
        .any(|it| matches!(it, Outcome::Descriptor { .. }));
    super::outcomes([
        ("span", has(Role::Span)),
        ("carrier", has(Role::Carrier)),
        ("descriptor", has_descriptor),
        ("private descriptor", has_private),
        ("mapper", !listed.expansions.is_empty()),
    ])
}

pub fn check_strided(bytes: &[u8]) -> Outcomes {
    let input = &mut Input::new(bytes);
    let (mut process, mut item) = (input.process(), item(input));
    let mut dimensions = input.some(4, |input| [input.size(), input.size(), input.size()]);
    let bytes = input.size();
    dimensions.push(input.one_of(&[[0, 1, bytes], [0, bytes, 1]]));
    process.write(item.begin, dimensions.as_flattened());
    if !input.is_rare() {
        item.size = dimensions.len();
    }
    let result = strided_block(
        &item,
        input.one_of(&[Offsets::Elements, Offsets::Bytes]),
        &process,
    );
    process.assert_read_only(&[(item.begin, item.size.saturating_mul(3 * WORD))]);
    assert!(process.calls() <= 1);
    match result {
        Ok(Some((start, shape))) => {
            assert!(start >= item.base && shape.bytes() > 0);
            assert!(shape.source_range(start).is_ok());
            vec!["block"]
        }
        Ok(None) => vec!["empty"],
        Err(_) => vec!["refused"],
    }
}
