#include "calls.hpp"
#include <nanobind/nanobind.h>
#include <nanobind/operators.h>

namespace nb = nanobind;
using namespace nb::literals;

static void bind_calls(nb::module_ &m) {
    m.def("add", add, "a"_a, "b"_a);
    m.def("mixed", mixed, "count"_a, "scale"_a, "name"_a, "flag"_a = false, "offset"_a = 0);
    nb::class_<Vec>(m, "Vec", nb::pooled())
        .def(nb::init<double, double>(), "x"_a, "y"_a)
        .def_rw("x", &Vec::x)
        .def_rw("y", &Vec::y)
        .def("norm2", [](const Vec &self) { return self.norm2(); })
        .def("dot", [](const Vec &self, const Vec &other) { return self.dot(other); }, "other"_a)
        .def(nb::self + nb::self);
}
