"""The prototypes in this machine's libc, zlib and SQLite headers, each under its bare name. None is ever called."""

import contextlib
import functools
import inspect
import re
import subprocess
from typing import NamedTuple

import pytest

from probe import Probe

pytestmark = pytest.mark.once

LIBC = "stdio stdlib string strings unistd fcntl wchar time dirent netdb sys/stat sys/mman sys/socket sys/xattr"
HEADERS = {"libc": [*LIBC.split(), "sys/random", "arpa/inet"], "zlib": ["zlib"], "sqlite": ["sqlite3"]}
# As classes, so that the functions that take them get as far as their other parameters.
STRUCTS = (
    "FILE DIR stat timespec tm iovec sockaddr mmsghdr sqlite3 sqlite3_stmt sqlite3_context sqlite3_blob sqlite3_str"
)
# Parameters that do not compile: see "Limits" in docs/functions.md.
UNFIT = r"\.\.\.|\(|long double|_Float|va_list|__SOCKADDR_ARG|_CONST_SOCKADDR|struct in_addr \w|cookie_io"
ATTRIBUTE = r"(?:__attribute__|__asm__) *(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))"


class Prototype(NamedTuple):
    parameters: list
    # The places of a pointer and of its size, from the `access` attributes by which glibc tells the compiler.
    extents: list


def read_prototypes(includes):
    text = subprocess.check_output(["cc", "-std=c11", "-E", "-P", "-"], input=includes, text=True)
    for statement in " ".join(text.split()).split(";"):
        plain = re.sub(rf"{ATTRIBUTE}|\b(?:extern|__extension__)\b", "", statement).strip()
        found = re.fullmatch(r"(?!typedef|return)([\w *]+?[ *])(\w+) ?\((.+)\)", plain)
        if found and not re.search(UNFIT, found[3]) and found[3].strip() != "void":
            extents = re.findall(r"__access__ \(\w+, (\d+), (\d+)\)", statement)
            parameters = [each.strip() for each in found[3].split(",")]
            yield found[2], Prototype(parameters, [(int(a) - 1, int(b) - 1) for a, b in extents])


def survey(build, library):
    """Return the prototypes, and for each that imports the annotation of each C parameter that is an argument."""
    includes = "".join(f"#include <{header}.h>\n" for header in HEADERS[library])
    prototypes = dict(read_prototypes("#define _GNU_SOURCE\n" + includes))
    # No result, so that only the parameters decide.
    lines = [f"TR_FUNCTION(void, f_{name}, {', '.join(it.parameters)}) {{}}" for name, it in prototypes.items()]
    classes = [
        f'type = TrType_Setup(module, "{name}_", "{name}", 8, 8); TrType_Ready(&type);' for name in STRUCTS.split()
    ]
    source = "\n".join([includes, *lines, "static void classes(TrModule *module) { TrType *type;", *classes, "}"])
    probe = Probe(build, f"real_{library}", source, flags=["-O0", "-w", "-D_GNU_SOURCE"])
    imported = {}
    for name, prototype in prototypes.items():
        with contextlib.suppress(TypeError):
            arguments = inspect.signature(probe.function(f"f_{name}", after=["classes"])).parameters.values()
            imported[name] = dict(places(prototype.parameters, [each.annotation for each in arguments]))
    return prototypes, imported


def places(parameters, annotations):
    """Give each argument its place in C. Only a buffer, or text before an integer that no `int` matches, takes two."""
    place = 0
    for index, annotation in enumerate(annotations):
        yield place, annotation
        is_short = len(parameters) - place > len(annotations) - index
        is_counted = is_short and annotation is str and "*" not in parameters[place + 1]
        place += 2 if "Buffer" in str(annotation) or (is_counted and annotations[index + 1 :][:1] != [int]) else 1
    assert place == len(parameters), parameters


@pytest.fixture(scope="module")
def surveys(build):
    @functools.cache
    def surveys(library):
        include = f"#include <{HEADERS[library][0]}.h>"
        if subprocess.run(["cc", "-E", "-"], input=include, text=True, capture_output=True).returncode:
            pytest.skip(f"the headers of {library} are not installed")
        return survey(build, library)

    return surveys


# By each library's manual: an integer of these is a count or an offset in a pointer that it does not simply follow as
# its length, or reads like a length and is none.
UNSAFE = {
    "libc": """fread fwrite strncmp strncasecmp strncpy strncat strndup strnlen strxfrm memcpy memmove memcmp memset
        memchr bcopy swab mblen mbstowcs wcsncmp wmemcpy truncate truncate64 setvbuf profil vmsplice sendmmsg bind
        connect getnameinfo getloadavg""",
    "zlib": "compress compress2 uncompress gzfread gzfwrite deflateSetDictionary",
    "sqlite": """sqlite3_strnicmp sqlite3_keyword_check sqlite3_str_append sqlite3_result_error sqlite3_result_error16
        sqlite3_randomness sqlite3_blob_read sqlite3_blob_write sqlite3_uri_key""",
}
# Which C parameters are arguments.
PLAIN = {
    "libc": {
        "read": [0, 1],
        "send": [0, 1, 3],
        "readlink": [0, 1],
        "memmem": [0, 2],
        "mkdir": [0, 1],
        "strchr": [0, 1],
    },
    "zlib": {"crc32": [0, 1], "adler32_z": [0, 1], "gzdopen": [0, 1], "crc32_combine": [0, 1, 2]},
    "sqlite": {"sqlite3_busy_timeout": [0, 1], "sqlite3_stricmp": [0, 1], "sqlite3_complete": [0]},
}


@pytest.mark.parametrize("library", HEADERS)
def test_what_python_could_overrun_is_refused(surveys, library):
    prototypes, imported = surveys(library)
    unsafe = UNSAFE[library].split()
    assert len([name for name in unsafe if name in prototypes]) > 0.8 * len(unsafe)
    assert [name for name in unsafe if name in imported] == []


@pytest.mark.parametrize("library", HEADERS)
def test_plain_prototypes_import(surveys, library):
    _, imported = surveys(library)
    assert {name: list(imported.get(name, ())) for name in PLAIN[library]} == PLAIN[library]


@pytest.mark.parametrize("library", HEADERS)
def test_no_size_is_an_argument_beside_a_pointer(surveys, library):
    prototypes, imported = surveys(library)
    for name, arguments in imported.items():
        texts = [prototypes[name].parameters[place] for place in arguments]
        if any("*" in text for text in texts):
            assert not [text for text in texts if re.search(r"(size|len|off|off64)_t [^*]*$", text)], name


def test_lengths_agree_with_what_glibc_tells_the_compiler(surveys):
    prototypes, imported = surveys("libc")
    extents = [(name, *extent) for name in imported for extent in prototypes[name].extents]
    assert len(extents) > 10
    for name, pointer, size in extents:
        assert (size, size in imported[name]) == (pointer + 1, False), name
