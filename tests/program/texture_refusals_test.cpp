#include "program/exec_fixture.hpp"

namespace warpsim {
namespace {

/// Its argument chooses what it asks for beyond a plain mipmapped texture.
constexpr const char* kTextureProgram = R"(
__global__ void fetch(cudaTextureObject_t texture, float* result) {
  *result = tex2DGrad<float>(texture, 0.5f, 0.5f, {0.5f, 0}, {0, 0.1f});
}
int main(int, char** words) {
  const char extra = words[1][0];
  cudaChannelFormatDesc format{32, 0, 0, 0, extra == 'i' ? cudaChannelFormatKindSigned : cudaChannelFormatKindFloat};
  if (extra == 'c') format = {8, 8, 8, 8, cudaChannelFormatKindUnsignedBlockCompressed1};
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {8, 8, 0}, 2, extra == 's' ? cudaArraySparse : 0);
  cudaTextureDesc how{.normalizedCoords = 1, .maxAnisotropy = extra == 'a' || extra == 'g' ? 8U : 1U};
  if (extra != 'g') how.mipmapFilterMode = cudaFilterModeLinear;
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &how, nullptr);
  float* result;
  cudaMalloc(&result, 4);
  fetch<<<1, 1>>>(texture, result);
  return cudaDeviceSynchronize();
})";

TEST_CASE_METHOD(ExecFixture, "What textures lack is refused by name", "[toolkit][textures]") {
  const std::string source = folder.write("texture.cu", kTextureProgram);
  const auto refusal_of = [&](Words words) {
    words.insert(words.begin(), {"exec", source});
    const ProcessOutcome outcome = warpsim(words);
    CHECK(outcome.status == 2);
    return outcome.error;
  };
  CHECK(warpsim({"exec", source, "plain"}).status == 0);
  CHECK_THAT(refusal_of({"anisotropic"}), ContainsSubstring("anisotropic filtering"));
  CHECK_THAT(refusal_of({"gradients"}), ContainsSubstring("anisotropic filtering") && ContainsSubstring("TXD"));
  CHECK_THAT(refusal_of({"compressed"}), ContainsSubstring("block-compressed"));
  CHECK_THAT(refusal_of({"sparse"}), ContainsSubstring("sparse"));
  CHECK_THAT(refusal_of({"integers"}), ContainsSubstring("read as integers"));
  CHECK_THAT(refusal_of({"plain", "--save-workload", "saved"}), ContainsSubstring("CUDA arrays"));
  CHECK_THAT(refusal_of({"plain", "--write-traces", "traces"}), ContainsSubstring("the format cannot describe TXD"));
}

}  // namespace
}  // namespace warpsim
