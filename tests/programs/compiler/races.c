/* Every way in which C touches memory, each against an access by the other rank. See scenarios.h. */
#include <complex.h>
#include <emmintrin.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define OPAQUE __attribute__((noinline))

typedef int wide __attribute__((vector_size(32)));
struct tiny {
  char a, b, c;
};
struct real {
  double value;
};
struct pair {
  long a, b;
};
struct message {
  long words[5];
};
struct text {
  char letters[12];
};
struct bits {
  unsigned low : 3, middle : 9;
  unsigned : 0;
  unsigned high : 4;
  char after;
};
struct odd_bits {
  unsigned field : 20;
  char after;
};
struct __attribute__((packed)) skewed {
  char tag;
  int word;
};
struct letters {
  _Alignas(4) char a;
  char b, c, d;
};
struct flags {
  volatile unsigned ready : 1;
  volatile int level : 5;
};

struct shared {
  struct tiny tiny;
  struct pair pair;
  struct real boxed;
  struct message message, other;
  struct text text;
  struct bits bits;
  struct odd_bits odd;
  struct skewed skewed;
  struct letters letters;
  struct flags flags;
  struct __attribute__((packed)) {
    volatile int word;
  } packed_volatile;
  union {
    long whole;
    char bytes[8];
  } either;
  double complex number;
  long double extended;
  __int128 huge;
  wide vector;
  int words[64], copies[64];
  _Atomic double real;
  _Atomic struct letters atomic_letters;
};

/* Not static, so that the compiler knows neither their values nor that nobody reads them. */
long sink;
int one = 1, count = 64;

OPAQUE struct tiny make_tiny(void) { return (struct tiny){1, 2, (char)one}; }
OPAQUE struct pair make_pair(void) { return (struct pair){1, one}; }
OPAQUE struct message make_message(void) { return (struct message){{1, 2, 3, 4, one}}; }
OPAQUE struct message load_message(const struct message* from) { return *from; }
OPAQUE double complex make_number(void) { return one + 2.0 * I; }
OPAQUE void take_tiny(struct tiny value) { sink = value.c; }
OPAQUE void take_pair(struct pair value) { sink = value.b; }
OPAQUE void take_message(struct message value) { sink = value.words[4]; }
OPAQUE void take_late(long a, long b, long c, long d, long e, struct pair value) {
  sink = a + b + c + d + e + value.b;
}
OPAQUE void take_ninth(double a, double b, double c, double d, double e, double f, double g, double h,
                       struct real last) {
  sink = (long)(a + b + c + d + e + f + g + h + last.value);
}
OPAQUE void take_any(int first, ...) {
  va_list rest;
  va_start(rest, first);
  sink = va_arg(rest, struct message).words[4];
  va_end(rest);
}
OPAQUE __attribute__((no_sanitize("thread"))) void opt_out(int* word) { *word = 1; }
OPAQUE __attribute__((no_sanitize_thread)) void opt_out_by_name(int* word) { *word = 1; }

#define LAST s->message.words[4]
#define EACH for (int i = 0; i < count; i++)
#define STORE(object, ...) __atomic_store(object, &(__VA_ARGS__), __ATOMIC_RELAXED)

/* clang-format off */
#define SCENARIOS(X) \
  X(tiny_result, RACY, s->tiny = make_tiny(), sink = s->tiny.c) \
  X(pair_result, RACY, s->pair = make_pair(), sink = s->pair.b) \
  X(large_result, RACY, s->message = make_message(), assert(LAST <= 1)) \
  X(complex_result, RACY, s->number = make_number(), sink = (long)__imag__ s->number) \
  X(library_result, RACY, *(ldiv_t*)&s->pair = ldiv(count, one), sink = s->pair.b) \
  X(returned, RACY, LAST = 1, take_message(load_message(&s->message))) \
  X(tiny_argument, RACY, s->tiny.c = 1, take_tiny(s->tiny)) \
  X(pair_argument, RACY, s->pair.b = 1, take_pair(s->pair)) \
  X(large_argument, RACY, LAST = 1, take_message(s->message)) \
  X(late_argument, RACY, s->pair.b = 1, take_late(one, one, one, one, one, s->pair)) \
  X(late_small_argument, RACY, s->boxed.value = 1, take_ninth(0, 0, 0, 0, 0, 0, 0, 0, s->boxed)) \
  X(variadic_argument, RACY, LAST = 1, take_any(0, s->message)) \
  X(copy_from, RACY, LAST = 1, s->other = s->message) \
  X(copy_to, RACY, s->message = s->other, sink = LAST) \
  X(zeroed, RACY, s->message = (struct message){0}, sink = LAST) \
  X(literal, RACY, (s->message = (struct message){{1, 2, 3, 4, 5}}), sink = LAST) \
  X(string_literal, RACY, s->text = (struct text){"hello"}, sink = s->text.letters[11]) \
  X(bit_field, RACY, s->bits.middle = 1, sink = s->bits.middle) \
  X(bit_field_test, RACY, s->bits.middle = 1, sink = s->bits.middle == 3) \
  X(same_bit_field_run, RACY, s->bits.low = 1, s->bits.middle = 1) \
  X(odd_bit_field, RACY, s->odd.field = 1, sink = s->odd.field) \
  X(merged_test, RACY, s->letters.a = 1, sink = s->letters.a == 1 && s->letters.c == 2) \
  X(packed, RACY, s->skewed.word = 1, sink = s->skewed.word) \
  X(union_member, RACY, s->either.whole = 1, sink = s->either.bytes[7]) \
  X(complex_part, RACY, s->number *= make_number(), sink = (long)__imag__ s->number) \
  X(long_double_store, RACY, s->extended = one, sink = *(char*)&s->extended) \
  X(long_double_load, RACY, *(char*)&s->extended = 0, sink = (long)s->extended) \
  X(int128, RACY, s->huge = one, sink = (long)(s->huge >> 64)) \
  X(vector_store, RACY, s->vector = (wide){0} + one, sink = ((int*)&s->vector)[7]) \
  X(vector_update, RACY, s->vector += one, sink = s->vector[one]) \
  X(vector_load, RACY, ((int*)&s->vector)[7] = 1, *(wide*)s->copies = s->vector * 3) \
  X(intrinsic, RACY, _mm_storeu_si128((__m128i*)&s->words[1], _mm_set1_epi32(one)), sink = s->words[4]) \
  X(clearing_loop, RACY, EACH s->words[i] = 0, sink = s->words[63]) \
  X(copying_loop, RACY, s->words[63] = 1, for (int i = 0; i < 64; i++) s->copies[i] = s->words[i]) \
  X(summing_loop, RACY, s->words[63] = 1, long sum = 0; EACH sum += s->words[i]; sink = sum) \
  X(length_loop, RACY, s->text.letters[0] = 0, long n = 0; while (s->text.letters[n]) n++; sink = n) \
  X(overflow, RACY, sink = __builtin_add_overflow(one, count, &s->words[0]), sink = s->words[0]) \
  X(formatted, RACY, __builtin_sprintf(s->text.letters, "abc"), sink = s->text.letters[1]) \
  X(bounded_format, RACY, __builtin_snprintf(s->text.letters, 8, "abc"), sink = s->text.letters[1]) \
  X(atomic_double, RACY, s->real += 1, sink = *(char*)&s->real) \
  X(atomic_struct, RACY, s->atomic_letters = (struct letters){1}, sink = *(char*)&s->atomic_letters) \
  X(generic_store, RACY, STORE(&s->letters, (struct letters){1}), sink = s->letters.d) \
  X(generic_load, RACY, __atomic_load(&s->words[0], &s->copies[0], __ATOMIC_RELAXED), sink = s->copies[0]) \
  X(opted_out, RACY, opt_out(s->words), sink = s->words[0]) \
  X(opted_out_by_name, RACY, opt_out_by_name(s->words), sink = s->words[0]) \
  X(next_bit_field_run, APART, s->bits.middle = 1, s->bits.high = 1) \
  X(after_bit_field, APART, s->bits.high = 1; sink = s->bits.high == 2, s->bits.after = 1) \
  X(after_odd_bit_field, APART, s->odd.field = 1; sink = s->odd.field == 2, s->odd.after = 1) \
  X(between_tested, APART, sink = s->letters.a == 1 && s->letters.c == 2, s->letters.b = 1) \
  X(after_tiny, APART, *(struct tiny*)&s->letters = make_tiny(); take_tiny(*(struct tiny*)&s->letters), s->letters.d = 1) \
  X(other_arm, APART, s->pair.b = 1, sink = one ? s->pair.a : s->pair.b) \
  X(every_other, APART, EACH if (i % 2) s->words[i]++, EACH if (i % 2 == 0) s->words[i]++) \
  X(no_turn, APART, s->words[0] = 1, for (int i = 1; i < one; i++) s->copies[i] = s->words[0]) \
  X(other_part, APART, __real__ s->number = 1, sink = (long)__imag__ s->number) \
  X(volatile_bit_field, APART, s->flags.level = -3; s->flags.ready = 1, while (!s->flags.ready) {} assert(s->flags.level == -3)) \
  X(volatile_in_packed, APART, s->packed_volatile.word = 1, while (!s->packed_volatile.word) {}) \
  X(atomic_doubles, APART, s->real = 1, sink = (long)s->real)
/* clang-format on */

#include "scenarios.h"
