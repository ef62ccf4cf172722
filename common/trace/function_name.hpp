#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <string>
#include <string_view>

namespace overlap {

/// Cuts a demangled signature down to its name: "void a::f<int>(int*) const" gives "a::f<int>".
inline std::string without_signature(std::string_view signature) {
  const std::size_t close = signature.rfind(')');
  const bool has_parameters = close != std::string_view::npos &&
                              signature.find_first_of(":>", close) == std::string_view::npos;
  for (std::size_t i = close, depth = 0; has_parameters && i > 0; --i) {
    if (signature[i] == ')') ++depth;
    if (signature[i] == '(' && --depth == 0) {
      signature = signature.substr(0, i);
      break;
    }
  }
  if (signature.starts_with("void ")) signature.remove_prefix(signature.find(' ') + 1);
  std::string name(signature);
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  for (auto at = name.find(kUnnamed); at != std::string::npos; at = name.find(kUnnamed, at)) {
    name.erase(at, kUnnamed.size());
  }
  return name;
}

/// Kernel::name, from the kernel's symbol.
inline std::string kernel_name(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;  // An extern "C" `f` would demangle to "float".
  char* const demangled = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
  std::string name = demangled != nullptr ? without_signature(demangled) : symbol;
  std::free(demangled);
  return name;
}

}  // namespace overlap
