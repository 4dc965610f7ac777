//! What the recordings of LLVM's lists do not show.

use crate::printed::assert_decodes;

/// An allocatable as flang 19 lists it. `0x134d94f` is a version of flang's descriptor.
const ALLOCATABLE: &str = "llvm kernel
    item 0x20 v v 48
    item 0x1000000000001 v v 48
    item 0x1000000000013 v a 32
    word v a";

#[test]
fn a_descriptor_is_private_unless_it_is_mapped() {
    let flangs = format!("{ALLOCATABLE}\nword v+16 0x134d94f");
    assert_decodes(
        &flangs,
        &["data a:32 to_device to_host", "private v:48 -> a"],
    );
    assert_decodes(
        &format!("{flangs}\nmapped v+40 8"),
        &[
            "span v:48",
            "carrier v:48",
            "data a:32 to_device to_host",
            "link v -> a in v:48 counted",
        ],
    );
}

#[test]
fn a_struct_that_starts_with_a_pointer_is_no_descriptor() {
    assert_decodes(
        ALLOCATABLE,
        &[
            "span v:48",
            "data v:48 to_device",
            "carrier v:8",
            "data a:32 to_device to_host",
            "link v -> a counted",
        ],
    );
}

#[test]
fn a_member_after_a_pointer_is_data_whatever_it_holds() {
    assert_decodes(
        "llvm enter
         item 0x0 s s 48
         item 0x1000000000001 s s+8 40
         item 0x1000000000011 s a 32
         word s a
         word s+16 20240719",
        &[
            "span s:48",
            "data s+8:40 to_device, base s",
            "carrier s:8",
            "data a:32 to_device",
            "link s -> a counted",
        ],
    );
}

#[test]
fn members_with_no_pointer_among_them_are_not_read() {
    // The program may have freed them.
    let record = crate::record::Record::parse(
        "llvm exit\nitem 0x0 s s 64\nitem 0x1000000000000 s s 32\nitem 0x1000000000000 s s+32 32",
    );
    let exit = copresent_abi::ConstructKind::Exit;
    let decoded = copresent_abi::llvm::decode(&record.llvm, exit, &record.process).unwrap();
    assert_eq!((decoded.list.clauses.len(), record.process.calls()), (3, 0));
}

#[test]
fn small_data_is_a_scalar_unless_a_link_starts_or_ends_in_it() {
    assert_decodes(
        "llvm kernel
         item 0x21 n n 16
         item 0x21 s s 16
         item 0x21 a a 8
         item 0x1021 m m 4
         item 0x21 b b 17
         item 0x4000 s+8 a 8",
        &[
            "data n:16 to_device or skip",
            "data s:16 to_device",
            "data a:8 to_device",
            "data m:4 to_device or fail",
            "data b:17 to_device",
            "link s+8 -> a counted",
        ],
    );
}

#[test]
fn an_attached_descriptor_travels_whole() {
    assert_decodes(
        "llvm enter\nitem 0x4000 v a 48",
        &["link v -> a in v:48 counted"],
    );
    assert_decodes("llvm update\nitem 0x4000 v a 48", &[]);
}

#[test]
fn an_empty_section_must_be_present_only_if_it_says_so() {
    assert_decodes(
        "llvm enter\nitem 0x1001 a a 0\nitem 0x1 b b 0\nitem 0x1001 0 0 8",
        &["data a:1 or fail", "pointer b:1 or skip"],
    );
}

#[test]
fn only_a_word_that_can_be_an_address_is_a_device_address() {
    assert_decodes(
        "llvm kernel
         item 0x120 a a 8
         item 0x120 b b 4
         item 0x120 4095 4095 8
         item 0x120 0x3ff0000000000000 0x3ff0000000000000 8",
        &["device a"],
    );
}

#[test]
fn a_strided_item_outside_an_update_is_refused() {
    let refusal = "refused: unknown map kind 0x100000000001";
    assert_decodes("llvm enter\nitem 0x100000000001 a d 2", &[refusal]);
}

fn strided(dimensions: &[[isize; 3]]) -> String {
    let mut record = format!("llvm update\nitem 0x100000000001 a d {}", dimensions.len());
    for (i, word) in dimensions.as_flattened().iter().enumerate() {
        record += &format!("\nword d+{} {word}", 8 * i);
    }
    record
}

#[test]
fn a_strided_section_has_the_fewest_rows() {
    let element = [0, 1, 4];
    assert_decodes(
        &strided(&[[1, 2, 32], [0, 8, 4], element]),
        &["block a+32:64"],
    );
    assert_decodes(&strided(&[[1, 2, 32], [3, 0, 4], element]), &["empty"]);
}

#[test]
fn a_strided_section_that_overflows_is_refused() {
    let refusal = "refused: the section's size overflows the address space";
    assert_decodes(&strided(&[[-1, 2, 8], [0, 1, 4]]), &[refusal]);
    assert_decodes(&strided(&[[0, isize::MAX, 8], [0, 1, 4]]), &[refusal]);
}

#[test]
fn a_strided_section_of_another_layout_is_refused() {
    let refusal =
        "refused: unknown layout of a strided section, whose element has offset 0 and count 4";
    assert_decodes(&strided(&[[1, 2, 32], [0, 4, 2]]), &[refusal]);
}

#[test]
fn a_strided_section_of_single_bytes_is_read_as_the_runtime_would() {
    let record = strided(&[[8, 2, 8], [2, 2, 3], [0, 1, 1]]);
    assert_decodes(&record, &["block a+66:1 x2 every 3 x2 every 8"]);
    let record = record.replace("update", "update bytes");
    assert_decodes(&record, &["block a+10:1 x2 every 3 x2 every 8"]);
}

/// An allocatable as flang 23 lists it, and as ifx does.
const ATTACHED: [&str; 2] = [
    "llvm kernel\nitem 0x20 v v 48\nitem 0x1000000000005 v v 48\nitem 0x3 v a+8 32",
    "ifx kernel\nitem 0x21 v v 48\nitem 0x3 a a+8 32",
];

#[test]
fn an_attached_descriptor_is_private_unless_it_is_mapped() {
    let data = "data a+8:32 to_device to_host, base a";
    for parts in ATTACHED {
        let record = format!("{parts}\nitem 0x4000 v a+8 48\nword v a");
        assert_decodes(&record, &[data, "private v:48 -> a+8"]);
        assert_decodes(
            &format!("{record}\nmapped v 48"),
            &[
                "span v:48",
                data,
                "carrier v:48",
                "link v -> a+8 in v:48 counted",
            ],
        );
    }
}
