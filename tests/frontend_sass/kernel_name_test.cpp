#include "frontend/sass/kernel_name.hpp"

#include "common/catch.hpp"

namespace warpsim::sass {

TEST_CASE("kernels are found by as much of their name as tells them apart") {
  const std::vector<std::string> symbols{
      "_ZN4blas5scaleIfLi4EEEvPT_",  // void blas::scale<float, 4>(float*)
      "_ZN4blas5scaleIdLi2EEEvPT_",  // void blas::scale<double, 2>(double*)
      "_Z4copyPf",                   // copy(float*)
      "_Z4copyPi",                   // copy(int*)
      "_ZN12_GLOBAL__N_14fillEv",    // (anonymous namespace)::fill()
      "f",
      "_ZN4blas1fEv",  // blas::f()
  };
  CHECK(plain_name(symbols[0]) == "blas::scale<float, 4>");
  CHECK(plain_name(symbols[4]) == "fill");
  CHECK(plain_name("f") == "f");

  CHECK(find_kernel(symbols, "_Z4copyPi") == 3);
  CHECK(find_kernel(symbols, "copy(float *)") == 2);
  CHECK(find_kernel(symbols, "scale<double,2>") == 1);
  CHECK(find_kernel(symbols, "blas::scale<float, 4>") == 0);
  CHECK(find_kernel(symbols, "fill") == 4);
  CHECK(find_kernel(symbols, "f") == 5);
  CHECK(find_kernel(symbols, "blas::f") == 6);
  CHECK(find_kernel({symbols[0]}, "scale") == 0);
  CHECK(find_kernel({symbols[0]}, "") == 0);

  CHECK_THROWS_WITH(find_kernel(symbols, "copy"),
                    "'copy' could be any of these; give more of its name:\n  copy(float*)\n  copy(int*)");
  CHECK_THROWS_WITH(find_kernel(symbols, "cale"), ContainsSubstring("there is no kernel 'cale'") &&
                                                      ContainsSubstring("blas::scale<double, 2>(double*)"));
  CHECK_THROWS_WITH(find_kernel(symbols, ""), ContainsSubstring("several kernels"));
}

TEST_CASE("PyTorch's templates are named by what they compute") {
  CHECK(brief_name("_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_15CUDAFunctor_addIfEESt5arrayIPcLm3EEEEviT0_"
                   "T1_") == "elementwise<add>");
  CHECK(brief_name("_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIiEESt5arrayIPcLm1EEEEviT0_"
                   "T1_") == "elementwise<Fill>");
  CHECK(brief_name("_ZN2at6native13reduce_kernelILi512ELi1ENS0_8ReduceOpIfNS0_7MeanOpsIffffEEjfLi4ELi4EEEEEvT1_") ==
        "reduce<Mean>");
}

TEST_CASE("a C++ symbol gives its parameters' types") {
  using Types = std::vector<std::string>;
  CHECK(parameter_types("_Z5saxpyifPKfPf") == Types{"int", "float", "float const*", "float*"});
  CHECK(parameter_types("_Z1k4PairIifEPFviiEj") == Types{"Pair<int, float>", "void (*)(int, int)", "unsigned int"});
  CHECK(parameter_types("_Z4fillv").empty());
  CHECK(parameter_types("saxpy").empty());
}

}  // namespace warpsim::sass
