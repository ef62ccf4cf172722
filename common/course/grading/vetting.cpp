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
  static void* const kLibm = dlopen("libm.so.6", RTLD_LAZY);
  Dl_info library{};
  const void* const address = dlsym(kLibm, name.c_str());
  return address != nullptr && dladdr(address, &library) != 0 &&
         std::string_view(library.dli_fname).find("/libm.so") != std::string_view::npos;
}

/// C functions are allowed by a list, because there are too many ways to reach a file to list
/// those.
bool may_use(const std::string& name) {
  // With stacks of the usual size, the limit on memory also limits the number of threads.
  static const Pattern kForbidden(
      "fstream|filebuf|basic_file|filesystem|^_ZNK?(7overlap|6labkit)|"
      "^cu.*(FromFile|DotPrint|ExportTable)|^cuModuleLoad$|^pthread_attr_setstack");
  static const Pattern kAllowed(
      // CUDA, threads, and what the compiler calls by itself.
      "^(__)?(cuda|cu[A-Z]|cxa_|gxx_|tsan_|ctype_)|^(pthread|sem|omp|GOMP|_Unwind)_|"
      "^__(assert_fail|stack_chk_(fail|guard)|dso_handle|errno_location|libc_single_threaded|"
      "tls_get_addr|dynamic_cast|once_proxy|aarch64_[a-z0-9_]+|[a-z]+[sdtx][ifc][234])$|"
      "^_GLOBAL_OFFSET_TABLE_$|"
      // Text and numbers.
      "^(__)?(mem(cpy|move|set|cmp|chr)|st[rp][a-z]+|v?(f|s|sn)?printf|longjmp)(_chk)?$|"
      "^(__isoc[0-9]+_)?(strto[a-z]+|sscanf)$|"
      "^(f?puts|f?putc|putchar|fwrite|fflush|setv?buf|perror|stdout|stderr|to(lower|upper)|"
      "is(alnum|alpha|digit|lower|print|punct|space|upper|xdigit)|bzero|bcmp|ato(i|ll?|f)|qsort|"
      "bsearch|s?rand(om|_r)?|[dlms]rand48|l*abs|l*div|ffsl*)$|"
      // Memory, time and ending.
      "^((m|c|re|v|aligned_)alloc|free|(posix_)?memalign|m(un)?map|m(un)?lock|getpagesize|sysconf|"
      "time|difftime|timespec_get|clock(_get(time|res))?|gettimeofday|(u|nano|clock_nano)?sleep|"
      "sched_yield|get[pt]id|abort|_?exit|_Exit|quick_exit|atexit)$");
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
  if (is_inline && name == "InitializeInjectionNvtx2_fnptr") return false;  // From NVTX's header.
  const bool lab_imports_it = found != given.end() && dlsym(RTLD_DEFAULT, name.c_str()) != nullptr;
  return kVirtualGpu.contains(name) || lab_imports_it || (lab_defines_it && found->second != 'T');
}

std::istringstream dump_of(const std::string& object, const char* what) {
  return std::istringstream(output_of({.arguments = {"objdump", what, "--no-show-raw-insn", object},
                                       .output_limit_bytes = std::size_t{256} << 20}));
}

/// Waiting on a futex does not count: std::latch, std::jthread and their kin do it inline.
bool makes_system_calls(const std::string& object) {
  static const Pattern kInstruction(":\t(syscall|sysenter|int +\\$0x80|svc)");
  static const Pattern kSetsFirstArgument(",%[er]di$|:\t[a-z]+\t[wx]0,");
  static const Pattern kSetsItToFutex(":\tmov( +\\$0xca,|\t[wx]0, #0x62\\b)");
  static const Pattern kReference("R_[A-Z0-9_]+[ \t]+syscall\\b");
  int unexplained = 0;
  std::istringstream references = dump_of(object, "-r");
  for (std::string line; std::getline(references, line);)
    unexplained += kReference.finds(line) ? 1 : 0;
  bool is_futex = false;
  std::istringstream code = dump_of(object, "-dr");
  for (std::string line; std::getline(code, line);) {
    if (kInstruction.finds(line)) return true;
    if (kSetsFirstArgument.finds(line)) is_futex = kSetsItToFutex.finds(line);
    if (is_futex && kReference.finds(line)) --unexplained;
  }
  return unexplained > 0;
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
    if (!is_given && name != "syscall" && !may_use(name)) deeds.insert("uses " + name);
  }
  if (makes_system_calls(object)) deeds.insert("makes a system call");
  return fmt::format("{}", fmt::join(deeds, ", "));
}

Flags for_vetting(Flags flags) {
  // NVTX's header defines its loader as weak symbols, even when disabled. Inline ones that nothing
  // uses are left out.
  flags.insert(flags.end(),
               {"-D__NVTX_LINKONCE_H__", "-DNVTX_LINKONCE_FWDDECL_GLOBAL=extern",
                "-DNVTX_LINKONCE_DEFINE_GLOBAL=inline", "-DNVTX_LINKONCE_FWDDECL_FUNCTION=inline",
                "-DNVTX_LINKONCE_DEFINE_FUNCTION=inline"});
  return flags;
}

std::string VettingWorkbench::compile(const Lab& lab, const Answer& answer, const Flags& flags,
                                      const Target& target, const std::string& folder) const {
  return Workbench::compile(lab, answer, for_vetting(flags), target, folder);
}

void VettingWorkbench::vet(const std::string& object, const std::vector<std::string>& given) const {
  const std::string reason = reason_to_hold(object, given);
  if (reason.empty()) return;
  throw UnsupportedError("held for review, because it " + reason +
                         ". An exercise has no need of that: take it out, and it will be judged");
}

}  // namespace overlap
