use super::*;

const PTX: &str = r#"
.version 7.0
.file 1 "odd;{name.c"
// BEGIN FUNCTION DECL: mentions grid in a comment
.entry idle (.param .u64 %in_ar0);
.extern .func (.param .u32 %value_out) read (.param .u32 %in_ar0);
.visible .global .align 16 .u32 grid[16];
.visible .global .align 16 .u32 grid_2[2] = { 1,2 };
.entry idle (.param .u64 %in_ar0)
{
  { cvta.global.u64 %r26,grid_2; } // not grid
  ret;
}
.entry main$_omp_fn$0 (.param .u64 %in_ar0)
.maxntid 32, 1, 1
{
  { call (%value_in),read,(%out_arg1); }
}
"#;
const READ: &str = "
.visible .func (.param .u32 %value_out) read (.param .u32 %in_ar0)
{
  ld.global.u32 %value,[grid+4];
}";

fn uses_grid(files: &[&str], kernel: &str) -> Option<bool> {
    let symbols = read_ptx(files.iter().map(|file| file.to_string()))?;
    Some(!symbols.unused_by(kernel)?.contains("grid"))
}

#[test]
fn a_ptx_kernel_uses_what_its_callees_name() {
    assert_eq!(uses_grid(&[PTX, READ], "main$_omp_fn$0"), Some(true));
    assert_eq!(uses_grid(&[PTX, READ], "idle"), Some(false));
}

#[test]
fn every_kernel_may_follow_a_pointer_in_data() {
    for data in [
        ".global .u64 p[1] = { generic(grid)+8 };",
        ".global .u64 f[1] = { read };",
    ] {
        assert_eq!(uses_grid(&[PTX, READ, data], "idle"), Some(true));
    }
}

#[test]
fn every_kernel_may_call_a_function_whose_address_is_taken() {
    let takes = |function| format!(".entry other () {{ mov.u64 %r1,{function}; }}");
    assert_eq!(uses_grid(&[PTX, READ, &takes("read")], "idle"), Some(true));
    let (region, starts) = (READ.replace("read", "f$_omp_fn$1"), takes("f$_omp_fn$1"));
    assert_eq!(uses_grid(&[PTX, &region, &starts], "idle"), Some(false));
    assert_eq!(uses_grid(&[PTX, &region, &starts], "other"), Some(true));
}

#[test]
fn what_is_not_understood_may_use_anything() {
    assert_eq!(uses_grid(&[PTX], "unknown"), None);
    assert_eq!(uses_grid(&[PTX, ".entry cut () {"], "idle"), None);
    assert_eq!(uses_grid(&[PTX, ".novel block { grid }"], "idle"), None);
    assert!(Binary::read(b"BC\xc0\xde").is_none());
}
