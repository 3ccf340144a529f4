#include "shmcheck/sim/models/mpi/buffers.hpp"

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// Walks the basic types of some items.
class Signature {
 public:
  explicit Signature(const Datatype& type) : blocks_(type.blocks) {}

  MPI_Datatype type() const { return blocks_[index_].type; }
  std::int64_t bytes_left() const { return blocks_[index_].bytes - used_; }
  bool is_at_start() const { return index_ == 0 && used_ == 0; }
  void advance(std::int64_t bytes) {
    used_ += bytes;
    if (bytes_left() != 0) return;
    used_ = 0;
    index_ = (index_ + 1) % blocks_.size();
  }

 private:
  std::span<const Datatype::Block> blocks_;
  std::size_t index_ = 0;
  std::int64_t used_ = 0;
};

}  // namespace

const Datatype* find_type(MPI_Datatype handle) {
  Rank& rank = own_rank();
  if (const Datatype** known = lookup(rank.types, handle)) return *known;
  auto* facts = static_cast<TypeFacts*>(scratch(sizeof(TypeFacts)));
  if (ask(&Queries::describe_type, handle, facts) == 0 || facts->is_committed == 0) return nullptr;
  Datatype& type = make<Datatype>(
      Datatype{.extent = facts->extent,
               .element = facts->element,
               .is_within_one_variable = facts->element == handle || rank.compact_types.contains(handle)});
  rank.types[handle] = &type;
  for (const MPIX_Type_block& block : std::span(facts->blocks, facts->block_count)) {
    if (block.bytes != 0) type.blocks.push_back({block.displacement, block.bytes, block.type});
    type.bytes += block.bytes;
  }
  return &type;
}

std::optional<Items> items_of(MPI_Count count, MPI_Datatype type) {
  constexpr std::int64_t most_bytes = std::int64_t{1} << 56;
  const Items items{find_type(type), count};
  if (count < 0) {
    refuse(text("has the negative count {}", count));
  } else if (items.type == nullptr) {
    refuse("has a datatype that is null, freed or not committed");
  } else if (count >
             most_bytes / std::max({items.type->bytes, std::abs(items.type->extent), std::int64_t{1}})) {
    refuse(text("has the count {}, which no memory could hold", count));
  } else {
    return items;
  }
  return std::nullopt;
}

void for_each_block(const Items& items, std::int64_t bytes, FunctionRef<void(const Datatype::Block&)> visit) {
  const Datatype& type = *items.type;
  if (bytes != 0 && type.blocks.size() == 1 && type.bytes == type.extent)
    return visit({type.blocks[0].displacement, bytes, type.blocks[0].type});
  for (std::int64_t start = 0; bytes != 0; start += type.extent) {
    for (auto block = type.blocks.begin(); block != type.blocks.end() && bytes != 0; ++block) {
      const std::int64_t taken = std::min(bytes, block->bytes);
      visit({start + block->displacement, taken, block->type});
      bytes -= taken;
    }
  }
}

std::pair<std::int64_t, std::int64_t> reach_of(const Items& items) {
  std::int64_t low = INT64_MAX;
  std::int64_t high = INT64_MIN;
  for (const Datatype::Block& block : items.type->blocks) {
    low = std::min(low, block.displacement);
    high = std::max(high, block.displacement + block.bytes);
  }
  const std::int64_t last_start = (items.count - 1) * items.type->extent;
  return {low + std::min<std::int64_t>(last_start, 0), high + std::max<std::int64_t>(last_start, 0)};
}

bool have_same_signature(const Items& one, const Items& other) {
  const MPI_Datatype element = one.type->element;
  if (element != MPI_DATATYPE_NULL && element == other.type->element) return true;
  Signature first(*one.type);
  Signature second(*other.type);
  for (std::int64_t left = std::min(one.bytes(), other.bytes()); left > 0;) {
    if (first.type() != second.type() && !is_untyped(first.type()) && !is_untyped(second.type()))
      return false;
    const std::int64_t bytes = std::min(first.bytes_left(), second.bytes_left());
    first.advance(bytes);
    second.advance(bytes);
    left -= bytes;
    if (first.is_at_start() && second.is_at_start()) break;
  }
  return true;
}

std::string_view name_of(MPI_Datatype basic) {
  // In the order of their handles.
  constexpr std::array<std::string_view, MPI_FLOAT_INT - MPI_CHAR> names{"CHAR",
                                                                         "SIGNED_CHAR",
                                                                         "UNSIGNED_CHAR",
                                                                         "BYTE",
                                                                         "WCHAR",
                                                                         "SHORT",
                                                                         "UNSIGNED_SHORT",
                                                                         "INT",
                                                                         "UNSIGNED",
                                                                         "LONG",
                                                                         "UNSIGNED_LONG",
                                                                         "LONG_LONG",
                                                                         "UNSIGNED_LONG_LONG",
                                                                         "INT8_T",
                                                                         "INT16_T",
                                                                         "INT32_T",
                                                                         "INT64_T",
                                                                         "UINT8_T",
                                                                         "UINT16_T",
                                                                         "UINT32_T",
                                                                         "UINT64_T",
                                                                         "AINT",
                                                                         "OFFSET",
                                                                         "COUNT",
                                                                         "C_BOOL",
                                                                         "CXX_BOOL",
                                                                         "FLOAT",
                                                                         "DOUBLE",
                                                                         "LONG_DOUBLE",
                                                                         "C_FLOAT_COMPLEX",
                                                                         "C_DOUBLE_COMPLEX",
                                                                         "C_LONG_DOUBLE_COMPLEX",
                                                                         "CXX_FLOAT_COMPLEX",
                                                                         "CXX_DOUBLE_COMPLEX",
                                                                         "CXX_LONG_DOUBLE_COMPLEX"};
  return text("MPI_{}", basic == MPI_PACKED ? "PACKED" : names.at(basic - MPI_CHAR));
}

std::string_view name_of(const Items& items) {
  if (items.bytes() == 0) return "nothing";
  const MPI_Datatype first = items.type->blocks[0].type;
  if (std::ranges::any_of(items.type->blocks,
                          [&](const Datatype::Block& block) { return block.type != first; }))
    return text("{} bytes of several types, beginning with {}", items.bytes(), name_of(first));
  return text("{} bytes of {}", items.bytes(), name_of(first));
}

}  // namespace shmcheck::sim::mpi
