// Internet addresses as text, and the only names that resolve: those of the host itself.
#include <arpa/inet.h>
#include <netdb.h>

#include <array>
#include <charconv>
#include <cstring>
#include <optional>

#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim::libc {
namespace {

ThreadLocal<char*> latest_spelling;

std::size_t address_bytes(int family) { return family == AF_INET ? sizeof(in_addr) : sizeof(in6_addr); }

int parse_address(int family, const char* spelling, void* address) {
  in6_addr parsed{};
  const int result = inet_pton(family, read_string(spelling, "inet_pton").data(), &parsed);
  if (result == 1) put_bytes(address, &parsed, address_bytes(family), "inet_pton");
  return result;
}

const char* spell_address(int family, const void* address, char* buffer, socklen_t size) {
  std::array<char, INET6_ADDRSTRLEN> spelling{};
  check_read(address, address_bytes(family), "inet_ntop");
  if (inet_ntop(family, address, spelling.data(), std::min<socklen_t>(size, spelling.size())) == nullptr)
    return nullptr;
  put_string(buffer, spelling.data(), "inet_ntop");
  return buffer;
}

int parse_numbers(const char* spelling, in_addr* address) {
  in_addr parsed{};
  const int result = inet_aton(read_string(spelling, "inet_aton").data(), &parsed);
  if (result != 0 && address != nullptr) write_object(address, parsed, "inet_aton");
  return result;
}

char* spell_numbers(in_addr_t address) {
  char*& spelling = latest_spelling.get();
  if (spelling == nullptr) spelling = static_cast<char*>(heap_allocate(INET_ADDRSTRLEN));
  put_string(spelling, inet_ntoa({address}), "inet_ntoa");
  return spelling;
}

std::optional<in_addr> host_named(const char* node, int flags) {
  if (node == nullptr) return in_addr{htonl((flags & AI_PASSIVE) != 0 ? INADDR_ANY : INADDR_LOOPBACK)};
  const std::string_view name = read_string(node, "getaddrinfo");
  if (in_addr address{}; inet_aton(name.data(), &address) != 0) return address;
  if ((flags & AI_NUMERICHOST) != 0) return std::nullopt;
  if (name != "localhost") unsupported(text("looking up the host {}", name));
  return in_addr{htonl(INADDR_LOOPBACK)};
}

int look_up_address(const char* node, const char* service, const addrinfo* given, addrinfo** result) {
  struct Answer {
    addrinfo entry;
    sockaddr_in address;
  };
  const addrinfo hints = given == nullptr ? addrinfo{} : read_object(given, "getaddrinfo");
  if (node == nullptr && service == nullptr) return EAI_NONAME;
  if (hints.ai_socktype != SOCK_STREAM || (hints.ai_flags & AI_CANONNAME) != 0 ||
      (hints.ai_family != AF_INET && hints.ai_family != AF_UNSPEC))
    unsupported("getaddrinfo for anything but a stream over IPv4");
  const std::string_view number = service == nullptr ? "0" : read_string(service, "getaddrinfo");
  std::uint16_t port = 0;
  if (std::from_chars(number.begin(), number.end(), port).ptr != number.end())
    unsupported(text("looking up the service {}", number));
  const std::optional<in_addr> host = host_named(node, hints.ai_flags);
  if (!host) return EAI_NONAME;
  auto* answer = static_cast<Answer*>(allocate(sizeof(Answer), "getaddrinfo"));
  if (answer == nullptr) return EAI_MEMORY;
  *answer = {{hints.ai_flags, AF_INET, SOCK_STREAM, IPPROTO_TCP, sizeof(sockaddr_in),
              reinterpret_cast<sockaddr*>(&answer->address)},
             {AF_INET, htons(port), *host}};
  write_object(result, &answer->entry, "getaddrinfo");
  return 0;
}

}  // namespace

void add_address_imports(Imports& imports) {
  imports.model("inet_pton", parse_address);
  imports.model("inet_ntop", spell_address);
  imports.model("inet_aton", parse_numbers);
  imports.model("inet_addr",
                [](const char* spelling) { return inet_addr(read_string(spelling, "inet_addr").data()); });
  imports.model("inet_ntoa", spell_numbers);
  imports.model("getaddrinfo", look_up_address);
  imports.model("freeaddrinfo", [](addrinfo* answer) { heap_free(answer, "freeaddrinfo"); });
  imports.host("gai_strerror", gai_strerror);
}

}  // namespace shmcheck::sim::libc
