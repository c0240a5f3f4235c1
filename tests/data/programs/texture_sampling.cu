// Fetches from textures of every shape, format and mode, at random places. Each line is a digest of the results' bits.

#include <algorithm>
#include <vector>

#include "check.cuh"

constexpr int kFetches = 256;

struct Place {
  float x, y, z, level;
  float2 along_x, along_y;
  int i, j, k;
};

enum Fetch {
  Indexed,
  Line,
  Flat,
  Solid,
  LayeredLine,
  LayeredFlat,
  Cube,
  LayeredCube,
  LineAtLevel,
  FlatAtLevel,
  SolidAtLevel,
  LayeredAtLevel,
  CubeAtLevel,
  LineByGradients,
  FlatByGradients,
  LayeredByGradients,
  GatherRed,
  GatherBlue,
  Shifted,
  IndexedAtLevel,
  IndexedLayer,
  Size,
  SomeChannels,
  EachLanesOwn
};

#define PTX_FETCH(text, ...) \
  asm(text : "=f"(result.x), "=f"(result.y), "=f"(result.z), "=f"(result.w) : "l"(texture), __VA_ARGS__)

/// A result's type changes no instruction, so floats carry the bits of integers too.
__global__ void fetch(Fetch how, cudaTextureObject_t texture, const cudaTextureObject_t* pair, const Place* places,
                      float4* results) {
  const auto [x, y, z, level, along_x, along_y, i, j, k] = places[threadIdx.x];
  float4 result{};
  // clang-format off
  switch (how) {
    case Indexed: result = tex1Dfetch<float4>(texture, 3 * i + j); break;
    case Line: result = tex1D<float4>(texture, x); break;
    case Flat: result = tex2D<float4>(texture, x, y); break;
    case Solid: result = tex3D<float4>(texture, x, y, z); break;
    case LayeredLine: result = tex1DLayered<float4>(texture, x, k); break;
    case LayeredFlat: result = tex2DLayered<float4>(texture, x, y, k); break;
    case Cube: result = texCubemap<float4>(texture, x - 0.5f, y - 0.5f, z - 0.5f); break;
    case LayeredCube: result = texCubemapLayered<float4>(texture, x - 0.5f, y - 0.5f, z - 0.5f, k); break;
    case LineAtLevel: result = tex1DLod<float4>(texture, x, level); break;
    case FlatAtLevel: result = tex2DLod<float4>(texture, x, y, level); break;
    case SolidAtLevel: result = tex3DLod<float4>(texture, x, y, z, level); break;
    case LayeredAtLevel: result = tex2DLayeredLod<float4>(texture, x, y, k, level); break;
    case CubeAtLevel: result = texCubemapLod<float4>(texture, x - 0.5f, y - 0.5f, z - 0.5f, level); break;
    case LineByGradients: result = tex1DGrad<float4>(texture, x, along_x.x, along_y.x); break;
    case FlatByGradients: result = tex2DGrad<float4>(texture, x, y, along_x, along_y); break;
    case LayeredByGradients: result = tex2DLayeredGrad<float4>(texture, x, y, k, along_x, along_y); break;
    case GatherRed: result = tex2Dgather<float4>(texture, x, y, 0); break;
    case GatherBlue: result = tex2Dgather<float4>(pair[0], x, y, 2); break;
    case Shifted: PTX_FETCH("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}], {%7, %8};", "f"(x), "f"(y), "r"(i), "r"(j)); break;
    case IndexedAtLevel: PTX_FETCH("tex.level.2d.v4.f32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}], %7;", "r"(i), "r"(j), "r"(k)); break;
    case IndexedLayer: PTX_FETCH("tex.a2d.v4.f32.s32 {%0, %1, %2, %3}, [%4, {%7, %5, %6, %6}];", "r"(i), "r"(j), "r"(k)); break;
    case Size: PTX_FETCH("txq.level.width.b32 %0, [%4], %5; txq.height.b32 %1, [%4]; txq.depth.b32 %2, [%4]; mov.b32 %3, 0;", "r"(k)); break;
    case SomeChannels: result = tex2D<float4>(texture, x, y), result.y = 0; break;
    case EachLanesOwn: result = tex2D<float4>(pair[i & 1], x, y); break;
  }
  // clang-format on
  results[threadIdx.x] = result;
}

struct Format {
  const char* name;
  cudaChannelFormatDesc channels;
  bool is_normalized = false;
  bool is_srgb = false;
  /// Floats are otherwise near 1, so that all the texels of a blend matter.
  bool has_any_bits = false;

  size_t bytes() const { return (channels.x + channels.y + channels.z + channels.w) / 8; }
  bool can_be_filtered() const { return is_normalized || channels.f == cudaChannelFormatKindFloat; }
};

const Format kFloat4{"float4", cudaCreateChannelDesc<float4>()};
const Format kFormats[] = {kFloat4,
                           {"any float", cudaCreateChannelDesc<float>(), false, false, true},
                           {"half2", cudaCreateChannelDescHalf2()},
                           {"any half4", cudaCreateChannelDescHalf4(), false, false, true},
                           {"unorm8x4", cudaCreateChannelDesc<uchar4>(), true},
                           {"snorm8x2", cudaCreateChannelDesc<char2>(), true},
                           {"unorm16", cudaCreateChannelDesc<unsigned short>(), true},
                           {"snorm16x4", cudaCreateChannelDesc<short4>(), true},
                           {"sRGBx4", cudaCreateChannelDesc<uchar4>(), true, true},
                           {"sRGBx2", cudaCreateChannelDesc<uchar2>(), true, true},
                           {"char4", cudaCreateChannelDesc<char4>()},
                           {"ushort2", cudaCreateChannelDesc<ushort2>()},
                           {"int", cudaCreateChannelDesc<int>()}};

class Tester {
 public:
  Tester() {
    CHECK(cudaMalloc(&places_, kFetches * sizeof(Place)));
    CHECK(cudaMalloc(&results_, kFetches * sizeof(float4)));
    CHECK(cudaMalloc(&pair_, 2 * sizeof *pair_));
  }

  /// With one level, it is a plain array.
  cudaResourceDesc array(const Format& format, cudaExtent extent, unsigned flags = 0, unsigned levels = 1) {
    cudaResourceDesc resource{levels == 1 ? cudaResourceTypeArray : cudaResourceTypeMipmappedArray};
    if (levels == 1) CHECK(cudaMalloc3DArray(&resource.res.array.array, &format.channels, extent, flags));
    if (levels > 1)
      CHECK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format.channels, extent, levels, flags));
    for (unsigned level = 0; level < levels; ++level) {
      cudaMemcpy3DParms copy{.dstArray = resource.res.array.array, .kind = cudaMemcpyHostToDevice};
      if (levels > 1) CHECK(cudaGetMipmappedArrayLevel(&copy.dstArray, resource.res.mipmap.mipmap, level));
      CHECK(cudaArrayGetInfo(nullptr, &extent, nullptr, copy.dstArray));
      copy.extent = {extent.width, std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1)};
      std::vector<char> bytes = texels(format, copy.extent.width * copy.extent.height * copy.extent.depth);
      copy.srcPtr = {bytes.data(), extent.width * format.bytes(), extent.width, copy.extent.height};
      CHECK(cudaMemcpy3D(&copy));
    }
    return resource;
  }

  void* memory(const Format& format, size_t count) {
    const std::vector<char> bytes = texels(format, count);
    void* address;
    CHECK(cudaMalloc(&address, bytes.size()));
    CHECK(cudaMemcpy(address, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
    return address;
  }

  /// Prints a digest. Coordinates run from -1 to 2, times `scale`.
  void run(Fetch how, const cudaResourceDesc& resource, const cudaTextureDesc& sampler, float scale = 1,
           const cudaResourceViewDesc* view = nullptr) {
    std::vector<Place> places(kFetches);
    for (Place& place : places) {
      place = {between(-1, 2) * scale,
               between(-1, 2) * scale,
               between(-1, 2) * scale,
               between(-1, 5),
               {gradient(), gradient()},
               {gradient(), gradient()},
               index(),
               index(),
               index()};
    }
    cudaTextureObject_t pair[2];
    const cudaTextureDesc plain{};
    CHECK(cudaCreateTextureObject(&pair[0], &resource, &sampler, view));
    CHECK(cudaCreateTextureObject(&pair[1], &resource, &plain, view));
    CHECK(cudaMemcpy(pair_, pair, sizeof pair, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(places_, places.data(), kFetches * sizeof(Place), cudaMemcpyHostToDevice));
    fetch<<<1, kFetches>>>(how, pair[0], pair_, places_, results_);
    float4 results[kFetches];
    CHECK(cudaMemcpy(results, results_, sizeof results, cudaMemcpyDeviceToHost));
    for (const cudaTextureObject_t texture : pair) CHECK(cudaDestroyTextureObject(texture));
    printf(" %08x", digest(results, sizeof results));
  }

 private:
  float between(int low, int high) { return static_cast<float>(low + (high - low) * (next_random(state_) * 0x1p-24)); }
  float gradient() { return between(-1, 1) / (2 << next_random(state_) % 5); }
  int index() { return static_cast<int>(next_random(state_) >> 8) % 9 - 2; }

  std::vector<char> texels(const Format& format, size_t count) {
    std::vector<char> bytes(count * format.bytes());
    for (char& byte : bytes) byte = static_cast<char>(next_random(state_) >> 16);
    if (format.channels.f != cudaChannelFormatKindFloat || format.has_any_bits) return bytes;
    const size_t step = format.channels.x / 8;
    for (size_t top = step - 1; top < bytes.size(); top += step)
      bytes[top] = (bytes[top] & (step == 4 ? 0x83 : 0x8f)) | (step == 4 ? 0x3c : 0x30);
    return bytes;
  }

  unsigned state_ = 7;
  Place* places_;
  float4* results_;
  cudaTextureObject_t* pair_;
};

cudaTextureDesc sampler_for(const Format& format, int address_mode, bool is_linear) {
  const auto mode = static_cast<cudaTextureAddressMode>(address_mode);
  const auto filter = is_linear ? cudaFilterModeLinear : cudaFilterModePoint;
  return {.addressMode = {mode, mode, mode},
          .filterMode = filter,
          .readMode = format.is_normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
          .sRGB = format.is_srgb,
          .borderColor = {0.3f, -0.7f, 1.7f, 0.0021f},
          .normalizedCoords = 1,
          .mipmapFilterMode = filter,
          .maxMipmapLevelClamp = 9};
}

void formats(Tester& tester) {
  for (const Format& format : kFormats) {
    printf("%s:", format.name);
    const cudaResourceDesc line{cudaResourceTypeLinear,
                                {.linear = {tester.memory(format, 15), format.channels, 15 * format.bytes()}}};
    const cudaResourceDesc flat = tester.array(format, {37, 21, 0}, cudaArrayTextureGather);
    // With two levels of two slices, the card's order of adding varies, and shows where exponents lie far apart.
    const cudaResourceDesc solid = tester.array(format, {13, 7, 9}, 0, format.has_any_bits ? 1 : 3);
    tester.run(Indexed, line, sampler_for(format, cudaAddressModeClamp, false));
    tester.run(GatherRed, flat, sampler_for(format, cudaAddressModeWrap, false));
    for (const bool is_linear : {false, true}) {
      if (is_linear && !format.can_be_filtered()) break;
      tester.run(Flat, flat, sampler_for(format, cudaAddressModeWrap, is_linear));
      tester.run(Flat, flat, sampler_for(format, cudaAddressModeBorder, is_linear));
      tester.run(SolidAtLevel, solid, sampler_for(format, cudaAddressModeMirror, is_linear));
    }
    puts("");
  }
}

/// Each address mode with each filter; and then, where they can be, texels for coordinates.
void modes(Tester& tester, const char* name, Fetch how, const cudaResourceDesc& resource) {
  printf("%s:", name);
  for (int mode = 0; mode < 8; ++mode) tester.run(how, resource, sampler_for(kFloat4, mode / 2, mode % 2 == 1));
  for (const int mode : {cudaAddressModeWrap, cudaAddressModeBorder}) {
    cudaTextureDesc sampler = sampler_for(kFloat4, mode, true);
    sampler.normalizedCoords = resource.resType == cudaResourceTypeMipmappedArray;
    tester.run(how, resource, sampler, 6);
  }
  puts("");
}

void shapes(Tester& tester) {
  const auto array = [&](cudaExtent extent, unsigned flags = 0, unsigned levels = 1) {
    return tester.array(kFloat4, extent, flags, levels);
  };
  modes(tester, "pitched", Flat,
        {cudaResourceTypePitch2D, {.pitch2D = {tester.memory(kFloat4, 50), kFloat4.channels, 7, 5, 160}}});
  modes(tester, "1D", Line, array({11, 0, 0}));
  modes(tester, "long 1D", Line, array({20011, 0, 0}));
  modes(tester, "2D", Flat, array({11, 9, 0}));
  modes(tester, "3D", Solid, array({5, 9, 3}));
  modes(tester, "layered 1D", LayeredLine, array({11, 0, 4}, cudaArrayLayered));
  modes(tester, "layered 2D", LayeredFlat, array({11, 3, 4}, cudaArrayLayered));
  modes(tester, "cubemap", Cube, array({5, 5, 6}, cudaArrayCubemap));
  modes(tester, "layered cubemap", LayeredCube, array({4, 4, 18}, cudaArrayCubemap | cudaArrayLayered));
  modes(tester, "1D levels", LineAtLevel, array({37, 0, 0}, 0, 6));
  modes(tester, "2D levels", FlatAtLevel, array({37, 12, 0}, 0, 4));
  modes(tester, "layered levels", LayeredAtLevel, array({9, 12, 3}, cudaArrayLayered, 4));
  modes(tester, "cubemap levels", CubeAtLevel, array({9, 9, 6}, cudaArrayCubemap, 4));
  modes(tester, "1D gradients", LineByGradients, array({37, 0, 0}, 0, 6));
  modes(tester, "2D gradients", FlatByGradients, array({32, 21, 0}, 0, 6));
  modes(tester, "layered gradients", LayeredByGradients, array({16, 16, 3}, cudaArrayLayered, 5));
  modes(tester, "gather", GatherBlue, array({11, 9, 0}, cudaArrayTextureGather));
  modes(tester, "offsets", Shifted, array({11, 9, 0}));
  modes(tester, "indices and level", IndexedAtLevel, array({9, 6, 0}, 0, 3));
  modes(tester, "indices and layer", IndexedLayer, array({5, 4, 3}, cudaArrayLayered));
  modes(tester, "size", Size, array({9, 6, 5}, 0, 3));
  modes(tester, "three channels", SomeChannels, array({11, 9, 0}));
  modes(tester, "a texture for each lane", EachLanesOwn, array({11, 9, 0}));
  modes(tester, "the wrong shape", Solid, array({11, 9, 0}));
}

void levels_and_views(Tester& tester) {
  const cudaResourceDesc layers = tester.array(kFloat4, {20, 12, 4}, cudaArrayLayered, 5);
  cudaTextureDesc sampler = sampler_for(kFloat4, cudaAddressModeClamp, true);
  printf("views:");
  const cudaResourceViewDesc part{cudaResViewFormatFloat4, 20, 12, 4, 1, 3, 1, 2};
  tester.run(LayeredAtLevel, layers, sampler, 1, &part);
  const cudaResourceViewDesc as_shorts{cudaResViewFormatSignedShort2, 9, 5};
  tester.run(Flat, tester.array(kFormats[1], {9, 5, 0}), {}, 5, &as_shorts);
  printf("\nseamless:");
  sampler.seamlessCubemap = 1;
  tester.run(CubeAtLevel, tester.array(kFloat4, {5, 5, 6}, cudaArrayCubemap, 3), sampler);
  sampler.seamlessCubemap = 0;
  printf("\nbias and limits:");
  sampler.mipmapLevelBias = -0.3f, sampler.minMipmapLevelClamp = 0.7f, sampler.maxMipmapLevelClamp = 2.6f;
  tester.run(LayeredAtLevel, layers, sampler);
  sampler.filterMode = cudaFilterModePoint;
  tester.run(LayeredAtLevel, layers, sampler);
  sampler.filterMode = cudaFilterModeLinear, sampler.mipmapFilterMode = cudaFilterModePoint;
  tester.run(LayeredAtLevel, layers, sampler);
  puts("");
}

int main() {
  Tester tester;
  formats(tester);
  shapes(tester);
  levels_and_views(tester);
}
