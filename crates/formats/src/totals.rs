//! The counters of a report.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Totals {
    pub bytes_to_device: u64,
    pub bytes_to_host: u64,
    #[serde(default)]
    pub bytes_between_devices: u64,
    pub transfers_to_device: u64,
    pub transfers_to_host: u64,
    pub allocations: u64,
    pub bytes_allocated: u64,
    /// Uses of an entry that another model used last: each would have been a round trip.
    pub hand_overs: u64,
    pub kernels: u64,
    /// The device time of those kernels. An array has none.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub kernel_ns: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Totals {
    pub fn add(&mut self, other: &Self) {
        self.bytes_to_device = self.bytes_to_device.saturating_add(other.bytes_to_device);
        self.bytes_to_host = self.bytes_to_host.saturating_add(other.bytes_to_host);
        self.bytes_between_devices = self
            .bytes_between_devices
            .saturating_add(other.bytes_between_devices);
        self.transfers_to_device = self
            .transfers_to_device
            .saturating_add(other.transfers_to_device);
        self.transfers_to_host = self
            .transfers_to_host
            .saturating_add(other.transfers_to_host);
        self.allocations = self.allocations.saturating_add(other.allocations);
        self.bytes_allocated = self.bytes_allocated.saturating_add(other.bytes_allocated);
        self.hand_overs = self.hand_overs.saturating_add(other.hand_overs);
        self.kernels = self.kernels.saturating_add(other.kernels);
        self.kernel_ns = self.kernel_ns.saturating_add(other.kernel_ns);
    }

    pub fn kernel_time(&self) -> String {
        format!("{:.3} ms", self.kernel_ns as f64 / 1e6)
    }

    pub fn bytes_moved(&self) -> u64 {
        self.bytes_to_device.saturating_add(self.bytes_to_host)
    }
}
