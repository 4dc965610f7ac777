// A kernel that reaches its data through `this`, a reference and a pointer.
namespace {

struct View {
    double *&values;
    int count;

    void add() {
#pragma omp target
        for (int i = 0; i < count; i++) {
            values[i] += 1;
        }
    }
};

struct Holder {
    double *values;

    double *on_device() {
        double *seen;
#pragma omp target map(from: seen)
        seen = values;
        return seen;
    }
};

} // namespace

extern "C" void add_through_reference(double *values, int count) {
    View{values, count}.add();
}

extern "C" double *member_on_device(double **values) {
    Holder holder{*values};
    double *seen = holder.on_device();
    *values = holder.values;
    return seen;
}
