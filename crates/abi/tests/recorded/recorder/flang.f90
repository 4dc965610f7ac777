! flang's kernels for a CPU call these, which no runtime for a CPU has. The kernels never run.
subroutine start() bind(c, name='__kmpc_target_init')
  !$omp declare target
end subroutine

subroutine finish() bind(c, name='__kmpc_target_deinit')
  !$omp declare target
end subroutine
