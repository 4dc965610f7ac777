//! What the recordings of GCC's lists do not show.

use copresent_abi::DecodeError;
use copresent_abi::gcc::{DeviceNumber, OpenAccFlags, OpenMpFlags, requirement_of_own_table};

use crate::printed::assert_decodes;
use crate::properties::process::Process;

#[test]
fn the_force_bit_depends_on_the_construct() {
    assert_decodes("openacc enter\nitem 0x81 a 32", &["data a:32 to_device"]);
    assert_decodes(
        "openacc exit\nitem 0x82 a 32",
        &["data a:32 to_host finalize"],
    );
    assert_decodes(
        "openacc update\nitem 0x82 a 32",
        &["data a:32 to_host or fail"],
    );
}

#[test]
fn only_a_kernel_leaves_small_data_to_libgomp() {
    assert_decodes(
        "openacc kernel\nitem 0x01 a 16\nitem 0x01 b 17",
        &["data a:16 to_device or skip", "data b:17 to_device"],
    );
    assert_decodes("openacc enter\nitem 0x01 a 16", &["data a:16 to_device"]);
}

#[test]
fn small_data_that_holds_an_attached_pointer_is_no_scalar() {
    assert_decodes(
        "openmp kernel
         item 0x01 s 8
         item 0x01 s+8 16
         item 0x01 s+24 8
         item 0x01 a 64
         item 0x50 s+16 0
         word s+16 a",
        &[
            "data s:8 to_device or skip",
            "data s+8:16 to_device",
            "data s+24:8 to_device or skip",
            "data a:64 to_device",
            "link s+16 -> a counted",
        ],
    );
}

#[test]
fn a_struct_of_one_pointer_has_one_carrier_and_its_own_clause() {
    assert_decodes(
        "openacc exit
         item 0x17 s 8
         item 0x17 s 8
         item 0x02 a 64
         item 0x51 s 0
         word s a",
        &[
            "carrier s:8 may_be_struct",
            "data s:8",
            "data a:64 to_host",
            "link s -> a counted",
        ],
    );
}

#[test]
fn a_carrier_comes_before_its_link_and_has_its_size() {
    let link = "item 0x02 a 64\nitem 0x51 s 0";
    assert_decodes(
        &format!("openacc exit\nitem 0x17 s 16\n{link}\nitem 0x17 s 8\nword s a"),
        &[
            "data s:16",
            "data a:64 to_host",
            "data s:8",
            "link s -> a counted",
        ],
    );
}

#[test]
fn a_descriptor_serves_the_pointers_that_follow_it_and_lie_in_it() {
    assert_decodes(
        "openacc enter
         item 0x05 d 64
         item 0x04 d 0
         item 0x04 p 0
         item 0x04 d+56 0
         item 0x04 d+60 0
         item 0x01 a 32
         item 0x04 d+8 4",
        &[
            "data a:32 to_device",
            "link d -> 0x0 in d:64",
            "link p -> 0x0",
            "link d+56 -> 0x0 in d:64",
            "link d+60 -> 0x0",
            "link d+8 -> 0x4",
        ],
    );
}

#[test]
fn fortran_passes_a_device_pointer_by_value() {
    assert_decodes("openacc kernel\nitem 0x08 a 64", &["device a"]);
    assert_decodes("openacc enter\nitem 0x08 a 64", &[]);
}

#[test]
fn a_broken_list_is_refused() {
    for (items, refusal) in [
        (
            "item 0x1c s 2\nitem 0x01 s 8",
            "a struct has more members than its map list",
        ),
        (
            "item 0x1c s -1",
            "a struct has more members than its map list",
        ),
        (
            "item 0x1c s 2\nitem 0x1c s 1\nitem 0x01 s 8",
            "a struct's members include another struct's header",
        ),
        (
            "item 0x01 -16 32",
            "32 bytes at 0xfffffffffffffff0 overflow the address space",
        ),
        ("item 0x50 0x10 0", "[0x10, 0x18) (8 bytes) cannot be read"),
    ] {
        assert_decodes(
            &format!("openmp enter\n{items}"),
            &[&format!("refused: {refusal}")],
        );
    }
}

#[test]
fn an_exit_tells_a_descriptor_from_a_struct_of_its_size() {
    let list = "openacc exit\nitem 0x17 d 64\nitem 0x02 a 64\nitem 0x51 d 0\nword d a";
    let rest = ["data a:64 to_host", "link d -> a counted"];
    assert_decodes(list, &["data d:64", rest[0], rest[1]]);
    assert_decodes(
        &format!("{list}\nword d+24 0x100000000"),
        &["carrier d:64 may_be_struct", rest[0], rest[1]],
    );
}

#[test]
fn an_iterator_over_nothing_maps_nothing() {
    assert_decodes(
        "openmp kernel\nitem 0x03 table -1\nitem 0x01 a 64",
        &["data a:64 to_device"],
    );
}

#[test]
fn an_iterator_among_members_widens_their_struct() {
    assert_decodes(
        "openmp enter
         item 0x5c s 1
         item 0x01 table -1
         item 0x01 a 64
         word table 2
         word table+8 s+8
         word table+16 4
         word table+24 s+40
         word table+32 4",
        &[
            "span s+8:36",
            "data s+8:4 to_device",
            "data s+40:4 to_device",
            "data a:64 to_device",
        ],
    );
}

#[test]
fn a_bias_of_minus_one_is_no_iterator() {
    assert_decodes(
        "openmp enter\nitem 0x01 a 64\nitem 0x50 p -1\nword p a+1",
        &["data a:64 to_device", "link p -> a counted"],
    );
}

#[test]
fn a_pointer_with_no_table_is_no_iterator() {
    assert_decodes(
        "openmp enter
         item 0x01 table -1
         item 0x50 p -1
         word table 1
         word table+8 a
         word table+16 64
         word p rows",
        &["data a:64 to_device", "link p -> rows counted"],
    );
}

#[test]
fn an_attach_after_firstprivate_items_may_be_a_real_one() {
    let list = "openmp kernel\nitem 0x0c d 64\nitem 0x0c a 64\nitem 0x50 s 0\nword s d";
    assert_decodes(list, &["link s -> d counted"]);
    assert_decodes(&format!("{list}\nword d a"), &[]);
}

#[test]
fn flags_are_known_or_refused() {
    let for_libgomp = |flags: i32| OpenAccFlags::read(!flags).map(|it| !it.for_libgomp());
    assert_eq!([0, 1, 2, 3].map(for_libgomp), [Ok(0), Ok(1), Ok(1), Ok(1)]);
    let unknown = |what, bits| DecodeError::UnknownGccFlags { what, bits };
    assert_eq!(for_libgomp(6), Err(unknown("OpenACC flag", 4)));
    assert_eq!(OpenMpFlags::read(7), Err(unknown("OpenMP flag", 4)));
}

#[test]
fn a_directive_numbers_the_host_one_lower_than_a_routine() {
    use DeviceNumber::{Default, Host, Invalid, Plain};
    let numbers = [0, -1, -2, -3, -4, -5];
    let in_routine = [Plain(0), Host, Plain(-2), Plain(-3), Invalid, Default];
    let in_directive = [Plain(0), Default, Host, Plain(-3), Invalid, Default];
    assert_eq!(numbers.map(DeviceNumber::in_routine), in_routine);
    assert_eq!(numbers.map(DeviceNumber::in_directive), in_directive);
}

#[test]
fn an_image_says_what_it_requires_from_version_two_on() {
    const IMAGE: usize = 0x1000;
    let requirement = |version: u32, mask| {
        let mut process = Process::default();
        process.allocate(IMAGE, 8);
        process.write(IMAGE, &[mask]);
        requirement_of_own_table(version << 16 | 1, IMAGE, &process)
    };
    assert_eq!(requirement(1, 0x220), Ok(None));
    assert_eq!(requirement(2, 0x210), Ok(None));
    assert_eq!(requirement(2, 0x220), Ok(Some("unified_shared_memory")));
    assert_eq!(requirement(3, 0x280), Ok(Some("reverse_offload")));
    assert_eq!(requirement(3, 0x600), Ok(Some("self_maps")));
    let (what, bits) = ("`requires` flag", 0x800);
    assert_eq!(
        requirement(3, 0xa00),
        Err(DecodeError::UnknownGccFlags { what, bits })
    );
}
