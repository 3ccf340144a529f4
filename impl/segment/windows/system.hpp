// Handles, errors and access rights of Windows, in the runtime's terms.
#pragma once

#include <windows.h>

#include <array>
#include <memory>
#include <string_view>

#include "shmcheck/impl/base/result.hpp"

namespace shmcheck::windows {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using UniqueHandle = std::unique_ptr<void, HandleCloser>;

struct LocalFreer {
  void operator()(void* memory) const { LocalFree(memory); }
};
using LocalMemory = std::unique_ptr<void, LocalFreer>;

/// Its `code` is the nearest `errno` value, and its `detail` has Windows' own number.
Error system_error(std::string_view call, std::string_view object, DWORD number = GetLastError());

using ObjectName = std::array<wchar_t, MAX_PATH>;

/// A backslash would select a namespace, so both path separators become their full-width forms.
Result<ObjectName> object_name(std::string_view utf8);

/// A security descriptor that means what mode 0600 does: this user owns the object, and only this user may
/// open it.
Result<LocalMemory> owner_only(std::string_view object);

/// `EACCES` if another user owns it. The handle needs `READ_CONTROL`.
Result<void> check_owner(HANDLE handle, std::string_view object);

}  // namespace shmcheck::windows
