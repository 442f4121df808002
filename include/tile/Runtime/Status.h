// Errors as values. Success costs no allocation, as every launch returns one.

#pragma once

#include <cassert>
#include <expected>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

namespace tile::runtime {

/// Success, or a failure with a one-line message.
class [[nodiscard]] Status {
public:
  static Status success() { return Status(); }

  /// A failure whose message is the printed `parts`, in order.
  template <typename... Parts>
  static Status error(const Parts &...parts) {
    std::ostringstream os;
    (os << ... << parts);
    Status status;
    status.message = std::make_shared<const std::string>(os.str());
    return status;
  }

  bool failed() const { return message != nullptr; }
  bool succeeded() const { return !failed(); }

  /// Empty on success.
  std::string_view getMessage() const {
    return message ? *message : std::string_view();
  }

private:
  Status() = default;

  std::shared_ptr<const std::string> message;
};

/// A value, or the failure that explains why there is none.
template <typename T>
class [[nodiscard]] Result {
public:
  Result(T value) : value(std::move(value)) {}
  Result(Status failure) : value(std::unexpect, std::move(failure)) {
    assert(value.error().failed() && "a successful result needs a value");
  }

  bool failed() const { return !value.has_value(); }
  bool succeeded() const { return value.has_value(); }
  Status getStatus() const { return value.error_or(Status::success()); }
  std::string_view getMessage() const {
    return failed() ? value.error().getMessage() : std::string_view();
  }

  T &operator*() { return *value; }
  const T &operator*() const { return *value; }
  T *operator->() { return &*value; }
  const T *operator->() const { return &*value; }

private:
  std::expected<T, Status> value;
};

/// The failure of a launch of `kernel`, for the reason that `parts` spell.
template <typename... Parts>
Status refuseLaunch(std::string_view kernel, const Parts &...parts) {
  return Status::error("cannot launch '", kernel, "': ", parts...);
}

} // namespace tile::runtime

/// Returns from the calling function if the Status `EXPR` is a failure.
#define TILE_RETURN_IF_FAILED(EXPR)                                            \
  do {                                                                         \
    if (::tile::runtime::Status tried = (EXPR); tried.failed())                \
      return tried;                                                            \
  } while (false)
