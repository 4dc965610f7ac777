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

} // namespace

extern "C" void add_through_reference(double *values, int count) {
    View{values, count}.add();
}
