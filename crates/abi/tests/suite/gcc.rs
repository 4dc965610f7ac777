//! What the recordings of GCC's lists do not show.

use crate::printed::assert_decodes;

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
            "carrier s:8",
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
