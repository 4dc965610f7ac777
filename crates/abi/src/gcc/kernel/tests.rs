use super::*;

const START: &str = "ld.param.u64 %ar0,[%in_ar0];\nmov.u64 %block,%ar0;\n";

fn code(body: &str) -> KernelCode {
    KernelCode::read(&format!("{START}{body}\nret;\n}}"))
}

/// With one scalar, whose copy follows its word.
fn gangs(code: &KernelCode, workers: u32, scalar: i32) -> Option<u64> {
    let block = [&1008usize.to_ne_bytes()[..], &scalar.to_ne_bytes()].concat();
    let read = |address: usize| block.get(address.checked_sub(1000)?..);
    code.loops.gangs_with_work([workers, 32], 1000, read)
}

#[test]
fn only_definitions_of_kernels_have_a_body() {
    let file = "// BEGIN PREAMBLE\n// BEGIN FUNCTION DECL: k\n.entry k (.param .u64 %in_ar0);\n\
        // BEGIN FUNCTION DEF: f\n.func f\n{\nret;\n}\n\
        // BEGIN FUNCTION DEF: k\n.entry k (.param .u64 %in_ar0)\n{\nexit;\n}\n";
    let bodies: Vec<_> = KernelCode::bodies(file).collect();
    assert_eq!(bodies, [("k", "\nexit;\n}\n")]);
}

#[test]
fn a_scalar_is_unchanged_only_if_its_address_serves_for_nothing_but_loads() {
    let uses = [
        ("ld.u32 %v,[%p];\nadd.u32 %w,%v,1;", false),
        ("setp.eq.u64 %absent,%p,0;", false),
        ("cvta.shared.u64 %b,__oacc_bcast;\nst.u64 [%b+8],%p;", false),
        ("st.u32 [%p],%v;", true),
        ("@ %c st.u32 [%p+4],%v;", true),
        ("$L1:\nst.u32 [%q],%v;\nmov.u64 %q,%p;\nbra $L1;", true),
        (
            "mov.b64 {%l,%h},%p;\nmov.b64 %q,{%l,%h};\nst.u8 [%q],0;",
            true,
        ),
        ("atom.cas.b64 %v,[%p],%a,%b;", true),
        ("add.u64 %q,%p,4;", true),
        ("st.u64 [%frame],%p;", true),
        (
            "{\nst.param.u64 [%out_arg1],%p;\ncall f,(%out_arg1);\n}",
            true,
        ),
    ];
    for (text, may_change) in uses {
        let writes = code(&format!(".loc 1 2 3\nld.u64 %p,[%block+16];\n{text}")).writes;
        assert_eq!(writes.may_change(2), may_change, "{text}");
        assert!(!writes.may_change(1), "{text}");
    }
}

#[test]
fn a_write_through_a_pointer_changes_its_target_and_a_stored_block_anything() {
    let through = code("ld.u64 %p,[%block];\nld.u64 %t,[%p];\nst.u32 [%t],0;").writes;
    assert!(through.may_change_target_of(0) && !through.may_change(0));
    let stored = code("st.u64 [%frame+8],%block;").writes;
    assert!(stored.may_change(7) && stored.may_change_target_of(3));
}

const LENGTH: &str = "mov.u32 %x,%tid.x;\nsetp.ne.u32 %idle,%x,0;\n@ %idle bra $L1;\n\
    ld.u64 %p,[%block];\nld.u32 %n,[%p];\n$L1:\nshfl.sync.idx.b32 %n,%n,0,31,0xffffffff;\n\
    mov.u32 %g,%nctaid.x;\n";
const DIVISION: &str = "add.u32 %m,%n,-1;\nadd.u32 %sum,%m,%all;\ndiv.s32 %chunk,%sum,%all;\n";

#[test]
fn the_start_of_a_kernel_tells_how_many_gangs_have_work() {
    let by_lanes = code(&format!("{LENGTH}shl.b32 %all,%g,5;\n{DIVISION}"));
    let counts = [-5, 0, 1, 32, 33, 4096].map(|length| gangs(&by_lanes, 1, length));
    assert_eq!(counts, [0, 0, 1, 1, 2, 128].map(Some));
    assert!(!by_lanes.loops.sharing.includes_workers);

    let threads = "mov.u32 %w,%ntid.y;\nmul.lo.u32 %all,%w,%g;\n";
    let by_workers = code(&format!("{LENGTH}{threads}{DIVISION}"));
    assert_eq!(gangs(&by_workers, 8, 961), Some(121));
    assert!(by_workers.loops.sharing.includes_workers);
}

#[test]
fn a_length_in_device_memory_or_a_second_loop_is_not_guessed() {
    let threads = "mov.u32 %all,%g;\n";
    let on_device = code(&format!("{LENGTH}ld.u32 %n,[%n];\n{threads}{DIVISION}"));
    assert_eq!(gangs(&on_device, 1, 64), None);
    let twice = code(&format!("{LENGTH}{threads}{DIVISION}{DIVISION}"));
    assert_eq!(gangs(&twice, 1, 64), None);
}

#[test]
fn a_swap_after_the_loop_is_a_reduction_and_one_inside_it_is_not() {
    let swap = "$L3:\natom.cas.b64 %o,[%s],%a,%b;\n@ %again bra.uni $L3;\n";
    let (top, bottom) = ("$L2:\nadd.f64 %t,%t,%u;\n", "@ %more bra $L2;\n");
    let after = code(&format!("{top}{bottom}{swap}")).loops.sharing;
    assert_eq!((after.reduces, after.iteration_length), (true, Some(2)));
    assert!(!code(&format!("{top}{swap}{bottom}")).loops.sharing.reduces);
}
