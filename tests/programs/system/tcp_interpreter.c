/* As interpreter.c, for TCP on the loopback device. No call waits.
 *
 * Every socket is bound to a port that the kernel picks, and connects only to such a port of this program. */
#define _GNU_SOURCE
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "../files/interpret.h"

/* The first port has a listener from the start, and the second never has one. */
enum { LISTENER = 3 };

static struct sockaddr_in addresses[2];

static int option(int descriptor, int level, int which) {
  int value;
  return getsockopt(descriptor, level, which, &value, &(socklen_t){sizeof value}) == 0 ? value : -1;
}

static void show_address(const struct sockaddr_in* address, socklen_t length) {
  say(" %x of %d bytes%s", ntohl(address->sin_addr.s_addr), length,
      address->sin_port == addresses[0].sin_port ? ", the listener" : "");
}

static int open_socket(void) {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  /* Or Linux holds small packets back, and they arrive after their call. */
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  return descriptor;
}

static int has_peer(int descriptor) {
  return getpeername(descriptor, (struct sockaddr*)&(struct sockaddr_in){0}, &(socklen_t){2}) == 0;
}

static int has_ended(int descriptor) {
  struct pollfd entry = {.fd = descriptor, .events = POLLRDHUP};
  return !has_peer(descriptor) && poll(&entry, 1, 0) == 1 && (entry.revents & POLLRDHUP) != 0;
}

/* A second call gives the result of the first. */
static void connect_new(long port, int asks_again) {
  const int descriptor = open_socket();
  show(connect(descriptor, (struct sockaddr*)&addresses[port], sizeof *addresses));
  for (int again = 0; again < asks_again; again++)
    show(connect(descriptor, (struct sockaddr*)&addresses[port], sizeof *addresses));
}

static void perform(const char* call, long a, long b, long c, long d) {
  (void)d;
  static char next = 'a';
  struct pollfd entry = {.fd = a, .events = POLLIN | POLLOUT | POLLRDHUP};
  struct sockaddr_in address;
  socklen_t length = sizeof address;
  char bytes[8];
  if (IS("socket")) {
    show(open_socket());
  } else if (IS("connect")) {
    connect_new(a, b);
  } else if (IS("accept")) {
    if (show(accept4(LISTENER, (struct sockaddr*)&address, &length, SOCK_NONBLOCK)) >= 0)
      show_address(&address, length);
  } else if (IS("bind") && !has_ended(a)) {
    show(bind(a, (struct sockaddr*)&addresses[b], length));
  } else if (IS("listen") && has_peer(a)) {
    show(listen(a, 1));
  } else if (IS("close")) {
    show(close(a));
  } else if (IS("getpeername")) {
    if (show(getpeername(a, (struct sockaddr*)&address, &length)) == 0) show_address(&address, length);
  } else if (IS("getsockname") && has_peer(a)) {
    if (show(getsockname(a, (struct sockaddr*)&address, &length)) == 0) show_address(&address, length);
  } else if (IS("getsockopt")) {
    show(b < 0 ? option(a, IPPROTO_TCP, TCP_NODELAY) : option(a, SOL_SOCKET, b));
  } else if (IS("shutdown") && has_peer(a)) {
    show(shutdown(a, b));
  } else if (IS("send")) {
    for (int index = 0; index < b; index++) bytes[index] = next++ & 127;
    show(send(a, bytes, b, MSG_NOSIGNAL));
  } else if (IS("recv")) {
    const long count = show(recv(a, bytes, b, c));
    for (long index = 0; index < count; index++) say(" %x", bytes[index]);
  } else if (IS("poll")) {
    show(poll(&entry, 1, 0) < 0 ? -1 : entry.revents);
  } else {
    say(" skipped");
  }
}

int main(int count, char** arguments) {
  if (count < 4 || count > MOST_CALLS) return 2;
  start_interpreter();
  for (int index = 0; index < 2; index++) {
    const int descriptor = open_socket();
    addresses[index] = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr* address = (struct sockaddr*)&addresses[index];
    if (descriptor != LISTENER + index || bind(descriptor, address, sizeof *addresses) != 0 ||
        getsockname(descriptor, address, &(socklen_t){sizeof *addresses}) != 0)
      return 2;
  }
  if (listen(LISTENER, MOST_CALLS) != 0) return 2;
  interpret(arguments + 4, count - 4);
  return end_interpreter();
}
