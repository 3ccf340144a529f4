// GCC calls this function of libatomic after `x += y` on an atomic floating-point number, to raise the
// exceptions of the attempt that succeeded. A simulated program can neither trap nor read them.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): libatomic's name.
extern "C" void __atomic_feraiseexcept(int /*exceptions*/) {}
