// C++17 uses the same macros as C. A std::exception becomes a Python exception.
#include <typereg.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>

namespace {

using Counts = std::map<std::string, int64_t>;

// typereg zeroes the struct and runs no C++ constructor, so a class with one goes behind a pointer.
struct Words {
    Counts *counts;
    int64_t total;
};

TR_FUNCTION(void, words_init, Words *self) { self->counts = new Counts; }

TR_FUNCTION(void, words_free, Words *self) { delete self->counts; }

TR_FUNCTION(int64_t, words_add, Words *self, const char *word) {
    auto count = ++(*self->counts)[word];
    ++self->total;
    return count;
}

TR_FUNCTION(const char *, words_commonest, const Words *self) {
    if (self->counts->empty())
        throw std::runtime_error("no words yet");
    auto rarer = [](const auto &a, const auto &b) { return a.second < b.second; };
    return std::max_element(self->counts->begin(), self->counts->end(), rarer)->first.c_str();
}

int setup(TrModule *module) {
    auto *words = TrType_Setup(module, "Words", TR_STRUCT(Words));
    TrType_Register(words, TR_TP_DOC, "Counts words.");
    TrType_RegisterMember(words, "total", TR_FIELD(Words, total), TR_READONLY, "How many were added.");
    TrType_RegisterMethod(words, "__init__", TR_DEF(words_init), 0, nullptr);
    TrType_RegisterMethod(words, "__del__", TR_DEF(words_free), 0, nullptr);
    TrType_RegisterMethod(words, "add", TR_DEF(words_add), 0, "Count a word, and return its count.");
    TrType_RegisterMethod(words, "commonest", TR_DEF(words_commonest), 0, "Return the most frequent word.");
    return TrType_Ready(&words);
}

} // namespace

TR_MODULE(words, setup, TR_MODULE_THREAD_SAFE)
