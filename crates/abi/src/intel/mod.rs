//! What Intel's ifx adds to LLVM's lists. Its runtime is a libomptarget with the same entry points.

use std::borrow::Cow;

use crate::llvm::Type;

/// The item describes the loop nest, and is no data.
pub const LOOP_NEST: Type = Type::from_bits_retain(0x800);
/// A reduction's private scratch starts as zeros.
pub const ZEROED: Type = Type::from_bits_retain(0x100_0000);
/// A hint to keep a reduction's variable in host memory that the device can reach.
pub const HOST_MEMORY: Type = Type::from_bits_retain(0x200_0000);
/// A reduction's private scratch has its size once for each team.
pub const FOR_EACH_TEAM: Type = Type::from_bits_retain(0x400_0000);

/// The source's name for a variable, if `name` is one of ifx's: `module_mp_name_`, `routine$NAME`
/// or `COMPONENT`, each perhaps with the suffix of an array's data or descriptor.
pub(crate) fn source_name(name: &str) -> Cow<'_, str> {
    let without_part = ["_data", "_dv"]
        .iter()
        .find_map(|part| name.strip_suffix(part));
    let whole = without_part.unwrap_or(name);
    let local = whole.rsplit('$').next().unwrap_or(whole);
    if !local.contains(char::is_lowercase) {
        return local.to_lowercase().into();
    }
    let in_module = whole.strip_suffix('_').and_then(|it| it.split_once("_mp_"));
    in_module.map_or(name, |(_, variable)| variable).into()
}
