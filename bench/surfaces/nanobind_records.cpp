// The members are Python strings, so that no access converts text.
#include <nanobind/nanobind.h>

namespace nb = nanobind;
using namespace nb::literals;

namespace {

struct Person {
    nb::str first, last;
    int64_t age;
};

struct FrozenPerson : Person {};

nb::tuple members(const Person &self) { return nb::make_tuple(self.first, self.last, self.age); }

template <typename T> nb::class_<T> record(nb::module_ &m, const char *name) {
    auto construct = [](T *self, nb::str first, nb::str last, int64_t age) {
        new (self) T{std::move(first), std::move(last), age};
    };
    auto equal = [](const T &a, const T &b) {
        return a.first.equal(b.first) && a.last.equal(b.last) && a.age == b.age;
    };
    auto repr = [name](const T &self) {
        return nb::steal(PyUnicode_FromFormat("%s(first=%R, last=%R, age=%lld)", name, self.first.ptr(),
                                              self.last.ptr(), (long long)self.age));
    };
    auto restore = [](T &self, const nb::tuple &state) {
        new (&self) T{nb::cast<nb::str>(state[0]), nb::cast<nb::str>(state[1]), nb::cast<int64_t>(state[2])};
    };
    return nb::class_<T>(m, name, nb::pooled())
        .def("__init__", construct, "first"_a, "last"_a, "age"_a)
        .def("__eq__", equal, nb::is_operator())
        .def("__repr__", repr)
        .def("__copy__", [](const T &self) { return self; })
        .def("__deepcopy__", [](const T &self, nb::handle) { return self; })
        .def("__getstate__", [](const T &self) { return members(self); })
        .def("__setstate__", restore);
}

} // namespace

NB_MODULE(nanobind_records, m) {
    record<Person>(m, "Person")
        .def_rw("first", &Person::first)
        .def_rw("last", &Person::last)
        .def_rw("age", &Person::age);
    record<FrozenPerson>(m, "FrozenPerson")
        .def_ro("first", &Person::first)
        .def_ro("last", &Person::last)
        .def_ro("age", &Person::age)
        .def("__hash__", [](const FrozenPerson &self) {
            return Py_hash_t((size_t(nb::hash(self.first)) * 1000003 ^ nb::hash(self.last)) * 1000003 ^ self.age);
        });
}
