#include "lambdas.h"

namespace {

template <typename Body> void for_each_on_device(int count, Body body) {
#pragma omp target
    for (int i = 0; i < count; i++) {
        body(i);
    }
}

struct Span {
    double *values;
    int count;

    void add(double amount) {
#pragma omp target map(values[0:count])
        for (int i = 0; i < count; i++) {
            values[i] += amount;
        }
    }
};

} // namespace

void add_with_captured_pointer(double *values, int count, double amount) {
    for_each_on_device(count, [=](int i) { values[i] += amount; });
}

void add_with_captured_reference(double *values, int count, double amount) {
    auto &array = *reinterpret_cast<double(*)[64]>(values);
    for_each_on_device(count, [&array, amount](int i) { array[i] += amount; });
}

void add_in_member_function(double *values, int count, double amount) {
    Span{values, count}.add(amount);
}
