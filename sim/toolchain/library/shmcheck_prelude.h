/* Included before every file that is compiled for the simulator. It closes the gaps in the compilers'
 * instrumentation. It must suit every dialect of C and C++, include no header (the program may yet
 * define _GNU_SOURCE) and define only names that are reserved or the compiler's. */
#if !defined(__ASSEMBLER__) && !defined(__SHMCHECK_PRELUDE)
#define __SHMCHECK_PRELUDE
#pragma GCC system_header

/* -Wp,-D_FORTIFY_SOURCE outlives any -U. */
#undef _FORTIFY_SOURCE

/* A function that opts out of the sanitizers would hide its accesses. It opts out of another one. */
#ifdef __clang__
#define no_sanitize(...) no_sanitize("memory")
#define no_sanitize_thread no_sanitize_memory
#define disable_sanitizer_instrumentation no_sanitize_memory
#else
#define no_sanitize(...) no_sanitize("undefined")
#define no_sanitize_thread no_sanitize_undefined
#endif
#define __no_sanitize__(...) no_sanitize()
#define __no_sanitize_thread__ no_sanitize_thread

/* Compilers expand the __builtin_ forms of string functions after they have placed the hooks. Under
 * another name these are calls like any other. */
#ifdef __cplusplus
extern "C" {
#endif
#define __SHMCHECK_CALL(result, name, parameters) \
  extern result __shmcheck_##name parameters __asm__(#name) __attribute__((__nothrow__))
__SHMCHECK_CALL(void*, memcpy, (void*, const void*, __SIZE_TYPE__));
__SHMCHECK_CALL(void*, mempcpy, (void*, const void*, __SIZE_TYPE__));
__SHMCHECK_CALL(void*, memmove, (void*, const void*, __SIZE_TYPE__));
__SHMCHECK_CALL(void*, memset, (void*, int, __SIZE_TYPE__));
__SHMCHECK_CALL(void*, memchr, (const void*, int, __SIZE_TYPE__));
__SHMCHECK_CALL(int, memcmp, (const void*, const void*, __SIZE_TYPE__));
__SHMCHECK_CALL(void, bzero, (void*, __SIZE_TYPE__));
__SHMCHECK_CALL(char*, strcpy, (char*, const char*));
__SHMCHECK_CALL(char*, stpcpy, (char*, const char*));
__SHMCHECK_CALL(char*, strncpy, (char*, const char*, __SIZE_TYPE__));
__SHMCHECK_CALL(char*, strcat, (char*, const char*));
__SHMCHECK_CALL(char*, strncat, (char*, const char*, __SIZE_TYPE__));
__SHMCHECK_CALL(char*, strchr, (const char*, int));
__SHMCHECK_CALL(int, strcmp, (const char*, const char*));
__SHMCHECK_CALL(int, strncmp, (const char*, const char*, __SIZE_TYPE__));
__SHMCHECK_CALL(__SIZE_TYPE__, strlen, (const char*));
__SHMCHECK_CALL(int, bcmp, (const void*, const void*, __SIZE_TYPE__));
__SHMCHECK_CALL(void, bcopy, (const void*, void*, __SIZE_TYPE__));
__SHMCHECK_CALL(char*, stpncpy, (char*, const char*, __SIZE_TYPE__));
__SHMCHECK_CALL(int, sprintf, (char*, const char*, ...));
__SHMCHECK_CALL(int, snprintf, (char*, __SIZE_TYPE__, const char*, ...));
__SHMCHECK_CALL(int, vsprintf, (char*, const char*, __builtin_va_list));
__SHMCHECK_CALL(int, vsnprintf, (char*, __SIZE_TYPE__, const char*, __builtin_va_list));
#undef __SHMCHECK_CALL
extern __UINT64_TYPE__ __shmcheck_cycles(void) __attribute__((__nothrow__));
#ifdef __cplusplus
}
#endif

/* The time-stamp counter is the simulated clock. */
#define __builtin_ia32_rdtsc() __shmcheck_cycles()
#define __builtin_ia32_rdtscp(processor) (*(processor) = 0, __shmcheck_cycles())
#ifdef __clang__
#define __rdtsc() __shmcheck_cycles()
#endif

/* Constant expressions still need the built-in. */
#ifdef __cplusplus
#define __SHMCHECK_READER(builtin, call) (__builtin_is_constant_evaluated() ? builtin : call)
#define __SHMCHECK_COPIER(builtin, call) (__builtin_is_constant_evaluated() ? builtin : call)
#else
#define __SHMCHECK_READER(builtin, call) (__builtin_constant_p(builtin) ? builtin : call)
#define __SHMCHECK_COPIER(builtin, call) call
#endif

#define __builtin_memcpy(...) __SHMCHECK_COPIER(__builtin_memcpy(__VA_ARGS__), __shmcheck_memcpy(__VA_ARGS__))
#define __builtin_memmove(...) \
  __SHMCHECK_COPIER(__builtin_memmove(__VA_ARGS__), __shmcheck_memmove(__VA_ARGS__))
#define __builtin_memchr(...) __SHMCHECK_READER(__builtin_memchr(__VA_ARGS__), __shmcheck_memchr(__VA_ARGS__))
#define __builtin_memcmp(...) __SHMCHECK_READER(__builtin_memcmp(__VA_ARGS__), __shmcheck_memcmp(__VA_ARGS__))
#define __builtin_strchr(...) __SHMCHECK_READER(__builtin_strchr(__VA_ARGS__), __shmcheck_strchr(__VA_ARGS__))
#define __builtin_strcmp(...) __SHMCHECK_READER(__builtin_strcmp(__VA_ARGS__), __shmcheck_strcmp(__VA_ARGS__))
#define __builtin_strncmp(...) \
  __SHMCHECK_READER(__builtin_strncmp(__VA_ARGS__), __shmcheck_strncmp(__VA_ARGS__))
#define __builtin_strlen(...) __SHMCHECK_READER(__builtin_strlen(__VA_ARGS__), __shmcheck_strlen(__VA_ARGS__))
#define __builtin_mempcpy(...) __shmcheck_mempcpy(__VA_ARGS__)
#define __builtin_memset(...) __shmcheck_memset(__VA_ARGS__)
#define __builtin_bzero(...) __shmcheck_bzero(__VA_ARGS__)
#define __builtin_strcpy(...) __shmcheck_strcpy(__VA_ARGS__)
#define __builtin_stpcpy(...) __shmcheck_stpcpy(__VA_ARGS__)
#define __builtin_strncpy(...) __shmcheck_strncpy(__VA_ARGS__)
#define __builtin_strcat(...) __shmcheck_strcat(__VA_ARGS__)
#define __builtin_strncat(...) __shmcheck_strncat(__VA_ARGS__)
#define __builtin_bcmp(...) __shmcheck_bcmp(__VA_ARGS__)
#define __builtin_bcopy(...) __shmcheck_bcopy(__VA_ARGS__)
#define __builtin_stpncpy(...) __shmcheck_stpncpy(__VA_ARGS__)
#define __builtin_sprintf(...) __shmcheck_sprintf(__VA_ARGS__)
#define __builtin_snprintf(...) __shmcheck_snprintf(__VA_ARGS__)
#define __builtin_vsprintf(...) __shmcheck_vsprintf(__VA_ARGS__)
#define __builtin_vsnprintf(...) __shmcheck_vsnprintf(__VA_ARGS__)

/* For a file that defines _FORTIFY_SOURCE itself. */
#define __builtin___memcpy_chk(to, from, size, room) __shmcheck_memcpy(to, from, size)
#define __builtin___mempcpy_chk(to, from, size, room) __shmcheck_mempcpy(to, from, size)
#define __builtin___memmove_chk(to, from, size, room) __shmcheck_memmove(to, from, size)
#define __builtin___memset_chk(to, byte, size, room) __shmcheck_memset(to, byte, size)
#define __builtin___strcpy_chk(to, from, room) __shmcheck_strcpy(to, from)
#define __builtin___stpcpy_chk(to, from, room) __shmcheck_stpcpy(to, from)
#define __builtin___strncpy_chk(to, from, size, room) __shmcheck_strncpy(to, from, size)
#define __builtin___strcat_chk(to, from, room) __shmcheck_strcat(to, from)
#define __builtin___strncat_chk(to, from, size, room) __shmcheck_strncat(to, from, size)
#define __builtin___sprintf_chk(to, flag, room, ...) __shmcheck_sprintf(to, __VA_ARGS__)
#define __builtin___snprintf_chk(to, size, flag, room, ...) __shmcheck_snprintf(to, size, __VA_ARGS__)
#define __builtin___vsprintf_chk(to, flag, room, ...) __shmcheck_vsprintf(to, __VA_ARGS__)
#define __builtin___vsnprintf_chk(to, size, flag, room, ...) __shmcheck_vsnprintf(to, size, __VA_ARGS__)

/* The __sync built-ins are documented as full barriers, but reach the hooks as seq_cst updates, which
 * are weaker. The operands are evaluated before the first fence, as they are before the real barrier. */
#define __SHMCHECK_FENCE __atomic_thread_fence(__ATOMIC_SEQ_CST)
#ifdef __cplusplus
/* Functions, since C++ allows no statement expression outside a function's body. */
#define __SHMCHECK_INLINE inline __attribute__((__always_inline__, __artificial__))
#define __SHMCHECK_DEFINE_UPDATE(name)                                                        \
  template <class _Word, class _Operand>                                                      \
  __SHMCHECK_INLINE _Word __shmcheck##name(volatile _Word* __word, _Operand __operand, ...) { \
    __SHMCHECK_FENCE;                                                                         \
    _Word __result = name(__word, (_Word)__operand);                                          \
    __SHMCHECK_FENCE;                                                                         \
    return __result;                                                                          \
  }
#define __SHMCHECK_DEFINE_SWAP(result, name)                                                       \
  template <class _Word, class _Old, class _New>                                                   \
  __SHMCHECK_INLINE result __shmcheck##name(volatile _Word* __word, _Old __old, _New __new, ...) { \
    __SHMCHECK_FENCE;                                                                              \
    result __result = name(__word, (_Word)__old, (_Word)__new);                                    \
    __SHMCHECK_FENCE;                                                                              \
    return __result;                                                                               \
  }
__SHMCHECK_DEFINE_UPDATE(__sync_fetch_and_add)
__SHMCHECK_DEFINE_UPDATE(__sync_fetch_and_sub)
__SHMCHECK_DEFINE_UPDATE(__sync_fetch_and_or)
__SHMCHECK_DEFINE_UPDATE(__sync_fetch_and_and)
__SHMCHECK_DEFINE_UPDATE(__sync_fetch_and_xor)
__SHMCHECK_DEFINE_UPDATE(__sync_fetch_and_nand)
__SHMCHECK_DEFINE_UPDATE(__sync_add_and_fetch)
__SHMCHECK_DEFINE_UPDATE(__sync_sub_and_fetch)
__SHMCHECK_DEFINE_UPDATE(__sync_or_and_fetch)
__SHMCHECK_DEFINE_UPDATE(__sync_and_and_fetch)
__SHMCHECK_DEFINE_UPDATE(__sync_xor_and_fetch)
__SHMCHECK_DEFINE_UPDATE(__sync_nand_and_fetch)
__SHMCHECK_DEFINE_SWAP(bool, __sync_bool_compare_and_swap)
__SHMCHECK_DEFINE_SWAP(_Word, __sync_val_compare_and_swap)
#define __SHMCHECK_UPDATE(name, ...) __shmcheck##name(__VA_ARGS__)
#define __SHMCHECK_SWAP(name, ...) __shmcheck##name(__VA_ARGS__)
#else
/* The comma drops `volatile` from the word's type. */
#define __SHMCHECK_AS_WORD(value) ((__typeof__((void)0, *__shmcheck_word))(value))
#define __SHMCHECK_UPDATE(name, word, operand, ...)                                                \
  __extension__({                                                                                  \
    __auto_type __shmcheck_word = (word);                                                          \
    __auto_type __shmcheck_operand = __SHMCHECK_AS_WORD(operand);                                  \
    __auto_type __shmcheck_result = (__SHMCHECK_FENCE, name(__shmcheck_word, __shmcheck_operand)); \
    __SHMCHECK_FENCE;                                                                              \
    __shmcheck_result;                                                                             \
  })
#define __SHMCHECK_SWAP(name, word, old, new, ...)                                 \
  __extension__({                                                                  \
    __auto_type __shmcheck_word = (word);                                          \
    __auto_type __shmcheck_old = __SHMCHECK_AS_WORD(old);                          \
    __auto_type __shmcheck_new = __SHMCHECK_AS_WORD(new);                          \
    __auto_type __shmcheck_result =                                                \
        (__SHMCHECK_FENCE, name(__shmcheck_word, __shmcheck_old, __shmcheck_new)); \
    __SHMCHECK_FENCE;                                                              \
    __shmcheck_result;                                                             \
  })
#endif

/* Further arguments are allowed and ignored. The 0 is one, since ISO C wants something for each `...`. */
#define __sync_fetch_and_add(...) __SHMCHECK_UPDATE(__sync_fetch_and_add, __VA_ARGS__, 0)
#define __sync_fetch_and_sub(...) __SHMCHECK_UPDATE(__sync_fetch_and_sub, __VA_ARGS__, 0)
#define __sync_fetch_and_or(...) __SHMCHECK_UPDATE(__sync_fetch_and_or, __VA_ARGS__, 0)
#define __sync_fetch_and_and(...) __SHMCHECK_UPDATE(__sync_fetch_and_and, __VA_ARGS__, 0)
#define __sync_fetch_and_xor(...) __SHMCHECK_UPDATE(__sync_fetch_and_xor, __VA_ARGS__, 0)
#define __sync_fetch_and_nand(...) __SHMCHECK_UPDATE(__sync_fetch_and_nand, __VA_ARGS__, 0)
#define __sync_add_and_fetch(...) __SHMCHECK_UPDATE(__sync_add_and_fetch, __VA_ARGS__, 0)
#define __sync_sub_and_fetch(...) __SHMCHECK_UPDATE(__sync_sub_and_fetch, __VA_ARGS__, 0)
#define __sync_or_and_fetch(...) __SHMCHECK_UPDATE(__sync_or_and_fetch, __VA_ARGS__, 0)
#define __sync_and_and_fetch(...) __SHMCHECK_UPDATE(__sync_and_and_fetch, __VA_ARGS__, 0)
#define __sync_xor_and_fetch(...) __SHMCHECK_UPDATE(__sync_xor_and_fetch, __VA_ARGS__, 0)
#define __sync_nand_and_fetch(...) __SHMCHECK_UPDATE(__sync_nand_and_fetch, __VA_ARGS__, 0)
#define __sync_bool_compare_and_swap(...) __SHMCHECK_SWAP(__sync_bool_compare_and_swap, __VA_ARGS__, 0)
#define __sync_val_compare_and_swap(...) __SHMCHECK_SWAP(__sync_val_compare_and_swap, __VA_ARGS__, 0)

/* Clang hands a weak compare-exchange to the hook of a strong one, which cannot fail spuriously. */
#ifdef __clang__
#define __SHMCHECK_WEAK_HOOK(bits, type)                             \
  typedef type __attribute__((__may_alias__)) __shmcheck_word##bits; \
  extern int __shmcheck_weak##bits(volatile void*, void*, type, int, \
                                   int) __asm__("__tsan_atomic" #bits "_compare_exchange_weak")
__SHMCHECK_WEAK_HOOK(8, __UINT8_TYPE__);
__SHMCHECK_WEAK_HOOK(16, __UINT16_TYPE__);
__SHMCHECK_WEAK_HOOK(32, __UINT32_TYPE__);
__SHMCHECK_WEAK_HOOK(64, __UINT64_TYPE__);
__SHMCHECK_WEAK_HOOK(128, __uint128_t);
#define __SHMCHECK_WEAK_AS(bits, word, old, new, success, failure)                                           \
  __shmcheck_weak##bits((volatile void*)(word), (void*)(old), *(const __shmcheck_word##bits*)(new), success, \
                        failure) != 0
/* `new` is a pointer. Other sizes than a word's are left to `otherwise`. */
#define __SHMCHECK_WEAK(otherwise, size, ...)            \
  ((size) == 1    ? __SHMCHECK_WEAK_AS(8, __VA_ARGS__)   \
   : (size) == 2  ? __SHMCHECK_WEAK_AS(16, __VA_ARGS__)  \
   : (size) == 4  ? __SHMCHECK_WEAK_AS(32, __VA_ARGS__)  \
   : (size) == 8  ? __SHMCHECK_WEAK_AS(64, __VA_ARGS__)  \
   : (size) == 16 ? __SHMCHECK_WEAK_AS(128, __VA_ARGS__) \
                  : otherwise)
#ifndef __cplusplus
#define __SHMCHECK_EXCHANGE(builtin, word, old, new, weak, success, failure)                            \
  __extension__({                                                                                       \
    __auto_type __shmcheck_word = (word);                                                               \
    __auto_type __shmcheck_old = (old);                                                                 \
    __typeof__((void)0, *__shmcheck_old) __shmcheck_new = (new);                                        \
    const unsigned __shmcheck_size = (weak) ? sizeof __shmcheck_new : 0;                                \
    (_Bool) __SHMCHECK_WEAK(builtin, __shmcheck_size, __shmcheck_word, __shmcheck_old, &__shmcheck_new, \
                            success, failure);                                                          \
  })
#define __c11_atomic_compare_exchange_weak(word, old, new, success, failure)                                 \
  __SHMCHECK_EXCHANGE(                                                                                       \
      __c11_atomic_compare_exchange_weak(__shmcheck_word, __shmcheck_old, __shmcheck_new, success, failure), \
      word, old, new, 1, success, failure)
#define __atomic_compare_exchange_n(word, old, new, weak, success, failure)                              \
  __SHMCHECK_EXCHANGE(                                                                                   \
      __atomic_compare_exchange_n(__shmcheck_word, __shmcheck_old, __shmcheck_new, 0, success, failure), \
      word, old, new, weak, success, failure)
#define __atomic_compare_exchange(word, old, new, weak, success, failure)                               \
  __SHMCHECK_EXCHANGE(                                                                                  \
      __atomic_compare_exchange(__shmcheck_word, __shmcheck_old, &__shmcheck_new, 0, success, failure), \
      word, old, *(new), weak, success, failure)
#endif
#endif

/* Clang leaves std::atomic<T> to libatomic, which has no hooks, unless T itself is aligned to its size.
 * The simulator checks the real alignment. */
#if defined(__clang__) && defined(__cplusplus)
#define __SHMCHECK_WITH_WORD(call)                                           \
  enum { __alignment = sizeof(_Tp) <= 16 ? sizeof(_Tp) & -sizeof(_Tp) : 1 }; \
  typedef _Tp __attribute__((__aligned__(__alignment))) _Word;               \
  return call
template <class _Tp, class _Up>
__SHMCHECK_INLINE void __shmcheck_load(_Tp* __word, _Up* __result, int __order) {
  __SHMCHECK_WITH_WORD(__atomic_load((_Word*)__word, __result, __order));
}
template <class _Tp, class _Up>
__SHMCHECK_INLINE void __shmcheck_store(_Tp* __word, _Up* __new, int __order) {
  __SHMCHECK_WITH_WORD(__atomic_store((_Word*)__word, __new, __order));
}
template <class _Tp, class _Up, class _Vp>
__SHMCHECK_INLINE void __shmcheck_exchange(_Tp* __word, _Up* __new, _Vp* __result, int __order) {
  __SHMCHECK_WITH_WORD(__atomic_exchange((_Word*)__word, __new, __result, __order));
}
template <class _Tp, class _Up, class _Vp>
__SHMCHECK_INLINE bool __shmcheck_compare_exchange(_Tp* __word, _Up* __old, _Vp* __new, bool __weak,
                                                   int __success, int __failure) {
  const unsigned __size = __weak ? sizeof(_Tp) : 0;
  __SHMCHECK_WITH_WORD(
      __SHMCHECK_WEAK(__atomic_compare_exchange((_Word*)__word, __old, __new, false, __success, __failure),
                      __size, __word, __old, __new, __success, __failure));
}
template <class _Tp, class _Up, class _Vp>
__SHMCHECK_INLINE bool __shmcheck_compare_exchange_n(_Tp* __word, _Up* __old, _Vp __new, bool __weak,
                                                     int __success, int __failure) {
  _Up __value = (_Up)__new;
  return __shmcheck_compare_exchange(__word, __old, &__value, __weak, __success, __failure);
}
#define __atomic_compare_exchange_n(...) __shmcheck_compare_exchange_n(__VA_ARGS__)
#define __atomic_load(...) __shmcheck_load(__VA_ARGS__)
#define __atomic_store(...) __shmcheck_store(__VA_ARGS__)
#define __atomic_exchange(...) __shmcheck_exchange(__VA_ARGS__)
#define __atomic_compare_exchange(...) __shmcheck_compare_exchange(__VA_ARGS__)
#endif

/* Documented as an acquire barrier only. GCC hands it over as that, Clang as seq_cst. */
#ifdef __clang__
#define __sync_lock_test_and_set(...) __atomic_exchange_n(__VA_ARGS__, __ATOMIC_ACQUIRE)
#endif

#endif
