//! The `COPRESENT_*` variables, read once.

use std::sync::LazyLock;

use copresent_setup::{BadSetting, Settings, warn_of_unknown_variables};

use crate::sys::error::{Result, error};

pub fn settings() -> Result<&'static Settings> {
    static SETTINGS: LazyLock<Result<Settings, BadSetting>> = LazyLock::new(|| {
        warn_of_unknown_variables();
        Settings::from_env()
    });
    SETTINGS.as_ref().map_err(|bad| error!(Invalid, "{bad}"))
}
