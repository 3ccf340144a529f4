// An instrumented std::string for programs under test. Before C++20 the headers leave its members to
// the C++ library, whose accesses the simulator cannot see; the linker finds these first.
#include <string>

template class std::basic_string<char>;
