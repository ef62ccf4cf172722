#include <cstdlib>

#include "scenario.cuh"

__device__ int counter = 3;
__constant__ int table[4];

__global__ void sum_table() { counter += table[0] + table[3]; }

cudaMemoryType type_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

void allocation() {
  size_t free_before = 0, free_after = 0, total = 0;
  char *device = nullptr, *pinned = nullptr, on_stack = 0;
  OK(cudaMemGetInfo(&free_before, &total));
  FAILS(cudaMalloc(&device, total + 1), cudaErrorMemoryAllocation);
  FAILS(cudaMalloc(&device, ~size_t{0}), cudaErrorMemoryAllocation);
  OK(cudaMalloc(&device, size_t{1} << 30));
  OK(cudaMemGetInfo(&free_after, &total));
  EXPECT(free_before - free_after >= size_t{1} << 30);
  EXPECT_EQ(reinterpret_cast<size_t>(device) % 256, 0);
  OK(cudaMallocHost(&pinned, 100));
  EXPECT_EQ(type_of(device + 5), cudaMemoryTypeDevice);
  EXPECT_EQ(type_of(pinned + 5), cudaMemoryTypeHost);
  EXPECT_EQ(type_of(&on_stack), cudaMemoryTypeUnregistered);
  FAILS(cudaFree(device + 256), cudaErrorInvalidValue);
  FAILS(cudaFree(&on_stack), cudaErrorInvalidValue);
  FAILS(cudaFreeHost(device), cudaErrorInvalidValue);
  FAILS(cudaFree(pinned), cudaErrorInvalidValue);
  OK(cudaFree(device));
  FAILS(cudaFree(device), cudaErrorInvalidValue);
  OK(cudaFreeHost(pinned));
  OK(cudaFree(nullptr));
  OK(cudaMalloc(&device, 0));
  EXPECT(device == nullptr);
}

void copies() {
  int values[4] = {1, 2, 3, 4}, back[4] = {};
  int *first = device_cells(4), *second = device_cells(4);
  OK(cudaMemcpyAsync(first, values, sizeof values, cudaMemcpyHostToDevice));
  OK(cudaMemcpy(second, first, sizeof values, cudaMemcpyDeviceToDevice));
  OK(cudaMemset(second + 1, 0x101, sizeof(int)));
  OK(cudaMemcpy(back, second, sizeof back, cudaMemcpyDefault));
  EXPECT(back[0] == 1 && back[1] == 0x01010101 && back[3] == 4);
  OK(cudaMemcpy(back, values, sizeof back, cudaMemcpyHostToHost));
  EXPECT_EQ(back[1], 2);
  OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDefault));
  FAILS(cudaMemcpy(first, nullptr, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(first + 1, values, sizeof values, cudaMemcpyDefault), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(back, values, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(back, first, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(first, values, 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(first, values, 4, cudaMemcpyDeviceToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(first, values, 4, cudaMemcpyKind(7)), cudaErrorInvalidMemcpyDirection);
  FAILS(cudaMemset(first, 0, 17), cudaErrorInvalidValue);
  FAILS(cudaMemset(back, 0, 4), cudaErrorInvalidValue);
}

void pitched_copies() {
  char letters[2][3][4] = {{"abc", "def", "ghi"}, {"jkl", "mno", "pqr"}}, back[2][3][4] = {};
  char* plane;
  size_t pitch = 0;
  OK(cudaMallocPitch(&plane, &pitch, 4, 3));
  EXPECT_EQ(pitch, 512);
  OK(cudaMemcpy2D(plane, pitch, letters, 4, 4, 3, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(plane + 1, pitch, '-', 1, 2));
  OK(cudaMemcpy2D(back, 4, plane, pitch, 4, 3, cudaMemcpyDeviceToHost));
  OK(std::memcmp(back, "a-c\0d-f\0ghi", 12));
  FAILS(cudaMemcpy2D(back, 2, plane, pitch, 4, 3, cudaMemcpyDefault), cudaErrorInvalidPitchValue);

  cudaMemcpy3DParms up{};
  up.srcPtr = {letters, 4, 4, 3};
  up.extent = {4, 3, 2};
  up.kind = cudaMemcpyDefault;
  OK(cudaMalloc3D(&up.dstPtr, up.extent));
  OK(cudaMemcpy3D(&up));
  OK(cudaMemset3D(up.dstPtr, '+', {1, 3, 2}));
  cudaMemcpy3DParms down{};
  down.srcPtr = up.dstPtr;
  down.srcPos = {0, 1, 1};
  down.dstPtr = {back, 4, 4, 3};
  down.extent = {4, 2, 1};
  down.kind = cudaMemcpyDeviceToHost;
  OK(cudaMemcpy3D(&down));
  OK(std::memcmp(back, "+no\0+qr", 8));
  down.srcPos = {0, 2, 0};
  FAILS(cudaMemcpy3D(&down), cudaErrorInvalidValue);
  down.srcPos = {down.srcPtr.pitch - 2, 0, 0};
  FAILS(cudaMemcpy3D(&down), cudaErrorInvalidValue);
  FAILS(cudaMemset3D(up.dstPtr, 0, {4, 4, 1}), cudaErrorInvalidValue);
  FAILS(cudaMemset2D(plane, 2, 0, 4, 2), cudaErrorInvalidValue);
  OK(cudaMemset2D(plane, 2, 0, 4, 1));
}

void symbols() {
  const int values[4] = {10, 20, 30, 40};
  int result = 0;
  void* address = nullptr;
  size_t bytes = 0;
  OK(cudaMemcpyToSymbol(table, values, sizeof values));
  sum_table<<<1, 1>>>();
  OK(cudaMemcpyFromSymbol(&result, counter, sizeof result));
  EXPECT_EQ(result, 53);
  OK(cudaGetSymbolAddress(&address, counter));
  EXPECT_EQ(value_of(static_cast<int*>(address)), 53);
  OK(cudaGetSymbolSize(&bytes, table));
  EXPECT_EQ(bytes, sizeof values);
  FAILS(cudaMemcpyToSymbol(table, values, sizeof values, 4), cudaErrorInvalidValue);
  FAILS(cudaMemcpyToSymbol(table, values, 4, 0, cudaMemcpyDeviceToHost),
        cudaErrorInvalidMemcpyDirection);
  FAILS(cudaGetSymbolAddress(&address, result), cudaErrorInvalidSymbol);
  FAILS(cudaFree(address), cudaErrorInvalidValue);
}

void registered() {
  int* host = static_cast<int*>(std::aligned_alloc(4096, 4096));
  int* mapped = nullptr;
  FAILS(cudaHostGetDevicePointer(&mapped, host, 0), cudaErrorInvalidValue);
  OK(cudaHostRegister(host, 4096, cudaHostRegisterMapped));
  FAILS(cudaHostRegister(host + 1, 8, 0), cudaErrorHostMemoryAlreadyRegistered);
  OK(cudaHostGetDevicePointer(&mapped, host + 2, 0));
  store<<<1, 1>>>(mapped, 8);
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(host[2], 8);
  FAILS(cudaFreeHost(host), cudaErrorInvalidValue);
  FAILS(cudaHostUnregister(host + 1), cudaErrorInvalidValue);
  FAILS(cudaHostRegister(device_cells(), 4, 0), cudaErrorInvalidValue);
  OK(cudaHostUnregister(host));
  FAILS(cudaHostUnregister(host), cudaErrorHostMemoryNotRegistered);
  EXPECT_EQ(host[2], 8);
  std::free(host);
}

void pools() {
  const auto stream = new_stream();
  int *scratch = nullptr, *result = device_cells();
  cudaMemPool_t pool;
  unsigned long long threshold = 1 << 20, used = 0;
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  OK(cudaMallocAsync(&scratch, 1024, stream));
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  EXPECT_EQ(used, 1024);
  store<<<1, 1, 0, stream>>>(scratch, 6);
  OK(cudaMemcpyAsync(result, scratch, sizeof(int), cudaMemcpyDefault, stream));
  OK(cudaFreeAsync(scratch, stream));
  EXPECT_EQ(value_of(result), 6);
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  EXPECT_EQ(used, 0);
  OK(cudaMallocFromPoolAsync(&scratch, 64, pool, stream));
  OK(cudaStreamSynchronize(stream));
  OK(cudaFree(scratch));
  OK(cudaFreeAsync(result, stream));
  OK(cudaStreamSynchronize(stream));
  FAILS(cudaMemPoolDestroy(pool), cudaErrorInvalidValue);
}

void limited_pool() {
  constexpr size_t kMebibyte = 1 << 20;
  const auto stream = new_stream();
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  properties.maxSize = 64 * kMebibyte;
  const cudaMemAccessDesc access{properties.location, cudaMemAccessFlagsProtReadWrite};
  cudaMemPool_t pool;
  void *first, *second;
  OK(cudaMemPoolCreate(&pool, &properties));
  OK(cudaMemPoolSetAccess(pool, &access, 1));
  OK(cudaMallocFromPoolAsync(&first, 48 * kMebibyte, pool, stream));
  FAILS(cudaMallocFromPoolAsync(&second, 48 * kMebibyte, pool, stream), cudaErrorMemoryAllocation);
  OK(cudaMallocFromPoolAsync(&second, 16 * kMebibyte, pool, stream));
  OK(cudaFreeAsync(first, stream));
  unsigned long long most_used = 0;
  OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most_used));
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most_used));
  EXPECT_EQ(most_used, 16 * kMebibyte);
}

void batches() {
  const auto stream = new_stream();
  int *cells = device_cells(3), brief = 2;
  store<<<1, 1, 0, stream>>>(cells, 1);
  void *to[] = {cells + 1, cells + 2}, *from[] = {cells, &brief};
  size_t bytes[] = {sizeof(int), sizeof(int)}, firsts[] = {0, 1};
  cudaMemcpyAttributes orders[] = {{cudaMemcpySrcAccessOrderStream},
                                   {cudaMemcpySrcAccessOrderDuringApiCall}};
  OK(copy_batch(to, from, bytes, 2, orders, firsts, 2, stream));
  brief = 0;
  add<<<1, 1, 0, stream>>>(cells + 2, 10);
  EXPECT(value_of(cells + 1) == 1 && value_of(cells + 2) == 12);
  FAILS(copy_batch(to, from, bytes, 2, orders, firsts, 2, nullptr), cudaErrorInvalidValue);
  orders[0] = {};
  FAILS(copy_batch(to, from, bytes, 2, orders, firsts, 2, stream), cudaErrorInvalidValue);
}

void staged_upload() {
  const Gate gate;
  const auto stream = new_stream();
  int *cell = device_cells(), value = 1;
  gate.hold(stream);
  OK(cudaMemcpyAsync(cell, &value, sizeof value, cudaMemcpyDefault, stream));
  value = 2;
  EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
  gate.open();
  EXPECT_EQ(value_of(cell), 1);
}

void fresh_memory() {
  int* cell;
  OK(cudaMalloc(&cell, sizeof(int)));
  EXPECT(value_of(cell) != 0);
}

int main(int argc, char** argv) {
  return run_scenarios(argc, argv,
                       {{"allocation", allocation},
                        {"copies", copies},
                        {"pitched_copies", pitched_copies},
                        {"symbols", symbols},
                        {"registered", registered},
                        {"pools", pools},
                        {"staged_upload", staged_upload},
                        {"batches", batches},
                        {"limited_pool", limited_pool},
                        {"fresh_memory", fresh_memory}});
}
