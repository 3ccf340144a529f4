// A breadth-first search along pointers, so that the shortest path to the bytes names them.
#include "shmcheck/traces/dwarf/naming.hpp"

#include <algorithm>
#include <deque>

namespace shmcheck::traces::dwarf {
namespace {

constexpr std::size_t most_pointers_followed = 256;
constexpr int most_pointers_in_a_name = 4;
constexpr std::uint64_t most_elements_searched = 16;
/// How far an array of unknown length is believed to reach.
constexpr std::uint64_t most_unbounded_bytes = std::uint64_t{256} * 1024;

/// A C expression that can be extended.
class Path {
 public:
  explicit Path(std::string_view variable) : text_(variable), last_name_(variable) {}

  [[nodiscard]] std::string text() const { return is_pointee_ ? "*" + text_ : text_; }
  [[nodiscard]] std::string_view last_name() const { return last_name_; }

  [[nodiscard]] Path member(std::string_view name) const {
    if (name.empty()) return *this;
    Path path(name);
    path.text_ = (is_pointee_ ? text_ + "->" : text_ + ".").append(name);
    return path;
  }

  [[nodiscard]] Path element(std::uint64_t index) const {
    return unnamed(operand() + "[" + std::to_string(index) + "]", false);
  }
  [[nodiscard]] Path pointee() const { return unnamed(operand(), true); }

 private:
  static Path unnamed(std::string text, bool is_pointee) {
    Path path("");
    path.text_ = std::move(text);
    path.is_pointee_ = is_pointee;
    return path;
  }

  [[nodiscard]] std::string operand() const { return is_pointee_ ? "(*" + text_ + ")" : text_; }

  std::string text_;
  std::string_view last_name_;
  /// The expression is `*text_`.
  bool is_pointee_ = false;
};

struct Object {
  Path path;
  const Type* type;
  Location location;
  /// The number of pointers that led here.
  int depth;
};

/// From best to worst.
enum class Quality : std::uint8_t {
  Enclosing,  ///< A variable, or a part of an object of known size.
  Unbounded,  ///< An element of an array whose length is unknown.
  Word,       ///< What a pointer points to, as a whole.
  None,
};

class Search {
 public:
  explicit Search(const Question& question) : question_(question) {}

  std::string run() {
    for (const Root& root : question_.roots) {
      if (!root.location.is_value && covers(root.location.number, root.type->size)) {
        return narrowed(Path(root.name), *root.type, root.location.number).text();
      }
    }
    for (const Root& root : question_.roots) find_pointers({Path(root.name), root.type, root.location, 0});
    for (; !pointers_.empty() && quality_ != Quality::Enclosing; pointers_.pop_front())
      follow(pointers_.front());
    return best_;
  }

 private:
  [[nodiscard]] bool covers(std::uint64_t start, std::uint64_t size) const {
    return question_.address >= start && question_.size <= size &&
           question_.address - start <= size - question_.size;
  }

  [[nodiscard]] bool covers(std::uint64_t start, const Type& type) const {
    return covers(start, type.size) || (is_open_ended(type) && question_.address >= start);
  }

  /// An array of unknown length must at least lie in memory without a gap.
  [[nodiscard]] bool reaches(std::uint64_t start) const {
    if (question_.address < start || question_.address - start >= most_unbounded_bytes) return false;
    std::vector<std::byte> bytes(question_.address - start + 1);
    return question_.thread->read(start, bytes);
  }

  /// Whether the bytes are just one scalar of an object that covers them.
  [[nodiscard]] bool has_exact_part(const Type& type, std::uint64_t start) const {
    if (type.shape == Shape::Array) return type.element->size == question_.size;
    if (type.members.empty()) return type.size == question_.size;
    return std::ranges::any_of(type.members, [&](const Member& member) {
      return covers(start + member.offset, *member.type) &&
             has_exact_part(*member.type, start + member.offset);
    });
  }

  /// The smallest part of an object that holds all the bytes.
  [[nodiscard]] Path narrowed(const Path& path, const Type& type, std::uint64_t start,
                              bool needs_exact_part = false) const {
    if (type.shape == Shape::Array && type.element->size > 0) {
      const std::uint64_t index = (question_.address - start) / type.element->size;
      const std::uint64_t element = start + index * type.element->size;
      return covers(element, type.element->size) ? narrowed(path.element(index), *type.element, element)
                                                 : path;
    }
    const Member* found = nullptr;
    for (const Member& member : type.members) {
      // An empty base class shares its address with a real member.
      const bool is_bare_base = member.name.empty() && member.type->shape == Shape::Opaque;
      if (is_bare_base || !covers(start + member.offset, *member.type)) continue;
      if (needs_exact_part && !has_exact_part(*member.type, start + member.offset)) continue;
      // Of a union, only the size of the access tells which member is meant.
      if (found != nullptr) return needs_exact_part ? path : narrowed(path, type, start, true);
      found = &member;
    }
    return found != nullptr ? narrowed(path.member(found->name), *found->type, start + found->offset) : path;
  }

  void find_pointers(const Object& object) {
    const Type& type = *object.type;
    if (found_pointers_ == most_pointers_followed || object.depth == most_pointers_in_a_name ||
        !holds_pointers(type))
      return;
    if (type.shape != Shape::Record && type.shape != Shape::Array) {
      pointers_.push_back(object);
      ++found_pointers_;
      return;
    }
    if (object.location.is_value && type.size != sizeof(std::uint64_t)) return;
    for (const Member& member : type.members) {
      if (object.location.is_value && member.offset != 0) return;
      find_pointers({object.path.member(member.name),
                     member.type,
                     {object.location.number + member.offset, object.location.is_value},
                     object.depth});
    }
    if (type.shape == Shape::Array && !object.location.is_value) {
      find_pointers_in_elements(object.path, *type.element, object.location.number, type.size, object.depth);
    }
  }

  void find_pointers_in_elements(const Path& path, const Type& element, std::uint64_t start,
                                 std::uint64_t bytes, int depth) {
    if (element.size == 0 || !holds_pointers(element)) return;
    for (std::uint64_t index = 0; index < std::min(bytes / element.size, most_elements_searched); ++index) {
      find_pointers({path.element(index), &element, {start + index * element.size}, depth});
    }
  }

  [[nodiscard]] std::optional<std::uint64_t> word_in(const Object& object, std::uint64_t offset) const {
    if (object.location.is_value && offset != 0) return std::nullopt;
    return word_at(*question_.thread, {object.location.number + offset, object.location.is_value});
  }

  void follow(const Object& pointer) {
    const Type& type = *pointer.type;
    const std::uint64_t start = word_in(pointer, type.pointer_offset).value_or(0);
    if (start == 0 || type.element->size == 0) return;
    if (type.shape == Shape::Pointer || type.shape == Shape::Reference) {
      follow_to_object(pointer, start);
    } else if (const auto bound = word_in(pointer, type.bound_offset)) {
      const std::uint64_t bytes =
          type.shape == Shape::Vector ? *bound - std::min(*bound, start) : *bound * type.element->size;
      if (covers(start, bytes)) offer(Quality::Enclosing, start, as_array(pointer, start));
      find_pointers_in_elements(pointer.path, *type.element, start, bytes, pointer.depth + 1);
    }
  }

  void follow_to_object(const Object& pointer, std::uint64_t start) {
    const Type& target = *pointer.type->element;
    const bool is_reference = pointer.type->shape == Shape::Reference;
    const Path path = is_reference ? pointer.path : pointer.path.pointee();
    const bool is_array = !is_reference && !is_open_ended(target) && !pointer.path.last_name().empty() &&
                          question_.address >= start && question_.is_array(pointer.path.last_name());
    if (covers(start, target.size)) {
      const Path name = is_array ? as_array(pointer, start) : narrowed(path, target, start);
      offer(name.text() == path.text() ? Quality::Word : Quality::Enclosing, start, name);
    } else if ((is_array || is_open_ended(target)) && reaches(start)) {
      const Path name = is_array ? as_array(pointer, start) : narrowed(path, target, start);
      if (name.text() != pointer.path.text() && name.text() != path.text())
        offer(Quality::Unbounded, start, name);
    }
    find_pointers({path, &target, {start}, pointer.depth + 1});
  }

  [[nodiscard]] Path as_array(const Object& pointer, std::uint64_t start) const {
    return narrowed(pointer.path, {.shape = Shape::Array, .element = pointer.type->element}, start);
  }

  void offer(Quality quality, std::uint64_t start, const Path& path) {
    // Of two arrays without a bound, the earlier presumably ends where the later begins.
    const bool is_nearer = quality == Quality::Unbounded && quality_ == quality && start > start_;
    if (quality >= quality_ && !is_nearer) return;
    quality_ = quality;
    start_ = start;
    best_ = path.text();
  }

  const Question& question_;
  std::deque<Object> pointers_;
  std::size_t found_pointers_ = 0;
  std::string best_;
  Quality quality_ = Quality::None;
  std::uint64_t start_ = 0;
};

}  // namespace

std::string find_name(const Question& question) { return Search(question).run(); }

}  // namespace shmcheck::traces::dwarf
