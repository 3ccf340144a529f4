/* Unix sockets and epoll between threads and processes. */
#include "common.h"

#include <stddef.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>

static int pair[2];
static struct sockaddr_un address = {.sun_family = AF_UNIX};

/* Sends the descriptor, or receives one if it is negative. */
static int pass(int end, int descriptor) {
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0}, byte = 0;
  struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof control};
  struct cmsghdr* rights = CMSG_FIRSTHDR(&message);
  *rights = (struct cmsghdr){CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
  memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  assert((descriptor < 0 ? recvmsg(end, &message, 0) : sendmsg(end, &message, 0)) == 1);
  memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
  return descriptor;
}

static int* map(int file) { return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0); }

static void passes_a_segment(void) {
  const pid_t child = SPAWN(assert(*map(pass(pair[1], -1)) == 7));
  const int segment = memfd_create("pool", 0);
  assert(ftruncate(segment, 4096) == 0);
  if (is_wrong) pass(pair[0], segment);
  *map(segment) = 7;
  if (!is_wrong) pass(pair[0], segment);
  close(segment);
  assert(status_of(child) == 0);
}

/* A descriptor that is on its way keeps its file open, until it is received and closed or its socket is. */
static void held_on_the_way(void) {
  int ends[2];
  const pid_t child = SPAWN(close(pair[0]), get_byte(pair[1]));
  assert(pipe(ends) == 0);
  put_byte(pair[0]);
  pass(pair[0], ends[1]);
  close(ends[1]);
  if (!is_wrong) close(pair[1]);
  assert(get_byte(ends[0]) == 0);
  status_of(child);
}

static int listen_at_address(int type, int backlog) {
  const int listener = socket(AF_UNIX, type, 0);
  assert(bind(listener, (struct sockaddr*)&address, sizeof address) == 0 && listen(listener, backlog) == 0);
  return listener;
}

static int connect_to_address(int type, int retries) {
  const int end = socket(AF_UNIX, type, 0);
  while (connect(end, (struct sockaddr*)&address, sizeof address) != 0)
    assert(retries && errno == ECONNREFUSED);
  return end;
}

static void connects_early(void) {
  const pid_t child = SPAWN(put_byte(connect_to_address(SOCK_STREAM, !is_wrong)));
  const int end = accept(listen_at_address(SOCK_STREAM, 1), NULL, NULL);
  struct ucred peer;
  assert(getsockopt(end, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
         peer.pid == child);
  assert(get_byte(end) == 1 && get_byte(end) == 0);
  status_of(child);
}

static void full_backlog(void) {
  const int listener = listen_at_address(SOCK_SEQPACKET, 0);
  const pid_t first = SPAWN(connect_to_address(SOCK_SEQPACKET, 0)),
              second = SPAWN(connect_to_address(SOCK_SEQPACKET, 0));
  if (!is_wrong) accept(listener, NULL, NULL);
  status_of(first), status_of(second);
}

/* Only packets keep their boundaries. */
static void boundaries(void) {
  assert(socketpair(AF_UNIX, is_wrong ? SOCK_STREAM : SOCK_SEQPACKET, 0, pair) == 0);
  const pid_t child = SPAWN(put_byte(pair[1]), put_byte(pair[1]));
  char bytes[2];
  assert(recv(pair[0], bytes, sizeof bytes, 0) == 1);
  status_of(child);
}

static void in_pieces(void) {
  const pid_t child = SPAWN(put_byte(pair[1]), put_byte(pair[1]));
  char bytes[2];
  assert(recv(pair[0], bytes, sizeof bytes, is_wrong ? 0 : MSG_WAITALL) == 2);
  status_of(child);
}

static void peer_is_gone(void) {
  const pid_t child = SPAWN((void)0);
  close(pair[1]);
  send(pair[0], "x", 1, is_wrong ? 0 : MSG_NOSIGNAL);
  const long count = get_byte(pair[0]);
  assert(count == 0 || errno == ECONNRESET);
  status_of(child);
}

static int watch(int descriptor, unsigned events) {
  const int loop = epoll_create1(0);
  assert(epoll_ctl(loop, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){events, {.fd = descriptor}}) == 0);
  return loop;
}

static int next_ready(int loop) {
  struct epoll_event event;
  assert(epoll_wait(loop, &event, 1, -1) == 1);
  return event.data.fd;
}

/* After an edge, all that is there must be read. */
static void edges(void) {
  const int loop = watch(pair[0], EPOLLIN | EPOLLET);
  fcntl(pair[0], F_SETFL, O_NONBLOCK);
  const pid_t child = SPAWN(put_byte(pair[1]), put_byte(pair[1]));
  for (int count = 0; count < 2;) {
    next_ready(loop);
    while (get_byte(pair[0]) == 1 && ++count < 2 && !is_wrong) continue;
  }
  status_of(child);
}

static atomic_int pending, sent;
static int bell;

static void* ring_thrice(void* unused) {
  for (int message = 0; message < 3; message++) {
    sent++;
    if (!atomic_exchange(&pending, 1)) eventfd_write(bell, 1);
  }
  return unused;
}

static void drains_its_bell(void) {
  const int loop = watch(bell = eventfd(0, EFD_NONBLOCK), EPOLLIN);
  const pthread_t sender = start(ring_thrice, NULL);
  eventfd_t rings;
  do {
    next_ready(loop);
    if (is_wrong) pending = 0;
    eventfd_read(bell, &rings);
    if (!is_wrong) pending = 0;
  } while (sent < 3);
  finish(sender);
}

/* An interest belongs to the open file, which a child may still hold. */
static void outlives_its_descriptor(void) {
  const int loop = watch(pair[0], EPOLLIN);
  const pid_t child = SPAWN((void)0);
  put_byte(pair[1]);
  if (!is_wrong) epoll_ctl(loop, EPOLL_CTL_DEL, pair[0], NULL);
  close(pair[0]);
  assert(epoll_wait(loop, &(struct epoll_event){0}, 1, 0) == 0);
  status_of(child);
}

static void in_any_order(void) {
  const int loop = watch(pair[0], EPOLLIN);
  epoll_ctl(loop, EPOLL_CTL_ADD, pair[1], &(struct epoll_event){EPOLLIN, {.fd = pair[1]}});
  put_byte(pair[0]), put_byte(pair[1]);
  while (next_ready(loop) != pair[0]) assert(!is_wrong);
}

static void with_a_mask(void) {
  const int loop = watch(pair[0], EPOLLIN);
  handle(SIGCHLD, count_signal, SA_RESTART);
  const sigset_t open = change_mask(SIG_BLOCK, SIGCHLD);
  (void)SPAWN((void)0);
  if (is_wrong) change_mask(SIG_UNBLOCK, SIGCHLD);
  assert(FAILS_WITH(EINTR, epoll_pwait(loop, &(struct epoll_event){0}, 1, -1, &open)) && handled == 1);
  wait(NULL);
}

static void internet(void) { socket(AF_INET, SOCK_DGRAM, 0); }

static void* ring_both(void* bells) { return put_byte(((int*)bells)[1]), put_byte(((int*)bells)[3]), NULL; }

/* The second bell cannot be reported without the first. */
static void ready_in_order(void) {
  int bells[4];
  assert(pipe(bells) == 0 && pipe(bells + 2) == 0);
  const int loop = epoll_create1(0);
  for (int end = 0; end < 4; end += 2)
    assert(epoll_ctl(loop, EPOLL_CTL_ADD, bells[end], &(struct epoll_event){EPOLLIN, {.fd = end}}) == 0);
  const pthread_t ringer = start(ring_both, bells);
  struct epoll_event events[2];
  assert(epoll_wait(loop, events, 2, -1) == 2 || events[0].data.fd == 0);
  finish(ringer);
}

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  sprintf(address.sun_path + 1, "shmcheck-test-%d", getpid());
  assert(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  SCENARIO_OF(passes_a_segment);
  SCENARIO_OF(held_on_the_way);
  SCENARIO_OF(connects_early);
  SCENARIO_OF(full_backlog);
  SCENARIO_OF(boundaries);
  SCENARIO_OF(in_pieces);
  SCENARIO_OF(peer_is_gone);
  SCENARIO_OF(edges);
  SCENARIO_OF(drains_its_bell);
  SCENARIO_OF(outlives_its_descriptor);
  SCENARIO_OF(in_any_order);
  SCENARIO_OF(ready_in_order);
  SCENARIO_OF(with_a_mask);
  SCENARIO_OF(internet);
  abort();
}
