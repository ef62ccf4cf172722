#include <system_error>

#include "trace/whole_file.hpp"
#include "vgpu/api/call.hpp"
#include "vgpu/api/gpu.hpp"

using namespace overlap;
using namespace overlap::vgpu::api;

namespace {

ptx::Image image_in_memory(const void* image) {
  require(image != nullptr);
  return ptx::read_image(image);
}

ptx::Image image_in_file(const char* path) {
  require(path != nullptr);
  try {
    return ptx::read_image_file(read_file(path));
  } catch (const std::system_error&) {
    throw Status{cudaErrorFileNotFound};
  }
}

CUmodule load_now(ApiCall& call, ptx::Image image) {
  ContextState& context = call.context();
  call.describe(CallKind::load_module);
  return load_module(call, context, std::move(image))->handle;
}

CUlibrary add_library(ApiCall& call, ptx::Image image) {
  const auto library = gpu().libraries.create();
  library->image = std::move(image);
  call.describe(CallKind::load_module);
  if (loads_eagerly()) module_of(call, call.context(), *library);
  return library->handle;
}

Module& module_here(ApiCall& call, CUlibrary library) {
  return module_of(call, call.context(), *gpu().libraries.at(library));
}

void give_variable(const Module& module, const char* name, void** address, std::size_t* bytes) {
  const ByteRange variable = variable_of(module, &required(name));
  set_if_wanted(address, pointer_to(variable.address));
  set_if_wanted(bytes, variable.bytes);
}

void unload_when_idle(ApiCall& call, const std::shared_ptr<Module>& module) {
  call.describe(CallKind::free);
  stall_until_drained(call, *module->context);
  unload(*module);
}

/// Needs no context and loads nothing, so the variables get scratch storage.
bool has_kernel(const Library& library, const char* name) {
  std::deque<std::vector<char>> storage;
  const ptx::Module code(library.image, [&](const ptx::Variable& variable) -> void* {
    return storage.emplace_back(variable.bytes).data();
  });
  return code.find_kernel(name) != nullptr;
}

}  // namespace

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return serve(__func__,
               [&](ApiCall& call) { required(module) = load_now(call, image_in_file(path)); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return serve(__func__,
               [&](ApiCall& call) { required(module) = load_now(call, image_in_memory(image)); });
}

// The options steer the compiler from PTX to machine code, which has no part here.
CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
  return serve(__func__,
               [&](ApiCall& call) { required(module) = load_now(call, image_in_memory(image)); });
}

CUresult cuModuleUnload(CUmodule handle) {
  return serve(__func__, [&](ApiCall& call) {
    const auto module = gpu().modules.at(handle);
    for (const auto& entry : module->context->modules) {
      require(entry.second != module, cudaErrorNotPermitted);
    }
    unload_when_idle(call, module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return serve(__func__, [&](ApiCall& call) {
    required(function) = function_of(call, *gpu().modules.at(module), &required(name))->handle;
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return serve(__func__, [&](ApiCall&) {
    void* pointer = nullptr;
    give_variable(*gpu().modules.at(module), name, &pointer, bytes);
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
  return serve(__func__, [&](ApiCall& call) {
    required(library) = add_library(call, image_in_memory(image));
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption*,
                                    void**, unsigned, cudaLibraryOption*, void**, unsigned) {
  return serve(__func__,
               [&](ApiCall& call) { required(library) = add_library(call, image_in_file(path)); });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t handle) {
  return serve(__func__, [&](ApiCall& call) {
    const auto library = gpu().libraries.at(handle);
    gpu().libraries.destroy(handle);
    gpu().kernels.destroy_if([&](const Symbol& kernel) { return kernel.library == library; });
    for (const auto& context : gpu().contexts.all()) {
      if (auto entry = context->modules.extract(library.get())) {
        unload_when_idle(call, entry.mapped());
      }
    }
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t handle, const char* name) {
  return serve(__func__, [&](ApiCall&) {
    const auto& library = gpu().libraries.at(handle);
    require(has_kernel(*library, &required(name)), cudaErrorSymbolNotFound);
    required(kernel) = add_kernel(library, name);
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
