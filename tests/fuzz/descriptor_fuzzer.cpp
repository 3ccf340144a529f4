// Reads any text as a segment descriptor. One that is accepted must survive being written and read again.
#include "fuzz.hpp"
#include "shmcheck/impl/segment/descriptor.hpp"

void try_input(std::string_view input) {
  using shmcheck::SegmentDescriptor;
  const auto descriptor = SegmentDescriptor::from_text(input);
  if (!descriptor) {
    assert(!descriptor.error().detail.view().empty());
    return;
  }
  const SegmentDescriptor::Text text = descriptor->to_text();
  assert(!text.truncated() && text.view().find_first_of(" \n") == std::string_view::npos);
  assert(*SegmentDescriptor::from_text(text.view()) == *descriptor);
}
