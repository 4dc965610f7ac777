FC = gfortran
CC = gcc
FFLAGS = -O2 -fopenacc
CFLAGS = -O2 -fopenacc
VPATH = app src

heat: main.o libheat.a
	$(FC) $(FFLAGS) main.o -L. -lheat -o $@

libheat.a: kinds.o flux.o update.o cool.o
	$(AR) rcs $@ $^

%.o: %.f90
	$(FC) $(FFLAGS) -c $<

flux.o update.o: kinds.o
main.o: flux.o update.o

clean:
	rm -f heat *.o *.a *.mod*
