FC = mpif90
FFLAGS = -O2 -fopenacc

MODULES = kinds constants ranks mesh fields materials halo start \
  flux_kernel update_kernel source_kernel decay_kernel diagnostics
OBJECTS = $(MODULES:=.o) main.o

diffuse: $(OBJECTS)
	$(FC) $(FFLAGS) $^ -o $@

%.o: %.f90
	$(FC) $(FFLAGS) -c $<

constants.o ranks.o: kinds.o
mesh.o: constants.o ranks.o
fields.o materials.o: mesh.o
flux_kernel.o update_kernel.o: constants.o
halo.o diagnostics.o decay_kernel.o: fields.o
source_kernel.o: materials.o
start.o: fields.o materials.o
main.o: $(MODULES:=.o)
