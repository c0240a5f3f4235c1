// Arrays, textures and surfaces through the driver API.
#include <vector>

#include "check_driver.cuh"

constexpr size_t kWidth = 19, kHeight = 6, kRow = kWidth * 4;

__global__ void sample(CUtexObject texture, float4* result) { *result = tex2D<float4>(texture, 0.4f, 0.7f); }
__global__ void poke(CUsurfObject surface) { surf2Dwrite(0x01020304, surface, 8, 2); }

CUresult try_array(CUDA_ARRAY3D_DESCRIPTOR wanted) {
  CUarray array;
  const CUresult result = cuArray3DCreate(&array, &wanted);
  if (result != CUDA_SUCCESS) return result;
  CUDA_ARRAY3D_DESCRIPTOR got;
  CUDA_ARRAY_DESCRIPTOR flat;
  CHECK(cuArray3DGetDescriptor(&got, array));
  printf("  %zu x %zu x %zu, format %#x x %u, flags %u, as 2D %s\n", got.Width, got.Height, got.Depth, got.Format,
         got.NumChannels, got.Flags, name_of(cuArrayGetDescriptor(&flat, array)));
  return cuArrayDestroy(array);
}

CUresult try_texture(CUDA_RESOURCE_DESC resource, CUfilter_mode filter, unsigned flags) {
  CUDA_TEXTURE_DESC how{.addressMode = {CU_TR_ADDRESS_MODE_MIRROR}, .filterMode = filter, .flags = flags};
  CUtexObject texture;
  const CUresult result = cuTexObjectCreate(&texture, &resource, &how, nullptr);
  if (result != CUDA_SUCCESS) return result;
  CUDA_RESOURCE_DESC got;
  CHECK(cuTexObjectGetResourceDesc(&got, texture));
  CHECK(cuTexObjectGetTextureDesc(&how, texture));
  CUdeviceptr value;
  CHECK(cuMemAlloc(&value, sizeof(float4)));
  sample<<<1, 1>>>(texture, reinterpret_cast<float4*>(value));
  printf("  type %d, mode %d, filter %d, flags %#x: %08x\n", got.resType, how.addressMode[0], how.filterMode, how.flags,
         read_int(value));
  if (got.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& rows = got.res.pitch2D;
    printf("  %#x x %u, %zu x %zu, %zu\n", rows.format, rows.numChannels, rows.width, rows.height, rows.pitchInBytes);
  }
  return cuTexObjectDestroy(texture);
}

void print(CUarray array, size_t height) {
  std::vector<int> back(kWidth * height);
  const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                           .srcArray = array,
                           .dstMemoryType = CU_MEMORYTYPE_HOST,
                           .dstHost = back.data(),
                           .dstPitch = kRow,
                           .WidthInBytes = kRow,
                           .Height = height};
  CHECK(cuMemcpy2D(&copy));
  printf("  %08x\n", digest(back.data(), kRow * height));
}

int main() {
  enter_primary_context();
  SHOW(try_array({5, 0, 0, CU_AD_FORMAT_HALF, 2}));
  SHOW(try_array({5, 4, 3, CU_AD_FORMAT_SIGNED_INT16, 4, CUDA_ARRAY3D_LAYERED}));
  SHOW(try_array({5, 4, 0, CU_AD_FORMAT_SNORM_INT8X2, 2}));
  SHOW(try_array({5, 4, 0, CU_AD_FORMAT_SNORM_INT8X2, 1}));
  SHOW(try_array({5, 4, 0, CU_AD_FORMAT_FLOAT, 3}));
  SHOW(try_array({5, 4, 0, CUarray_format(7), 1}));
  SHOW(try_array({0, 0, 0, CU_AD_FORMAT_FLOAT, 1}));
  SHOW(cuArrayDestroy(nullptr));
  SHOW(cuMipmappedArrayDestroy(nullptr));

  std::vector<int> host(1024);
  unsigned state = 2;
  for (int& value : host) value = next_random(state) * 251;
  CUdeviceptr device;
  CHECK(cuMemAlloc(&device, 4096));
  CHECK(cuMemcpyHtoD(device, host.data(), 4096));

  const CUDA_ARRAY_DESCRIPTOR of_line{kWidth, 0, CU_AD_FORMAT_UNSIGNED_INT8, 4};
  CUarray line, second;
  CHECK(cuArrayCreate(&line, &of_line));
  CHECK(cuArrayCreate(&second, &of_line));
  SHOW(cuMemcpyHtoA(line, 0, host.data(), kRow));
  SHOW(cuMemcpyDtoA(second, 0, device + 400, kRow));
  SHOW(cuMemcpyAtoA(line, 8, second, 20, 40));
  SHOW(cuMemcpyHtoAAsync(line, 60, host.data() + 50, 8, nullptr));
  SHOW(cuMemcpyHtoA(line, 4, host.data(), kRow));
  print(line, 1);
  SHOW(cuMemcpyAtoD(device, line, 12, 16));
  VALUE(read_int(device));
  SHOW(cuMemcpyAtoH(host.data(), line, 64, 4));
  VALUE(host[0]);

  const CUDA_ARRAY3D_DESCRIPTOR of_levels{
      2 * kWidth, 2 * kHeight, 0, CU_AD_FORMAT_UNSIGNED_INT8, 4, CUDA_ARRAY3D_SURFACE_LDST};
  CUmipmappedArray levels;
  CUarray array, again;
  SHOW(cuMipmappedArrayCreate(&levels, &of_levels, 2));
  SHOW(cuMipmappedArrayGetLevel(&array, levels, 2));
  CHECK(cuMipmappedArrayGetLevel(&array, levels, 1));
  CHECK(cuMipmappedArrayGetLevel(&again, levels, 1));
  VALUE(array == again);
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                     .srcDevice = device,
                     .srcPitch = 128,
                     .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                     .dstArray = array,
                     .WidthInBytes = kRow,
                     .Height = kHeight,
                     .Depth = 1};
  SHOW(cuMemcpy3D(&copy));
  SHOW((copy.dstY = 1, cuMemcpy3D(&copy)));
  SHOW((copy.dstY = 0, copy.dstXInBytes = 2, copy.WidthInBytes = 8, cuMemcpy3D(&copy)));
  SHOW((copy.dstXInBytes = 0, copy.WidthInBytes = 6, cuMemcpy3D(&copy)));
  SHOW((copy.WidthInBytes = 8, copy.dstArray = nullptr, cuMemcpy3D(&copy)));
  SHOW(cuMemcpyHtoA(array, kRow + 4, host.data(), 8));
  SHOW(cuMemcpyHtoA(array, 4, host.data(), kRow));
  print(array, kHeight);

  const CUDA_RESOURCE_DESC of_array{CU_RESOURCE_TYPE_ARRAY, {.array = {array}}};
  const CUDA_RESOURCE_DESC of_rows{CU_RESOURCE_TYPE_PITCH2D,
                                   {.pitch2D = {device, CU_AD_FORMAT_SIGNED_INT16, 2, 9, 7, 64}}};
  const CUDA_RESOURCE_DESC of_ints{CU_RESOURCE_TYPE_PITCH2D,
                                   {.pitch2D = {device, CU_AD_FORMAT_SIGNED_INT32, 1, 9, 7, 64}}};
  SHOW(try_texture(of_array, CU_TR_FILTER_MODE_LINEAR, CU_TRSF_NORMALIZED_COORDINATES));
  SHOW(try_texture(of_array, CU_TR_FILTER_MODE_POINT, CU_TRSF_READ_AS_INTEGER));
  SHOW(try_texture(of_array, CU_TR_FILTER_MODE_POINT, CU_TRSF_SRGB));
  SHOW(try_texture(of_array, CU_TR_FILTER_MODE_POINT, 0x1000));
  SHOW(try_texture(of_rows, CU_TR_FILTER_MODE_LINEAR, CU_TRSF_NORMALIZED_COORDINATES));
  SHOW(try_texture(of_ints, CU_TR_FILTER_MODE_POINT, 0));

  CUsurfObject surface;
  CUDA_RESOURCE_DESC got;
  SHOW(cuSurfObjectCreate(&surface, &of_rows));
  SHOW(cuSurfObjectCreate(&surface, &of_array));
  CHECK(cuSurfObjectGetResourceDesc(&got, surface));
  VALUE(got.res.array.hArray == array);
  poke<<<1, 1>>>(surface);
  print(array, kHeight);
  SHOW(cuSurfObjectDestroy(surface));
  SHOW(cuMipmappedArrayDestroy(levels));
}
