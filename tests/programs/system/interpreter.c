/* As files/interpreter.c, for sockets, epoll and signals. No call waits.
 *
 * Usage: interpreter PREFIX FOLDER KEY CALL... It touches only abstract names with that prefix, and that
 * folder. */
#define _GNU_SOURCE
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "../files/interpret.h"

enum { NAMES = 4, ABSTRACT_NAMES = 2 };

static struct sockaddr_un names[NAMES];

static struct sockaddr* name(long index) { return index < 0 ? NULL : (struct sockaddr*)&names[index]; }

static socklen_t length_of(long index) {
  return index < 0 ? 0 : offsetof(struct sockaddr_un, sun_path) + 1 + strlen(names[index].sun_path + 1);
}

static void show_name(const struct sockaddr_un* given, socklen_t length) {
  for (int index = 0; index < NAMES; index++) {
    if (length >= length_of(index) && memcmp(given, name(index), length_of(index)) == 0)
      say(" name %d +%d", index, length - length_of(index));
  }
  if (length <= sizeof(sa_family_t)) say(" no name %d", length);
}

static int option(int descriptor, int which) {
  int value;
  return getsockopt(descriptor, SOL_SOCKET, which, &value, &(socklen_t){sizeof value}) == 0 ? value : -1;
}

static int is_connected(int descriptor) {
  return getpeername(descriptor, (struct sockaddr*)&(struct sockaddr_un){0}, &(socklen_t){2}) == 0;
}

static void send_message(int descriptor, long size, long to, int passed) {
  static char next = 'a';
  char bytes[8];
  for (int index = 0; index < size; index++) bytes[index] = next++ & 127;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof passed)] = {0};
  struct msghdr message = {name(to), length_of(to), &(struct iovec){bytes, size},
                           1,        control,       passed ? sizeof control : 0};
  *(struct cmsghdr*)control = (struct cmsghdr){CMSG_LEN(sizeof passed), SOL_SOCKET, SCM_RIGHTS};
  memcpy(CMSG_DATA((struct cmsghdr*)control), &passed, sizeof passed);
  show(sendmsg(descriptor, &message, MSG_NOSIGNAL));
}

static void receive_message(int descriptor, long size, int flags, long room) {
  char bytes[8];
  struct sockaddr_un from;
  _Alignas(struct cmsghdr) char control[64] = {0};
  struct msghdr message = {&from, sizeof from, &(struct iovec){bytes, size},
                           1,     control,     flags & MSG_PEEK ? 0 : room};
  const long count = show(recvmsg(descriptor, &message, flags));
  if (count < 0) return;
  for (long index = 0; index < count && index < size; index++) say(" %x", bytes[index]);
  say(" flags %x control %zu", message.msg_flags, message.msg_controllen);
  if (message.msg_controllen != 0) say(" descriptor %d", *(int*)CMSG_DATA((struct cmsghdr*)control));
  if (option(descriptor, SO_TYPE) == SOCK_DGRAM) show_name(&from, message.msg_namelen);
}

/* The order of the events is not specified. */
static void show_events(int descriptor) {
  struct epoll_event events[64];
  const long count = show(epoll_wait(descriptor, events, 64, 0));
  for (unsigned key = 0; key < 64; key++) {
    unsigned all = 0;
    for (long index = 0; index < count; index++)
      all |= events[index].data.u32 == key ? events[index].events : 0;
    if (all != 0) say(" %u=%x", key, all);
  }
}

static unsigned long bits_of(const sigset_t* set) { return set->__val[0]; }

/* The signals of a sequence, and the set that a number from 0 to 15 stands for. */
static const int signals[] = {SIGURG, SIGUSR1, SIGUSR2, 40};

static sigset_t set_of(long members) {
  sigset_t set;
  sigemptyset(&set);
  for (int index = 0; index < 4; index++) {
    if (members >> index & 1) sigaddset(&set, signals[index]);
  }
  return set;
}

static void on_signal(int signal, siginfo_t* info, void* context) {
  sigset_t mask;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  say(" [%d code %d value %d mask %lx after %lx]", signal, info->si_code,
      info->si_code == SI_QUEUE ? info->si_value.sival_int : 0, bits_of(&mask),
      bits_of(&((ucontext_t*)context)->uc_sigmask));
}

/* Only the first signal may have its default action, which is harmless. */
static void set_action(long index, int ignores, long blocked, int flags) {
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_mask = set_of(blocked),
                             .sa_flags = SA_SIGINFO | flags},
                   old;
  if (index != 0) action.sa_flags &= ~SA_RESETHAND;
  if (ignores) action.sa_handler = index == 0 ? SIG_DFL : SIG_IGN;
  if (show(sigaction(signals[index], &action, &old)) == 0)
    say(old.sa_handler == SIG_DFL ? " default" : old.sa_handler == SIG_IGN ? " ignored" : " caught");
}

static int perform_on_signals(const char* call, long a, long b, long c, long d) {
  sigset_t set = set_of(a), old = set_of(0);
  siginfo_t info;
  struct signalfd_siginfo records[2];
  if (IS("sigaction")) {
    set_action(a, b, c, d);
  } else if (IS("sigprocmask")) {
    show(sigprocmask(b, &set, &old) < 0 ? -1 : (long)bits_of(&old));
  } else if (IS("raise")) {
    show(raise(signals[a]));
  } else if (IS("kill")) {
    show(kill(getpid(), signals[a]));
  } else if (IS("sigqueue")) {
    show(sigqueue(getpid(), signals[a], (union sigval){.sival_int = b}));
  } else if (IS("sigpending")) {
    show(sigpending(&old) < 0 ? -1 : (long)bits_of(&old));
  } else if (IS("sigtimedwait")) {
    if (show(sigtimedwait(&set, &info, &(struct timespec){0})) > 0) say(" code %d", info.si_code);
  } else if (IS("ppoll")) {
    show(ppoll(NULL, 0, &(struct timespec){0}, &set));
  } else if (IS("signalfd")) {
    const int descriptor = signalfd(-1, &set, SFD_NONBLOCK);
    const long bytes = show(read(descriptor, records, sizeof records));
    for (long index = 0; index < bytes / (long)sizeof *records; index++)
      say(" %u code %d", records[index].ssi_signo, records[index].ssi_code);
    close(descriptor);
  } else {
    return 0;
  }
  return 1;
}

static void perform(const char* call, long a, long b, long c, long d) {
  struct pollfd entry = {.fd = a, .events = POLLIN | POLLOUT | POLLRDHUP};
  struct sockaddr_un address;
  socklen_t length = sizeof address;
  char bytes[8] = {1};
  int ends[2];
  if (perform_on_signals(call, a, b, c, d)) return;
  if (IS("socket")) {
    show(socket(AF_UNIX, a | SOCK_NONBLOCK, 0));
  } else if (IS("socketpair")) {
    show(socketpair(AF_UNIX, a | SOCK_NONBLOCK, 0, ends) < 0 ? -1 : ends[0] * 100 + ends[1]);
  } else if (IS("pipe")) {
    show(pipe2(ends, O_NONBLOCK) < 0 ? -1 : ends[0] * 100 + ends[1]);
  } else if (IS("eventfd")) {
    show(eventfd(0, EFD_NONBLOCK));
  } else if (IS("epoll_create")) {
    show(epoll_create1(0));
  } else if (IS("close")) {
    show(close(a));
  } else if (IS("dup")) {
    show(dup(a));
  } else if (IS("bind")) {
    show(bind(a, name(b), length_of(b)));
  } else if (IS("unlink")) {
    show(unlink(names[a].sun_path));
  } else if (IS("listen")) {
    show(listen(a, b));
  } else if (IS("connect") && !(option(a, SO_TYPE) == SOCK_DGRAM && is_connected(a))) {
    show(connect(a, name(b), length_of(b)));
  } else if (IS("accept")) {
    if (show(accept4(a, (struct sockaddr*)&address, &length, SOCK_NONBLOCK)) >= 0)
      show_name(&address, length);
  } else if (IS("getsockname") || IS("getpeername")) {
    if (show((IS("getsockname") ? getsockname : getpeername)(a, (struct sockaddr*)&address, &length)) == 0)
      show_name(&address, length);
  } else if (IS("getsockopt")) {
    show(option(a, b));
  } else if (IS("shutdown") && option(a, SO_TYPE) != SOCK_DGRAM && is_connected(a)) {
    show(shutdown(a, b));
  } else if (IS("sendmsg")) {
    /* Whether an empty packet counts as unread at a close depends on the version of Linux. */
    if (b == 0 && option(a, SO_TYPE) == SOCK_SEQPACKET) b = 1;
    /* Linux collects sockets that hold each other only some time later. */
    send_message(a, b, c, d != 0 && option(d, SO_TYPE) >= 0 ? 0 : d);
  } else if (IS("recvmsg")) {
    receive_message(a, b, c, d);
  } else if (IS("write")) {
    show(write(a, bytes, sizeof bytes));
  } else if (IS("read")) {
    show(read(a, bytes, sizeof bytes));
  } else if (IS("poll")) {
    show(poll(&entry, 1, 0) < 0 ? -1 : entry.revents);
  } else if (IS("epoll_ctl")) {
    show(epoll_ctl(3, b, a, &(struct epoll_event){c | (d ? EPOLLET : 0), {.u32 = a}}));
  } else if (IS("epoll_wait")) {
    show_events(3);
  } else {
    say(" skipped");
  }
}

int main(int count, char** arguments) {
  if (count < 4 || count > MOST_CALLS) return 2;
  for (int index = 0; index < NAMES; index++) {
    const int is_abstract = index < ABSTRACT_NAMES;
    names[index].sun_family = AF_UNIX;
    snprintf(names[index].sun_path + is_abstract, sizeof names->sun_path - 1, "%s/%d",
             arguments[is_abstract ? 1 : 2], index);
  }
  const sigset_t none = set_of(0);
  sigprocmask(SIG_SETMASK, &none, NULL);
  for (int index = 0; index < 4; index++) signal(signals[index], index == 0 ? SIG_DFL : SIG_IGN);
  start_interpreter();

  interpret(arguments + 4, count - 4);

  for (int index = ABSTRACT_NAMES; index < NAMES; index++) unlink(names[index].sun_path);
  return end_interpreter();
}
