#include "vgpu/api/module.hpp"

#include <cstdlib>

#include "trace/function_name.hpp"
#include "vgpu/api/call.hpp"

namespace overlap::vgpu::api {
namespace {

int carveout_for(cudaFuncCache preference) {
  switch (preference) {
    case cudaFuncCachePreferShared: return cudaSharedmemCarveoutMaxShared;
    case cudaFuncCachePreferL1: return cudaSharedmemCarveoutMaxL1;
    case cudaFuncCachePreferEqual: return cudaSharedmemCarveoutMaxShared / 2;
    default: return cudaSharedmemCarveoutDefault;
  }
}

void load_on_device(ApiCall& call, ContextState& context) {
  Load load{call.index(), call.time()};
  call.charge(call.costs().load_kernel);
  load.end = call.time();
  const Index index = call.runtime().journal().add(load);
  if (context.device->has_finished(context, context.device->last_task())) return;

  Task task{.partition = context.partition, .issued = call.time(), .in_graph = true};
  task.after.assign(context.tasks.begin(), context.tasks.end());
  task.on_finish = [&journal = call.runtime().journal(), load, index](const TaskReport& report) {
    journal.update(index, Load{load.call, load.start, report.end});
  };
  context.last_load = context.device->submit(std::move(task), context);
}

std::shared_ptr<Function> add_function(LoadedModule& module, const ptx::Kernel& kernel) {
  Runtime& runtime = module.context->device->runtime();
  const ptx::Resources resources = module.code->resources(kernel);

  auto function = runtime.handles().functions.create();
  function->code = module.code;
  function->kernel = &kernel;
  function->context = module.context;
  function->module = module.handle;
  function->architecture = module.architecture;
  function->max_dynamic_shared_bytes = kDefaultSharedBytes - resources.static_shared_bytes;
  // The Tracker keeps kernels' names after their modules are gone.
  function->name = runtime.intern(kernel_name(kernel.name));
  function->resources = resources;
  function->index =
      runtime.journal().add(Kernel{std::string(function->name), resources.registers_per_thread,
                                   resources.static_shared_bytes, module.load});
  function->launches_children = module.code->launches_children(kernel);
  module.functions.emplace(kernel.name, function);
  return function;
}

/// Each load gives a module variables of its own, where CUDA gives all devices the same managed
/// ones.
void refuse_shared_managed_variables(const ContextState& context, const Library& library) {
  if (library.managed_variables.empty()) return;
  Runtime& runtime = context.device->runtime();
  for (int number = 0; number < runtime.device_count(); ++number) {
    for (const ContextState* other : runtime.device(number).contexts()) {
      if (other->device != context.device && other->modules.contains(&library))
        refuse("Code with a __managed__ variable on more than one device");
    }
  }
}

}  // namespace

BlockShape Function::shape(int threads, std::size_t dynamic_shared_bytes) const {
  int preference = carveout_preference;
  if (preference < 0) preference = carveout_for(cache_preference);
  if (preference < 0) preference = carveout_for(context->cache_preference);
  return {threads, resources.registers_per_thread,
          resources.static_shared_bytes + static_cast<int>(dynamic_shared_bytes), preference};
}

int Function::max_threads() const {
  const int bound = kernel->max_threads_per_block;
  int threads = bound > 0 ? bound : kMaxThreadsPerBlock;
  while (threads > kThreadsPerWarp &&
         occupancy_of(context->device->profile().device, shape(threads, 0)).blocks_per_sm == 0) {
    threads -= kThreadsPerWarp;
  }
  return threads;
}

int Function::blocks_per_sm(int threads, std::size_t dynamic_shared_bytes) const {
  if (threads > kMaxThreadsPerBlock) return 0;
  if (dynamic_shared_bytes > static_cast<std::size_t>(max_dynamic_shared_bytes)) return 0;
  return occupancy_of(context->device->profile().device, shape(threads, dynamic_shared_bytes))
      .blocks_per_sm;
}

Index Function::site_of(const ptx::SourceLine& line) {
  const auto [found, is_new] = sites.try_emplace(&line);
  if (is_new) {
    found->second =
        context->device->runtime().sites().line(line.file, line.line, std::string(name));
  }
  return found->second;
}

bool loads_eagerly() {
  static const char* const mode = std::getenv("CUDA_MODULE_LOADING");
  return mode != nullptr && std::string_view(mode) == "EAGER";
}

CUkernel add_kernel(Runtime& runtime, const std::shared_ptr<Library>& library,
                    const std::string& name) {
  LibrarySymbol& kernel = *runtime.handles().kernels.create();
  kernel.library = library;
  kernel.name = name;
  return library->kernels[name] = kernel.handle;
}

void load_all_libraries(ApiCall& call, ContextState& context) {
  for (const auto& library : call.runtime().registered_code().translation_units)
    module_of(call, context, *library);
}

std::shared_ptr<LoadedModule> load_module(ApiCall& call, ContextState& context, ptx::Image image) {
  const auto allocate = [&](const ptx::Variable& variable) -> void* {
    const Allocation request{.range = {0, std::max<std::uint64_t>(variable.bytes, 1)},
                             .kind = variable.managed ? MemoryKind::managed : MemoryKind::device,
                             .origin = MemoryOrigin::variable,
                             .device = context.device,
                             .context = context.root};
    return pointer_to(call.memory().allocate(request).range.address);
  };
  const int architecture = image.architecture;
  auto code = std::make_shared<ptx::Module>(std::move(image), allocate);

  Load load{call.index(), call.time(), call.time()};
  const Index index = call.runtime().journal().add(load);
  stall_until_drained(call, context);
  call.charge(call.costs().load_kernel);
  load.end = call.time();
  call.runtime().journal().update(index, load);

  auto module = call.handles().modules.create();
  module->context = context.root;
  module->code = std::move(code);
  module->architecture = architecture;
  module->load = index;
  return module;
}

LoadedModule& module_of(ApiCall& call, ContextState& context, const Library& library) {
  auto& modules = context.root->modules;
  if (!modules.contains(&library)) {
    refuse_shared_managed_variables(context, library);
    const auto module = load_module(
        call, context,
        library.fat_binary != nullptr ? ptx::read_image(library.fat_binary) : library.image);
    // Another thread may have loaded it while this one waited.
    if (!modules.emplace(&library, module).second) unload(call, *module);
  }
  return *modules.at(&library);
}

void unload(ApiCall& call, const LoadedModule& module) {
  for (const auto& entry : module.functions) call.handles().functions.destroy(entry.second->handle);
  for (const auto& variable : module.code->variables()) call.memory().release(variable.address);
  call.handles().modules.destroy(module.handle);
}

std::shared_ptr<Function> function_of(ApiCall& call, LoadedModule& module, std::string_view name) {
  const auto found = module.functions.find(name);
  if (found != module.functions.end()) return found->second;
  const ptx::Kernel* kernel = module.code->find_kernel(name);
  require(kernel != nullptr, cudaErrorSymbolNotFound);
  auto function = add_function(module, *kernel);
  if (!loads_eagerly()) load_on_device(call, *module.context);
  return function;
}

std::shared_ptr<Function> child_function_of(const Function& parent, const ptx::Kernel& kernel) {
  LoadedModule& module = *parent.context->device->runtime().handles().modules.at(parent.module);
  const auto found = module.functions.find(kernel.name);
  return found != module.functions.end() ? found->second : add_function(module, kernel);
}

std::shared_ptr<Function> function_of(ApiCall& call, ContextState& context, const void* kernel) {
  require(kernel != nullptr || call.is_driver(), cudaErrorInvalidDeviceFunction);
  const auto registered = call.runtime().registered_code().host_kernels.find(kernel);
  if (registered != call.runtime().registered_code().host_kernels.end())
    kernel = registered->second;
  if (call.handles().kernels.contains(kernel)) {
    const auto symbol = call.handles().kernels.at(kernel);
    return function_of(call, module_of(call, context, *symbol->library), symbol->name);
  }
  const auto& function = call.handles().functions.at(kernel);
  require(function->context == context.root, cudaErrorInvalidResourceHandle);
  return function;
}

ByteRange variable_of(const LoadedModule& module, std::string_view name) {
  const ptx::Variable* variable = module.code->find_variable(name);
  require(variable != nullptr, cudaErrorSymbolNotFound);
  return {variable->address, variable->bytes};
}

ByteRange variable_of(ApiCall& call, const void* symbol) {
  ContextState& context = call.context();
  // The host's name for a __managed__ variable is the variable itself.
  const Allocation* managed = call.memory().find(address_of(symbol));
  if (managed != nullptr && managed->origin == MemoryOrigin::variable &&
      managed->kind == MemoryKind::managed) {
    return managed->range;
  }
  const auto found = call.runtime().registered_code().host_variables.find(symbol);
  require(found != call.runtime().registered_code().host_variables.end(), cudaErrorInvalidSymbol);
  const LibrarySymbol& variable = found->second;
  return variable_of(module_of(call, context, *variable.library), variable.name);
}

}  // namespace overlap::vgpu::api
