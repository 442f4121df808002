// A list that threads read with no lock.

#pragma once

#include <atomic>
#include <utility>

namespace tile::runtime {

/// Its items never move. So a reader waits for nobody, even in a child of
/// fork().
template <typename T>
class AppendOnlyList {
public:
  AppendOnlyList() = default;
  AppendOnlyList(const AppendOnlyList &) = delete;
  AppendOnlyList &operator=(const AppendOnlyList &) = delete;
  ~AppendOnlyList() {
    for (Node *node = first; node;)
      delete std::exchange(node, node->next);
  }

  const T &append(T item) {
    auto *added = new Node{std::move(item)};
    std::atomic<Node *> *link = &first;
    for (Node *next = nullptr; !link->compare_exchange_strong(next, added);
         next = nullptr)
      link = &next->next;
    return added->item;
  }

  /// The earliest item for which `predicate` holds, or null.
  template <typename Predicate>
  const T *find(Predicate predicate) const {
    for (Node *node = first; node; node = node->next)
      if (predicate(std::as_const(node->item)))
        return &node->item;
    return nullptr;
  }

  template <typename Predicate>
  size_t count(Predicate predicate) const {
    size_t total = 0;
    find([&](const T &item) { return total += predicate(item), false; });
    return total;
  }

private:
  struct Node {
    T item;
    std::atomic<Node *> next = nullptr;
  };

  std::atomic<Node *> first = nullptr;
};

} // namespace tile::runtime
