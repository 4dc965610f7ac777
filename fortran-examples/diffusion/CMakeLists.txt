# The program of docs/troubleshooting.md.
copresent_add_mixed_executable(diffusion GNU_SOURCES diffusion.f90)
copresent_add_test(NAME diffusion PROGRAM diffusion OUTPUT "heat: +6667.8265[0-9]*.spread: +2381.8431"
  REPORT kernels=41 live_mappings=0)
