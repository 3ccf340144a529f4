#include "shmcheck/sim/toolchain/loaded_libraries.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "shmcheck/sim/base/library_table.hpp"
#include "shmcheck/sim/toolchain/assembly/instruction.hpp"
#include "shmcheck/sim/toolchain/compiler.hpp"
#include "shmcheck/sim/toolchain/scratch_folder.hpp"
#include "shmcheck/sim/toolchain/shared_library.hpp"
#include "shmcheck/traces/host/elf_file.hpp"
#include "shmcheck/traces/host/subprocess.hpp"

namespace shmcheck::sim {
namespace {

namespace fs = std::filesystem;

constexpr const char* object_section = ".shmcheck.object";
/// The compiler, and then its arguments, as in a response file.
constexpr const char* link_section = ".shmcheck.link";

std::string output_of_tool(const std::vector<std::string>& command) {
  const host::MemoryFile output;
  if (host::run_subprocess(command, {{output, STDOUT_FILENO}}) != 0)
    throw std::runtime_error(fmt::format("`{}` has failed", fmt::join(command, " ")));
  return output.content();
}

struct GlobalSymbol {
  std::string name;
  /// The letter that `nm` gives it.
  char kind;
  bool is_thread_local;
};

std::vector<GlobalSymbol> globals_of(const std::string& object) {
  const std::string listing =
      output_of_tool({"nm", "--defined-only", "--extern-only", "--format=sysv", object});
  std::vector<GlobalSymbol> symbols;
  for (const std::string_view line : assembly::parts_of(listing, "\n")) {
    const std::vector<std::string_view> fields = assembly::parts_of(line, "|");
    if (fields.size() > 3) symbols.push_back({std::string(fields[0]), fields[2].front(), fields[3] == "TLS"});
  }
  return symbols;
}

/// Inline functions and their statics are one for the whole process, as the real loader makes them.
bool is_own(const GlobalSymbol& symbol) {
  return std::string_view("TDBR").find(symbol.kind) != std::string_view::npos;
}

std::string c_string(std::string_view text) {
  return fmt::format("\"\\{:03o}\"", fmt::join(std::vector<unsigned char>(text.begin(), text.end()), "\\"));
}

/// What is gathered for the link: C source that makes the table, and further inputs.
struct Additions {
  std::string declarations = "#include <pthread.h>\n#include <stdlib.h>\ntypedef void (*Call)(void);\n";
  std::string entries;
  std::vector<std::string> inputs;
};

constexpr std::string_view opener_source = R"(
extern Call __start_shmcheck_init_{0}[] __attribute__((weak)), __stop_shmcheck_init_{0}[] __attribute__((weak));
extern Call __start_shmcheck_fini_{0}[] __attribute__((weak)), __stop_shmcheck_fini_{0}[] __attribute__((weak));
static void construct_{0}(void) {{
  for (Call* call = __start_shmcheck_fini_{0}; call != __stop_shmcheck_fini_{0}; ++call) atexit(*call);
  for (Call* call = __start_shmcheck_init_{0}; call != __stop_shmcheck_init_{0}; ++call) (*call)();
}}
static void open_{0}(void) {{
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, construct_{0});
}}
)";

/// Its own names get a suffix, so that libraries with the same interface do not meet. One that the program
/// has anyway stays as it is.
void add_library(const std::string& library, std::size_t number, const std::string& program_symbols,
                 const ScratchFolder& folder, Additions& additions) {
  const std::string members = output_of_tool({"ar", "t", library});
  const std::string own_member = members.substr(0, members.find('\n'));
  const std::string object = folder / fmt::format("{}.o", number);
  std::ofstream(object, std::ios::binary) << output_of_tool({"ar", "p", library, own_member});
  const std::vector<GlobalSymbol> globals = globals_of(object);
  const bool is_linked = std::ranges::any_of(globals, [&](const GlobalSymbol& symbol) {
    return symbol.name.starts_with(library_mark) &&
           program_symbols.find(symbol.name + '\n') != std::string::npos;
  });
  const auto linked_name = [&](const GlobalSymbol& symbol) {
    return is_linked || !is_own(symbol) ? symbol.name : fmt::format("{}.library{}", symbol.name, number);
  };

  additions.declarations += fmt::format(opener_source, number);
  additions.entries += fmt::format("{{{}, 0, open_{}}},\n", c_string(library), number);
  output_of_tool({"objcopy", "--localize-hidden", object, folder / "visible.o"});
  for (const GlobalSymbol& symbol : globals_of(folder / "visible.o")) {
    if (symbol.is_thread_local || symbol.kind == 'A') continue;
    const std::size_t unique = additions.entries.size();
    additions.declarations +=
        fmt::format("extern char symbol_{}[] __asm__({});\n", unique, c_string(linked_name(symbol)));
    additions.entries +=
        fmt::format("{{{}, {}, symbol_{}}},\n", c_string(library), c_string(symbol.name), unique);
  }
  if (is_linked) return;

  std::ofstream renamings(folder / "names");
  for (const GlobalSymbol& symbol : globals) {
    if (is_own(symbol)) renamings << symbol.name << ' ' << linked_name(symbol) << '\n';
  }
  renamings.close();
  output_of_tool({"objcopy", "--redefine-syms=" + folder / "names",
                  fmt::format("--rename-section=.init_array=shmcheck_init_{}", number),
                  fmt::format("--rename-section=.fini_array=shmcheck_fini_{}", number), object});
  const std::string dependencies = folder / fmt::format("{}.a", number);
  fs::copy_file(library, dependencies);
  output_of_tool({"ar", "ds", dependencies, own_member});
  additions.inputs.insert(additions.inputs.end(), {object, dependencies});
}

}  // namespace

bool calls_dlopen(const std::string& program) {
  const std::optional<ElfFile> file =
      fs::is_regular_file(program) ? ElfFile::try_open(program) : std::nullopt;
  return file && std::ranges::count(file->imports(), "dlopen", &ElfFile::Symbol::name) != 0;
}

int keep_for_relinking(std::vector<std::string> join, const CompilerArguments& arguments,
                       FunctionRef<int(const std::vector<std::string>&)> run_compiler) {
  const ScratchFolder folder;
  std::ofstream link(folder / "link");
  link << std::quoted(join.front()) << '\n';
  for (const std::string& word : library_arguments(arguments)) link << std::quoted(word) << '\n';
  link.close();
  join.insert(join.end(), {"-w", "-o", folder / "object"});
  if (const int status = run_compiler(join)) return status;
  return host::run_subprocess(
      {"objcopy", fmt::format("--add-section={}={}", object_section, folder / "object"),
       fmt::format("--add-section={}={}", link_section, folder / "link"), arguments.output});
}

std::optional<std::string> link_with_libraries(const std::string& program,
                                               const std::vector<std::string>& libraries) {
  if (ElfFile(program).section(object_section).end == 0 || !std::ranges::all_of(libraries, is_archive))
    return std::nullopt;
  const ScratchFolder folder(fs::path(program).parent_path());
  output_of_tool({"objcopy", fmt::format("--dump-section={}={}", object_section, folder / "program.o"),
                  fmt::format("--dump-section={}={}", link_section, folder / "link"), program,
                  folder / "copy"});
  const std::string program_symbols = output_of_tool({"nm", "--format=just-symbols", program});
  Additions additions;
  for (std::size_t number = 0; number < libraries.size(); ++number)
    add_library(libraries[number], number, program_symbols, folder, additions);
  std::ofstream(folder / "dlopen.c")
      << additions.declarations
      << fmt::format("struct {{ const char *path, *name; void* address; }} const {}[] = {{\n{}}};\n",
                     library_table_symbol, additions.entries);

  std::ifstream link(folder / "link");
  const std::vector<std::string> words = split_response_file(link);
  Compilation compilation{
      .arguments = {"-w", "-fdebug-prefix-map=" + folder / "" + "=",
                    fmt::format("-Wl,-u,{}", library_table_symbol), "-o", folder / "draft",
                    folder / "program.o", "-x", "c", folder / "dlopen.c", "-x", "none"},
      .compiler = words.at(0)};
  // The program's own libraries come before those that it opens, which may need more of them.
  compilation.arguments.insert(compilation.arguments.end(), words.begin() + 1, words.end());
  compilation.arguments.insert(compilation.arguments.end(), additions.inputs.begin(), additions.inputs.end());
  compilation.arguments.insert(compilation.arguments.end(), words.begin() + 1, words.end());
  compilation.may_be_relinked = false;
  if (compile(compilation) != 0)
    throw std::runtime_error(
        fmt::format("cannot link {} with {}, which it opens", program, libraries.back()));
  const std::string result =
      fmt::format("{}.with-libraries-{:08x}", program,
                  static_cast<std::uint32_t>(std::hash<std::string>{}(additions.entries)));
  fs::rename(folder / "draft", result);
  return result;
}

}  // namespace shmcheck::sim
