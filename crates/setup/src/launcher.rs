//! The ranks that MPI launchers put in the environment.
//!
//! An outer launcher's variables stay set, and describe the inner launcher's own task. So both
//! lists go from the inside out: the MPI libraries' launchers, then Flux, which runs inside the
//! jobs of other schedulers, then those.

const RANK_VARIABLES: &[&str] = &[
    "OMPI_COMM_WORLD_RANK",
    "MV2_COMM_WORLD_RANK",
    "PALS_RANKID",
    "PMI_RANK",
    "FLUX_TASK_RANK",
    "JSM_NAMESPACE_RANK",
    "PMIX_RANK",
    "SLURM_PROCID",
];

const LOCAL_RANK_VARIABLES: &[&str] = &[
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "PALS_LOCAL_RANKID",
    "MPI_LOCALRANKID",
    "PMI_LOCAL_RANK",
    "FLUX_TASK_LOCAL_ID",
    "JSM_NAMESPACE_LOCAL_RANK",
    "SLURM_LOCALID",
];

/// This process's rank in the whole job.
pub fn rank() -> Option<usize> {
    first_number(RANK_VARIABLES)
}

/// This process's rank among those on its node.
pub fn local_rank() -> Option<usize> {
    first_number(LOCAL_RANK_VARIABLES)
}

fn first_number(names: &[&str]) -> Option<usize> {
    names
        .iter()
        .find_map(|name| std::env::var(name).ok()?.trim().parse().ok())
}
