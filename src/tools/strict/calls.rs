//! The library calls whose effect on memory is known. Their code is not checked, so their callers are.

/// Arguments are counted from 0.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Call {
    /// To 0 from 1, of 2 bytes.
    Copy,
    /// Of 0, with 2 bytes.
    Fill,
    /// Of 0 and 1, with 2 bytes.
    Compare,
    /// As `write` and `read`.
    Write,
    Read,
    /// As `fwrite` and `fread`.
    WriteItems,
    ReadItems,
    /// From 0, with a count at 1 of a type that we do not know.
    Send,
    SendFromFortran,
    /// Returns memory from `malloc`.
    Allocate,
    /// May wait for tasks.
    Wait,
    /// May make a task.
    Task,
    /// May make a task, or run one that depends on others.
    DependentTask,
    /// From a double, or a single, to the nearest integer.
    Round,
    RoundSingle,
    /// Goes by its return address.
    Load,
}

const OTHER_MODELS: [&str; 4] = ["GOACC_", "acc_", "copresent_", "omp_target_"];

impl Call {
    pub fn named(name: &str) -> Option<Self> {
        let fortified = name
            .strip_prefix("__")
            .and_then(|it| it.strip_suffix("_chk"));
        Some(match fortified.unwrap_or(name) {
            "memcpy" | "memmove" | "mempcpy" => Self::Copy,
            "memset" => Self::Fill,
            "memcmp" | "bcmp" => Self::Compare,
            "write" | "pwrite" | "pwrite64" => Self::Write,
            "read" | "pread" | "pread64" => Self::Read,
            "fwrite" | "fwrite_unlocked" => Self::WriteItems,
            "fread" | "fread_unlocked" => Self::ReadItems,
            "MPI_Send" | "MPI_Isend" | "MPI_Ssend" | "MPI_Sendrecv" => Self::Send,
            "mpi_send_" | "mpi_isend_" | "mpi_ssend_" | "mpi_sendrecv_" => Self::SendFromFortran,
            "malloc" | "calloc" | "realloc" | "aligned_alloc" | "memalign" => Self::Allocate,
            "lround" | "llround" => Self::Round,
            "lroundf" | "llroundf" => Self::RoundSingle,
            "__kmpc_omp_task" => Self::Task,
            "__kmpc_omp_task_with_deps" | "GOMP_task" => Self::DependentTask,
            "dlopen" | "dlmopen" | "dlsym" | "dlvsym" => Self::Load,
            name if name.starts_with("GOMP_target") && name != "GOMP_target_end_data" => {
                Self::DependentTask
            }
            // Another model's construct waits for the tasks on its data.
            name if OTHER_MODELS.iter().any(|it| name.starts_with(it)) => Self::Wait,
            name if may_wait(name) => Self::Wait,
            _ => return None,
        })
    }

    pub fn matters_before(self) -> bool {
        use Call::{Allocate, Load, Round, RoundSingle, Task};
        !matches!(self, Allocate | Task | Load | Round | RoundSingle)
    }

    pub fn matters_after(self) -> bool {
        matches!(
            self,
            Self::Allocate | Self::Task | Self::DependentTask | Self::Wait
        )
    }
}

fn may_wait(name: &str) -> bool {
    const PARTS: [&str; 10] = [
        "wait",
        "barrier",
        "taskgroup",
        "taskloop",
        "taskyield",
        "fork_",
        "parallel",
        "_end",
        "end_reduce",
        "target",
    ];
    let is_openmps = ["GOMP_", "__kmpc_", "__tgt_"]
        .iter()
        .any(|it| name.starts_with(it));
    is_openmps
        && PARTS.iter().any(|part| name.contains(part))
        && !["nowait", "task_alloc", "critical", "atomic"]
            .iter()
            .any(|part| name.contains(part))
}
