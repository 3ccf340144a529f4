/* TCP between two processes, on a loopback port that the kernel picks. */
#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>

#include "common.h"

static struct sockaddr_in address = {.sin_family = AF_INET};
static int listener;

static int dial(void) {
  const int descriptor = socket(AF_INET, SOCK_STREAM, 0);
  assert(connect(descriptor, (struct sockaddr*)&address, sizeof address) == 0);
  return descriptor;
}

static void listens_late(void) {
  if (!is_wrong) assert(listen(listener, 1) == 0);
  const pid_t client = SPAWN(put_byte(dial()));
  assert(listen(listener, 1) == 0);
  const int peer = accept(listener, NULL, NULL);
  assert(get_byte(peer) == 1 && get_byte(peer) == 0 && status_of(client) == 0);
}

static void send_two(int descriptor) { put_byte(descriptor), put_byte(descriptor); }

static void in_pieces(int peeks) {
  assert(listen(listener, 1) == 0);
  const pid_t client = SPAWN(send_two(dial()));
  char bytes[2];
  const int peer = accept(listener, NULL, NULL);
  assert(recv(peer, bytes, 2, is_wrong ? 0 : MSG_WAITALL | peeks) == 2);
  assert(status_of(client) == 0);
}

static void greet(int descriptor) {
  if (!is_wrong) assert(get_byte(descriptor) == 1);
}

/* A socket that is closed with unread bytes resets its peer. */
static void leaves_bytes_unread(void) {
  assert(listen(listener, 1) == 0);
  const pid_t client = SPAWN(greet(dial()));
  const int peer = accept(listener, NULL, NULL);
  put_byte(peer);
  assert(get_byte(peer) == 0 && status_of(client) == 0);
}

static void publish(int* shared, int descriptor) { *shared = 1, put_byte(descriptor); }

static void sending_orders(void) {
  int* shared = shared_page();
  assert(listen(listener, 1) == 0);
  const pid_t client = SPAWN(publish(shared, dial()));
  const int peer = accept(listener, NULL, NULL);
  if (!is_wrong) get_byte(peer);
  assert(*shared == 1 && status_of(client) == 0);
}

static void by_name(void) {
  struct addrinfo* found;
  const struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  assert(getaddrinfo("localhost", "4000", &hints, &found) == 0);
  const struct sockaddr_in* named = (struct sockaddr_in*)found->ai_addr;
  char text[INET_ADDRSTRLEN];
  assert(strcmp(inet_ntop(AF_INET, &named->sin_addr, text, sizeof text), "127.0.0.1") == 0);
  assert(ntohs(named->sin_port) == 4000);
  freeaddrinfo(found);
}

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  listener = socket(AF_INET, SOCK_STREAM, 0);
  assert(inet_pton(AF_INET, "127.0.0.1", &address.sin_addr) == 1);
  assert(bind(listener, (struct sockaddr*)&address, sizeof address) == 0);
  assert(getsockname(listener, (struct sockaddr*)&address, &(socklen_t){sizeof address}) == 0);
  SCENARIO_OF(listens_late);
  SCENARIO("in_pieces", in_pieces(0));
  SCENARIO("peeks_at_pieces", in_pieces(MSG_PEEK));
  SCENARIO_OF(leaves_bytes_unread);
  SCENARIO_OF(sending_orders);
  SCENARIO_OF(by_name);
  abort();
}
