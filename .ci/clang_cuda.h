// What nvcc declares and Clang does not, so that clang-tidy can parse the kernels.
template <typename T>
__device__ void __stcs(T* to, T value);
