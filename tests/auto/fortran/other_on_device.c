/* A library routine that takes a device address, as cuBLAS would. Compiled by gcc. */

void other_add_on_device(double *device, int count, int amount) {
#pragma acc parallel loop deviceptr(device)
    for (int i = 0; i < count; i++) {
        device[i] += amount;
    }
}
