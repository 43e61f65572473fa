#include "nanobind_calls.hpp"

NB_MODULE(nanobind_calls, m) { bind_calls(m); }
