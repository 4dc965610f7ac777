//! The ranks that MPI launchers put in the environment.
//!
//! Slurm comes last in both lists: under `mpirun` in a batch job, its variables describe the
//! launcher's own task.

const RANK_VARIABLES: &[&str] = &[
    "OMPI_COMM_WORLD_RANK",
    "MV2_COMM_WORLD_RANK",
    "PALS_RANKID",
    "PMI_RANK",
    "PMIX_RANK",
    "SLURM_PROCID",
];

const LOCAL_RANK_VARIABLES: &[&str] = &[
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "PALS_LOCAL_RANKID",
    "MPI_LOCALRANKID",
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
