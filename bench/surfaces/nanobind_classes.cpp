#include <cstdlib>
#include <cstring>
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

namespace nb = nanobind;
using namespace nb::literals;

namespace {

struct Tally {
    int64_t *counts;
    size_t size;

    explicit Tally(size_t size) : counts(static_cast<int64_t *>(calloc(size, sizeof(int64_t)))), size(size) {
        if (!counts)
            throw std::bad_alloc();
    }
    Tally(Tally &&other) : counts(other.counts), size(other.size) { other.counts = nullptr; }
    ~Tally() { free(counts); }
};

struct Point {
    double x, y;
};

int64_t held;

} // namespace

NB_MODULE(nanobind_classes, m) {
    auto get = [](const Tally &self, size_t index) { return index < self.size ? self.counts[index] : -1; };
    auto set = [](Tally &self, size_t index, int64_t count) {
        if (index < self.size)
            self.counts[index] = count;
    };
    auto add = [](nb::pointer_and_handle<Tally> self, int64_t count) { return self.p->counts[0] += count, self.h; };
    nb::class_<Tally>(m, "Tally", nb::pooled())
        .def(nb::init<size_t>())
        .def_ro("size", &Tally::size)
        .def_prop_rw(
            "head", [](const Tally &self) { return self.counts[0]; },
            [](Tally &self, int64_t count) { self.counts[0] = count; })
        .def("get", get)
        .def("blank", [](const Tally &self) { return Tally(self.size); })
        .def_static("bytes_for", [](size_t size) { return size * sizeof(int64_t); })
        .def("__call__", get)
        .def("__getitem__", get)
        .def("__setitem__", set)
        .def("__iadd__", add, nb::is_operator())
        .def("__len__", [](const Tally &self) { return self.size; })
        .def("__eq__", [](const Tally &self, const Tally &other) { return self.size == other.size; }, nb::is_operator())
        .def("__hash__", [](const Tally &self) { return self.size; })
        .def("__contains__", [](const Tally &self, int64_t count) { return self.counts[0] == count; });
    m.def("first_of", [](const Tally &tally, const Tally &other) { return tally.counts[0] + other.counts[0]; });

    auto scale = [](const Point &self, double by) { return Point{self.x * by, self.y * by}; };
    nb::class_<Point>(m, "Point", nb::pooled())
        .def(nb::init<double, double>())
        .def_rw("x", &Point::x)
        .def_rw("y", &Point::y)
        .def("__mul__", scale, nb::is_operator())
        .def("__rmul__", scale, nb::is_operator())
        .def("__neg__", [](const Point &self) { return Point{-self.x, -self.y}; })
        .def("__bool__", [](const Point &self) { return self.x || self.y; });
    m.def("polar", [](double x, double y, double radius) { return Point{x * radius, y * radius}; });

    m.def("swap_ticket", [](int64_t ticket) { return std::exchange(held, ticket); });
    m.def("split", [](int64_t value) { return nb::make_tuple(value / 16, value % 16); });
    m.def("measure", [](std::optional<std::string_view> text) { return text ? strlen(text->data()) : 0; }, "text"_a.none());
    m.def("numbers", [](int64_t count) {
        nb::list list;
        for (int64_t number = 0; number < count; number++)
            list.append(number);
        return list;
    });
}
