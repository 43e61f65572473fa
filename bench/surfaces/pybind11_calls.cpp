#include "calls.hpp"
#include <pybind11/operators.h>
#include <pybind11/pybind11.h>

namespace py = pybind11;
using namespace py::literals;

PYBIND11_MODULE(pybind11_calls, m, py::mod_gil_not_used()) {
    m.def("add", add, "a"_a, "b"_a);
    m.def("mixed", mixed, "count"_a, "scale"_a, "name"_a, "flag"_a = false, "offset"_a = 0);
    py::class_<Vec>(m, "Vec")
        .def(py::init<double, double>(), "x"_a, "y"_a)
        .def_readwrite("x", &Vec::x)
        .def_readwrite("y", &Vec::y)
        .def("norm2", &Vec::norm2)
        .def("dot", &Vec::dot, "other"_a)
        .def(py::self + py::self);
}
