//! What `copresent run` chose because the user had not.
//!
//! It may have run outside the launcher, where it knew neither the ranks nor their nodes. The
//! variables that it set then reach every rank, which must not take them for the user's choice.

use crate::DeviceKind;

/// The kind of device, if `run` chose it.
pub const GUESSED_DEVICE: &str = "COPRESENT_GUESSED_DEVICE";
/// Set if the user named no number: to the one that `run` chose, or else to [`NO_NUMBER`].
pub const GUESSED_NUMBER: &str = "COPRESENT_GUESSED_NUM";
pub const NO_NUMBER: &str = "none";

/// Each layer's own variable for the device number, in order of precedence.
pub const NUMBER_VARIABLES: [&str; 3] =
    ["COPRESENT_DEVICE_NUM", ACC_DEVICE_NUM, "OMP_DEFAULT_DEVICE"];
pub const ACC_DEVICE_NUM: &str = "ACC_DEVICE_NUM";

pub fn guessed_kind() -> Option<DeviceKind> {
    value(GUESSED_DEVICE)?.parse().ok()
}

/// Whether one of [`NUMBER_VARIABLES`] has a value, and not the one that `run` gave it.
pub fn is_users_number(name: &str) -> bool {
    value(name).is_some_and(|number| Some(number) != value(GUESSED_NUMBER))
}

/// The local rank, if under `run` nothing but that is to decide the device's number.
pub fn deciding_rank() -> Option<usize> {
    let is_open =
        value(GUESSED_NUMBER).is_some() && !NUMBER_VARIABLES.into_iter().any(is_users_number);
    crate::local_rank().filter(|_| is_open)
}

fn value(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}
