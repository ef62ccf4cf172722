#include <system_error>

#include "trace/whole_file.hpp"
#include "vgpu/api/call.hpp"

using namespace overlap;
using namespace overlap::vgpu::api;

namespace {

/// Where a program keeps an image: at an address, or else in a file.
struct ImageSource {
  const void* address = nullptr;
  const char* path = nullptr;

  ptx::Image read() const {
    require(address != nullptr || path != nullptr);
    return path != nullptr ? ptx::read_image_file(read_file(path)) : ptx::read_image(address);
  }
};

/// Only an image that the program brings can be at fault. One from nvcc that fails is refused.
template <class Load>
CallResult serve_load(const char* name, const Load& load) {
  return serve(name, [&](ApiCall& call) {
    try {
      load(call);
    } catch (const ptx::Malformed&) {
      throw CallError{cudaErrorInvalidPtx};
    } catch (const std::system_error&) {
      throw CallError{cudaErrorFileNotFound};
    }
  });
}

CallResult load_now(const char* name, CUmodule* module, ImageSource source) {
  return serve_load(name, [&](ApiCall& call) {
    ContextState& context = call.context();
    call.describe(CallKind::load_module);
    required(module) = load_module(call, context, source.read())->handle;
  });
}

/// Needs no context and loads nothing, so the variables get scratch storage.
std::vector<std::string> kernel_names_in(const ptx::Image& image) {
  std::deque<std::vector<char>> storage;
  const ptx::Module code(image, [&](const ptx::Variable& variable) -> void* {
    return storage.emplace_back(variable.bytes).data();
  });
  std::vector<std::string> names;
  for (const ptx::Kernel& kernel : code.kernels()) names.push_back(kernel.name);
  return names;
}

CallResult add_library(const char* name, CUlibrary* handle, ImageSource source) {
  return serve_load(name, [&](ApiCall& call) {
    ptx::Image image = source.read();
    const std::vector<std::string> kernels = kernel_names_in(image);
    const auto library = call.handles().libraries.create();
    library->image = std::move(image);
    for (const std::string& kernel : kernels) add_kernel(call.runtime(), library, kernel);
    call.describe(CallKind::load_module);
    if (loads_eagerly()) module_of(call, call.context(), *library);
    required(handle) = library->handle;
  });
}

LoadedModule& module_here(ApiCall& call, CUlibrary library) {
  return module_of(call, call.context(), *call.handles().libraries.at(library));
}

void give_variable(const LoadedModule& module, const char* name, void** address,
                   std::size_t* bytes) {
  const ByteRange variable = variable_of(module, &required(name));
  set_if_wanted(address, pointer_to(variable.address));
  set_if_wanted(bytes, variable.bytes);
}

void unload_when_idle(ApiCall& call, const std::shared_ptr<LoadedModule>& module) {
  call.set_unloaded_module(module->load);
  call.describe(CallKind::free);
  stall_until_drained(call, *module->context);
  unload(call, *module);
}

}  // namespace

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return load_now(__func__, module, {.path = path});
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return load_now(__func__, module, {image});
}

// The options steer the compiler from PTX to machine code, which has no part here.
CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
  return load_now(__func__, module, {image});
}

CUresult cuModuleUnload(CUmodule handle) {
  return serve(__func__, [&](ApiCall& call) {
    const auto module = call.handles().modules.at(handle);
    for (const auto& entry : module->context->modules) {
      require(entry.second != module, cudaErrorNotPermitted);
    }
    unload_when_idle(call, module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return serve(__func__, [&](ApiCall& call) {
    required(function) =
        function_of(call, *call.handles().modules.at(module), &required(name))->handle;
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return serve(__func__, [&](ApiCall& call) {
    void* pointer = nullptr;
    give_variable(*call.handles().modules.at(module), name, &pointer, bytes);
    set_if_wanted(address, address_of(pointer));
  });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return serve(__func__, [&](ApiCall&) {
    required(mode) = loads_eagerly() ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING;
  });
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption*, void**,
                                unsigned, cudaLibraryOption*, void**, unsigned) {
  return add_library(__func__, library, {image});
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption*,
                                    void**, unsigned, cudaLibraryOption*, void**, unsigned) {
  return add_library(__func__, library, {.path = path});
}

cudaError_t cudaLibraryUnload(cudaLibrary_t handle) {
  return serve(__func__, [&](ApiCall& call) {
    const auto library = call.handles().libraries.at(handle);
    call.handles().libraries.destroy(handle);
    call.handles().kernels.destroy_if(
        [&](const LibrarySymbol& kernel) { return kernel.library == library; });
    for (const auto& context : call.handles().contexts.all()) {
      if (auto entry = context->modules.extract(library.get())) {
        unload_when_idle(call, entry.mapped());
      }
    }
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t handle, const char* name) {
  return serve(__func__, [&](ApiCall& call) {
    const auto& kernels = call.handles().libraries.at(handle)->kernels;
    const auto found = kernels.find(&required(name));
    require(found != kernels.end(), cudaErrorSymbolNotFound);
    required(kernel) = found->second;
  });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library,
                                 const char* name) {
  return serve(__func__, [&](ApiCall& call) {
    give_variable(module_here(call, library), name, address, bytes);
  });
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return serve(__func__,
               [&](ApiCall& call) { required(module) = module_here(call, library).handle; });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return serve(__func__, [&](ApiCall& call) {
    required(address) = pointer_to(variable_of(call, symbol).address);
  });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return serve(__func__, [&](ApiCall& call) { required(bytes) = variable_of(call, symbol).bytes; });
}
