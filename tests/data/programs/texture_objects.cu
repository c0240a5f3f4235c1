// Which texture and surface objects CUDA makes, and what it says of them afterwards.
#include "check.cuh"

const cudaChannelFormatDesc kFloat = cudaCreateChannelDesc<float>(), kInt = cudaCreateChannelDesc<int>(),
                            kBytes = cudaCreateChannelDesc<uchar4>(), kShort = cudaCreateChannelDesc<short>(),
                            kHalf = cudaCreateChannelDescHalf();
constexpr auto kLinear = cudaFilterModeLinear;
constexpr auto kNormalized = cudaReadModeNormalizedFloat;

cudaResourceDesc line(void* memory, size_t size, cudaChannelFormatDesc format = kFloat) {
  return {cudaResourceTypeLinear, {.linear = {memory, format, size}}};
}

cudaResourceDesc pitched(void* memory, size_t width, size_t height, size_t pitch) {
  return {cudaResourceTypePitch2D, {.pitch2D = {memory, kFloat, width, height, pitch}}};
}

cudaResourceDesc array_of(cudaChannelFormatDesc format, unsigned flags = 0, size_t depth = 0) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  CHECK(cudaMalloc3DArray(&resource.res.array.array, &format, {8, 4, depth}, flags));
  return resource;
}

cudaResourceDesc mipmaps(unsigned flags = 0) {
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  CHECK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &kFloat, {8, 4, 0}, 3, flags));
  return resource;
}

cudaError_t try_texture(cudaResourceDesc resource, cudaTextureDesc how = {},
                        const cudaResourceViewDesc* view = nullptr) {
  cudaTextureObject_t texture;
  const cudaError_t error = cudaCreateTextureObject(&texture, &resource, &how, view);
  if (error != cudaSuccess) return error;
  cudaResourceDesc got;
  CHECK(cudaGetTextureObjectResourceDesc(&got, texture));
  CHECK(cudaGetTextureObjectTextureDesc(&how, texture));
  printf(
      "  type %d, same %d; modes %d %d %d, filters %d %d, read %d, sRGB %d, normalised %d, anisotropy %u, "
      "levels %g %g %g, flags %d %d\n",
      got.resType, got.res.array.array == resource.res.array.array, how.addressMode[0], how.addressMode[1],
      how.addressMode[2], how.filterMode, how.mipmapFilterMode, how.readMode, how.sRGB, how.normalizedCoords,
      how.maxAnisotropy, how.mipmapLevelBias, how.minMipmapLevelClamp, how.maxMipmapLevelClamp,
      how.disableTrilinearOptimization, how.seamlessCubemap);
  const auto& rows = got.res.pitch2D;
  if (got.resType == cudaResourceTypeLinear) printf("  %d bits, %zu\n", rows.desc.x, got.res.linear.sizeInBytes);
  if (got.resType == cudaResourceTypePitch2D) printf("  %zu x %zu, %zu\n", rows.width, rows.height, rows.pitchInBytes);
  if (cudaResourceViewDesc seen; view != nullptr) {
    CHECK(cudaGetTextureObjectResourceViewDesc(&seen, texture));
    printf("  format %d, %zu x %zu x %zu, levels %u-%u, layers %u-%u\n", seen.format, seen.width, seen.height,
           seen.depth, seen.firstMipmapLevel, seen.lastMipmapLevel, seen.firstLayer, seen.lastLayer);
  }
  return cudaDestroyTextureObject(texture);
}

cudaError_t try_view(cudaResourceDesc resource, cudaResourceViewDesc view, cudaTextureDesc how = {}) {
  return try_texture(resource, how, &view);
}

cudaError_t try_surface(cudaResourceDesc resource) {
  cudaSurfaceObject_t surface;
  const cudaError_t error = cudaCreateSurfaceObject(&surface, &resource);
  if (error != cudaSuccess) return error;
  cudaResourceDesc got;
  CHECK(cudaGetSurfaceObjectResourceDesc(&got, surface));
  VALUE(got.resType == resource.resType && got.res.array.array == resource.res.array.array);
  return cudaDestroySurfaceObject(surface);
}

int main() {
  char *memory, *pinned, *managed;
  alignas(512) static char pageable[512];
  CHECK(cudaMalloc(&memory, 4096));
  CHECK(cudaMallocHost(&pinned, 4096));
  CHECK(cudaMallocManaged(&managed, 4096));
  SHOW(try_texture(line(memory, 4096)));
  SHOW(try_texture(line(memory + 512, 10)));
  SHOW(try_texture(line(memory + 4, 16)));
  SHOW(try_texture(line(memory + 256, 16)));
  SHOW(try_texture(line(memory, 0)));
  SHOW(try_texture(line(memory, 8192)));
  SHOW(try_texture(line(memory, size_t{1} << 33)));
  SHOW(try_texture(line(nullptr, 16)));
  SHOW(try_texture(line(pinned, 16)));
  SHOW(try_texture(line(managed, 16)));
  SHOW(try_texture(line(pageable, 16)));
  SHOW(try_texture(line(memory, 48, cudaCreateChannelDesc<float3>())));
  SHOW(try_texture(line(memory, 16),
                   {.addressMode = {cudaAddressModeMirror}, .filterMode = kLinear, .normalizedCoords = 1}));
  SHOW(try_texture(line(memory, 16, kInt), {.filterMode = kLinear}));
  SHOW(try_texture(pitched(memory, 7, 4, 32)));
  SHOW(try_texture(pitched(memory, 7, 4, 48)));
  SHOW(try_texture(pitched(memory, 9, 4, 32)));
  SHOW(try_texture(pitched(memory + 32, 7, 4, 32)));
  SHOW(try_texture(pitched(memory, 0, 4, 32)));
  SHOW(try_texture(pitched(memory, 7, 400, 32)));
  SHOW(try_texture(pitched(memory, 7, 65001, 32)));
  SHOW(try_texture(pitched(memory, 7, 1, 1 << 21)));
  SHOW(try_texture({cudaResourceType(9)}));
  SHOW(try_texture({cudaResourceTypeArray}));
  SHOW(try_texture({cudaResourceTypeMipmappedArray}));

  SHOW(try_texture(
      array_of(kFloat),
      {.addressMode = {cudaAddressModeBorder}, .filterMode = kLinear, .borderColor = {1, 2}, .normalizedCoords = 7}));
  SHOW(try_texture(array_of(kFloat), {.readMode = kNormalized}));
  SHOW(try_texture(array_of(kHalf), {.readMode = kNormalized}));
  SHOW(try_texture(array_of(kHalf), {.filterMode = kLinear}));
  SHOW(try_texture(array_of(kInt), {.readMode = kNormalized}));
  SHOW(try_texture(array_of(kInt), {.filterMode = kLinear}));
  SHOW(try_texture(array_of(kBytes), {.filterMode = kLinear}));
  SHOW(try_texture(array_of(kBytes), {.mipmapFilterMode = kLinear}));
  SHOW(try_texture(array_of(kBytes), {.filterMode = kLinear, .readMode = kNormalized, .sRGB = 1}));
  SHOW(try_texture(array_of(kBytes), {.sRGB = 1}));
  SHOW(try_texture(array_of(kShort), {.readMode = kNormalized, .sRGB = 1}));
  SHOW(try_texture(array_of(kFloat), {.sRGB = 1}));
  SHOW(try_texture(array_of({8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1}), {.filterMode = kLinear}));
  SHOW(try_texture(array_of({8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1}), {.readMode = kNormalized}));
  SHOW(try_texture(array_of(kFloat), {.addressMode = {cudaTextureAddressMode(7)}}));
  SHOW(try_texture(array_of(kFloat), {.filterMode = cudaTextureFilterMode(7)}));
  SHOW(try_texture(array_of(kBytes), {.readMode = cudaTextureReadMode(7)}));
  SHOW(try_texture(array_of(kFloat), {.maxAnisotropy = 99, .mipmapLevelBias = 99}));
  SHOW(try_texture(array_of(kFloat), {.seamlessCubemap = 1}));
  SHOW(try_texture(mipmaps()));
  SHOW(try_texture(mipmaps(), {.normalizedCoords = 1,
                               .mipmapFilterMode = kLinear,
                               .mipmapLevelBias = 0.3f,
                               .minMipmapLevelClamp = 0.7f,
                               .maxMipmapLevelClamp = 99,
                               .disableTrilinearOptimization = 1}));

  SHOW(try_view(array_of(kFloat), {cudaResViewFormatUnsignedChar4, 8, 4}));
  SHOW(try_view(array_of(kFloat), {cudaResViewFormatUnsignedChar4, 8, 4}, {.readMode = kNormalized}));
  SHOW(try_view(array_of(kInt), {cudaResViewFormatFloat1, 8, 4}, {.filterMode = kLinear}));
  SHOW(try_view(array_of(kFloat), {cudaResViewFormatNone, 8, 4}));
  SHOW(try_view(array_of(kFloat), {cudaResViewFormatFloat2, 8, 4}));
  SHOW(try_view(array_of(kFloat), {cudaResViewFormatFloat1, 4, 4}));
  SHOW(try_view(array_of(kFloat), {cudaResViewFormatFloat1, 8, 4, 0, 0, 1}));
  SHOW(try_view(array_of(kFloat), {cudaResViewFormatFloat1, 8, 4, 0, 0, 0, 0, 1}));
  SHOW(try_view(array_of(kFloat, cudaArrayLayered, 3), {cudaResViewFormatFloat1, 8, 4, 3, 0, 0, 1, 2}));
  SHOW(try_view(array_of(kFloat, cudaArrayLayered, 3), {cudaResViewFormatFloat1, 8, 4, 3, 0, 0, 1, 3}));
  SHOW(try_view(mipmaps(), {cudaResViewFormatFloat1, 8, 4, 0, 1, 2}, {.normalizedCoords = 1}));
  SHOW(try_view(mipmaps(), {cudaResViewFormatFloat1, 8, 4, 0, 1, 3}, {.normalizedCoords = 1}));
  SHOW(try_view(mipmaps(), {cudaResViewFormatFloat1, 8, 4, 0, 2, 1}, {.normalizedCoords = 1}));

  SHOW(try_surface(array_of(kInt, cudaArraySurfaceLoadStore)));
  SHOW(try_surface(array_of(kInt)));
  SHOW(try_surface(mipmaps(cudaArraySurfaceLoadStore)));
  SHOW(try_surface(line(memory, 16)));
  SHOW(try_surface({cudaResourceTypeArray}));

  cudaResourceDesc resource = line(memory, 16);
  cudaTextureDesc how{};
  cudaResourceViewDesc view;
  cudaTextureObject_t texture;
  SHOW(cudaCreateTextureObject(nullptr, &resource, &how, nullptr));
  SHOW(cudaCreateTextureObject(&texture, nullptr, &how, nullptr));
  SHOW(cudaCreateTextureObject(&texture, &resource, nullptr, nullptr));
  CHECK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  SHOW(cudaGetTextureObjectResourceViewDesc(&view, texture));
  SHOW(cudaDestroyTextureObject(texture));
  SHOW(cudaDestroyTextureObject(0));
  SHOW(cudaDestroySurfaceObject(0));
  SHOW(cudaGetTextureObjectResourceDesc(&resource, 0));
  SHOW(cudaGetSurfaceObjectResourceDesc(&resource, 0));
  SHOW(cudaGetTextureObjectTextureDesc(&how, texture));
  SHOW(cudaDestroyTextureObject(texture));
}
