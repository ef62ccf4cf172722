#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "trace/launch_limits.hpp"
#include "trace/occupancy.hpp"
#include "vgpu/api/context.hpp"
#include "vgpu/ptx/module.hpp"

namespace overlap::vgpu::api {

class Runtime;

inline constexpr int kThreadsPerWarp = 32;
/// What a block may have without opting in to more.
inline constexpr int kDefaultSharedBytes = 48 << 10;

/// A kernel in one context.
struct Function : WithHandle<CUfunction> {
  std::shared_ptr<ptx::Module> code;
  const ptx::Kernel* kernel = nullptr;
  const ContextState* context = nullptr;
  CUmodule module = nullptr;
  int architecture = 0;
  int max_dynamic_shared_bytes = 0;
  int carveout_preference = -1;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  ptx::Dim3 required_cluster{0, 0, 0};  ///< Set as attributes, where the code requires none.
  bool allows_large_clusters = false;
  int cluster_policy = 0;  ///< Only a hint.
  Index index = kNone;     ///< In Trace::kernels.
  std::string_view name;   ///< Demangled.
  ptx::Resources resources;
  bool launches_children = false;  ///< Whether its code can.
  std::unordered_map<const ptx::SourceLine*, Index> sites;
  /// What has been reported of its launches.
  std::set<std::tuple<FaultKind, Severity, std::vector<const ptx::SourceLine*>>> findings;

  BlockShape shape(int threads, std::size_t dynamic_shared_bytes) const;
  int max_threads() const;
  /// On an idle SM. As on hardware, this takes no notice of __launch_bounds__.
  int blocks_per_sm(int threads, std::size_t dynamic_shared_bytes) const;
  Index site_of(const ptx::SourceLine& line);
};

/// An image, loaded in one context.
struct LoadedModule : WithHandle<CUmodule> {
  ContextState* context = nullptr;
  std::shared_ptr<ptx::Module> code;
  int architecture = 0;
  Index load = kNone;  ///< In Trace::loads.
  std::map<std::string, std::shared_ptr<Function>, std::less<>> functions;
};

/// An image that is loaded into each context when it is first needed there.
struct Library : WithHandle<CUlibrary> {
  const void* fat_binary = nullptr;  ///< Of a translation unit; else `image` has been read.
  ptx::Image image;
  std::map<std::string, CUkernel> kernels;
  /// By name, the pointers through which host code reaches its __managed__ variables.
  std::vector<std::pair<std::string, void**>> managed_variables;
};

/// A kernel or variable of a library, in no context.
struct LibrarySymbol : WithHandle<CUkernel> {
  std::shared_ptr<Library> library;
  std::string name;
};

/// What nvcc's start-up code has registered. Kernels and variables go by their host addresses.
struct RegisteredCode {
  std::vector<std::shared_ptr<Library>> translation_units;
  std::unordered_map<const void*, CUkernel> host_kernels;
  std::unordered_map<const void*, LibrarySymbol> host_variables;
};

CUkernel add_kernel(Runtime& runtime, const std::shared_ptr<Library>& library,
                    const std::string& name);

/// Whether CUDA_MODULE_LOADING asks for it.
bool loads_eagerly();
void load_all_libraries(ApiCall& call, ContextState& context);

/// Loading a module holds the host until the context's work has ended.
std::shared_ptr<LoadedModule> load_module(ApiCall& call, ContextState& context, ptx::Image image);
LoadedModule& module_of(ApiCall& call, ContextState& context, const Library& library);
void unload(ApiCall& call, const LoadedModule& module);

/// Loading a function lets the host go on, but on the device it is a barrier to every stream.
std::shared_ptr<Function> function_of(ApiCall& call, LoadedModule& module, std::string_view name);
/// Takes a kernel's host address, a CUkernel or a CUfunction, and loads what it must.
std::shared_ptr<Function> function_of(ApiCall& call, ContextState& context, const void* kernel);

/// A kernel that `parent` launches, which is loaded with it.
std::shared_ptr<Function> child_function_of(const Function& parent, const ptx::Kernel& kernel);

ByteRange variable_of(const LoadedModule& module, std::string_view name);
/// Takes the host address of a __device__ or __constant__ variable.
ByteRange variable_of(ApiCall& call, const void* symbol);

}  // namespace overlap::vgpu::api
