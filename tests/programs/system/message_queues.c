/* POSIX message queues. The first argument names a use, and a second makes it wrong. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <mqueue.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FAILS(call, error) assert((call) == -1 && errno == (error))

static const struct mq_attr small = {.mq_maxmsg = 3, .mq_msgsize = 4};
static char name[64];
static int is_wrong;

static void expect(mqd_t queue, const char* text, unsigned priority) {
  char bytes[4];
  unsigned found = 0;
  assert(mq_receive(queue, bytes, sizeof bytes, &found) == (ssize_t)strlen(text));
  assert(memcmp(bytes, text, strlen(text)) == 0 && found == priority);
}

static void follow_rules(mqd_t queue) {
  FAILS(mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, NULL), EEXIST);
  FAILS(mq_open("/shmcheck-absent", O_RDWR), ENOENT);
  FAILS(mq_open("/shmcheck-absent", O_RDWR | O_CREAT, 0600, &(struct mq_attr){.mq_msgsize = 1}), EINVAL);
  FAILS(mq_open("relative", O_RDWR), EINVAL);
  FAILS(mq_open("/a/b", O_RDWR), EACCES);
  FAILS(mq_unlink("/shmcheck-absent"), ENOENT);
  assert(fcntl(queue, F_GETFD) == FD_CLOEXEC);

  char bytes[4];
  const mqd_t reader = mq_open(name, O_RDONLY | O_NONBLOCK);
  FAILS(mq_send(reader, "a", 1, 0), EBADF);
  FAILS(mq_send(STDOUT_FILENO, "a", 1, 0), EBADF);
  FAILS(mq_send(queue, "large", 5, 0), EMSGSIZE);
  FAILS(mq_send(queue, "a", 1, 32768), EINVAL);
  FAILS(mq_receive(reader, bytes, 3, NULL), EMSGSIZE);
  FAILS(mq_receive(reader, bytes, 4, NULL), EAGAIN);
  FAILS(mq_timedreceive(queue, bytes, 4, NULL, &(struct timespec){1, 0}), ETIMEDOUT);
  FAILS(mq_timedreceive(queue, bytes, 4, NULL, &(struct timespec){1, -1}), EINVAL);

  struct pollfd watched = {queue, POLLIN | POLLOUT, 0};
  assert(poll(&watched, 1, 0) == 1 && watched.revents == POLLOUT);
  assert(mq_send(queue, "old", 3, 1) == 0 && mq_send(queue, "", 0, 1) == 0 &&
         mq_send(queue, "high", 4, 2) == 0);
  assert(poll(&watched, 1, 0) == 1 && watched.revents == POLLIN);
  FAILS(mq_timedsend(queue, "a", 1, 0, &(struct timespec){1, 0}), ETIMEDOUT);
  struct mq_attr found;
  FAILS(mq_setattr(queue, &(struct mq_attr){.mq_flags = O_APPEND}, NULL), EINVAL);
  assert(mq_setattr(queue, &(struct mq_attr){.mq_flags = O_NONBLOCK}, &found) == 0 && found.mq_flags == 0);
  assert(mq_getattr(queue, &found) == 0 && found.mq_flags == O_NONBLOCK && found.mq_curmsgs == 3);
  assert(found.mq_maxmsg == 3 && found.mq_msgsize == 4);
  FAILS(mq_send(queue, "a", 1, 0), EAGAIN);
  expect(reader, "high", 2);
  expect(reader, "old", 1);
  expect(reader, "", 1);
  assert(mq_close(reader) == 0);
  FAILS(mq_getattr(reader, &found), EBADF);
}

static void hand_over(mqd_t queue) {
  int* const data = mmap(NULL, sizeof *data, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (fork() == 0) {
    *data = 1;
    mq_send(queue, "done", 4, 0);
    if (is_wrong) *data = 1;
    _exit(0);
  }
  expect(queue, "done", 0);
  assert(*data == 1);
  wait(NULL);
}

/* The parent that waits for the child first leaves it at a full queue. */
static void overfill(mqd_t queue) {
  if (fork() == 0) {
    for (int sent = 0; sent <= small.mq_maxmsg; ++sent) mq_send(queue, "a", 1, 0);
    _exit(0);
  }
  if (!is_wrong) expect(queue, "a", 0);
  wait(NULL);
}

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  snprintf(name, sizeof name, "/shmcheck-test-%d", getpid());
  const mqd_t queue = mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, &small);
  assert(queue >= 0);
  if (strcmp(argv[1], "rules") == 0) follow_rules(queue);
  if (strcmp(argv[1], "leave") != 0) assert(mq_unlink(name) == 0);
  if (strcmp(argv[1], "hand_over") == 0) hand_over(queue);
  if (strcmp(argv[1], "overfill") == 0) overfill(queue);
  return 0;
}
