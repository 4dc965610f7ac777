/* What each kernel is called and which arrays it touches. */
#include "kernels.h"

#define DECLARE(name) kernel_function serial_##name, openacc_##name, openmp_##name
#define OFFLOADED(name) {serial_##name, openacc_##name, openmp_##name}

DECLARE(hydro);
DECLARE(cholesky);
DECLARE(inner_product);
DECLARE(banded);
DECLARE(linear_recurrence);
DECLARE(equation_of_state);
DECLARE(adi);
DECLARE(integrate_predictors);
DECLARE(difference_predictors);
DECLARE(first_sum);
DECLARE(first_difference);
DECLARE(particles_2d);
DECLARE(particles_1d);
DECLARE(casual_fortran);
DECLARE(explicit_hydro);
DECLARE(matrix_product);
DECLARE(planckian);
DECLARE(first_minimum);
kernel_function tridiagonal, search, conditional, two_way_recurrence, transport, implicit_hydro;

const struct kernel kernels[KERNEL_COUNT + 1] = {
    [1] = {"hydro fragment", OFFLOADED(hydro), A(Y) | A(Z), A(X)},
    [2] = {"incomplete Cholesky", OFFLOADED(cholesky), A(V), A(X)},
    [3] = {"inner product", OFFLOADED(inner_product), A(X) | A(Z), 0},
    [4] = {"banded equations", OFFLOADED(banded), A(Y), A(X)},
    [5] = {"tridiagonal elimination", {tridiagonal}, A(Y) | A(Z), A(X)},
    [6] = {"linear recurrence", OFFLOADED(linear_recurrence), A(LOWER), A(W)},
    [7] = {"equation of state", OFFLOADED(equation_of_state), A(U) | A(Y) | A(Z), A(X)},
    [8] = {"ADI integration", OFFLOADED(adi), 0, A(U1) | A(U2) | A(U3) | A(DU1) | A(DU2) | A(DU3)},
    [9] = {"integrate predictors", OFFLOADED(integrate_predictors), 0, A(PX)},
    [10] = {"difference predictors", OFFLOADED(difference_predictors), A(CX), A(PX)},
    [11] = {"first sum", OFFLOADED(first_sum), A(Y) | A(SCRATCH), A(X)},
    [12] = {"first difference", OFFLOADED(first_difference), A(Y), A(X)},
    [13] = {"2-D particle in cell", OFFLOADED(particles_2d),
            A(B) | A(C) | A(E) | A(F) | A(Y) | A(Z), A(P) | A(H)},
    [14] = {"1-D particle in cell", OFFLOADED(particles_1d), A(GRD) | A(EX) | A(DEX),
            A(EX1) | A(DEX1) | A(VX) | A(XX) | A(XI) | A(IR) | A(RX) | A(RH)},
    [15] = {"casual Fortran", OFFLOADED(casual_fortran), A(ZM) | A(ZP) | A(ZQ), A(ZA) | A(ZB)},
    [16] = {"Monte Carlo search", {search}, A(ZONE) | A(X) | A(W), 0},
    [17] = {"implicit conditional", {conditional}, A(Y) | A(Z) | A(G) | A(U),
            A(VX) | A(DU1) | A(DU2)},
    [18] = {"2-D explicit hydro", OFFLOADED(explicit_hydro), A(ZM) | A(ZP) | A(ZQ),
            A(ZA) | A(ZB) | A(ZR) | A(ZU) | A(ZV) | A(ZZ)},
    [19] = {"two-way recurrence", {two_way_recurrence}, A(X) | A(Z), A(DU3)},
    [20] = {"discrete ordinates", {transport},
            A(Y) | A(Z) | A(U) | A(V) | A(W) | A(G) | A(SIGMA), A(X) | A(XX)},
    [21] = {"matrix product", OFFLOADED(matrix_product), A(B) | A(CX), A(PX)},
    [22] = {"Planckian distribution", OFFLOADED(planckian), A(U) | A(V) | A(X), A(Y) | A(W)},
    [23] = {"2-D implicit hydro", {implicit_hydro}, A(ZB) | A(ZR) | A(ZU) | A(ZV) | A(ZZ), A(ZA)},
    [24] = {"first minimum", OFFLOADED(first_minimum), A(X), 0},
};
