"""Stand-ins for macros of compilers and common libraries, whose headers a project does not hold."""

# Names that begin with `__defectbot` are understood by the lowering.
UNKNOWN_CODE = "__defectbot_unknown"
"""A call that may read and write its arguments."""
UNSEEN_CODE = "__defectbot_unseen"
"""A call that may read and write every variable in scope."""
LOOP = "__defectbot_loop"
COMPUTED_GOTO = "__defectbot_goto"
ANY_TYPE = "__defectbot_type"
ANY_VALUE = "__defectbot_value"

OVERRIDES = f"""
#define NULL 0
#define nullptr 0
#define Q_NULLPTR 0
#define va_arg(list, ...) {UNKNOWN_CODE}(list)
#define __builtin_va_arg(list, ...) {UNKNOWN_CODE}(list)
#define va_start(list, ...) {UNKNOWN_CODE}(list)
#define offsetof(...) {ANY_VALUE}
#define __builtin_offsetof(...) {ANY_VALUE}
#define __builtin_types_compatible_p(...) {ANY_VALUE}
#define __builtin_constant_p(...) {ANY_VALUE}
#define __builtin_expect(value, ...) (value)
#define _Static_assert(...)
#define static_assert(...)
#define _Pragma(...)
#define __pragma(...)
#define __extension__
#define __restrict
#define __restrict__
#define __volatile__ volatile
#define __inline__ inline
#define __signed__ signed
#define __label__ {ANY_TYPE}
#define __auto_type {ANY_TYPE}
#define __FILE__ ""
#define __func__ ""
#define __FUNCTION__ ""
#define __PRETTY_FUNCTION__ ""
"""
"""These replace a project's own definitions, which only imitate the compiler's."""

_HINTS = "likely unlikely LIKELY UNLIKELY G_LIKELY G_UNLIKELY Q_LIKELY Q_UNLIKELY BOOST_LIKELY BOOST_UNLIKELY"
_UNUSED = "G_GNUC_UNUSED Q_DECL_UNUSED __unused __maybe_unused __always_unused ATTRIBUTE_UNUSED"
_COUNTS = "ARRAY_SIZE ARRAYSIZE G_N_ELEMENTS _countof WXSIZEOF SDL_arraysize"
_CURSES_POSITIONS = "getyx getbegyx getmaxyx getparyx"
_NOTHING = (
    "WINAPI CALLBACK APIENTRY __cdecl __stdcall __fastcall __user __iomem __force _Nullable _Nonnull "
    "Q_EMIT G_GNUC_BEGIN_IGNORE_DEPRECATIONS G_GNUC_END_IGNORE_DEPRECATIONS G_GNUC_FALLTHROUGH "
    "Py_BEGIN_ALLOW_THREADS Py_END_ALLOW_THREADS"
)

DEFAULTS = (
    f"""
#define TRUE 1
#define FALSE 0
#define EOF (-1)
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define G_STMT_START do
#define G_STMT_END while (0)
#define g_autofree __attribute__((cleanup))
#define g_autoptr(type) __attribute__((cleanup)) type *
#define g_autolist(type) __attribute__((cleanup)) GList *
#define g_autoslist(type) __attribute__((cleanup)) GSList *
#define g_auto(type) __attribute__((cleanup)) type
#define container_of(pointer, ...) {UNKNOWN_CODE}(pointer)
#define STACK_OF(type) {ANY_TYPE}
#define LHASH_OF(type) {ANY_TYPE}
#define Q_UNUSED(name) (void)name;
#define Q_FOREACH(...) foreach(__VA_ARGS__)
#define BOOST_FOREACH(...) foreach(__VA_ARGS__)
#define Q_FOREVER for (;;)
#define SIGNAL(...) ""
#define SLOT(...) ""
#define WXUNUSED(name)
#define Py_RETURN_NONE return {ANY_VALUE}
#define Py_RETURN_TRUE return {ANY_VALUE}
#define Py_RETURN_FALSE return {ANY_VALUE}
#define BOOST_THROW_EXCEPTION(error) throw error
"""
    + "".join(f"#define {name}(condition) (condition)\n" for name in _HINTS.split())
    + "".join(f"#define {name} __attribute__((unused))\n" for name in _UNUSED.split())
    + "".join(f"#define {name}(array) sizeof(array)\n" for name in _COUNTS.split())
    + "".join(f"#define {name}(...) {UNKNOWN_CODE}(__VA_ARGS__)\n" for name in _CURSES_POSITIONS.split())
    + "".join(f"#define {name}\n" for name in _NOTHING.split())
)
"""These apply where the project has no definition."""
