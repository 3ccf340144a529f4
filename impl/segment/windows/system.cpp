// Translates errors and names, and finds out who the user is.
#include "shmcheck/impl/segment/windows/system.hpp"

#include <aclapi.h>
#include <sddl.h>

#include <algorithm>
#include <cerrno>

namespace shmcheck::windows {
namespace {

int nearest_errno(DWORD number) {
  switch (number) {
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_FILE_NOT_FOUND: return ENOENT;
    case ERROR_ACCESS_DENIED: return EACCES;
    case ERROR_COMMITMENT_LIMIT:
    case ERROR_DISK_FULL: return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_NO_SYSTEM_RESOURCES: return ENOMEM;
    case ERROR_NO_UNICODE_TRANSLATION: return EILSEQ;
    case ERROR_INVALID_HANDLE:
    case ERROR_INVALID_PARAMETER: return EINVAL;
    default: return EIO;
  }
}

/// The user's SID as text.
using UserId = FixedString<255>;

Result<UserId> spell_user(PSID user, std::string_view object) {
  char* text = nullptr;
  if (!ConvertSidToStringSidA(user, &text)) return system_error("ConvertSidToStringSid", object);
  const LocalMemory owned(text);
  return UserId::of(text);
}

Result<UserId> current_user(std::string_view object) {
  HANDLE token = nullptr;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) {
    return system_error("OpenProcessToken", object);
  }
  const UniqueHandle owned(token);
  struct {
    TOKEN_USER user;
    std::array<std::byte, SECURITY_MAX_SID_SIZE> room_for_the_sid;
  } answer{};
  DWORD size = 0;
  if (!GetTokenInformation(token, TokenUser, &answer, sizeof answer, &size)) {
    return system_error("GetTokenInformation", object);
  }
  return spell_user(answer.user.User.Sid, object);
}

}  // namespace

Error system_error(std::string_view call, std::string_view object, DWORD number) {
  return make_error(call, object, nearest_errno(number),
                    FixedString<31>::of("Windows error ", number).view());
}

Result<ObjectName> object_name(std::string_view utf8) {
  // An empty name would make an object that no peer can open.
  if (utf8.empty()) return make_error("name", utf8, EINVAL, "it is empty");
  ObjectName name{};
  if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, utf8.data(), static_cast<int>(utf8.size()),
                          name.data(), MAX_PATH - 1) == 0) {
    return system_error("MultiByteToWideChar", utf8);
  }
  std::ranges::replace(name, L'/', L'\uFF0F');
  std::ranges::replace(name, L'\\', L'\uFF3C');
  return name;
}

Result<LocalMemory> owner_only(std::string_view object) {
  const Result<UserId> user = current_user(object);
  if (!user) return user.error();
  // The owner is stated, since an administrator's objects would otherwise belong to the group.
  const auto rights = FixedString<543>::of("O:", *user, "D:P(A;;GA;;;", *user, ')');
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (!ConvertStringSecurityDescriptorToSecurityDescriptorA(rights.c_str(), SDDL_REVISION_1, &descriptor,
                                                            nullptr)) {
    return system_error("make a security descriptor", object);
  }
  return LocalMemory(descriptor);
}

Result<void> check_owner(HANDLE handle, std::string_view object) {
  PSID owner_sid = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  const DWORD number = GetSecurityInfo(handle, SE_KERNEL_OBJECT, OWNER_SECURITY_INFORMATION, &owner_sid,
                                       nullptr, nullptr, nullptr, &descriptor);
  if (number != ERROR_SUCCESS) return system_error("GetSecurityInfo", object, number);
  const LocalMemory owned(descriptor);
  const Result<UserId> owner = spell_user(owner_sid, object);
  if (!owner) return owner.error();
  const Result<UserId> user = current_user(object);
  if (!user) return user.error();
  if (*owner != *user) return make_error("attach", object, EACCES, "another user owns it");
  return {};
}

}  // namespace shmcheck::windows
