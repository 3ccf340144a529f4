/* The least hooks that let a test stop a loop, and read and change its registers and stack. */
#include <stdint.h>

/* As model::Registers. A stopping hook fills it on entry, and loads the registers from it on return. */
__attribute__((visibility("hidden"))) uint64_t stopped_at[8];
__attribute__((visibility("hidden"))) uint64_t stack_top;
static void (*on_stop)(uint64_t* registers, uint64_t top, int is_done);

void set_on_stop(void (*callback)(uint64_t*, uint64_t, int)) { on_stop = callback; }

/* long run_loop(long (*loop)(void *), void *words): starts the loop with garbage in its registers, and
 * survives whatever is in them when it returns. */
__asm__(
    ".text; .globl run_loop; .type run_loop, @function; run_loop:\n"
    ".irp r,rbx,rbp,r12,r13,r14,r15,rax\n push %\\r\n movabs $0x5a5a5a5a5a5a5a5a, %\\r\n .endr\n"
    "mov %rsp, stack_top(%rip); xchg %rdi, %rsi; call *%rsi\n"
    ".irp r,rcx,r15,r14,r13,r12,rbp,rbx\n pop %\\r\n .endr\n ret\n"
    ".macro stopping name\n .text; .globl \\name; .type \\name, @function; \\name:\n"
    "lea stopped_at(%rip), %r11\n"
    "mov %rbx, (%r11); mov %rbp, 8(%r11); mov %r12, 16(%r11); mov %r13, 24(%r11)\n"
    "mov %r14, 32(%r11); mov %r15, 40(%r11); lea 8(%rsp), %rax; mov %rax, 48(%r11)\n"
    "mov (%rsp), %rax; mov %rax, 56(%r11); push %rax; call run\\name; pop %r11\n"
    "lea stopped_at(%rip), %r11\n"
    "mov (%r11), %rbx; mov 8(%r11), %rbp; mov 16(%r11), %r12; mov 24(%r11), %r13\n"
    "mov 32(%r11), %r14; mov 40(%r11), %r15; ret\n .endm\n");

#define STOPPING(type, name, parameters, ...)              \
  __asm__("stopping " #name);                              \
  __attribute__((used)) static type run##name parameters { \
    on_stop(stopped_at, stack_top, 0);                     \
    type result = (__VA_ARGS__);                           \
    on_stop(stopped_at, stack_top, 1);                     \
    return result;                                         \
  }

#define COMPARE_EXCHANGE(type, name)                              \
  STOPPING(int, name, (type * word, type * expected, type value), \
           __atomic_compare_exchange_n(word, expected, value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))

#define HOOKS(type, bits, bytes)                                                                             \
  STOPPING(type, __tsan_atomic##bits##_load, (type * word), *word)                                           \
  STOPPING(type, __tsan_atomic##bits##_exchange, (type * word, type value),                                  \
           __atomic_exchange_n(word, value, __ATOMIC_SEQ_CST))                                               \
  STOPPING(type, __tsan_atomic##bits##_compare_exchange_val, (type * word, type old, type value),            \
           __sync_val_compare_and_swap(word, old, value))                                                    \
  COMPARE_EXCHANGE(type, __tsan_atomic##bits##_compare_exchange_strong)                                      \
  COMPARE_EXCHANGE(type, __tsan_atomic##bits##_compare_exchange_weak)                                        \
  STOPPING(int, __tsan_volatile_read##bytes, (void), 0)                                                      \
  void __tsan_atomic##bits##_store(type* word, type value) { *word = value; }                                \
  type __tsan_atomic##bits##_fetch_add(type* word, type value) { return __sync_fetch_and_add(word, value); } \
  void __tsan_volatile_write##bytes(void) {}                                                                 \
  void __tsan_read##bytes(void) {}                                                                           \
  void __tsan_write##bytes(void) {}                                                                          \
  void __tsan_unaligned_read##bytes(void) {}                                                                 \
  void __tsan_unaligned_write##bytes(void) {}

HOOKS(uint8_t, 8, 1)
HOOKS(uint16_t, 16, 2)
HOOKS(uint32_t, 32, 4)
HOOKS(uint64_t, 64, 8)

void __tsan_init(void) {}
void __tsan_read16(void) {}
void __tsan_write16(void) {}
void __tsan_unaligned_read16(void) {}
void __tsan_unaligned_write16(void) {}
void __tsan_read_range(void) {}
void __tsan_write_range(void) {}
void __tsan_vptr_read(void) {}
void __tsan_vptr_update(void) {}
void __tsan_atomic_thread_fence(void) {}

/* Callees that the analysis cannot look into. */
static long* kept;
void keep(long* pointer) { kept = pointer; }
long* kept_pointer(void) { return kept; }
long seventh(long a, long b, long c, long d, long e, long f, long g) { return a + b + c + d + e + f + g; }

/* Clang 16 and later call these in place of the C library's. */
void* __tsan_memcpy(void* to, const void* from, __SIZE_TYPE__ size) {
  return __builtin_memcpy(to, from, size);
}
void* __tsan_memmove(void* to, const void* from, __SIZE_TYPE__ size) {
  return __builtin_memmove(to, from, size);
}
void* __tsan_memset(void* to, int byte, __SIZE_TYPE__ size) { return __builtin_memset(to, byte, size); }
