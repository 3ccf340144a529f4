// What `pthread_cleanup_push` calls in C under -fexceptions, where the compiler has not inlined it.
#include <pthread.h>

extern "C" [[gnu::visibility("hidden")]] void __pthread_cleanup_routine(__pthread_cleanup_frame* frame) {
  if (frame->__do_it != 0) frame->__cancel_routine(frame->__cancel_arg);
}
