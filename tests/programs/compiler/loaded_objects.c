/* dl_iterate_phdr shows the program, with the segment that holds its code. */
#define _GNU_SOURCE
#include <assert.h>
#include <link.h>

static int holds(struct dl_phdr_info* object, size_t size, void* address) {
  assert(size >= sizeof *object && object->dlpi_name[0] == '\0');
  for (int index = 0; index < object->dlpi_phnum; ++index) {
    const ElfW(Phdr)* segment = &object->dlpi_phdr[index];
    if (segment->p_type == PT_LOAD &&
        (ElfW(Addr))address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
      return segment->p_flags & PF_X ? 7 : 1;
  }
  return -1;
}

int main(void) { assert(dl_iterate_phdr(holds, (void*)main) == 7); }
