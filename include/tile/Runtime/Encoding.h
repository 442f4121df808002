// Plans as bytes, for the cache on disk and for ahead-of-time libraries.
//
// A struct is its members in order, so adding one needs no change here. The
// bytes are only for the build that wrote them: decoding stays within bounds,
// but does not check that a plan makes sense.

#pragma once

#include "tile/Runtime/Formula.h"

#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace tile::runtime {

namespace encoding {

struct Anything {
  template <typename T>
  operator T() const; // NOLINT(google-explicit-constructor)
};

template <typename T, typename... Members>
constexpr size_t countMembers() {
  if constexpr (requires { T{Members()..., Anything()}; })
    return countMembers<T, Members..., Anything>();
  else
    return sizeof...(Members);
}

/// Walks a value. `Stream` moves the bytes, in either direction.
template <typename Stream>
class Walker {
public:
  template <typename... Parts>
  void walk(Parts &...parts) {
    (visit(parts), ...);
  }

private:
  Stream &getStream() { return static_cast<Stream &>(*this); }

  template <typename T>
  void visit(T &value) {
    if constexpr (std::is_scalar_v<T>) {
      getStream().move(&value, sizeof(T));
    } else {
#define TILE_MEMBERS(count, ...)                                               \
  else if constexpr (countMembers<T>() == (count)) {                           \
    auto &[__VA_ARGS__] = value;                                               \
    walk(__VA_ARGS__);                                                         \
  }
      if constexpr (countMembers<T>() == 0) {
      }
      TILE_MEMBERS(1, a)
      TILE_MEMBERS(2, a, b)
      TILE_MEMBERS(3, a, b, c)
      TILE_MEMBERS(4, a, b, c, d)
      TILE_MEMBERS(5, a, b, c, d, e)
      TILE_MEMBERS(6, a, b, c, d, e, f)
      TILE_MEMBERS(7, a, b, c, d, e, f, g)
      TILE_MEMBERS(8, a, b, c, d, e, f, g, h)
      TILE_MEMBERS(9, a, b, c, d, e, f, g, h, i)
      TILE_MEMBERS(10, a, b, c, d, e, f, g, h, i, j)
      TILE_MEMBERS(11, a, b, c, d, e, f, g, h, i, j, k)
      TILE_MEMBERS(12, a, b, c, d, e, f, g, h, i, j, k, l)
      TILE_MEMBERS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
      TILE_MEMBERS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
      TILE_MEMBERS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
      else static_assert(sizeof(T) == 0, "add a line for this many members");
#undef TILE_MEMBERS
    }
  }

  void visit(Formula &formula) { visit(formula.code); }
  void visit(std::string &text) {
    resize(text);
    getStream().move(text.data(), text.size());
  }
  template <typename T>
  void visit(std::vector<T> &items) {
    resize(items);
    for (T &item : items)
      visit(item);
  }
  template <typename T, size_t N>
  void visit(std::array<T, N> &items) {
    for (T &item : items)
      visit(item);
  }
  template <typename T>
  void visit(std::optional<T> &maybe) {
    uint8_t isThere = maybe.has_value();
    visit(isThere);
    if (isThere)
      visit(maybe ? *maybe : maybe.emplace());
  }
  template <typename... Ts>
  void visit(std::variant<Ts...> &choice) {
    size_t index = choice.index(), position = 0;
    visit(index);
    if (index != choice.index())
      ((position++ == index ? void(choice = Ts()) : void()), ...);
    std::visit([&](auto &held) { this->visit(held); }, choice);
  }

  template <typename Items>
  void resize(Items &items) {
    size_t size = items.size();
    visit(size);
    if (size != items.size() && getStream().hasRoomFor(size))
      items.resize(size);
  }
};

/// It changes nothing that it walks.
struct Writer : Walker<Writer> {
  void move(const void *data, size_t size) {
    bytes.append(static_cast<const char *>(data), size);
  }
  static bool hasRoomFor(size_t) { return true; }

  std::string bytes;
};

struct Reader : Walker<Reader> {
  void move(void *data, size_t size) {
    if (!hasRoomFor(size))
      return;
    std::memcpy(data, rest.data(), size);
    rest.remove_prefix(size);
  }
  bool hasRoomFor(size_t size) {
    return isWhole = isWhole && size <= rest.size();
  }

  std::string_view rest;
  bool isWhole = true;
};

} // namespace encoding

template <typename T>
std::string encode(const T &value) {
  encoding::Writer writer;
  writer.walk(const_cast<T &>(value));
  return std::move(writer.bytes);
}

/// Nothing if `bytes` are too few or too many.
template <typename T>
std::optional<T> decode(std::string_view bytes) {
  encoding::Reader reader;
  reader.rest = bytes;
  T value = {};
  reader.walk(value);
  if (!reader.isWhole || !reader.rest.empty())
    return std::nullopt;
  return value;
}

} // namespace tile::runtime
