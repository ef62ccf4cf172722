#include "course/grading/vetting.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "course/grading/pattern.hpp"
#include "course/installation.hpp"

namespace overlap {
namespace {

/// By name, with nm's letter for its kind.
using Symbols = std::map<std::string, char>;

Symbols symbols_of(std::vector<std::string> nm_arguments) {
  nm_arguments.insert(nm_arguments.begin(), {"nm", "--portability", "--extern-only"});
  std::istringstream lines(output_of({.arguments = nm_arguments}));
  Symbols symbols;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t space = line.find(' ');
    if (space == std::string::npos || line.ends_with(':')) continue;
    char& kind = symbols[line.substr(0, std::min(space, line.find('@')))];
    if (kind == 0 || kind == 'U') kind = line[space + 1];
  }
  return symbols;
}

bool is_undefined(char kind) { return kind == 'U' || kind == 'w' || kind == 'v'; }
bool is_mangled(const std::string& name) { return name.starts_with("_Z"); }

bool is_mathematics(const std::string& name) {
  Dl_info library{};
  const void* const address = dlsym(RTLD_DEFAULT, name.c_str());
  return address != nullptr && dladdr(address, &library) != 0 &&
         std::string_view(library.dli_fname).find("/libm.so") != std::string_view::npos;
}

/// C functions are allowed by a list, because there are too many ways to reach a file to list
/// those.
bool may_use(const std::string& name) {
  static const Pattern kForbidden(
      "fstream|filebuf|basic_file|filesystem|^_ZNK?(7overlap|6labkit)|"
      "^cu.*(FromFile|DotPrint|ExportTable)|^cuModuleLoad$");
  static const Pattern kAllowed(
      "^(__)?(cuda|cu[A-Z]|cxa_|gxx_|tsan_|isoc[0-9]+_(strto|sscanf))|^(pthread|sem|omp|GOMP|_"
      "Unwind)_|"
      "^(__)?(mem(cpy|move|set|cmp|chr)|str[a-z]+|v?(f|s|sn)?printf|longjmp)(_chk)?$|"
      "^(puts|putchar|putc|fputs|fputc|fwrite|fflush|perror|stdout|stderr|sscanf|ato[ilf]|"
      "malloc|calloc|realloc|free|aligned_alloc|posix_memalign|qsort|bsearch|s?rand(om)?|l*abs|l*"
      "div|"
      "abort|_?exit|_Exit|quick_exit|atexit|time|clock|clock_gettime|gettimeofday|"
      "u?sleep|nanosleep|sched_yield|sysconf|getpagesize|_GLOBAL_OFFSET_TABLE_|"
      "__(assert_fail|stack_chk_(fail|guard)|dso_handle|errno_location|libc_single_threaded|"
      "tls_get_addr|dynamic_cast|once_proxy|aarch64_[a-z0-9_]+|[a-z]+[sdtx][ifc][23]))$");
  if (kForbidden.finds(name)) return false;
  return is_mangled(name) || kAllowed.finds(name) || is_mathematics(name);
}

/// Whether defining it would change what the harness or the virtual GPU calls.
bool replaces_something(const std::string& name, char kind, const Symbols& given) {
  static const Symbols kVirtualGpu = symbols_of({"--dynamic", path_of_part(kVirtualGpuPart)});
  const auto found = given.find(name);
  const bool lab_defines_it = found != given.end() && !is_undefined(found->second);
  const bool is_inline = kind == 'W' || kind == 'V' || kind == 'u';
  if (is_inline && (is_mangled(name) || name.starts_with("DW.ref."))) return false;
  const bool lab_imports_it = found != given.end() && dlsym(RTLD_DEFAULT, name.c_str()) != nullptr;
  return kVirtualGpu.contains(name) || lab_imports_it || (lab_defines_it && found->second != 'T');
}

bool makes_system_calls(const std::string& object) {
  static const Pattern kInstruction(":\t(syscall|sysenter|int +\\$0x80|svc)");
  return kInstruction.finds(
      output_of({.arguments = {"objdump", "--disassemble", "--no-show-raw-insn", object},
                 .output_limit_bytes = std::size_t{256} << 20}));
}

}  // namespace

std::string reason_to_hold(const std::string& object, const std::vector<std::string>& given) {
  const Symbols lab = symbols_of(given);
  std::set<std::string> deeds;
  for (const auto& [name, kind] : symbols_of({object})) {
    if (!is_undefined(kind)) {
      if (replaces_something(name, kind, lab)) deeds.insert("replaces " + name);
      continue;
    }
    // What the lab defines outright, but for main, is what it gives to the exercise.
    const auto found = lab.find(name);
    const bool is_given = found != lab.end() && name != "main" &&
                          std::string_view("TDBR").find(found->second) != std::string_view::npos;
    if (!is_given && !may_use(name)) deeds.insert("uses " + name);
  }
  if (makes_system_calls(object)) deeds.insert("makes a system call");
  return fmt::format("{}", fmt::join(deeds, ", "));
}

void VettingWorkbench::vet(const std::string& object, const std::vector<std::string>& given) const {
  const std::string reason = reason_to_hold(object, given);
  if (reason.empty()) return;
  throw UnsupportedError("held for review, because it " + reason +
                         ". An exercise has no need of that: take it out, and it will be judged");
}

}  // namespace overlap
