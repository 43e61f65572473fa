// The C++ that nanobind and pybind11 bind. Each module gets a Vec of its own.
#include <cstdint>

namespace {

struct Vec {
    double x, y;

    Vec(double x, double y) : x(x), y(y) {}
    double norm2() const { return x * x + y * y; }
    double dot(const Vec &other) const { return x * other.x + y * other.y; }
    Vec operator+(const Vec &other) const { return {x + other.x, y + other.y}; }
};

// As lambdas they are inlined into the bindings, where a function would be called through a pointer.
constexpr auto add = [](int64_t a, int64_t b) { return a + b; };
constexpr auto mixed = [](int64_t count, double scale, const char *name, bool flag, int64_t offset) {
    return count * scale + name[0] + flag + offset;
};

} // namespace
