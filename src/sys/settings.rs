//! The `COPRESENT_*` variables, read once.

use std::sync::LazyLock;

use copresent_setup::Settings;

use crate::sys::error::{Result, error};

pub fn settings() -> Result<&'static Settings> {
    static SETTINGS: LazyLock<Result<Settings, String>> = LazyLock::new(Settings::from_env);
    SETTINGS.as_ref().map_err(|text| error!(Invalid, "{text}"))
}
