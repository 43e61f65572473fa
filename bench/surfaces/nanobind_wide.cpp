#include "nanobind_calls.hpp"
#include <cstring>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string_view.h>

namespace {

struct Countdown {
    int64_t left;
};

template <typename T> using Items = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// Setting the error and returning a null object spares a C++ exception, which costs microseconds.
nb::object fail(PyObject *type, const char *message) {
    PyErr_SetString(type, message);
    return {};
}

PyObject *countdown_next(PyObject *self) {
    Countdown *countdown = nb::inst_ptr<Countdown>(self);
    return countdown->left == 0 ? nullptr : PyLong_FromLongLong(--countdown->left);
}

PyType_Slot countdown_slots[] = {{Py_tp_iter, (void *)PyObject_SelfIter}, {Py_tp_iternext, (void *)countdown_next}, {}};

} // namespace

NB_MODULE(nanobind_wide, m) {
    bind_calls(m);
    m.def("nothing", [] {});
    m.def("negate", [](double value) { return -value; });
    m.def("is_even", [](int32_t value) { return value % 2 == 0; });
    m.def("identity", [](nb::handle value) { return value; });
    m.def("widths", [](int8_t a, uint16_t b, int32_t c, uint64_t d, float e) { return double(a) + b + c + d + e; });
    m.def(
        "sum8",
        [](int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f, int64_t g, int64_t h) {
            return a + b + c + d + e + f + g + h;
        },
        "a"_a, "b"_a, "c"_a, "d"_a, "e"_a, "f"_a, "g"_a, "h"_a);
    m.def(
        "clamp",
        [](int64_t value, int64_t low, int64_t high) { return value < low ? low : value > high ? high : value; },
        nb::arg(), "low"_a = 0, nb::kw_only(), "high"_a = 255);
    m.def("flip", [](uint64_t bits) { return bits ^ 1; });
    m.def("length", [](const char *text) { return strlen(text); });
    m.def("text_size", [](std::string_view text) { return text.size(); });
    m.def("echo", [](const char *text) { return text; });
    m.def("last_byte", [](nb::bytes data) { return data.size() ? uint8_t(data.c_str()[data.size() - 1]) : 0; });
    m.def("last_byte", [](Items<uint8_t> data) { return data.size() ? data(data.size() - 1) : 0; });
    m.def("total", [](Items<double> values) {
        double result = 0;
        for (size_t index = 0, size = values.size(); index < size; index++)
            result += values.data()[index];
        return result;
    });
    m.def("rank", [](int64_t value) { return value + 1; });
    m.def("rank", [](double value) { return int64_t(value) + 2; });
    m.def("rank", [](const char *value) { return strlen(value) + 3; });
    m.def("divide", [](double a, double b) {
        return b == 0 ? fail(PyExc_ZeroDivisionError, "cannot divide by zero") : nb::float_(a / b);
    });
    m.def("apply", [](nb::handle function, nb::handle value) { return function(value); });
    nb::class_<Countdown>(m, "Countdown", nb::pooled(), nb::type_slots(countdown_slots))
        .def(nb::init<int64_t>())
        .def_rw("left", &Countdown::left)
        .def("__len__", [](const Countdown &self) { return self.left; })
        .def("__getitem__", [](const Countdown &self, int64_t index) { return self.left - 1 - index; })
        .def("reset", [](Countdown &self, int64_t left) { self.left = left; });
}
