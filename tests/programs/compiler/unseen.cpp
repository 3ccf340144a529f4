// Has one of each kind of code whose accesses reach no hook. The test knows the line numbers.
#include <xmmintrin.h>

#include <iostream>

extern "C" int described();
extern "C" int bare();
extern "C" int loaded();

int word;
__m64 halves;

int main(int count, char** /*arguments*/) {
  asm volatile("notl %0" : "+m"(word));
  asm volatile("notl (%0)" : : "r"(&word) : "memory");
  _mm_storeh_pi(&halves, _mm_setzero_ps());

  // These touch no memory.
  asm volatile("" : "+m"(word));
  asm volatile("pause" : : : "memory");

  std::cout << described() << bare();
  return count > 1 ? loaded() : 0;
}
