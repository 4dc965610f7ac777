use copresent_abi::gcc::{Columns, Decoded, Item, Kind, Model, decode};
use copresent_abi::versions::{GCC_FIRSTPRIVATE, GCC_ITERATOR_SIZE, GCC_KINDS};
use copresent_abi::{ConstructKind, DecodeError, Flags, Role};

use super::input::{Input, WORD};
use super::{Outcomes, assert_sane, outcomes};

/// `alloc`, `tofrom`, pointer, descriptor, `release`, attach, detach: they depend on each other.
const NEIGHBOURLY: [u8; 7] = [0x00, 0x03, 0x04, 0x05, 0x17, 0x50, 0x51];

fn code(input: &mut Input) -> u16 {
    let known = &GCC_KINDS[input.below(GCC_KINDS.len())].codes;
    match input.below(2) {
        _ if input.is_rare() => input.wild() as u16,
        0 => input.one_of(&NEIGHBOURLY).into(),
        _ => u16::from(*known.start()) + input.below(known.len()) as u16,
    }
}

pub fn check(bytes: &[u8]) -> Outcomes {
    let input = &mut Input::new(bytes);
    let model = input.one_of(&[Model::OpenAcc, Model::OpenMp]);
    let (construct, process) = (input.construct(), input.process());
    let items = input.some(24, |input| (input.address(), input.size(), code(input)));
    let (addresses, sizes, kinds): (Vec<_>, Vec<_>, Vec<_>) = items.into_iter().collect();
    let given = Columns {
        addresses: &addresses,
        sizes: &sizes,
        kinds: &kinds,
    };
    let mut decoded = Decoded::default();
    let result = decode(given, model, construct, &process, &mut decoded);
    let Decoded { items, list } = &decoded;

    let pointers = items.iter().filter(|item| {
        use Kind::{Attach, Detach, DevicePointer, Pointer};
        matches!(
            item.kind,
            Pointer { .. } | Attach | Detach { .. } | DevicePointer
        )
    });
    // An exit looks into what may be a descriptor.
    let is_released = |item: &&Item| construct == ConstructKind::Exit && item.range().is_some();
    let released = items.iter().filter(is_released);
    let readable = (pointers.map(|item| (item.address, WORD)))
        .chain(released.map(|item| (item.address, item.size)));
    // Iterators and firstprivate arrays are told by what they hold.
    let is_private = |&code: &u16| code as u8 == GCC_FIRSTPRIVATE;
    if !sizes.contains(&GCC_ITERATOR_SIZE.value) && !kinds.iter().any(is_private) {
        process.assert_read_only(&Vec::from_iter(readable));
    }
    assert!(process.calls() <= 3 * (kinds.len() + items.len()));

    let is_known = |code: u8| GCC_KINDS.iter().any(|row| row.codes.contains(&code));
    if let Some(&unknown) = kinds.iter().find(|&&code| !is_known(code as u8)) {
        let (compiler, code) = ("GCC", u64::from(unknown as u8));
        assert_eq!(result, Err(DecodeError::UnknownKind { compiler, code }));
        return vec!["unknown"];
    } else if result.is_err() {
        return vec!["refused"];
    }

    assert_sane(list);
    let given_items = items.chunk_by(|a, b| a.position == b.position && a.is_element);
    assert!(given_items.map(|same| same[0].position).eq(0..kinds.len()));
    assert!(list.clauses.len() + list.links.len() + list.device_addresses.len() <= 2 * items.len());
    let positions = items.iter().filter_map(|item| item.clause);
    assert!(positions.eq(0..list.clauses.len()));
    for (i, item) in items.iter().enumerate() {
        let clause = item.clause.map(|position| &list.clauses[position]);
        match (item.kind, clause) {
            // No data is lost, and none changes its extent or direction.
            (Kind::Data(flags, _), _) if item.address != 0 && item.size != 0 => {
                let (range, kept) = clause.map(|it| (it.range, it.flags)).unwrap();
                assert_eq!((range.start(), range.len()), (item.address, item.size));
                let direction = Flags::TO_DEVICE | Flags::TO_HOST;
                // But a pointer that no attach will write is uploaded.
                let is_pointer =
                    item.size == WORD || clause.is_some_and(|it| it.role == Role::Carrier);
                assert!(
                    kept & direction == flags & direction
                        || is_pointer && !flags.intersects(direction)
                );
            }
            (Kind::Struct, Some(span)) => {
                let mut members = items[i + 1..][..item.size].iter().filter_map(|m| m.range());
                assert!(members.all(|member| span.range.contains(member)));
            }
            (_, Some(clause)) => assert_eq!(clause.range.start(), item.address),
            (_, None) => {}
        }
    }
    let has = |role| list.clauses.iter().any(|clause| clause.role == role);
    let has_descriptor = list.links.iter().any(|link| link.descriptor.is_some());
    outcomes([
        ("span", has(Role::Span)),
        ("carrier", has(Role::Carrier)),
        ("descriptor", has_descriptor),
        ("device address", !list.device_addresses.is_empty()),
    ])
}
