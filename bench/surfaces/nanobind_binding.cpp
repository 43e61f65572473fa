#include <nanobind/nanobind.h>

#include "counter.h"

namespace nb = nanobind;

namespace {

struct Counter {
    counter *it;

    Counter() : it(counter_new()) {
        if (!it)
            throw std::bad_alloc();
    }
    Counter(Counter &&other) : it(other.it) { other.it = nullptr; }
    ~Counter() { counter_free(it); }
};

// No C++ exception may pass through a C library.
int ask(void *data, int index) {
    try {
        return nb::cast<int>(nb::handle(static_cast<PyObject *>(data))(index));
    } catch (nb::python_error &error) {
        error.restore();
    } catch (nb::cast_error &) {
        PyErr_SetString(PyExc_TypeError, "expected an int");
    }
    return -1;
}

} // namespace

NB_MODULE(nanobind_binding, m) {
    auto add = [](Counter &self, int step) { return counter_add(self.it, step); };
    auto feed = [](Counter &self, int times, nb::handle source) {
        int64_t total = counter_feed(self.it, times, ask, source.ptr());
        if (PyErr_Occurred())
            throw nb::python_error();
        return total;
    };
    nb::class_<Counter>(m, "Counter", nb::pooled()).def(nb::init<>()).def("add", add).def("feed", feed);
    m.def("counter_new", [] { return Counter(); });
    m.def("counter_add", add);
}
