// Has one of each kind of code whose accesses reach no hook. The test knows the line numbers.
#include <immintrin.h>

#include <iostream>

extern "C" int described();
extern "C" int bare();
extern "C" int loaded();

int word;
char bytes[16];

int main(int count, char** /*arguments*/) {
  asm volatile("notl %0" : "+m"(word));
  asm volatile("notl (%0)" : : "r"(&word) : "memory");
  if (count > 2) _mm_maskmoveu_si128(__m128i{}, __m128i{}, bytes);

  // These touch no memory.
  asm volatile("" : "+m"(word));
  asm volatile("prefetcht0 %0" : : "m"(word));
  _mm_clflush(&word);
  asm volatile("pause" : : : "memory");

  std::cout << described() << bare();
  return count > 1 ? loaded() : 0;
}
